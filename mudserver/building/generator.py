"""Seeded dungeons of any size, in time and space that grow with the number of rooms."""

from collections.abc import Iterator
from itertools import count, product
from random import Random
from typing import Any

import msgspec

from mudserver.building.vaults import locks_that_fit, with_locks
from mudserver.common.errors import UserError
from mudserver.game.chart import OPPOSITE, STEPS
from mudserver.game.dungeon.plan import DungeonPlan, Quest, Site, Species, Treasure, Weapon
from mudserver.game.world import WORLD_FORMAT

MAX_ROOMS = 100_000
LOOP_SHARE = 0.2  # of the walls between neighbours, those with a second way through
ROOMS_A_THING = 3.2  # for each weapon, and for each monster, as in Paperville

_WEAPONS = """
    awl axe bodkin club flail knife lance needle
    pike quill ruler sabre spear stapler stylus whip
"""
_MONSTERS = """
    bookworm crow gargoyle ghoul golem harpy imp mite
    moth ogre rat serpent spider wasp wolf wraith
"""
_TREASURES = """
    atlas charter deed diary folio ledger letter psalter
    recipe scroll seal sonnet stamp ticket treaty will
"""
_MATERIALS = """
    brass bone copper ebony flint glass iron ivory
    jade oak pewter silver slate steel tin wicker
"""
_TEMPERS = """
    blotted crumpled dog-eared faded foxed gilded inky mildewed
    pale ragged scorched smudged sodden tattered waxy yellowed
"""
_PLACES = """
    Alley Arcade Attic Cellar Court Crypt Gallery Grove
    Hall Hollow Marsh Orchard Quarry Study Terrace Yard
"""
_SYLLABLES = """
    ba ce do fa gi ha jo ke
    lu ma ne po ri sa tu ve
"""
_SIGHTS = (
    "Drifts of torn envelopes have gathered in the corners.",
    "A watermark as tall as a house shows through the ground.",
    "Someone has pencilled a long sum here, and got it wrong.",
    "Paper lanterns sway overhead, all of them out.",
    "A tea ring, ten paces across, stains everything brown.",
    "The far side has been rubbed out and never redrawn.",
    "Faint blue lines run underfoot, as straight as rails.",
    "A row of punched holes lets in the daylight.",
)
_SOUNDS = (
    "Far off, a page turns.",
    "Ink drips somewhere, keeping poor time.",
    "It smells of glue and old rain.",
    "A draught riffles the edges of things.",
    "Something small is chewing.",
    "It is as quiet as a blank sheet.",
)


