"""What Poor (2007) found, in chapters V and VI, and how each finding is tested."""

from dataclasses import dataclass
from itertools import pairwise
from statistics import fmean

from review.report.curves import LENGTH, Curve
from review.report.fits import LOG_LENGTH, fit
from review.report.grid import AVERAGE, Grid, Setting
from review.report.regression import Effect, Fit
from review.report.statistics import ALPHA, FEWEST, Estimate, TooFew, estimate, holm, spelled_p
from review.study.findings import Findings, Outcome

DAY = 86_400
ORDERS = range(2, 16)
WINDOWS = (0, 0.01, 0.1, 0.5, 1, 2.5, 3.5, 5, 10, 20)
KIND_WORDS = {"A": "A", "E": "E", "+": "begin", "-": "end"}
BEYOND_CHANCE = "by more than its 95% margin, paired by day"


@dataclass(frozen=True)
class Evidence:
    grid: Grid
    duration: float  # of each day

    def vomm(self, order: int) -> Setting:
        return self.grid.family("vomm").at(order=order)

    def lut(self, window: float) -> Setting:
        return self.grid.family("lut").at(window=window, sensations="all")

    @property
    def orders(self) -> Curve:
        return Curve(self.grid, [self.vomm(order) for order in ORDERS], "order")

    @property
    def windows(self) -> Curve:
        return Curve(self.grid, [self.lut(window) for window in WINDOWS], "window")

    def size_series(self, curve: Curve) -> Curve:
        if len(curve.settings[0].all_results) < self.grid.logs + 2:
            raise TooFew("it needs logs of several sizes")
        return curve


FINDINGS = Findings[Evidence]()
finding = FINDINGS.add


@finding("Percepts in a day", "105,000 to 135,000", "every day is in that range", calibrated=True)
def _day(found: Evidence) -> Outcome:
    if found.duration != DAY:
        raise TooFew("the days are not 24 hours long")
    counts = [result.percepts for result in found.grid.settings[0].results]
    return f"{min(counts):,} to {max(counts):,}", 105_000 <= min(counts) <= max(counts) <= 135_000


@finding("VOMM at order 2", "about 0.50", "0.42 to 0.54", calibrated=True)
def _low_order(found: Evidence) -> Outcome:
    score = found.vomm(2).score(AVERAGE)
    return score.spelled(), 0.42 <= score.mean <= 0.54


@finding("VOMM at high orders", "about 0.61", "0.57 to 0.65 at order 15", calibrated=True)
def _high_order(found: Evidence) -> Outcome:
    score = found.vomm(15).score(AVERAGE)
    return score.spelled(), 0.57 <= score.mean <= 0.65


@finding("Each order past 7 adds little", "at most 0.0025", "at most 0.004", calibrated=True)
def _plateau(found: Evidence) -> Outcome:
    most = max(step.mean for step in found.orders.only(range(7, 16)).steps())
    return f"at most {most:.4f}", most <= 0.004


@finding(
    "Each order up to 7 adds something", "significant", "every paired gain has p < 0.05 (Holm)"
)
def _early_gains(found: Evidence) -> Outcome:
    steps = found.orders.only(range(2, 8)).steps()
    holds = all(map(_above_zero, steps))
    worst = max(1 if p is None else p for p in holm([step.p for step in steps]))
    return (
        f"at least {min(s.mean for s in steps):+.4f}, {spelled_p(worst)}",
        holds and worst < ALPHA,
    )


@finding("Days differ little under VOMM", "by at most 0.015 at an order", "at most 0.015")
def _spread(found: Evidence) -> Outcome:
    _deviation(found.vomm(2))
    days = [setting.values(AVERAGE).values() for setting in found.orders.settings]
    widest = max(max(scores) - min(scores) for scores in days)
    return f"by at most {widest:.3f}", widest <= 0.015


@finding("Sensations that end gain from order 2 to 8", "by 31%", "by 21% to 41% of the score")
def _endings_gain(found: Evidence) -> Outcome:
    before, after = (found.vomm(order).mean(AVERAGE, "-") for order in (2, 8))
    if not before:
        raise TooFew("order 2 predicted none of them")
    gain = after / before - 1
    return f"by {gain:.0%}, from {before:.3f} to {after:.3f}", 0.21 <= gain <= 0.41


