import gzip
import warnings

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mudserver.common.errors import UserError
from mudserver.percepts import KINDS, Header, LogParser, LogWriter, Percept, encode, read_log
from mudserver.percepts.reader import MAX_LINE_BYTES, LogFileParser

ENTRIES = [
    Header(1, "spock86", seed=7),
    Percept(0.0, "+", "place", ("Café3",)),
    Percept(4.000001, "A", "go", ("spock86", 'a "}\\\x1b😀')),
    Header(1),
    Percept(1.5e-05, "E", "percept_log", ()),
]
LOG = encode(ENTRIES)
HEADER = b'{"percept_log":1}\n'
PERCEPT = b'{"t":1,"kind":"E","name":"x","args":[]}\n'


@pytest.fixture
def read(tmp_path):
    """Return what a file reads as, encoded again so that times count, and its warnings."""

    def read(content, name="day.jsonl"):
        (tmp_path / name).write_bytes(content)
        with warnings.catch_warnings(record=True, action="always") as caught:
            return encode(list(read_log(tmp_path / name))), [str(w.message) for w in caught]

    return read


@pytest.mark.parametrize(
    "content",
    [
        LOG,
        LOG.rstrip(),
        b"\xef\xbb\xbf" + LOG,
        LOG.replace(b'{"percept_log', b'\xef\xbb\xbf{"percept_log'),
        LOG.replace(b"\n", b"\r\n"),
        b"\n" + LOG.replace(b"\n", b"\n\n \t\r\n  "),
        LOG.replace(b"}\n", b',"new":{"percept_log":[2,null]}}\n'),
    ],
    ids=range(7),
)
def test_marks_line_ends_blank_lines_and_unknown_keys_change_nothing(read, content):
    assert read(content) == (LOG, [])


def test_logs_joined_by_cat_are_a_log(read):
    assert read(LOG + LOG) == read(gzip.compress(LOG) * 2, "day.jsonl.GZ") == (LOG + LOG, [])


@pytest.mark.parametrize("log", [LOG, LOG.replace("😀".encode(), rb"\ud83d\ude00")], ids=range(2))
def test_a_log_cut_anywhere_is_read_up_to_the_cut(read, log):
    for size in range(1, len(log)):
        whole = log[: size + 1].count(b"\n")
        content, said = read(log[:size])
        assert content == encode(ENTRIES[:whole]), log[:size]
        assert len(said) == (b"\n" not in log[size - 1 : size + 1])
        assert all(f"day.jsonl is cut short at line {whole + 1}" in each for each in said)


def test_a_gzip_file_cut_anywhere_is_read_up_to_the_cut(read):
    packed = gzip.compress(LOG)
    for size in range(1, 2 * len(packed)):
        content, said = read((packed * 2)[:size], "day.jsonl.gz")
        assert (LOG * 2).startswith(content)
        assert len(said) == (size != len(packed))
    assert content == LOG * 2


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_a_log_cut_anywhere_and_joined_to_another_loses_only_the_cut(read, pack):
    name, packed = "day.jsonl" + ".gz" * (pack is not bytes), pack(LOG)
    for size in range(1, len(packed)):
        before, warned = read(packed[:size], name)
        content, said = read(packed[:size] + packed, name)
        assert (content, len(said)) == (before + LOG, len(warned)), size
        assert all("read on from the next header" in each for each in said)


def test_gzipped_logs_left_by_a_kill_are_joined_followed_and_appended_to(read, tmp_path):
    with LogWriter(tmp_path / "killed.gz") as log:
        log.write(ENTRIES)
        log.flush()
        killed = log.path.read_bytes()
    joined = killed + killed + gzip.compress(LOG)
    assert read(joined, "day.gz")[0] == LOG * 3
    parser = LogFileParser(tmp_path / "day.gz")
    texts = (text for byte in joined for text in parser.texts(bytes([byte])))
    assert b"".join(texts) == LOG * 3
    read(joined + killed, "day.gz")
    with LogWriter(tmp_path / "day.gz", append=True) as log:
        log.write(ENTRIES)
    assert gzip.decompress(log.path.read_bytes()) == LOG * 5


def test_zeros_left_by_a_crash_are_a_cut(read):
    for content in LOG + b"\0" * 4096, LOG + PERCEPT[:9] + b"\0" * 99:
        assert read(content)[0] == LOG
        assert "cut short at line 6" in read(content)[1][0]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (PERCEPT, "line 1: a log must begin with a header"),
        (b"hello", "line 1: not a percept or a header"),
        (HEADER + PERCEPT[:20] + b"\n" + PERCEPT, "line 2: not a percept"),
        (HEADER + b"hello" + HEADER, "line 2: not a percept"),
        (HEADER + PERCEPT + b"hello", "line 3: not a percept"),
        (HEADER + b"\n" + PERCEPT.replace(b'"E"', b'"X"'), "line 3: .*kind"),
        (HEADER + PERCEPT.replace(b"[]", b"[3]").rstrip(), "line 2: .*args"),
        (HEADER + PERCEPT.replace(b'"t":1,', b""), "line 2: .*`t`"),
        (HEADER + PERCEPT.replace(b":1,", b":1e300,"), r"line 2: .*\$.t"),
        (HEADER + PERCEPT.replace(b"x", b"\xe9"), "line 2: not UTF-8"),
        (HEADER + PERCEPT + PERCEPT.replace(b"1", b"0.999999"), "line 3: time falls"),
        (HEADER + PERCEPT + HEADER.replace(b"1", b"2"), "line 3: .*version 2 is newer"),
        (HEADER.replace(b"1", b'"one"'), "line 1: percept_log must be a format version"),
        (HEADER.replace(b"1", b"true"), "line 1: percept_log must be a format version"),
        (HEADER + b'{"x":' + b"[" * 100_000 + b"\n", "line 2: not a percept"),
        (HEADER + b"x" * 2 * MAX_LINE_BYTES, "line 2: longer than the limit"),
        (LOG.replace(b"\n", b"\r"), "line 1: .*bare CR"),
        (LOG.decode().encode("utf-16"), "line 1: not UTF-8"),
        (gzip.compress(LOG, mtime=0), r"line 1: .*must end in \.gz"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_other_damage_names_the_file_and_line(read, content, message):
    with pytest.raises(UserError, match=f"day.jsonl, {message}"):
        read(content)


def test_a_damaged_gzip_file_is_an_error(read):
    packed = bytearray(gzip.compress(LOG))
    packed[-6] ^= 1
    for content in LOG, packed:
        with pytest.raises(UserError, match=r"day\.gz, line 1: not a sound gzip file, here or"):
            read(content, "day.gz")


@given(
    st.lists(st.tuples(st.sampled_from(KINDS), st.text(), st.lists(st.text()).map(tuple))),
    st.integers(1, 50),
)
def test_any_percepts_survive_in_pieces_of_any_size(fields, size):
    log = encode([Header(1), *(Percept(t / 7, *rest) for t, rest in enumerate(fields))])
    parser = LogParser("a connection")
    pieces = (log[start : start + size] for start in range(0, len(log), size))
    assert encode([entry for piece in pieces for entry in parser.feed(piece)]) == log
