"""A Gymnasium space for text and percepts, which also crosses between processes.

Gymnasium's own will not do: in an AsyncVectorEnv with its default shared memory, `Sequence` is
refused and `Text` is read only once, before anything has been written.
"""

import multiprocessing
from collections.abc import Sequence
from typing import Any

import msgspec
from gymnasium import Space
from gymnasium.vector import utils

from mudserver.common.errors import UserError

MAX_BYTES = 1 << 20  # of one value in shared memory
SIZE_BYTES = 4


class Values(Space[Any]):
    """Every value of one type. There is no fair way to draw one, so a sample is the empty one."""

    def __init__(self, kind: Any, empty: Any) -> None:
        super().__init__()
        self.kind, self.empty = kind, empty

    @property
    def is_np_flattenable(self) -> bool:
        return False

    def sample(self, mask: Any = None, probability: Any = None) -> Any:
        return self.empty

    def contains(self, x: Any) -> bool:
        try:
            return bool(msgspec.convert(x, self.kind) == x)
        except msgspec.ValidationError:
            return False

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Values) and self.kind == other.kind

    def __repr__(self) -> str:
        return f"Values({self.kind})"


class _Batch(Sequence[Any]):
    """A live view of each environment's value, as an array's is. A copy of it is a tuple."""

    def __init__(self, space: Values, slots: Sequence[Any]) -> None:
        self._space, self._slots = space, slots

    def __len__(self) -> int:
        return len(self._slots)

    def __getitem__(self, index: Any) -> Any:
        slot = memoryview(self._slots[index])
        content = slot[SIZE_BYTES:][: int.from_bytes(slot[:SIZE_BYTES])]
        return msgspec.json.decode(content, type=self._space.kind) if content else self._space.empty

    def __deepcopy__(self, memo: dict[int, Any]) -> tuple[Any, ...]:
        return tuple(self)


@utils.create_shared_memory.register(Values)
def _create(space: Values, n: int = 1, ctx: Any = multiprocessing) -> Any:
    return tuple(ctx.RawArray("B", SIZE_BYTES + MAX_BYTES) for _ in range(n))


@utils.read_from_shared_memory.register(Values)
def _read(space: Values, shared_memory: Any, n: int = 1) -> Any:
    return _Batch(space, shared_memory)


@utils.write_to_shared_memory.register(Values)
def _write(space: Values, index: int, value: Any, shared_memory: Any) -> None:
    content = msgspec.json.encode(value)
    if len(content) > MAX_BYTES:
        raise UserError(f"an observation is over {MAX_BYTES:,} bytes: give shared_memory=False")
    sized = len(content).to_bytes(SIZE_BYTES) + content
    memoryview(shared_memory[index]).cast("B")[: len(sized)] = sized
