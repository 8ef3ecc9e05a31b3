"""An operator: one way in which a verb works, with its precondition and its outcomes."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from itertools import chain
from typing import NamedTuple

from mudserver.percepts.pattern import SELF
from mudserver.rules.matching import bound_by, variables_in
from mudserver.rules.rule import Rule, Words, is_whole_thing
from review.worldmodel.outcomes import SURE, Draft
from review.worldmodel.preconditions import Bounds
from review.worldmodel.rows import members, share, union
from review.worldmodel.writing import Writer, joined


class Outcome(NamedTuple):
    rule: Rule  # its own conditions and effects, in its operator's variables
    draft: Draft
    is_on_several: bool = False  # then its draft is of a table with a row for each thing

    @classmethod
    def of(cls, writer: Writer, draft: Draft) -> "Outcome":
        """Write a draft as a rule, with its record in the sample."""
        table, rule = writer.table, writer.rule(draft.conditions, draft.then, draft.given)
        first, exception = (
            next((table.examples[row].index for row in members(rows)), None)
            for rows in (draft.hits, draft.met & ~draft.hits)
        )
        hits, support = table.weight(draft.hits), table.weight(draft.met)
        return cls(
            replace(rule, chance=hits / support, support=support, first=first, exception=exception),
            draft,
        )


@dataclass(frozen=True)
class Operator:
    """What lies between its bounds is what the model does not know."""

    cautious: Rule  # with the chance that it then works
    proved: Rule
    outcomes: tuple[Outcome, ...]
    bounds: Bounds

    @property
    def is_told(self) -> bool:
        """Whether some outcome comes of nearly every success."""
        hits = union(it.draft.hits for it in self.outcomes if not it.is_on_several)
        return share(hits, self.bounds.successes) > SURE

    @cached_property
    def usual(self) -> list[Outcome]:
        """The outcomes that come of every success."""
        single = (it for it in self.outcomes if not it.is_on_several)
        return [it for it in single if it.draft.hits == self.bounds.successes]

    @cached_property
    def always(self) -> list[Outcome]:
        """Those, and the ones that are missing only where they would change nothing."""
        bound = {*bound_by(self.merged(self.usual))}
        idle = (it for it in self.outcomes if it.draft.is_unconditional and not it.is_on_several)
        named = (it for it in idle if bound.issuperset(variables_in(chain(*it.rule.then))))
        return self.usual + [it for it in named if it not in self.usual]

    def merged(self, outcomes: Sequence[Outcome]) -> Rule:
        """Return one rule with its conditions and these effects."""
        rule = reduce(joined, (it.rule for it in outcomes if it in self.usual), self.cautious)
        effects = dict.fromkeys(effect for it in outcomes for effect in it.rule.then)
        then = tuple(sorted(effects, key=lambda it: "E-+".index(it[0])))
        return replace(rule, then=then, chance=self.cautious.chance, restates=False)

    @property
    def strips(self) -> Rule:
        """Its conditions, and the facts that it always adds and deletes."""
        rule = self.merged(self.always)
        then = tuple(it for it in rule.then if not is_whole_thing(it))
        # What it uses up is a need, even if another has always implied that.
        usual = self.merged(self.usual).then
        used = (it[1:] for it in then if it[0] == "-" and it in usual)
        return replace(rule, when=tuple(dict.fromkeys((*rule.when, *used))), then=then)

    @property
    def sign(self) -> Words | None:
        """An event that names only the attempt's words, and comes of every success."""
        words = {SELF, *self.cautious.on}
        events = (effect for it in self.usual for effect in it.rule.then if effect[0] == "E")
        return next((it for it in events if words >= {*variables_in(it[2:])}), None)
