"""The hybrid's tables are far larger than a processor's cache, so it mostly waits for memory."""

from collections.abc import Callable
from typing import Any, cast

import numpy as np
from llvmlite import ir  # type: ignore[import-untyped]
from numba.core import cgutils, types
from numba.extending import intrinsic

from review.core.kernel import Array

CACHE_LINE = 64  # bytes


def aligned_record(dtype: np.dtype[np.void]) -> Array:
    """Return an array of one zeroed record that begins a cache line, as numpy's own may not."""
    spare = np.zeros(dtype.itemsize + CACHE_LINE, np.uint8)
    return spare[-spare.ctypes.data % CACHE_LINE :][: dtype.itemsize].view(dtype)


def _prefetch(typing: Any, array: Any, index: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        first = context.make_array(array)(context, builder, values[0]).data
        address = builder.bitcast(builder.gep(first, [values[1]]), cgutils.voidptr_t)
        hints = [cgutils.int32_t(hint) for hint in (0, 3, 1)]  # to read, to keep, and as data
        kind = ir.FunctionType(ir.VoidType(), [address.type, *(hint.type for hint in hints)])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [address, *hints])

    return types.void(array, types.intp), emit


# In a kernel: start to fetch array[index], and go on without it. This changes no result.
prefetch = cast(Callable[[Array, int], None], intrinsic(_prefetch))
