import json
from functools import cache
from itertools import product
from random import Random

import pytest

import review
from benchmarks import matcher, mechanics, puzzles
from benchmarks.play import played
from benchmarks.rules import claimed_weaknesses, exits_found, plain_rules, true_weaknesses
from mudserver.percepts import Header, Percept, encode
from review.core.stream import Stream
from review.worldmodel import experience, page
from review.worldmodel.learning import learn
from tests.review.worldmodel import island
from tests.support import run
from wanderer import simulate


def log_of(*texts, player="me"):
    """Each attempt comes a second after the last, and what follows it comes at once."""
    log, t = [Header(1, player)], 0.0
    for kind, name, *args in (it.split() for text in texts for it in text.split(";")):
        t += kind == "A"
        log.append(Percept(t, kind, name, tuple(args)))
    return log


def most_useful(rules):
    return [rule for rule in rules if rule.section]


def said(*logs, about=None):
    return [" ".join(rule.clauses()) for rule in review.rules(*logs, about=about)]


def assert_counted_exactly(rules, log):
    for rule, (right, fired) in zip(rules, matcher.records(rules, log), strict=True):
        assert (rule["support"], rule["chance"]) == (fired, pytest.approx(right / fired)), rule


@cache
def on_the_island():
    log = island.play(seed=1, attempts=3000)
    return log, review.rules(log)


@cache
def in_the_dungeon():
    log = played("brawler", 1, 24)
    return log, review.rules(log)


@pytest.mark.parametrize("name", puzzles.PUZZLES)
@pytest.mark.parametrize("options", [{"anonymous": True}, {"failures": 0.4, "omens": 12}])
def test_a_puzzle_gives_its_exact_effects_in_a_few_rules(name, options):
    log, held_out = (puzzles.play(name, seed, 12, **options) for seed in (3, 4))
    rules = plain_rules(log)
    assert matcher.exact_share(rules, held_out) == 1
    assert len(rules) <= 5
    assert "omen" not in json.dumps(rules)
    assert_counted_exactly(rules, log)


def test_a_few_examples_of_each_verb_are_enough():
    few, many = (puzzles.play("blocks", 1, 1, steps) for steps in (16, 300))
    assert matcher.exact_share(plain_rules(few), many) == 1


def test_many_arguments_that_repeat_are_told_apart():
    random = Random(1)
    words = [[f"w{random.randrange(5)}" for _ in range(8)] for _ in range(6)]
    log = log_of(*(f"A mix {' '.join(w)};E got {w[6]} {w[1]} {w[1]} {w[3]}" for w in words))
    assert said(log) == ["mix ?x ?y ?z ?u ?v ?w ?x7 ?x8 then got ?x7 ?y ?y ?u"]


def test_a_counter_is_a_table_and_a_serial_number_is_a_new_thing():
    turns = (f"A turn me;- dial {n % 3};+ dial {(n + 1) % 3}" for n in range(12))
    assert "turn when dial 2 then + dial 0" in said(log_of("+ dial 0", *turns))
    draws = (f"A draw me;- ticket t{n};+ ticket t{n + 1}" for n in range(100))
    assert said(log_of("+ ticket t0", *draws)) == [
        "draw when ticket ?x then - ticket ?x, + ticket ?y"
    ]


def test_a_die_is_no_table():
    faces = Random(1).choices(range(6), k=300)
    rolls = (f"A roll me;- die {a};+ die {b}" for a, b in zip([0, *faces], faces, strict=False))
    rules = review.rules(log_of("+ die 0", *rolls))
    assert [rule.then for rule in rules if rule.chance > 0.5] == [(("-", "die", "?x"),)]


def test_sensations_end_with_their_episode():
    lit, dark = log_of("+ lamp", "A look me;E see me"), log_of("A look me")
    assert said((lit + dark) * 20) == ["look when lamp then see SELF"]


def test_a_word_that_is_spelled_as_the_player_is_not_taken_for_the_player():
    (rule,) = review.rules(log_of(*["A call me;E echo SELF;E ring me"] * 5))
    assert ("E", "ring", "SELF") in rule.then and ("E", "echo", "SELF") not in rule.then


def test_the_island_gives_its_tools_and_map_and_ignores_its_omens():
    log, rules = on_the_island()
    lines = [" ".join(rule.clauses()) for rule in most_useful(rules)]
    for source, tool in island.TOOL_FOR.items():
        when = f"work ?x when {source} ?x, grips SELF ?y, {tool} ?y"
        (line,) = (it for it in lines if it.startswith(f"{when} then gain SELF ?z"))
        assert f"+ {island.YIELD[source]} ?z" in line and "+ has SELF ?z" in line
    ways = {(*rule.entry.old, *rule.entry.arguments): rule for rule in rules if rule.entry}
    assert {way: rule.entry.new[0] for way, rule in ways.items()} == island.exits()
    assert [way for way, rule in ways.items() if ("lit",) in rule.when] == [island.GATE]
    assert not any(rule.mentions("omen") or rule.mentions("gull") for rule in rules)
    assert_counted_exactly([rule.as_json() for rule in rules if rule.is_plain], log)


