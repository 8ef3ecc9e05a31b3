"""Keeps the garbage collector's pauses short, however many players there are.

A full collection walks every object of every session. So whatever survives a slow one is frozen,
and later ones pass over it. Some of that will become garbage, so all is thawed and walked again
each time that memory has doubled.
"""

import asyncio
import gc
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from time import thread_time

SLOW_SECONDS = 0.01


@contextmanager
def short_pauses() -> Iterator[None]:
    loop, began, thaw_at = asyncio.get_running_loop(), 0.0, 0

    def freeze() -> None:
        nonlocal thaw_at
        if sys.getallocatedblocks() > thaw_at:
            gc.unfreeze()
            gc.collect()
            thaw_at = 2 * sys.getallocatedblocks()
        gc.freeze()
        gc.collect()  # or the next full one would wait for a quarter as many as were just frozen

    def time_collection(phase: str, info: object) -> None:
        nonlocal began
        if phase == "start":
            began = thread_time()
        elif thread_time() - began > SLOW_SECONDS:
            loop.call_soon_threadsafe(freeze)

    freeze()
    gc.callbacks.append(time_collection)
    try:
        yield
    finally:
        gc.callbacks.remove(time_collection)
