"""What a verb needs, between two bounds: Mitchell's version space (1982).

The cautious bound is what held at every success, less what plainly means nothing: it keeps all
that was true of the arguments, and of the rest only what failures or untried attempts call for.
The other bound is as much of that as the failures prove.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import islice
from typing import NamedTuple

from mudserver.percepts.pattern import SELF
from mudserver.rules.numbers import number
from review.worldmodel.conditions import LUCK, Condition, Conditions, Conjunction
from review.worldmodel.covering import MOST_CONDITIONS, Cover, cover
from review.worldmodel.rows import Rows, evidence, share, union
from review.worldmodel.table import Literal, Match

RARE = 0.25
BENEFIT_OF_DOUBT = 10  # bits, for conditions that leave no failure unexplained
MOST_DENIALS = 2  # unproved, about an argument: more are a roundabout way to list its kinds


class Bounds(NamedTuple):
    cautious: Conjunction
    proved: Conjunction
    telling: Conjunction  # the cautious ones, less those that another has always implied
    successes: Rows


class Trials(NamedTuple):
    successes: Rows
    failures: Rows
    untried: Rows


class Preconditions:
    """`central` are the terms that its effects need, beside the arguments and the place."""

    def __init__(
        self,
        conditions: Conditions,
        trials: Trials,
        central: Collection[int],
        is_eager: bool = False,
    ) -> None:
        self._is_eager = is_eager
        self.conditions, self.trials, self.table = conditions, trials, conditions.table
        self._central = {*range(self.table.near), *central}

    def core(self, successes: Rows) -> list[Condition]:
        """Return all that always held of the arguments, unless it holds of anything anywhere."""
        conditions, table = self.conditions, self.table
        sources = {table.terms[term].source for term in self._central}
        return [
            it
            for it in conditions.common_to(successes)
            if it.form == "when"
            and (conditions.rows[it] != table.all or self._is_eager)
            and (it.literal in sources or self._is_about_arguments(it) or self._is_used_up(it))
        ]

    def bounds(self, successes: Rows, known: Conjunction = ()) -> Bounds:
        conditions, (_, failures, untried) = self.conditions, self.trials
        common, core = conditions.common_to(successes), self.core(successes)
        common = self._without_sightings(common)
        cautious = [*dict.fromkeys([*core, *known])]
        unseen = conditions.meeting(cautious, untried)
        plausible = {
            it: 1 - share(conditions.rows[it], unseen) + self._is_testable(it)
            for it in common
            if self._is_plausible(it, unseen)
        }
        cautious += self._called_for(
            common, successes, conditions.meeting(cautious, failures), plausible
        )
        proved = self._irredundant(cautious, failures)
        cautious = [it for it in cautious if it in core or it in proved or it in known]
        # To say what an argument is claims less than to say what it is not.
        affirming = {it: float(it.form == "when") for it in plausible}
        guesses = self._excluding(
            [*plausible], successes, conditions.meeting(cautious, untried), affirming
        )
        cautious += (it for it, is_clear in guesses if is_clear)
        telling = list(cautious)
        for it in reversed(cautious):
            if any(self._implies(other, it) for other in telling if other != it):
                telling.remove(it)
        return Bounds(tuple(cautious), tuple(proved), tuple(telling), successes)

    def alternatives(self) -> list[Bounds]:
        """Return one pair of bounds or, where a verb works in several ways, a pair for each."""
        conditions, (successes, failures, _) = self.conditions, self.trials
        whole = self.bounds(successes)
        # What every way of working needs would otherwise be explained again in each.
        core = [*whole.cautious] if self._is_eager else self.core(successes)
        unexplained = conditions.meeting(core, failures)
        found = cover(conditions, successes | unexplained, successes)
        met = conditions.meeting(whole.cautious, successes | unexplained)
        extras = (it for it in whole.proved if it not in core)
        profit = evidence(met, successes | unexplained, successes) - self._price(extras)
        covering = self._split(found, core * self._is_eager) if found.profit > profit else []
        if splits := [it for it in (covering, self._by_place(whole)) if it]:
            return min(splits, key=self._faults)
        denials = {it for it in whole.cautious if it.form == "unless" and it.literal.terms}
        is_roundabout = len(denials.difference(whole.proved)) > MOST_DENIALS
        return (self._split(self._kinds(successes)) if is_roundabout else []) or [whole]

    def rivals(self, bounds: Bounds) -> Iterator[Conjunction]:
        """Yield the proved conditions, and then others that do as well without each of them."""
        conditions, (cautious, proved, _, successes) = self.conditions, bounds
        failures = self.trials.failures & ~conditions.meeting(cautious, self.trials.failures)
        common = conditions.common_to(successes)
        yield proved
        for doubted in proved:
            rest = [it for it in proved if it != doubted]
            others = [
                it
                for it in common
                if conditions.rows[it] & ~conditions.rows[doubted]
                if it.literal.name != doubted.literal.name  # or it says the same in other words
            ]
            admitted = conditions.meeting(rest, failures)
            rest += (it for it, _ in self._excluding(others, successes, admitted, {}))
            if not conditions.meeting(rest, failures):
                yield tuple(self._irredundant(rest, failures))

    def _by_place(self, whole: Bounds) -> list[Bounds]:
        """Return a pair for each place, if that explains what one pair cannot."""
        conditions, table, (successes, failures, _) = self.conditions, self.table, self.trials
        unexplained = conditions.meeting(whole.cautious, failures)
        if not self._is_eager or table.near == table.arity or unexplained.bit_count() < 2:
            return []
        places = [rows for rows in table.terms[table.arity].values.values() if rows & successes]
        split = [
            self.bounds(rows & successes, self._naming(rows)) for rows in places[:MOST_CONDITIONS]
        ]
        left = union(conditions.meeting(it.cautious, failures) for it in split)
        return split if len(places) <= MOST_CONDITIONS and share(left, unexplained) < RARE else []

    def _faults(self, split: list[Bounds]) -> tuple[int, float]:
        """Return how many attempts it gets wrong, and the price of its dearest way of working."""
        successes, failures, _ = self.trials
        met = union(self.conditions.meeting(it.cautious, successes | failures) for it in split)
        return (met ^ successes).bit_count(), max(self._price(it.proved) for it in split)

    def _naming(self, place: Rows) -> Conjunction:
        named = (
            it
            for it in self.conditions.common_to(place)
            if self.table.places & {*it.literal.constants}
        )
        return tuple(islice((it for it in named if self.conditions.rows[it] == place), 1))

    def _kinds(self, successes: Rows) -> Cover:
        """Return the few kinds of which an argument has always been one, if there are such."""
        rows = self.conditions.rows
        for family in self.conditions.families:
            kinds = [it for it in family if rows[it] & successes]
            is_of_argument = any(it < self.table.arity for it in family[0].literal.terms)
            if (
                is_of_argument
                and len(kinds) <= MOST_CONDITIONS
                and not successes & ~union(map(rows.__getitem__, kinds))
            ):
                return Cover([(it,) for it in kinds])
        return Cover([])

    def _split(self, found: Cover, shared: Sequence[Condition] = ()) -> list[Bounds]:
        conditions, (successes, failures, _) = self.conditions, self.trials
        parts = {conditions.meeting(rule, successes): rule for rule in found.rules if rule}
        split = [self.bounds(rows, (*rule, *shared)) for rows, rule in parts.items() if rows]
        if split and (left := successes & ~union(parts)):
            rest = self.bounds(left)
            if share(successes, conditions.meeting(rest.cautious, successes | failures)) > 0.5:
                split.append(rest)  # or else they were luck
        return split

    def _subject(self, condition: Condition) -> Literal | None:
        """Return the fact that picks out the thing whose kind it gives, if it gives one."""
        form, literal, _ = condition
        is_kind = form == "when" and len(literal.slots) == len(literal.terms) == 1
        return self.table.terms[literal.terms[0]].source if is_kind else None

    def _is_testable(self, condition: Condition) -> bool:
        """An eager learner prefers to blame a thing in hand, which it can take or leave."""
        source = self._subject(condition)
        return self._is_eager and source is not None and SELF in source.slots

    def _without_sightings(self, common: list[Condition]) -> list[Condition]:
        """Say that the player has a key, where that is as true as that one is in view."""
        had = {it.literal.name for it in common if self._is_testable(it)}

        def is_sighting(condition: Condition) -> bool:
            name, slots = self._subject(condition) or condition.literal
            return condition.form == "when" and name in had and slots == (None,)

        return [it for it in common if not is_sighting(it)]

    def _price(self, conjunction: Iterable[Condition]) -> float:
        return sum(self.conditions.price[it] for it in conjunction)

    def _is_about_arguments(self, condition: Condition) -> bool:
        literal = condition.literal
        is_whole = None not in literal.slots and not literal.constants
        has_argument = not literal.terms or min(literal.terms) < self.table.arity
        is_had = self._is_eager and SELF in literal.slots  # as a thing that it uses up may be
        return is_whole and (has_argument or is_had) and self._central.issuperset(literal.terms)

    def _is_used_up(self, condition: Condition) -> bool:
        """An eager learner supposes that a state which a verb always ends is needed."""
        name, slots = literal = condition.literal
        if not self._is_eager or literal.terms or None in slots or not literal.constants:
            return False
        if any(word in words for word in literal.constants for words in self.table.arguments):
            return False
        ended = self.table.came.get(("-", (name, tuple(map(str, slots)))), 0)
        return not self.trials.successes & ~ended and number(literal.constants[-1]) is None

    def _is_plausible(self, condition: Condition, unseen: Rows) -> bool:
        """A player's habit looks like a condition, so with no proof take only the nearest."""
        (form, literal, _), table = condition, self.table
        is_tied = SELF in literal.slots or any(it < table.arity for it in literal.terms)
        if form == "unless":
            return is_tied and not (table.depth(literal) or table.places & {*literal.constants})
        is_rare = share(self.conditions.rows[condition], unseen) < RARE
        is_near = form == "when" and table.depth(literal) < 2
        return is_near and (is_tied or bool(literal.terms) or is_rare)

    def _called_for(
        self,
        common: list[Condition],
        successes: Rows,
        failures: Rows,
        caution: dict[Condition, float],
    ) -> list[Condition]:
        """Return what the failures prove, and what few successes vouch for if that settles it."""
        guesses = dict(self._excluding(common, successes, failures, caution))
        clear, doubtful = ([it for it in guesses if guesses[it] == sure] for sure in (True, False))
        left = self.conditions.meeting(clear, failures)
        if self.conditions.meeting(doubtful, left):
            return clear
        bits = evidence(successes, successes | left, successes) + LUCK * len(doubtful)
        is_rare = share(successes, successes | left) < RARE / 2
        return [*guesses] if is_rare or bits + BENEFIT_OF_DOUBT > self._price(doubtful) else clear

    def _excluding(
        self,
        common: list[Condition],
        successes: Rows,
        others: Rows,
        caution: dict[Condition, float],
    ) -> Iterator[tuple[Condition, bool]]:
        """Yield conditions that rule out the others, and whether each is beyond luck."""
        rows, price = self.conditions.rows, self.conditions.price
        for _ in range(MOST_CONDITIONS):
            worth = {
                it: count * (2 + caution.get(it, 0)) / price[it]
                for it in common
                if (count := (others & ~rows[it]).bit_count())
            }
            if not worth:
                return
            best = max(worth, key=worth.__getitem__)
            yield best, evidence(rows[best], successes | others, successes) > price[best]
            others, common = others & rows[best], [*worth]

    def _irredundant(self, cautious: list[Condition], failures: Rows) -> list[Condition]:
        """Leave out, the dearest first, each condition without which no more failures get in."""
        conditions, kept = self.conditions, list(cautious)
        admitted = conditions.meeting(kept, failures)
        for condition in sorted(cautious, key=conditions.price.__getitem__, reverse=True):
            if conditions.meeting((it for it in kept if it != condition), failures) == admitted:
                kept.remove(condition)
        return kept

    def _implies(self, premise: Condition, conclusion: Condition) -> bool:
        """Say whether one fact about things has held wherever another has, whatever its words."""
        (name, slots), (other_name, other_slots) = premise.literal, conclusion.literal
        if (
            {premise.form, conclusion.form} != {"when"}
            or None in slots
            or self.table.depth(premise.literal)
        ):
            return False
        if not other_slots or not {*other_slots} <= {*premise.literal.terms}:
            return False
        for args, rows in self._facts[name, len(slots)]:
            words = dict(zip(slots, args, strict=True))
            if args == tuple(words[it] if isinstance(it, int) else it for it in slots):
                implied = other_name, tuple(words[it] for it in other_slots)
                if rows & ~self.table.held.get(implied, 0):
                    return False
        return True

    @cached_property
    def _facts(self) -> dict[tuple[str, int], list[Match]]:
        facts = defaultdict[tuple[str, int], list[Match]](list)
        for (name, args), rows in self.table.held.items():
            facts[name, len(args)].append((args, rows))
        return facts
