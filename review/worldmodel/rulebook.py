"""A model as rules: all of them for programs, and under headings those that a person would want."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import chain, islice

from mudserver.percepts.pattern import SELF
from mudserver.rules.numbers import is_sum
from mudserver.rules.rule import Entry, Rule, Words
from review.worldmodel.change import Change
from review.worldmodel.exits import exit_rules, unmapped
from review.worldmodel.experience import kinds_in
from review.worldmodel.operators import Operator, Outcome
from review.worldmodel.outcomes import MOSTLY, SURE
from review.worldmodel.remote import Remote
from review.worldmodel.scene import Scene
from review.worldmodel.setting import Setting
from review.worldmodel.steps import UNSPEAKABLE
from review.worldmodel.timers import Timer
from review.worldmodel.verbs import Verb
from review.worldmodel.writing import joined, tidied

SECTIONS = (
    DIFFERENCE := "What makes the difference",
    DOES := "What each attempt needs, and does",
    APPEARS := "What appears",
    LATER := "What comes later, or out of sight",
    FAILS := "What comes to nothing",
    ITSELF := "What happens by itself",
    LEADS := "Where each attempt leads",
    HOLDS := "What is found in each place",
)
SMALL_MAP = 20  # exits
MOST_SHOWN = 120  # under one heading
FEW_RULES = 4


@dataclass
class Rulebook:
    """Its chances are those of the model's sample, until they are counted on whole logs."""

    setting: Setting
    remote: Remote
    verbs: list[Verb]
    at_once: list[Rule]  # what attempts bring at their own time
    later: list[Rule]  # and afterwards, or out of sight
    by_themselves: list[Rule]
    changes: list[Change]
    timers: list[Timer]  # whose rules are among those, with what sets each going

    @classmethod
    def of(
        cls,
        setting: Setting,
        remote: Remote,
        verbs: list[Verb],
        timers: list[Timer],
        activities: list[Rule],
    ) -> "Rulebook":
        # A form that never works, of a verb that has others, is a slip of the tongue.
        longest = {verb.on[1]: len(verb.on) for verb in sorted(verbs, key=lambda it: len(it.on))}
        meant = [bool(it.operators) or len(it.on) == longest[it.on[1]] for it in verbs]
        at_once = [rule for it in zip(verbs, meant, strict=True) for rule in _rules_of(*it)]
        timed = [*activities, *(rule for timer in timers for rule in timer.rules)]
        later = [replace(it, at_once=_at_once(it, verbs)) for it in timed if it.on]
        later = [replace(it, section=LATER) for it in (*later, *remote.rules())]
        others = [replace(it, section=ITSELF) for it in timed if not it.on]
        others += _fixtures(setting.scene, [*at_once, *timed])
        changes = [it for verb in verbs for it in verb.changes]
        changes += (timer.change for timer in timers if timer.change)
        changes.sort(key=lambda it: it.step)
        return cls(setting, remote, verbs, at_once, later, others, changes, timers)

    def for_people(self) -> "Rulebook":
        """Leave out what is never printed, and so need not be counted."""
        later = [replace(it, at_once=None) for it in self.later]
        return replace(self, at_once=printed(self.at_once), later=later)

    def of_attempts(self) -> list[Rule]:
        """Return the rules of attempts, the most useful first."""
        return _ordered([*self.at_once, *self.later])

    def everything(self) -> list[Rule]:
        return _ordered([*self.at_once, *self.later, *self.by_themselves])


def printed(rules: Iterable[Rule], brief: bool = True) -> list[Rule]:
    """Leave out what only restates another, but for the rule by which a map in brief is read."""
    return [rule for rule in rules if not rule.restates or (brief and rule.section)]


def _at_once(later: Rule, verbs: list[Verb]) -> Rule:
    """Return the rule with the event that tells of its attempt's success, for its effects."""
    pattern = later.on[1], len(later.on)
    signs = (
        it.sign for verb in verbs if (verb.on[1], len(verb.on)) == pattern for it in verb.operators
    )
    words = {f"?a{at}": word for at, word in enumerate(it for it in later.on[2:] if it != SELF)}
    then = tuple(tuple(words.get(it, it) for it in sign) for sign in islice(filter(None, signs), 1))
    return replace(later, then=then, chance=1.0, within=None, after=0.0)


def _ordered(rules: Iterable[Rule]) -> list[Rule]:
    ranks = {section: rank for rank, section in enumerate((*SECTIONS, None))}
    sizes, kept = Counter[str | None](), []
    for rule in rules:
        sizes[rule.section] += 1
        kept.append(replace(rule, section=None) if sizes[rule.section] > MOST_SHOWN else rule)
    return sorted(kept, key=lambda it: (ranks[it.section], not it.section and it.chance <= 0.5))


