import pickle
from functools import cache
from itertools import pairwise, takewhile
from pathlib import Path
from random import Random

import numpy as np
import pytest

import review
from benchmarks import known_truth
from benchmarks.forecasts import incoherent, kills_by_imagining
from benchmarks.play import played
from mudserver.percepts import Header, Percept, Tracker, without_serial
from review import UserError
from review.core.stream import Stream
from review.predictors.plugin import Plugin
from review.predictors.specs import MODELS
from review.predictors.timing import Timing, model
from tests.support import percept

pytestmark = pytest.mark.filterwarnings("ignore:.*were cut short")


@cache
def belfry(verbs=("press",), seconds=8000):
    """A bell rings every 40 s. A press clicks, and now and then lights a lamp for about 20 s."""
    random, t, dark_at, entries = Random(1), 0.0, 0.0, []
    while (t := t + random.uniform(0.2, 4.7)) < seconds:
        if random.random() < 0.5:
            entries.append(percept("A look me", t))
            continue
        entries += percept("A press me", t), percept("E click me", t)
        if t > dark_at and random.random() < 0.1:
            dark_at = t + random.uniform(18, 22)
            entries += percept("+ lamp", t), percept("- lamp", dark_at)
    entries += [percept("E bell", t) for t in range(40, seconds, 40)]
    return (Header(1, "me", verbs=verbs), *sorted(entries, key=lambda entry: entry.t))


def taught(spec, entries):
    learner = review.predictor(spec) if isinstance(spec, str) else spec
    learner.replay(Stream.of(entries), scoring=False)
    return learner


def until(entries, text):
    """Return the entries up to the last of these percepts that is not near the end."""
    return entries[: 1 + max(at for at in range(len(entries) - 99) if str(entries[at]) == text)]


@cache
def brawling():
    log = played("brawler", 1001, hours=6)
    last = max(at for at, it in enumerate(log) if str(it).startswith("+ fighting dragon"))
    return log[: last + 1]


@cache
def brawler(spec):
    return taught(spec, brawling())


def timed_words(forecast):
    return [[(it.t, str(it)) for it in future] for future in forecast.futures]


@pytest.mark.parametrize("spec", ["hybrid", "vomm:order=2", "kneser-ney"])
@pytest.mark.parametrize("wait", [False, True])
@pytest.mark.parametrize("verbs", [("press",), ()], ids=["with an idle command", "without"])
def test_a_bell_rings_when_it_is_due(spec, wait, verbs):
    learner = taught(spec, until(belfry(verbs), "E bell"))
    assert learner.forecast(38, wait=wait, samples=50).chance("E bell") == 0
    forecast = learner.forecast(85, wait=wait, samples=50)
    assert forecast.when("E bell") == pytest.approx([40, 40, 40], abs=0.1)
    assert np.mean([future.count(percept("E bell")) for future in forecast.futures]) > 1.9
    assert forecast.chance("A * SELF") == forecast.chance("E click") == (not wait)
    assert all(a.t <= b.t for future in forecast.futures for a, b in pairwise(future))


def test_a_lamp_goes_out_after_its_time_and_the_player_keeps_its_pace():
    forecast = taught("hybrid", until(belfry(), "+ lamp")).forecast(100)
    assert forecast.when("- lamp") == pytest.approx([18.4, 20, 21.6], abs=1)
    commands = np.mean([sum(it.kind == "A" for it in future) for future in forecast.futures])
    assert commands == pytest.approx(100 / 2.45, rel=0.15)


def test_what_comes_by_chance_is_forecast_as_chance():
    random, t, entries = Random(2), 0.0, []
    for _ in range(5000):
        t += random.expovariate(1 / 10)
        entries.append(percept("E boom" if random.random() < 0.2 else "E fizz", t))
    forecast = taught("hybrid", entries).forecast(30, samples=2000)
    assert forecast.chance("E boom") == pytest.approx(1 - np.exp(-30 / 50), abs=0.07)


def test_delays_of_microseconds_and_of_months_are_kept():
    t, entries = 0.0, []
    for _ in range(100):
        entries += percept("E flash", t), percept("E glow", t), percept("E fade", t + 25e-6)
        t += 90 * 86_400
    forecast = taught("hybrid", entries).forecast(100 * 86_400)
    assert forecast.when("E flash") == forecast.when("E glow")
    assert forecast.when("E flash")[1] == pytest.approx(90 * 86_400, rel=1e-4)
    first, _, last = forecast.futures[0]
    assert last.t - first.t == pytest.approx(25e-6, abs=2e-6)


