from datetime import UTC, datetime

import pytest

from tests.review.sources.reading import names, refusal, seconds, ways_out

DAY = 86_400


def table(*times):
    return "case;activity;time\n" + "".join(f"1;{at};{time}\n" for at, time in enumerate(times))


def at(*fields):
    return datetime(*fields, tzinfo=UTC).timestamp()


@pytest.mark.parametrize(
    ("times", "first", "gap"),
    [
        (["30032023", "02042023"], at(2023, 3, 30), 3 * DAY),
        (["3302023", "4022023"], at(2023, 3, 30), 3 * DAY),
        (["30032023.0", "2042023.0"], at(2023, 3, 30), 3 * DAY),
        (["300320232359", "310320230001"], at(2023, 3, 30, 23, 59), 120),
        (["20230331.0", "20230401.0"], at(2023, 3, 31), DAY),
        (["2023033123", "2023040100"], at(2023, 3, 31, 23), 3600),
        (["20230331235900000", "20230401000100500"], at(2023, 3, 31, 23, 59), 120.5),
        (["20230331235900.0", "20230401000100.5"], at(2023, 3, 31, 23, 59), 120.5),
    ],
)
def test_digits_with_a_whole_date_are_dates(read, times, first, gap):
    stream = read(table(*times))
    assert (names(stream), seconds(stream)) == ([["0", "1"]], [first, first + gap])


@pytest.mark.parametrize(
    ("times", "gap"),
    [
        (["01022023", "01032023"], 28 * DAY),
        (["230331", "230401"], DAY),
        (["202312", "202401"], 31 * DAY),
        (["230331235900", "230401000100"], 120),
    ],
)
def test_digits_in_doubt_are_refused_with_a_way_to_keep_the_times(read, times, gap):
    content = table(*times)
    first, second = seconds(read(content, **ways_out(refusal(read, content))[0]))
    assert second - first == gap


def test_one_bad_date_does_not_make_counts_of_the_rest(read):
    assert "line 4" in refusal(read, table("30032023", "31032023", "32032023"))


def test_a_dropped_zero_does_not_mislead_a_pattern(read):
    assert seconds(read(table("1022023"), time_format="%d%m%Y")) == [at(2023, 2, 1)]


@pytest.mark.parametrize("counts", [[1701011200, 1701011230], [5, 101112, 987654], [12345678]])
def test_counts_stay_counts(read, counts):
    assert seconds(read(table(*counts))) == counts


def test_a_decimal_comma_is_read_unless_it_could_mark_thousands(read):
    content = table("45000,250", "45001,5")
    as_days, as_seconds = ways_out(refusal(read, content))
    assert seconds(read(content, **as_days)) == [at(2023, 3, 15, 6), at(2023, 3, 16, 12)]
    assert seconds(read(content, **as_seconds)) == [45000.25, 45001.5]
    assert "not a number" in refusal(read, table("45,000", "45,001"), **as_days)


@pytest.mark.parametrize("options", [{}, {"time_format": "%b %d %H:%M:%S"}])
def test_dates_with_no_year_leap_only_where_they_show_it(read, options):
    days = [f"{day} 21:05:00" for day in ("Feb 28", "Feb 29", "Mar 1")]
    for shown in days, days[::2]:
        times = seconds(read(table(*shown), **options))
        assert [time - times[0] for time in times] == [0, DAY, 2 * DAY][: len(shown)]
