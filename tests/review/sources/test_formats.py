import bz2
import json
import lzma
import subprocess
import sys
import zipfile

import pytest

import review
from mudserver.common.errors import UserError
from review.sources import FORMATS
from tests.review.sources.reading import names, refusal, ways_out
from tests.support import percept, run, write_log

PERCEPTS = [percept("A go spock86 west"), percept("E go spock86 west", 1)]


def symbols(path, **options):
    stream = review.read(path, **options)
    return [stream.alphabet[symbol] for symbol in stream.symbols]


def test_text_by_line_and_by_word(tmp_path):
    path = tmp_path / ".bash_history"
    path.write_bytes(b"\xef\xbb\xbfgit add\r\n\n  ls \rgit add")
    assert symbols(path) == symbols(path, format="text") == ["git add", "ls", "git add"]
    assert symbols(path, format="words") == ["git", "add", "ls", "git", "add"]
    assert review.read(path).steps["micros"].tolist() == [0, 1e6, 2e6, 3e6]


def test_bytes_are_taken_as_they_are_from_a_closed_alphabet(tmp_path):
    path = tmp_path / "any.gz"
    path.write_bytes(b"\0\xff\r\n")
    assert symbols(path, format="bytes") == [0, 255, 13, 10]
    assert review.read(path, format="bytes").closed_size == 256


@pytest.mark.parametrize("name", ["day", "day.log", "day.json", "day.txt", "day.csv"])
def test_a_log_is_a_log_under_any_name(tmp_path, name):
    assert symbols(write_log(tmp_path / name, PERCEPTS)) == PERCEPTS


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no /dev/stdin")
def test_a_pipe_is_read_once(tmp_path):
    log = write_log(tmp_path / "day.jsonl", PERCEPTS).read_text()
    for content, options in (log, []), ("activity\na\nb\n", ["--format", "csv"]):
        words = ["run", "/dev/stdin", "--model", "ipam", "--json", *options]
        assert json.loads(run("review", *words, input=content).stdout)["runs"][0]["percepts"] == 2


def test_another_file_under_an_unknown_name_is_pointed_to_the_formats(tmp_path):
    (tmp_path / "notes").write_text("hello\n")
    with pytest.raises(UserError, match="give --format: log, csv"):
        review.read(tmp_path / "notes")


@pytest.mark.parametrize("format", FORMATS)
def test_an_empty_file_is_refused(tmp_path, format):
    (tmp_path / "empty").touch()
    with pytest.raises(UserError, match="empty"):
        review.score(tmp_path / "empty", "ipam", format=format)


def test_columns_named_for_a_file_without_any_are_not_ignored_in_silence(tmp_path):
    with pytest.warns(UserWarning, match="has no columns"):
        review.read(write_log(tmp_path / "day.jsonl", PERCEPTS), features="age")


def test_lines_and_words_keep_their_lines(read):
    assert read("a b\r\n\r\nc\fd\n", "notes.txt").lines.tolist() == [0, 1, 3]
    assert read("a b\n\nc\n", format="words").lines.tolist() == [0, 1, 1, 3]
    assert read("a", format="bytes").lines is None


@pytest.mark.parametrize(
    ("content", "options"),
    [
        ("Case\tActivity\nx\task\nx\tpay\ny\task\n", {}),
        ("Orders\n\ncase;task;time\nx;ask;1\nx;pay;2\ny;ask;3\n", {}),
        ("Order,Step\n1,ask\n1,pay\n2,ask\n", {"case": "Order", "activity": "Step"}),
    ],
)
def test_a_table_saved_as_text_is_pointed_to_its_format(read, content, options):
    as_table, as_lines = ways_out(refusal(read, content, "saved.txt"))
    assert names(read(content, "saved.txt", **as_table, **options)) == [["ask", "pay"], ["ask"]]
    assert len(read(content, "saved.txt", **as_lines)) == len(
        content.replace("\n\n", "\n").splitlines()
    )


@pytest.mark.filterwarnings("ignore:.*is read")
@pytest.mark.parametrize("time", ["2020-02-03 04:05:0{}.5", "13.02.202{}", "160000000{}"])
def test_timed_rows_with_no_header_are_not_taken_for_symbols(read, time):
    content = f"{time.format(1)}\tdoor\n{time.format(2)}\tlamp\n"
    as_table, as_lines = ways_out(message := refusal(read, content, "home.txt"))
    assert "put a header" in message
    stream = read(f"time\tactivity\n{content}", "home.txt", **as_table)
    assert (names(stream), stream.clock) == ([["door", "lamp"]], "calendar")
    assert len(read(content, "home.txt", **as_lines)) == 2


@pytest.mark.parametrize(
    "content",
    [
        "ping 10.0.0.12\nJohn 3:16\n",
        "action\nevent\ncase\n",
        "Well, well\nNo, never\n",
        "a|1\nb|2\n",
        "1 2 3\n1 2\n",
        "one line",
    ],
)
def test_other_text_is_read_by_line(read, content):
    assert names(read(content, "notes.txt")) == [content.splitlines()]


@pytest.mark.parametrize("name", ["a.xes.zip", "a.xes", "a.csv", "a.xlsx", "a.txt", "a.csv.gz"])
def test_a_zip_is_refused_as_a_zip(tmp_path, name):
    with zipfile.ZipFile(tmp_path / name, "w") as archive:
        archive.writestr("inner.csv", "activity\nask\n")
    with pytest.raises(UserError, match="is a zip: unpack it"):
        review.read(tmp_path / name)
    with zipfile.ZipFile(tmp_path / name) as archive:
        assert symbols(archive.extract("inner.csv", tmp_path)) == [percept("E ask")]


@pytest.mark.parametrize("name", ["a.parquet", "a.csv", "a.txt", "a.xes", "a.parquet.gz"])
@pytest.mark.parametrize(
    ("content", "cause"),
    [
        pytest.param(b"PAR1\x15\x04\x15\x80\x01\0PAR1", "is Parquet: save it as CSV", id="parquet"),
        pytest.param(bz2.compress(b"activity\nask\n"), "bzip2: unpack it", id="bzip2"),
        pytest.param(lzma.compress(b"activity\nask\n"), "xz: unpack it", id="xz"),
    ],
)
def test_a_foreign_file_is_named_for_what_it_is(tmp_path, name, content, cause):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(UserError, match=cause):
        review.read(tmp_path / name)
    assert review.read(tmp_path / name, format="bytes").closed_size == 256


def test_no_reader_loads_numba_and_only_those_with_columns_load_pandas():
    script = """
import importlib, sys
from review.sources import FORMATS
for known in sorted(FORMATS.values(), key=lambda known: known.has_columns):
    importlib.import_module(f"review.sources.{known.module}")
    assert not {"numba", "review.core.kernel"} & sys.modules.keys(), known
    assert ("pandas" in sys.modules) == known.has_columns, known
"""
    subprocess.run([sys.executable, "-c", script], check=True)
