"""A limit on planning. Work is counted, not timed, so a log fares the same on any machine."""

from math import inf

from review.planner.plans import Plans


class OverspentError(Exception):
    pass


class Allowance:
    """It is in operators searched, each of which takes some microseconds."""

    def __init__(self, operators: float = inf) -> None:
        self._left = operators

    def spend_on(self, plans: Plans) -> None:
        self._left -= len(plans.operators)
        if self._left < 0:
            raise OverspentError
