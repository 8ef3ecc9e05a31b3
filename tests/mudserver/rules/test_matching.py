"""The compiled matcher, against one that tries every binding."""

from itertools import product

import pytest
from hypothesis import given, settings
from hypothesis import strategies as some

from mudserver.common.errors import UserError
from mudserver.rules import Rule, parse_rule
from mudserver.rules.facts import Facts
from mudserver.rules.matching import bound_by, query
from mudserver.rules.numbers import worked_out
from mudserver.rules.rule import Count

WORDS = "1", "2", "3"


def literals(words):
    return some.tuples(some.sampled_from("pq"), some.lists(some.sampled_from(words), max_size=2))


FACTS = some.lists(literals(WORDS).map(lambda it: (it[0], tuple(it[1]))), max_size=14, unique=True)
LITERAL = literals([*WORDS[:2], "?x", "?y", "?z"]).map(lambda it: (it[0], *it[1]))
RULES = some.builds(
    Rule,
    when=some.lists(LITERAL, max_size=3).map(tuple),
    unless=some.lists(LITERAL, max_size=1).map(tuple),
    counts=some.lists(
        some.builds(Count, LITERAL, some.integers(1, 3), some.booleans()), max_size=1
    ),
)


def matches(literal, binding, facts):
    free = sorted({it for it in literal[1:] if it[0] == "?"} - binding.keys())
    wholes = (binding | dict(zip(free, it, strict=True)) for it in product(WORDS, repeat=len(free)))
    return sum((literal[0], tuple(it.get(w, w) for w in literal[1:])) in facts for it in wholes)


def bindings(rule, facts):
    variables = bound_by(rule)
    for words in product(WORDS, repeat=len(variables)):
        binding = dict(zip(variables, words, strict=True))
        if (
            all(matches(it, binding, facts) for it in rule.when)
            and not any(matches(it, binding, facts) for it in rule.unless)
            and all((matches(it, binding, facts) >= n) == side for it, n, side in rule.counts)
        ):
            yield words


@settings(max_examples=300)
@given(RULES, FACTS, FACTS)
def test_it_finds_every_binding_and_keeps_up_with_changes(rule, before, after):
    facts, find = Facts(), query(rule, (), bound_by(rule))
    for held in before, after:
        for fact in [it for it in facts.held if it not in held]:
            facts.remove(fact)
        for fact in [it for it in held if it not in facts.held]:
            facts.add(fact)
        assert sorted(find(facts, ())) == [*bindings(rule, held)]


def test_numbers_are_compared_and_sums_are_named():
    facts = Facts()
    for n in "-3", "9", "10", "10.5", "cat":
        facts.add(("has", (n,)))
    rule = parse_rule("when has ?n, ?n > -3, ?m = ?n+1, has ?m then nothing")
    assert query(rule, (), ["?n", "?m"])(facts, ()) == [("9", "10")]


def test_tenths_add_up_and_numbers_have_a_limit():
    total = "0"
    for _ in range(30):
        total = worked_out("?n+0.1", total)
    assert (total, worked_out("?n-?n", "2.5", "2.5"), worked_out("?n*0", "-1")) == ("3", "0", "0")
    with pytest.raises(UserError, match="passed the limit"):
        worked_out("?n*?n", "1000000000", "1000000000")


def test_a_word_is_never_code():
    word = "'); raise SystemExit #\n\\"
    facts = Facts()
    facts.add((word, (word, "x")))
    assert query(Rule(when=((word, word, "?x"),)), (), ["?x", word])(facts, ()) == [("x", word)]
