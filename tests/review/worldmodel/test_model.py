"""What the model holds beyond the effects of attempts: bounds, memory, time and change."""

import json
from random import Random

import pytest

import review
from benchmarks.play import WORLDS, played
from benchmarks.practice import practice
from benchmarks.rules import faults_of_page, foresight, plain_rules
from mudserver.percepts import Header, Percept, encode
from mudserver.rules import parse_rules
from review.core.stream import Stream
from review.worldmodel import experience
from review.worldmodel.learning import learn
from review.worldmodel.rulebook import printed
from review.worldmodel.scoring import scores, total
from review.worldmodel.steps import steps_of
from tests.review.scripts import log_of
from tests.support import percept, run, write_log
from wanderer import simulate

SEEDS = 1, 2, 3
RING = ", ".join(f"way R{n} east R{(n + 1) % 4}" for n in range(4))


@pytest.fixture
def world(tmp_path):
    def write(rules, facts="", rooms=RING, name="test"):
        path = tmp_path / f"{name}.toml"
        heading = f'format = 1\ngame = "rules"\nname = "{name}"\ninclude = ["rooms"]\n'
        body = f'facts = """\nlocation SELF R0\n{rooms}\n{facts}\n"""\nrules = """\n{rules}\n"""\n'
        path.write_text(heading + body + "[settings]\nwait = 20\nkind = 'red'\n" * ("$" in rules))
        return path

    return write


def book_of(*logs):
    return learn([Stream.of(log) for log in logs])


def shown(*logs):
    rules = printed(book_of(*logs).everything())
    return [" ".join(rule.clauses()) for rule in rules if rule.section]


def at_random(path, seed, hours=3, **options):
    batches = simulate(path, seed=seed, policy="random", duration=hours * 3600, **options)
    return [entry for batch in batches for entry in batch]


def test_a_brawlers_page_is_true_and_complete(tmp_path):
    (path := tmp_path / "brawl.jsonl").write_bytes(encode(played("brawler", 4, 24)))
    text = run("review", "rules", path).stdout
    assert faults_of_page(text) == []
    assert "when carrying SELF ?y   given die SELF   then drop SELF ?y" in text
    assert "exit" not in {
        effect[1] for it in parse_rules(text.split("Where each")[0]) for effect in it.then
    }
    wrong = text.replace("shears ?y", "sword ?y").replace("east to Market", "east to Lane")
    assert faults_of_page(wrong) == ["the weakness of troll", "the exits of Paperville"]


@pytest.mark.parametrize("seed", SEEDS)
def test_a_hunter_who_seldom_fails_teaches_what_would(seed):
    rules = plain_rules(played("hunter", seed, 5))
    assert min(foresight(rules, played("random", seed + 10, 3))) >= 0.95


def test_with_no_failure_at_all_nothing_is_offered_anywhere():
    log = played("hunter", 1, 5)
    failed = {it.t for it in log[1:] if it.name == "fail"}
    kept = [it for it in log if isinstance(it, Header) or it.t not in failed]
    (verb,) = (it for it in book_of(kept).verbs if it.on[1:] == ("offer", "SELF", "?a0"))
    (operator,) = verb.operators
    assert ("carrying", "SELF", "?a0") in operator.cautious.when
    assert any("accepts" in it or "Library2" in it for it in operator.cautious.when)
    assert not operator.proved.when


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("at_once", [True, False])
def test_noise_gives_no_rules(seed, at_once):
    random, log, t, held = Random(seed), [Header(1, "me")], 0.0, set()
    for kind in random.choices("AE+", k=8000):
        t += random.expovariate(1) * (kind == "A" or not at_once)
        name, args = (
            f"{kind}{random.randrange(5)}",
            ("me",) * (kind == "A") + (random.choice("abcdef"),),
        )
        log.append(Percept(t, "-" if (name, args) in held else kind, name, args))
        held ^= {(name, args)} if kind == "+" else set()
    assert book_of(log).everything() == []


@pytest.mark.parametrize("seed", SEEDS)
def test_thresholds_and_sums_come_from_the_data(world, seed):
    path = world(
        """earn when coins SELF ?n then earn SELF, - coins SELF ?n, + coins SELF ?n+0.5
        spend when coins SELF ?n, ?n >= 102.5
            then spend SELF, - coins SELF ?n, + coins SELF ?n-3""",
        "coins SELF 100",
    )
    lines = shown(at_random(path, seed))
    assert "earn when coins SELF ?x then earn SELF, - coins SELF ?x, + coins SELF ?x+0.5" in lines
    assert any(
        it.startswith("spend when coins SELF ?x, ?x >= 102.5 then") and it.endswith("?x-3")
        for it in lines
    )


