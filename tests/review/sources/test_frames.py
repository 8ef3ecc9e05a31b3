import gzip
import json

import numpy as np
import pandas as pd
import pytest

import review
from tests.review.sources.reading import names, refusal, seconds

ROWS = [
    {"case": 7, "activity": "pay", "time": "2024-01-02T00:00:00Z", "size": None},
    {"case": 8, "activity": "NA", "time": "2024-01-01T09:00:00.5Z", "size": 2.5},
    {"case": 7, "activity": " ask", "time": "2024-01-01T00:00:00Z", "size": 30},
]
FRAME = pd.DataFrame(ROWS)
TIMES = pd.to_datetime(FRAME.time, format="ISO8601")
LINES = "".join(f"{json.dumps(row)}\n" for row in ROWS)


def assert_is_the_table(stream):
    assert (names(stream), stream.cases) == ([["ask", "pay"], ["NA"]], ["7", "8"])
    assert seconds(stream) == [1_704_067_200, 1_704_153_600, 1_704_099_600.5]
    assert {it.args for it in stream.alphabet if it.kind == "+"} == {("30",), ("2.5",), ("",)}


@pytest.mark.parametrize(
    "frame",
    [
        FRAME,
        FRAME.astype({"case": object, "activity": object}),
        FRAME.convert_dtypes(),
        FRAME.astype({"case": float}),
        FRAME.assign(time=TIMES).astype("category"),
        FRAME.assign(time=TIMES.dt.tz_convert("Asia/Kolkata")),
        FRAME.assign(time=TIMES.dt.tz_localize(None)),
        FRAME.assign(time=TIMES.astype(object)),
        FRAME.assign(time=TIMES - pd.Timestamp(0, tz="UTC")),
        FRAME.assign(time=TIMES.dt.as_unit("ms").astype("int64")),
        FRAME.assign(time=TIMES).set_index(["case", "time"]),
        FRAME.set_index("case", drop=False).assign(tags=[[1], {}, None]),
        FRAME.reindex([0, 9, 1, 2]),
    ],
)
def test_a_dataframe_is_a_table_whatever_its_types(frame):
    assert_is_the_table(review.read(frame, features="size"))


def test_a_dataframe_is_taken_wherever_data_is_and_in_silence(capsys, recwarn):
    frame = FRAME.set_axis([0, "Step", "When", "size"], axis=1)
    options = {"case": 0, "activity": "Step", "time": "When"}
    assert review.score(frame, "vomm", test=frame[:2], **options).percepts[0] == 2
    assert review.score_episodes(frame, "vomm", **options)["case"].tolist() == ["7", "8"]
    assert "When" not in "".join(capsys.readouterr())
    assert not [each for each in recwarn if each.category is UserWarning]


@pytest.mark.parametrize(
    ("frame", "message"),
    [
        (FRAME[:0], "holds no events"),
        (FRAME.assign(case=[1, np.nan, 2]), "line 2: this event has no case"),
        (FRAME.assign(time=TIMES.shift()), "line 1: this event has no time"),
        (FRAME.assign(activity=["a", "b", None]).astype("category"), "line 3: .* no activity"),
        (FRAME[["activity", "activity"]], "more than one activity column"),
    ],
)
def test_bad_dataframes_name_the_cause(frame, message):
    with pytest.raises(review.UserError, match=message):
        review.read(frame)


def test_json_lines_are_a_table(read):
    for name in "app.jsonl", "APP.NDJSON":
        assert_is_the_table(read(LINES, name, features="size"))
    assert_is_the_table(read(gzip.compress(LINES.encode()), "app.jsonl.gz", features="size"))
    stream = read("\ufeff" + LINES.replace("\n", "\r\n\r\n"), "app.log", format="jsonl")
    assert stream.lines.tolist() == [0, 5, 1, 0, 3]


def test_json_keeps_its_digits_and_names_what_is_nested(read):
    line = '{{"user":{{"id":{}}},"event":"a\\u0000\\ud800","time":1,"size":NaN}}\n'.format
    ids = ["9007199254740992", "9007199254740993", "1.10", "1.1", '"007"']
    stream = read("".join(map(line, ids)), "app.jsonl", case="user.id")
    assert stream.cases == [each.strip('"') for each in ids]
    assert names(stream)[0] == ["a\ufffd\ufffd"]


@pytest.mark.parametrize("line", ['{"case":7,"activ', "[1]", "[" * 10_000], ids=len)
def test_a_bad_json_line_is_named(read, line):
    assert "line 4: not one whole JSON object" in refusal(read, LINES + line, "app.jsonl")


@pytest.mark.parametrize("header", ["", '{"percept_lug":1}\n', '{"percept_log":1\n', "oops\n"])
def test_a_damaged_log_is_no_table(read, header):
    content = header + '{"t":1,"kind":"E","name":"a","args":[],"event":"b"}\n'
    assert "header" in refusal(read, content, "day.jsonl")