@finding(
    "Sensations gain more with order than A and E",
    "yes",
    "those that begin and those that end both do, from order 2 to 15",
)
def _kinds_gain(found: Evidence) -> Outcome:
    gains = _changes(found.vomm(2), found.vomm(15))
    return _by_kind(gains), min(gains["+"], gains["-"]) > max(gains["A"], gains["E"])


@finding(
    "More percepts help VOMM",
    "about as their logarithm",
    "the slope is above 0, with p < 0.05 by log",
)
def _vomm_length(found: Evidence) -> Outcome:
    return _grows(found.size_series(found.orders))


@finding(
    "Higher orders need longer logs",
    "order 10 leads order 5 by 0 on the shortest log and 0.025 on the longest",
    "the lead is under 0.005 on the shortest, and over it on the longest",
)
def _order_needs_length(found: Evidence) -> Outcome:
    low, high = (
        {each.percepts: each.measures.scores[AVERAGE] for each in setting.all_results}
        for setting in found.size_series(found.orders.only((5, 10))).settings
    )
    lengths = low.keys() & high.keys()
    first, last = (high[length] - low[length] for length in (min(lengths), max(lengths)))
    return f"by {first:.3f} and {last:.3f}", first < 0.005 < last


@finding("Order and length explain VOMM's score", "R² 0.58", "R² is within 0.1 of that")
def _vomm_fit(found: Evidence) -> Outcome:
    r_squared = _vomm_lines(found).r_squared
    return f"R² {r_squared:.2f}", abs(r_squared - 0.58) <= 0.1


@finding(
    "Both order and length matter to VOMM",
    "F 127 and F 260",
    "both have p < 0.05, with runs taken as independent, as in the thesis",
)
def _vomm_effects(found: Evidence) -> Outcome:
    order, length = (_effect(_vomm_lines(found), term) for term in ("Order", LENGTH))
    return f"F {order.f:,.0f} and F {length.f:,.0f}", max(order.p, length.p) < ALPHA


@finding("Length matters more than order", "its F is 2.1 times order's", "its F is the larger")
def _length_matters_more(found: Evidence) -> Outcome:
    order, length = (_effect(_vomm_lines(found), term) for term in ("Order", LENGTH))
    return f"{length.f / order.f:.1f} times" if order.f else "order has F 0", length.f > order.f


@finding("LUT's best window", "0.01 s, about 0.6", "0.01 s, with 0.50 to 0.65", calibrated=True)
def _best_window(found: Evidence) -> Outcome:
    best = max(found.windows.settings, key=lambda setting: setting.mean(AVERAGE))
    score = best.score(AVERAGE)
    holds = best["window"] == 0.01 and 0.5 <= score.mean <= 0.65
    return f"{best['window']:g} s, {score.spelled()}", holds


@finding(
    "LUT plunges as the window grows",
    "to almost 0 at 20 s",
    "it falls over 0.01, 1, 2.5, 5, 10 and 20 s, to under 0.05",
    calibrated=True,
)
def _plunge(found: Evidence) -> Outcome:
    scores = [found.lut(window).mean(AVERAGE) for window in (0.01, 1, 2.5, 5, 10, 20)]
    falls = all(after < before for before, after in pairwise(scores))
    return ", ".join(f"{score:.3f}" for score in scores), falls and scores[-1] < 0.05


@finding(
    "From window 0 to 0.01, sensations that begin rise",
    "steeply",
    f"their score rises by a tenth of itself or more, and {BEYOND_CHANCE}",
)
def _beginnings_rise(found: Evidence) -> Outcome:
    before, rise = found.lut(0).mean(AVERAGE, "+"), found.lut(0.01).lead(found.lut(0), AVERAGE, "+")
    is_steep = _above_zero(rise) and rise.mean >= before / 10
    return f"{_rise_or_fall(rise)}, from {before:.3f}", is_steep


@finding(
    "From window 0 to 0.01, sensations that end fall", "yes", f"their score falls, {BEYOND_CHANCE}"
)
def _endings_fall(found: Evidence) -> Outcome:
    rise = found.lut(0.01).lead(found.lut(0), AVERAGE, "-")
    return _rise_or_fall(rise), _above_zero(rise._replace(mean=-rise.mean))


