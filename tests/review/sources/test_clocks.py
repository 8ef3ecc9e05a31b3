import pytest

import review
from mudserver.common.errors import UserError
from review.core.options import Reading
from review.evaluation.views import by_kind, shuffled, with_ends
from review.sources import read_time
from tests.support import percept

pytestmark = pytest.mark.filterwarnings("ignore:.*is read")
MOMENT = 1_706_735_100_000_000  # 2024-01-31 21:05 UTC


@pytest.mark.parametrize(
    ("content", "options", "clock"),
    [
        ("activity\na\nb\n", {}, "none"),
        ("activity,time\na,2024-01-31\n", {"time": "none"}, "none"),
        ("activity,time\na,1\nb,2\n", {}, "relative"),
        ("activity,time\na,09:30\n", {}, "relative"),
        ("activity,time\na,Jan 31 21:05:00\n", {}, "relative"),
        ("activity,time\na,1960-01-31\n", {}, "calendar"),
        ("activity,time\na,1706735100000\n", {}, "calendar"),
        ("ls\n", {"format": "history"}, "none"),
        ("ls\n#1706735100\nls\n", {"format": "history"}, "calendar"),
        ("<0> 1 -1 <30> 2 -1 -2\n", {"format": "spmf"}, "relative"),
        ("a b\n", {"format": "words"}, "none"),
        ("a b\n", {"format": "bytes"}, "none"),
        ('{"percept_log":1}\n{"t":1,"kind":"E","name":"a","args":[]}\n', {}, "relative"),
    ],
)
def test_a_stream_and_its_views_know_what_their_times_count(read, content, options, clock):
    stream = read(content, **options)
    views = stream, stream[:1], by_kind(stream), with_ends(stream), shuffled(stream, 1)
    assert {view.clock for view in views} == {clock}


def test_bare_symbols_have_no_clock():
    assert review.Stream.of("abc").clock == "none"
    assert review.Stream.of([percept("E ring")]).clock == "relative"


@pytest.mark.parametrize("time_format", [None, "month-first", "days", "%d%m%Y"])
def test_a_typed_iso_date_is_read_whatever_the_files_format(time_format):
    for text in "2024-01-31 21:05", " 2024-01-31T22:05:00+01:00":
        assert read_time(text, Reading(time_format=time_format)) == MOMENT


@pytest.mark.parametrize(
    ("text", "time_format", "micros"),
    [
        ("1706735100000", None, MOMENT),
        ("45322", None, 45_322_000_000),
        ("45322.8784722222", "days", MOMENT),
        ("310124 21h05", "%d%m%y %Hh%M", MOMENT),
    ],
)
def test_a_typed_time_is_on_the_files_scale(text, time_format, micros):
    assert read_time(text, Reading(time_format=time_format)) == micros


@pytest.mark.parametrize("text", ["", "now", "01/02/2024", "2024-02-30", "1e300"])
def test_a_typed_time_that_cannot_be_read_is_refused(text):
    with pytest.raises(UserError, match="the time"):
        read_time(text, Reading())
