"""From streams to rules: each verb is learned from a sample, and each rule counted on everything."""

from collections.abc import Iterator, Sequence

import numpy as np

from review.core.stream import Stream
from review.foresight.rules.drafts import Counter, Draft
from review.foresight.rules.features import frame_of
from review.foresight.rules.frame import sample
from review.foresight.rules.history import PLAYER, History
from review.foresight.rules.matching import Literal, Rows, attempts_like
from review.foresight.rules.ranking import ranked
from review.foresight.rules.rule import Rule
from review.foresight.rules.verb import Verb

SETTLED = 20  # examples, after which two contexts that have always agreed are taken as one


def learn_rules(streams: Sequence[Stream]) -> list[Rule]:
    """Return what the attempts in these streams lead to, the most useful rules first."""
    history = History(streams)
    counter = Counter(history, len(streams[0].steps))
    rules = []
    for on in _attempts(history):
        frame = frame_of(history, on, _examples(history, on))
        for draft in _merged(Verb(frame).learn()):
            if draft.likely or any(it.relation.kind == "E" for it in draft.then) or draft.entry:
                rules.append(counter.rule(*draft.written()))
    return ranked(rules)


def _attempts(history: History) -> Iterator[Literal]:
    """Yield a pattern for each verb, and for each place that the player first has in it."""
    for relation in history.attempts:
        is_player = np.column_stack([relation.words == PLAYER, np.ones(len(relation.start))])
        for place in np.unique(is_player.argmax(axis=1)).tolist():
            args = (PLAYER if at == place else -1 - at for at in range(relation.arity))
            yield Literal(relation, tuple(args))


def _examples(history: History, on: Literal) -> Rows:
    """Return the attempts to learn from. A sample also has the first of each rare outcome."""
    rows = attempts_like(on)
    if len(rows) <= history.batch:
        return rows
    chosen = sample(np.arange(len(rows)), history.batch / len(rows))
    for relation in history.effects:
        at, entries = rows.pairs(Literal(relation, ()))
        outcome = np.zeros(len(at), np.intp)
        for words in (*relation.words[entries].T, *(words[at] for words in rows.words.values())):
            outcome = outcome * 1_000_003 + words * history.lasting[words]
        chosen[at[np.unique(outcome, return_index=True)[1][: history.batch // 4]]] = True
    return rows[chosen]


def _merged(drafts: list[Draft]) -> list[Draft]:
    """Join the effects that come together under the same conditions."""
    merged: dict[object, Draft] = {}
    for draft in drafts:
        context = draft.written()[0]
        settled = draft.met.bit_count() >= SETTLED and draft.frame.anchors == ()
        same = (
            frozenset(draft.conditions.items())
            if settled
            else (context.on, *map(frozenset, context[1:]))
        )
        kept = merged.setdefault((same, draft.frame, draft.met, draft.hits), draft)
        if kept is not draft:
            kept.then += draft.then
    return list(merged.values())
