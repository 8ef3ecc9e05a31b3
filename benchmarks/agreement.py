"""Random play of a PDDL problem, step for step beside unified-planning's simulator."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import product
from pathlib import Path
from random import Random
from typing import Any

from unified_planning.engines.sequential_simulator import UPSequentialSimulator
from unified_planning.io import PDDLReader

from mudserver.catalog import load_world
from mudserver.game.base import Output
from mudserver.percepts import Header

Words = tuple[str, ...]


class Disagreement(Exception):
    pass


class Reference:
    """The peer's game, in the words that docs/writing-rules.md promises to a player."""

    def __init__(self, path: Path) -> None:
        self.problem = problem = PDDLReader().parse_problem(path.with_name("domain.pddl"), path)
        self.simulator = UPSequentialSimulator(problem)
        self.state = self.simulator.get_initial_state()
        self.objects = [it.name for it in problem.all_objects]
        self.candidates = {
            action.name: [[it.name for it in problem.objects(p.type)] for p in action.parameters]
            for action in problem.actions
        }
        static = problem.get_static_fluents()
        start = (it for it, value in problem.explicit_initial_values.items() if value.is_true())
        self._fixed = {_words(it) for it in start if it.fluent() in static}
        self._fixed |= {(it.name, x.name) for it in problem.user_types for x in problem.objects(it)}
        self._fixed -= {("object", name) for name in self.objects}
        self._fixed |= {("goal", *_words(goal)) for goal in _conjuncts(problem.goals)}
        atoms = (
            fluent(*arguments)
            for fluent in problem.fluents
            if fluent not in static
            for arguments in product(*(problem.objects(it.type) for it in fluent.signature))
        )
        self._changing = {atom: _words(atom) for atom in atoms}

    def sensations(self) -> set[Words]:
        value = self.state.get_value
        return self._fixed | {words for it, words in self._changing.items() if value(it).is_true()}

    def valid(self) -> set[Words]:
        """Ask about each in turn, since `get_applicable_actions` crashes on AMLGym's elevators."""
        places = {(name, *it) for name, *words in self.sensations() for it in enumerate(words)}
        hopeful = (it for action in self.problem.actions for it in self._hopeful(action, places))
        return {
            it for it in hopeful if self.simulator.is_applicable(self.state, *self._ground(*it))
        }

    def _hopeful(self, action: Any, places: set[tuple[str, int, str]]) -> Iterator[Words]:
        """There are millions of commands. Skip a word where no fact has it as a condition needs."""
        needs = [_words(it) for it in _conjuncts(action.preconditions) if it.is_fluent_exp()]
        choices = []
        for parameter, typed in zip(action.parameters, self.candidates[action.name], strict=True):
            its = [(name, on.index(parameter.name)) for name, *on in needs if parameter.name in on]
            choices.append([word for word in typed if all((*it, word) in places for it in its)])
        return product([action.name], *choices)

    def attempt(self, verb: str, *words: str) -> bool:
        if not all(it in typed for it, typed in zip(words, self.candidates[verb], strict=True)):
            return False
        if works := self.simulator.is_applicable(self.state, *self._ground(verb, *words)):
            self.state = self.simulator.apply(self.state, *self._ground(verb, *words))
        return works

    def _ground(self, verb: str, *words: str) -> tuple[Any, list[Any]]:
        return self.problem.action(verb), [*map(self.problem.object, words)]


def _words(literal: Any) -> Words:
    if literal.is_not():
        return "not", *_words(literal.arg(0))
    return literal.fluent().name, *map(str, literal.args)


def _conjuncts(formulas: Sequence[Any]) -> Iterator[Any]:
    for formula in formulas:
        yield from _conjuncts(formula.args) if formula.is_and() else [formula]


def drawn(valid: Sequence[Words], peer: Reference, random: Random) -> Words:
    """Half are valid. Of the rest, half are well typed, and half miss a valid one by a word."""
    if valid and random.random() < 0.75:
        verb, *words = random.choice(valid)
        if words and random.random() < 1 / 3:
            words[random.randrange(len(words))] = random.choice(peer.objects)
        return verb, *words
    verb = random.choice([verb for verb, typed in peer.candidates.items() if all(typed)])
    return verb, *map(random.choice, peer.candidates[verb])


def followed(sensed: set[Words], outputs: Sequence[Output]) -> tuple[set[str], list[Output]]:
    """Keep sensations up with an episode's percepts. Return its events, and any next episode."""
    events = set()
    for at, it in enumerate(outputs):
        if isinstance(it, Header):
            return events, [*outputs[at + 1 :]]
        if it.kind == "E":
            events.add(it.name)
        elif it.kind != "A":
            (sensed.add if it.kind == "+" else sensed.remove)((it.name, *it.args))
    return events, []


def compare(
    path: Path, seed: int, steps: int, list_every: int, settings: Sequence[str] = ()
) -> Counter[str]:
    """Count what was compared, or raise a Disagreement. Only our side is given the settings."""
    peer, world = Reference(path), load_world(path, settings)
    random, tally, valid = Random(seed), Counter[str](), list[Words]()

    def require(what: str, ours: Any, theirs: Any) -> None:
        if ours != theirs:
            gap = sorted(ours ^ theirs) if isinstance(ours, set) else f"we say {ours}"
            raise Disagreement(f"{path}, step {tally['steps']}: {what}: {gap}")

    for step in range(steps):
        if not valid:  # at first, and after a dead end
            game = world.new_game(seed)
            me = game.join("me")
            opening = game.collect()[me][1:]
        if opening:
            sensed, peer.state = set(), peer.simulator.get_initial_state()
            followed(sensed, opening)
            require("the first state", sensed, peer.sensations())
        valid = [tuple(line.split()) for line in game.actions(me)]
        if step % list_every == 0:
            require("the valid commands", set(valid), peer.valid())
            tally["lists"] += 1
        game.command(me, " ".join(command := drawn(valid, peer, random)))
        events, opening = followed(sensed, game.collect()[me])
        require(f"whether {command} succeeds", "fail" not in events, peer.attempt(*command))
        require(f"the state after {command}", sensed, peer.sensations())
        require("the win", "win" in events, peer.simulator.is_goal(peer.state))
        tally.update(steps=1, successes="fail" not in events, wins="win" in events)
    return tally
