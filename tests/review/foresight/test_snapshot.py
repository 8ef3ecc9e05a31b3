"""Open cases are those of one moment, so each has been silent for some time."""

import csv
from random import Random

import pandas as pd
import pytest

import review
from tests.support import percept, run

HOUR, DAY, NOW = 3600, 86_400, 1_710_000_000
pytestmark = pytest.mark.filterwarnings("ignore:.*are overdue")


def table(cases):
    """Take cases by name, each a first time, a priority and its steps with their delays."""
    rows = []
    for name, (t, priority, *steps) in cases.items():
        rows += [(name, step, round(t := t + delay), priority) for step, delay in steps]
    return pd.DataFrame(rows, columns=["case", "activity", "time", "Priority"])


@pytest.fixture(scope="module")
def tickets():
    """Most are fixed within three hours. The rest are escalated after about a day."""
    random, cases = Random(1), {}
    for number in range(400):
        slow = [("escalate", random.uniform(20, 28) * HOUR)] * (random.random() < 0.25)
        steps = ("open", 0), *slow, ("fix", random.uniform(1, 3) * HOUR), ("close", 600)
        cases[number] = NOW - 100 * DAY + number * 5 * HOUR, "", *steps
    waiting = {
        "done": (NOW - 3 * HOUR, "", ("open", 0), ("fix", HOUR), ("close", 600)),
        "fresh": (NOW, "", ("open", 0)),
        "silent10h": (NOW - 10 * HOUR, "", ("open", 0)),
        "silent2d": (NOW - 2 * DAY, "", ("open", 0)),
        "silent60d": (NOW - 60 * DAY, "", ("open", 0)),
    }
    return table(cases), table(waiting)


@pytest.mark.parametrize("model", ["hybrid", "vomm"])
def test_a_forecast_allows_for_the_silence(tickets, model):
    with pytest.warns(UserWarning, match="2 of 5 cases are overdue"):
        found = review.forecast_cases(*tickets, model)
    done, fresh, silent, _, forgotten = found.itertuples()
    assert [*found.status] == ["finished", "running", "running", "overdue", "overdue"]
    assert (done.next, done.rest, done.remaining_seconds) == ({}, [], [0, 0, 0])
    assert fresh.next["fix"] == pytest.approx(0.75, abs=0.06)
    assert silent.silent_seconds == 10 * HOUR
    assert silent.next["escalate"] > 0.99
    assert silent.next_seconds[1] == pytest.approx(24 * HOUR, rel=0.05)
    soonest, _, latest = forgotten.remaining_seconds
    assert 60 * DAY < soonest < latest / 5


def test_now_may_be_later_or_each_cases_own(tickets):
    later = review.forecast_cases(*tickets, now=pd.Timestamp(NOW + 5 * HOUR, unit="s"))
    assert later.silent_seconds[1] == 5 * HOUR
    assert later.next[1]["escalate"] > 0.99
    own = review.forecast_cases(*tickets, now="case")
    assert [*own.status] == ["finished", *["running"] * 4]
    assert own.next[4]["fix"] > 0.6


def test_cases_that_each_count_from_zero_are_no_snapshot():
    finished = [[percept("E a", 0), percept("E b", 5), percept("E c", 9)]] * 60
    found = review.forecast_cases(finished, [finished[0][:1], finished[0][:2]])
    assert [*found.silent_seconds] == [0, 0]


def test_a_long_silence_after_what_is_usually_the_end_says_that_it_was():
    finished = [[percept("E a", 1), percept("E b", 2)]] * 160
    finished += [[*finished[0], percept("E c", 2 + n)] for n in range(1, 41)]
    soon, late = (review.forecast_cases(finished, finished[:1], now=t).iloc[0] for t in (2, 38))
    assert soon.chance_ended == pytest.approx(0.8, abs=0.06)
    assert (late.status, late.rest) == ("running", ["c"])
    assert late.chance_ended > 0.95


