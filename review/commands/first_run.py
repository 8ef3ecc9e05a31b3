"""Shortens the first run on a machine, by compiling on two cores."""

import gc
import io
import multiprocessing
import os
from collections.abc import Sequence
from contextlib import redirect_stderr, suppress

from review.core.kernel import before_compiling
from review.predictors.specs import MODELS, Spec

SLOWEST = "hybrid"


def compile_side_by_side(specs: Sequence[Spec], forecasting: bool = False) -> None:
    """If the slowest model must be compiled, have another process cache the rest meanwhile."""
    ours = {spec.name: spec for spec in specs if spec.name in MODELS and type(spec) is Spec}
    slowest = ours.pop(SLOWEST, None)
    if slowest is None or os.cpu_count() == 1:
        return
    spawn = multiprocessing.get_context("spawn")
    other = spawn.Process(target=_compile, args=([*ours.values()], forecasting), daemon=True)
    with before_compiling(other.start):
        slowest.build()
    if other.is_alive():
        other.join()


def _compile(specs: Sequence[Spec], forecasting: bool) -> None:
    gc.disable()  # compiling makes many objects, and this process is short
    # The run itself will meet any mistake, and report it.
    with redirect_stderr(io.StringIO()), suppress(Exception, KeyboardInterrupt):
        for spec in specs:
            spec.build()
        if forecasting:
            _compile_imagining()


def _compile_imagining() -> None:
    """Ask for no futures, of a hybrid that never calls the kernel which the run is compiling."""
    from review.predictors.hybrid.model import Hybrid
    from review.predictors.timing import Request

    class Idle(Hybrid):
        def _run(self, *_: object, **__: object) -> None:
            pass

    Idle().sample(Request(micros=0, samples=0, seed=0, longest=1))
