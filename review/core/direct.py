"""A quick way into a kernel, for one step at a time."""

from collections.abc import Callable
from typing import Any

import numba


class Direct:
    """Its `call` skips numba's look at the arguments' types, which costs more than a small step.

    Nothing checks them again, so every call must have exactly the types of the first.
    """

    def __init__(self, kernel: Any) -> None:
        self._kernel = kernel
        self.call: Callable[..., Any] = self._first_call

    def _first_call(self, *arguments: Any) -> Any:
        self.call = self._kernel.compile(tuple(map(numba.typeof, arguments)))
        return self.call(*arguments)
