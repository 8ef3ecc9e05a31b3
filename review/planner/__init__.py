"""What to try and what to do, given a world model. To call it is to call `policy.planner`."""

import sys
from types import ModuleType

from review.planner.policy import planner


class _Callable(ModuleType):
    """Importing this package puts it where `review` would keep the function of the same name."""

    __call__ = staticmethod(planner)


sys.modules[__name__].__class__ = _Callable
