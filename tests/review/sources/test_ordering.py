import pytest

from tests.review.sources.reading import names, refusal, seconds, ways_out

pytestmark = pytest.mark.filterwarnings("ignore:.*is read")
HOUR = 3600


def table(header, *rows):
    """Return a table whose rows end in their activities, which are a, b, c in the true order."""
    return "\n".join([f"{header},activity", *rows, ""])


def in_true_order(stream):
    (activities,) = names(stream)
    return activities == sorted(activities)


@pytest.mark.parametrize(
    ("content", "options"),
    [
        (table("date", "2022-05-02,b", "2022-05-01,a"), {}),
        (table("time,start_time", "2022-05-02 01:00,7,b", "2022-05-01 02:00,9,a"), {}),
        (table("time,cost", "10,3,b", "9.5,4,a"), {}),
        (table("timestamp,response_time", "1650000009,3,b", "1650000001,4,a"), {}),
        (table("Date,Time", "2022-05-02,01:00,b", "2022-05-01,23:00,a"), {}),
        (table("Date,Time", "2022-05-02 00:00:00,01:00,b", "2022-05-01 00:00:00,23:00,a"), {}),
        (table("Order Date,Time", "2022-05-02,01:00,b", "2022-05-01,23:00,a"), {}),
        (table("Date,Time", "44683,01:00,b", "44682,23:00,a"), {"time_format": "days"}),
        (table("Date,Time", "02052022,01:00,b", "01052022,23:00,a"), {"time_format": "%d%m%Y"}),
        (table("time", "5/14/22,b", "5/13/22,a"), {}),
        (table("time", "14-MAY-22,b", "13-MAY-22,a"), {}),
        (table("time", "10:00,b", "09:00,a"), {"time": "time"}),
        (table("rank,date", "2,2022-05-01,b", "1,2022-05-02,a"), {"time": "rank"}),
        (table("when", "14/05/22,b", "13/05/22,a"), {"time": "when"}),
        (table("Date,Time", "2022-05-02,01:00,b", "2022-05-01,23:00,a"), {"time": "Time"}),
    ],
)
def test_a_full_date_a_lone_number_and_a_named_column_move_rows(read, content, options):
    assert in_true_order(read(content, **options))


@pytest.mark.parametrize(
    "content",
    [
        table("time", "09:00,a", "09:00,b", "10:00,c"),
        table("Day,Time", "1,22:00,a", "2,06:00,b"),
        table("time,start_time", "1,2022-05-01 09:00,a", "2,2022-05-01 10:00,b"),
        table("timestamp,due", "1650000001,2022-05-02,a", "1650000009,2022-05-01,b"),
        table("time", "30/12/21,a", "01/01/22,b"),
    ],
)
def test_a_doubtful_time_that_moves_nothing_is_read(read, content):
    assert in_true_order(read(content))


def test_an_end_past_midnight_is_not_taken_for_the_morning_before(read):
    rows = "2024-01-01,22:00,22:30,a", "2024-01-01,23:00,00:30,b"
    assert "--time none" in refusal(read, table("Date,Start Time,End Time", *rows))


def test_only_the_rows_of_one_case_are_compared(read):
    assert names(read(table("case,time", "1,23:00,a", "2,01:00,b"))) == [["a"], ["b"]]


