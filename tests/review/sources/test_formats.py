import json
import sys

import pytest

import review
from mudserver.common.errors import UserError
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


@pytest.mark.parametrize("format", ["log", "csv", "xes", "lines", "words", "bytes"])
def test_an_empty_file_is_refused(tmp_path, format):
    (tmp_path / "empty").touch()
    with pytest.raises(UserError, match="empty"):
        review.score(tmp_path / "empty", "ipam", format=format)


def test_columns_named_for_a_file_without_any_are_not_ignored_in_silence(tmp_path):
    with pytest.warns(UserWarning, match="has no columns"):
        review.read(write_log(tmp_path / "day.jsonl", PERCEPTS), features="age")
