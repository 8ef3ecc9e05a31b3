"""Rules from text: as a builder writes them, or as `review rules` prints a page of them."""

import re
import shlex
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

from mudserver.common.errors import UserError
from mudserver.percepts.pattern import SELF
from mudserver.rules.rule import COMPARISONS, KEYWORDS, NOTHING, Count, Rule, Words

MAX_CHARACTERS = 100_000  # of one rule
CLAUSES = ("when", "unless", "given", "then")
_NUMBER = r"(\d+(?:\.\d+)?)"
_TOKEN = re.compile(r"""(?:[^\s,'"()]++|'[^']*+'|"[^"]*+")++|\([^()]*\)|\S""")
_COMMENT = re.compile(r"""((?:[^#'"]++|'[^']*+'|"[^"]*+"|(?<=\S)#)*+)#.*""")
_CLAUSE = re.compile(rf"({'|'.join(CLAUSES)})(?![^\s,])")
_RECORD = re.compile(rf"\( *{_NUMBER} *%(?: of ([\d,]+))? *\)")
_DELAY = re.compile(rf"(?:within|after {_NUMBER} to|(after)) {_NUMBER} ?s ?:")
_COUNT = re.compile(r"(at least|fewer than) (\d{1,9}) of")

Tokens = list[str]  # as written, with their quotes


class Passage(NamedTuple):
    """One rule's text, with the prose beside it."""

    text: str
    first_line: str  # by which a mistake is found
    prose: str = ""  # for the player who acts
    onlookers: str = ""


def parse_rules(page: str) -> list[Rule]:
    r"""Read a page of rules, without its headings, comments and prose.

    >>> [rule.on[1] for rule in parse_rules("Some rules\n  hop then hop SELF\n  sit\n  then rest")]
    ['hop', 'sit']
    """
    return [parse_rule(passage.text) for passage in passages(page)]


def passages(page: str) -> Iterator[Passage]:
    """Split a page into rules, and leave out its headings."""
    for lines in _grouped(page):
        text = " ".join(line for line in lines if not line.startswith(">"))
        prose = " ".join(line[1:].strip() for line in lines if re.match(">(?!>)", line))
        onlookers = " ".join(line[2:].strip() for line in lines if line.startswith(">>"))
        if prose or onlookers or not _is_heading(text):
            yield Passage(text, lines[0], prose, onlookers)


def _grouped(page: str) -> list[list[str]]:
    groups, has_then = list[list[str]](), False
    for line in map(str.strip, page.splitlines()):
        line = line if line.startswith(">") else _uncommented(line)
        if not line:
            continue
        if not (groups and _goes_on(groups[-1][-1], line, has_then)):
            groups.append([])
            has_then = False
        groups[-1].append(line)
        has_then = has_then or "then" in _TOKEN.findall(line)
    return groups


def _goes_on(above: str, line: str, has_then: bool) -> bool:
    """A rule goes on after a comma or a colon, with a clause until its `then`, and with prose."""
    if line.startswith(">") or above.startswith(">"):
        return line.startswith(">")
    if above.endswith((",", ":")) or line.startswith("("):
        return True
    return bool(_CLAUSE.match(line)) and not (has_then or _is_heading(above))


def _uncommented(line: str) -> str:
    return found[1].rstrip() if (found := _COMMENT.fullmatch(line)) else line


def _is_heading(text: str) -> bool:
    is_sentence = text[:1].isupper() or text[:1].isdigit()
    return is_sentence and not re.search(r"\?|\b(then|when|SELF)\b", text)


def parse_rule(text: str, needs_then: bool = True) -> Rule:
    """Read one rule. Its attempt is taken to be the player's own."""
    tokens, rule = _tokens(text), Rule()
    if tokens and tokens[-1].startswith("("):
        rule = _with_record(tokens.pop())
    starts = [at for at, token in enumerate(tokens) if token in CLAUSES]
    order = [CLAUSES.index(tokens[at]) for at in starts]
    if order != sorted(set(order)):
        raise UserError(
            "a rule has at most one each of when, unless, given and then, in that order"
        )
    clauses = {tokens[at]: tokens[at + 1 : stop] for at, stop in pairwise([*starts, len(tokens)])}
    if needs_then and "then" not in clauses:
        is_table = re.match(r"\S+ from .*:", text)
        advice = "; `review rules --all` prints a map as rules" * bool(is_table)
        raise UserError(f"this rule has no `then`{advice}")
    if attempt := tokens[: starts[0] if starts else None]:
        verb, *arguments = _words(attempt)
        rule = replace(rule, on=("A", verb, SELF, *arguments))
    if "when" in clauses:
        rule = _with_conditions(rule, _items(clauses["when"], "when"))
    if "unless" in clauses:
        rule = replace(rule, unless=tuple(map(_words, _items(clauses["unless"], "unless"))))
    if "given" in clauses:
        events = _items(clauses["given"], "given")
        rule = replace(rule, given=tuple(("E", *_words(event)) for event in events))
    return _with_effects(rule, clauses["then"]) if "then" in clauses else rule


