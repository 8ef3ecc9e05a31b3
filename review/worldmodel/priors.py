"""What is expected of a command's conditions, before any try."""

from collections import Counter
from collections.abc import Container
from typing import NamedTuple

import numpy as np

from review.core.tuning import (
    BESIDE,
    DESCRIBING,
    HABITUAL,
    LIKELIER,
    MOST_USES,
    NEEDED,
    NEGATED,
    RELATING,
)
from review.worldmodel.coverage import Prior
from review.worldmodel.features import LINK, PLACE, SAME, WORD, Codebook, Family, Features
from review.worldmodel.rows import members


class Hints(NamedTuple):
    """What the other verbs suggest."""

    fluents: Container[str]  # the relations that commands have changed
    needed: Features  # by some verb, at each of its successes
    twins: list[Features]  # what is needed of their arguments, by verbs that take the same


def of_anything(
    among: Features, arity: int, codebook: Codebook, hints: Hints, harmless: Features
) -> Prior:
    """Share the weight among the families, and then within each. What is `harmless` is no bar."""
    families = codebook.families
    features = [it for it in members(among) if families[it].relation != SAME]
    shares = [LIKELIER if hints.needed >> it & 1 else 1 for it in features]
    sizes, ranks, totals = Counter[Family](), dict[Family, int](), Counter[bool]()
    for feature, share in zip(features, shares, strict=True):
        relation, is_of_arguments = family = families[feature]
        is_fluent = relation in hints.fluents or relation in (PLACE, LINK)
        sizes[family] += share
        ranks[family] = max(ranks.get(family, 1), share * is_of_arguments, LIKELIER * is_fluent)
    for family, rank in ranks.items():
        totals[family.is_of_arguments] += rank
    expected = {True: arity + 1, False: BESIDE}
    weights = {
        it: min(rank * expected[it.is_of_arguments] / totals[it.is_of_arguments], MOST_USES)
        for it, rank in ranks.items()
    }
    needs = np.array([weights[families[it]] / sizes[families[it]] for it in features]) * shares
    bars = NEGATED * needs * [not harmless >> it & 1 for it in features]
    named = np.array([codebook.arguments[it] for it in features], np.int64)
    wanting = needs * np.where(np.bitwise_count(named) > 1, RELATING, DESCRIBING)
    return Prior(
        np.array(features, np.int64), needs, wanting, bars, named, 0 if harmless else arity
    )


def of_precondition(anything: Prior, arity: int, codebook: Codebook, needed: Features) -> Prior:
    """Narrow a prior to the preconditions that all the successes have met."""
    features = anything.features.tolist()
    common = (needed & codebook.of_arguments).bit_count()
    each = min(NEEDED, (arity + BESIDE) / (common or 1))
    usual = np.array(
        [each if codebook.families[it].is_of_arguments else HABITUAL for it in features]
    )
    needs = usual * [needed >> it & 1 for it in features]
    may_bar = (anything.bars > 0) * [codebook.families[it].relation != WORD for it in features]
    return anything._replace(needs=needs, wanting=needs, bars=NEGATED * usual * may_bar)
