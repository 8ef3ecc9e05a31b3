"""The after-action review: read event streams, and score online predictors on them.

>>> import review
>>> model = review.predictor("vomm", order=1)
>>> for word in "to be or not to".split():
...     model.learn(word)
>>> model.predict()
{'be': 1.0}
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from review.api import (
        Forecast,
        Header,
        Percept,
        Predictor,
        Stream,
        UserError,
        check,
        forecast_cases,
        load,
        predictor,
        read,
        save,
        score,
        score_episodes,
        score_percepts,
    )
    from review.planner.policy import planner
    from review.worldmodel import Rule, WorldModel, rules
else:
    # Apart from `review.api`, which loads numba and every predictor.
    _HOMES = {
        "Rule": "review.worldmodel",
        "WorldModel": "review.worldmodel",
        "planner": "review.planner.policy",
        "rules": "review.worldmodel",
    }

    def __getattr__(name):
        # Resolved on first use, so that `review --help` need not load numpy and numba.
        if name not in __all__:
            raise AttributeError(f"module 'review' has no attribute {name!r}")
        return getattr(import_module(_HOMES.get(name, "review.api")), name)

    def __dir__():
        return __all__


__all__ = [
    "Forecast",
    "Header",
    "Percept",
    "Predictor",
    "Rule",
    "Stream",
    "UserError",
    "WorldModel",
    "check",
    "forecast_cases",
    "load",
    "planner",
    "predictor",
    "read",
    "rules",
    "save",
    "score",
    "score_episodes",
    "score_percepts",
]
