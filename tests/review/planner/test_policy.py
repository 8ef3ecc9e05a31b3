from collections import Counter
from functools import partial
from random import Random

import pytest

import review
from benchmarks import debrief, mechanics
from benchmarks.server_process import ServerProcess
from mudserver.common.errors import UserError
from mudserver.percepts import Header, LogWriter, Percept, encode, read_log, without_serial
from tests.review.planner.lives import so_far
from tests.review.worldmodel.test_rules import log_of
from tests.support import percept, run, write_log
from wanderer import simulate

HOUR = 3600
OFFER, DIE = "E offer SELF", "E die SELF"
WANTS = "--policy", "planner", "--want", OFFER, "--avoid", DIE


def played(policy, world="paperville", seed=1, **limits):
    batches = simulate(world, seed=seed, policy=policy, **limits)
    return [entry for batch in batches for entry in batch]


def events(log, name, since=0):
    mine = (e for e in log if isinstance(e, Percept) and e.args[:1] == ("spock86",))
    return [e for e in mine if (e.kind, e.name) == ("E", name) and e.t >= since]


def offered(log):
    return {without_serial(each.args[1]) for each in events(log, "offer")}


def deaths(percepts):
    return Counter(without_serial(each.args[0]) for each in percepts if each.name == "die")


def commands(log):
    return [entry for entry in log if isinstance(entry, Percept) and entry.kind == "A"]


def drive(factory, answer, turns, opening=()):
    """Play a world that is a function from a line to what follows its attempt."""
    policy, lines, now = factory("me1", Random(0)), [], 0.0
    for text in opening:
        policy.perceive(percept(text))
    for _ in range(turns):
        now += policy.pause()
        verb, *rest = (line := policy.act()).split()
        lines.append(line)
        for text in (" ".join(["A", verb, "me1", *rest]), *answer(line)):
            policy.perceive(percept(text, now))
    return lines


@pytest.fixture(scope="module")
def young_life():
    return played(review.planner(OFFER, DIE), duration=5 * HOUR)


class DisguisedCook:
    """A planner that perceives each word in disguise, and whose own words are revealed."""

    def __init__(self, disguise, verbs, player, random):
        self.disguise, self.meanings = disguise, {}
        usages = [" ".join(map(self.hide, usage.split())) for usage in verbs]
        factory = review.planner(f"E {self.hide('prize')} SELF", verbs=usages)
        self.planner = factory(self.hide(player), random)
        self.pause = self.planner.pause

    def hide(self, word):
        self.meanings[hidden := self.disguise(word)] = word
        return hidden

    def perceive(self, it):
        self.planner.perceive(
            Percept(it.t, it.kind, self.hide(it.name), (*map(self.hide, it.args),))
        )

    def act(self):
        return " ".join(self.meanings[word] for word in self.planner.act().split())


def cooked(disguise, hours):
    header, *_ = mechanics.play("random", "recipe", 1, 0.01)
    return mechanics.play(partial(DisguisedCook, disguise, header.usage), "recipe", 1, hours)[1:]


def test_renaming_every_word_changes_nothing():
    disguises = {}

    def disguise(word):
        kind = without_serial(word)
        # In the reverse of the order first met, so that sorting by spelling would show too.
        name = disguises.setdefault(kind, "z" * (99 - len(disguises)) + "q")
        return name + word[len(kind) :]

    assert cooked(disguise, 0.4) == (plain := cooked(str, 0.4))
    assert mechanics.rate(plain, 0, 0.4) > 0


def test_things_that_share_one_stem_are_told_apart_by_their_kinds():
    def anonymous(word):
        kind = without_serial(word)
        return word if kind in (word, "room", "spock") else "item" + word[len(kind) :]

    rate = mechanics.rate(cooked(anonymous, 0.75), 0.5, 0.75)
    assert rate > 0.6 * mechanics.expert_rate("recipe", 1)


def test_it_learns_to_hunt_and_to_stay_alive(young_life):
    offers = events(young_life, "offer", since=4 * HOUR)
    assert len(offers) > 45
    assert len(offered(offers)) >= 4
    assert len(events(young_life, "die")) <= 5
    assert len(events(young_life, "die", since=HOUR)) <= 1


def test_it_keeps_the_other_bots_pace(young_life):
    own = [e.t for e in commands(young_life) if e.args[0] == "spock86" and e.name != "strike"]
    assert (own[-1] - own[0]) / (len(own) - 1) >= 2.45


def test_it_pursues_what_it_is_told_to_want_and_no_other_thing():
    for now, log in so_far(review.planner("E die goblin*", DIE), "paperville", 4):
        since = (now - 1) * HOUR
        goblins = deaths(it for it in log if it.t > since)["goblin"]
        if since > 0 and goblins >= 12:
            break
    assert goblins >= 12
    assert len(events(log, "offer", since)) < goblins