def test_what_comes_later_has_a_key_of_its_own():
    (rule,) = (rule for rule in on_the_island()[1] if rule.mentions("sprout"))
    assert str(rule).startswith("sow ?x   when lit   then, after 12.5 s: sprout ?x")
    written = rule.as_json()
    assert (written["then"], written["chance"]) == ([["E", "bury", "SELF", "?x"]], 1)
    assert written["later"] == {
        "then": [["E", "sprout", "?x"]],
        "after": 12.5,
        "within": 12.5,
        "chance": rule.chance,
    }
    assert rule.chance > 0.97


def test_a_rule_points_to_where_it_was_borne_out_and_to_an_exception():
    log, rules = on_the_island()
    moments = {moment.step: moment.effects for moment in matcher.moments(log)}
    (rule,) = (rule for rule in rules if rule.mentions("catch"))
    caught = [step for step, effects in moments.items() if any("catch" in it for it in effects)]
    assert rule.first == caught[0] < rule.exception
    assert log[rule.exception].name == "fish" and rule.exception not in caught


def test_renaming_every_word_changes_nothing():
    log, rules = on_the_island()

    def backwards(text):
        return text if text in ("SELF", "way") or text[0] == "?" else text[::-1]

    renamed = [Header(1, backwards(log[0].player))]
    renamed += [
        Percept(it.t, it.kind, it.name[::-1], (*map(backwards, it.args),)) for it in log[1:]
    ]

    def words(rule, rename):
        parts = [rule.on], rule.when, rule.unless, rule.then
        return [[[*map(rename, it)] for it in part] for part in parts], rule.record, rule.section

    assert [words(it, backwards) for it in review.rules(renamed)] == [
        words(it, str) for it in rules
    ]


def test_a_sample_keeps_an_exit_taken_once_and_counts_on_everything(monkeypatch):
    monkeypatch.setattr(experience, "MOST_EXAMPLES", 100)
    walk = "A go me out;- in a;+ in b", "A go me back;- in b;+ in a"
    log = log_of(
        "+ in a", *walk * 1700, "A go me back;- in a;+ in c;A go me out;- in c;+ in a", *walk * 1500
    )
    found = {rule.entry: rule.support for rule in review.rules(log) if rule.entry}
    assert found[("a",), ("back",), ("c",)] == 1
    assert found[("a",), ("out",), ("b",)] == 3200


def test_a_brawlers_day_gives_the_dungeons_rules():
    log, rules = in_the_dungeon()
    plain = [rule.as_json() for rule in rules if rule.is_plain]
    assert claimed_weaknesses(plain) == true_weaknesses()
    assert all(exits_found(plain, [log]))
    lines = [" ".join(rule.clauses()) for rule in most_useful(rules)]
    assert all(line.endswith("mighty") for line in lines[:6])
    assert "get ?x when at least 8 of carrying SELF ?y then fail SELF get overloaded" in lines
    assert any("troll ?x" in it and "given die ?x" in it and "+ forecast" in it for it in lines)
    assert any(it.startswith("attack ?x when troll ?x") and it.endswith("die ?x") for it in lines)


def test_a_hunter_who_seldom_errs_gives_each_weakness_and_no_other():
    rules = review.rules(played("hunter", 1, 8))
    assert claimed_weaknesses([it.as_json() for it in rules if it.is_plain]) == true_weaknesses()
    lines = [" ".join(rule.clauses()) for rule in most_useful(rules)]
    assert all(line.endswith("mighty") for line in lines[:6])
    fight = "attack ?x when troll ?x, wielding SELF ?y, shears ?y then, within"
    assert any(line.startswith(fight) and "die ?x" in line for line in lines)


def quarry(skill, tools_matter=True):
    """Each rock needs its own tool, and even then a blow may miss. Some blows have no rock."""
    random, texts = Random(1), []
    for n in range(1500):
        rock = random.randrange(4)
        tool = rock if random.random() < skill else random.randrange(4)
        about = [f"is r{n} rock{rock}"] * (random.random() < 0.7)
        breaks = bool(about) and (rock == tool or not tools_matter) and random.random() < 0.8
        about += [f"holds me t{n}", f"is t{n} tool{tool}"]
        texts += [f"A wait me;{';'.join(f'+ {it}' for it in about)}", f"A hew me r{n}"]
        texts += [f"E crack r{n}"] * breaks + ["A wait me", *(f"- {it}" for it in about)]
    return log_of(*texts)


@pytest.mark.parametrize("skill", [0, 0.95])
def test_a_rule_claims_no_pair_of_kinds_for_which_it_fails(skill):
    assert sorted(said(quarry(skill), about="crack")) == [
        f"hew ?x when is ?x rock{n}, holds SELF ?y, is ?y tool{n} then crack ?x" for n in range(4)
    ]


@pytest.mark.parametrize("skill", [0, 0.95])
def test_failures_by_chance_split_no_rule(skill):
    assert said(quarry(skill, tools_matter=False), about="crack") == [
        "hew ?x when is ?x ?y unless holds SELF ?x then crack ?x"  # it never hewed its tool
    ]


