"""The paper's eleven actions, and the verbs that only inform, which cost no turn."""

from collections.abc import Callable

import msgspec

from mudserver.game.commands import Refusal, Verbs
from mudserver.game.lexicon import way_in
from mudserver.game.prose import Style
from mudserver.game.senses import Sensations
from mudserver.game.solo import Solo
from mudserver.game.wumpus import scenery
from mudserver.game.wumpus.cave import LADDER, Cave, around
from mudserver.game.wumpus.plan import DIRECTIONS, Settings

GOLD_POINTS, DEATH_POINTS, ARROW_POINTS, TURN_POINTS = 1000, -1000, -10, -1
COMPASS = dict(zip(("north", "east", "south", "west"), DIRECTIONS, strict=True))
WAYS = {direction: direction for direction in DIRECTIONS} | COMPASS


class Record(msgspec.Struct):
    """What lasts from game to game, and for a registered character from visit to visit."""

    games: int = 0
    gold: int = 0
    deaths: int = 0
    points: int = 0


class Caver(Solo):
    """A player, with all that a verb needs."""

    settings: Settings
    cave: Cave
    record: Record

    def sensations(self) -> Sensations:
        return self.cave.sense(self.id)

    def settle(self, since: int) -> None:
        """A turn has settled itself, and nothing is sensed after a game's last."""

    def end_turn(self) -> None:
        self.record.points += TURN_POINTS
        self.cave.let_roam(self.settings.roam, self.random)
        self.perceive()
        if self.reads:
            self.output += scenery.view(self.cave)

    def end_game(self, points: int, text: str, style: Style) -> None:
        self.over = True
        self.record.games += 1
        self.record.points += points + TURN_POINTS
        if self.reads:
            self.output += scenery.revealed(self.cave)
            self.tell(f"{text} Your score is {self.record.points:,}.", style)

    def die(self, cause: str, text: str) -> None:
        self.event("die", cause)
        self.record.deaths += 1
        self.end_game(DEATH_POINTS, text, "danger")


VERBS = Verbs[Callable[[Caver, str], None]]()


def _direction(words: str) -> str:
    if words in WAYS:
        return WAYS[words]
    begun = way_in(words)
    for word, direction in WAYS.items():
        if begun and word.startswith(begun):
            return direction
    raise Refusal("unknown_direction", "Which way: up, down, left or right?")


@VERBS.verb(
    "go DIRECTION",
    "move",
    *(f"{alias}={way}" for word, way in WAYS.items() for alias in (word[0], word)),
    acts=True,
    takes=["*"],
)
def go(caver: Caver, words: str) -> None:
    """Step up, down, left or right.

    A pit or a wumpus there ends the game.
    """
    cave, direction = caver.cave, _direction(words)
    caver.attempt("go", direction)
    cell = around(cave.at)[direction]
    if cell not in cave.floor:
        raise Refusal("rock", "There is solid rock that way.")
    cave.at = cell
    caver.event("go", direction)
    if cell in cave.pits:
        caver.die("pit", "You step into a pit, and have a long time to regret it.")
    elif cell in cave.wumpuses:
        caver.die("wumpus", "You tread on a wumpus, which eats you.")
    else:
        caver.end_turn()


@VERBS.verb("shoot DIRECTION", "fire", acts=True, takes=["*"])
def shoot(caver: Caver, words: str) -> None:
    """Loose an arrow in a straight line.

    It kills the first wumpus on its way, unless it misses or meets rock first.
    """
    cave, direction = caver.cave, _direction(words)
    caver.attempt("shoot", direction)
    if not cave.arrows:
        raise Refusal("no_arrows", "You have no arrows left.")
    cave.arrows -= 1
    caver.record.points += ARROW_POINTS
    lair = cave.first_wumpus(direction)
    if lair and caver.random.random() >= caver.settings.miss:
        cave.wumpuses.remove(lair)
        caver.event("kill", direction)
        caver.tell("A scream echoes through the cave: you have killed a wumpus.", "good")
    else:
        caver.event("miss", direction)
        caver.tell("Your arrow clatters away into the dark.")
    caver.end_turn()


@VERBS.verb("grab", "get", "take", acts=True)
def grab(caver: Caver, words: str) -> None:
    """Pick up the gold at your feet. It counts once you climb out."""
    cave = caver.cave
    caver.attempt("grab")
    if cave.at not in cave.gold:
        raise Refusal("no_gold", "There is no gold here.")
    cave.gold.remove(cave.at)
    cave.bag += 1
    caver.event("grab")
    caver.tell("You grab the gold. Now get it to the ladder, or look for more.", "good")
    caver.end_turn()


@VERBS.verb("climb", acts=True)
def climb(caver: Caver, words: str) -> None:
    """Climb the ladder, which ends the game, and begin a new cave."""
    bag = caver.cave.bag
    caver.attempt("climb")
    if caver.cave.at != LADDER:
        raise Refusal("no_ladder", "The ladder is at the lower left, marked H.")
    caver.event("climb")
    caver.record.gold += bag
    haul = f"with {bag} pot{'s' * (bag > 1)} of gold!" if bag else "empty-handed."
    caver.end_game(GOLD_POINTS * bag, f"You climb out {haul}", "good" if bag else "plain")


@VERBS.verb("sit", "wait", acts=True)
def sit(caver: Caver, words: str) -> None:
    """Miss a turn.

    Wumpuses roam now and then, but never into your cell.
    """
    caver.attempt("sit")
    caver.event("sit")
    caver.tell("You sit and listen to the water drip.")
    caver.end_turn()


@VERBS.verb("look", "map")
def look(caver: Caver, words: str) -> None:
    """Draw the grid, with the warnings last sensed in each cell."""
    caver.attempt("look")
    if caver.reads:
        caver.output += [row._replace(mapped=False) for row in scenery.view(caver.cave)]
        caver.output.append(scenery.KEY)


@VERBS.verb("score")
def score(caver: Caver, words: str) -> None:
    """Show your score.

    A pot of gold brought out earns 1,000. A death costs 1,000, an arrow 10 and a turn 1.
    """
    record = caver.record
    caver.attempt("score")
    caver.tell(
        f"Score {record.points:,}. Games {record.games:,}, "
        f"pots of gold brought out {record.gold:,}, deaths {record.deaths:,}."
    )


VERBS.verb("help [VERB]", "?")(Solo.explain)
