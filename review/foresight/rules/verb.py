"""Learns what one verb does at once, explaining each effect in the most general way that works."""

from collections.abc import Iterator
from itertools import chain, islice

from review.core.stream import Mask
from review.foresight.covering import bits_saved
from review.foresight.rules import tables, things
from review.foresight.rules.bitsets import likely, union
from review.foresight.rules.conditions import Search
from review.foresight.rules.drafts import Draft
from review.foresight.rules.features import frame_for_each
from review.foresight.rules.frame import Conditions
from review.foresight.rules.matching import PLAYER, Literal
from review.foresight.rules.templates import FEW, NEW, Occurrences
from review.foresight.rules.universal import anchor_for, for_each

MAX_EFFECTS = 200  # relations that are explained for one verb
MAX_SCANS = 10_000  # of a relation of sensations, for all of a verb's effects on several things
SURE_BITS = 16  # of evidence, for an effect that only sometimes comes to belong to a table's entry
LEAST_CHANCE = 0.25  # and to be worth a rule there


class VerbLearner:
    """`explained` are the rows that belong to a narrower form, and serve only as examples."""

    def __init__(self, search: Search, explained: Mask) -> None:
        self.frame, self.search = search.frame, search
        found = (Occurrences.of(self.frame, relation) for relation in self.frame.history.effects)
        # Past the limit, keep those that come most with this verb and least with others.
        ranked = sorted(filter(len, found), key=lambda it: -(len(it) ** 2) / len(it.relation.start))
        self.effects = sorted(ranked[:MAX_EFFECTS], key=len, reverse=True)
        self.left = {effect: ~explained[effect.rows] for effect in self.effects}
        self.entries: list[Draft] = []
        self.drafts: dict[Literal, list[Draft]] = {}
        self.ends = [
            (template, effect.examples(fits))
            for effect in self.effects
            if effect.relation.kind == "-"
            for template, fits in islice(effect.templates(self.left[effect]), FEW)
        ]

    def learn(self) -> list[Draft]:
        """Explain effects by terms, then by tables, then for each match, and last by constants."""
        for effect in self.effects:
            for template, fits in effect.plainly(self.left[effect]):
                self._explain(effect, template, fits)
        for ended, rows in self.ends:
            self._tabulate(ended, rows)
        drafts = []
        searches: dict[Literal, Search] = {}
        anchors = ((effect, anchor_for(effect, self.left[effect])) for effect in self.effects)
        affordable = MAX_SCANS // max(len(self.frame.history.sensations), 1)
        for effect, anchor in islice(((it, to) for it, to in anchors if to), affordable):
            shape = anchor.replaced(dict.fromkeys(self.frame.free(anchor), NEW))
            if shape not in searches:
                searches[shape] = Search(frame_for_each(self.frame, anchor))
            drafts += for_each(effect, searches[shape], self.left[effect])
        # A new thing is known best by its kind, which is the shortest sensation of it.
        for effect in sorted(self.effects, key=lambda it: it.relation.arity * it.any_new.any()):
            for template, fits in effect.templates(self.left[effect]):
                self._explain(effect, template, fits)
        return [*chain(*self.drafts.values()), *self.entries, *drafts]

    def _tabulate(self, ended: Literal, rows: int) -> None:
        for effect in self.effects:
            if effect.relation.kind == "+" and effect.relation.key == ended.relation.key:
                instead = self.left[effect] & effect.among(rows)
                if entries := tables.table(self.search, ended, effect, instead):
                    self.entries += entries
                    self._take_back(union(entry.came for entry in entries))
                    tables.fill(entries, self.left)

    def _take_back(self, tabulated: int) -> None:
        """Leave to a table the effects that come only with it, unless a short rule has them."""
        effects = {effect.relation: effect for effect in self.effects}
        for template, drafts in list(self.drafts.items()):
            effect = effects[template.relation]
            fits = effect.fitting(template)
            short = len(drafts) == 1 and drafts[0].sure and len(drafts[0].conditions) <= FEW
            if not short and not effect.examples(fits) & ~tabulated:
                self.left[effect] |= fits
                del self.drafts[template]

    def _explain(self, effect: Occurrences, template: Literal, fresh: Mask) -> None:
        """Draft the rules for a template, of whose occurrences some are not yet explained."""
        self.left[effect] &= ~fresh
        self.drafts.setdefault(template, [])
        fits = effect.fitting(template)
        positives, unexplained = effect.examples(fits), effect.examples(fresh)
        # What is already explained counts neither for a condition nor against it.
        examples = self.frame.defined(template.args) & ~(positives ^ unexplained)
        if unexplained.bit_count() < 2 < examples.bit_count():
            return
        found = self._conditions(template, examples, unexplained)
        drafts = [Draft.of(self.frame, conditions, template, positives) for conditions in found]
        drafts = [draft for draft in drafts if not draft.is_coincidence]
        if NEW in template.args:
            events = [its[0] for its in self.drafts.values() if its and its[0].has_event]
            drafts += things.given_an_event(self.search, template, positives, events)
            things.describe(template, drafts, effect[fits], self.left)
        self.drafts[template] += drafts

    def _conditions(self, template: Literal, examples: int, positives: int) -> Iterator[Conditions]:
        # An effect that comes just when another does has the same conditions.
        for drafts in self.drafts.values():
            if union(draft.hits for draft in drafts) == positives:
                copies = [Draft.of(self.frame, it.conditions, template, positives) for it in drafts]
                if all(copy.met == it.met for copy, it in zip(copies, drafts, strict=True)):
                    yield from (draft.conditions for draft in drafts)
                    return
        # What has no term may belong to a place on the map, as a thing that is often there does.
        if all(arg >= PLAYER or arg == NEW for arg in template.args):
            left = examples
            for entry in self.entries:
                met = entry.met & examples
                saved = bits_saved(met, examples, positives)
                if saved > SURE_BITS:
                    left &= ~met
                    if (met & positives).bit_count() >= LEAST_CHANCE * met.bit_count():
                        yield entry.conditions
            if likely(positives, ~left):  # the rest are strays
                return
        background = self.frame.history.background
        ended = [
            it for it, rows in self.ends if not (positives & ~rows or it.relation in background)
        ]
        yield from self.search.cover(examples, positives, self.search.hints(template, ended))
