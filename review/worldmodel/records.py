"""How the attempts at each command have gone."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from mudserver.rules.facts import Fact
from review.worldmodel.features import Codebook, View
from review.worldmodel.priors import Hints
from review.worldmodel.rows import union
from review.worldmodel.scene import Transition
from review.worldmodel.steps import Shape, shape_of, without_player
from review.worldmodel.trials import Trials

ANY_WORD = "*"


class Form(NamedTuple):
    verb: str
    kinds: tuple[str, ...]  # of each argument: the sensation that lists its candidates


@dataclass(slots=True)
class Record:
    tries: int = 0
    successes: int = 0
    refusals: int = 0
    changes: int = 0
    searches: int = 0  # first uses on a thing
    findings: int = 0  # of those, how many showed a new one
    endings: int = 0  # games that ended with no win or harm, at once after it worked

    @property
    def ends_games(self) -> bool:
        return self.endings > max(1, 0.9 * self.successes)


class Records(defaultdict[Shape, Record]):
    """Each verb's counts and, for each of its forms, the attempts themselves."""

    def __init__(self) -> None:
        super().__init__(Record)
        self.codebook, self.trials = Codebook(), defaultdict[Form, Trials](Trials)
        self.sorts = set[tuple[str, ...]]()  # each verb, with first kinds that it has worked on
        self._fluents: set[str] = set()

    @property
    def final(self) -> set[Shape]:
        """The commands that end a game."""
        return {shape for shape, it in self.items() if it.ends_games}

    def hints(self) -> dict[tuple[str, ...], Hints]:
        """Return them for each list of kinds that a form may take."""
        # One success does not tell what was needed from what just held.
        needed = self.codebook.of_any_argument(
            union(it.needed for it in self.trials.values() if it.successes > 1)
        )
        hints = defaultdict[tuple[str, ...], Hints](lambda: Hints(self._fluents, needed, []))
        for form, it in self.trials.items():
            hints[form.kinds].twins.append(it.needed & self.codebook.of_arguments)
        return hints

    def has_worked(self, change: Transition) -> bool:
        """Where a world tells of no failures, something must show."""
        is_told = bool(change.effects) or any(it.refusals for it in self.values())
        return is_told and not change.is_refused

    def count(self, command: Fact, change: Transition, worked: bool) -> None:
        changed = {name for kind, (name, _) in change.effects if kind != "E"}
        self._fluents |= changed
        record = self[shape_of(command)]
        record.tries += 1
        record.successes += worked
        record.refusals += change.is_refused
        record.changes += bool(changed)

    def describe(
        self, command: Fact, change: Transition, view: View, forms: Sequence[Form]
    ) -> None:
        """Add it to the trials of each form that it fits."""
        args, worked = without_player(command), self.has_worked(change)
        refusal = (words for _, (_, words) in change.effects if change.is_refused)
        said = tuple(it for words in refusal for it in words if it not in args)
        for form in forms:
            if (form.verb, len(form.kinds)) == (command[0], len(args)):
                pairs = zip(form.kinds, args, strict=True)
                if all(
                    kind == ANY_WORD or kind in view.kinds.get(word, ()) for kind, word in pairs
                ):
                    features = view.arguments(args) | view.context
                    self.trials[form].add(features, worked, said, self.codebook)
