"""`review rules`: what each attempt in some logs leads to."""

from json import dumps

from mudserver.common.command_line import Files
from mudserver.common.errors import printable
from review.commands.shared import Flag


def rules(
    files: Files,
    /,
    *,
    about: str | None = None,
    all: Flag = False,
    json: Flag = False,
) -> None:
    """Say what attempts lead to, as rules with their chances.

    Args:
        files: The logs to learn from.
        about: Show every rule that has this word, such as a verb, a kind of thing or a place.
        all: Show every rule, and not only the most useful.
        json: Print every rule as one JSON object, in place of the table.
    """
    from rich.console import Console

    from review.foresight.rules import most_useful, page
    from review.foresight.rules import rules as learn

    learned = learn(*files)
    chosen = [rule for rule in learned if about is None or rule.mentions(about)]
    if json:
        plain = [rule.as_json() for rule in chosen if rule.is_plain]
        qualified = [rule.as_json() for rule in chosen if not rule.is_plain]
        print(dumps({"rules": plain, "qualified": qualified}, separators=(",", ":")))
        return
    console = Console(markup=False, emoji=False, highlight=False, soft_wrap=True)
    shown = chosen if all or about is not None else most_useful(chosen) or chosen
    width = console.width if console.is_terminal else None
    for line, is_heading in page.lines(shown, width, brief=not all):
        console.print(line, style="bold" if is_heading else None)
    if not learned:
        console.print("No rules: nothing came of these attempts often enough to tell.")
    elif not shown:
        console.print(printable(f"None of the {len(learned):,} rules has the word {about!r}."))
    else:
        more = "; --all or --about WORD shows more" * (len(shown) < len(chosen))
        console.print(f"\n{len(shown):,} of {len(learned):,} rules{more}.", style="dim")
