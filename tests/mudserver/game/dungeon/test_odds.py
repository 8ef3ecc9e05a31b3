"""What `consider` says, against fights fought to the end."""

import pytest

from mudserver.catalog import load_world
from mudserver.game.dungeon import odds
from tests.mudserver.game.dungeon.test_playing import Client

FIGHTS = 300
WORLD = load_world("paperville", ["wander=1e9", "heal=1e9"])
(LAIR,) = (site.id for site in WORLD.plan.rooms if "tiger" in site.holds)


def facing_the_tiger(health, exertion=0, seed=0):
    progress = {"room": LAIR, "wounds": 30 - health, "carried": ["torch"], "wielding": "torch"}
    ann = Client(WORLD.new_game(seed), progress=progress)
    ann.game.players[ann.id].exertion = exertion
    return ann


@pytest.mark.parametrize(("health", "exertion"), [(30, 0), (22, 0), (14, 0), (9, 0), (30, 98)])
def test_the_risk_is_near_the_share_of_deaths(health, exertion):
    ann = facing_the_tiger(health, exertion)
    player = ann.game.players[ann.id]
    risk = odds.risk(ann.game, player, *player.room.monsters.values())
    deaths = sum(
        "You have died" in facing_the_tiger(health, exertion, seed).type("attack tiger; 40")
        for seed in range(FIGHTS)
    )
    assert deaths / FIGHTS == pytest.approx(risk, abs=0.02 + 0.3 * min(risk, 1 - risk))


@pytest.mark.parametrize(
    ("health", "verdict", "words"),
    [
        (30, "easy", "easily"),
        (22, "even", "a few misses"),
        (14, "even", "either way"),
        (9, "deadly", "pulp"),
    ],
)
def test_only_a_nearly_safe_fight_is_called_easy(health, verdict, words):
    ann = facing_the_tiger(health)
    assert words in ann.type("consider tiger")
    assert ann.percepts[-1].endswith(verdict)
    assert words in ann.type("attack tiger; consider tiger")
