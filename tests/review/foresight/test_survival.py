from math import exp
from random import Random

import pytest

from review.foresight.rollouts.survival import Lifetime, Survival

ROTS = (("E", ("rot", ())),)


@pytest.mark.parametrize("blur", [0, 10])
@pytest.mark.parametrize("seed", [1, 2, 3])
def test_a_rare_ending_keeps_its_rate_though_most_spells_are_cut_short(seed, blur):
    random, spells = Random(seed), []
    for _ in range(20_000):
        lasts, watched = random.expovariate(1 / 600), random.expovariate(1 / 15)
        least = lasts - lasts % blur if blur else lasts
        watched -= watched % blur if blur else 0
        spells.append(Lifetime(least, least + blur, ROTS) if lasts < watched else Lifetime(watched))
    survival = Survival(spells)
    share = sum(survival.draw(0, random)[0] <= 60 for _ in range(4000)) / 4000
    assert share == pytest.approx(1 - exp(-60 / 600), abs=0.03)
