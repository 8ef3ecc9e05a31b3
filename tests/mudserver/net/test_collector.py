import asyncio
import gc
import sys
import weakref

from mudserver.net import collector


class Knot:
    def __init__(self):
        self.itself = self


def test_what_survives_a_slow_collection_is_passed_over_until_memory_doubles(monkeypatch):
    blocks = 100
    monkeypatch.setattr(sys, "getallocatedblocks", lambda: blocks)

    async def collect_slowly():
        with monkeypatch.context() as patch:
            patch.setattr(collector, "SLOW_SECONDS", -1)
            gc.collect()
        await asyncio.sleep(0)

    async def serve():
        nonlocal blocks
        with collector.short_pauses():
            is_alive = weakref.ref(knot := Knot())
            await collect_slowly()
            del knot
            await collect_slowly()
            assert is_alive()
            blocks = 201
            await collect_slowly()
            assert not is_alive()

    try:
        asyncio.run(serve())
    finally:
        gc.unfreeze()