@pytest.mark.parametrize(
    ("content", "first_way_out"),
    [
        (table("time", "23:50,a", "00:10,b"), "--time none"),
        (table("time", "2350,a", "0005,b"), "--time none"),
        (table("date", "311299,a", "010200,b"), "--time-format %d%m%y"),
        (table("date", "30-DEC-65,a", "15-JAN-92,b"), "--time none"),
        (table("date", "23-Dec-30,a", "24-Jan-02,b"), "--time-format year-first"),
        (
            table("start_time,end_time", "2024-01-01,2024-01-02,a", "2024-01-03,1970-01-01,b"),
            "--time start_time",
        ),
        (table("time", "11:50 PM,a", "12:10 AM,b"), "--time none"),
        (table("time", "1899-12-30 23:50,a", "1899-12-30 00:10,b"), "--time none"),
        (table("time", "Dec 31 23:50:00,a", "Jan  1 00:10:00,b"), "--time none"),
        (table("Month,Date,Time", "Jun,30,08:00,a", "Jul,1,07:00,b"), "--time none"),
        (table("Fecha,Time", "2022-05-02,01:00,b", "2022-05-01,23:00,a"), "--time Fecha,Time"),
        (table("Tag,Time", "13.05.2022,23:00,a", "14.05.2022,01:00,b"), "--time Tag,Time"),
        (
            table("Year,Month,Day,Time", "2022,1,1,01:00,b", "2021,12,31,23:00,a"),
            "--time Year,Month,Day,Time",
        ),
        (table("Date,Time", "2022-05-01,1415,b", "2022-05-01,130,a"), "--time Date,Time"),
        (
            table("Date,Time", "2022-05-02,1899-12-30 01:00,b", "2022-05-01,1899-12-30 23:00,a"),
            "--time Date,Time",
        ),
        (
            table("Date,Time", "100101,001500,b", "091231,234500,a"),
            "--time Date,Time --time-format year-first",
        ),
        (
            table("time,started", "5,2022-05-01 10:00,b", "90,2022-05-01 09:00,a"),
            "--time started",
        ),
        (
            table("time,Start Time", "90,2022-05-01 09:00,a", "5,2022-05-01 10:00,b"),
            '--time "Start Time"',
        ),
        (
            table("Date,Time", "2022-05-01 09:00,02:00:00,a", "2022-05-01 10:00,00:05:00,b"),
            "--time Date",
        ),
        (table("time,created", "90,1650000001,a", "5,1650000009,b"), "--time none"),
        (table("date", "21/12/30,a", "22/01/02,b"), "--time-format year-first"),
        (table("date", "21/12/30,a", "21/12/31,b"), "--time-format year-first"),
        (table("date", "21-12-30,a", "22-01-02,b"), "--time-format year-first"),
        (table("date", "99/12/31,b", "99/12/30,a"), "--time-format year-first"),
        (table("date", "02/03/2022,b", "03/02/2022,a"), "--time-format day-first"),
        (table("date", "44683.5,b", "44682.5,a"), "--time-format days"),
        (
            table("start time,end time", "2022-05-02,,b", "2022-05-01,2022-05-03,a"),
            '--time "start time"',
        ),
        (table("time", "2022-05-01,a", ",b"), "--time none"),
        (table("time", "2022-05-01,a", "soon,b"), "--time none"),
        (table("time", "2022-05-01,a", "2022-02-30,b"), "--time none"),
        (table("time", "2022-05-01 09:00Z,a", "2022-05-01 10:00,b"), "--time none"),
        (table("time", "2022-05-01 09:00,a", "10:00,b"), "--time none"),
        (table("time", "1,a", "n/a,b"), "--time none"),
        (table("time", "1,a", "1e300,b"), "--time none"),
    ],
    ids=lambda value: value[:40],
)
def test_a_refusal_leads_to_the_true_order_and_offers_only_what_reads(read, content, first_way_out):
    message = refusal(read, content)
    assert f"give {first_way_out}" in message
    streams = [read(content, **options) for options in ways_out(message)]
    assert in_true_order(streams[0])


def test_a_refusal_names_the_row_and_every_option(read):
    content = table(
        "case,time,begun", "1,5,2022-05-01,x", "2,9,2022-05-01 09:00,a", "2,3,2022-05-02,b"
    )
    assert refusal(read, content).endswith(
        "line 3: 'time' is no full date, so the place of this row is in doubt: give --time begun, "
        "or --time none for the file's order, or --time time to sort by it alone"
    )


def test_a_date_that_belongs_to_the_case_does_not_date_its_events(read):
    content = table("birth_date,time", "1980-05-01,23:50,a", "1980-05-01,00:10,b")
    assert {"time": "none"} in ways_out(refusal(read, content))


def test_naming_a_column_does_not_settle_its_years(read):
    content = table("Date,Time", "21/12/30,09:00,a", "22/01/02,08:00,b")
    first, _ = ways_out(refusal(read, content, time="Date,Time"))
    assert in_true_order(read(content, time="Date,Time", **first))


@pytest.mark.parametrize(
    ("header", "rows", "time_format"),
    [
        ("On,At", ["2022-05-02,01:00", "2022-05-01,23:00"], None),
        ("On,At", ["20220502,10000", "20220501,230000"], None),
        ("On,At", ["220502,010000", "220501,230000"], "%y%m%d %H%M%S"),
        ("On,At", ["220502,01:00", "220501,23:00"], "year-first"),
        ("On,At", ["2022-05-02,1", "2022-05-01,23"], "%Y-%m-%d %H"),
        ("Day,At", ["10,01:00", "9,23:00"], None),
        ("Month,Day,At", ["May,1,01:00", "Apr,30,23:00"], None),
        ("Y,M,D,h,m", ["2022,5,2,1,0", "2022,5,1,23,0"], "%Y %m %d %H %M"),
        ("On,At,Zone", ["2022-05-02,02:00,+01:00", "2022-05-01,23:00,+00:00"], None),
    ],
)
def test_named_columns_are_joined_in_order(read, header, rows, time_format):
    content = table(header, f"{rows[0]},b", f"{rows[1]},a")
    stream = read(content, time=header, time_format=time_format)
    assert in_true_order(stream)
    assert seconds(stream)[1] - seconds(stream)[0] == 2 * HOUR


def test_a_pattern_reads_what_no_spelling_does(read):
    content = table("time", "2022 week 18 day 2,b", "2022 week 18 day 1,a")
    assert "--time-format" in refusal(read, content)
    assert in_true_order(read(content, time_format="%G week %V day %u"))
    assert "does not fit" in refusal(read, content, time_format="%Q")
