"""The prose of what happens: a builder's own, or else a plain account."""

import re
from collections.abc import Iterator, Mapping, Sequence

from mudserver.common.errors import UserError, printable
from mudserver.game.commands import either
from mudserver.game.prose import Line, Style, line, listing
from mudserver.game.rules.book import Form
from mudserver.game.rules.mechanics import Firing
from mudserver.game.rules.naming import Names
from mudserver.game.rules.operators import FAIL, JOIN, LEAVE, LOSE, NO_RULE, WIN
from mudserver.game.rules.sight import EVERYONE, Player, View, subject_of
from mudserver.percepts import Percept
from mudserver.percepts.pattern import SELF
from mudserver.rules.numbers import VARIABLE, is_sum, worked_out

FIRST_HINT = line("Type `help` for the verbs, and `look` to look around.", "hint")
MENTION = re.compile(
    rf"\b{SELF}\b|{VARIABLE.pattern}(?:[-+*](?:{VARIABLE.pattern}|\d+(?:\.\d+)?))*"
)
_SENTENCE_ENDS = re.compile(r"""(^|[.!?]["']? +)["']?$""")


def filled(text: str, words: Mapping[str, str], reader: Player, names: Names) -> str:
    """Put names in place of a text's variables, with a capital where a sentence begins."""

    def name(found: re.Match[str]) -> str:
        if is_sum(found[0]):
            try:
                return worked_out(found[0], *(words[it] for it in VARIABLE.findall(found[0])))
            except UserError:  # prose must not stop a game that bots could play
                return found[0]
        word = words[found[0]]
        spelled = "you" if word == reader.id else names.the(word)
        begins = _SENTENCE_ENDS.search(text, 0, found.start())
        return spelled[:1].upper() + spelled[1:] if begins else spelled

    return printable(MENTION.sub(name, text))


def told(firings: Sequence[Firing], reader: Player, before: View, names: Names) -> Iterator[Line]:
    """Yield what a reader is told of each firing, given its view before them."""
    texts: dict[str, Style] = {}
    for operator, binding in firings:
        if not (operator.passage.prose or operator.passage.onlookers):
            continue
        words = dict(zip(operator.variables, binding, strict=True))
        events = [name for _, name, *_ in operator.rule.then]
        style: Style = "good" if WIN in events else "danger" if LOSE in events else "plain"
        if SELF in words:
            is_witness = before is None or words[SELF] in before
            text = operator.passage.onlookers * is_witness
            text = operator.passage.prose if words[SELF] == reader.id else text
        else:
            effects = (
                *operator.events(binding),
                *operator.ends(binding),
                *operator.begins(binding),
            )
            subjects = [*map(subject_of, effects), *(binding[at] for at in operator.used_up)]
            subject = next(iter(subjects), EVERYONE)
            is_witness = before is None or subject in before or reader.sees(subject)
            text = (operator.passage.prose or operator.passage.onlookers) * is_witness
        if text:
            texts[filled(text, words, reader, names)] = style
    return (line(text, style) for text, style in texts.items())


def plainly(
    perceived: Sequence[Percept],
    forms: Mapping[tuple[str, int], Form],
    reader: Player,
    names: Names,
    moved: bool,
) -> Iterator[Line]:
    """Tell of an attempt and its events, for want of a builder's prose."""
    failure = next((it for it in perceived if (it.kind, it.name) == ("E", FAIL)), None)
    for attempt in (it for it in perceived if it.kind == "A"):
        verb, (actor, *arguments) = attempt.name, attempt.args
        things = ["yourself" if it == actor == reader.id else names.the(it) for it in arguments]
        deed = f"{verb} {either(things, 'and')}" if things else verb
        if actor != reader.id:
            text = f"{names.title(actor)} tries to {deed}." * (failure is None)
        elif failure and failure.args[2:] not in ((), (NO_RULE,)):
            text = f"You cannot {deed}: {' '.join(failure.args[2:]).replace('_', ' ')}."
        elif failure:
            text = forms[verb, len(arguments)].command.refusal or f"You cannot {deed}."
        else:
            text = f"You {deed}." * (not moved)
        yield from [line(printable(text))] * bool(text)
    said = {JOIN, LEAVE, FAIL, WIN, LOSE, *(verb for verb, _ in forms)}
    events = (it for it in perceived if it.name not in said)
    yield from listing(((it.name, tuple(map(names.the, it.args))) for it in events), reader.id)


def ending(reader: Player, winners: Sequence[Player], result: int) -> list[Line]:
    if result:
        verdict = line("You have won!", "good") if result > 0 else line("You have lost.", "danger")
    else:
        names = either([winner.name for winner in winners], "and")
        verdict = line(f"{names} {'have' if winners[1:] else 'has'} won.", "good")
    again = f"Your score is {reader.record.points:,}. A new game begins: `look` around."
    return [verdict, line(again, "hint")]
