"""The steps that the page's script can show, as deflated columns of whole numbers."""

import zlib
from base64 import b64encode
from collections.abc import Hashable, Iterator, Sequence
from typing import Any, NamedTuple

import msgspec
import numpy as np
from numpy.typing import ArrayLike, NDArray

from mudserver.percepts.pattern import words_of
from review.core.stream import BEGIN, Indices, Mask, first_occurrences
from review.replay.accounts import Account
from review.replay.log import Log, Words, shown

MAX_STEPS = 500_000
MAX_BYTES = 9_000_000  # of the columns, as they stand in the page
MOST_WORDS = 100  # of a percept whose text is too long
AROUND = 150  # steps on each side of a link's target, in a log that is not kept whole
MOST_CARRIED = 200  # open sensations, across what is left out
CARRIED = 3  # the role of a step that is there only since it opened one
PER_BIT = 1024  # a probability is stored as its surprise, in these parts of a bit
NEVER = 65_535  # or as this, where it is 0
LEVEL = 3  # of deflation; higher ones take longer than they are worth


class Detail(NamedTuple):
    packed: dict[str, Any]
    kept: Mask  # over the rows


def pack_detail(
    log: Log, accounts: Sequence[Account], links: Sequence[int], places: Indices | None
) -> Detail:
    """Keep every step if there is room; else the start, the end, and those around linked rows."""
    size, lasting = len(log.stream.steps), _lasting(log)
    room = min(size, MAX_STEPS)
    while True:
        kept = _kept(size, log.stream.positions[list(links)], room)
        packed = _packed(log, accounts, kept, lasting, places)
        if (excess := len(msgspec.json.encode(packed)) / MAX_BYTES) <= 1 or not room:
            return Detail(packed, kept[log.stream.positions])
        room = int(0.9 * room / excess)


