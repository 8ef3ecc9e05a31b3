import numpy as np
import pytest

from review.commands.replay import replay
from review.core.options import Reading
from review.sources import read_time
from tests.review.sources.reading import names, refusal, seconds

BERLIN = {"time_zone": "Europe/Berlin"}
BACK = "2023-10-29"  # at 03:00 there
HOUR = 3600


def table(*rows):
    return "\n".join(["case,activity,time", *rows, ""]).replace("@", BACK)


def gaps(stream):
    return np.diff(seconds(stream)).tolist()


@pytest.mark.parametrize("step", [1, -1], ids=["oldest first", "newest first"])
def test_rows_show_when_the_clocks_went_back(read, step):
    rows = ["1,a,@ 01:50", "1,b,@ 02:50", "1,c,@ 02:10", "1,d,@ 02:55", "1,e,@ 03:00"]
    stream = read(table(*rows[::step]), **BERLIN)
    assert (names(stream), gaps(stream)) == ([[*"abcde"]], [HOUR, 1200, 2700, 300])


def test_other_cases_show_it_only_in_a_file_that_is_in_order_of_time(read):
    rows = ["1,a,@ 02:20", "2,a,@ 02:50", "2,b,@ 02:10", "1,b,@ 02:30"]
    assert gaps(read(table(*rows), **BERLIN)) == [HOUR + 600, -2400, 1200]
    rows = ["2,a,@ 02:50", "2,b,@ 02:10", "2,c,@ 09:00", "1,a,@ 02:20", "1,b,@ 02:30"]
    assert gaps(read(table(*rows), **BERLIN))[::3] == [1200, 600]


@pytest.mark.parametrize(
    ("time", "time_format"),
    [
        ("2023-07-01 14:00", None),
        ("01.07.23 14h", "%d.%m.%y %Hh"),
        ("45108.5833333333", "days"),
        ("2023-07-01 21:00+09:00", None),
        ("1688212800", None),
    ],
)
def test_a_zone_moves_only_dates_with_no_offset_in_a_file_or_typed(read, time, time_format):
    options = BERLIN | {"time_format": time_format}
    assert seconds(read(table(f"1,a,{time}"), **options)) == [1_688_212_800]
    assert read_time(time, Reading(**options)) == 1_688_212_800_000_000


def test_names_of_zones_that_change_are_known_or_ask_for_the_place(read):
    rows = "1,a,28.10.2023 09:00 {}", "1,b,29.10.2023 09:00 {}"
    assert gaps(read(table(*rows).format("MESZ", "MEZ"))) == [25 * HOUR]
    unknown = table(*rows).format("SELC", "SEC")
    assert "line 3" in (message := refusal(read, unknown)) and "--time-zone" in message
    assert gaps(read(unknown, time_zone="Europe/Prague")) == [25 * HOUR]


def test_a_skipped_time_is_refused_but_not_a_day_whose_midnight_was(read):
    assert "line 2: the clocks of" in refusal(read, table("1,a,2023-03-26 02:30"), **BERLIN)
    days = table("1,a,2018-11-04", "1,b,2018-11-05")
    assert gaps(read(days, time_zone="America/Sao_Paulo")) == [23 * HOUR]


def test_a_stand_in_for_never_has_no_zone(read):
    assert "line 2" in refusal(read, table("1,a,9999-12-31 23:59"), time_zone="America/Lima")


@pytest.mark.parametrize("zone", ["Berlin", "Europe", "../x", "+01:00"])
def test_an_unknown_zone_is_refused(read, zone):
    assert "such as Europe/Berlin" in refusal(read, table("1,a,@"), time_zone=zone)


@pytest.mark.parametrize(
    ("offset", "zone", "day"),
    [("+09:00", None, "14"), ("", "Asia/Tokyo", "14"), ("", None, "15")],
)
def test_a_replay_shows_times_as_in_the_file_or_says_that_they_are_utc(tmp_path, offset, zone, day):
    (path := tmp_path / "a.csv").write_text(table(f"1,a,2024-03-15 00:30{offset}"))
    replay(path, out=tmp_path / "a.html", model=["vomm"], reading=Reading(time_zone=zone))
    page = (tmp_path / "a.html").read_text("utf-8")
    assert f"on 2024-03-{day}" in page
    assert ("are in UTC" in page) == (day == "14")
