"""Examples to learn from, of which only so many are kept however long the log."""

from collections import defaultdict, deque
from collections.abc import Collection, Hashable, Iterable, Sequence
from dataclasses import dataclass
from math import sqrt

from mudserver.rules.facts import Arguments, Fact, Facts
from review.worldmodel.atlas import Chart
from review.worldmodel.places import Place
from review.worldmodel.steps import Effect

MOST_EXAMPLES = 1500  # in the even sample
MOST_BY_SIGN = 60  # for each effect, however rare it is
MOST_SAMPLES = 64
LATEST_FEW = 60  # which show soonest that something has changed
GOLDEN = (sqrt(5) - 1) / 2


@dataclass(slots=True)
class Example:
    """An attempt or a wait, with what held as it began and what came of it."""

    index: int
    t: float
    args: Arguments
    facts: Sequence[Fact]
    effects: Sequence[Effect] = ()
    fresh: Arguments = ()
    place: Place = ()
    moved: bool = False
    chart: Chart | None = None  # its game's
    remembered: Sequence[Iterable[Fact]] = ()
    # Of a wait: the seconds that it is known to have lasted at least and at most.
    least: float = 0.0
    most: float = 0.0
    ending: Hashable = None  # the happening that ended it, which may have ended others too
    has_births: bool = False  # its effects include new things of other happenings
    stands_for: int = 1  # how many, before it was offered to a sample
    weight: int = 1  # and in that sample


class _Sample:
    """Every so many of some examples. It draws by the golden ratio, which has no period that a log
    could share, and needs no seed."""

    def __init__(self) -> None:
        self.kept: list[tuple[float, Example]] = []
        self.seen, self.weight = 0, 1

    def offer(self, example: Example) -> bool:
        draw, self.seen = self.seen * GOLDEN % 1, self.seen + 1
        if is_kept := draw * self.weight < 1:
            self.kept.append((draw, example))
        return is_kept

    def halve(self) -> None:
        self.weight *= 2
        self.kept = [it for it in self.kept if it[0] * self.weight < 1]


def kinds_in(word: str, facts: Iterable[Fact]) -> tuple[str, ...]:
    """Return the one-word sensations of a word, such as `troll`."""
    alone = (word,)
    return tuple([name for name, args in facts if args == alone])


def kinds_of(word: str, facts: Facts) -> tuple[str, ...]:
    return kinds_in(word, facts.mentions.get(word, ()))


class Experience:
    """An even sample within each kind of argument, another for each effect, and the latest few.

    The commonest kinds are thinned first, so that a rare monster keeps all of its fights. The
    samples by effect make it a case-control study, which leaves the odds ratios as they were.
    """

    def __init__(self) -> None:
        self.size = 0  # how many there have been
        self._by_kinds = defaultdict[Hashable, _Sample](_Sample)
        self._by_sign = defaultdict[Hashable, _Sample](_Sample)
        self._common: set[Hashable] = set()  # signs of which the even sample has plenty
        self._sampled = 0
        self._latest = deque[Example](maxlen=LATEST_FEW)

    def add(self, example: Example, kinds: Hashable, signs: Collection[Hashable]) -> None:
        """`signs` are what might make it remarkable, such as the names of its effects."""
        self.size += 1
        self._latest.append(example)
        if not self._common.issuperset(signs):
            self._add_by_sign(example, signs)
        by_kinds = self._by_kinds
        key = kinds if kinds in by_kinds or len(by_kinds) < MOST_SAMPLES else None
        if by_kinds[key].offer(example):
            self._sampled += 1
            if self._sampled > MOST_EXAMPLES:
                max(by_kinds.values(), key=lambda it: len(it.kept)).halve()
                self._sampled = sum(len(it.kept) for it in by_kinds.values())

    def _add_by_sign(self, example: Example, signs: Collection[Hashable]) -> None:
        for sign in signs:
            if sign not in self._common and (
                sign in self._by_sign or len(self._by_sign) < MOST_SAMPLES
            ):
                sample = self._by_sign[sign]
                if sample.offer(example) and len(sample.kept) > MOST_BY_SIGN:
                    sample.halve()
                    if self.size > 4 * MOST_BY_SIGN and 8 * sample.seen > self.size:
                        self._common.add(sign)
                        del self._by_sign[sign]

    def examples(self) -> list[Example]:
        """Return them in order, each with its weight."""
        signal = (example for it in self._by_sign.values() for _, example in it.kept)
        weights = {id(it): (it, 1) for it in (*signal, *self._latest)}
        for sample in self._by_kinds.values():
            weights |= {id(it): (it, sample.weight) for _, it in sample.kept}
        for example, weight in weights.values():
            example.weight = weight * example.stands_for
        return sorted((it for it, _ in weights.values()), key=lambda it: it.index)