def parse_facts(text: str) -> list[Words]:
    """Read facts, with commas or line ends between them.

    >>> parse_facts("lever Lever, way Hall north 'The Vault'")
    [('lever', 'Lever'), ('way', 'Hall', 'north', 'The Vault')]
    """
    listed = (_TOKEN.findall(_uncommented(line).strip().rstrip(",")) for line in text.splitlines())
    return [_words(fact) for tokens in listed if tokens for fact in _items(tokens, "a comma")]


def _tokens(text: str) -> Tokens:
    if len(text) > MAX_CHARACTERS:
        raise UserError(f"a rule is over the limit of {MAX_CHARACTERS:,} characters")
    return _TOKEN.findall(text)


def _items(tokens: Tokens, clause: str) -> list[Tokens]:
    commas = [at for at, token in enumerate(tokens) if token == ","]
    items = [tokens[start + 1 : stop] for start, stop in pairwise([-1, *commas, len(tokens)])]
    if not all(items):
        raise UserError(f"something is missing after {'a comma' if commas else f'`{clause}`'}")
    return items


def _words(tokens: Tokens) -> Words:
    for token in tokens:
        if token in ("'", '"') or token[0] in "()":
            raise UserError(f"there is a stray {token[0]} in `{' '.join(tokens)}`")
        if token in KEYWORDS or token == ",":
            advice = "is a comma missing?" if token in "+-" else "quote it, if it is a mere word"
            raise UserError(f"`{token}` is out of place in `{' '.join(tokens)}`: {advice}")
    return tuple(shlex.split(it)[0] if "'" in it or '"' in it else it for it in tokens)


def _with_record(token: str) -> Rule:
    found = _RECORD.fullmatch(token)
    if not found or float(found[1]) > 100:
        raise UserError(f"{token} is no chance: write it as (80%)")
    return Rule(chance=float(found[1]) / 100, support=int((found[2] or "0").replace(",", "")))


def _with_conditions(rule: Rule, items: list[Tokens]) -> Rule:
    when, counts, comparisons = [], [], []
    for item in items:
        if len(item) > 4 and (count := _COUNT.fullmatch(" ".join(item[:4]))):
            counts.append(Count(_words(item[4:]), int(count[2]), count[1] == "at least"))
        elif len(item) == 3 and item[1] in COMPARISONS:
            left, right = _words(item[::2])
            comparisons.append((left, item[1], right))
        elif {*item} & {*COMPARISONS} or re.fullmatch(r"\?\w+[<>=!]+\S+", item[0]):
            raise UserError(f"write `{' '.join(item)}` as three words, such as `?n >= ?m+1`")
        else:
            when.append(_words(item))
    return replace(rule, when=tuple(when), counts=tuple(counts), comparisons=tuple(comparisons))


def _with_effects(rule: Rule, tokens: Tokens) -> Rule:
    if tokens[:1] == [","]:
        stop = next((at + 1 for at, token in enumerate(tokens) if token.endswith(":")), 0)
        if not (delay := _DELAY.fullmatch(" ".join(tokens[1:stop]))):
            forms = "`then, after 30 s:`, `then, after 20 to 40 s:` or `then, within 30 s:`"
            raise UserError(f"write a delay as {forms}")
        least, most = float(delay[3] if delay[2] else delay[1] or 0), float(delay[3])
        if least > most:
            raise UserError(f"a delay cannot be from {least:g} down to {most:g} s")
        rule, tokens = replace(rule, after=least, within=most), tokens[stop:]
    effects = [] if tokens == [NOTHING] else map(_effect, _items(tokens, "then"))
    return replace(rule, then=tuple(effects))


def _effect(tokens: Tokens) -> Words:
    if tokens[0] not in ("+", "-"):
        if tokens[0][0] in "+-":
            raise UserError(f"put a space after the {tokens[0][0]} of `{' '.join(tokens)}`")
        return ("E", *_words(tokens))
    if len(tokens) == 1:
        raise UserError(f"something is missing after {tokens[0]}")
    return (tokens[0], *_words(tokens[1:]))