@finding(
    "Sensations that end lose most to long windows",
    "yes",
    "no kind falls further, from 0.01 to 20 s",
)
def _endings_lose_most(found: Evidence) -> Outcome:
    changes = _changes(found.lut(0.01), found.lut(20))
    return _by_kind(changes), changes["-"] == min(changes.values())


@finding("Middle windows vary most between days", "2.5 to 10 s", "the largest deviation is there")
def _middle_varies(found: Evidence) -> Outcome:
    most = max(found.windows.settings, key=_deviation)
    words = f"{most['window']:g} s, with a deviation of {_deviation(most):.4f}"
    return words, 2.5 <= most["window"] <= 10


@finding("Window and length explain LUT's score", "R² 0.91", "R² is within 0.1 of that")
def _lut_fit(found: Evidence) -> Outcome:
    r_squared = fit(found.windows, all_logs=False).r_squared
    return f"R² {r_squared:.2f}", abs(r_squared - 0.91) <= 0.1


@finding("Between days, length does not matter to LUT", "p = 0.44", "p is at least 0.05")
def _lut_effect(found: Evidence) -> Outcome:
    p = _effect(fit(found.windows, all_logs=False), LENGTH).p
    return spelled_p(p), p >= ALPHA


@finding(
    "More percepts would help LUT",
    "expected, never run",
    "the slope is above 0, with p < 0.05 by log",
)
def _lut_length(found: Evidence) -> Outcome:
    return _grows(found.size_series(found.windows))


@finding(
    "LUT beats VOMM on sensations that end",
    "yes",
    f"with each at its best for these, LUT leads, {BEYOND_CHANCE}",
)
def _lut_on_endings(found: Evidence) -> Outcome:
    lut, vomm = (found.grid.family(name).best(AVERAGE, "-") for name in ("lut", "vomm"))
    words = " against ".join(f"{s.mean(AVERAGE, '-'):.3f} for {s.model}" for s in (lut, vomm))
    return words, _above_zero(lut.lead(vomm, AVERAGE, "-"))


@finding("Over all settings, VOMM beats LUT", "0.57 against 0.44", "VOMM's mean is the higher")
def _vomm_overall(found: Evidence) -> Outcome:
    curves = found.orders, found.windows
    vomm, lut = (fmean(each.mean(AVERAGE) for each in curve.settings) for curve in curves)
    return f"{vomm:.2f} against {lut:.2f}", vomm > lut


def _vomm_lines(found: Evidence) -> Fit:
    return fit(found.size_series(found.orders), all_logs=True)


def _effect(lines: Fit, term: str) -> Effect:
    if term not in lines.terms:
        raise TooFew("it needs logs of several lengths")
    return lines.effect(term)


def _grows(curve: Curve) -> Outcome:
    slope = fit(curve, all_logs=True, shape="levels").coefficients.get(LOG_LENGTH)
    if slope is None or slope.p_by_log is None:
        raise TooFew("it needs logs of three lengths")
    words = f"{slope.estimate:+.3f} for ten times the percepts, {spelled_p(slope.p_by_log)}"
    return words, slope.estimate > 0 and slope.p_by_log < ALPHA


def _above_zero(difference: Estimate) -> bool:
    if difference.margin is None:
        raise TooFew(f"it needs {FEWEST} days")
    return difference.mean > difference.margin


def _rise_or_fall(rise: Estimate) -> str:
    size = rise._replace(mean=abs(rise.mean))
    return f"a {'fall' if rise.mean < 0 else 'rise'} of {size.spelled()}"


def _deviation(setting: Setting) -> float:
    deviation = estimate(setting.values(AVERAGE).values()).deviation
    if deviation is None:
        raise TooFew("it needs two days")
    return deviation


def _changes(before: Setting, after: Setting) -> dict[str, float]:
    return {kind: after.lead(before, AVERAGE, kind).mean for kind in "AE+-"}


def _by_kind(changes: dict[str, float]) -> str:
    return ", ".join(f"{KIND_WORDS[kind]} {change:+.3f}" for kind, change in changes.items())
