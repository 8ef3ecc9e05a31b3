"""Where we extend numba past its public interface, which is why its version is capped."""

from contextlib import suppress
from types import SimpleNamespace
from typing import Any

from numba.core.caching import FunctionCache
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler


class ExpendableCache(FunctionCache):  # type: ignore[misc]
    """A cache that is damaged or cannot be written costs time, and never the run."""

    def load_overload(self, signature: Any, context: Any) -> Any:
        try:
            # numba would first import all that it can compile, and start the allocator that no
            # kernel uses. That is a fifth of a second on every command.
            return self._load_overload(signature, context)
        except Exception:  # unpickling can raise anything
            with suppress(OSError):
                self.flush()
            return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with suppress(Exception):
            super().save_overload(signature, compiled)


class HelperCompiler(Compiler):  # type: ignore[misc]
    """Compiles a function only as far as its callers need, since it never runs by itself.

    numba would optimise it and make its machine code, then do both again in each caller.
    """

    def compile_extra(self, function: Any) -> Any:
        self.state.library = _LinkOnly(self.state.targetctx.codegen(), function.__qualname__)
        return super().compile_extra(function)


class _LinkOnly(JITCodeLibrary):  # type: ignore[misc]
    @property
    def codegen(self) -> Any:
        return SimpleNamespace(set_env=lambda name, environment: None)

    def get_pointer_to_function(self, name: str) -> int:
        return 0

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True
