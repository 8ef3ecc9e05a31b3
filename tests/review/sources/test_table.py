import csv
import gzip
import io
import json
import warnings
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

import review
from mudserver.common.errors import UserError
from review.core.stream import BEGIN, SENSE
from tests.review.sources.reading import names, refusal, ways_out
from tests.support import public_data, run

CLEAN = """\
case,activity,timestamp
NA,pay,2024-01-13 10:00:05
007,ask,2024-01-02 09:00:00
NA,ask,2024-01-02 10:00:00
7,ask,2024-01-02 08:00:00
NA,thank,2024-01-13 10:00:05
"""
CLEAN_STORY = "| E ask, E pay, E thank | E ask | E ask"


def story(stream):
    marks = {BEGIN: "|", SENSE: "({})"}
    told = ", ".join(marks.get(role, "{}").format(item) for role, item in stream.walk())
    return told.replace(", |", " |").replace("|,", "|")


def test_cases_come_by_first_appearance_and_events_by_time_then_row(read):
    stream = read(CLEAN)
    assert story(stream) == CLEAN_STORY
    assert list(stream.walk())[1][1].t == 1_704_189_600


@pytest.mark.parametrize(
    "content",
    [
        "\ufeff" + CLEAN,
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.rstrip(),
        CLEAN + "\x1a",
        CLEAN.replace("\n", "\n\n  \n,,\n"),
        CLEAN.replace(",", ";"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", " | "),
        CLEAN.replace("\n", ",\n"),
        CLEAN.replace("\n", ",\n").replace(",\n", "\n", 1),
        CLEAN.replace("ask", '"ask"', 1),
        "sep=,\n" + CLEAN,
        'Activity\n"An unclosed title\nEvent,Sales,2024,\n,,\n' + CLEAN,
        CLEAN.replace("case,activity,timestamp", " Case ID ,ACTIVITY,Complete Timestamp"),
        CLEAN.replace("case,activity,timestamp", "case:concept:name,concept:name,time:timestamp"),
        CLEAN.replace(" ", ",").replace("timestamp", "Date,Time"),
        CLEAN.replace(" ", ",").replace("timestamp", "End Date,End Time"),
        CLEAN.replace(" ", ",").replace("timestamp", "Date,Start Time"),
        CLEAN.replace(" ", ",").replace("timestamp", "Date,Time of day"),
        CLEAN.replace("case,", '"Case\nID",').replace("timestamp", '"Complete\r\nTimestamp"'),
        CLEAN.replace("timestamp", 'timestamp,Size 5"').replace("pay", '"pay"'),
        CLEAN.replace("7,ask,2024-01-02 08", "\ufeffcase,activity,timestamp\n7,ask,2024-01-02 08"),
    ],
)
def test_files_as_people_save_them_read_the_same(read, content):
    stream = read(content)
    assert story(stream) == CLEAN_STORY
    assert stream.steps.tolist() == read(CLEAN).steps.tolist()


def test_other_names_and_encodings(read):
    assert story(read(CLEAN.replace(",", "\t"), "EVENTS.TSV")) == CLEAN_STORY
    assert story(read(gzip.compress(CLEAN.encode()), "events.csv.gz")) == CLEAN_STORY
    assert story(read(CLEAN, "export.dat", format="csv")) == CLEAN_STORY
    assert story(read(CLEAN.encode("utf-16"), encoding="utf-16")) == CLEAN_STORY
    assert len(read("activity\nle caf\u00e9\nle\xa0cafe\u0301 \n").alphabet) == 1


def test_options_name_other_columns(read):
    content = CLEAN.replace("case,activity,timestamp", "Ticket,Step,When")
    assert story(read(content, case="ticket", activity="Step", time="WHEN")) == CLEAN_STORY
    assert story(read(CLEAN, case="none", time="none")) == "| E pay, E ask, E ask, E ask, E thank"


def test_with_no_times_the_events_of_a_case_are_a_second_apart(read):
    stream = read("case,activity\n1,a\n2,b\n1,c\n")
    assert story(stream) == "| E a, E c | E b"
    assert [item.t for role, item in stream.walk() if role != BEGIN] == [1, 2, 1]


def test_a_column_that_might_be_the_case_is_pointed_out(read):
    with pytest.warns(UserWarning, match="as one episode.*--case"):
        assert story(read("ticket,activity,time\n1,a,2\n2,b,1\n")) == "| E b, E a"
    with warnings.catch_warnings(action="error"):
        assert story(read("activity\na\nb\n")) == "| E a, E b"


def test_activities_that_differ_by_a_slip_are_pointed_out(read):
    with pytest.warns(UserWarning, match="'Pay' and 'pay.' count as two"):
        assert len(read("activity\nPay\npay.\n").alphabet) == 2


def test_features_open_after_their_event_and_last_until_they_change(read):
    content = "case,activity,Who,Age\n1,a,ann,30\n1,b,ann,\n1,c,bob,31\n2,a,bob,\n"
    stream = read(content, features="who,Age")
    assert story(stream) == (
        "| E a, (+ Who ann), (+ Age 30), E b, "
        "E c, (- Who ann), (- Age 30), (+ Who bob), (+ Age 31) | E a, (+ Who bob)"
    )
    assert len(stream) == 4


def test_a_feature_helps_with_the_next_event_and_never_with_its_own(read):
    letters = [str(number**2 % 1009 % 2) for number in range(500)]
    pairs = zip(letters, [*letters[1:], "0"], strict=True)
    content = "activity,same,next\n" + "".join(f"{now},{now},{then}\n" for now, then in pairs)

    def accuracy(feature):
        stream = read(content, features=feature, case="none", time="none")
        return review.score(stream, "lut:window=0").accuracy[0]

    assert accuracy("next") > 0.98
    assert accuracy("same") < 0.6


@given(
    st.lists(st.tuples(*[st.sampled_from("012")] * 3, st.sampled_from(["", "x", "y"])), min_size=1)
)
def test_any_rows_match_a_plain_reading(tmp_path_factory, rows):
    path = tmp_path_factory.mktemp("table") / "events.csv"
    path.write_text("case,activity,time,f\n" + "".join(",".join(row) + "\n" for row in rows))
    expected, cases = [], dict.fromkeys(row[0] for row in rows)
    gaps = [
        int(later[2]) - int(row[2])
        for case in cases
        for row, later in pairwise(row for row in rows if row[0] == case)
    ]
    if sum(gap < 0 for gap in gaps) > 3 * sum(gap > 0 for gap in gaps):
        rows = rows[::-1]
    for case in cases:
        expected.append("None")
        held = ""
        for _, name, _, value in sorted((r for r in rows if r[0] == case), key=lambda r: r[2]):
            expected.append(f"E {name}")
            if value not in ("", held):
                expected += [f"- f {held}"] * bool(held) + [f"+ f {value}"]
                held = value
    assert [str(item) for _, item in review.read(path, features=["f"]).walk()] == expected


@given(
    st.lists(
        st.lists(st.text('a\u00e9",;\t \r\n', max_size=6), min_size=2, max_size=2), min_size=1
    ),
    st.sampled_from(",;\t"),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_whatever_the_csv_module_writes_is_read_back(tmp_path_factory, rows, separator, quoting):
    path, text = tmp_path_factory.mktemp("table") / "events.csv", io.StringIO()
    rows = [(other, f"{name}.{len(name)}{name}") for other, name in rows]
    csv.writer(text, delimiter=separator, quoting=quoting).writerows([("x", "activity"), *rows])
    path.write_bytes(text.getvalue().encode())
    stream = review.read(path, case="none", time="none")
    assert [percept.name for percept in stream] == [name.strip() for _, name in rows]


def test_long_cases_are_sorted_with_ties_in_the_files_order(read):
    rows = [(number % 2, number, number**2 % 7) for number in range(500)]
    stream = read("case,activity,time\n" + "".join(f"{a},{b},{c}\n" for a, b, c in rows))
    assert [int(p.name) for p in stream] == [row[1] for row in sorted(rows, key=lambda r: r[::2])]


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("", {}, "holds no events"),
        ("case,activity,time\n", {}, "holds no events"),
        ("id,step\n1,a\n", {}, "line 1: no activity column; --activity can name one of: id, step"),
        ("id,type\n1,Task\n2,Bug\n", {}, "line 1: no activity column"),
        (CLEAN, {"case": "ticket"}, "no column 'ticket'; --case can name one of: case, act"),
        (CLEAN, {"features": "age"}, "no column 'age'"),
        ("activity,activity\na,b\n", {}, "more than one activity column"),
        ("Title\n\n" + CLEAN + "\n8,,2024-01-02\n", {}, "line 10: this event has no activity"),
        (CLEAN.replace("case", '"Case\nID"') + "8,,2024-01-02\n", {}, "line 8: this event has no"),
        ("case,activity,Date,Time\n1,a,2024-01-02,0930\n", {}, "--time whether it or 'Date'"),
        ("case,activity,Date,Time\n1,a,2024-01-02,1899-12-30 09:30\n", {}, "'Time' holds neither"),
        (CLEAN + " ,ask,2024-01-02\n", {}, "line 7: this event has no case"),
        (CLEAN + '8,"a\nb",2024-01-02\n8,ask\n', {}, "line 9: this event has no time"),
        (CLEAN + "8,ask, or not,2024-01-02\n", {}, "line 7: more cells than the header's 3"),
        (CLEAN + '8,"ask,2024-01-02\n9,"pay",2024-01-02\n', {}, "line 7: a quote is not closed"),
        (CLEAN + "8,ask,2024-01-02" + "," * 999 + "\n" + CLEAN, {}, "line 7: more cells"),
        (CLEAN + '8,ask,"2024-01-02', {}, "line 7: a quote is not closed"),
        (CLEAN.encode() + b"8,caf\xe9,2024-01-02\n", {}, "line 7: not utf-8 text.*--encoding"),
        (CLEAN.encode("utf-16-le"), {}, "NUL.*--encoding"),
        (CLEAN, {"encoding": "klingon"}, "unknown encoding"),
        (CLEAN, {"format": "xlsx"}, "unknown format 'xlsx'; choose from log, csv"),
        (gzip.compress(CLEAN.encode())[:-12], {"name": "a.csv.gz"}, "cut short"),
    ],
    ids=lambda value: str(value)[-30:],
)
def test_bad_tables_name_the_cause(read, content, options, message):
    with pytest.raises(UserError, match=message):
        read(content, **options)


