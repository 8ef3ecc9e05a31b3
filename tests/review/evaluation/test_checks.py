"""Every model passes the shared checks, and each check catches a model broken in its way."""

from collections import Counter
from dataclasses import dataclass, field
from random import Random

import numpy as np
import pytest

from review.evaluation import checks
from review.evaluation.checks import PROPERTIES, CheckFailed, check, verdicts
from review.predictors.base import LEARN, MOVE
from review.predictors.plugin import Plugin
from review.predictors.specs import MODELS, Spec
from review.predictors.vomm import Vomm
from tests.support import run


@pytest.mark.parametrize("spec", [*MODELS, "ctw:contexts=binary:order=2", "ppm:order=0..1"])
def test_every_model_passes(spec):
    check(spec)


class Frequencies:
    """A user's own model, which is sound."""

    smoothed = True

    def __init__(self):
        self.counts = Counter()

    def predict(self):
        return {percept: n / (self.counts.total() + 1) for percept, n in self.counts.items()}

    def learn(self, percept):
        self.counts[percept] += 1

    def observe(self, percept):
        pass


class Unseeded(Frequencies):
    def predict(self):
        return {percept: Random().random() * p for percept, p in super().predict().items()}


class Generous(Frequencies):
    def predict(self):
        return {percept: 2 * p for percept, p in super().predict().items()}


class Forgetful(Frequencies):
    def predict(self):
        self.counts = Counter(dict(self.counts.most_common()[:-1]))
        return super().predict()


class Unpicklable(Frequencies):
    def __init__(self):
        super().__init__()
        self.hook = lambda: None


class LossyPickle(Frequencies):
    def __getstate__(self):
        return {"counts": Counter(set(self.counts))}


class NeverFrozen(Frequencies):
    observe = Frequencies.learn


class Unsorted(Vomm):
    def _likeliest(self, limit):
        return list(super()._likeliest(limit))[::-1]


class WrongTop(Vomm):
    def _likeliest(self, limit):
        return list(super()._likeliest(1000))[-limit:]


class Inconsistent(Vomm):
    def probability(self, percept):
        return super().probability(percept) / 2


class Tampered(Vomm):
    def _run(self, steps, outcomes, mode):
        super()._run(steps, outcomes, mode)
        percepts = steps[steps["role"] == 1]
        if len(steps) > 1:
            self.tamper(percepts, outcomes[: len(percepts), 0])


class KeepsTooMuch(Tampered):
    def tamper(self, percepts, outcomes):
        outcomes["unseen"] = 0.5


class WinsTies(Tampered):
    def tamper(self, percepts, outcomes):
        outcomes["ties"] = np.minimum(outcomes["ties"], 1)


class Overconfident(Tampered):
    def tamper(self, percepts, outcomes):
        outcomes["confidence"] = 1


class KnowsTheAlphabet(Tampered):
    def tamper(self, percepts, outcomes):
        outcomes["probability"] *= 1 - 1 / len(self.alphabet)


class ReadsTheClock(Tampered):
    def tamper(self, percepts, outcomes):
        outcomes["probability"][percepts["micros"] > 500e6] /= 2


class LearnsFirst(Tampered):
    def tamper(self, percepts, outcomes):
        outcomes["probability"] = 1


class LearnsWhenFrozen(Vomm):
    def _run(self, steps, outcomes, mode):
        super()._run(steps, outcomes, mode | LEARN if mode & MOVE else mode)


class ClaimsTheBenefitOfTheDoubt(Tampered):
    def tamper(self, percepts, outcomes):
        if len(self.alphabet) > 100:
            outcomes["ties"][outcomes["probability"] > 0] = 1


class ShufflesTies(Vomm):
    def _likeliest(self, limit):
        ranked = list(super()._likeliest(limit))
        return sorted(ranked, key=lambda item: (-item[1], -item[0]))


class RoundsOff(Frequencies):
    def predict(self):
        return {percept: p for percept, p in super().predict().items() if p > 1e-4}


class KeepsItsDreams(Vomm):
    def _rewind(self, mark):
        pass


@dataclass(frozen=True)
class Given(Spec):
    model: type = field(default=object)

    def build(self):
        return self.model() if issubclass(self.model, Vomm) else Plugin(self.text, {}, self.model)


def given(model):
    return Given(model.__name__, model.__name__, {}, model=model)


BROKEN = [
    (Unseeded, "repeatable", "in another"),
    (Generous, "a valid distribution", "they sum to"),
    (Unsorted, "a valid distribution", "the likeliest is not first"),
    (WrongTop, "a valid distribution", r"predict\(top=3\)"),
    (Inconsistent, "a valid distribution", r"from probability\(\)"),
    (KeepsTooMuch, "a valid distribution", "the seen and the unseen sum to 1.5"),
    (WinsTies, "one at a time equals batch", "has ties 1 in a batch"),
    (Overconfident, "one at a time equals batch", "has confidence 1 in a batch"),
    (Forgetful, "asking changes nothing", "after questions"),
    (KnowsTheAlphabet, "blind to the future", "as it was"),
    (ReadsTheClock, "blind to the future", "when it came later"),
    (ClaimsTheBenefitOfTheDoubt, "first place is earned", "has 1 tied for first, and not"),
    (ShufflesTies, "first place is earned", r"predict\(top=\d\) is not the head"),
    (RoundsOff, "the learned stays possible", "gave them 0"),
    (KeepsItsDreams, "imagining changes nothing", "inner block|after imagining"),
    (LearnsFirst, "no gain on noise", "average probability is 1.000"),
    (Unpicklable, "pickling changes nothing", "cannot be pickled"),
    (LossyPickle, "pickling changes nothing", "in its copy"),
    (NeverFrozen, "frozen means frozen", "after observing more"),
    (LearnsWhenFrozen, "frozen means frozen", "after observing more"),
]


@pytest.mark.parametrize(("model", "name", "how"), BROKEN)
def test_a_check_says_how_a_broken_model_fails(model, name, how, monkeypatch):
    monkeypatch.setattr(checks, "PROPERTIES", {name: PROPERTIES[name]})
    with pytest.raises(CheckFailed, match=f"{model.__name__} failed.*\n  {name}: .*({how})"):
        check(given(model))


def test_every_check_is_shown_to_fail():
    assert {name for _, name, _ in BROKEN} == set(PROPERTIES)


def test_a_sound_model_of_a_user_passes_them_all():
    assert {verdict.status for verdict in verdicts(given(Frequencies))} == {"passed"}


def test_the_command_gives_a_verdict_for_each_check(tmp_path):
    (tmp_path / "mine.py").write_text(
        "class Last:\n"
        "    last, chance = None, 1\n"
        "    def predict(self): return {self.last: self.chance}\n"
        "    def learn(self, percept): self.last = percept\n"
        "class Sure(Last):\n"
        "    chance = 2\n"
    )
    sound = run("review", "check", "mine:Last", cwd=tmp_path, afresh=True).stdout
    assert sound.count("passed") == len(PROPERTIES) - 3
    assert "skipped frozen means frozen: it has no observe()" in sound
    broken = run("review", "check", "mine:Sure", cwd=tmp_path, check=False)
    assert "FAILED  a valid distribution: mine:Sure.predict() must" in broken.stdout
    assert "mine:Nobody" in run("review", "check", "mine:Nobody", cwd=tmp_path, check=False).stderr
