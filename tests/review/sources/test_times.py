from datetime import UTC, datetime, timedelta, timezone

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mudserver.common.errors import UserError
from review.core.options import Reading
from review.sources.ordering import Ordering
from review.sources.rows import Rows

EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
MOMENT = datetime(2024, 1, 31, 21, 5, tzinfo=UTC)


def read(*texts, time_format=None):
    """Read a column in which each row is a case of its own, so that none can move."""
    numbers = np.arange(len(texts))
    rows = Rows("file", numbers, {"time": np.array(texts, object)}, [], [], ["time"], [])
    _, times = Ordering(rows, numbers, Reading(time_format=time_format)).sort()
    return [EPOCH + timedelta(microseconds=each) for each in times.micros.tolist()]


@pytest.mark.parametrize(
    "text",
    [
        "2024-01-31 21:05",
        "2024-01-31T21:05:00.000000000Z",
        "2024/1/31 21:05:00.000",
        "2024-01-31T22:05:00+01:00",
        "2024-01-31 15:35:00 -0530",
        "2024-02-01 00:05:00+03",
        "2024-01-31 21:05:00 UTC",
        "20240131T210500Z",
        "20240131210500",
        "202401312105",
        "31/01/2024 21:05",
        "31.01.2024, 21.05.00",
        "31-1-2024 21:05:00,0",
        "1/31/24 9:05 PM",
        "1/31/2024, 9:05:00\u202fpm",
        "31 Jan 2024 21:05",
        "31-JAN-24 21:05",
        "31/Jan/2024:21:05:00 +0000",
        "January 31st, 2024 at 9:05 PM",
        "Wed, 31 Jan 2024 21:05:00 GMT",
        "Wed Jan 31 21:05:00 2024",
        "Wed Jan 31 22:05:00 CET 2024",
        "Wed Jan 31 16:05:00 -0500 2024",
        "Wed Jan 31 09:05:00 PM UTC 2024",
        "2024-Jan-31 21:05",
        "2024-01-31 16:05 EST",
        "2024-01-31 22:05 GMT+1",
        "2024-01-31 21:04:60",
        "2024-01-31 24:00+02:55",
        "Feb 1, 2024 0:05 AM +03",
        "1706735100",
        "1706735100000",
        "1.7067351e15",
        "1706735100000000000",
    ],
)
def test_spellings(text):
    assert read(text) == [MOMENT]


FIRST, LAST = (1678, 2262) if pd.__version__.startswith("2.") else (1000, 9000)


@given(
    st.lists(
        st.tuples(
            st.datetimes(datetime(FIRST, 1, 1), datetime(LAST, 1, 1)), st.integers(-720, 840)
        ),
        min_size=1,
    )
)
def test_mixed_offsets_and_precisions_agree_with_the_standard_library(pairs):
    times = [time.replace(tzinfo=timezone(timedelta(minutes=east))) for time, east in pairs]
    assert read(*(time.isoformat() for time in times)) == times


def test_zones_by_name():
    summer, winter = read("2024-10-27 02:30 CEST", "2024-10-27 02:10 CET")
    assert winter - summer == timedelta(minutes=40)
    assert read("2024-01-31 21:05 IST") == [MOMENT]  # which is India's, Ireland's or Israel's
    assert read("2024-01-31 22:05 CET", time_format="%Y-%m-%d %H:%M %Z") == [MOMENT]


def test_one_row_settles_the_order_of_all():
    assert read("01/02/2024", "13/2/2024 12:30 AM")[0].month == 2
    assert read("01/02/2024", "2/13/2024 12:30 AM")[0].month == 1
    assert [time.hour for time in read("2/13/2024 12:30 AM", "2/13/2024 12:30 PM")] == [0, 12]


def test_the_option_settles_what_the_rows_cannot():
    assert read("01/02/2024", time_format="day-first")[0].month == 2
    assert read("01/02/2024", time_format="month-first")[0].month == 1
    assert read("45322.8784722222", time_format="days") == [MOMENT]
    assert read("45322.5", time_format="seconds")[0].timestamp() == 45322.5
    assert read("1500", time_format="milliseconds")[0].timestamp() == 1.5
    assert read("24-31-01 21h05", time_format="%y-%d-%m %Hh%M") == [MOMENT]


def test_counters_and_times_of_day():
    assert [time.timestamp() for time in read("10", "9.5", "-1")] == [10, 9.5, -1]
    assert [time.timestamp() for time in read("0:01:30", "10:00")] == [90, 36_000]


@pytest.mark.parametrize(
    ("texts", "time_format", "message"),
    [
        (["01/01/2024", "01/02/2024"], None, "line 1: .*'01/02/2024' is ambiguous.*day-first"),
        (["13/01/2024", "01/13/2024"], None, "line 1: .*does not exist when dates are day-first"),
        (["24/01/30", "24/01/31", "24/02/01"], None, "may begin with its year.*%y/%m/%d"),
        (["13/01/2024"], "month-first", "does not exist when dates are month-first"),
        (["2024-02-29", "2023-02-29"], None, "line 1: .*does not exist; mend it"),
        (["2024-01-01 25:00"], None, "does not exist"),
        (["2024-01-01 13:00 AM"], None, "does not exist"),
        (["2024-01-01 10:00Z", "2024-01-01 10:00"], None, "line 1: .*offset from UTC"),
        (["2024-01-01 10:00", "11:00"], None, "line 1: .*a date"),
        (["2024-01-01", "now"], None, "line 1: the time 'now' is not like"),
        (["24-01-02"], None, "is not like"),
        (["2024-01-01 10:00 IST", "2024-07-01 10:00 IDT"], None, "line 1: .*--time-zone"),
        (["2024-01-01" + " " * 100 + "x"], None, "is not like"),
        (["45322.87"], None, "--time-format days"),
        (["1", "nan"], None, "line 1: .*is not a number"),
        (["1", "1e300"], None, "line 1: .*limit"),
        (["1", ""], None, "line 1: this event has no time"),
        (["2024"], "%d", "does not fit"),
        (["now"], "%Y", "does not fit"),
        (["2024-01-01 10:00+24:00"], None, "does not exist"),
        (["2024"], "weeks", "is one of day-first"),
    ],
)
def test_doubtful_times_are_never_guessed(texts, time_format, message):
    with pytest.raises(UserError, match=message):
        read(*texts, time_format=time_format)
