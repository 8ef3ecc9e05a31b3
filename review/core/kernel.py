"""What compiled kernels share. A kernel never allocates: its model makes room beforehand."""

import hashlib
import inspect
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.extending import register_jitable
from numpy.typing import NDArray

from review.core.compiler import OPTIONS, HelperCompiler, cached

Function = TypeVar("Function", bound=Callable[..., Any])
Array = NDArray[Any]
Record = Any  # one element of a structured array, whose fields compiled code reads by name

# numba compiles a helper again for each width of integer and for each literal that it is given.
wide = cast(Callable[[Any], int], np.int64)
YES, NO = cast(bool, np.True_), cast(bool, np.False_)

CACHE_LINE = 64  # bytes
_CONSTANT = (int, float, tuple, np.generic, np.ndarray)
numba.config.DISABLE_JIT = False  # as plain Python, a kernel could not read a record's fields
_HELPER_OPTIONS = OPTIONS | {"pipeline_class": HelperCompiler}


def kernel(function: Function) -> Function:
    """Compile a function that Python calls, and cache it on disk."""
    return cast(Function, cached(function, _digest(function.__module__)))


def _digest(module: str) -> str:
    """Hash the source and constants of a module, and of all those in `review` that it draws on."""
    modules, digest = [module], hashlib.sha256(repr(numba.config.BOUNDSCHECK).encode())
    for name in modules:
        digest.update(Path(inspect.getfile(sys.modules[name])).read_bytes())
        names = vars(sys.modules[name])
        # A constant is compiled in by value, and does not say which module it came from.
        constants = (value for key, value in names.items() if key.isupper())
        digest.update(repr([each for each in constants if isinstance(each, _CONSTANT)]).encode())
        homes = set(map(_home, names.values()))
        modules += sorted(home for home in homes - set(modules) if home.startswith("review."))
    return digest.hexdigest()


def _home(value: object) -> str:
    return value.__name__ if inspect.ismodule(value) else str(getattr(value, "__module__", ""))


def helper(function: Function) -> Function:
    """Compile a function into the kernels that call it."""
    return cast(Function, register_jitable(forceinline=True, **_HELPER_OPTIONS)(function))


def routine(function: Function) -> Function:
    """Like `helper`, for a function too large to copy into each of its callers."""
    return cast(Function, numba.njit(no_cpython_wrapper=True, **_HELPER_OPTIONS)(function))


def part(function: Function) -> Function:
    """Paste a function into its one caller, which spares compiling all that it calls once more."""
    return cast(Function, numba.njit(inline="always", **OPTIONS)(function))


def record(**fields: Any) -> np.dtype[np.void]:
    return np.dtype(list(fields.items()), align=True)


def many(dtype: Any, *shape: int) -> Any:
    """Return the type of a field that is an array."""
    return dtype, shape


def aligned_record(dtype: np.dtype[np.void]) -> Array:
    """Return an array of one zeroed record that begins a cache line, as numpy's own may not."""
    spare = np.zeros(dtype.itemsize + CACHE_LINE, np.uint8)
    return spare[-spare.ctypes.data % CACHE_LINE :][: dtype.itemsize].view(dtype)


def grown(array: Array, length: int) -> Array:
    """Return the array, or a zero-padded copy, at least `length` long, in amortised linear time."""
    if length <= len(array):
        return array
    larger = np.zeros((max(length, 2 * len(array)), *array.shape[1:]), array.dtype)
    # As bytes, because numpy copies records field by field.
    larger[: len(array)].view(np.uint8)[:] = array.view(np.uint8)
    return larger


@helper
def mix(first: int, second: int) -> int:
    """Hash two integers to one of 63 bits."""
    value = np.uint64(first) * np.uint64(0x9E3779B97F4A7C15) + np.uint64(second)
    value = (value ^ (value >> np.uint64(32))) * np.uint64(0xD6E8FEB86659FD93)
    value = (value ^ (value >> np.uint64(32))) * np.uint64(0xD6E8FEB86659FD93)
    return wide((value ^ (value >> np.uint64(32))) >> np.uint64(1))
