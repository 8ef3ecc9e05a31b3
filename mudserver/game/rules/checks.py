"""A builder's mistakes that the grammar lets through: mostly words that nothing else mentions."""

from collections.abc import Iterable, Iterator
from difflib import get_close_matches

from mudserver.common.errors import UserError
from mudserver.game.commands import did_you_mean
from mudserver.game.rules.book import ANY_WORD, GOAL, SEE, SENSE
from mudserver.game.rules.mechanics import MAX_FACTS
from mudserver.game.rules.narration import MENTION
from mudserver.game.rules.operators import (
    FAIL,
    JOIN,
    LEAVE,
    WIN,
    Choice,
    Operator,
    conditions_of,
)
from mudserver.game.rules.source import Source, Written
from mudserver.game.world import Mistake
from mudserver.percepts import without_serial
from mudserver.percepts.pattern import SELF
from mudserver.rules.matching import bound_by, query, variables_in
from mudserver.rules.numbers import VARIABLE, is_sum, number
from mudserver.rules.rule import Rule, Words, is_variable, is_whole_thing

MAX_RULES, MAX_PARTS, MAX_ARGUMENTS = 10_000, 1000, 16  # the parts of a rule are its items
LEAST_DELAY, LONGEST_DELAY = 0.1, 1e9
NEAR = 0.75  # the likeness of a slip to the word that was meant
MAX_SUSPECTS = 200  # odd words that are compared with all the others


def mistakes_in(source: Source) -> Iterable[Mistake]:
    """Words are checked last, or what a broken rule brings about would seem to be missing."""
    return [*_of_form(source)] or _Vocabulary(source).mistakes()


def _of_form(source: Source) -> Iterator[Mistake]:
    yield from source.mistakes
    if len(source.facts) > MAX_FACTS or len(source.rules) + len(source.senses) > MAX_RULES:
        yield Mistake((), f"a world's limits are {MAX_FACTS:,} facts and {MAX_RULES:,} rules")
        return
    for written in source.rules:
        yield from map(written.origin.mistake, _first(_of_rule(written)))
    for written in source.senses:
        yield from map(written.origin.mistake, _first(_of_sense(written.rule)))
    for fact, origin in (*source.facts.items(), *source.goals.items()):
        if loose := [it for it in variables_in(fact) if it != SELF]:
            yield origin.mistake(f"a fact cannot have a variable, such as {loose[0]}")
    for pattern, (text, origin) in source.descriptions.items():
        yield from map(origin.mistake, _of_prose(text, [SELF, *pattern]))


def _first(problems: Iterator[str]) -> list[str]:
    """The rest may be its consequences."""
    try:
        return [*filter(None, [next(problems, "")])]
    except UserError as error:
        return [str(error)]


def _conditions(rule: Rule) -> tuple[Words, ...]:
    return *rule.when, *rule.unless, *(count.of for count in rule.counts)


def _of_conditions(rule: Rule) -> Iterator[str]:
    patterns = (*_conditions(rule), *(it[1:] for it in (rule.on, *rule.given) if it))
    everything = (*patterns, *(it[1:] for it in rule.then if not is_whole_thing(it)))
    if len(everything) + len(rule.comparisons) > MAX_PARTS:
        yield f"a rule's limit is {MAX_PARTS:,} conditions and effects"
    for name, *words in everything:
        if is_variable(name):
            yield f"`{' '.join((name, *words))}` must begin with a name, and not with {name}"
        if len(words) > MAX_ARGUMENTS:
            yield f"{name} has over the limit of {MAX_ARGUMENTS} arguments"
    for word in (
        *(it for words in everything for it in words),
        *(it for c in rule.comparisons for it in c),
    ):
        if word.startswith("?") and not (VARIABLE.fullmatch(word) or is_sum(word)):
            yield f"{word} is neither a variable, such as ?x, nor a sum, such as ?n+1"
    for word in filter(is_sum, (word for words in patterns for word in words)):
        yield f"a condition cannot hold {word}: name it, as in `?m = {word}`"
    for left, sign, right in rule.comparisons:
        for word in (left, right) if sign not in ("=", "!=") else ():
            if "?" not in word and number(word) is None:
                yield f"only numbers have an order, and {word} is none (a sum must name a variable)"


def _of_rule(written: Written) -> Iterator[str]:
    rule, passage, _ = written
    yield from _of_conditions(rule)
    if rule.on and not rule.on[1].replace("_", "").replace("-", "").isalnum():
        yield f"a verb is one word of letters and digits, and not {rule.on[1]!r}"
    if not rule.on and len(rule.given) > 1:
        yield "a rule with no attempt is `given` just one event"
    if rule.within is not None and not LEAST_DELAY <= rule.within <= LONGEST_DELAY:
        yield f"a delay is from {LEAST_DELAY} to {LONGEST_DELAY:,.0f} s"
    bound = bound_by(conditions_of(rule))
    for kind, *words in rule.then:
        for word in words:
            for variable in (it for it in variables_in([word]) if it not in bound):
                meant = get_close_matches(variable, bound, 1, NEAR)
                if meant or kind == "-" or is_sum(word):
                    advice = f" Did you mean {meant[0]}?" if meant else ""
                    yield f"no condition says what {variable} is.{advice}"
    operator = Operator(rule, passage)
    Choice("", [operator])
    yield from _of_prose(f"{passage.prose} {passage.onlookers}", operator.variables)


