"""The proof that a world's locks can all be opened, and that none can shut anyone in for good.

It need not count what a player carries. A door stays open for a while and a key is replaced, so
one free hand can open them all in turn. Whether there is time for that, it does not weigh.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from typing import NamedTuple

from mudserver.game.world import Mistake


class Layout(NamedTuple):
    """What matters of a room."""

    exits: Mapping[str, str]
    locks: Mapping[str, str]
    yields: Collection[str]  # the kinds of thing that it holds, or that its monsters drop


Rooms = Mapping[str, Layout]


def mistakes(rooms: Rooms, start: str) -> Iterator[Mistake]:
    """Given rooms that would all be connected without their locks, yield the locks at fault.

    A walk takes it that a key, once found, can be brought to any door seen so far. One-way exits
    may forbid that, but only by leading to a room with no way home, which is reported in its turn.
    """
    numbers = {room: number for number, room in enumerate(rooms)}

    def fault(room: str, way: str, message: str) -> Mistake:
        return Mistake(
            ("rooms", numbers[room], "locks", way), f"the lock {way} of {room} {message}"
        )

    if shut := _shut_doors(rooms, list(_walk(rooms, start))):
        placed = {kind for layout in rooms.values() for kind in layout.yields}
        for room, way, key in shut:
            why = (
                "lies only beyond locks that stay shut"
                if key in placed
                else "is nowhere to be found"
            )
            yield fault(room, way, f"can never be opened: {key} {why}")
        return
    for trap in _traps(rooms, start):
        inside = set(trap)
        doors = _shut_doors(rooms, trap)
        room, way, key = next(door for door in doors if rooms[door[0]].exits[door[1]] not in inside)
        advice = f"put {key} on this side, or add a way back to {start}"
        yield fault(room, way, f"traps a player who has no key: {advice}")


def _walk(rooms: Rooms, origin: str) -> Iterator[str]:
    """Yield each room that a player can reach who sets out with nothing, and keeps every key."""
    found: set[str] = set()
    behind: defaultdict[str, list[str]] = defaultdict(list)  # the rooms that wait for each key
    seen: set[str] = set()
    frontier = [origin]
    for room in frontier:
        if room in seen:
            continue
        seen.add(room)
        yield room
        exits, locks, yields = rooms[room]
        for kind in yields:
            found.add(kind)
            frontier += behind.pop(kind, ())
        for way, beyond in exits.items():
            is_shut = way in locks and locks[way] not in found
            (behind[locks[way]] if is_shut else frontier).append(beyond)


def _shut_doors(rooms: Rooms, walked: list[str]) -> list[tuple[str, str, str]]:
    """Return the room, direction and key of each lock that a whole walk has left shut."""
    found = {kind for room in walked for kind in rooms[room].yields}
    return [
        (room, way, key)
        for room in walked
        for way, key in rooms[room].locks.items()
        if key not in found
    ]


def _traps(rooms: Rooms, start: str) -> Iterator[list[str]]:
    """Yield the rooms of each walk that never comes home.

    Anyone may be in any room with no key, having dropped it or come in behind someone else. Rooms
    are tried nearest to home first, so that each walk soon meets one that is already settled.
    """
    entrances: defaultdict[str, list[str]] = defaultdict(list)
    open_entrances: defaultdict[str, list[str]] = defaultdict(list)
    for room, (exits, locks, _) in rooms.items():
        for way, beyond in exits.items():
            entrances[beyond].append(room)
            if way not in locks:
                open_entrances[beyond].append(room)
    settled: set[str] = set()  # rooms that lead home, or into a trap already reported
    spread(start, open_entrances, settled)
    for origin in spread(start, entrances, set()):
        walked = []
        for room in _walk(rooms, origin):
            if room in settled:
                break
            walked.append(room)
        else:
            yield walked
            settled.update(walked[1:])
        spread(origin, open_entrances, settled)


def spread(origin: str, links: Mapping[str, list[str]], reached: set[str]) -> list[str]:
    """Add to `reached` all that the links lead to, and return what is new, nearest first."""
    fresh = [] if origin in reached else [origin]
    reached.add(origin)
    for room in fresh:
        for beyond in links.get(room, ()):
            if beyond not in reached:
                reached.add(beyond)
                fresh.append(beyond)
    return fresh