@pytest.mark.parametrize("spec", MODELS)
def test_a_forecast_repeats_by_its_seed_and_leaves_the_model_as_it_was(spec):
    log = belfry(seconds=1200)
    asked, unasked = taught(spec, log[:600]), taught(spec, log[:600])
    options = {"after": ["A dance SELF wildly", "+ omen new1"], "samples": 10}
    first, again, other = (asked.forecast(20, **options, seed=seed) for seed in (1, 1, 2))
    assert timed_words(first) == timed_words(again)
    assert timed_words(first) != timed_words(other) or first.cut == 10
    rest = Stream.of(log)[600:]
    assert np.array_equal(asked.replay(rest)[0], unasked.replay(rest)[0])
    assert timed_words(asked.forecast(20, samples=10)) == timed_words(
        unasked.forecast(20, samples=10)
    )


def test_the_hybrids_futures_are_coherent_and_name_new_things_after_their_like():
    log, hybrid = brawling(), brawler("hybrid")
    before = hybrid.predict()
    forecast = hybrid.forecast(60)
    assert incoherent(forecast.futures, Tracker(log)) < 0.001 * sum(map(len, forecast.futures))
    assert forecast.cut < 20
    known = {word for it in log[1:] for word in it.args}
    imagined = (it for future in forecast.futures for it in future)
    new = [
        it for it in imagined if it.kind == "+" and it.name == "sword" and it.args[0] not in known
    ]
    assert np.mean([without_serial(it.args[0]) == "sword" for it in new]) > 0.9
    assert hybrid.predict() == before


def test_a_waiting_player_still_strikes_and_does_not_flee():
    forecast = brawler("hybrid").forecast(40, wait=True)
    assert forecast.chance("A strike SELF dragon*") > 0.9
    assert forecast.chance("E die") > 0.7
    assert forecast.chance("A flee SELF") == forecast.chance("A look SELF") == 0


def test_a_dying_player_drops_only_what_it_holds_and_each_thing_once():
    held = {args[-1] for name, args in Tracker(brawling()).open if name == "carrying"}
    slips = []
    for future in brawler("hybrid").forecast(40, samples=300).futures:
        texts = [*takewhile("E revive spock86".__ne__, map(str, future))]
        if "E die spock86" in texts:
            at = texts.index("E die spock86")
            dropped = [it.split()[-1] for it in texts[at:] if it.startswith("E drop spock86")]
            may_hold = held | {it.split()[-1] for it in texts[:at]}
            slips.append(len(may_hold.intersection(dropped)) < len(dropped))
    assert sum(slips) < 0.05 * len(slips)


def test_the_manuals_bot_kills_about_as_often_as_the_hunter():
    ours, theirs = kills_by_imagining(1001, hours=0.2)
    assert ours >= 0.75 * theirs > 5


def test_what_is_supposed_happens_at_its_own_time_or_at_once():
    log = until(belfry(), "E bell")
    hybrid, now = taught("hybrid", log), log[-1].t
    late = hybrid.forecast(15, after=[percept("A look me", now + 30)])
    assert late.when("E bell")[1] == pytest.approx(10, abs=0.1)
    past = hybrid.forecast(5, after=[percept("A press me", 0)], wait=True)
    assert {(future[0].t, future[0].name) for future in past.futures} == {(now, "click")}


@pytest.mark.parametrize("spec", ["vomm:order=2", "ppm"])
def test_learning_singly_saving_and_a_full_backlog_change_no_forecast(spec, tmp_path, monkeypatch):
    header, *percepts = log = belfry(seconds=2000)
    expected = timed_words(taught(spec, log).forecast(30, wait=True, samples=20))
    monkeypatch.setattr(model, "MAX_BACKLOG", 1000)
    learner = review.predictor(spec)
    learner.begin_episode(header)
    for at, it in enumerate(percepts):
        learner.learn(it)
        if at == 700:
            review.save(learner, tmp_path / "kept")
            learner = pickle.loads(pickle.dumps(review.load(tmp_path / "kept")))
    assert len(learner._timing._backlog) <= 1000
    assert timed_words(learner.forecast(30, wait=True, samples=20)) == expected


@pytest.mark.filterwarnings("ignore")
def test_forged_fields_of_the_delays_are_refused_or_harmless():
    learner, refused = taught("vomm:order=2", belfry(seconds=2000)), 0
    fields = learner._caught_up().dump()
    for name, value in fields.items():
        if isinstance(value, np.ndarray) and value.dtype.kind == "i":
            for wrong in 10**6, -(10**6):
                forged = fields | {name: np.full_like(value, wrong)}
                try:
                    learner._timing = Timing.restored(forged, learner.alphabet)
                    learner.forecast(5, samples=2)
                except ValueError:
                    refused += 1
    assert refused


def test_a_users_own_model_is_copied_and_need_not_observe():
    class Repeater:
        def __init__(self):
            self.seen = []

        def predict(self):
            return {self.seen[-2]: 1.0} if len(self.seen) > 1 else {}

        def learn(self, symbol):
            self.seen.append(symbol)

    learner = taught(Plugin("Repeater", {}, Repeater), "ab" * 100)
    assert learner.forecast(5, samples=2).futures == [list("ababa")] * 2
    assert len(learner.model.seen) == 200


