"""From a line that a person has typed to the attempts that it means."""

from collections.abc import Callable, Sequence

from mudserver.common.errors import printable
from mudserver.game.arguments import require_one
from mudserver.game.commands import Refusal, did_you_mean, either
from mudserver.game.lexicon import MAX_WORDS, Lexicon, words_of
from mudserver.game.rules.book import ANY_WORD, Form
from mudserver.game.rules.naming import Names
from mudserver.game.rules.sight import Player
from mudserver.rules.facts import Arguments
from mudserver.rules.numbers import number

ALL = "all"

Attempt = tuple[Form, Arguments]


def attempts_meant(
    text: str,
    forms: Sequence[Form],
    player: Player,
    names: Names,
    could_work: Callable[[Form, Arguments], bool],
) -> list[Attempt]:
    """Prefer the readings that could work. Only `all` means more than one attempt."""
    words = words_of(text)
    lexicon = names.lexicon(player, [it for it in words[:MAX_WORDS] if number(it) is not None])
    if words[:1] == [ALL] and (singles := [form for form in forms if len(form.kinds) == 1]):
        things = lexicon.meanings(words[1:])[1] if words[1:] else lexicon.words
        if each := [it for it in things if could_work(singles[0], (it,))]:
            return [(singles[0], (it,)) for it in each]
        raise Refusal("not_found", f"There is nothing to {forms[0].verb}.")
    readings = [(form, it) for form in forms for it in lexicon.readings(words, len(form.kinds))]
    readings = readings or _completed(words, forms, player, names, lexicon)
    if not readings:
        raise _puzzled(words, forms, lexicon)
    swapped = [(form, it[::-1]) for form, it in readings if len(it) == 2]  # as in `give cat bun`
    working = [it for it in readings if could_work(*it)] or [
        it for it in swapped if could_work(*it)
    ]
    require_one(map(names.the, arguments) for _, arguments in working)
    return (working or sorted(readings + swapped, key=lambda it: _misfits(it, player)))[:1]


def usage_of(form: Form) -> str:
    return " ".join([form.verb, *("WORD" if it == ANY_WORD else it.upper() for it in form.kinds)])


def _completed(
    words: list[str], forms: Sequence[Form], player: Player, names: Names, lexicon: Lexicon
) -> list[Attempt]:
    """Supply the last argument, where the player senses only one sort of candidate for it."""
    found = []
    for form in (form for form in forms if form.kinds):
        sensed = [
            it[0] for name, it in player.senses.open if name == form.kinds[-1] and len(it) == 1
        ]
        if len({*map(names.title, sensed)}) == 1:
            firsts = lexicon.readings(words, len(form.kinds) - 1)
            found += [(form, (*first, last)) for first in firsts for last in sensed]
    return found


def _misfits(attempt: Attempt, player: Player) -> int:
    form, arguments = attempt
    pairs = zip(form.kinds, arguments, strict=True)
    return sum((kind, (word,)) not in player.senses.open for kind, word in pairs)


def _puzzled(words: list[str], forms: Sequence[Form], lexicon: Lexicon) -> Refusal:
    for word in words[:MAX_WORDS] if any(form.kinds for form in forms) else ():
        if word not in lexicon.fillers and not lexicon.meanings([word])[1]:
            known = sorted(it for each in lexicon.words.values() for it in each if it.isalpha())
            return Refusal(
                "not_found", f"You see no {printable(word)} here.{did_you_mean(word, known)}"
            )
    return Refusal("usage", f"Type {either(f'`{usage_of(form)}`' for form in forms)}.")
