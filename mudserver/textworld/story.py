"""The Z-code of a `.z8`, which gives the prose. One interpreter serves all who play a story."""

import re
import tempfile
import warnings
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from mudserver.common.errors import UserError, printable
from mudserver.game.prose import Line, line

_TRACE = re.compile(r"\[[^]]+\]\n?")
_SUCCESS = re.compile(r"\[[^](]+ - succeeded\]")  # a number in brackets marks a part of an action
_ENDING = re.compile(r"\*\*\* .* \*\*\*|^>", re.MULTILINE)


class Reply(NamedTuple):
    text: str
    state: Any  # the interpreter's, afterwards

    def __str__(self) -> str:
        return " ".join(map(str, self.lines()))

    @property
    def succeeded(self) -> bool:
        return bool(_SUCCESS.search(self.text))

    def lines(self) -> list[Line]:
        """Return the prose, up to the prompt or the story's own ending."""
        rows = _ENDING.split(_TRACE.sub("", self.text))[0].split("\n")
        return [
            line(text.strip("-= "), "title") if text.startswith("-= ") else line(text)
            for row in rows
            if (text := printable(row.strip()))
        ]


def require_sound(path: Path) -> bytes:
    """Return a story that matches its header's checksum. A damaged one could end the process."""
    story = path.read_bytes()
    length, checksum = 8 * int.from_bytes(story[0x1A:0x1C]), int.from_bytes(story[0x1C:0x1E])
    if story[:1] != b"\x08" or len(story) < length or sum(story[0x40:length]) % 65536 != checksum:
        raise UserError(f"{path} is damaged, or is no Z-code of version 8")
    return story


def reply(story: bytes, state: Any, command: str) -> Reply:
    """Give a command in a state from an earlier reply, or with None at the start."""
    interpreter, start = _started(story)
    interpreter.set_state(state or start)
    return Reply(interpreter.step(command)[0], interpreter.get_state())


@lru_cache(maxsize=8)
def _started(story: bytes) -> tuple[Any, Any]:
    import jericho

    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings():
        warnings.simplefilter("ignore", jericho.UnsupportedGameWarning)
        path = Path(folder, "story.z8")
        path.write_bytes(story)
        interpreter = jericho.FrotzEnv(str(path), seed=1)
    interpreter.step("tw-trace-actions")  # it then says whether each action succeeded
    return interpreter, interpreter.get_state()
