import pytest
from hypothesis import given
from hypothesis import strategies as some

from mudserver.common.errors import UserError
from mudserver.rules import Rule, parse_rule, parse_rules
from mudserver.rules.parser import parse_facts, passages
from mudserver.rules.rule import COMPARISONS, KEYWORDS, Count

WORD = some.sampled_from([*sorted(KEYWORDS), "?x", "SELF", "", "#1", "a#b", ">x", "(b)", "-1"])
WORD |= some.text("ab ,'\"():é", min_size=1, max_size=4)
WORDS = some.lists(WORD, min_size=1, max_size=3).map(tuple)


def several(each):
    return some.lists(each, max_size=2).map(tuple)


@some.composite
def rules(draw):
    after, within = draw(some.sampled_from([(0, None), (0, 34), (0.5, 0.5), (20, 40), (1e6, 1e7)]))
    return Rule(
        on=draw(some.just(()) | WORDS.map(lambda it: ("A", "verb", "SELF", *it))),
        when=draw(several(WORDS)),
        unless=draw(several(WORDS)),
        counts=draw(several(some.builds(Count, WORDS, some.integers(0, 9), some.booleans()))),
        comparisons=draw(several(some.tuples(WORD, some.sampled_from(COMPARISONS), WORD))),
        given=draw(several(WORDS.map(lambda it: ("E", *it)))),
        then=draw(several(some.tuples(some.sampled_from("E+-"), WORDS).map(_flat))),
        chance=draw(some.sampled_from([1, 0.5, 0.25])),
        support=draw(some.sampled_from([0, 7, 12_345])),
        after=after,
        within=within,
    )


def _flat(effect):
    return (effect[0], *effect[1])


@given(some.lists(rules(), max_size=3))
def test_what_is_printed_is_read_back(page):
    assert parse_rules("\n".join(map(str, page))) == page


@given(some.text("ab?x +-,'\"()%>#:\n=1") | some.lists(WORD).map(" ".join))
def test_any_text_is_rules_or_a_users_mistake(text):
    try:
        found = parse_rules(text)
    except UserError:
        return
    assert parse_rules("\n".join(map(str, found))) == found


def test_a_page_has_headings_folds_comments_and_prose():
    page = """
What comes later
  when lit lamp   then, after 5 s:   # a comment, isn't it
      - lit lamp,
      + dark
      (50%)
  > It's out, # and this is prose.
  > Quite out.
  >> So they say.
  unless dark   then glow
  sit
      when seat ?x
      then nothing

3 of 9 rules; --all or --about WORD shows more.
"""
    assert [*map(str, parse_rules(page))] == [
        "when lit lamp   then, after 5 s: - lit lamp, + dark   (50%)",
        "unless dark   then glow",
        "sit   when seat ?x   then nothing",
    ]
    first, *_ = passages(page)
    assert first[2:] == ("It's out, # and this is prose. Quite out.", "So they say.")


def test_facts_are_split_at_commas_and_line_ends():
    assert parse_facts("a 1, b,\n\n# none\nc 'x, y'") == [("a", "1"), ("b",), ("c", "x, y")]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("pull ?x when lever ?x", "has no `then`"),
        ("go from Hall: north to Vault", "--all"),
        ("a then b when c", "in that order"),
        ("a then b - c", "comma missing"),
        ("a then +b", "a space after the +"),
        ("a when b,, c then d", "missing after a comma"),
        ("a when then d", "missing after `when`"),
        ("a when ?n>=5 then d", "three words"),
        ("a then b (120%)", "no chance"),
        ("a then, in 5 s: b", "write a delay as"),
        ("a then, after 9 to 5 s: b", "down to"),
        ("a then it's", "stray '"),
        ("a then " + "b " * 60_000, "limit of 100,000"),
    ],
    ids=lambda it: it[:20],
)
def test_mistakes_are_named(text, message):
    with pytest.raises(UserError) as raised:
        parse_rule(text)
    assert message in str(raised.value)
