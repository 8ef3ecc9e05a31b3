"""All that we use of numba past its public interface, which is why its version is capped."""

import gzip
import hashlib
import inspect
import pickle
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, cast

import numba
from llvmlite import ir  # type: ignore[import-untyped]
from numba.core import cgutils, serialize, types
from numba.core.caching import NullCache
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler, CompileResult
from numba.extending import intrinsic
from numba.misc.appdirs import user_cache_dir
from numpy.typing import NDArray

# Without reference counts, which would cost more than the work. So a kernel cannot allocate.
OPTIONS = {"error_model": "numpy", "no_cfunc_wrapper": True, "_nrt": False}


def cached(function: Callable[..., Any], version: str) -> Any:
    """Compile a function, and keep its machine code for as long as `version` stays the same."""
    dispatcher = numba.njit(**OPTIONS)(function)
    dispatcher._cache = _Cache(function, version)
    return dispatcher


class _Cache(NullCache):  # type: ignore[misc]
    """Each file is named by all that its code depends on, and has a checksum.

    numba's own cache runs damaged code, can mix up two CPUs, and reads only where it can write.
    """

    def __init__(self, function: Callable[..., Any], version: str) -> None:
        self._name, self._version = f"{function.__module__}.{function.__name__}", version
        beside = Path(inspect.getfile(function)).with_name("__pycache__")
        chosen = numba.config.CACHE_DIR
        self._folders = [Path(chosen)] if chosen else [beside, Path(user_cache_dir("paperville"))]

    def load_overload(self, signature: Any, context: Any) -> Any:
        for path in self._paths(signature, context.codegen()):
            with suppress(Exception):  # it is missing or damaged
                parts = pickle.loads(gzip.decompress(path.read_bytes()))
                return CompileResult._rebuild(context, *parts)
        _say("Compiling for this machine, which takes up to half a minute.")
        return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        content = gzip.compress(serialize.dumps(compiled._reduce()), compresslevel=0)
        for path in self._paths(signature, compiled.codegen):
            with suppress(OSError):
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(content)
                return
        _say("Every run will compile, unless NUMBA_CACHE_DIR names a folder that can be written.")

    def _paths(self, signature: Any, codegen: Any) -> list[Path]:
        key = self._version, signature, codegen.magic_tuple(), numba.__version__, sys.version
        digest = hashlib.sha256(repr(key).encode()).hexdigest()[:24]
        return [folder / f"{self._name}.{digest}.nbc" for folder in self._folders]


@cache
def _say(notice: str) -> None:
    print(notice, file=sys.stderr)


class HelperCompiler(Compiler):  # type: ignore[misc]
    """Leaves a function to be optimised in its callers, where numba would first do it alone.

    With both passes, the planner's search takes half as long again.
    """

    def compile_extra(self, function: Any) -> Any:
        self.state.library = _OptimisedLater(self.state.targetctx.codegen(), function.__qualname__)
        return super().compile_extra(function)


class _OptimisedLater(JITCodeLibrary):  # type: ignore[misc]
    def _optimize_final_module(self) -> None:
        """Give it no machine code, or a kernel that was just compiled would call that slow copy."""
        self._shared_module = self._final_module.clone()
        for function in self._shared_module.functions:
            if not function.is_declaration and function.linkage.name == "external":
                function.linkage = "linkonce_odr"  # as numba marks what its callers link in
        for function in self._final_module.functions:
            if not function.is_declaration:
                function.linkage = "available_externally"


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


def _prefetch(typing: Any, array: Any, index: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        first = context.make_array(array)(context, builder, values[0]).data
        address = builder.bitcast(builder.gep(first, [values[1]]), cgutils.voidptr_t)
        hints = [cgutils.int32_t(hint) for hint in (0, 3, 1)]  # to read, to keep, and as data
        kind = ir.FunctionType(ir.VoidType(), [address.type, *(hint.type for hint in hints)])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [address, *hints])

    return types.void(array, types.intp), emit


# In a kernel: start to fetch array[index], and go on without it. This changes no result, but
# tables that are far larger than a processor's cache would otherwise mostly be waited for.
prefetch = cast(Callable[[NDArray[Any], int], None], intrinsic(_prefetch))