def _kept(size: int, targets: Indices, room: int) -> Mask:
    kept = np.full(size, size <= room)
    around = min(AROUND, room // (4 * len(targets) + 1))
    for step in targets.tolist():
        kept[max(0, step - around) : step + around + 1] = True
    quarter = max(1, (room - 2 * around * len(targets)) // 4)
    kept[: 3 * quarter] = kept[-quarter:] = True
    return kept


def _lasting(log: Log) -> Indices:
    """For each step that opens a sensation, return how many steps it stays open; else 0."""
    steps, ids = log.stream.steps, dict[Words, int]()
    numbers = [ids.setdefault(it[1:], len(ids)) if it[0] in "+-" else -1 for it in log.words]
    opens = np.array([words[0] == "+" for words in log.words])
    is_header = steps["role"] == BEGIN
    symbols = np.where(is_header, 0, steps["symbol"])
    sensation = np.where(is_header, -1, np.array(numbers)[symbols])
    # Each holds until the next step that names it, or else until its episode ends.
    starts = np.flatnonzero(sensation >= 0)
    starts = starts[np.argsort(sensation[starts], kind="stable")]
    episode_ends = np.append(np.flatnonzero(is_header), len(steps))
    stops = episode_ends[episode_ends.searchsorted(starts, side="right")]
    again = np.flatnonzero(np.diff(sensation[starts]) == 0)
    stops[again] = np.minimum(stops[again], starts[again + 1])
    lasting = np.zeros(len(steps), np.intp)
    lasting[starts] = (stops - starts) * opens[symbols[starts]]
    return lasting


def _carried(kept: Mask, lasting: Indices) -> Iterator[Indices]:
    """For each stretch that is kept, yield the steps before it whose sensations are still open."""
    still, latest = np.zeros(0, np.intp), 0
    for start in (1 + np.flatnonzero(kept[1:] & ~kept[:-1])).tolist():
        still = np.append(still, latest + np.flatnonzero(lasting[latest:start]))
        still, latest = still[still + lasting[still] >= start][-MOST_CARRIED:], start
        yield still


def _packed(
    log: Log, accounts: Sequence[Account], kept: Mask, lasting: Indices, places: Indices | None
) -> dict[str, Any]:
    stream, stored = log.stream, kept.copy()
    for carried in _carried(kept, lasting):
        stored[carried] = True
    (steps,) = np.nonzero(stored)

    def by_step(values: NDArray[Any], rows: Indices | slice = slice(None)) -> NDArray[Any]:
        column = np.zeros(len(stream.steps), values.dtype)
        column[stream.positions[rows]] = values
        return column[steps]

    # Percepts are numbered from 1, in the order in which the page needs them; 0 is none.
    ids: dict[Hashable, int] = {symbol: index for index, symbol in enumerate(stream.alphabet, 1)}
    begins = stream.steps["role"][steps] == BEGIN
    named = [np.where(begins, 0, stream.steps["symbol"][steps] + 1)]
    for account in accounts:
        favourites = [ids.setdefault(each, len(ids) + 1) for each in account.favourites]
        named.append(by_step(np.array(favourites, np.int32), account.missed))
    needed = np.concatenate([[0], *named]).astype(np.int32)
    needed = needed[first_occurrences(needed, len(ids) + 1)]
    numbers = np.zeros(len(ids) + 1, np.int32)
    numbers[needed] = np.arange(len(needed))
    words = [(), *log.words, *map(words_of, list(ids)[len(log.words) :])]

    episodes = stream.episode_at(steps)
    present = np.unique(episodes).tolist()
    columns = {
        "step": _column(steps, rising=True),
        "role": _column(np.where(kept[steps], stream.steps["role"][steps], CARRIED)),
        "number": _column(stream.positions.searchsorted(steps, "right"), rising=True),
        "episode": _column(episodes, rising=True),
        "millis": _column(stream.steps["micros"][steps] // 1000, rising=True),
        "percept": _column(numbers[named[0]]),
        "lasting": _column(lasting[steps]),
        "own": _column(stream.own[steps]),
        "novel": _column(by_step(accounts[0].run.novel)),
    }
    if stream.lines is not None:
        columns["line"] = _column(stream.lines[steps], rising=True)
    if places is not None:
        columns["place"] = _column(places[steps])
    for index, (account, favourites_by_step) in enumerate(zip(accounts, named[1:], strict=True)):
        outcomes = account.run.outcomes
        confidence = _coded(outcomes["confidence"][account.missed])
        columns[f"given{index}"] = _column(by_step(_coded(outcomes["probability"])))
        columns[f"ties{index}"] = _column(by_step(np.minimum(outcomes["ties"], 2)))
        columns[f"favourite{index}"] = _column(numbers[favourites_by_step])
        columns[f"confidence{index}"] = _column(by_step(confidence, account.missed))
    texts: dict[str, object] = {
        "percepts": [_tabbed(words[each]) for each in needed.tolist()],
        "players": {it: shown(log.player_of[it] or "") for it in present},
        "cases": {it: shown(stream.cases[it]) for it in present} if stream.cases else None,
    }
    if log.intentions:
        texts["intentions"], columns["intention"] = _intentions(log, steps)
    return {
        "total": len(log),
        "clock": log.clock,
        "size": len(steps),
        "columns": columns,
        "texts": _deflated(msgspec.json.encode(texts)),
    }


def _intentions(log: Log, steps: Indices) -> tuple[list[str], dict[str, Any]]:
    """Return the distinct intentions, and for each step that of its episode's latest command."""
    stream, ids = log.stream, {"": 0}
    starts = np.flatnonzero(stream.own | (stream.steps["role"] == BEGIN))
    latest = starts[starts.searchsorted(steps, "right") - 1].tolist()
    numbers = [ids.setdefault(log.intentions.get(step, ""), len(ids)) for step in latest]
    return [*map(shown, ids)], _column(numbers)


def _tabbed(words: Words) -> str:
    """Join words with tabs, of which `shown` leaves none."""
    text = " ".join(words)
    return "\t".join(words if shown(text) == text else map(shown, words[:MOST_WORDS]))


def _coded(probabilities: NDArray[Any]) -> NDArray[np.int32]:
    """Only certainty is stored as 0."""
    with np.errstate(divide="ignore"):
        parts = np.clip(np.round(-PER_BIT * np.log2(probabilities)), probabilities < 1, NEVER - 1)
    return np.where(probabilities > 0, parts, NEVER).astype(np.int32)


def _column(values: ArrayLike, rising: bool = False) -> dict[str, Any]:
    """Store the numbers' lowest bytes together, then the next: that deflates best.

    A column that mostly rises is stored as its differences.
    """
    numbers = np.asarray(values, np.int64)
    numbers = np.diff(numbers, prepend=0) if rising else numbers
    least = int(numbers.min())
    width = ((int(numbers.max()) - least).bit_length() + 7) // 8
    planes = (numbers - least).astype("<i8").view(np.uint8).reshape(-1, 8)[:, :width].T
    return {"least": least, "rising": rising, "bytes": _deflated(planes.tobytes())}


def _deflated(content: bytes) -> str:
    return b64encode(zlib.compress(content, LEVEL)).decode()
