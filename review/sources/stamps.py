"""The time that a shell lists before each command, however HISTTIMEFORMAT or `fc` spells it."""

import re
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

import numpy as np

from mudserver.common.errors import UserError
from mudserver.percepts import MICROS
from review.core.options import Reading
from review.sources.dates import TO_SHAPE, spelling_of
from review.sources.digits import SINCE_1970
from review.sources.text import STAMPED, Entry, most_of
from review.sources.times import BadTime, read_times
from review.sources.zones import ZoneError, instants_of

MAX_WORDS = 7  # as in Sat 13 Jan 2024 09:00:01 PM CET
_MARKS = "[]()<>{}|:;,=#- \t"  # around a time
# After it: marks that stand alone, and the time taken, which zsh lists with -D.
_BEFORE_COMMAND = re.compile(r"\s*(?:[-|>:=]+\s+)?(?:\d+:\d\d\s+)?")


def without_stamps(entries: list[Entry], path: Path, reading: Reading) -> tuple[list[Entry], bool]:
    """Move the times out of the commands. Say too whether they are dates with no zone."""
    pattern = reading.time_format if "%" in (reading.time_format or "") else None
    words = len(pattern.split()) if pattern else _words_in_stamps([it[0] for it in entries])
    lead = re.compile(rf"(?:\S+(?:\s+|$)){{{words}}}")
    commands, stamps = [], {}
    for row, (command, _, _) in enumerate(entries):
        if words and (found := lead.match(command)):
            stamp = " ".join(found[0].split())
            stamp = stamp if pattern else stamp.strip(_MARKS)
            if pattern or _is_time(stamp):
                stamps[row], command = stamp, _BEFORE_COMMAND.sub("", command[found.end() :], 1)
        commands.append(command)
    if most_of(commands, STAMPED):
        problem = "its commands begin with times that are not like 2024-01-31 09:30:00"
        advice = "give their pattern as --time-format, or --format lines if they are no times"
        raise UserError(f"{path}: {problem}; {advice}")
    seconds, is_local = _seconds(stamps, entries, path, reading) if stamps else ({}, False)
    rows = enumerate(zip(commands, entries, strict=True))
    return [(it, line, seconds.get(row)) for row, (it, (_, line, _)) in rows if it], is_local


def _seconds(
    stamps: dict[int, str], entries: list[Entry], path: Path, reading: Reading
) -> tuple[dict[int, int], bool]:
    time_format = reading.time_format and " ".join(reading.time_format.split())
    try:
        times = read_times([np.array([*stamps.values()], object)], time_format)
        instants = instants_of(times, reading.time_zone)
    except (BadTime, ZoneError) as bad:
        ways = ", or ".join(f"--time-format {it}" for it in getattr(bad, "formats", ()))
        line = entries[[*stamps][bad.row]][1]
        raise UserError(f"{path}, line {line}: {bad}{': give ' * bool(ways)}{ways}") from None
    if times.clock != "calendar":  # with no year, it is not known which days lie between
        return {}, False
    rows = np.arange(len(stamps))
    seconds = instants.settled(rows, rows * 0) // MICROS
    return dict(
        zip(stamps, seconds.tolist(), strict=True)
    ), times.is_local and not reading.time_zone


def _words_in_stamps(commands: Sequence[str]) -> int:
    """Return the greatest number of first words that are a time in most commands."""
    sample = [command.split(None, MAX_WORDS) for command in commands[:: len(commands) // 100 + 1]]
    for count in range(MAX_WORDS, 0, -1):
        stamps = (" ".join(words[:count]).strip(_MARKS) for words in sample if len(words) > count)
        if sum(map(_is_time, stamps)) > len(sample) / 2:
            return count
    return 0


def _is_time(text: str) -> bool:
    return bool(SINCE_1970.fullmatch(text)) or _is_spelled(text.translate(TO_SHAPE))


@lru_cache
def _is_spelled(shape: str) -> bool:
    """In `21:00 git`, git is no zone."""
    spelling = spelling_of(shape)
    return spelling is not None and not (spelling["zone"] or "").islower()
