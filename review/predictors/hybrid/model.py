"""The hybrid as a Predictor."""

from collections.abc import Hashable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from review.core.kernel import aligned_record, grown
from review.core.stream import PERCEPT, Indices, Steps
from review.predictors.base import LEARN, MOVE, RANK, SCORE, Outcomes, Predictor, Trace
from review.predictors.contexts import Tree
from review.predictors.fields import Fields
from review.predictors.futures import Futures
from review.predictors.hybrid import stored, upgrades
from review.predictors.hybrid.backoff import ARGUMENT_ORDERS
from review.predictors.hybrid.explanations import explained, predicted
from review.predictors.hybrid.futures import SpellingIndex, gather, sketchpad
from review.predictors.hybrid.groups import MAX_OPEN
from review.predictors.hybrid.history import undo_mentions
from review.predictors.hybrid.imagine import imagine
from review.predictors.hybrid.replay import CALIBRATE, EXPLAIN, TRACE, replay
from review.predictors.hybrid.state import (
    EPISODE,
    JOURNAL_ENTRY,
    LEARNED,
    MAX_FOUND,
    MAX_WORDS,
    ORDERS,
    SCRATCH,
)
from review.predictors.hybrid.vocabulary import Sizes, Vocabulary
from review.predictors.timing import Request, Sampler, Timing

MAX_CONTEXT_NODES = 4_000_000  # past these, only new words and percepts add to the tree
NODES_A_STEP = 2 * (ORDERS + ARGUMENT_ORDERS * (MAX_WORDS - 1))  # a context and a follower an order


