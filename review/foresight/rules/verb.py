"""Learns what one verb does at once, explaining each effect in the most general way that works."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

import numpy as np

from review.core.stream import Mask
from review.foresight.covering import evidence, meeting
from review.foresight.rules.conditions import Conditions, Search, counts, likely
from review.foresight.rules.drafts import Draft
from review.foresight.rules.features import frame_for_each
from review.foresight.rules.frame import Feature, Frame
from review.foresight.rules.history import Relation
from review.foresight.rules.matching import NOTHING, Literal, Rows, mask_of
from review.foresight.rules.tables import table
from review.foresight.rules.templates import NEW, Occurrences

FEW_TEMPLATES, NEARLY_ALL = 3, 0.97
SURE_BITS = 16  # of evidence, for a new thing to be expected at an entry of a table


class Verb:
    def __init__(self, frame: Frame) -> None:
        self.frame, self.search = frame, Search(frame)
        found = (Occurrences.of(frame, relation) for relation in frame.history.effects)
        self.effects = sorted(filter(len, found), key=len, reverse=True)
        self.left = {effect: np.ones(len(effect), np.bool_) for effect in self.effects}
        self.drafts: list[Draft] = []
        self.sensation = {(it.name, it.arity): it for it in frame.history.sensations}
        self.ends = [
            (template, effect.examples(fits))
            for effect in self.effects
            if effect.relation.kind == "-"
            for template, fits in islice(effect.templates(self.left[effect]), FEW_TEMPLATES)
        ]

    def learn(self) -> list[Draft]:
        for effect in self.effects:
            plain = list(islice(effect.templates(self.left[effect], plain=True), FEW_TEMPLATES))
            fitted = sum(fits.sum() for _, fits in plain)
            if fitted >= NEARLY_ALL * len(effect) and not self._one_constant_does(effect, plain):
                for template, fits in plain:
                    self._explain(effect, template, fits)
        self._find_table()
        for effect in self.effects:
            self._for_each(effect)
        # A new thing is known best by its kind, which is the shortest sensation of it.
        for effect in sorted(
            self.effects, key=lambda it: it.relation.arity * any(map(np.any, it.new))
        ):
            for template, fits in effect.templates(self.left[effect]):
                self._explain(effect, template, fits)
        return self.drafts

    def _one_constant_does(self, effect: Occurrences, plain: list[tuple[Literal, Mask]]) -> bool:
        best = next(effect.templates(self.left[effect]), None)
        return best is not None and best[0] != plain[0][0]

    def _explain(self, effect: Occurrences, template: Literal, fresh: Mask) -> None:
        """Draft the rules for a template, of whose occurrences some are not yet explained."""
        self.left[effect] &= ~fresh
        fits = effect.fitting(template)
        positives, unexplained = effect.examples(fits), effect.examples(fresh)
        examples = self.frame.defined(template.args) & ~(positives & ~unexplained)
        if unexplained.bit_count() < 2 < examples.bit_count():
            return
        for conditions, met in self._conditions(template, examples, positives):
            draft = Draft(self.frame, conditions, [template], met, met & positives)
            if NEW in template.args:
                self._describe_new_thing(draft, effect[fits])
            self.drafts.append(draft)
        if NEW in template.args:
            self._forget_new_things(effect[fits], template.args.index(NEW))

    def _conditions(
        self, template: Literal, examples: int, positives: int
    ) -> Iterator[tuple[Conditions, int]]:
        if NEW in template.args and (entries := [draft for draft in self.drafts if draft.entry]):
            whole = counts(examples, positives)
            for entry in entries:
                met = entry.met & examples
                if likely(met, positives) and evidence(*counts(met, positives), *whole) > SURE_BITS:
                    yield entry.conditions, met
            if not likely(examples, positives):
                yield {}, examples
                return
        # An effect that comes just when another does has the same conditions.
        for drafts in self._by_effect():
            hits = sum(draft.hits for draft in drafts[:1])
            for draft in drafts:
                hits |= draft.hits
            if hits == positives & examples and all(not d.met & ~examples for d in drafts):
                yield from ((draft.conditions, draft.met) for draft in drafts)
                return
        yield from self.search.cover(
            examples, positives, self._hints(self.frame, template, positives)
        )

    def _by_effect(self) -> list[list[Draft]]:
        groups: dict[Literal, list[Draft]] = {}
        for draft in self.drafts:
            if draft.frame is self.frame and not draft.entry:
                groups.setdefault(draft.then[0], []).append(draft)
        return list(groups.values())

    def _hints(self, frame: Frame, template: Literal, positives: int) -> set[tuple[Feature, bool]]:
        """Only what is open can end, and only what is not can begin."""
        expected = [(template, template.relation.kind == "-")] * (template.relation.kind != "E")
        if frame is self.frame:
            expected += [(ended, True) for ended, rows in self.ends if not positives & ~rows]
        wanted = {(it.relation.name, it.args): holds for it, holds in expected}
        hints = set()
        for feature in frame.columns:
            literal = feature.holds or feature.absent
            if literal and (holds := wanted.get((literal.relation.name, literal.args))) is not None:
                hints.add((feature, holds == bool(feature.holds)))
        return hints

    def _describe_new_thing(self, draft: Draft, found: Occurrences) -> None:
        """Add the other effects that always name the same new thing."""
        frame, hit = self.frame, mask_of(draft.hits, len(self.frame.rows))
        thing, words = next(frame.variables), np.full(len(frame.rows), NOTHING)
        words[found.rows] = found.words[draft.then[0].args.index(NEW)]
        words[~hit] = NOTHING
        rows = Rows(frame.rows.attempts, frame.rows.words | {thing: words})
        wider = replace(frame, rows=rows, needs=frame.needs | {thing: ()})
        draft.then = [draft.then[0].replaced({NEW: thing})]
        for effect in self.effects:
            if len(effect) < hit.sum() or not effect.words:
                continue
            naming = np.any([column == words[effect.rows] for column in effect.words], axis=0)
            about = replace(effect[naming], frame=wider)
            for template, fits in islice(
                about.templates(np.ones(len(about), np.bool_)), FEW_TEMPLATES
            ):
                always = about.examples(fits) == draft.hits and NEW not in template.args
                if always and thing in template.args and template not in draft.then:
                    draft.then.append(template)

    def _forget_new_things(self, found: Occurrences, at: int) -> None:
        """Whatever else is said of these things needs no rule of its own."""
        size = len(self.frame.rows)
        things = np.sort(found.words[at] * size + found.rows)
        for effect in self.effects:
            for words, new in zip(effect.words, effect.new, strict=True):
                chosen = np.flatnonzero(new & self.left[effect])
                keys = words[chosen] * size + effect.rows[chosen]
                known = things[np.searchsorted(things, keys) % len(things)] == keys
                self.left[effect][chosen[known]] = False

    def _find_table(self) -> None:
        for ended, _ in self.ends:
            for effect in self.effects:
                relation = effect.relation
                if (relation.kind, relation.name, relation.arity) == (
                    "+",
                    ended.relation.name,
                    len(ended.args),
                ):
                    if entries := table(self.search, ended, effect, self.left[effect]):
                        self._fill(entries)

    def _fill(self, entries: list[Draft]) -> None:
        """Give a table's entries every effect that depends on the entry alone."""
        self.drafts += entries
        history = self.frame.history
        entry_of = np.full(len(self.frame.rows), NOTHING)
        known = history.lasting.copy()
        for number, entry in enumerate(entries):
            entry_of[mask_of(entry.hits, len(entry_of))] = number
            fixed = [feature.same[1] for feature in entry.conditions if feature.same]
            known[[word for word in (*entry.then[0].args, *fixed) if word >= 0]] = True
        sizes = np.bincount(entry_of[entry_of >= 0], minlength=len(entries))
        for effect in self.effects:
            chosen = self.left[effect] & (entry_of[effect.rows] >= 0)
            for words in effect.words:
                chosen &= known[words]
            at = np.flatnonzero(chosen)
            if not len(at):
                continue
            percept = np.zeros(len(at), np.intp)
            for words in effect.words:
                percept = np.unique(percept * len(known) + words[at], return_inverse=True)[1]
            cells, first, cell_of, times = np.unique(
                percept * len(entries) + entry_of[effect.rows[at]],
                return_index=True,
                return_inverse=True,
                return_counts=True,
            )
            percept, number = np.divmod(cells, len(entries))
            # A percept is settled by the entry if, wherever it comes at all, it always does.
            came, tried = np.bincount(percept, times), np.bincount(percept, sizes[number])
            repeated = np.bincount(percept, times - 1) > 1
            usual = came.sum() >= NEARLY_ALL * tried.sum()
            settled = ((came >= NEARLY_ALL * tried) & (repeated | usual))[percept] | (times >= 20)
            settled &= times == sizes[number]
            self.left[effect][at[settled[cell_of]]] = False
            for cell in np.flatnonzero(settled):
                entry = entries[number[cell]]
                words = effect.relation.words[effect.entries[at[first[cell]]]].tolist()
                entry.then.append(Literal(effect.relation, tuple(words)))
            for template in dict.fromkeys(e.then[0] for e in entries):
                if template.relation is effect.relation:
                    self.left[effect] &= ~effect.fitting(template)

    def _for_each(self, effect: Occurrences) -> None:
        """Explain effects on things that no term names, such as everything in a lift."""
        left = self.left[effect].copy()
        for new in effect.new:
            left &= ~new
        if left.sum() < 2:
            return
        relation: Relation = effect.relation
        ended = (
            self.sensation.get((relation.name, relation.arity)) if relation.kind == "-" else None
        )
        _, simplest = next(effect.templates(left), (None, left[:0]))
        if simplest.sum() == left.sum() and not (ended and len(effect) < 20):
            return
        anchor = effect.anchor(left, ended)
        if not anchor or not self.frame.free(anchor):
            return
        frame, _ = frame_for_each(self.frame, anchor)
        found = Occurrences.of(frame, relation)
        search, drafts, explained = Search(frame), [], 0
        unexplained = np.isin(found.entries, effect.entries[left])
        size = len(np.unique(found.entries[unexplained]))
        own = np.zeros(len(found), np.bool_)
        for variable in frame.needs.keys() - self.frame.needs.keys():
            for at in range(relation.arity):
                own |= found.fit(at, variable)
        for template, _ in islice(found.templates(unexplained & own), FEW_TEMPLATES):
            fits = found.fitting(template)
            if NEW in template.args or not (fits & unexplained).any():
                continue
            positives = found.examples(fits)
            hints = self._hints(frame, template, positives)
            for conditions, met in search.cover(frame.defined(template.args), positives, hints):
                drafts.append(Draft(frame, conditions, [template], met, met & positives))
                if drafts[-1].likely:
                    done = found.entries[fits & mask_of(met, len(frame.rows))[found.rows]]
                    unexplained &= ~np.isin(found.entries, done)
            unexplained &= ~np.isin(found.entries, found.entries[fits]) | ~own
        explained = size - len(np.unique(found.entries[unexplained]))
        if ended or relation.kind == "E" or any(draft.likely for draft in drafts):
            self.drafts += drafts
            self.left[effect] &= ~left