def test_things_that_are_made_and_then_kept_are_new_things():
    making = (
        f"A dig me;+ has me a{n};+ is a{n} ore;"
        f"A smelt me a{n};- has me a{n};- is a{n} ore;+ has me b{n};+ is b{n} ingot"
        for n in range(60)
    )
    brief, plain = review.rules(log_of(*making), about="ingot")
    assert brief.then == (("-", "?x"), ("+", "has", "SELF", "?y"), ("+", "is", "?y", "ingot"))
    assert plain.is_plain and ("-", "is", "?x", "ore") in plain.then
    assert brief.record == plain.record == "100% of 60"


def test_the_table_fits_a_terminal():
    shown = most_useful(in_the_dungeon()[1])
    lines = [line for line, _ in page.lines(shown, 80)]
    assert max(map(len, lines)) <= 80 and len(lines) < 150
    assert " ".join(lines).split() == " ".join(line for line, _ in page.lines(shown, None)).split()


def test_the_command_prints_a_table_or_json_about_a_word(tmp_path):
    log, rules = on_the_island()
    (path := tmp_path / "island.jsonl").write_bytes(encode(log))
    table = run("review", "rules", path).stdout
    assert str(rules[0]) in table and "gull" not in table
    assert "across to cove9 (lit)" in table
    about = json.loads(run("review", "rules", path, "--about", "EEL", "--json").stdout)
    assert about["rules"] == [it.as_json() for it in review.rules(path, about="eel")] != []
    path.write_bytes(encode(log[:500]))
    assert "has the word 'kraken'" in run("review", "rules", path, "--about", "kraken").stdout


def test_a_logs_text_stays_text():
    log = [Header(1), *[Percept(0, "A", "say", ()), Percept(0, "E", "\x1b[2J", ("a, b",))] * 3]
    assert said(log) == [r"say then \x1b[2J 'a, b'"]


@pytest.mark.parametrize(
    ("entries", "message"),
    [
        (log_of("E rain;+ wet"), "no attempts"),
        (list("abc"), "no attempts"),
        (log_of(*(f"A {a}{b} me" for a, b in product(range(10, 40), repeat=2))), "limit of 500"),
    ],
)
def test_a_log_with_no_attempts_or_too_many_verbs_is_refused(entries, message):
    with pytest.raises(review.UserError, match=message):
        learn([Stream.of(entries)])


def babble(random):
    """Play a world of arbitrary verbs, in which words repeat and sensations may end unopened."""
    words = ["me", *(f"w{n}" for n in range(random.randint(1, 5)))]
    names = [(f"p{n % 2}", random.randint(0, 3)) for n in range(3)]
    effects = [(random.choice("E+-"), *random.choice(names), random.random()) for _ in range(6)]
    log = []
    for t in range(random.choice([3, 30, 100])):
        log += [Header(1, random.choice(["me", None]))] * (t % 40 == 0)
        verb = random.randrange(2)
        args = random.choices(words, k=verb + 1)
        log.append(Percept(t // 2, "A", f"v{verb}", tuple(args)))
        for kind, name, length, chance in effects[verb::2]:
            pool = [*args, *args, random.choice(words), f"n{t}"][: 2 + int(5 * chance)]
            if random.random() < 2 * chance:
                log.append(Percept(t // 2, kind, name, tuple(random.choices(pool, k=length))))
    return log


def test_any_log_gives_rules_that_are_counted_exactly():
    found = 0
    for log in map(babble, map(Random, range(40))):
        rules = plain_rules(log)
        assert_counted_exactly(rules, log)
        assert all(rule["chance"] for rule in rules)
        found += len(rules)
    assert found > 100


def test_a_verb_for_each_direction_gives_exits_that_were_taken_once():
    walls = ["A east me"] * 3
    log = log_of("+ at a", *walls, "A west me;- at a;+ at b", *walls, "A west me;- at b;+ at c")
    log += log_of("+ at c", "A east me;- at c;+ at a", *walls, "A west me;- at a;+ at b")
    assert matcher.exact_share(plain_rules(log), log) == 1


@pytest.mark.parametrize("seed", [1, 2, 3])
def test_what_two_verbs_do_and_undo_is_no_noise(seed):
    batches = simulate("benchmarks.taxi:Taxi", seed=seed, policy=review.planner(), games=12)
    assert any(
        "win SELF" in it for it in said([e for batch in batches for e in batch], about="dropoff")
    )


def test_an_exit_that_sometimes_goes_astray_has_one_rule_with_its_own_chance():
    log = mechanics.play("random", "slips", 1, 2)
    chances = [(it.entry[2][0], it.chance) for it in review.rules(log) if it.entry]
    assert len(chances) == 10
    assert all(0.65 < it < 0.85 if to in ("Shallows", "Lake") else it == 1 for to, it in chances)


def test_a_timer_says_what_a_thing_turns_into():
    timers = learn([Stream.of(played("random", 1010, 12, "bakery"))]).timers
    assert any("+ bun" in str(it.rules[0]) for it in timers)
