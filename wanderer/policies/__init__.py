"""The policies, by name: ours, those that installed packages offer, and a user's own."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache, partial
from importlib.metadata import entry_points
from inspect import signature
from random import Random
from typing import Any

from msgspec.structs import replace

from mudserver.common.errors import UserError
from mudserver.common.plugins import import_named
from mudserver.game.commands import either
from mudserver.percepts import Header
from wanderer.policies.base import Policy, PolicyFactory, intention_of
from wanderer.policies.usage import UsagePolicy
from wanderer.provenance import header_keys

__all__ = ["POLICIES", "Options", "Player", "Policy", "PolicyFactory"]

# For each policy, the game that it plays and its class. A game's first policy is its default.
POLICIES = {
    "random": ("dungeon", "wanderer.policies.random:RandomPolicy"),
    "brawler": ("dungeon", "wanderer.policies.brawler:Brawler"),
    "hunter": ("dungeon", "wanderer.policies.hunter:Hunter"),
    "explorer": ("dungeon", "wanderer.policies.explorer:Explorer"),
    "wumpus": ("wumpus", "wanderer.policies.wumpus:WumpusPolicy"),
}
# Each of these entry points is called with the policy's options, and returns its factory.
ENTRY_POINTS = "wanderer.policies"
IN_PYTHON = "<python>"  # in a header, for a policy that no command line could give
Options = Mapping[str, object]
Choice = str | PolicyFactory | None  # None is each game's default


class Player:
    """Makes a policy for each episode, from one factory, which may learn as it goes.

    Of the run's options, the policy is given those that it takes.
    """

    def __init__(self, policy: Choice, options: Options | None = None) -> None:
        options = options or {}
        self.policy: Policy | None = None  # of the latest episode
        self.name = policy if policy is None or isinstance(policy, str) else _name_of(policy)
        self._factory: PolicyFactory | None = None
        self.options: Options = {}
        if policy and self.name and (callable(policy) or policy not in POLICIES):
            maker = policy if callable(policy) else _foreign(policy)
            self.options = {key: value for key, value in options.items() if _takes(maker, key)}
            is_factory = not self.options and (callable(policy) or ":" in policy)
            self._factory = maker if is_factory else _given_options(self.name, maker, self.options)
        self._keys = header_keys(options)
        is_recorded = not callable(policy) and self.options.keys() <= self._keys.keys()
        self.reference = self.name if is_recorded else IN_PYTHON
        self.first_keys: dict[str, Any] = {"learn": self._keys.pop("learn", ())}

    def check(self, header: Header) -> str:
        """Return the name of the policy that is to play this world, if it can."""
        suited = _suited(header.game)
        name = self.name or next(iter(suited))
        if not self._factory and name not in suited:
            advice = _choices([*suited])
            raise UserError(f"the policy {name} cannot play {header.world}: choose {advice}")
        return name

    def begin(self, header: Header, random: Random) -> Policy:
        name = self._playing = self.check(header)
        factory = self._factory or _suited(header.game)[name] or partial(UsagePolicy, header)
        # On a class, a method of this name is the policy's own business.
        if not isinstance(factory, type) and (begin := getattr(factory, "begin", None)):
            begin(header)
        self.policy = _made(name, factory, str(header.player), random)
        return self.policy

    def end(self) -> None:
        """Tell a factory that asks for it that the run is over."""
        if not isinstance(self._factory, type) and (
            end_run := getattr(self._factory, "end_run", None)
        ):
            end_run()

    def signed(self, header: Header, seed: int) -> Header:
        """Return the header of the episode just begun, as its log is to have it."""
        first, self.first_keys = self.first_keys, {}
        return replace(header, policy=self._playing, policy_seed=seed, **self._keys, **first)

    @property
    def intention(self) -> str:
        """What the policy says that it is trying to do, if anything."""
        return intention_of(self.policy)


def players(policies: Sequence[Choice], options: Options) -> list[Player]:
    """Return a player for each policy. Every option must be taken by at least one."""
    made = [Player(policy, options) for policy in policies]
    if unused := [key for key in options if not any(key in player.options for player in made)]:
        raise UserError(f"{_flags(unused)} needs a policy that takes it, such as planner")
    return made


@cache
def _suited(game: str | None) -> dict[str, PolicyFactory | None]:
    """Return our policies for a game. Any game has `random`: if not its own, then from usage."""
    ours = {name: path for name, (plays, path) in POLICIES.items() if plays == (game or "dungeon")}
    return {name: import_named(ours[name]) if name in ours else None for name in (*ours, "random")}


def _foreign(name: str) -> Callable[..., Any]:
    if ":" in name:
        return import_named(name)
    for entry in entry_points(group=ENTRY_POINTS, name=name):
        maker: Callable[..., Any] = entry.load()
        return maker
    raise UserError(f"no policy {name}: choose {_choices(list(POLICIES))}")


def _takes(maker: Callable[..., object], option: str) -> bool:
    try:
        signature(maker).bind_partial(**{option: None})
    except (TypeError, ValueError):  # the second from a built-in, which has no signature
        return False
    return True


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


def _flags(options: Iterable[str]) -> str:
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