@dataclass(eq=False)
class Hybrid(Predictor):
    """Predicts from recent percepts, open sensations, the roles of things and remembered scenes.

    >>> from mudserver.percepts import Percept
    >>> model = Hybrid()
    >>> for serial in range(20):
    ...     for kind in "+-":
    ...         model.learn(Percept(serial, kind, "goblin", (f"goblin{serial}",)))
    >>> model.learn(Percept(20, "+", "goblin", ("goblin20",)))
    >>> print(*model.predict(top=1))
    - goblin goblin20
    """

    heeds_sensations = True
    smoothed = True
    searches = True
    keeps_journal = True
    most_heeded = MAX_OPEN
    notes = ("escape_bits is an upper bound",)
    upgrades = (
        upgrades.split_the_state,
        upgrades.leave_the_new_unused,
        upgrades.add_calibration,
        upgrades.add_means_and_routes,
        upgrades.drop_idle_groups,
    )

    def _start(self) -> None:
        self._vocabulary, self._tree = Vocabulary(), Tree.empty()
        self._knowledge = aligned_record(LEARNED)
        self._knowledge["in_use"], self._knowledge["node_limit"] = True, MAX_CONTEXT_NODES
        self._episode = np.zeros(1, EPISODE)
        self._scratch = np.zeros(1, SCRATCH)
        self._journal, self._index = np.zeros(0, JOURNAL_ENTRY), SpellingIndex()

    @property
    def states(self) -> int:
        return int(self._knowledge["tallies_used"][0])

    def _predict(self, top: int | None) -> dict[Hashable, float]:
        """Return the likeliest percepts, at most 256. They may never have been seen."""
        wanted = MAX_FOUND if top is None else max(0, min(top, MAX_FOUND))
        self._replay(self._step[:0], self._outcome, 0, wanted)
        found = self._scratch["search"]["found"][0, :wanted]
        rows = zip(found["words"].tolist(), found["probability"].tolist(), strict=True)
        return {self._vocabulary.percept(words): chance for words, chance in rows if chance}

    def _probability(self, percept: Hashable) -> float:
        self._ask(percept, SCORE)
        return float(self._outcome["probability"][0, 0])

    def _explain(self, percept: Hashable) -> dict[str, Any]:
        """For each word, name the favourite and the groups of features that most raised it."""
        self._ask(percept, SCORE | EXPLAIN)
        told = explained(self._scratch["explanations"][0, :1], self._vocabulary, self.names)
        return {key: column[0] for key, column in told.items()}

    def run_to_surprise(self, steps: Steps, outcomes: Outcomes, floor: float) -> int:
        """Score and learn until a percept gets under `floor`. Return how many steps were taken."""
        self._scratch["pause_below"] = floor
        taken = self._replay(steps, outcomes, SCORE | RANK | LEARN | MOVE)
        self._scratch["pause_below"] = 0
        return taken

    def favourites(self, missed: Indices) -> list[Hashable]:
        """Return what was ranked first in place of these percepts of the latest steps."""
        spellings = self._scratch["favourites"]["words"][0, missed].tolist()
        return [*map(self._vocabulary.percept, spellings)]

    def _ask(self, percept: Hashable, mode: int) -> None:
        """Make a percept's choices, up to its first unknown word."""
        # It takes a spare row, since interning it would renumber what comes later.
        self._vocabulary.pencil_in(len(self.alphabet), percept)
        self._one_step(PERCEPT, len(self.alphabet), mode)

    def _describe(self, symbol: int, percept: Hashable) -> None:
        self._vocabulary.add(symbol, percept)

    def _reserve(self, steps: int) -> None:
        self._tree = self._tree.with_room(steps * NODES_A_STEP)

    def _run(self, steps: Steps, outcomes: Outcomes, mode: int) -> None:
        self._replay(steps, outcomes, mode)

    def _trace(self, steps: Steps, outcomes: Outcomes, mode: int) -> Trace:
        self._replay(steps, outcomes, mode | SCORE | EXPLAIN | TRACE)
        explanations = self._scratch["explanations"][
            0, : np.count_nonzero(steps["role"] == PERCEPT)
        ]
        told = explained(explanations, self._vocabulary, self.names)
        return told | {"predicted": predicted(explanations, self._vocabulary)}

    def _replay(self, steps: Steps, outcomes: Outcomes, mode: int, wanted: int = 0) -> int:
        if self._imagining:
            used = self._episode["journal_length"].item()
            self._journal = grown(self._journal, used + len(steps) * MAX_WORDS)
        return replay(
            self._knowledge,
            self._episode,
            self._scratch,
            self._vocabulary.symbols,
            self._vocabulary.words,
            self._journal,
            self._tree,
            steps,
            outcomes,
            mode | CALIBRATE * (self._timing is not None),
            wanted,
        )

    def _sample(self, timing: Timing, sampler: Sampler, request: Request) -> Futures:
        vocabulary = self._vocabulary
        self._index.extend(vocabulary.symbols, self._real_size)
        pad = sketchpad(vocabulary, self._index, sampler, request)
        episodes = np.frombuffer(bytearray(2 * self._episode.view(np.uint8).tobytes()), EPISODE)
        episodes["imagining"] = True
        used = episodes["journal_length"][0]
        self._journal = grown(self._journal, used + request.longest * MAX_WORDS)
        arrays = self._knowledge, episodes, self._scratch, vocabulary.symbols, vocabulary.words
        imagine_from = partial(imagine, *arrays, self._journal, self._tree, sampler.clock, pad)
        try:
            return gather(pad, imagine_from, vocabulary, self.alphabet)
        finally:
            self._scratch["surveyed"] = False

    def _mark(self) -> tuple[bytes, Sizes]:
        mark = self._episode.view(np.uint8).tobytes(), self._vocabulary.sizes
        self._episode["imagining"] = True
        return mark

    def _rewind(self, mark: tuple[bytes, Sizes]) -> None:
        stop = self._episode["journal_length"].item()
        self._episode.view(np.uint8).data[:] = mark[0]
        start = self._episode["journal_length"].item()
        undo_mentions(self._vocabulary.words, self._journal[start:stop])
        self._vocabulary.shrink(mark[1])
        self._scratch["surveyed"] = False

    def _dump(self) -> Fields:
        parts = self._knowledge, self._episode, self._vocabulary
        return stored.dump(*parts, len(self.alphabet)) | self._tree.dump()

    def _restore(self, fields: Fields) -> None:
        stored.restore(fields, self._knowledge, self._episode, self._vocabulary, len(self.alphabet))
        self._tree = Tree.restored(fields, range(self._vocabulary.sizes.words))
