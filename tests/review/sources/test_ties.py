import pytest

from tests.review.sources.reading import names, refusal, seconds

pytestmark = pytest.mark.filterwarnings("ignore:.*is read")
MAY = "2022-05-13"


def table(header, *rows):
    return "\n".join([f"activity,{header}", *rows, ""]).replace("@", MAY)


def test_a_file_that_is_newest_first_has_its_ties_newest_first_too(read):
    rows = ["a,1,@", "x,2,@", "b,1,@", "y,2,@", "c,1,2022-05-14", "d,1,2022-05-14"]
    stream = read(table("case,date", *reversed(rows)))
    assert names(stream) == names(read(table("case,date", *rows))) == [[*"abcd"], [*"xy"]]
    assert "newest first" in stream.how_read


def test_a_file_in_no_order_keeps_its_ties_as_they_stand(read):
    assert names(read(table("time", "d,3", "b,2", "c,2", "a,1", "e,4"))) == [[*"abcde"]]


@pytest.mark.parametrize(
    ("header", "rows"),
    [
        ("start_time,end_time", ["b,@ 10:00,@ 10:00", "a,@ 09:00,@ 10:00"]),
        ("started_at,timestamp", ["b,,@ 10:00", "a,@ 09:00,@ 10:00"]),
        ("begin,time", ["b,1/5/2022,13/5/2022", "a,2/4/2022,13/5/2022"]),
        (
            "Start Time,Start Date,End Date,End Time",
            ["b,01:00,@,@,10:00", "a,23:00,2022-05-12,@,10:00"],
        ),
    ],
)
def test_events_that_end_together_come_by_their_starts(read, header, rows):
    assert names(read(table(header, *rows))) == [["a", "b"]]


@pytest.mark.parametrize("end", ["completion time", "Finished At", "stop", "end date"])
def test_an_end_is_the_time_rather_than_a_start(read, end):
    content = table(f"start time,{end}", "b,@ 09:00,@ 17:00", "a,@ 10:00,@ 10:30")
    assert names(read(content)) == [["a", "b"]]
    assert names(read(content, time="start time")) == [["b", "a"]]


@pytest.mark.parametrize("ends", [("02:00:00", "00:05:00"), ("2022-06-01",) * 2])
def test_a_duration_or_the_end_of_the_case_is_no_end_of_an_event(read, ends):
    content = table("start date,completion time", "a,@ 09:00,{}", "b,@ 10:00,{}").format(*ends)
    first, second = seconds(read(content))
    assert second - first == 3600


@pytest.mark.parametrize(
    ("header", "rows"),
    [
        ("When,_SORTING", ["b,@ 00:00:00,20", "a,@ 00:00:00,9", "c,2022-05-14 00:00:00,1"]),
        ("When,Seq", ["b,@,2000", "a,@,1000", "c,2022-05-14,100"]),
        ("When,Nr", ["b,1652400000,2", "a,1652400000,1", "c,1652486400,0"]),
        ("Date,Time,Id", ["b,@,00:00,12", "a,@,00:00,11", "c,2022-05-14,00:00,10"]),
        ("Ende,Anfang", ["b,@,2022-05-02", "a,@,2022-05-01", "c,2022-05-14,2022-04-01"]),
    ],
)
def test_a_further_column_settles_ties_and_moves_no_time(read, header, rows):
    stream = read(table(header, *rows), time=header)
    assert names(stream) == [["a", "b", "c"]]
    assert [time - 1_652_400_000 for time in seconds(stream)] == [0, 0, 86_400]


def test_a_bad_time_of_day_is_no_rank_and_a_rank_is_a_number(read):
    content = table("Date,Time", "a,@,0930", "b,@,2575")
    assert "line 3: the time" in refusal(read, content, time="Date,Time")
    content = table("Date,Rank", "a,@,1", "b,@,")
    assert "line 3: 'Rank' settles ties" in refusal(read, content, time="Date,Rank")
