"""Rules for what happens after a time: respawning, decay, an ambush, a seed that sprouts."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

import numpy as np

from mudserver.rules.numbers import number
from mudserver.rules.rule import Rule
from review.worldmodel.change import Change, change_point
from review.worldmodel.conditions import Condition, Conditions, Conjunction
from review.worldmodel.covering import cover
from review.worldmodel.delays import PRECISION, Delay, fit, rounded_out
from review.worldmodel.effects import Effects, Template
from review.worldmodel.experience import Example
from review.worldmodel.operators import Outcome
from review.worldmodel.outcomes import SURE, Draft, drafts, partition
from review.worldmodel.rows import Rows, members, rows_where, share, union
from review.worldmodel.scene import USED_UP
from review.worldmodel.setting import Setting
from review.worldmodel.table import EVENT, Literal, Table
from review.worldmodel.verbs import attempt_pattern
from review.worldmodel.waits import Cue, is_stay
from review.worldmodel.writing import Writer, joined, substituted, tidied

LEAST_TIMES = 3
LEAST_BITS = 12
LEAST_CHANCE = 0.8
MOST_SORTS = 24  # of happening, after one cue


class Timer(NamedTuple):
    cue: Cue
    rules: list[Rule]  # the first has what always comes, and the others what comes in some cases
    bits: float
    endings: set[Hashable]  # the happenings that it explains
    sort: frozenset[tuple[str, str]]  # what they are like
    change: Change | None


def timers(waits: Iterable[tuple[Cue, list[Example]]], setting: Setting) -> list[Timer]:
    """Put each sort of happening down to the cue that times it best."""
    found = [
        timer
        for cue, examples in waits
        if _is_promising(examples)
        for timer in _Cue(cue, examples, setting).timers()
    ]
    explained, cues, kept = set[Hashable](), dict[object, Cue](), set[int]()
    for at, timer in sorted(enumerate(found), key=lambda it: -it[1].bits):
        is_new = 2 * len(timer.endings & explained) <= len(timer.endings)
        if is_new and cues.setdefault(timer.sort, timer.cue) == timer.cue:
            kept.add(at)
            explained |= timer.endings
    return [found[at] for at in sorted(kept)]


def _is_promising(examples: Sequence[Example]) -> bool:
    """Say whether like happenings have had like delays, before any conditions are looked for."""
    alike = defaultdict[object, list[tuple[float, float]]](list)
    for it in examples:
        if it.ending:
            changes = frozenset(name for kind, (name, _) in it.effects if kind != "E")
            for sort in None, changes, it.args:
                alike[sort].append((it.least, it.most))
    enough = (np.array(it).T for it in alike.values() if len(it) >= LEAST_TIMES)
    return any(fit(*it).bits > LEAST_BITS / 2 for it in enough)


def _is_event(condition: Condition) -> bool:
    return condition.literal.name.startswith(EVENT)


class _Cue:
    def __init__(self, cue: Cue, examples: Sequence[Example], setting: Setting) -> None:
        self.cue = cue
        self.sort, self.shape = cue
        self.least, self.most = np.array([(it.least, it.most) for it in examples]).T
        self.ended = rows_where(it.ending for it in examples)
        self.seen = self.ended & rows_where(self.least == self.most)
        self.table = Table(examples, self.ended, setting.scene, depth=1)
        self.conditions, self.writer = Conditions(self.table), Writer(self.table)

    def timers(self) -> Iterator[Timer]:
        """Sort the happenings by their changes, since out of sight no event is perceived."""
        told = Effects(self.table, self.ended).rows
        changes = {it: rows for it, rows in told.items() if it.kind != "E"}
        # A new thing of another happening may have come by chance, so it parts nothing.
        beside = rows_where(it.has_births for it in self.table.examples)
        births = {it: rows for it, rows in changes.items() if it.makes and not rows & ~beside}
        changes = {it: rows for it, rows in changes.items() if it not in births}
        sorts = partition(self.ended, changes)
        for came in sorts:
            sorts[came] += tuple(it for it, rows in births.items() if share(rows, came) >= SURE)
        sorts |= partition(self.ended & ~union(sorts), told)
        for came in sorted(sorts, key=int.bit_count, reverse=True)[:MOST_SORTS]:
            found = [*self._timers_of(came, sorts[came])]
            # Like facts may have timers of their own, as two doors do.
            yield from found or (
                it for rows in self._facts() for it in self._timers_of(came & rows, sorts[came])
            )

    def _facts(self) -> list[Rows]:
        """Return the rows of each of the cue's facts, if it has a few that last."""
        rows = defaultdict[tuple[str, ...], Rows](int)
        for row, example in enumerate(self.table.examples):
            if self.table.constants.issuperset(example.args):
                rows[example.args] |= 1 << row
        return [*rows.values()] if 1 < len(rows) <= MOST_SORTS else []

    def _timers_of(self, came: Rows, then: tuple[Template, ...]) -> Iterator[Timer]:
        if came.bit_count() < LEAST_TIMES:
            return
        table, (current, changed) = self.table, self._since_any_change(came)
        current &= table.defined(term for it in then for term in it.terms)
        came &= current
        if not came & self.seen and not any(it.makes or it.name == USED_UP for it in then):
            return  # a state that was never seen to change may have passed through others
        timed = 0
        for case in self._cases(came, current, then):
            met = self.conditions.meeting(case, current)
            if (met & came).bit_count() < LEAST_TIMES:
                continue
            delay = self._fit(met & (came | ~self.ended))
            hits, judged = self._record(came, met, delay)
            if self._is_credible(delay, case, hits) and self._is_usual(hits, judged):
                timed |= met
                rules = [*self._rules(Draft(case, (), judged, hits), delay)]
                endings = {table.examples[row].ending for row in members(hits)}
                change = Change(changed.index, changed.t, rules[0], True) if changed else None
                yield Timer(
                    self.cue, rules, delay.bits, endings, frozenset(it[:2] for it in then), change
                )
        if timed:  # the same change may come in other cases, after other delays
            yield from self._timers_of(came & ~timed, then)

    def _cases(self, came: Rows, rows: Rows, then: tuple[Template, ...]) -> Iterator[Conjunction]:
        """Yield the conditions under which the cue does set it going."""
        hits, judged = self._record(came, rows, self._fit(came)) if came else (0, 0)
        if hits.bit_count() < LEAST_TIMES:
            return
        always = self._always(hits, self.sort == "lacking" and any(it.makes for it in then))
        judged = self.conditions.meeting(always, judged)
        is_plain = self.sort == "clock" or self.table.weight(
            hits & judged
        ) >= SURE * self.table.weight(judged)
        rules = [()] if is_plain else cover(self.conditions, judged, hits).rules
        is_partial = share(self.conditions.meeting(rules[0], judged), hits) < SURE
        # Better one rule that mostly holds, than one for each part that has no exception.
        for rule in [()] if is_partial and self._is_usual(hits & judged, judged) else rules:
            for case in self._by_kind((*always, *rule), came):
                yield from self._by_value(case, came)

    def _by_value(self, case: Conjunction, came: Rows) -> list[Conjunction]:
        """Each value of a state, such as each degree of health, has a delay of its own."""
        table, last = self.table, self.table.arity - 1
        met = self.conditions.meeting(case, came)
        values = (
            [it for it, rows in table.terms[last].values.items() if rows & met] if last > 0 else []
        )
        if not values or any(
            it in table.subjects or it in table.places or number(it) is not None for it in values
        ):
            return [case]
        equalities = (Condition("compare", Literal("=", (last, it))) for it in values)
        return [(*case, it) for it in equalities if it in self.conditions.rows] or [case]

    def _always(self, hits: Rows, needs_event: bool) -> Conjunction:
        """Be cautious: keep the words that it has always had, and an event that always began it."""
        rows, common = self.conditions.rows, self.conditions.common_to(hits)
        words = [it for it in common if it.literal.name == "=" and it.literal.constants]
        met = self.conditions.meeting(words, self.table.all)
        events = (it for it in self.conditions.listed if _is_event(it) and 0 in it.literal.terms)
        usual = (it for it in events if share(rows[it], hits) >= SURE)
        return *words, *islice(
            (it for it in usual if needs_event or share(rows[it], met) < SURE), 1
        )

    def _by_kind(self, case: Conjunction, came: Rows) -> list[Conjunction]:
        """Claim nothing for kinds that were never waited for, unless most kinds have done it."""
        met, rows = self.conditions.meeting(case, self.table.all), self.conditions.rows
        kinds = (
            [it for it in self.conditions.kinds(0) if rows[it] & met] if self.table.arity else []
        )
        shown = [it for it in kinds if rows[it] & met & came]
        if (
            2 * len(shown) > len(kinds)
            or share(union(map(rows.__getitem__, shown)), met & came) < SURE
        ):
            return [case]
        return [
            (kind, *(it for it in case if rows[kind] & ~rows[it] or _is_event(it)))
            for kind in shown
        ]

    def _is_usual(self, hits: Rows, judged: Rows) -> bool:
        return self.table.weight(hits) >= LEAST_CHANCE * self.table.weight(judged)

    def _is_credible(self, delay: Delay, case: Conjunction, hits: Rows) -> bool:
        """Where no word ties a cue to a happening, only a steady delay can."""
        arity = self.table.arity
        is_tied = (arity and not is_stay(self.cue)) or self.sort in ("holding", "lacking")
        if not is_tied and 2 * delay.least < delay.most:
            return False
        is_steady = delay.least == delay.most  # or else it takes more to show the range
        if (hits & self.seen if is_steady else hits).bit_count() < LEAST_TIMES * (2 - is_steady):
            return False
        far = (it for it in case if min(it.literal.terms, default=arity) >= arity)
        return delay.bits > LEAST_BITS + sum(map(self.conditions.price.__getitem__, far))

    def _since_any_change(self, came: Rows) -> tuple[Rows, Example | None]:
        """Return the rows since the delay last moved wholly away from where it was."""
        middles = ((self.least + self.most) / 2)[[*members(came)]]
        tenths = np.unique(np.quantile(middles, (0.1, 0.3, 0.5, 0.7, 0.9)))
        for bound in np.outer(tenths, (1 - PRECISION, 1 + PRECISION)).flat:
            longer, shorter = rows_where(self.least > bound), rows_where(self.most < bound)
            if found := change_point(came & (longer | shorter), longer):
                return self.table.all >> found[0] << found[0], self.table.examples[found[0]]
        return self.table.all, None

    def _fit(self, rows: Rows) -> Delay:
        at = [*members(rows)]
        return fit(self.least[at], self.most[at])

    def _record(self, came: Rows, rows: Rows, delay: Delay) -> tuple[Rows, Rows]:
        """Return the waits that bear out a delay, and all that were long enough to tell."""
        least, most = rounded_out(delay.least, delay.most)
        outside = rows_where((self.least > most + 1e-3) | (self.most < least - 1e-3))
        if self.sort == "command":  # given again just when due, and so after any timer's turn
            outside |= ~self.ended & rows_where(self.least > most - 1e-3)
        return came & rows & ~outside, rows & (came | self.seen | outside)

    def _rules(self, draft: Draft, delay: Delay) -> Iterator[Rule]:
        least, most = rounded_out(delay.least, delay.most)
        hits, seen = draft.hits, draft.hits & self.seen
        events = Effects(self.table, seen)
        events.rows = {it: rows for it, rows in events.rows.items() if it.kind == "E"}
        then = [it for it, rows in events.rows.items() if share(rows, seen) >= SURE]
        changes = Effects(self.table, hits).rows.items()
        then += (it for it, rows in changes if it.kind != "E" and share(rows, hits) >= SURE)
        draft = replace(draft, then=tuple(sorted(then, key=lambda it: "E-+".index(it.kind))))
        rule = joined(self._cue(draft), Outcome.of(self.writer, draft).rule)
        yield self._grounded(replace(rule, after=least, within=most), hits)
        events.rows = {it: rows for it, rows in events.rows.items() if it not in then}
        for extra in drafts(self.conditions, events, seen, lambda sign: 0):
            if extra.hits == extra.met and extra.conditions and not extra.given:
                more = joined(rule, Outcome.of(self.writer, extra).rule)
                yield self._grounded(replace(more, after=least, within=most), extra.hits)

    def _cue(self, draft: Draft) -> Rule:
        """Write what sets the timer going, with whatever else it takes to bind the arguments."""
        pattern, common = attempt_pattern(self.shape), self.conditions.common_to(draft.hits)
        holding = [it for it in common if it.form == "when" and not _is_event(it)]
        if self.sort == "holding" or is_stay(self.cue):
            return Rule(when=(pattern[1:],))
        if self.sort in ("command", "clock"):
            return Rule(on=pattern * (self.sort == "command"))
        made = [it.name for it in draft.then if it.makes and it.kind == "+" and len(it.slots) == 1]
        if self.sort == "lacking" and made:  # a thing has gone, and one of its kind takes its place
            if not any(map(_is_event, draft.conditions)):
                return Rule(unless=((made[0], "?gone"),), remembers=True)
            kinds = [it for it in holding if it.literal in [Literal(name, (0,)) for name in made]]
            return joined(self.writer.rule(kinds[:1]), Rule(when=(pattern[1:],)))
        bound = {term for it in draft.conditions if it.form == "when" for term in it.literal.terms}
        unbound = (
            at
            for at in range(self.table.arity)
            if at not in bound and not self._only_word(at, draft.hits)
        )
        binders = (next((it for it in holding if at in it.literal.terms), None) for at in unbound)
        return replace(
            self.writer.rule(filter(None, binders)),
            unless=(pattern[1:],) * (self.sort == "lacking"),
        )

    def _only_word(self, argument: int, rows: Rows) -> str | None:
        word = self.table.examples[next(members(rows))].args[argument]
        is_only = not rows & ~self.table.terms[argument].values.get(word, 0)
        return word if is_only and word in self.table.constants else None

    def _grounded(self, rule: Rule, hits: Rows) -> Rule:
        """An argument that has always been one word is not taken to be any."""
        words = {name: self._only_word(at, hits) for at, name in enumerate(self.writer.arguments)}
        return tidied(substituted(rule, {name: word for name, word in words.items() if word}))
