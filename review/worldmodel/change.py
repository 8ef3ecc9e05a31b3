"""Finds when a rule stopped or began to come true, by the likelihood ratio of one change point."""

from math import log2
from typing import Any, NamedTuple

import numpy as np

from mudserver.percepts.pattern import SELF
from mudserver.rules.rule import Rule
from review.worldmodel.experience import Example
from review.worldmodel.rows import Rows, bits, each_bits, members

LEAST_BITS = 16  # of evidence, beyond what it takes to name the moment
NEARLY_NEVER = 0.05  # of its chance on the other side: a lesser shift may be a change of habits


class Change(NamedTuple):
    """The rule held before this step and not after or, if it `began`, the other way about."""

    step: int  # the index of its first percept
    t: float
    rule: Rule
    began: bool

    def outdates(self, example: Example) -> bool:
        """Say whether an example is from before it, with an argument of the kind that it names."""
        argument = tuple(word for word in self.rule.on[2:] if word != SELF)[:1]
        kinds = [(name, example.args[:1]) for name, *args in self.rule.when if (*args,) == argument]
        return example.index < self.step and all(it in example.facts for it in kinds)

    def as_json(self) -> dict[str, Any]:
        rule = self.rule.as_json()
        del rule["chance"], rule["support"]
        return {"t": self.t, "index": self.step, "began": self.began, "rule": rule}


def change_point(met: Rows, hits: Rows) -> tuple[int, bool] | None:
    """Return the first row after the change, and whether the hits began then.

    >>> change_point(2**40 - 1, 2**20 - 1), change_point(2**40 - 1, 0x5555555555)
    ((20, False), None)
    """
    size, total = met.bit_count(), (met & hits).bit_count()
    if bits(total, size) < LEAST_BITS:
        return None
    rows = np.array([*members(met)])
    early_hits, early = np.isin(rows, [*members(hits)]).cumsum()[:-1], np.arange(1, size)
    sides = (early_hits, early), (total - early_hits, size - early)
    lengths = each_bits(*sides[0]) + each_bits(*sides[1])
    at = int(lengths.argmin())
    before, after = (h[at] / n[at] for h, n in sides)
    is_clear = bits(total, size) - lengths[at] > LEAST_BITS + log2(size)
    if (
        is_clear
        and max(before, after) > 0.5
        and min(before, after) < NEARLY_NEVER * max(before, after)
    ):
        return int(rows[at + 1]), bool(after > before)
    return None