def generate(rooms: int, seed: int, locks: int = 0) -> DungeonPlan:
    """Return a connected world in which every monster has a weapon to fear and a treasure."""
    if not 2 <= rooms <= MAX_ROOMS:
        raise UserError(f"--rooms must be from 2 to {MAX_ROOMS:,}")
    if not 0 <= locks <= locks_that_fit(rooms):
        raise UserError(f"--locks must be from 0 to {locks_that_fit(rooms)} for {rooms:,} rooms")
    random = Random(seed)
    kinds = min(rooms - 1, max(4, min(12, round(rooms**0.5)), locks + 1))

    def draw(words: str) -> list[str]:
        return random.sample(words.split(), kinds)

    weapons = [
        Weapon(name, f"{material} {name}", f"It is made of {material}.", random.randint(2, 3))
        for name, material in zip(draw(_WEAPONS), draw(_MATERIALS), strict=True)
    ]
    treasures = [Treasure(name, f"lost {name}", "It is wanted back.") for name in draw(_TREASURES)]
    monsters = [
        Species(
            name,
            f"{temper} {name}",
            f"It bears old scars, and shrinks from anything made of {weapon.title.split()[0]}.",
            health=random.randrange(24, 49, 4),
            damage=random.randint(1, 4),
            weakness=(weapon.id,),
            drops=(treasure.id,),
            fierce=random.random() < 0.25,
            roams=random.random() < 0.33,
        )
        for name, temper, weapon, treasure in zip(
            draw(_MONSTERS), draw(_TEMPERS), weapons, treasures, strict=True
        )
    ]
    copies = max(kinds, round(rooms / ROOMS_A_THING))
    holds: list[list[str]] = [[] for _ in range(rooms)]
    armouries = [0, *random.sample(range(1, rooms), copies - 1)]
    for places, things in (
        (armouries, weapons),
        (random.sample(range(1, rooms), copies), monsters),
    ):
        for number, place in enumerate(places):
            holds[place].append(things[number % kinds].id)
    names = [
        (name, random.choice(_PLACES.split()))
        for name, _ in zip(_names(random), holds, strict=False)
    ]
    sites = [
        Site(
            name,
            f"{name} {place}",
            f"{random.choice(_SIGHTS)} {random.choice(_SOUNDS)}",
            exits={way: names[beyond][0] for way, beyond in exits.items()},
            holds=tuple(held),
        )
        for (name, place), exits, held in zip(names, _maze(rooms, random), holds, strict=True)
    ]
    goal = f"Each kind of monster guards a treasure. Offer one of each at {sites[0].title}."
    plan = DungeonPlan(
        format=WORLD_FORMAT,
        game="dungeon",
        name=f"generated-{rooms}-{seed}",
        start=sites[0].id,
        welcome=goal,
        quest=Quest(sites[0].id, goal),
        rooms=tuple(sites),
        weapons=tuple(weapons),
        monsters=tuple(monsters),
        treasures=tuple(treasures),
    )
    return with_locks(plan, locks, random) if locks else plan


def as_toml(plan: DungeonPlan) -> str:
    """Write a generated plan as a person would. Its strings and numbers are the same in JSON.

    tomli-w would put short tables inline, where no `[[weapons]]` can be added, and tomlkit is slow.
    """

    def value(data: object) -> str:
        if isinstance(data, dict):
            return "{ " + ", ".join(f"{key} = {value(item)}" for key, item in data.items()) + " }"
        return msgspec.json.encode(data).decode()

    def table(heading: str, fields: dict[str, Any]) -> str:
        return heading + "".join(f"\n{key} = {value(data)}" for key, data in fields.items() if data)

    fields = msgspec.to_builtins(plan)
    if not plan.keys:
        del fields["settings"]["relock"]
    tables = [table(f"[{key}]", fields.pop(key)) for key in ("settings", "quest")]
    for key in ("weapons", "monsters", "treasures", "keys", "rooms"):
        tables += [table(f"[[{key}]]", entry) for entry in fields.pop(key)]
    return "\n\n".join([table("# Written by `mudserver generate`.", fields), *tables]) + "\n"


def _names(random: Random) -> Iterator[str]:
    for length in count(2):
        names = ["".join(parts).title() for parts in product(_SYLLABLES.split(), repeat=length)]
        random.shuffle(names)
        yield from names


def _maze(rooms: int, random: Random) -> list[dict[str, int]]:
    """Grow outwards on a grid, so that the world can be drawn, then knock through some walls."""
    numbers = {(0, 0): 0}
    exits: list[dict[str, int]] = [{}]
    walls = [(0, 0, way) for way in STEPS]
    while len(exits) < rooms:
        chosen = random.randrange(len(walls))
        walls[chosen], walls[-1] = walls[-1], walls[chosen]
        x, y, way = walls.pop()
        spot = (x + STEPS[way][0], y + STEPS[way][1])
        if spot not in numbers:
            numbers[spot] = len(exits)
            exits.append({})
            walls += [(*spot, onward) for onward in STEPS if onward != OPPOSITE[way]]
        elif random.random() >= LOOP_SHARE:
            continue
        exits[numbers[x, y]][way] = numbers[spot]
        exits[numbers[spot]][OPPOSITE[way]] = numbers[x, y]
    return exits
