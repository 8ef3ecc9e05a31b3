"""What comes next in a case, and when, given that it has been silent for so long.

By Bayes' rule, a percept's chance is weighed by that of its delay being longer than the silence.
"""

from collections.abc import Hashable, Mapping, Sequence
from typing import Literal, NamedTuple

import numpy as np

from review.core.kernel import Array
from review.core.stream import END
from review.predictors.timing.delays import delays_of
from review.predictors.timing.model import Timing
from review.predictors.timing.state import FIRST_STEP, Clock
from review.predictors.timing.transitions import transitions

Status = Literal["running", "overdue", "finished"]
LEAST_ALIKE = 30  # cases with a feature, before their longest silence is a bound on others
LEAST_CHANCE = 1e-6  # of what has followed before, where the predictor gives it nothing
MOST_OVERRUN = 100  # times the silence so far


class Outlook(NamedTuple):
    status: Status
    has_precedent: bool  # something, if only an end, has been seen to follow its latest percept
    ended: float  # the chance that it has
    chances: dict[Hashable, float]  # of what comes next if it has not, the likeliest first
    first_steps: Array  # for each future


def outlook(
    timing: Timing,
    alphabet: Sequence[Hashable],
    predicted: Mapping[Hashable, float],
    silence: int,
    quantiles: Array,
) -> Outlook:
    """Allow for the silence since the latest percept, and draw a first step at each quantile."""
    clock = timing.present()
    followed = {head: (count, longest) for head, count, longest in transitions(clock).tolist()}
    chances = {alphabet[timing.symbol_with(head)]: LEAST_CHANCE for head in followed}
    for percept, chance in predicted.items():
        if not followed or timing.numbers_of(percept)[0] in followed:
            chances[percept] = max(chance, LEAST_CHANCE)
    ending = chances.pop(END, 0.0)
    if not chances:
        status: Status = "finished" if followed else "running"
        return Outlook(status, bool(followed), float(bool(ending)), {}, np.zeros(0, FIRST_STEP))

    parts, masses, is_overdue = [], {}, True
    for percept, chance in chances.items():
        head, actor = timing.numbers_of(percept)
        delays, shares = delays_of(clock, head, actor)
        count, longest = followed.get(head, (0, delays.max()))
        to_come = delays >= silence
        if silence <= longest and to_come.any():
            delays, shares, is_overdue = delays[to_come], shares[to_come], False
        else:
            delays, shares = _beyond_the_longest(silence, longest, count)
        parts.append((np.full(len(delays), head), delays, chance * shares))
        masses[percept] = chance * shares.sum()
    heads, delays, shares = map(np.concatenate, zip(*parts, strict=True))
    total = shares.sum()
    drawn = shares.cumsum().searchsorted(quantiles * total).clip(max=len(shares) - 1)
    first_steps = np.zeros(len(drawn), FIRST_STEP)
    first_steps["head"], first_steps["delay"] = heads[drawn], delays[drawn]
    is_overdue = is_overdue or _outlasts_its_like(clock, silence)
    likeliest = sorted(masses.items(), key=lambda item: -item[1])
    return Outlook(
        "overdue" if is_overdue else "running",
        bool(followed),
        ending / (ending + total),
        {percept: float(mass / total) for percept, mass in likeliest},
        first_steps,
    )


def _beyond_the_longest(silence: int, longest: float, count: int) -> tuple[Array, Array]:
    """One delay in count + 1 is a record. Of its length nothing is known but the scale, so it is
    as likely as not to last as long again (Gott's rule)."""
    shares_left = (np.arange(MOST_OVERRUN, 0, -1) - 0.5) / MOST_OVERRUN
    chance = min(1, max(longest, 1) / silence) / (count + 1)
    return np.minimum(silence / shares_left, 2**60), np.full(MOST_OVERRUN, chance / MOST_OVERRUN)


def _outlasts_its_like(clock: Clock, silence: int) -> bool:
    episode = clock.episode[0]
    for feature in episode["features"][: episode["feature_count"]].tolist():
        alike = transitions(clock, feature)
        if alike["count"].sum() >= LEAST_ALIKE and silence > alike["longest"].max():
            return True
    return False