@pytest.mark.parametrize("seed", SEEDS)
def test_a_lever_works_out_of_sight_and_its_gate_shuts_again(world, seed):
    path = world(
        """pull ?x when lever ?x, locked R0 north then pull SELF ?x, - locked R0 north
        unless locked R0 north then, after 40 s: + locked R0 north
        hum then hum SELF""",
        "way R0 north Vault, locked R0 north, lever bar, location bar R1",
    )
    log, other = at_random(path, seed, 12), at_random(path, seed + 10)
    book = book_of(log)
    lines = [" ".join(rule.clauses()) for rule in book.everything() if rule.section]
    assert "pull bar when locked R0 north then - locked R0 north" in lines
    assert "unless locked R0 north then, after 40 s: + locked R0 north" in lines
    assert not any(it.startswith("hum") and "locked" in it for it in lines)
    (pull,) = (it for it in scores(book, steps_of([Stream.of(other)])) if it.verb == "pull")
    assert min(pull.shares.values()) > 0.97 and pull.failures > 20


@pytest.mark.parametrize("seed", SEEDS)
def test_fruit_ripens_and_rots_whether_or_not_anyone_watches(world, seed):
    path = world(
        """pick ?x when ripe ?x then pick SELF ?x, - ripe ?x, + plum ?y, + location ?y R2
        when tree ?x unless ripe ?x then, after 30 to 50 s: ripen ?x, + ripe ?x
        when plum ?x then, after 90 s: rot ?x, - ?x""",
        "tree oak, location oak R2",
    )
    timers = [it for it in book_of(at_random(path, seed, 8)).by_themselves if it.within]
    ripening, rotting = sorted(timers, key=lambda it: it.within)
    assert ripening.unless == (("ripe", "oak"),)
    assert (ripening.after, ripening.within) == pytest.approx((30, 50), abs=3)
    assert str(rotting).endswith(f"then, after 90 s: rot ?x, - ?x   ({rotting.record})")


def test_a_fight_is_one_action_to_its_end_and_an_ambush_comes_by_itself():
    class Lingerer:
        """Walks to the tiger's den, and waits there."""

        def __init__(self, player, random):
            self.route = []

        def perceive(self, percept):
            if str(percept) == "+ place Paperville1":
                self.route = ["south", "east", "south", "south"]

        def pause(self):
            return 1

        def act(self):
            return f"go {self.route.pop()}" if self.route else "wait"

    ambushes = [it for it in book_of(played(Lingerer, 1, 1)).by_themselves if it.mentions("attack")]
    assert ambushes and all(8 <= it.after < it.within <= 16 for it in ambushes)
    fights = [
        it for it in review.rules(played("hunter", 1, 5)) if it.within and it.mentions("dragon")
    ]
    assert [(it.mentions("bucket"), it.then, it.chance > 0.95) for it in fights] == [
        (True, (("E", "die", "?x"),), True)
    ]


@pytest.mark.parametrize("is_kept", [True, False])
def test_whether_a_map_outlives_its_game_is_learned(world, is_kept):
    paths = []
    for game in range(8):
        order = Random(0 if is_kept else game).sample(range(6), 6)
        rooms = ", ".join(
            f"way R{a} east R{b}" for a, b in zip(order, order[1:] + order[:1], strict=True)
        )
        paths.append(world("hum then hum SELF", rooms=rooms, name=f"game{game}"))
    rules = review.rules(practice(paths, 1, 200))
    exits = [it for it in rules if it.entry]
    assert len(exits) == 12 * is_kept
    (general,) = (it for it in rules if it.remembers)
    assert general.chance == 1 and not general.is_plain and general.mentions("way")


@pytest.mark.parametrize("seed", SEEDS)
def test_a_rule_that_changes_is_learned_again_and_dated(world, seed):
    path = world(
        """press ?x when button ?x, $kind ?x then press SELF ?x, + hot ?x
        when hot ?x then, after $wait s: - hot ?x""",
        "button a, red a, location a R0, button b, blue b, location b R0",
    )
    book = book_of(at_random(path, seed, 8, at=["4h:kind=blue", "4h:wait=60"]))
    (rule,) = (it for it in book.at_once if it.section and it.mentions("hot") and not it.fails)
    assert rule.mentions("blue") and rule.chance == 1
    assert [(it.after, it.within) for it in book.by_themselves if it.within] == [(60, 60)]
    assert book.changes and all(4 * 3600 - 100 <= it.t < 4 * 3600 + 900 for it in book.changes)
    assert not book_of(at_random(path, seed, 8)).changes


@pytest.mark.parametrize("seed", [44, 49, 50])
def test_hours_spent_elsewhere_do_not_unteach_a_rare_place(seed, monkeypatch):
    """In these games the key is soon locked in, and the bot never reaches the chest again."""
    monkeypatch.setattr(experience, "MOST_EXAMPLES", 300)
    rules = shown(played("random", seed, 4, WORLDS / "mechanics" / "keys.toml"))
    assert ["unless full" in it for it in rules if "slam" in it] == [True]


def test_what_comes_of_staying_is_not_put_down_to_the_command_that_fills_the_stay(world):
    path = world("when location SELF R1   then, after 4 s: bite SELF")
    rounds = ["east", "wait", "wait", "west", "wait", "east", "west"] * 30
    rules = shown(log_of(path, rounds))
    assert [it for it in rules if "bite" in it] == [
        "when location SELF R1 then, after 4 s: bite SELF"
    ]


