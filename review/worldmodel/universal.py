"""Learns effects on each of several things, as when all who are in a lift move.

A term that stands for them all becomes one more argument, in a table with a row for each.
"""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from review.worldmodel.conditions import Conditions
from review.worldmodel.effects import Effects
from review.worldmodel.operators import Outcome
from review.worldmodel.outcomes import drafts
from review.worldmodel.rows import Rows, members, union
from review.worldmodel.setting import Setting
from review.worldmodel.steps import Effect, without_player
from review.worldmodel.table import Table, Term
from review.worldmodel.writing import Writer

MOST_ANCHORS = 3
MOST_ROWS = 150  # with such an effect, and as many without


def on_several(writer: Writer, effects: Effects, rows: Rows, setting: Setting) -> Iterator[Outcome]:
    terms = writer.table.terms
    left = {it: its & rows for it, its in effects.unexplained.items() if its & rows}
    for _ in range(MOST_ANCHORS):
        named = {at: _named(it, left) for at, it in enumerate(terms) if not it.is_single}
        if not any(named.values()):
            return
        anchor = max(
            named, key=lambda at: (_size(named[at].values()), -_size(terms[at].values.values()))
        )
        each = _table_of_each(writer.table, terms[anchor], named[anchor], rows, setting)
        its_writer = Writer(each, (writer, anchor))
        for draft in drafts(Conditions(each), Effects(each, each.all), each.all, setting.luck):
            if then := tuple(it for it in draft.then if each.arity - 1 in it.terms):
                # An event that comes just when the effect does says more than any condition.
                events = tuple(it for it in draft.then if it.kind == "E" and it not in then)
                if events and draft.hits != draft.met:
                    draft = replace(
                        draft, conditions=(), given=events[:1], met=draft.hits, rivals=0, coverage=1
                    )
                yield Outcome.of(its_writer, replace(draft, then=then))._replace(is_on_several=True)
        left = {it: rest for it, its in left.items() if (rest := its & ~named[anchor].get(it, 0))}


def _named(term: Term, came: dict[Effect, Rows]) -> dict[Effect, Rows]:
    """Return the occurrences that name one of a term's words."""
    found = (
        (it, its & union(term.values.get(word, 0) for word in without_player(it[1])))
        for it, its in came.items()
    )
    return {effect: rows for effect, rows in found if rows}


def _table_of_each(
    table: Table, term: Term, came: dict[Effect, Rows], rows: Rows, setting: Setting
) -> Table:
    affected, sampled = union(came.values()), 0
    for some in rows & affected, rows & ~affected:
        listed = [*members(some)]
        sampled |= union(1 << row for row in listed[:: len(listed) // MOST_ROWS + 1])
    pairs = [(row, word) for word, its in term.values.items() for row in members(its & sampled)]
    examples = []
    for row, word in sorted(pairs, key=lambda it: it[0]):
        example = table.examples[row]
        own = [
            (kind, fact)
            for kind, fact in example.effects
            if (
                word in named[1]
                if came.get((kind, named := table.renamed(fact)), 0) >> row & 1
                else kind == "E"
            )
        ]
        thing = next(
            it for _, args in example.facts for it in args if table.aliases.get(it, it) == word
        )
        examples.append(replace(example, args=(*example.args, thing), effects=own))
    return Table(examples, (1 << len(examples)) - 1, setting.scene, depth=1)


def _size(sets: Iterable[Rows]) -> int:
    return sum(map(int.bit_count, sets))
