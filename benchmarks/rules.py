"""Whether `review rules` finds the dungeon's rules, states their chances truly, and is quick.

Rules are learned from three days and checked on a fourth, by a plain matcher that shares no code
with the learner. That matcher also applies the hunter's and the planner's plain rules to another
day of the random bot, on three seeds. Four pages are checked against the world's file. The worlds
of rules are scored by `--test` on three seeds, over the verbs that the world's own rules leave
nothing to chance in. Half of their commands are valid, and favour the verbs least used. The puzzles
have 30% failures and two dozen meaningless sensations.
"""

import json
import re
import sys
import tomllib
from collections.abc import Iterator, Sequence
from itertools import chain, product
from pathlib import Path
from statistics import fmean
from string import digits

import review
import worlds
from benchmarks import matcher, puzzles
from benchmarks.measure import REPORTED_SEED, SCRATCH, cost, day, simulated, yardstick
from benchmarks.practice import PAUSE, practice
from benchmarks.rows import Row
from benchmarks.weaknesses import with_distractions
from mudserver.catalog import load_world
from mudserver.percepts import Entry, encode, read_log
from mudserver.rules import Rule, parse_rules
from review.worldmodel.rulebook import LEADS

DAY = 86_400
SEEDS = range(REPORTED_SEED, REPORTED_SEED + 3)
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


def foresight(rules: Sequence[matcher.Rule], log: Sequence[Entry]) -> tuple[float, float]:
    """Return the shares of successes and of failures that the likely rules foresee."""
    working = [
        it for it in rules if it["chance"] > 0.5 and not any("fail" in e for e in it["then"])
    ]
    commands = {(*it["on"][1:3], len(it["on"])) for it in working if it["on"][1] != "strike"}
    verdicts: dict[bool, list[bool]] = {True: [], False: []}
    for moment in matcher.moments(log):
        if (*moment.attempt[1:3], len(moment.attempt)) in commands and moment.attempt[2] == "SELF":
            worked = not any(effect[1] == "fail" for effect in moment.effects)
            verdicts[worked].append(any(matcher.firings(it, moment) for it in working) == worked)
    return fmean(verdicts[True]), fmean(verdicts[False])


def faults_of_page(page: str) -> list[str]:
    """Return what a page of Paperville's rules leaves out or has wrong, by the world's own file."""
    world = tomllib.loads(Path(worlds.__file__).with_name("paperville.toml").read_text())
    rules, faults = parse_rules(page.partition(LEADS)[0]), []

    def having(*words: str) -> list[Rule]:
        return [rule for rule in rules if all(map(rule.mentions, words))]

    kinds = "|".join(
        it["id"] for part in ("weapons", "monsters", "treasures") for it in world[part]
    )
    faults += re.findall(
        rf"\b(?:{kinds})\d+", page.partition(LEADS)[0]
    )  # a rule about one passing thing is junk
    for monster in world["monsters"]:
        kind, (weapon,), (drop,) = monster["id"], monster["weakness"], monster["drops"]
        if len(having(kind, "mighty")) != 1 or not having(kind, weapon, "mighty"):
            faults.append(f"the weakness of {kind}")
        if not all(rule.mentions(drop) for rule in having(kind, "drop", "treasure")):
            faults.append(f"the drop of {kind}")
    for room in world["rooms"]:
        line = re.search(rf"go from {room['id']}\d+:(.*)", page)
        found = dict(re.findall(r"(\w+) to ([A-Za-z]+)", line[1])) if line else {}
        faults += [f"the exits of {room['id']}"] * (found != room["exits"])
    needs = {
        "get": "location",
        "drop": "carrying",
        "equip": "weapon",
        "go": "fighting",
        "offer": "carrying",
    }
    for verb, word in needs.items():
        main = [it for it in having(word) if it.on[1:2] == (verb,) and it.then[0][1] == verb]
        faults += [f"what {verb} needs"] * (not main)
    faults += ["what kills the player"] * (
        not having("dying", "revive") or not having("dragon", "revive")
    )
    for words, usual in (("decay",), 120), (("sword", "spawn"), 30), (("goblin", "spawn"), 180):
        timers = [it for it in having(*words) if it.within and not it.on]
        is_right = timers and all(
            0.6 * usual < it.after < usual < it.within < 1.4 * usual for it in timers
        )
        faults += [f"the time to {' '.join(words)}"] * (not is_right)
    return faults


def in_worlds_of_rules() -> Iterator[Row]:
    for name in "lighthouse", "bakery", "croft":
        true = [rule for rule, *_ in load_world(name).plan.source.rules]
        by_chance = {it.on[1] for it in true if it.on and it.chance < 1}
        successes, failures = [], []
        for seed in SEEDS:
            logs = [SCRATCH / "learned.jsonl", SCRATCH / "tested.jsonl"]
            for number, log in enumerate(logs):
                log.write_bytes(encode(practice([name], seed + 100 * number, round(DAY / PAUSE))))
            scores = json.loads(
                cost("review", "rules", logs[0], "--test", logs[1], "--json").output
            )
            sure = [it for verb, it in scores["test"]["verbs"].items() if verb not in by_chance]
            successes.append(
                sum(it["foretold"] for it in sure) / sum(it["successes"] for it in sure)
            )
            failures.append(sum(it["foreseen"] for it in sure) / sum(it["failures"] for it in sure))
        yield Row(
            f"Successes with exactly the changes foretold, in the {name}", successes, at_least=0.99
        )
        yield Row("Failures foreseen there", failures, at_least=0.99)


def from_experts() -> Iterator[Row]:
    wants = "--want", "E offer SELF", "--avoid", "E die SELF"
    for policy, options in ("hunter", ()), ("planner", wants):
        shares = []
        for seed in SEEDS:
            log = simulated("--policy", policy, *options, "--duration", "24h", "--seed", seed)
            rules = json.loads(cost("review", "rules", log, "--json").output)["rules"]
            shares.append(foresight(rules, list(read_log(day(seed + 100)))))
        successes, failures = zip(*shares, strict=True)
        yield Row(
            f"The random bot's successes foreseen, from the {policy}'s day",
            successes,
            at_least=0.95,
        )
        yield Row("Its failures", failures, at_least=0.95)


def rows() -> Iterator[Row]:
    *days, other = (brawler(REPORTED_SEED + number) for number in range(20, 24))
    spent = cost("review", "rules", *days, "--json")
    rules, logs = json.loads(spent.output)["rules"], [list(read_log(it)) for it in days]
    yield Row("Three brawler's days", spent.cpu / yardstick(), "yardsticks", at_most=4)
    yield Row("Their peak memory", spent.megabytes, "MB")
    faults = [faults_of_page(cost("review", "rules", it).output) for it in (*days, other)]
    print(*chain(*faults), sep="\n", file=sys.stderr)
    yield Row(
        "What the page of one such day leaves out or has wrong", [*map(len, faults)], at_most=0
    )
    yield from from_experts()
    yield from in_worlds_of_rules()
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