def test_a_timer_that_runs_through_several_absences_is_not_put_down_to_an_errand(world):
    rules = """
        smoke ?x   when hive ?x   then + calm ?x
        when calm ?x   then, after 21 s: - calm ?x
        bottle   then jar SELF
    """
    path = world(rules, "hive skep, location skep R0")
    path.write_text(path.read_text() + '[commands]\n"smoke hive" = {}\nbottle = {}\n')
    errands = "east", "wait", "west", "east", "wait", "west", "east", "bottle", "west"
    assert not [*book_of(log_of(path, ["smoke skep", *errands] * 40)).remote.rules()]


def test_a_log_that_is_lived_gives_the_model_of_one_that_is_read():
    log, lived, read = played("brawler", 1, 1), review.WorldModel(), review.WorldModel()
    for number, entry in enumerate(log):
        lived.perceive(entry)
        if number % 4000 == 7:
            lived.rules()
    lived.flush()
    for step in steps_of([Stream.of(log)]):
        read.take(step)
    assert lived.rules() == read.rules() != []


def test_what_it_keeps_does_not_grow_with_the_log(monkeypatch):
    monkeypatch.setattr(experience, "MOST_EXAMPLES", 100)
    model = review.WorldModel()
    log, sizes = played("brawler", 4, 8), []
    for half in log[: len(log) // 2], log[len(log) // 2 :]:
        for entry in half:
            model.perceive(entry)
        sizes.append({key: (it.size, len(it.examples())) for key, it in model.attempts.items()})
    common = [key for key, (size, _) in sizes[0].items() if size > 800]
    early, late = (sum(it[key][1] for key in common) for it in sizes)
    assert len(common) > 3 and late < 1.2 * early


@pytest.mark.parametrize("name", ["lighthouse", "bakery", "croft"])
def test_a_world_of_rules_is_foretold(name):
    book = book_of(practice([name], 1, 12_000))
    found = scores(book, steps_of([Stream.of(practice([name], 2, 4000))]))
    assert min(total(it for it in found if it.verb not in ("fish", "shake")).shares.values()) > 0.98


def test_the_test_is_failed_in_a_world_with_other_rules(world, tmp_path):
    logs = []
    for name, rule in ("one", "when lit then - lit"), ("other", "unless lit then + lit"):
        path = world(
            f"flick {rule}\nwhen lit then, after 9 s: - lit\nunless lit then, after 9 s: + lit",
            name=name,
        )
        (log := tmp_path / f"{name}.jsonl").write_bytes(encode(at_random(path, 1, 1)))
        logs.append(log)

    def tested(log):
        output = run("review", "rules", logs[0], "--test", log, "--json").stdout
        flick = json.loads(output)["test"]["verbs"]["flick"]
        return flick["foretold_share"], flick["foreseen_share"]

    assert (tested(logs[0]), tested(logs[1])) == ((1, 1), (0, 0))
    table = run("review", "rules", logs[0], "--test", logs[0], "--test", logs[1]).stdout
    assert table.split()[:5] == ["successes", "expected", "foretold", "failures", "foreseen"]
    idle = write_log(tmp_path / "idle.jsonl", [percept("E rain")])
    assert "no commands" in run("review", "rules", logs[0], "--test", idle, check=False).stderr


def test_an_event_that_has_its_verbs_word_need_be_no_failure(world):
    path = world(
        """water unless wet bed then pour SELF water, + wet bed
        oil ?x when item ?x then oil SELF ?x
        when wet bed then, after 9 s: - wet bed""",
        "location bed R0, item oil, location oil R0",
        rooms="",
    )
    lines = shown(at_random(path, 1))
    assert any(it.endswith("then pour SELF water, + wet bed") for it in lines)
    assert any(it.startswith("oil ") and "then oil SELF" in it for it in lines)


@pytest.mark.parametrize("seed", SEEDS)
def test_a_player_who_learns_is_no_change_in_the_world(seed):
    random, log = Random(seed), [Header(1, "me")]
    for t in range(1, 800):
        is_sharp = random.random() < (0.1 if t < 300 else 0.99)
        outcome = (
            "cut" if is_sharp and random.random() < 0.9 else "dent" if not is_sharp else "slip"
        )
        log += [percept("+ sharp me", t - 0.5)] * is_sharp
        log += [percept("A chop me", t), percept(f"E {outcome} me", t)]
        log += [percept("- sharp me", t + 0.2)] * is_sharp
    assert not [it for it in book_of(log).changes if it.rule.on]


def test_flights_by_any_exit_do_not_discredit_the_map():
    book = book_of(*(played("brawler", seed, 0.7) for seed in range(8)))
    assert book.setting.scene.atlas.lasts
    assert len([it for it in book.at_once if it.entry and it.on[1] == "go"]) > 30