def test_it_opens_locks_that_stop_the_hunter(tmp_path):
    world = tmp_path / "locked.toml"
    run("mudserver", "generate", "--rooms", 10, "--locks", 2, "--seed", 1, "--out", world)
    hunters = offered(played("hunter", world, duration=4 * HOUR))
    assert any(hunters < offered(log) for _, log in so_far(review.planner(OFFER, DIE), world, 4))


def test_it_brings_more_gold_out_of_the_caves_than_it_loses_lives():
    log = played(review.planner("E grab SELF", DIE), "wumpus", games=30)
    gold = bag = 0
    for entry in log:
        bag = 0 if isinstance(entry, Header) else bag + (entry == percept("E grab spock86"))
        gold += bag * (entry == percept("E climb spock86"))
    assert gold > len(events(log, "die"))


@pytest.mark.parametrize("seed", [24, 26, 6001, 6005])
def test_a_false_rule_does_not_keep_it_in_one_cave(seed):
    log = played(review.planner("E grab SELF", DIE), "wumpus", seed, games=6, moves=1000)
    assert len(commands(log)) < 1000


def test_its_own_log_gives_it_a_head_start(young_life, lesson):
    taught = played(review.planner(OFFER, DIE, learn=lesson), seed=2, duration=HOUR)
    untaught = [each for each in events(young_life, "offer") if each.t < HOUR]
    assert len(events(taught, "offer")) > 2 * len(untaught) > 0


def test_its_own_log_teaches_a_debrief_the_wrong_weapon_and_the_right_one(young_life):
    header, *percepts = young_life
    lesson = [header, *(it for it in percepts if it.t < 3 * HOUR)]
    bot = debrief.Blunderer(debrief.SteadyHunter, debrief.wrong_weapon)
    log = played(bot, seed=2, duration=3 * HOUR)
    score = debrief.score(bot, log, lesson, OFFER, DIE, since=2 * HOUR)
    assert min(score.named, score.remedied) >= 0.8
    assert score.blamed <= 0.02


def test_another_players_deaths_spare_it_its_own(young_life, tmp_path):
    with LogWriter(tmp_path / "brawl.jsonl") as log:
        log.write(played("brawler", duration=3 * HOUR))
    taught = played(review.planner(OFFER, DIE, learn=tmp_path / "brawl.jsonl"), duration=HOUR)
    assert events(taught, "offer")
    assert len(events(taught, "die")) == 0 < len(events(young_life, "die"))


def test_the_same_seed_gives_the_same_bytes_in_any_process(tmp_path, monkeypatch):
    for hashing in "12":
        monkeypatch.setenv("PYTHONHASHSEED", hashing)
        options = "--duration", "10m", "--seed", 3, "--out", tmp_path / hashing
        run("wanderer", "simulate", *WANTS, *options)
    assert (tmp_path / "1").read_bytes() == (tmp_path / "2").read_bytes()
    assert next(read_log(tmp_path / "1")).policy == "planner"


def test_it_plays_over_telnet_and_says_what_it_is_trying_to_do(tmp_path):
    with ServerProcess("--speed", 1000) as server:
        options = "--port", server.port, "--duration", "15m", "--out", tmp_path / "live"
        done = run("wanderer", "run", *WANTS, *options)
    assert "game time; trying" in done.stderr
    assert len(events(list(read_log(tmp_path / "live")), "go")) > 20


def test_what_it_learns_lasts_from_one_episode_to_the_next():
    factory = review.planner("E prize", verbs=[f"press_{letter}" for letter in "abcdefghijklmnop"])

    def answer(line):
        return ["E prize"] if line == "press_k" else []

    drive(factory, answer, 3000)
    assert drive(factory, answer, 20).count("press_k") >= 15


@pytest.mark.parametrize("flickers", [0, 6])
def test_it_tells_a_bare_sensation_that_its_verbs_control_from_those_that_flicker(flickers):
    chance, lit = Random(1), set()

    def toggle(name):
        lit.symmetric_difference_update({name})
        return f"{'+' if name in lit else '-'} {name}"

    def answer(line):
        said = [toggle(name) for name in "abcdef"[:flickers] if chance.random() < 0.2]
        match line.split()[0], "wound" in lit:
            case ("wind" | "crank", False):
                said.append(toggle("wound"))
            case ("push" | "kick", True):
                said += ["E ring", toggle("wound")]
        rings.append("E ring" in said)
        return said

    rings, verbs = [], ["wind", "crank", "push", "kick", "polish"]
    drive(review.planner("E ring", verbs=verbs), answer, 3000)
    assert sum(rings[-500:]) >= 200  # of a possible 250


