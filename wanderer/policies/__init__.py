"""The policies, by name."""

from collections.abc import Callable
from functools import partial
from random import Random

from mudserver.common.errors import UserError
from mudserver.common.plugins import import_named
from mudserver.game.commands import either
from mudserver.percepts import Header
from wanderer.policies.base import Policy, PolicyFactory

__all__ = ["POLICIES", "Policy", "PolicyFactory", "policy_factory", "policy_for"]

# For each policy, the game that it plays and its class. A game's first policy is its default.
POLICIES = {
    "random": ("dungeon", "wanderer.policies.random:RandomPolicy"),
    "brawler": ("dungeon", "wanderer.policies.brawler:Brawler"),
    "hunter": ("dungeon", "wanderer.policies.hunter:Hunter"),
    "explorer": ("dungeon", "wanderer.policies.explorer:Explorer"),
    "wumpus": ("wumpus", "wanderer.policies.wumpus:WumpusPolicy"),
}


def policy_factory(name: str) -> PolicyFactory:
    """Return one of our policies, or a user's own given as `module:name`."""
    if name in POLICIES:
        return import_named(POLICIES[name][1])
    if ":" in name:
        return partial(_users_policy, name, import_named(name))
    raise UserError(f"no policy {name}: choose {either([*POLICIES, 'your own module:name'])}")


def policy_for(header: Header, name: str | None = None) -> tuple[str, PolicyFactory]:
    """Return the policy asked for, or else the default of the header's game, with its name."""
    game = header.game or "dungeon"
    suited = [policy for policy, (plays, _) in POLICIES.items() if plays == game]
    if not (name or suited):
        raise UserError(f"none of our policies plays {game}: give --policy module:name")
    name = name or suited[0]
    if name in POLICIES and name not in suited:
        advice = either([*suited, "your own module:name"])
        raise UserError(f"the policy {name} cannot play {header.world}: choose {advice}")
    return name, policy_factory(name)


def _users_policy(name: str, factory: Callable[..., Policy], player: str, random: Random) -> Policy:
    """Explain a class of the wrong shape. An error inside it keeps its traceback, for debugging."""
    try:
        policy = factory(player, random)
    except TypeError as error:
        if error.__traceback__ and error.__traceback__.tb_next:
            raise
        raise UserError(f"the policy {name} must take (player, random): {error}") from None
    if missing := [need for need in ("perceive", "pause", "act") if not hasattr(policy, need)]:
        raise UserError(f"the policy {name} needs a method called {either(missing, 'and')}")
    return policy