def _rules_of(verb: Verb, is_meant: bool) -> Iterator[Rule]:
    setting = verb.setting
    has_events = any(_tells(it.rule) for operator in verb.operators for it in operator.outcomes)
    for operator in verb.operators:
        always = operator.always
        is_lenient = any(it.draft.hits != operator.bounds.successes for it in always)
        if merges := is_lenient and verb.is_command and verb.shape not in setting.ways:
            yield replace(tidied(operator.merged(always)), section=DOES, is_lenient=True)
        elif verb.is_command and setting.refusals and not operator.is_told:
            is_shown = not any(it.is_on_several for it in operator.outcomes)
            yield replace(tidied(operator.cautious), section=DOES if is_shown else None)
        for outcome in (*operator.outcomes, *verb.plainly(operator)):
            if merges and outcome in always:
                outcome = outcome._replace(rule=replace(outcome.rule, restates=True))
            # What others attempt is shown among what happens by itself.
            section = _section(outcome, has_events) if verb.actor != "other" else None
            for rule in _forms(verb, operator, outcome):
                yield rule if rule.section or rule.restates else replace(rule, section=section)
                if not (rule.entry or (rule.restates and rule.remembers)):
                    yield from _plainer(rule)
    for rule, draft, _ in verb.refusals():
        is_whole = draft.coverage >= SURE and not draft.rivals
        if is_whole or rule.chance >= SURE:
            section = FAILS if is_whole and rule.chance >= SURE and is_meant else None
            rule = tidied(replace(rule, on=verb.on, section=section, fails=True))
            yield from (rule, *_plainer(rule))


def _forms(verb: Verb, operator: Operator, outcome: Outcome) -> Iterator[Rule]:
    """A rule must foretell no success where its verb may fail, so it has the verb's needs too.

    Where an event tells of the success, a side effect says more briefly that it supposes that.
    """
    rule, needs, sign = outcome.rule, operator.cautious, operator.sign
    whole = tidied(replace(joined(needs, rule), chance=needs.chance * rule.chance))
    if exits := exit_rules(verb, operator, outcome):
        yield from (replace(it, section=LEADS) for it in exits)
        yield replace(whole, section=DOES if len(exits) > SMALL_MAP else None, restates=True)
    elif (
        sign
        and sign not in rule.then
        and needs.when
        and len(verb.operators) == 1
        and not rule.restates
    ):
        yield tidied(joined(Rule(verb.on, given=(sign,)), rule))
        yield from [replace(whole, restates=True)] * whole.is_plain
    else:
        yield whole
    yield from unmapped(verb, whole)


def _tells(rule: Rule) -> bool:
    return any(kind == "E" for kind, *_ in rule.then)


def _section(outcome: Outcome, has_events: bool) -> str | None:
    """Show what a few rules say in full, if they are sure or an event tells of it."""
    rule, draft, _ = outcome
    is_told, makes = _tells(rule) or not has_events, any(it.makes for it in draft.then)
    if draft.is_by_kinds and is_told:
        return APPEARS if makes else DIFFERENCE
    is_told &= _tells(rule) or rule.chance >= 1 - MOSTLY
    is_sure = rule.chance >= SURE and draft.rivals < FEW_RULES
    if draft.coverage < MOSTLY or not (is_sure or (is_told and not draft.rivals)):
        return None
    return APPEARS if draft.given and makes else DOES


def _plainer(rule: Rule) -> Iterator[Rule]:
    """Yield it without its counts and sums, for programs that only match words."""
    then = tuple(it for it in rule.then if not any(map(is_sum, it)))
    plain = replace(rule, then=then, counts=(), section=None, restates=True)
    if then and plain.is_plain and not rule.is_plain:
        yield plain


def _fixtures(scene: Scene, rules: Iterable[Rule]) -> Iterator[Rule]:
    """Yield what each place holds, but for things of a kind that is made again and again."""
    made = {
        it[1]
        for rule in rules
        for it in rule.then
        if it[0] == "+"
        and len(it) == 3
        and it[2].startswith("?")
        and it[2] not in chain(rule.on, *rule.when)
    }
    for place, facts in scene.fixtures().items():
        kinds = {word: {*kinds_in(word, facts)} for _, its in facts for word in its[:1]}
        passing = {word for word, its in kinds.items() if its and its <= made and len(its) == 1}
        then: list[Words] = [
            ("+", name, *args)
            for name, args in facts
            if not any(word in passing or word.startswith(UNSPEAKABLE) for word in args)
        ]
        if then:
            yield Rule(then=tuple(then), section=HOLDS, remembers=True, entry=Entry(place, (), ()))
