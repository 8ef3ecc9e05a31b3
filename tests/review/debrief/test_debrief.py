import json
from functools import partial

import pytest

import review
from benchmarks import debrief as planted
from benchmarks import ferry, mechanics
from benchmarks.experts import Expert
from benchmarks.learning import series
from mudserver.percepts import encode
from review.core.stream import Stream
from review.debrief.judge import debrief
from tests.review.worldmodel.test_rules import log_of
from tests.support import run

AIMS = "--want", mechanics.WANT, "--avoid", mechanics.AVOID


def meal(number, colour, *outcome):
    berry = f"berry{number}"
    gone = f"- berry {berry}; - colour {berry} {colour}"
    return "; ".join([f"A eat me {berry}", *(f"E {it} me" for it in outcome), gone])


def picnic(*meals):
    """Two berries are served each time, and the one that is not eaten is cleared away."""
    steps = ["+ player me"]
    for turn, (colour, *outcome) in enumerate(meals):
        other, spare = "red" if colour == "black" else "black", 2 * turn + 1
        served = (
            f"+ berry berry{n}; + colour berry{n} {c}"
            for n, c in [(2 * turn, colour), (spare, other)]
        )
        steps += ["; ".join(["A serve me", *served]), meal(2 * turn, colour, *outcome)]
        steps += [f"A clear me; - berry berry{spare}; - colour berry{spare} {other}"]
    return log_of(*steps)


LESSON = picnic(*[("red", "prize"), ("red", "prize"), ("black", "hurt")] * 30)


def judged(log, *lessons):
    lessons = [*map(Stream.of, lessons)]
    return debrief([Stream.of(log)], lessons, [mechanics.WANT], [mechanics.AVOID]).mistakes


def test_good_luck_is_no_excuse_and_bad_luck_no_mistake():
    (mistake,) = judged(picnic(("red", "hurt"), ("black",)), LESSON)
    assert (mistake.did, mistake.verdict.better, mistake.harm) == ("eat berry2", "eat berry3", None)
    assert "colour ?x black" in mistake.verdict.because[0]


def test_harm_comes_first_and_what_had_been_seen_is_told_apart():
    found = judged(picnic(("black",), ("black", "hurt"), ("black",)), LESSON)
    assert [(it.did, bool(it.seen_at)) for it in found] == [
        ("eat berry2", False),
        ("eat berry0", False),
        ("eat berry4", True),
    ]


def test_what_it_has_no_ground_for_it_does_not_judge():
    assert not judged(picnic(("black",)))


@pytest.mark.parametrize("seed", [1, 2])
def test_it_names_detours_in_a_pddl_problem_and_spares_the_shortest_plan(seed, tmp_path):
    score = planted.on_the_ferry(seed, tmp_path)
    assert min(score.named, score.remedied) >= 0.8
    assert score.blamed <= 0.02
    lesson = series(review.planner(), [ferry.ferry(tmp_path, 3)], seed, 100).log
    best = series(partial(Expert, ferry.ferryman, {}), [ferry.ferry(tmp_path, 5)], seed, 100).log
    assert not debrief([Stream.of(best)], [Stream.of(lesson)], (), ()).mistakes


def test_the_commands_tell_of_it(tmp_path):
    log, lesson, page = (tmp_path / it for it in ("ann.jsonl", "life.jsonl", "ann.html"))
    log.write_bytes(encode(picnic(("red", "prize"), ("black", "hurt"))))
    lesson.write_bytes(encode(LESSON))
    said = run("review", "debrief", log, "--learn", lesson, *AIMS, afresh=True).stdout
    assert '"eat berry2" brings "hurt"' in said
    assert 'What went well: "prize" once' in said
    found = json.loads(run("review", "debrief", log, "--learn", lesson, *AIMS, "--json").stdout)
    assert [(it["t"], it["episode"], it["better"]) for it in found["mistakes"]] == [
        (5, 0, "eat berry3")
    ]
    run("review", "replay", log, "--learn", lesson, *AIMS, "--model", "lut", "--out", page)
    assert page.read_text().index("eat berry3") < page.read_text().index('id="story"')


def test_a_short_log_is_told_how_to_get_a_longer(tmp_path):
    (log := tmp_path / "ann.jsonl").write_bytes(encode(picnic(("red", "prize"))))
    assert "wanderer simulate" in run("review", "debrief", log).stdout