def test_it_shuns_what_it_is_told_to_avoid():
    def answer(line):
        return {"safe": ["E prize"], "greedy": ["E prize", "E ouch"]}[line.split()[0]]

    lines = drive(review.planner("E prize", "E ouch", ["greedy", "safe"]), answer, 400)
    assert "greedy" in lines
    assert "greedy" not in lines[100:]


def test_it_plays_on_in_a_world_that_never_answers():
    policy = review.planner("E prize", verbs=["wave"])("me1", Random(0))
    assert {policy.act() for _ in range(300)} == {"wave"}


def test_its_verbs_are_those_given_or_the_headers_or_those_in_its_logs(tmp_path):
    log = write_log(tmp_path / "old.jsonl", [percept("A hop spock86"), percept("A skip other1")])

    def used(header=None, **options):
        factory = review.planner("E prize", **options)
        if header:
            factory.begin(header)
        return set(drive(factory, lambda line: [], 30))

    header = Header(1, "me1", verbs=("jump",))
    assert used(header, verbs=["dig"], learn=[log]) == {"dig"}
    assert used(header, learn=[log]) == {"jump"}
    assert used(Header(1, "me1"), learn=[log]) == used(learn=log) == {"hop"}
    with pytest.raises(UserError, match="knows no verbs"):
        used()


def test_a_log_of_another_world_is_pointed_out(tmp_path):
    with LogWriter(tmp_path / "caves.jsonl") as log:
        log.write(played("wumpus", "wumpus", games=2))
    with pytest.warns(UserWarning, match="a log of wumpus, not of paperville"):
        played(review.planner(OFFER, learn=tmp_path / "caves.jsonl"), duration=60)


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        (["--policy", "planner", "--want", "offer"], "must begin with A, E, + or -"),
        (["--policy", "hunter", "--want", OFFER], "--want needs a policy that takes it"),
        (["--avoid", DIE], "--avoid needs a policy that takes it"),
        ([*WANTS, "--learn", "missing.jsonl"], "missing.jsonl"),
        ([*WANTS, "--learn", "anonymous.jsonl"], "does not say whose percepts"),
        ([*WANTS, "--learn", "idle.jsonl"], "holds no commands"),
        (["--policy", "planer"], "planner"),
    ],
)
def test_a_mistake_is_named_and_leaves_no_file(tmp_path, options, complaint):
    write_log(tmp_path / "anonymous.jsonl", [percept("A go ann1")], player=None)
    write_log(tmp_path / "idle.jsonl", [percept("E rain")])
    options = *options, "--duration", "1m", "--out", "log"
    assert complaint in run("wanderer", "simulate", *options, check=False, cwd=tmp_path).stderr
    assert not (tmp_path / "log").exists()


def test_a_want_that_never_matches_is_pointed_out(tmp_path):
    options = (
        "--policy",
        "planner",
        "--want",
        "E fale SELF",
        "--want",
        "E go SELF",
        "--duration",
        "5m",
    )
    said = run("wanderer", "simulate", *options, "--out", tmp_path / "log").stderr
    assert "nothing matched the want 'E fale SELF'" in said
    assert "E go" not in said


def test_it_says_what_it_is_after_and_by_which_rule(young_life):
    late = {
        it.intention
        for it in commands(young_life)[-500:]
        if it.args[0] == "spock86" and it.name == "attack"
    }
    assert any(it.startswith(f"planning for {OFFER}, by attack ?x when") for it in late)


def test_it_passes_the_time_without_failing(young_life):
    failures = events(young_life, "fail", since=4 * HOUR)
    assert len(failures) < 0.03 * HOUR / 2.5


@pytest.fixture(scope="module")
def lesson(young_life, tmp_path_factory):
    with LogWriter(path := tmp_path_factory.mktemp("lesson") / "life.jsonl") as log:
        log.write(young_life)
    return path


def test_it_finds_out_that_what_a_log_taught_has_changed(lesson):
    swapped = "monsters.troll.weakness=['torch']", "monsters.tiger.weakness=['shears']"
    life = so_far(review.planner(OFFER, DIE, learn=lesson), "paperville", 3, settings=swapped)
    with pytest.warns(UserWarning, match="another version of paperville"):
        assert any(deaths(log)["troll"] >= 3 for _, log in life)


def test_it_passes_the_time_by_waiting_though_a_wait_once_met_with_a_change(tmp_path):
    turns = ["A shout me; E fail me shout hoarse", "A wait me; E wait me"] * 30
    lesson = tmp_path / "log"
    lesson.write_bytes(encode(log_of(*turns, "A wait me; E wait me; + player ann")))
    policy = review.planner("E prize", verbs=["shout", "wait"], learn=lesson)("me", Random(0))
    assert policy._agent._idle() == ("wait", ("SELF",))


def test_the_package_can_be_called_again_and_again():
    assert review.planner() is not review.planner()
