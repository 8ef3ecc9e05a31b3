"""Shortens the first run on a machine, by compiling on two cores."""

import io
import multiprocessing
from collections.abc import Sequence
from contextlib import redirect_stderr, suppress

from review.core.kernel import before_compiling
from review.predictors.specs import MODELS, Spec

SLOWEST = "hybrid"


def compile_side_by_side(specs: Sequence[Spec]) -> None:
    """If the slowest model must be compiled, have another process cache the rest meanwhile."""
    ours = {spec.name: spec for spec in specs if spec.name in MODELS and type(spec) is Spec}
    slowest = ours.pop(SLOWEST, None)
    if slowest is None:
        return
    spawn = multiprocessing.get_context("spawn")
    other = spawn.Process(target=_compile, args=([*ours.values()],), daemon=True)
    with before_compiling(other.start):
        slowest.build()
    if other.is_alive():
        other.terminate()


def _compile(specs: Sequence[Spec]) -> None:
    # The run itself will meet any mistake, and report it.
    with redirect_stderr(io.StringIO()), suppress(Exception, KeyboardInterrupt):
        for spec in specs:
            spec.build()
