import gzip
import os
import shutil
import subprocess
import sys
import warnings

import pytest

from mudserver.common.errors import UserError
from mudserver.percepts import Header, LogWriter, Percept, encode, read_log
from tests.support import percept

EPISODE = [Header(1, "spock86"), *(Percept(t, "E", "tick", (f"é{t}",)) for t in (0.5, 1.5, 2.5))]


@pytest.fixture(params=["day.jsonl", "day.jsonl.gz"])
def path(request, tmp_path):
    return tmp_path / request.param


def write(path, append=False):
    with LogWriter(path, append=append) as log:
        log.write(EPISODE)
    return path.read_bytes()


def read(path, warning="error"):
    with warnings.catch_warnings(action=warning):
        return list(read_log(path))


def test_the_same_entries_give_the_same_bytes_under_any_name(path):
    content = write(path)
    assert content == write(path.with_name(f"other-{path.name}"))
    assert (gzip.decompress(content) if path.suffix == ".gz" else content) == encode(EPISODE)


def test_a_log_is_never_overwritten(path):
    content = write(path)
    with pytest.raises(UserError, match=r"exists.*--append"):
        LogWriter(path)
    assert path.read_bytes() == content


def test_what_was_flushed_can_be_read_before_closing(path):
    with LogWriter(path) as log:
        log.write(EPISODE)
        log.flush()
        assert read(path, "ignore") == EPISODE


def test_appending_mends_a_cut_anywhere_and_loses_nothing_that_could_be_read(path):
    content = write(path, append=True)
    for size in range(len(content) + 1):
        path.write_bytes(content[:size])
        before = read(path, "ignore")
        write(path, append=True)
        assert read(path) == before + EPISODE
    assert before == EPISODE
    assert [file.name for file in path.parent.iterdir()] == [path.name]


@pytest.mark.parametrize(
    "content",
    [b"my thesis", b"a,b\n1,2\n", b'{"half":', b'{"percept_log":2}\n', b'{"percept_log":1}\nx\n{'],
)
def test_appending_leaves_anything_but_a_sound_log_alone(path, content):
    path.write_bytes(content)
    with pytest.raises(UserError, match=path.name):
        LogWriter(path, append=True)
    assert path.read_bytes() == content


def test_appending_leaves_a_log_alone_while_another_writes_it(path):
    pytest.importorskip("fcntl")
    with LogWriter(path) as log:
        log.write(EPISODE)
        log.flush()
        with pytest.raises(UserError, match="being written"):
            LogWriter(path, append=True)
        log.write(EPISODE)
    assert read(path) == EPISODE * 2


FILL_THE_DISK = """
import resource, sys
from mudserver.percepts import Header, LogWriter, Percept
from mudserver.common.command_line import reported_as

resource.setrlimit(resource.RLIMIT_FSIZE, (5000, 5000))
with reported_as("test"), LogWriter(sys.argv[1]) as log:
    log.write([Header(1)])
    for t in range(5000):
        log.write([Percept(t, "E", "tick", (str(t),))])
        log.flush()
        print(t)
"""


def test_a_full_disk_is_a_clear_error_that_leaves_the_log_readable(path):
    pytest.importorskip("resource")
    done = subprocess.run(
        [sys.executable, "-c", FILL_THE_DISK, path], capture_output=True, text=True
    )
    assert done.returncode == 1
    assert done.stderr.startswith(f"test: error: cannot write {path}")
    kept, flushed = read(path, "ignore"), done.stdout.split()
    assert [percept.args[0] for percept in kept[1:]][: len(flushed)] == flushed != []
    write(path, append=True)
    assert read(path) == kept + EPISODE


@pytest.mark.filterwarnings("ignore:.*cut short")
@pytest.mark.parametrize("name", ["day.jsonl", "day.jsonl.gz"])
def test_a_log_that_is_rotated_by_copy_and_truncate_begins_again(tmp_path, name):
    header, later = Header(1, "ann86"), percept("E thunder", 9.0)
    with LogWriter(path := tmp_path / name) as log:
        log.write([header, *map(percept, ["+ rain", "+ place Lane6", "- rain"])])
        log.flush()
        copy = shutil.copy(path, tmp_path / f"old-{name}")
        os.truncate(path, 0)
        log.write([later])
    assert len(list(read_log(copy))) == 4
    assert encode(list(read_log(path))) == encode([header, percept("+ place Lane6", 9.0), later])
