"""Shell histories. Each entry shows its own style, which changes when the shell's options do."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

from review.core.options import Reading
from review.core.stream import Stream
from review.sources import format_of
from review.sources.decoding import LINE_END, decode, read_bytes
from review.sources.text import NUMBER, STAMPED, Entry, is_numbered, most_of, stream_of_entries

MAX_COMMAND_LINES, MAX_COMMAND_CHARACTERS = 200, 10_000
_LIBEDIT = "_HiStOrY_V2_"
_TIME_LINE = re.compile(r"\s*#\+?(\d{9,11})\s*$")  # bash's, and with the plus tcsh's
_ZSH_TIME = re.compile(r"\s*: *(\d{9,11}):-?\d+;")
_FISH_TIME = re.compile(r"\s+when: *(\d{1,11})\s*$")
_VISIBLE = re.compile(rb"\\(?:([0-3][0-7]{2})|(M-|M\^|\^)(.)|\\)")  # the escapes of vis(3)
# Escapes, quotes, comments and here-documents, in which no word opens or closes anything.
_LITERAL = r"""(?s)\\.|'[^']*'|"(?:\\.|[^"\\])*+"|(?<!\S)#[^\n]*|<<<|<<\W*+(\w++).*?\n\t*\1\b"""
_UNFINISHED = r"""['"]|<<-? *\\?[_A-Za-z]|(\\|\||&&)\s*$"""
_OPENS = r"(?m)(?:^|[;&|]|\bdo |\bthen )[ \t]*+(?:if|case|for|select|while|until) |\{"
_CLOSES = r"(?m)(?:^|[;&])[ \t]*+(?:fi|esac|done)\b|\}"


def read(path: Path, reading: Reading) -> Stream:
    data = bytes(read_bytes(path))
    if not re.search("utf.?(16|32)", reading.encoding.lower()):  # a crash leaves NULs
        data = data.replace(b"\0", b"")
        if b"\x83" in data:
            data = b"\n".join(map(_unmetafied, data.split(b"\n")))
    text = decode(data, path, reading.encoding)
    lines = [*LINE_END.split(text), ""]
    if lines[0].strip() == _LIBEDIT:
        commands = [*_libedit(lines)]
    elif "powershell" in (reading.format, format_of(path, None)):
        commands = [*_powershell(lines)]
    else:
        is_zsh = reading.format == "zsh" or any(map(_ZSH_TIME.match, lines))
        commands = [*(_listed(lines) if is_numbered(lines) else _commands(lines, is_zsh))]
    is_local = False
    if not any(time for _, _, time in commands) and most_of((it[0] for it in commands), STAMPED):
        from review.sources.stamps import without_stamps  # which needs pandas

        commands, is_local = without_stamps(commands, path, reading)
    # Among timed commands, one with no time takes the latest so far, or else the first.
    first = next((time for _, _, time in commands if time), None)
    entries = ((command, line, time or first) for command, line, time in commands)
    return replace(stream_of_entries(path, [entries]), is_local=is_local)


def _unmetafied(line: bytes) -> bytes:
    """Undo zsh's escape, 0x83 and then a byte XOR 32, which never leaves a line valid UTF-8."""
    is_valid = line.decode(errors="ignore").encode() == line
    return line if is_valid else re.sub(rb"\x83(.)", lambda pair: bytes([pair[1][0] ^ 32]), line)


def _listed(lines: list[str]) -> Iterator[Entry]:
    """Read what the command `history` prints. A line with no number goes on from the one above."""
    starts = [(row, found) for row, line in enumerate(lines) if (found := NUMBER.match(line))]
    for (start, number), (stop, _) in pairwise([*starts, (len(lines), starts[0][1])]):
        if command := "\n".join(lines[start:stop])[number.end() :].strip():
            yield command, start + 1, None


def _libedit(lines: list[str]) -> Iterator[Entry]:
    def unescaped(escape: re.Match[bytes]) -> bytes:
        octal, marks, letter = escape.groups()
        if not marks:
            return bytes([int(octal, 8)]) if octal else b"\\"
        return bytes([letter[0] ^ 64 * (b"^" in marks) | 128 * (b"M" in marks)])

    for number, line in enumerate(lines[1:], 2):
        if command := _VISIBLE.sub(unescaped, line.encode()).decode(errors="replace").strip():
            yield command, number, None


def _powershell(lines: list[str]) -> Iterator[Entry]:
    """A backtick stands before each line break within a command."""
    stops = [number for number, line in enumerate(lines, 1) if not line.endswith("`")]
    for start, stop in pairwise([0, *stops]):
        if command := "\n".join(lines[start:stop]).replace("`\n", "\n").strip():
            yield command, start + 1, None


def _commands(lines: list[str], is_zsh: bool) -> Iterator[Entry]:
    stop, time_above = 0, None
    while (start := stop) < len(lines):
        command, stop, time = lines[start], start + 1, None
        if stamp := _TIME_LINE.match(command):
            time_above, command = int(stamp[1]), ""
        elif command.startswith("- cmd:"):  # fish's, with its time and paths indented below
            while stop < len(lines) and not lines[stop][:1].strip():
                time = int(stamp[1]) if (stamp := _FISH_TIME.match(lines[stop])) else time
                stop += 1
            parts = command.removeprefix("- cmd:").split("\\\\")
            command = "\\".join(part.replace("\\n", "\n") for part in parts)
        elif time_above and command.strip():
            stop, time, time_above = _end_of_command(lines, start), time_above, None
            command = "\n".join(lines[start:stop])
        elif is_zsh:
            while stop < len(lines) and lines[stop - 1].endswith("\\"):
                stop += 1
            command = "\n".join(lines[start:stop]).replace("\\\n", "\n")
            if stamp := _ZSH_TIME.match(command):
                time, command = int(stamp[1]), command[stamp.end() :]
            command = re.sub(r"^\\:", ":", command)  # escaped, so as not to look like a time
        if command.strip():
            yield command.strip(), start + 1, time


def _end_of_command(lines: list[str], start: int) -> int:
    """Tell the further lines of a timed command from commands that were saved with no times."""
    for stop in range(start + 1, min(start + MAX_COMMAND_LINES, len(lines))):
        if _TIME_LINE.match(lines[stop]):
            return stop
        code = re.sub(_LITERAL, "_", "\n".join(lines[start:stop])[:MAX_COMMAND_CHARACTERS])
        in_block = len(re.findall(_OPENS, code)) > len(re.findall(_CLOSES, code))
        if not (in_block or code.count("(") > code.count(")") or re.search(_UNFINISHED, code)):
            return stop
    return start + 1
