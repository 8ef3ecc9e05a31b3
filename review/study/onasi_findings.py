"""What Sandanayake and Cook found, and how each finding is tested."""

from dataclasses import dataclass
from itertools import pairwise

from review.report.curves import Curve
from review.report.grid import ACCURACY, STATES, Grid, Setting
from review.report.statistics import Estimate, TooFew, spelled_p
from review.study.findings import Findings, Outcome

SPLITS = (0, 0.3, 0.4, 0.44, 0.5, 0.6, 0.7, 0.8, 0.9)
MERGES = (0, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95)
BEST_SPLIT, BEST_MERGE = 0.5, 0.9
FOLDS = 20


def model(
    grid: Grid, history: int = 1, split: float = 0, merge: float = 0, features: object = "all"
) -> Setting:
    """Return the improved model, or one that differs from it."""
    return grid.family("onasi").at(history=history, split=split, merge=merge, features=features)


@dataclass(frozen=True)
class Evidence:
    online: Grid
    folded: Grid
    games: int
    features: int

    @property
    def initial(self) -> Setting:
        return model(self.online, history=0)

    @property
    def improved(self) -> Setting:
        return model(self.online)

    def by_features(self, history: int) -> Curve:
        settings = [model(self.online, history, features=n) for n in range(self.features + 1)]
        return Curve(self.online, settings, "features")

    @property
    def by_split(self) -> Curve:
        return Curve(self.online, [model(self.online, split=each) for each in SPLITS], "split")

    def by_merge(self, split: float = 0) -> Curve:
        settings = [model(self.online, split=split, merge=each) for each in MERGES]
        return Curve(self.online, settings, "merge")

    @property
    def gains(self) -> tuple[float, float]:
        """The points of accuracy that splitting alone adds, and merging alone."""
        split, merged = model(self.online, split=BEST_SPLIT), model(self.online, merge=BEST_MERGE)
        return _points(split, self.improved), _points(merged, self.improved)

    def over_folds(self, split: float = 0, merge: float = 0) -> Estimate:
        """Return a model's lead in accuracy over the initial one, paired by fold."""
        return model(self.folded, 1, split, merge).lead(model(self.folded, 0), ACCURACY)


FINDINGS = Findings[Evidence]()
finding = FINDINGS.add


@finding("Moves in a game", "9.8 (19,628 in 2,000 games)", "8 to 12", calibrated=True)
def _moves(found: Evidence) -> Outcome:
    moves = found.initial.results[0].percepts
    pace = moves / found.games
    return f"{pace:.1f} ({moves:,} in {found.games:,} games)", 8 <= pace <= 12


@finding("The initial model's accuracy", "88.97%", "within 4 points of that", calibrated=True)
def _initial(found: Evidence) -> Outcome:
    accuracy = found.initial.mean(ACCURACY)
    return f"{accuracy:.2%}", abs(accuracy - 0.8897) <= 0.04


@finding("Each feature adds accuracy", "consistently", "no feature lowers the initial model's")
def _features(found: Evidence) -> Outcome:
    gains = [step.mean for step in found.by_features(0).steps()]
    if not gains:
        raise TooFew("the states have no features")
    lower = sum(gain < 0 for gain in gains)
    return f"{sum(gain > 0 for gain in gains)} raise it and {lower} lower it", not lower


@finding("The previous action helps", "92.77%, +3.79 points", "at least +2 points", calibrated=True)
def _history(found: Evidence) -> Outcome:
    gain = _points(found.improved, found.initial)
    return f"{found.improved.mean(ACCURACY):.2%}, {gain:+.2f} points", gain >= 2


@finding("The previous action adds states", "+61.93%", "within a third of that")
def _history_states(found: Evidence) -> Outcome:
    growth = _growth(found.improved, found.initial)
    return f"{growth:+.2%}", abs(growth / 0.6193 - 1) <= 1 / 3


@finding(
    "Accuracy rises, then levels off",
    "yes",
    "the last stretch of moves beats the first, and the one before it by under 1 point",
)
def _plateau(found: Evidence) -> Outcome:
    totals = found.improved.results[0].measures.progress[::-3][::-1]  # about twice the last
    if len(totals) < 4:
        raise TooFew("it needs more moves")
    first, *_, before, last = (
        (b.accuracy - a.accuracy) / (b.percepts - a.percepts) for a, b in pairwise(totals)
    )
    words = f"{first:.0%} at first, and {last:.1%} after move {totals[-2].percepts:,}"
    return (
        f"{words}, {100 * (last - before):+.2f} points against the stretch before",
        first < last < before + 0.01,
    )


