"""`review rules`: how the world of some logs works."""

import sys
from json import dumps
from typing import TYPE_CHECKING, Any

from mudserver.common.command_line import Files
from mudserver.common.errors import UserError, printable
from review.commands.shared import Flag, read_logs

if TYPE_CHECKING:
    from mudserver.rules.rule import Rule
    from review.worldmodel.rulebook import Rulebook


def rules(
    files: Files,
    /,
    *,
    about: str | None = None,
    all: Flag = False,
    test: Files | None = None,
    pddl: Flag = False,
    json: Flag = False,
) -> None:
    """Say how a world works, as rules with their chances.

    Args:
        files: The logs to learn from.
        about: Show every rule that has this word, such as a verb, a kind of thing or a place.
        all: Show every rule, and not only the most useful.
        test: Score the rules on this other log, in place of showing them. Repeat it for more.
        pddl: Print the rules as a PDDL domain.
        json: Print every rule as one JSON object, in place of the table.
    """
    from review.worldmodel import page
    from review.worldmodel.domain import as_pddl
    from review.worldmodel.learning import learn
    from review.worldmodel.scoring import scores, summary
    from review.worldmodel.steps import steps_of

    if pddl and (json or test or all or about is not None):
        raise UserError("--pddl prints a whole domain, so it goes with no other option")
    streams, tests = read_logs(files), read_logs(test)
    book = learn(streams, is_to_print=not (pddl or json or tests))
    if pddl:
        headers = [header for stream in streams for header in stream.headers]
        text, omissions = as_pddl(book, steps_of(streams), headers)
        print(text, end="")
        for line in omissions:
            print(printable(f"not in the domain: {line}"), file=sys.stderr)
        return
    found = scores(book, steps_of(tests)) if tests else []
    if tests and not found:
        raise UserError(f"no commands of the player's in {', '.join(it.source for it in tests)}")
    if json:
        print(
            dumps(
                _as_json(book, about) | ({"test": summary(found)} if tests else {}),
                separators=(",", ":"),
            )
        )
    elif tests:
        print(*page.score_lines(found), sep="\n")
    else:
        _show(book, about, all)


def _about(rules: "list[Rule]", word: str | None) -> "list[Rule]":
    return [rule for rule in rules if word is None or rule.mentions(word)]


def _as_json(book: "Rulebook", about: str | None) -> dict[str, Any]:
    chosen = _about(book.of_attempts(), about)
    return {
        "rules": [rule.as_json() for rule in chosen if rule.is_plain],
        "qualified": [rule.as_json() for rule in chosen if not rule.is_plain],
        "by_themselves": [rule.as_json() for rule in _about(book.by_themselves, about)],
        "changes": [
            it.as_json() for it in book.changes if about is None or it.rule.mentions(about)
        ],
    }


def _show(book: "Rulebook", about: str | None, everything: bool) -> None:
    from rich.console import Console

    from review.worldmodel import page
    from review.worldmodel.rulebook import printed

    console = Console(markup=False, emoji=False, highlight=False, soft_wrap=True)
    learned = printed(book.everything(), brief=not everything)
    chosen = _about(learned, about)
    shown = (
        chosen if everything or about is not None else [it for it in chosen if it.section] or chosen
    )
    changes = [it for it in book.changes if about is None or it.rule.mentions(about)]
    width = console.width if console.is_terminal else None
    for line, is_heading in page.lines(shown, width, not everything, changes):
        console.print(line, style="bold" if is_heading else None)
    if not learned:
        console.print("No rules: nothing came of these attempts often enough to tell.")
    elif not shown:
        console.print(printable(f"None of the {len(learned):,} rules has the word {about!r}."))
    else:
        more = "; --all or --about WORD shows more" * (len(shown) < len(chosen))
        console.print(f"\n{len(shown):,} of {len(learned):,} rules{more}.", style="dim")
