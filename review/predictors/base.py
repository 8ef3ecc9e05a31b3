"""The interface of every predictor: one percept at a time or a whole stream, by the same code."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, fields
from itertools import islice
from operator import countOf, indexOf
from pkgutil import resolve_name
from typing import Annotated, Any, ClassVar

import msgspec
import numpy as np
from numpy.typing import NDArray

from mudserver.common.errors import UserError
from mudserver.percepts import MICROS, Header, Percept
from review.core.stream import (
    BEGIN,
    PERCEPT,
    SENSE,
    STEP,
    Mask,
    Steps,
    Stream,
    first_occurrences,
    timeless,
)
from review.predictors.alias import Alias, aliases_in, any_swaps, swapped_rows
from review.predictors.audit import Audit
from review.predictors.fields import Fields, Upgrade
from review.predictors.futures import Futures, sample_futures
from review.predictors.parameters import checked_parameter
from review.predictors.timing import Request, Sampler, Timing
from review.predictors.timing.silence import Outlook, outlook

# What a model does at each percept, in this order. Without MOVE it changes nothing.
SCORE = 1  # fill in the outcome's `probability` and, if it is novel, `unseen`
RANK = 2  # fill in `confidence`, `ties` and `favourite` too
MOVE = 4  # take it into the context
LEARN = 8  # and learn from it

OUTCOME = np.dtype(
    [
        ("probability", np.float64),  # given to what came
        ("unseen", np.float64),  # kept for all that has not been learned
        ("confidence", np.float32),  # given to the likeliest percept
        ("ties", np.int32),  # how many shared first place with what came; 0 if it was not first
        ("favourite", np.int32),  # if it was not, what was: see `_favourites`
    ],
    align=True,
)
Outcomes = NDArray[np.void]  # zeroed; a row for each PERCEPT step, a column for each run
Trace = dict[str, list[Any]]  # in JSON's types: a column for each key, a row for each PERCEPT step

BLOCK = 4096  # the most steps in one call of a kernel, so that room is made little by little
FUTURES = 200  # in a forecast, by default
MAX_SHOWN = 200  # of the percepts, or the sensations, in an explanation
TRACED = 10  # of the likeliest percepts, in a trace
MAX_ORDER = 64
Order = Annotated[
    int, msgspec.Meta(ge=0, le=MAX_ORDER, description=f"a whole number from 0 to {MAX_ORDER}")
]
Share = Annotated[float, msgspec.Meta(ge=0, le=1, description="a number from 0 to 1")]


Outcome = tuple[float, float, float, int, int]  # one row of OUTCOME


def first_place(given: float, chances: Mapping[Any, float]) -> tuple[float, int, Any]:
    """Return the highest chance, how many share it with what came, and else which has it.

    >>> first_place(0.4, {5: 0.4, 7: 0.4}), first_place(0.1, {5: 0.1, 7: 0.4})
    ((0.4, 2, 0), (0.4, 0, 7))
    """
    best = max(values := chances.values(), default=0.0)
    if given < best:
        return best, 0, next(islice(chances, indexOf(values, best), None))
    return best, countOf(values, best) if given == best > 0 else 0, 0


@dataclass(eq=False)
class Predictor(ABC):
    """Predicts each percept, or any hashable symbol, and then learns it.

    A model is a dataclass whose fields are its parameters. It implements `_start`, `_run`,
    `_likeliest` and `states`, over symbols interned in their order of arrival; `_mark` and
    `_rewind` for imagining; and `_dump` and `_restore` for saving.
    """

    # Runs that differ in this parameter alone come from one pass: see `report_at`.
    shared_parameter: ClassVar[str | None] = None
    heeds_sensations: ClassVar[bool] = False
    most_heeded: ClassVar[float] = math.inf  # of the open ones, which are then the latest
    smoothed: ClassVar[bool] = False  # no percept that it has learned ever gets probability 0
    searches: ClassVar[bool] = False  # it can name more percepts than `predict` lists
    keeps_journal: ClassVar[bool] = False  # from which its what-ifs learn a game's rules
    notes: ClassVar[Sequence[str]] = ()  # for a reader of its scores
    # When what it stores changes, add one. The version of its fields is one more than their number.
    upgrades: ClassVar[Sequence[Upgrade]] = ()

    def __post_init__(self) -> None:
        for name, value in self.parameters.items():
            setattr(self, name, self.checked(name, value))
        self.alphabet: list[Hashable] = []
        self._names: list[str] = []
        self._ids: dict[Hashable, int] = {}
        self._learned = bytearray()
        self._alias = Alias()  # public methods translate by it; private ones use the model's words
        self._micros = 0
        self._room = 0
        self._imagining: list[int] = []  # for each block, the size of the alphabet before it
        self._timing: Timing | None = Timing(self.keeps_journal)
        # The hybrid, which searches, calibrates itself.
        self._audit = Audit() if type(self).smoothed and not self.searches else None
        self._step = np.zeros(1, STEP)
        self._outcome = np.zeros((1, 1), OUTCOME)
        self._start()
        self.begin_episode()

    def predict(self, top: int | None = None) -> dict[Hashable, float]:
        """Return what may come next, or the `top` likeliest, likeliest first."""
        chances, alias = self._predict(top), self._alias
        if alias.first == alias.player:
            return chances
        return {alias.swapped(percept): chance for percept, chance in chances.items()}

    def probability(self, percept: Hashable) -> float:
        """Return the probability that this comes next."""
        return self._probability(self._alias.swapped(percept))

    def learn(self, percept: Hashable) -> None:
        """Take what came, and learn from it."""
        if self._imagining:
            raise _not_in_imagination("learn")
        symbol = self._arrive(percept)
        if self._audit:
            self._audit.take(symbol, self._likeliest, len(self.alphabet))
        self._one_step(PERCEPT, symbol, MOVE | LEARN)
        self._learned[symbol] = True

    def observe(self, percept: Hashable) -> None:
        """Take what came as context, and learn nothing."""
        self._one_step(PERCEPT, self._arrive(percept), MOVE)

    def sense(self, percept: Hashable) -> None:
        """Begin or end a sensation on the side: it is not predicted, nor part of the sequence."""
        self._one_step(SENSE, self._arrive(percept), MOVE)

    def begin_episode(self, header: Header | None = None) -> None:
        """Empty the open sensations and the recent context. What has been learned stays.

        A header says who plays from now on and, for forecasts, which attempts are automatic.
        """
        if self._imagining:
            raise _not_in_imagination("begin an episode")
        self._alias = self._alias.under(header) if header else self._alias
        if header and self._timing:
            self._timing.begin(header)
        self._micros = 0
        self._one_step(BEGIN, 0, MOVE)

    @contextmanager
    def imagining(self) -> Iterator[None]:
        """Undo, at the end of this block, all that is observed and sensed within it.

        The cost does not grow with what has been learned. Blocks may be nested.
        """
        known, micros, mark = len(self.alphabet), self._micros, self._mark()
        imagined = self._timing.imagined if self._timing else []
        steps = len(imagined)
        self._imagining.append(known)
        try:
            yield
        finally:
            del self._imagining[-1], imagined[steps:]
            self._rewind(mark)
            self._micros = micros
            # A symbol's number goes into hashes, so one that was only imagined must give it back.
            while len(self.alphabet) > known:
                del self._ids[self.alphabet.pop()], self._learned[-1]
            del self._names[known:]

    def forecast(
        self,
        seconds: float,
        *,
        after: Iterable[Hashable] = (),
        samples: int = FUTURES,
        seed: int = 0,
        wait: bool = False,
        player: str | None = None,
    ) -> Any:
        """Imagine futures, and return a `review.Forecast`. The model is left as it was.

        They look so many seconds past the latest percept, or past the last of `after`, which are
        taken as having happened. With `wait`, the player gives no more commands.
        """
        carry_out = resolve_name("review.foresight.forecast:forecast")  # which is a layer above
        return carry_out(self, seconds, after, samples, seed, wait, player)

    def sample(self, request: Request) -> Futures:
        """Return futures as arrays, which is what a forecast is made of."""
        timing, alias = self._caught_up(), self._alias
        request = request._replace(player=alias.word(request.player))
        sampler = timing.sampler(self.alphabet, self._micros, request)
        self._alias = Alias()  # the futures are imagined in the model's own words
        try:
            futures = self._sample(timing, sampler, request)
        finally:
            self._alias = alias
        return futures._replace(alphabet=[*map(alias.swapped, futures.alphabet)])

    def outlook(self, silence: int, quantiles: NDArray[np.float64]) -> Outlook:
        """Say how an episode stands, if nothing has come in so many microseconds."""
        seen = outlook(self._caught_up(), self.alphabet, self._predict(None), silence, quantiles)
        return seen._replace(chances={self._alias.swapped(it): p for it, p in seen.chances.items()})

    def never_forecast(self) -> None:
        """Stop learning delays, which a model that is only scored has no use for."""
        self._timing = self._audit = None

    @property
    def delays_learned(self) -> int:
        return self._caught_up().count

    @property
    def open_sensations(self) -> list[Any]:
        """The percepts that opened those that are open."""
        symbols = self._caught_up().sensations(self.alphabet).values()
        return [self._alias.swapped(self.alphabet[symbol]) for symbol in symbols]

    @property
    def player(self) -> str | None:
        """The player of the latest header that named one."""
        return self._alias.player

    @property
    def micros(self) -> int:
        """The time of the latest percept."""
        return self._micros

    def explain(self, percept: Hashable) -> dict[str, Any]:
        """Say, in JSON's types, what drives the prediction, given that this is about to come."""
        alias = self._alias
        told: dict[str, Any] = alias.swapped_text(self._explain(alias.swapped(percept)))
        return told

    @property
    def names(self) -> Sequence[str]:
        """The alphabet as text."""
        if len(self._names) < len(self.alphabet):
            self._names += map(str, self.alphabet[len(self._names) :])
        return self._names

    def export(self) -> dict[str, str]:
        """Return what has been learned in forms for people to read, by the files' endings."""
        return {}

    @property
    @abstractmethod
    def states(self) -> int:
        """The model's size in contexts, situations or states."""

    @property
    def parameters(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    @classmethod
    def defaults(cls) -> dict[str, Any]:
        return {field.name: field.default for field in fields(cls)}

    @classmethod
    def checked(cls, name: str, value: object) -> Any:
        """Return a parameter's value in its own type, or say what would be valid."""
        return checked_parameter(cls, name, value)

    def report_at(self, values: Sequence[Any]) -> None:
        """Give outcomes a column for each of these values of the shared parameter."""
        self._outcome = np.zeros((1, len(values)), OUTCOME)

    def sizes(self) -> list[int]:
        """Return `states` for each column of the outcomes."""
        return [self.states]

    def replay(
        self,
        stream: Stream,
        *,
        learning: bool = True,
        scoring: bool = True,
        ranking: bool = True,
        advance: Callable[[int], object] = lambda steps: None,
        trace: Trace | None = None,
    ) -> tuple[Outcomes, Mask]:
        """Take a whole stream. Return each percept's outcome, and whether it was novel.

        To a `trace` is added what the model expected before each percept, and why.
        """
        if self._imagining and (learning or len(stream.begins)):
            raise _not_in_imagination("learn" if learning else "begin an episode")
        steps, aliases, alias_at = self._interned(stream)
        self._alias = aliases[alias_at[-1]] if len(steps) else self._alias
        mode = MOVE | LEARN * learning | SCORE * scoring | RANK * (scoring and ranking)
        outcomes = np.zeros((len(stream), self._outcome.shape[1]), OUTCOME)
        start = 0
        while start < len(steps):
            row = int(stream.positions.searchsorted(start))
            block = steps[start : start + BLOCK]
            if self._audit and learning:
                block = self._audit.take_until_due(block, self._likeliest, len(self.alphabet))
            self._make_room(len(block))
            if trace is None:
                self._run(block, outcomes[row:], mode)
            else:
                numbers = alias_at[start : start + len(block)][block["role"] == PERCEPT]
                for key, column in self._trace(block, outcomes[row:], mode).items():
                    trace.setdefault(key, []).extend(swapped_rows(column, aliases, numbers))
            self._micros = int(block["micros"][-1])
            start += len(block)
            advance(len(block))
        if self._timing and self._imagining:
            self._timing.imagined += steps.tolist()
        elif self._timing and self._timing.note_all(steps, stream.headers, learning):
            self._caught_up()
        return outcomes, self._settle_novel(stream, steps, outcomes, learning)

    @abstractmethod
    def _start(self) -> None:
        """Set up a model that has learned nothing."""

    @abstractmethod
    def _run(self, steps: Steps, outcomes: Outcomes, mode: int) -> None:
        """Carry out the steps. A percept's outcome must not depend on its time or later steps."""

    @abstractmethod
    def _mark(self) -> Any:
        """Return a copy of all that observing may change, or begin to keep a record of it."""

    @abstractmethod
    def _rewind(self, mark: Any) -> None:
        """Go back to the latest mark, and forget what `_describe` has noted since."""

    def _dump(self) -> Fields:
        """Return what has been learned and the episode so far, without scratch space."""
        raise NotImplementedError

    def _restore(self, fields: Fields) -> None:
        """Take up what was dumped, with the alphabet interned. Raise ValueError at a bad index."""
        raise NotImplementedError

    def _predict(self, top: int | None) -> dict[Hashable, float]:
        alphabet = self.alphabet
        limit = len(alphabet) if top is None else max(0, min(top, len(alphabet)))
        return {alphabet[symbol]: chance for symbol, chance in self._likeliest(limit)}

    def _probability(self, percept: Hashable) -> float:
        symbol = self._ids.get(percept)
        if symbol is None:
            return 0.0
        self._outcome["probability"] = 0
        self._one_step(PERCEPT, symbol, SCORE)
        return float(self._outcome["probability"][0, 0])

    def _explain(self, percept: Hashable) -> dict[str, Any]:
        """Give the same keys for every percept, since they are the columns of a trace."""
        return {}

    def _likeliest(self, limit: int) -> Iterable[tuple[int, float]]:
        """Return up to `limit` symbols with their probabilities above 0, likeliest first.

        A model that can name percepts beyond its alphabet overrides `_predict` instead.
        """
        raise NotImplementedError

    def _favourites(self, missed: Outcomes) -> list[Hashable]:
        """Return what was first at each. A model that names more than its alphabet has its way."""
        return [*map(self.alphabet.__getitem__, missed["favourite"].tolist())]

    def _trace(self, steps: Steps, outcomes: Outcomes, mode: int) -> Trace:
        """Like `_run`, but first explain each percept and list what was `predicted`."""
        lines: list[dict[str, Any]] = []
        for step in steps.tolist():
            _, symbol, role = self._step[0] = step
            its_outcome = outcomes[len(lines) :]
            if role == PERCEPT:
                lines.append(self._explain(self.alphabet[symbol]))
                lines[-1]["predicted"] = self._predicted()
            self._run(self._step, its_outcome, mode)
        return {key: [line[key] for line in lines] for key in lines[0]} if lines else {}

    def _predicted(self) -> list[tuple[str, float]]:
        names = self.names
        return [(names[symbol], chance) for symbol, chance in self._likeliest(TRACED)]

    def _sample(self, timing: Timing, sampler: Sampler, request: Request) -> Futures:
        shares = self._audit.shares_true().tolist() if self._audit else []
        kept = dict(zip(self.alphabet, shares, strict=False))
        return sample_futures(self, timing, sampler, request, kept)

    @property
    def _real_size(self) -> int:
        """How many symbols have not been merely imagined."""
        return self._imagining[0] if self._imagining else len(self.alphabet)

    def _caught_up(self) -> Timing:
        if self._timing is None:
            raise UserError("this model was built only to be scored, and has learned no delays")
        self._timing.catch_up(self.alphabet, self._real_size)
        return self._timing

    def _reserve(self, steps: int) -> None:  # noqa: B027
        """Make room for this many more steps."""

    def _describe(self, symbol: int, percept: Hashable) -> None:  # noqa: B027
        """Note what a newly interned symbol stands for. It may be yet to come."""

    def _intern(self, percept: Hashable) -> int:
        symbol = self._ids.get(percept)
        if symbol is None:
            percept = timeless(percept)
            symbol = len(self.alphabet)
            self._describe(symbol, percept)
            self._ids[percept] = symbol
            self.alphabet.append(percept)
            self._learned.append(False)
        return symbol

    def _arrive(self, percept: Hashable) -> int:
        if isinstance(percept, Percept):
            self._micros = round(percept.t * MICROS)
        else:
            self._micros += MICROS
        return self._intern(self._alias.swapped(percept))

    def _make_room(self, steps: int) -> None:
        if self._room < steps:
            self._reserve(BLOCK)
            self._room = BLOCK
        self._room -= steps

    def _one_step(self, role: int, symbol: int, mode: int) -> None:
        self._make_room(1)
        self._step[0] = (self._micros, symbol, role)
        self._run(self._step, self._outcome, mode)
        if mode & MOVE and self._timing:
            if self._imagining:
                self._timing.imagined.append((self._micros, symbol, role))
            elif self._timing.note(self._micros, symbol, role, mode > MOVE):
                self._caught_up()

    def _catch_up(self) -> None:
        """Take a step that does nothing, so that a kernel works out its scratch space again."""
        self._one_step(SENSE, 0, 0)

    def _interned(self, stream: Stream) -> tuple[Steps, list[Alias], NDArray[np.int32]]:
        """Return the stream's steps in this model's own numbering, and each step's alias."""
        steps, size = stream.steps.view(np.uint8).copy().view(STEP), len(stream.alphabet)
        aliases, alias_at = aliases_in(stream, self._alias)
        named = steps["role"] != BEGIN
        theirs, pairs = steps["symbol"][named], np.arange(size)
        if any_swaps(aliases):
            keys = alias_at[named].astype(np.int64) * size + theirs
            pairs, theirs = np.unique(keys, return_inverse=True)
        arrivals = theirs[first_occurrences(theirs, len(pairs))]
        ours = np.zeros(len(pairs), np.int32)
        ours[arrivals] = [
            self._intern(aliases[pair // size].swapped(stream.alphabet[pair % size]))
            for pair in pairs[arrivals].tolist()
        ]
        steps["symbol"][named] = ours[theirs]
        return steps, aliases, alias_at

    def _settle_novel(
        self, stream: Stream, steps: Steps, outcomes: Outcomes, learning: bool
    ) -> Mask:
        """Say which percepts were novel and, in a closed alphabet, give each its probability."""
        known = self._learned.count(True)
        novel = self._note_novel(steps["symbol"][stream.positions], learning)
        if stream.closed_size:
            # What is kept for the unseen is shared evenly among the symbols yet to come.
            to_come = stream.closed_size - known - learning * np.arange(np.count_nonzero(novel))
            shares = outcomes["unseen"][novel] / np.maximum(to_come, 1)[:, np.newaxis]
            outcomes["probability"][novel] = shares
        return novel

    def _note_novel(self, symbols: NDArray[np.int32], learning: bool) -> Mask:
        learned = np.frombuffer(self._learned, np.bool_)
        if not learning:
            return ~learned[symbols]
        firsts = first_occurrences(symbols, len(learned))
        novel = np.zeros(len(symbols), np.bool_)
        novel[firsts] = ~learned[symbols[firsts]]
        learned[symbols[firsts]] = True
        return novel


def _not_in_imagination(deed: str) -> UserError:
    return UserError(f"a model cannot {deed} while imagining; it can observe and sense")