@pytest.mark.parametrize(
    ("row", "advice", "mended"),
    [
        ("8,x, y,2024-01-02", "quote a cell that holds ','", '8,"x, y",2024-01-02'),
        ('8,"x, y,2024-01-02', "close or double it", '8,"x, y",2024-01-02'),
        ('8,"x"y",2024-01-02', "close or double it", '8,"x""y",2024-01-02'),
        ("8,,2024-01-02", "give it one", "8,x,2024-01-02"),
    ],
)
def test_a_row_that_is_mended_as_advised_is_read(read, row, advice, mended):
    assert advice in refusal(read, CLEAN + row)
    assert names(read(CLEAN + mended))[-1] == [next(csv.reader([mended]))[1]]


@pytest.mark.filterwarnings("ignore:.*is read")
def test_the_options_that_a_refusal_offers_work(read):
    caseless = "case,activity,time\n1,a,1\n,b,2\n"
    assert names(read(caseless, **ways_out(refusal(read, caseless))[0])) == [["a", "b"]]
    assert refusal(read, "Step\na\n").endswith("--activity can name one of: Step")
    assert names(read("Step\na\n", activity="Step")) == [["a"]]
    for encoding in "cp1252", "utf-16":
        content = "activity\ncaf\u00e9\n".encode(encoding)
        assert encoding in refusal(read, content)
        assert names(read(content, encoding=encoding)) == [["caf\u00e9"]]


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_cases_keep_their_names_and_steps_their_lines(read, end):
    content = (
        'Title\n\ncase,activity,time,"Long\nnote",Who\n'
        '007,b,2,"two\nlines",\n\n,,\nNA,c,1,,ann\n007,a,1,,bob\n'
    )
    stream = read(content.replace("\n", end), features="Who")
    assert story(stream) == "| E a, (+ Who bob), E b | E c, (+ Who ann)"
    assert (stream.cases, stream.lines.tolist()) == (["007", "NA"], [0, 10, 10, 5, 0, 9, 9])
    assert stream.lines.dtype == "int32"
    assert read(content, case="none").cases == ()


