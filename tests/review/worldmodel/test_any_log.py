"""Whatever a log holds, every output can be made, and says only what can be read back."""

import json
from random import Random

import pytest
from pddl.parser.domain import DomainParser

from benchmarks import matcher
from mudserver.percepts import Header, Percept
from mudserver.rules import parse_rule
from review.core.stream import Stream
from review.worldmodel import page
from review.worldmodel.domain import as_pddl
from review.worldmodel.learning import learn
from review.worldmodel.rulebook import printed
from review.worldmodel.scoring import scores, summary
from review.worldmodel.steps import steps_of

ODD = "SELF", "?x", "=", "<", "way", "goal", "E p", "when", "a b", "", "1e3", "-0.50", "win"


def ramble(random):
    """Wander among places, with counters, timers and things, under names that mean trouble."""
    names = [random.choice([f"p{n}", f"p{n}", random.choice(ODD)]) for n in range(6)]
    words = ["me", "w1", "w2", random.choice(ODD), random.choice(ODD)]
    shapes = [(random.choice("E+-"), random.choice(names), random.randrange(4)) for _ in range(8)]
    log, due, t = [], [], 0

    def say(kind, name, *args):
        log.append(Percept(t, kind, name, args))

    for t in range(random.choice([5, 60, 200])):
        if t % 150 == 0:
            log.append(Header(1, random.choice(["me", "me", None]), automatic=("v2",)))
            place, count = 0, 0
            say("+", names[0], "r0")
            say("+", names[1], "me", "0")
        for percept in [it for when, it in due if when == t]:
            say(*percept)
        verb, args = random.randrange(5), random.choices(words, k=2)
        say("A", f"v{verb}", *["me", *args][: 1 + verb % 3] if random.random() < 0.95 else args)
        if verb == 1:
            for kind in "-+":
                say(kind, names[0], f"r{place}")
                say(kind, names[2], f"thing{place}")
                place = (place + words.index(args[0])) % 4 if kind == "-" else place
        elif verb == 3 and count < 9:
            say("-", names[1], "me", str(count))
            say("+", names[1], "me", str(count := count + 2))
        elif random.random() < 0.2:
            say("E", "fail", "me", f"v{verb}")
        else:
            for kind, name, length in shapes[verb::4]:
                its = random.choices([*args, *args, "me", f"n{t}"], k=length)
                say(kind, name, *its)
                due.append((t + 3, ({"+": "-", "-": "+"}.get(kind, kind), name, *its)))
    return log


@pytest.mark.parametrize("seed", range(1, 13))
def test_any_log(seed):
    log = ramble(Random(seed))
    streams = [Stream.of(log)]
    book = learn(streams)
    rules = book.everything()
    assert [*page.lines(printed(rules), 60, True, book.changes)] or not rules
    for rule in rules:
        assert parse_rule(str(rule)).then == rule.then
    json.dumps([it.as_json() for it in rules], allow_nan=False)
    summary(scores(book, steps_of([Stream.of(ramble(Random(seed + 1)))])))
    DomainParser()(as_pddl(book, steps_of(streams), streams[0].headers)[0])
    if any({"SELF", "?x", "goal"} & {it.name, *it.args} for it in log if isinstance(it, Percept)):
        return  # which the plain matcher would misread
    plain = [it.as_json() for it in book.at_once if it.is_plain and not it.since]
    for rule, (right, fired) in zip(plain, matcher.records(plain, log), strict=True):
        assert (rule["support"], rule["chance"]) == (fired, pytest.approx(right / fired)), rule