@finding("Splitting gains slightly", "slightly, at A_max 0.5", "between 0 and 2 points there")
def _split_gain(found: Evidence) -> Outcome:
    gain, _ = found.gains
    return f"{gain:+.2f} points", 0 < gain < 2


@finding("The best threshold for splitting", "A_max 0.5", "no other is more accurate")
def _best_split(found: Evidence) -> Outcome:
    return _best(found.by_split, BEST_SPLIT, "A_max")


@finding("A higher A_max makes more states", "yes", "they never fall, and rise in all")
def _split_states(found: Evidence) -> Outcome:
    states = [setting.mean(STATES) for setting in found.by_split.settings]
    holds = states == sorted(states) and states[0] < states[-1]
    return f"from {states[0]:,.0f} to {states[-1]:,.0f}", holds


@finding(
    "Merging removes about half the states",
    "about 50%",
    "40% to 60% go, at M_min 0.9",
    calibrated=True,
)
def _merging_shrinks(found: Evidence) -> Outcome:
    removed = -_growth(model(found.online, merge=BEST_MERGE), found.improved)
    return f"{removed:.0%}", 0.4 <= removed <= 0.6


@finding(
    "Merging leaves accuracy as it was",
    "mostly unchanged",
    "at M_min 0.9, it changes by 0.5 point at most, either way",
    calibrated=True,
)
def _merging_keeps(found: Evidence) -> Outcome:
    _, gain = found.gains
    return f"{gain:+.2f} points", abs(gain) <= 0.5


@finding("The best threshold for merging", "M_min 0.9", "with A_max 0.5, no other is more accurate")
def _best_merge(found: Evidence) -> Outcome:
    return _best(found.by_merge(BEST_SPLIT), BEST_MERGE, "M_min")


@finding(
    "Over 20 folds, the improved model beats the initial one",
    "by 3.99 points, deviation 0.672, t 26.6",
    "one-sided p < 0.0001, with folds taken as independent, as in the paper",
    calibrated=True,
)
def _t_test(found: Evidence) -> Outcome:
    lead = as_in_the_paper(found.over_folds())
    p = one_sided_p(lead)
    if p is None or lead.deviation is None:
        raise TooFew("the folds do not differ")
    words = f"by {100 * lead.mean:.2f} points, deviation {100 * lead.deviation:.3f}"
    return f"{words}, t {lead.t:.1f}, {spelled_p(p)}", p < 0.0001


@finding(
    "Splitting and merging together do best",
    "slightly more accurate than the improved model",
    "its mean over the 20 folds is the higher",
)
def _combined(found: Evidence) -> Outcome:
    gain = _points(model(found.folded, 1, BEST_SPLIT, BEST_MERGE), model(found.folded))
    return f"{gain:+.2f} points", gain > 0


@finding("That gain comes from splitting", "yes", "splitting alone gains more than merging alone")
def _credit(found: Evidence) -> Outcome:
    split, merged = found.gains
    return f"splitting gains {split:+.2f} points, and merging {merged:+.2f}", split > merged


def as_in_the_paper(lead: Estimate) -> Estimate:
    """The paper's test makes no allowance for the overlap of its folds."""
    return lead._replace(overlap=0)


def one_sided_p(lead: Estimate) -> float | None:
    if lead.p is None:
        return None
    return lead.p / 2 if lead.mean > 0 else 1 - lead.p / 2


def _best(curve: Curve, theirs: float, symbol: str) -> Outcome:
    accuracy = {each[curve.parameter]: each.mean(ACCURACY) for each in curve.settings[1:]}
    best = max(accuracy, key=lambda value: (accuracy[value], value == theirs))
    tied = " and ".join(f"{value:g}" for value in accuracy if accuracy[value] == accuracy[best])
    against = f", against {accuracy[theirs]:.2%} at {theirs}" * (best != theirs)
    return f"{symbol} {tied}: {accuracy[best]:.2%}{against}", best == theirs


def _points(setting: Setting, base: Setting) -> float:
    return 100 * setting.lead(base, ACCURACY).mean


def _growth(setting: Setting, base: Setting) -> float:
    return setting.mean(STATES) / base.mean(STATES) - 1
