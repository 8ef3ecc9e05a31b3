"""What the page says, on logs whose truth is known."""

import html
import math
import re
from random import Random

import numpy as np
import pytest

import review
from mudserver.percepts import MICROS, Header, read_log
from review.core.options import Reading
from review.core.stream import Stream
from review.predictors.commentary import commentate
from review.predictors.plugin import Plugin
from review.predictors.specs import MODELS, parse_specs
from review.predictors.timing import Request
from review.replay import affordable
from review.replay.journey import find_journey
from review.replay.layout import lay_out
from review.replay.log import Log
from review.replay.moments import FUTURES, LONGEST_FUTURE, SurpriseFinder
from review.replay.page import replay_page
from review.sources import read_stream
from review.worldmodel.learning import learn
from review.worldmodel.rulebook import printed
from tests.support import percept, run


def sections(entries, *models):
    specs = parse_specs(models or ["hybrid"])
    page = replay_page(Stream.of(entries), specs, [], lambda steps: None)
    found = re.findall(r'<section id="(\w+)"(.*?)</section>', page, re.DOTALL)
    return {name: " ".join(html.unescape(re.sub("<.*?>", "", it)).split()) for name, it in found}


def events(names):
    return [percept(f"E {name}", t) for t, name in enumerate(names)]


@pytest.mark.parametrize("weights", [[1] * 8, [20, 1, 1, 1], [1]])
def test_nothing_is_learned_from_noise(weights):
    noise = Random(1).choices("abcdefgh"[: len(weights)], weights, k=3000)
    page = sections(events(noise), "vomm", "hybrid")
    assert page["story"].count("no clear sign") == 3
    assert "settled" not in page["story"] + page["moments"]
    assert (
        "no familiar event came as a great surprise" in page["moments"]
        or "may be mere chance" in page["moments"]
    )
    assert "turns" not in page


def test_it_says_when_learning_came():
    noise = Random(1).choices("abcdef", k=1200)
    story = sections(events([*noise, *"abcdef" * 1500]), "hybrid")["story"]
    minutes = int(re.search(r"learned most of that after (\d+) minutes", story)[1])
    assert 18 < minutes < 23
    story = sections(events([*noise, *"abcdef" * 200]))["story"]
    assert "did not settle" in story


def test_three_percepts():
    story = sections(events("aab"))["story"]
    assert "3 events, over 2 seconds" in story
    assert "most often a (twice), and least often b (once)" in story
    assert "too short to tell" in story
    assert "No model foresaw any" in sections([Header(1, "me"), percept("A wait me")])["story"]


@pytest.mark.parametrize("model", ["hybrid", "vomm:order=2", "ppm"])
def test_key_moments_are_the_planted_ones_without_repeats(model):
    names = [*"abcdef" * 500]
    for at, name in (21, "a"), (1503, "b"), (2103, "b"), (2700, "e"), (2800, "z"):
        names[at] = name
    moments = sections(events(names), model)["moments"]
    assert "once its learning had settled" in moments
    assert "b At 0:25:03" in moments
    assert "e At 0:45:00" in moments
    assert re.search(r"z At 0:46:40 this name came for the first time[^@]*z0%yes", moments)
    assert moments.count("b At") == 1 and "0:00:21" not in moments


def test_a_model_that_would_imagine_slowly_says_so_and_makes_no_forecasts(brawl):
    moments = sections(list(read_log(brawl))[:2000], "ppm")["moments"]
    assert "it gave this" in moments and "give --model hybrid last" in moments
    assert "Forecast just before" not in moments


def test_it_says_why_a_log_of_attempts_has_no_rules():
    verbs = [percept(f"A verb{t} me", t) for t in range(501)]
    why = "No rules were learned: its verbs are past the limit of 500."
    assert why in sections(verbs, "vomm")["story"]
    assert "rules" not in sections(events("aab"), "vomm")["story"]


def test_firsts_drop_serial_numbers():
    page = sections(events(["die rat1", "tick", "die rat2", "die bat7", "die rat3"]), "vomm")
    assert page["firsts"].endswith("die rat* 0:00:00 \u00d73bat* 0:00:03 \u00d71")


def test_a_turning_point_is_not_the_lucky_first():
    random = Random(2)
    wins = [t == 100 or (t >= 1200 and random.random() < 0.2) for t in range(2000)]
    names = [f"win cup{t}" if won else f"hit rat{t}" for t, won in enumerate(wins)]
    page = sections(events(names), "vomm")
    assert f"0:20:{wins.index(True, 101) - 1200:02} win cup* 1{sum(wins) - 1}" in page["turns"]
    assert "rat" not in page["turns"]
    assert "after 20 minutes: win cup* had come once" in page["story"]