def test_several_columns_make_one_activity(read):
    content = 'Step,State,"Step,State"\nfix,start,x\nfix,,y\n'
    options = {"case": "none", "time": "none"}
    assert names(read(content, activity="step, state", **options)) == [["fix+start", "fix"]]
    assert names(read(content, activity="Step,State", **options)) == [["x", "y"]]


def test_several_columns_make_one_case_and_no_two_pairs_merge(read):
    content = "user,session,event,time\nu,1,a,1\nv,1,b,2\nu,1,c,3\nu+1,2,d,4\nu,1+2,e,5\n"
    for case in "user,session", ["user", "session"]:
        stream = read(content, case=case)
        assert names(stream) == [["a", "c"], ["b"], ["d"], ["e"]]
        assert stream.cases[:2] == ["u+1", "v+1"]
    assert "line 7: this event has no case" in refusal(read, content + "u,,f,6", case=case)


def test_quoted_cells_may_be_padded_and_of_any_length(read):
    assert story(read(CLEAN.replace(",ask,", ',  "ask"  ,'))) == CLEAN_STORY
    assert names(read(f'activity\n"{"x" * 200_000}"\n')) == [["x" * 200_000]]


def test_order_one_on_helpdesk_matches_the_published_protocol():
    protocol = ["--train", "2/3", "--by-episode", "--skip", 2, "--end", "learn"]
    file = public_data("helpdesk.csv")
    done = run("review", "run", file, "--model", "vomm:order=1", *protocol, "--json")
    (scores,) = json.loads(done.stdout)["runs"]
    assert (scores["percepts"], round(scores["accuracy"], 4)) == (1993, 0.6949)


def test_sepsis_reads_with_no_options():
    stream = review.read(public_data("sepsis.csv"))
    assert (len(stream.begins), len(stream), len(stream.alphabet)) == (1050, 15_214, 16)
