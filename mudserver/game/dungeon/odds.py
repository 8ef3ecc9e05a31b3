"""How a fight would go, worked out before it is fought."""

from math import ceil, erfc, sqrt

from mudserver.game.dungeon.life import blow
from mudserver.game.dungeon.stage import Stage
from mudserver.game.dungeon.things import Monster, Player

PACE_VARIANCE = 0.5**2 / 12  # of a delay that `Stage.about` varies, in units of that delay


def _hits_needed(game: Stage, player: Player, monster: Monster) -> tuple[int, int]:
    """Return how many of the player's blows must land, and how many of the monster's."""
    return (
        ceil(monster.health / blow(game, player, monster)[0]),
        ceil(player.health / blow(game, monster, player)[0]),
    )


def risk(game: Stage, player: Player, monster: Monster) -> float:
    """Return about the chance of dying in a fight to the end, alone and with this monster only."""
    accuracy = game.settings.accuracy
    ours, theirs = _hits_needed(game, player, monster)
    if player.mood != "tired":  # the hits that come after it tires do half the damage
        ours += max(0, ours - round((game.settings.stamina - player.exertion) * accuracy))
    # Each side's time is a sum of waits for a blow that lands, so their difference is near normal.
    variance = (1 - accuracy) / accuracy**2 + PACE_VARIANCE / accuracy
    lead = (theirs - ours) / accuracy
    return erfc(lead / sqrt(2 * (ours + theirs) * variance)) / 2
