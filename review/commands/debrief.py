"""`review debrief`: what a player did wrong, and what to do next time."""

from json import dumps

from mudserver.common.command_line import Files
from mudserver.common.errors import printable
from review.commands.shared import Flag, read_logs
from review.study.options import Patterns


def debrief(
    files: Files,
    /,
    *,
    learn: Files | None = None,
    want: Patterns = (),
    avoid: Patterns = (),
    json: Flag = False,
) -> None:
    """Name the mistakes in some play, each with a better command.

    Args:
        files: The logs to judge, a person's or a bot's.
        learn: A log that teaches the world, such as a planner's day. Repeat it for more.
        want: A pattern to bring about. By default, those in the logs' headers, or else to win.
        avoid: A pattern to keep from happening. Likewise.
        json: Print every mistake as one JSON object, with its rules.
    """
    from review.debrief import judge, sentences

    found = judge.debrief(read_logs(files), read_logs(learn), want, avoid)
    if json:
        print(dumps(found.as_json()))
    else:
        print(*map(printable, sentences.lines(found)), sep="\n")
