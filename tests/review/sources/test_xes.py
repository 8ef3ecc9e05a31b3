import gzip

import pytest

import review
from mudserver.common.errors import UserError
from tests.review.sources.reading import refusal, ways_out

XES = """\
<?xml version="1.0" encoding="UTF-8"?>
<log xes.version="1.0" xmlns="http://www.xes-standard.org/">
  <global scope="event"><string key="concept:name" value="__INVALID__"/></global>
  <string key="concept:name" value="the log"/>
  <trace>
    <event>
      <string key="concept:name" value="pay &amp; go">
        <string key="concept:name" value="meta"/></string>
      <date key="time:timestamp" value="2024-01-02T10:30:00.000+00:00"/>
    </event>
    <event>
      <date key="time:timestamp" value="2024-01-02T11:00:00.000+01:00"/>
      <string key="concept:name" value="ask"/>
      <string key="org:resource" value="ann"/>
    </event>
    <string key="concept:name" value="same"/><int key="age" value="30"/>
  </trace>
  <trace><string key="concept:name" value="empty"/></trace>
  <trace>
    <string key="concept:name" value="same"/>
    <event>
      <string key="concept:name" value="ask"/>
      <date key="time:timestamp" value="2024-01-01T00:00:00Z"/>
    </event>
  </trace>
</log>
"""
TOLD = ["None", "E ask", "E pay & go", "None", "E ask"]


@pytest.fixture
def read(tmp_path):
    def read(content, name="log.xes", **options):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return [str(item) for _, item in review.read(tmp_path / name, **options).walk()]

    return read


def test_each_trace_is_an_episode_in_order_of_time(read):
    assert read(XES) == TOLD
    assert read(gzip.compress(XES.encode()), "log.xes.gz") == TOLD
    assert read(XES.replace("UTF-8", "UTF-16").encode("utf-16")) == TOLD


def test_without_times_the_files_order_stands(read):
    in_file = ["None", "E pay & go", "E ask", "None", "E ask"]
    assert read(XES, time="none") == read(XES.replace("time:timestamp", "other")) == in_file


def test_attributes_of_events_and_traces_are_columns(read):
    told = read(XES, features="org:resource,case:age")
    assert told == [*TOLD[:2], "+ org:resource ann", "+ case:age 30", *TOLD[2:]]
    assert read(XES, case="case:concept:name") == ["None", "E ask", "E ask", "E pay & go"]


def log_of(*events, top=""):
    """Return a log of one trace, from each event's name, transition and hour; None is left out."""
    tags = (
        '<string key="concept:name" value="{}"/>',
        '<string key="lifecycle:transition" value="{}"/>',
        '<date key="time:timestamp" value="2022-05-01T{:02}:00:00Z"/>',
    )
    bodies = (
        "".join(tag.format(part) for tag, part in zip(tags, event, strict=True) if part is not None)
        for event in events
    )
    return f"<log>{top}<trace>{''.join(f'<event>{body}</event>' for body in bodies)}</trace></log>"


def test_where_the_lifecycle_varies_it_is_part_of_the_activity(read):
    varied = log_of(("wash", "start", 1), ("wash", "complete", 2), ("dry", None, 3))
    assert read(varied)[1:] == ["E wash+start", "E wash+complete", "E dry+complete"]
    assert read(varied, activity="concept:name")[1:] == ["E wash", "E wash", "E dry"]
    assert read(varied, activity="concept:name,lifecycle:transition") == read(varied)
    steady = log_of(("wash", "COMPLETE", 1), ("dry", "complete", 2), ("fold", None, 3))
    assert read(steady)[1:] == ["E wash", "E dry", "E fold"]


def test_globals_give_defaults_to_events_and_traces(read):
    top = (
        '<global scope="trace"><string key="shop" value="north"/></global>'
        '<global><string key="concept:name" value="other"/>'
        '<string key="lifecycle:transition" value="complete"/></global>'
    )
    content = log_of(("wash", "start", 1), ("wash", None, 2), top=top)
    assert read(content, features="case:shop")[1:] == [
        "E wash+start",
        "+ case:shop north",
        "E wash+complete",
    ]


def test_a_global_name_names_no_event_and_no_case(read):
    top = '<global scope="{}"><string key="concept:name" value="name"/></global>'.format
    unnamed = log_of(("wash", None, 1), (None, None, 2), top=top("event"))
    assert "no activity" in refusal(read, unnamed)
    nameless = log_of(("wash", None, 1), top=top("trace"))
    assert "no event has the attribute" in refusal(read, nameless, case="case:concept:name")


@pytest.mark.parametrize("trace", ["", "<trace>{}</trace>"])
def test_events_outside_any_trace_are_never_one_case_unasked(read, trace):
    event = '<event><string key="concept:name" value="{}"/><id key="order" value="{}"/></event>\n'
    events = event.format("a", 1), event.format("b", 2), event.format("c", 1)
    content = f"<log>{events[0]}{trace.format(events[1]) or events[1]}{events[2]}</log>"
    assert "line 1: this event is in no trace" in (message := refusal(read, content))
    assert read(content, **ways_out(message)[0]) == ["None", "E a", "E b", "E c"]
    assert read(content, case="order") == ["None", "E a", "E c", "None", "E b"]


def test_a_placeholder_is_no_default(read):
    top = (
        '<global scope="event"><date key="time:timestamp" value="1970-01-01T00:00:00Z"/>'
        '<string key="concept:name" value="__INVALID__"/></global>'
    )
    untimed = log_of(("wash", None, 1), ("dry", None, None), top=top)
    (way_out,) = ways_out(refusal(read, untimed))
    assert read(untimed, **way_out)[1:] == ["E wash", "E dry"]
    assert "no activity" in refusal(read, log_of(("wash", None, 1), (None, None, 2), top=top))


def test_traces_keep_their_names_and_events_their_lines(tmp_path):
    (path := tmp_path / "log.xes").write_text(XES)
    stream = review.read(path)
    assert (stream.cases, stream.lines.tolist()) == (["same", "same"], [0, 11, 6, 0, 21])
    assert review.read(path, case="concept:name").cases == ["pay & go", "ask"]
    path.write_text(log_of(("wash", None, 1)))
    assert review.read(path).cases == ()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('<!DOCTYPE log [<!ENTITY a "b">]><log>&a;</log>', "entities are never expanded"),
        ('<!DOCTYPE log SYSTEM "other.dtd"><log/>', "entities are never expanded"),
        (XES[:-40], "damaged or cut XML"),
        ("", "damaged or cut XML"),
        ("<log/>", "holds no events"),
        ("<html/>", "XES begins with <log>"),
        ("<log>" + "<list>" * 200, "limit of 100"),
        (XES.replace("UTF-8", "klingon"), "save it as UTF-8"),
        (XES.replace('value="ask"', 'value=""'), "line 11: this event has no activity"),
        (XES.replace("time:timestamp", "other", 1), "line 6: this event has no time"),
        (XES.replace("concept:name", "name"), "no event has the attribute 'concept:name'.* name"),
    ],
    ids=lambda value: value[:30],
)
def test_bad_files_name_the_cause(read, content, message):
    with pytest.raises(UserError, match=message):
        read(content)
