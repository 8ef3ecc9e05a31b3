"""The policies, by name: ours, those that installed packages offer, and a user's own."""

from collections.abc import Callable, Mapping
from functools import partial
from importlib.metadata import entry_points
from inspect import signature
from random import Random

from mudserver.common.errors import UserError
from mudserver.common.plugins import import_named
from mudserver.game.commands import either
from mudserver.percepts import Header
from wanderer.policies.base import Policy, PolicyFactory
from wanderer.policies.usage import UsagePolicy

__all__ = ["POLICIES", "Options", "Player", "Policy", "PolicyFactory"]

# For each policy, the game that it plays and its class. A game's first policy is its default.
# A game with no `random` of its own is played from its header's usage.
POLICIES = {
    "random": ("dungeon", "wanderer.policies.random:RandomPolicy"),
    "brawler": ("dungeon", "wanderer.policies.brawler:Brawler"),
    "hunter": ("dungeon", "wanderer.policies.hunter:Hunter"),
    "explorer": ("dungeon", "wanderer.policies.explorer:Explorer"),
    "wumpus": ("wumpus", "wanderer.policies.wumpus:WumpusPolicy"),
}
# Each of these entry points is called with the policy's options, and returns its factory.
ENTRY_POINTS = "wanderer.policies"
Options = Mapping[str, object]


class Player:
    """Makes a policy for each episode, from one factory, which may learn as it goes."""

    def __init__(self, policy: str | PolicyFactory | None, options: Options | None = None) -> None:
        self.policy: Policy | None = None  # of the latest episode
        self._factory: PolicyFactory | None = None
        self.name = policy if policy is None or isinstance(policy, str) else _name_of(policy)
        if callable(policy):
            self._factory = _given_options(str(self.name), policy, options) if options else policy
        elif policy and policy not in POLICIES:
            self._factory = _foreign(policy, options or {})
        elif options:
            raise UserError(f"{_flags(options)} needs a policy that takes it, such as planner")

    def check(self, header: Header) -> str:
        """Return the name of the policy that is to play this world, if it can."""
        suited = [*dict.fromkeys([*_made_for(header), "random"])]
        name = self.name or suited[0]
        if not self._factory and name not in suited:
            advice = _choices(suited)
            raise UserError(f"the policy {name} cannot play {header.world}: choose {advice}")
        return name

    def begin(self, header: Header, random: Random) -> Policy:
        name = self.check(header)
        factory = self._factory or _ours(name, header)
        # On a class, a method of this name is the policy's own business.
        if not isinstance(factory, type) and (begin := getattr(factory, "begin", None)):
            begin(header)
        self.policy = _made(name, factory, str(header.player), random)
        return self.policy

    @property
    def intention(self) -> str:
        """What the policy says that it is trying to do, if anything."""
        return str(getattr(self.policy, "intention", ""))


def _made_for(header: Header) -> list[str]:
    return [name for name, (game, _) in POLICIES.items() if game == (header.game or "dungeon")]


def _ours(name: str, header: Header) -> PolicyFactory:
    if name in _made_for(header):
        return import_named(POLICIES[name][1])
    return partial(UsagePolicy, header)


def _foreign(name: str, options: Options) -> PolicyFactory:
    if ":" in name:
        found = import_named(name)
        return _given_options(name, found, options) if options else found
    for entry in entry_points(group=ENTRY_POINTS, name=name):
        return _given_options(name, entry.load(), options)
    raise UserError(f"no policy {name}: choose {_choices(list(POLICIES))}")


def _given_options(name: str, maker: Callable[..., object], options: Options) -> PolicyFactory:
    try:
        signature(maker).bind(**options)
    except TypeError as error:
        raise UserError(f"the policy {name} cannot take {_flags(options)}: {error}") from None
    if not callable(factory := maker(**options)):
        raise UserError(f"given options, the policy {name} must return a factory of policies")
    return factory


def _name_of(factory: object) -> str:
    return str(getattr(factory, "__name__", type(factory).__name__)).lower()


def _flags(options: Options) -> str:
    return either([f"--{option}" for option in options] or ["no options"], "and")


def _choices(ours: list[str]) -> str:
    return either([*ours, *sorted(entry_points(group=ENTRY_POINTS).names), "your own module:name"])


def _made(name: str, factory: Callable[..., Policy], player: str, random: Random) -> Policy:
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