def _of_sense(rule: Rule) -> Iterator[str]:
    verb, *words = rule.on[1:2] + rule.on[3:] or ("",)
    if verb not in (SEE, SENSE) or not words or rule.then or rule.given:
        yield f"a sense reads `{SEE} ?x when ...` or `{SENSE} exit ?x when ...`, and has no `then`"
    if verb == SENSE and is_variable(words[0]):
        yield f"what is sensed must begin with a name, and not with {words[0]}"
    conditions = Rule(
        ("A", verb, SELF), rule.when, rule.unless, counts=rule.counts, comparisons=rule.comparisons
    )
    yield from _of_conditions(conditions)
    for variable in (it for it in variables_in(words) if it not in bound_by(conditions)):
        yield f"no condition says what {variable} is"
    query(conditions, (SELF,), words)


def _of_prose(text: str, variables: Iterable[str]) -> Iterator[str]:
    for variable in variables_in(MENTION.findall(text)):
        if variable not in variables:
            yield f"the prose has {variable}, which is nothing here"


class _Vocabulary:
    """A word that a world's own file uses must come from somewhere."""

    def __init__(self, source: Source) -> None:
        self._source = source
        effects = [effect for written in source.rules for effect in written.rule.then]
        made = [*source.facts, *(effect[1:] for effect in effects if effect[0] == "+")]
        derived = [it.rule.on[3:] for it in source.senses if it.rule.on[1:2] == (SENSE,)]
        self._facts = _shapes(made)
        self._derived = _shapes([*derived, *((GOAL, *goal) for goal in source.goals)])
        ours = [(name, SELF) for name in (JOIN, LEAVE, WIN)]
        self._events = _shapes([*ours, *(effect[1:] for effect in effects if effect[0] == "E")])
        self._things = dict.fromkeys([*source.things, *(it[1] for it in made if it[1:])])
        self._words = self._things | dict.fromkeys(word for words in made for word in words[1:])
        self._suspects = 0

    def mistakes(self) -> Iterator[Mistake]:
        source = self._source
        for rule, _, origin in (*source.rules, *source.senses):
            if not (origin.part or rule.support):  # a learned rule may come without its causes
                yield from map(origin.mistake, _first(self._of_rule(rule)))
        for fact, origin in source.facts.items():
            yield from map(origin.mistake, self._slips(fact[2:], self._things))
        for goal, origin in source.goals.items():
            fact = goal[1:] if goal[0] == "not" and goal[1:] else goal
            yield from map(origin.mistake, _unknown(fact, self._facts, "makes {} true"))
            yield from map(origin.mistake, self._slips(fact[1:], self._words))
        for name, origin in source.hidden.items():
            if not origin.part and name not in (known := {FAIL, *self._facts, *self._events}):
                advice = did_you_mean(name, sorted(known))
                yield origin.mistake(f"there is no {name} to hide.{advice}")
        sensed = {name: counts for name, counts in self._facts.items() if name not in source.hidden}
        sensed |= {name: it | sensed.get(name, set()) for name, it in self._derived.items()}
        for pattern, (_, origin) in source.descriptions.items():
            if not origin.part:
                yield from map(origin.mistake, _unknown(pattern, sensed, "lets a player sense {}"))
        verbs = _shapes((it.rule.on[1], *it.rule.on[3:]) for it in source.rules if it.rule.on)
        for usage, (_, origin) in source.commands.items():
            yield from map(origin.mistake, _unknown(usage or ("",), verbs, "is a rule for {}"))
            for kind in (it for it in usage[1:] if it != ANY_WORD and not origin.part):
                yield from map(
                    origin.mistake, _unknown((kind, "?x"), sensed, "lets a player sense {}")
                )

    def _of_rule(self, rule: Rule) -> Iterator[str]:
        ended = (it[1:] for it in rule.then if it[0] == "-" and not is_whole_thing(it))
        for fact in (*_conditions(rule), *ended):
            if fact[0] in self._derived and fact[0] not in self._facts:
                yield f"{fact[0]} is only sensed, and is no fact: use the facts that it comes from"
            yield from _unknown(fact, self._facts, "makes {} true")
            yield from self._slips(fact[1:], self._words)
        for event in rule.given:
            yield from _unknown(event[1:], self._events, "brings the event {}")

    def _slips(self, words: Iterable[str], known: dict[str, None]) -> Iterator[str]:
        """Doubt a word that is new, but very like the name of a thing."""
        for word in words:
            if word in known or is_variable(word) or number(word) is not None:
                continue
            self._suspects += 1
            if self._suspects <= MAX_SUSPECTS and without_serial(word) == word:
                for meant in get_close_matches(word, self._source.things, 1, NEAR + 0.05):
                    yield f"there is no {word}. Did you mean {meant}?"


def _shapes(patterns: Iterable[Words]) -> dict[str, set[int]]:
    """Return the numbers of arguments that each name comes with."""
    shapes: dict[str, set[int]] = {}
    for name, *words in patterns:
        shapes.setdefault(name, set()).add(len(words))
    return shapes


def _unknown(words: Words, shapes: dict[str, set[int]], lack: str) -> Iterator[str]:
    name, count = words[0], len(words) - 1
    if name not in shapes:
        yield f"nothing {lack.format(name)}.{did_you_mean(name, shapes)}"
    elif count not in shapes[name]:
        usual = min(shapes[name])
        yield f"{name} has {usual} argument{'s' * (usual != 1)} elsewhere, but {count} here"