def test_features_bear_on_times_and_on_what_is_overdue():
    random, cases = Random(2), {}
    for number in range(400):
        priority, usual = random.choice([("P1", HOUR), ("P4", 10 * DAY)])
        steps = ("open", 0), ("close", usual * random.uniform(0.8, 1.2))
        cases[number] = NOW - 200 * DAY + number * 10 * HOUR, priority, *steps
    ages = {"urgent": (0, "P1"), "low": (0, "P4"), "late": (DAY, "P1"), "in time": (DAY, "P4")}
    waiting = {name: (NOW - age, level, ("open", 0)) for name, (age, level) in ages.items()}
    found = review.forecast_cases(table(cases), table(waiting), features="Priority")
    assert found.remaining_seconds[0] == pytest.approx([HOUR] * 3, rel=0.21)
    assert found.remaining_seconds[1] == pytest.approx([10 * DAY] * 3, rel=0.21)
    assert [*found.status] == ["running", "running", "overdue", "running"]


@pytest.mark.parametrize("seed", range(3))
def test_that_only_the_quick_have_finished_yet_does_not_shorten_forecasts(seed):
    """Half of all cases are slow, but under a third of the finished ones."""
    random, cases = Random(seed), {}
    for number in range(1500):
        step = random.choice([("quick", HOUR), ("slow", 36 * DAY)])
        cases[number] = NOW - random.uniform(0, 60) * DAY, "", ("open", 0), step
    finished = table({name: it for name, it in cases.items() if it[0] + it[-1][1] <= NOW})
    (new,) = review.forecast_cases(finished, table({"new": (NOW, "", ("open", 0))})).itertuples()
    assert new.next["slow"] == pytest.approx(0.5, abs=0.08)


def test_the_table_and_the_csv_lead_with_the_overdue(tickets, tmp_path):
    for frame, name in zip(tickets, ("done.csv", "open.csv"), strict=True):
        frame.to_csv(tmp_path / name, index=False)
    asked = "review", "forecast", "done.csv", "--open=open.csv", "--model=vomm"
    title, *lines = run(*asked, "--out=f.csv", cwd=tmp_path).stdout.splitlines()
    assert title == "5 open cases: 2 overdue, 2 running, 1 finished"
    assert ["silent60d", "overdue", "60d"] in map(str.split, lines)
    with (tmp_path / "f.csv").open() as file:
        rows = [(it["case"], it["status"], it["silent_seconds"]) for it in csv.DictReader(file)]
    assert [row[0] for row in rows] == ["silent60d", "silent2d", "fresh", "silent10h", "done"]
    assert rows[0][1:] == ("overdue", str(60.0 * DAY))

    untimed = run(*asked, "--time=none", "--out=g.csv", cwd=tmp_path).stdout.splitlines()
    assert untimed[1].split() == ["case", "status", "next", "likely", "remainder"]
    assert pd.read_csv(tmp_path / "g.csv").filter(like="seconds").isna().all(axis=None)


def test_a_saved_model_knows_what_is_finished_and_how_its_activities_are_named(tmp_path):
    steps = "take,complete", "mend,start", "mend,complete"
    rows = [f"{case},{step},{NOW + 60 * at}" for case in range(60) for at, step in enumerate(steps)]
    head = "case,activity,lifecycle,time"
    (tmp_path / "done.csv").write_text("\n".join([head, *rows]))
    (tmp_path / "open.csv").write_text("\n".join([head, rows[0], rows[5]]))
    run("review", "run", "done.csv", "--model=vomm", "--end=learn", "--save=m", cwd=tmp_path)
    asked = "forecast", "--load=m", "--open=open.csv", "--now=case", "--out=f.csv"
    run("review", *asked, cwd=tmp_path)
    found = pd.read_csv(tmp_path / "f.csv", keep_default_na=False)
    assert [*found.next, *found.status] == ["mend+start", "", "running", "finished"]
