"""Locks for a generated dungeon. Each shuts off a vault: the only home of one kind of monster."""

from collections.abc import Iterator
from itertools import cycle
from random import Random

from msgspec.structs import replace

from mudserver.game.chart import OPPOSITE
from mudserver.game.dungeon.plan import DungeonPlan, Key

OPEN = 0  # the zone that needs no key; the vaults are zones 1 and up
_COLOURS = """
    amber azure black blue crimson green grey indigo
    ochre orange pink purple red white yellow
"""
MAX_LOCKS = len(_COLOURS.split())


def locks_that_fit(rooms: int) -> int:
    """Each vault takes a room. The start stays open, and one lair too if there is a third room."""
    return min(MAX_LOCKS, max(1, rooms - 2))


def with_locks(plan: DungeonPlan, locks: int, random: Random) -> DungeonPlan:
    """Lock up parts of a maze that has a kind of monster to spare for each lock.

    Its rooms are in the order grown, and the first exit of each leads to its parent.
    """
    keys = [
        Key(f"{colour}_key", f"{colour} key", "Somewhere there is a lock to match.")
        for colour in random.sample(_COLOURS.split(), locks)
    ]
    ways_home = {site.id: next(iter(site.exits.items())) for site in plan.rooms[1:]}
    gates = _gates({room: parent for room, (_, parent) in ways_home.items()}, locks)
    zones = {plan.start: OPEN}
    doors: dict[str, dict[str, str]] = {site.id: {} for site in plan.rooms}
    for room, (way, parent) in ways_home.items():
        zones[room] = gates.get(room, zones[parent])
        if room in gates:
            doors[parent][OPPOSITE[way]] = keys[gates[room] - 1].id
    holds = _rehouse(plan, zones, keys, random)

    def stays(room: str, beyond: str) -> bool:
        """No loop may lead round a lock."""
        pairs = ((room, beyond), (beyond, room))
        by_gate = any(inner in gates and ways_home[inner][1] == outer for inner, outer in pairs)
        return by_gate or zones[room] == zones[beyond]

    sites = [
        replace(
            site,
            exits={way: beyond for way, beyond in site.exits.items() if stays(site.id, beyond)},
            holds=tuple(holds[site.id]),
            locks=doors[site.id],
        )
        for site in plan.rooms
    ]
    return replace(
        plan,
        name=f"{plan.name}-locks-{locks}",
        welcome=f"{plan.welcome} Some are behind locked doors, so pick up any key that you see.",
        settings=replace(plan.settings, capacity=plan.settings.capacity + locks),
        rooms=tuple(sites),
        keys=tuple(keys),
    )


def _gates(parents: dict[str, str], locks: int) -> dict[str, int]:
    """Cut branches off a tree. Return the first room of each with its zone, outer ones first."""
    # With three ways onward a branch is cut at under three times this, so the tree is enough.
    least = max(1, (len(parents) + 1) // (3 * (locks + 1)))
    sizes = dict.fromkeys(parents, 1)
    gates: list[str] = []
    for room, parent in reversed(parents.items()):
        if sizes[room] >= least and len(gates) < locks:
            gates.append(room)
        elif parent in sizes:
            sizes[parent] += sizes[room]
    return {room: zone for zone, room in enumerate(reversed(gates), 1)}


def _rehouse(
    plan: DungeonPlan, zones: dict[str, int], keys: list[Key], random: Random
) -> dict[str, list[str]]:
    """Return what each room holds, once every vault has its monsters and every key its place."""
    members: list[list[str]] = [[] for _ in range(len(keys) + 1)]
    for site in plan.rooms[1:]:
        members[zones[site.id]].append(site.id)
    spots: list[Iterator[str]] = [
        cycle(random.sample(rooms, len(rooms)) or [plan.start]) for rooms in members
    ]
    # The first monster fears the weapon that lies at the start, so it is the last to be locked up.
    vaults = {plan.monsters[-zone].id: zone for zone in range(1, len(keys) + 1)}
    holds: dict[str, list[str]] = {room: [] for room in zones}
    housed: set[str] = set()
    for site in plan.rooms:
        for kind in site.holds:
            # Of whatever is not locked up, weapons included, one copy is in the open.
            zone = vaults.get(kind, zones[site.id] if kind in housed else OPEN)
            holds[site.id if zone == zones[site.id] else next(spots[zone])].append(kind)
            housed.add(kind)
    for zone, key in enumerate(keys, 1):
        # Every second key lies in the vault before its own.
        holds[next(spots[OPEN if zone % 2 else zone - 1])].append(key.id)
    return holds