@pytest.mark.parametrize("model", ["hybrid", "vomm"])
def test_pausing_changes_no_score_and_gives_no_hindsight(brawl, model, monkeypatch):
    monkeypatch.setattr(affordable, "MOST_WORK", math.inf)
    stream = read_stream(brawl, Reading())[:5000]
    (spec,) = parse_specs([model])
    surprises = SurpriseFinder(Log(stream), forecasting=True)
    told = commentate(spec.build, stream, surprises, lambda steps: None)
    outcomes, novel = spec.build().replay(stream)
    assert told.outcomes.tobytes() == outcomes.tobytes() and (told.novel == novel).all()
    assert len(surprises.picked) > 3
    row, blind = min(surprises.picked), spec.build()
    blind._interned(stream)  # a symbol's number sways the draws
    blind.replay(stream[: stream.positions[row]])
    request = Request(surprises.horizon * MICROS, FUTURES, 0, LONGEST_FUTURE, blind.player)
    times = [it.t for future in surprises.forecasts[row].futures for it in future]
    assert times == (blind.sample(request).micros / MICROS).tolist()


class Dreamer:
    """Its favourite has never come."""

    def predict(self):
        return {"unicorn": 0.6, self.latest: 0.3}

    latest = "nothing"

    def learn(self, percept):
        self.latest = percept


@pytest.mark.parametrize("model", [*(it for it in MODELS if it != "hybrid"), Dreamer])
def test_what_a_model_expected_is_what_it_would_have_named(brawl, model):
    stream = read_stream(brawl, Reading())[:700]

    def build():
        return review.predictor(model) if isinstance(model, str) else Plugin("mine", {}, model)

    told, asked, taught = commentate(build, stream, None, lambda steps: None), build(), 0
    assert len(told.missed) > 5
    for row, favourite in zip(told.missed[::5], told.favourites[::5], strict=True):
        asked.replay(stream[taught : (taught := stream.positions[row])])
        assert asked.probability(favourite) == max(asked.predict(1).values())


def test_a_book_that_is_only_to_be_printed_prints_the_same(brawl):
    stream = read_stream(brawl, Reading())
    whole, brief = (learn([stream], is_to_print=it).everything() for it in (False, True))
    assert len(brief) < len(whole)
    assert [*map(str, printed(brief))] == [*map(str, printed(whole))]


def journey_of(stream):
    return find_journey(Log(stream), learn([stream]).setting.scene)


def layout_of(path):
    journey = journey_of(read_stream(path, Reading()))
    return journey and (journey, lay_out(journey))


def test_the_map_keeps_directions_whatever_they_are_called(brawl, tmp_path):
    journey, layout = layout_of(brawl)
    points = np.array(layout.points)
    offsets = {}
    for origin, label, place in journey.ways:
        offsets.setdefault(label, set()).add(tuple(points[place] - points[origin]))
    assert (offsets["go north"], offsets["go west"]) == ({(0, -1)}, {(-1, 0)})
    assert len({*map(tuple, points)}) == len(layout.names) > 15

    text = brawl.read_text()
    for word in "north", "south", "east", "west", "go", "place", "location":
        text = text.replace(f'"{word}"', f'"{word[::-1]}"')
    (renamed := tmp_path / "renamed.jsonl").write_text(text)
    assert layout_of(renamed)[1].points == layout.points


@pytest.mark.parametrize("games", [1, 200])
def test_scenery_is_not_taken_for_a_place(tmp_path, games):
    log = tmp_path / "caves.jsonl"
    run("wanderer", "simulate", "--world=wumpus", f"--games={games}", "--seed=1", "--out", log)
    assert layout_of(log) is None


def test_commands_that_name_goals_give_no_directions():
    random, here = Random(0), 0
    entries = [Header(1, "me"), percept("+ in r0"), percept("+ sees r0")]
    for t in range(1, 600):
        there = (here + random.choice((1, -1))) % 10
        changes = [
            f"{kind} {name} r{it}"
            for kind, it in zip("-+", (here, there), strict=True)
            for name in ("in", "sees")
        ]
        entries += [percept(text, t) for text in (f"A walk me r{there}", *changes)]
        here = there
    layout = lay_out(journey_of(Stream.of(entries)))
    points = np.array(layout.points)
    radii = np.hypot(*(points - points.mean(axis=0)).T)
    assert not layout.compass and len(layout.roads) == 10
    assert radii.max() < 1.5 * radii.min()
