"""Multiple regression by least squares, with the tests and plots that the thesis gives."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import fdtrc, fdtri

from review.report.statistics import ALPHA, FEWEST, TooFew, critical_t, two_sided_p

Values = NDArray[np.float64]
INTERCEPT = "Intercept"
NEGLIGIBLE = 1e-10  # of a standardised quantity: rounding, and not data


class Coefficient(NamedTuple):
    estimate: float
    error: float
    t: float
    p: float
    error_by_log: float | None  # from leaving out one log at a time
    p_by_log: float | None


class Effect(NamedTuple):
    """What some terms explain beyond all the others: a type III test."""

    freedom: int
    squares: float
    f: float
    p: float


class Leverage(NamedTuple):
    """Sall's (1990) plot. Its curves cross the mean exactly when the effect is significant."""

    x: Values
    y: Values
    along: Values  # where the line and its confidence curves are given
    line: Values
    margin: Values


class Fit:
    """The response against each term that varies, and an intercept.

    >>> fit = Fit([1, 3, 5, 8], {"order": [0, 1, 2, 3]}, logs="abcd")
    >>> round(fit.coefficients["order"].estimate, 6), round(fit.r_squared, 3)
    (2.3, 0.989)
    """

    def __init__(
        self, response: ArrayLike, terms: Mapping[str, ArrayLike], logs: Sequence[str]
    ) -> None:
        self.response = np.asarray(response, np.float64)
        columns = {name: np.asarray(values, np.float64) for name, values in terms.items()}
        self.terms = {name: column for name, column in columns.items() if np.ptp(column)}
        self.size = len(self.response)
        self.freedom = self.size - len(self.terms) - 1
        if not self.terms:
            raise TooFew("a regression needs runs that differ in a parameter or in length")
        if self.freedom < 1:
            raise TooFew(f"it needs {len(self.terms) + 2} runs, and there are {self.size}")
        # Standardised, since orders and numbers of percepts differ by a factor of 100,000.
        raw = np.column_stack(list(self.terms.values()))
        centres, scales = raw.mean(axis=0), raw.std(axis=0)
        self._design = np.column_stack([np.ones(self.size), (raw - centres) / scales])
        self._to_raw = np.diag([1, *(1 / scales)])
        self._to_raw[0, 1:] = -centres / scales
        self._gram = self._design.T @ self._design
        if _singular(self._gram):
            raise TooFew("its terms vary together, so their effects cannot be told apart")
        self._weights = np.linalg.lstsq(self._design, self.response)[0]
        self.fitted: Values = self._design @ self._weights
        self.mean = float(self.response.mean())
        self.total_squares = float(np.square(self.response - self.mean).sum())
        self.error_squares = float(np.square(self.response - self.fitted).sum())
        if self.error_squares < self.size * NEGLIGIBLE**2:
            raise TooFew("the runs lie exactly on a line, which leaves no error to test against")
        self.variance = self.error_squares / self.freedom
        self.r_squared = 1 - self.error_squares / self.total_squares
        self.adjusted_r_squared = 1 - self.variance * (self.size - 1) / self.total_squares
        self.coefficients = self._coefficients(logs)

    def effect(self, term: str | None = None) -> Effect:
        """Test one term, or the whole model."""
        if term is None:
            freedom, squares = len(self.terms), max(0, self.total_squares - self.error_squares)
        else:
            freedom, squares = 1, self.coefficients[term].t ** 2 * self.variance
        f = squares / freedom / self.variance
        return Effect(freedom, squares, f, float(fdtrc(freedom, self.freedom, f)))

    def leverage(self, term: str | None = None) -> Leverage:
        """Plot one term with the others' effects removed or, for all, actual by predicted."""
        if term is None:
            x, y, slope = self.fitted, self.response, 1.0
            whole = self.effect()
            critical_f = fdtri(whole.freedom, self.freedom, 1 - ALPHA)
            spread = critical_f / max(whole.f, NEGLIGIBLE)
        else:
            others = np.delete(self._design, list(self.coefficients).index(term), axis=1)
            pair = np.column_stack([self.terms[term], self.response])
            x, y = (pair - others @ np.linalg.lstsq(others, pair)[0] + pair.mean(axis=0)).T
            slope, error, *_ = self.coefficients[term]
            spread = (critical_t(self.freedom) * error) ** 2
        along = np.linspace(x.min(), x.max(), 40)
        offset = along - x.mean()
        at_mean = critical_t(self.freedom) ** 2 * self.variance / self.size
        margin = np.sqrt(at_mean + spread * offset**2)
        return Leverage(x, y, along, self.mean + slope * offset, margin)

    def _coefficients(self, logs: Sequence[str]) -> dict[str, Coefficient]:
        covariance = self._to_raw @ np.linalg.inv(self._gram) @ self._to_raw.T * self.variance
        estimates, errors = self._to_raw @ self._weights, np.sqrt(covariance.diagonal())
        names, groups = np.unique(list(logs), return_inverse=True)
        coefficients = {}
        columns = estimates.tolist(), errors.tolist(), self._jackknife(groups, len(names))
        for name, value, error, by_log in zip([INTERCEPT, *self.terms], *columns, strict=True):
            p_by_log = two_sided_p(value / by_log, len(names) - 1) if by_log else None
            p = two_sided_p(value / error, self.freedom)
            coefficients[name] = Coefficient(value, error, value / error, p, by_log, p_by_log)
        return coefficients

    def _jackknife(self, groups: NDArray[np.intp], count: int) -> list[float] | list[None]:
        """Return standard errors that allow for the runs on one log being alike."""
        design = self._design
        grams, moments = np.zeros((count, *self._gram.shape)), np.zeros((count, design.shape[1]))
        np.add.at(grams, groups, design[:, :, np.newaxis] * design[:, np.newaxis, :])
        np.add.at(moments, groups, design * self.response[:, np.newaxis])
        grams, moments = self._gram - grams, moments.sum(axis=0) - moments
        if count < FEWEST or _singular(grams):
            return [None] * design.shape[1]
        refits = np.linalg.solve(grams, moments[..., np.newaxis])[..., 0] @ self._to_raw.T
        errors: list[float] = np.sqrt((count - 1) * refits.var(axis=0)).tolist()
        return errors


def _singular(grams: Values) -> bool:
    spectrum = np.linalg.eigvalsh(grams)
    return bool((spectrum[..., 0] <= NEGLIGIBLE * spectrum[..., -1]).any())