def test_too_little_data_is_said():
    with pytest.raises(UserError, match="no delays"):
        review.predictor("hybrid").forecast(30)
    with pytest.warns(UserWarning, match="too little data"):
        assert "only 19 delays" in taught("hybrid", "ab" * 10).forecast(5).notes[0]
    old = review.load(Path(__file__).parents[2] / "released" / "0.1.0" / "hybrid.model")
    with pytest.raises(UserError, match=r"0\.1\.0 saved it"):
        old.forecast(30)
    assert taught(old, belfry()).forecast(50).chance("E bell") > 0.9


@pytest.mark.parametrize(("spec", "seconds"), [("hybrid", 600), ("vomm", 30)])
def test_a_model_that_insists_on_what_has_happened_already_goes_on(spec, seconds):
    forecast = brawler(spec).forecast(seconds, samples=30)
    assert forecast.cut <= 3


def test_an_attempt_on_what_is_not_there_is_doubted():
    model, coming = taught("vomm", belfry()), ["+ rope rope7"]
    assert not model.forecast(1, after=[*coming, "A pull SELF rope7", "A go SELF up"]).notes
    for thing, doubt in ("rope", "did you mean rope7"), ("gong2", "gong2 is not sensed"):
        with pytest.warns(UserWarning, match=doubt):
            model.forecast(1, after=[*coming, f"A pull SELF {thing}"])


@pytest.mark.parametrize("spec", ["hybrid", "vomm:order=1"])
def test_a_future_that_never_ends_is_cut_and_counted(spec):
    with pytest.warns(UserWarning, match="3 of 3 futures were cut short"):
        forecast = taught(spec, [percept("E hum", 0)] * 200).forecast(1, samples=3)
    assert forecast.cut == 3


@pytest.mark.parametrize(
    ("options", "message"),
    [
        *(({"seconds": it}, "limit of 10 years") for it in (0, -1, 1e9, np.nan, "30s")),
        *(({"samples": it}, "limit of 10,000") for it in (0, 10**6, 2.5)),
        ({"seed": "x"}, "whole number"),
        ({"wait": True}, "needs a player"),
        ({"after": ["die SELF"]}, "must begin with A, E"),
        ({"after": ["E die SELF"]}, "needs a player"),
    ],
)
def test_mistakes_are_refused(options, message):
    with pytest.raises(UserError, match=message):
        taught("ipam", belfry()[1:]).forecast(**{"seconds": 30} | options)


def test_a_player_can_be_named_where_no_header_has():
    forecast = taught("hybrid", belfry()[1:]).forecast(50, wait=True, player="me")
    assert (forecast.chance("A * SELF"), forecast.chance("E bell")) == (0, 1)
    assert forecast.when("E click") == []
    assert forecast.likeliest()[0][:2] == (Percept(0, "E", "bell", ()), 1)


@pytest.mark.parametrize(
    ("source", "spec", "seeds"),
    [
        (known_truth.poisson, "hybrid", 8),
        (known_truth.bustle, "ppm", 2),
        (known_truth.arguments, "hybrid", 2),
        (known_truth.consequence, "hybrid", 3),
    ],
)
def test_rare_events_beside_a_timer_get_their_true_chance(source, spec, seeds):
    assert max(known_truth.worst_error(source, spec, seed) for seed in range(seeds)) <= 0.07


def test_a_timer_squeezes_nothing_in_before_it():
    log, _ = known_truth.poisson(Random(1))
    bells = [percept("E bell", t) for t in range(40, known_truth.SECONDS, 40)]
    futures = taught("vomm:order=1", sorted(log + bells, key=lambda it: it.t)).forecast(60).futures
    ticks = np.mean([future.count(percept("E tick")) for future in futures])
    assert ticks == pytest.approx(30, rel=0.06)


def test_one_of_hundreds_of_open_sensations_can_close():
    random, log = Random(1), []
    for _ in range(3):
        log += Header(1, "me"), *(percept(f"+ lit lamp{n}") for n in range(500))
        for t, n in enumerate(random.sample(range(100, 500), 150), 1):
            log += percept(f"A push me lamp{n}", t), percept(f"- lit lamp{n}", t)
    with pytest.warns(UserWarning, match="350 sensations are open.*latest 128"):
        forecast = taught("hybrid", log).forecast(0.5, after=["A push SELF lamp95"])
    assert forecast.chance("- lit lamp95") > 0.95


@pytest.mark.parametrize("name", ["hybrid", "vomm", "ppm"])
def test_a_model_that_0_2_0_saved_still_forecasts(name):
    old = review.load(Path(__file__).parents[2] / "released" / "0.2.0" / f"{name}.model")
    assert old.forecast(10, samples=50).chance("A * SELF") > 0.9
