"""From logs to rules: each verb is learned from a sample, and each rule counted on everything."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from mudserver.common.errors import UserError
from mudserver.rules.rule import Rule
from review.core.options import Reading
from review.core.stream import Mask, Stream
from review.foresight.rules.conditions import Search
from review.foresight.rules.drafts import Draft
from review.foresight.rules.features import frame_of
from review.foresight.rules.frame import sample
from review.foresight.rules.history import History
from review.foresight.rules.later import Suggested, later_drafts
from review.foresight.rules.matching import PLAYER, PRIME, Literal, Rows, attempts_like
from review.foresight.rules.ranking import DIFFERENCE, Placed, is_essential, ranked, sections
from review.foresight.rules.selection import selected
from review.foresight.rules.verb import VerbLearner
from review.foresight.rules.writing import rules_of
from review.sources.data import Data, stream_of

FEW_OTHERS = 300  # attempts of a narrower form, which show a wider one what to leave out


class _Form(NamedTuple):
    """A verb with the place that the player first has among its arguments, if any."""

    on: Literal
    rows: Rows  # the attempts that match it
    exact: Mask  # those of no narrower form, since a variable matches the player too
    commands: Mask  # those of `exact` that are the player's commands


def rules(*data: Data, about: str | None = None) -> list[Rule]:
    """Learn what attempts lead to, from logs' names, streams or lists of percepts.

    Return the rules, the most useful first, or only those that have the word `about`.
    """
    if not data:
        raise UserError("give a log to learn from")
    learned = learn_rules([stream_of(each, Reading()) for each in data])
    return [rule for rule in learned if about is None or rule.mentions(about)]


def learn_rules(streams: Sequence[Stream]) -> list[Rule]:
    """Return what the attempts in these streams lead to, the most useful rules first."""
    history = History(streams)
    suggested: Suggested = {}
    placed: list[Placed] = []
    # The game's attempts come first, since what commands lead to later comes about through them.
    for form in sorted(_forms(history), key=lambda form: form.commands.any()):
        drafts = _learn(history, form, suggested)
        is_automatic = history.by_others[form.rows.attempts[form.exact]].all()
        for draft, section, worth in sections(drafts, _is_minor(history, form)):
            rule, *plainer = rules_of(draft, drafts)
            if section == DIFFERENCE and rule.chance <= 0.5:  # it only seemed so in the sample
                section = None
            placed.append(Placed(rule, section, worth, is_essential(draft)))
            placed += [Placed(it, None, worth) for it in plainer]
            if section == DIFFERENCE and is_automatic:
                suggested.setdefault(draft.then[0], []).append(draft.conditions)
    return ranked(placed)


def _forms(history: History) -> Iterator[_Form]:
    for relation in history.attempts:
        places = np.column_stack([relation.words == PLAYER, np.ones(len(relation.start))]).argmax(1)
        for place in np.unique(places).tolist():
            args = (PLAYER if at == place else -1 - at for at in range(relation.arity))
            on = Literal(relation, tuple(args))
            rows, exact = attempts_like(on), (places == place)[on.fitting()]
            yield _Form(on, rows, exact, exact & history.commands[rows.attempts])


def _learn(history: History, form: _Form, suggested: Suggested) -> list[Draft]:
    on, rows, exact, commands = form
    chosen = _sample(history, rows, exact, history.batch)
    chosen |= _sample(history, rows, ~exact, max(FEW_OTHERS, int(chosen.sum())))
    search = Search(frame_of(history, on, rows[chosen]))
    drafts = selected(VerbLearner(search, ~exact[chosen]).learn())
    if commands.any():
        # A command that changes nothing has failed, if others do change something.
        effective = commands & history.changing[rows.attempts]
        drafts += later_drafts(search, rows[effective if effective.any() else commands], suggested)
    return drafts


def _is_minor(history: History, form: _Form) -> bool:
    """Say whether a narrower form has most of its attempts, or only another changes anything."""
    verb = form.on.relation
    namesakes = [it for it in history.attempts if it.name == verb.name]
    effective = [it for it in namesakes if history.changing[it.start].any()]
    return bool(form.exact.mean() < 0.5 or (effective and verb not in effective))


def _sample(history: History, rows: Rows, among: Mask, size: int) -> Mask:
    """Choose about so many rows, and the first with each outcome, so that rare ones are kept."""
    if among.sum() <= size:
        return among.copy()
    chosen = sample(np.arange(len(rows)), size / among.sum())
    for relation in history.effects if size > FEW_OTHERS else []:
        at, entries = rows.pairs(Literal(relation, ()))
        outcome = np.zeros(len(at), np.intp)
        for words in (*relation.words[entries].T, *(words[at] for words in rows.words.values())):
            outcome = outcome * PRIME + words * history.vocabulary.lasting[words]
        chosen[np.sort(at[np.unique(outcome, return_index=True)[1]])[: size // 4]] = True
    return chosen & among
