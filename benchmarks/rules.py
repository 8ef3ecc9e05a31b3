"""Whether `review rules` finds the dungeon's rules, states their chances truly, and is quick."""

import json
import tomllib
from collections.abc import Iterator, Sequence
from itertools import product
from pathlib import Path
from string import digits

import review
import worlds
from benchmarks import matcher, puzzles
from benchmarks.measure import REPORTED_SEED, cost, simulated, yardstick
from benchmarks.rows import Row
from benchmarks.weaknesses import with_distractions
from mudserver.percepts import Entry, read_log

OFTEN = 100  # firings, for a rule's own chance to be judged


def brawler(seed: int) -> Path:
    return simulated("--policy", "brawler", "--duration", "24h", "--seed", seed)


def plain_rules(*logs: Sequence[Entry]) -> list[matcher.Rule]:
    return [rule.as_json() for rule in review.rules(*logs) if rule.is_plain]


def true_weaknesses() -> set[tuple[str, str]]:
    world = tomllib.loads(Path(worlds.__file__).with_name("paperville.toml").read_text())
    return {(it["id"], weapon) for it in world["monsters"] for weapon in it["weakness"]}


def claimed_weaknesses(rules: Sequence[matcher.Rule]) -> set[tuple[str, str]]:
    """Return each monster and weapon for which the likely rules foretell a mighty blow."""
    monsters, weapons = zip(*true_weaknesses(), strict=True)
    claimed = set()
    for monster, weapon in product(monsters, weapons):
        before = {monster: {(monster, "m")}, weapon: {(weapon, "w")}}
        before["wielding"] = {("wielding", "SELF", "w")}
        moment = matcher.Moment(0, ("A", "strike", "SELF", "m"), before, set())
        for rule in rules:
            mighty = rule["chance"] > 0.5 and any("mighty" in it for it in rule["then"])
            if mighty and matcher.firings(rule, moment):
                claimed.add((monster, weapon))
    return claimed


def exits_found(rules: Sequence[matcher.Rule], logs: Sequence[Sequence[Entry]]) -> list[bool]:
    """Say of each exit that was taken whether a likely rule foretold where it led."""
    found = {}
    for moment in (moment for log in logs for moment in matcher.moments(log)):
        for arrival in (it for it in moment.effects if it[:2] == ("+", "place")):
            way = *moment.before["place"], moment.attempt
            if moment.attempt[1] == "go" and way not in found:
                likely = (it for it in rules if it["chance"] > 0.5 and [*arrival] in it["then"])
                found[way] = any(matcher.firings(rule, moment) for rule in likely)
    return list(found.values())


def calibration(rules: Sequence[matcher.Rule], log: Sequence[Entry]) -> Iterator[Row]:
    likely = [rule for rule in rules if rule["chance"] > 0.5]
    records = zip(likely, matcher.records(likely, log), strict=True)
    gaps = [(abs(right / fired - it["chance"]), fired) for it, (right, fired) in records if fired]
    mean = sum(gap * fired for gap, fired in gaps) / sum(fired for _, fired in gaps)
    what = "Likely rules' error in chance on another day"
    yield Row(f"{what}, mean over firings", mean, at_most=0.02)
    yield Row(f"{what}, mean over rules", sum(gap for gap, _ in gaps) / len(gaps), at_most=0.05)
    yield Row(f"{what}, worst of those fired {OFTEN} times", max(g for g, n in gaps if n >= OFTEN))


def rows() -> Iterator[Row]:
    *days, other = (brawler(REPORTED_SEED + day) for day in range(4))
    spent = cost("review", "rules", *days, "--json")
    rules, logs = json.loads(spent.output)["rules"], [list(read_log(day)) for day in days]
    yield Row("Three brawler's days", spent.cpu / yardstick(), "yardsticks", at_most=3)
    yield Row("Their peak memory", spent.megabytes, "MB")
    yield Row("Rules", len(rules))
    hunt = simulated("--policy", "hunter", "--duration", "24h", "--seed", REPORTED_SEED)
    claims = [*map(claimed_weaknesses, (rules, plain_rules(list(read_log(hunt)))))]
    true, what = true_weaknesses(), "Weaknesses found in those days, and in one of the hunter's"
    yield Row(what, [len(claimed & true) for claimed in claims], at_least=len(true))
    yield Row("False weaknesses", [len(claimed - true) for claimed in claims], at_most=0)
    found = exits_found(rules, logs)
    yield Row(f"Exits found, of {len(found)} taken", sum(found), at_least=len(found))
    yield from calibration(rules, list(read_log(other)))
    distracted = plain_rules(*(with_distractions(log, seed) for seed, log in enumerate(logs)))
    words = ({it[0].rstrip(digits) for it in rule["if"] + rule["unless"]} for rule in distracted)
    misled = sum("omen" in each for each in words)
    yield Row("Rules that heed one of a dozen meaningless sensations", misled, at_most=0)
    shares = []
    for puzzle in puzzles.PUZZLES:
        learned, held_out = (
            puzzles.play(puzzle, seed, failures=0.3, omens=24)
            for seed in (REPORTED_SEED, REPORTED_SEED + 1)
        )
        shares.append(matcher.exact_share(plain_rules(learned), held_out))
    what = f"Attempts with exactly the effects foretold, in {', '.join(puzzles.PUZZLES)}"
    yield Row(what, shares, at_least=0.99)
