import csv
import json
from random import Random

import pytest

import review
from tests.support import run

HOUR = 3600


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """A ticket is checked after an hour. Four in five are then fixed in one to three days."""
    folder, random, rows = tmp_path_factory.mktemp("cases"), Random(1), ["case,activity,time"]
    for case in range(600):
        t = 1_600_000_000 + case * 5000
        steps = [("Open", 0), ("Check it", HOUR)]
        steps += [("=Fix", random.uniform(24, 72) * HOUR)] * (random.random() < 0.8)
        rows += [
            f"{case},{name},{(t := t + round(delay))}" for name, delay in [*steps, ("Close", 60)]
        ]
    (folder / "done.csv").write_text("\n".join(rows))
    running = "c7,Open,1700000000", "=c8,Open,1700000000", "=c8,Check it,1700003600"
    (folder / "open.csv").write_text("\n".join([rows[0], *running]))
    return folder


@pytest.mark.parametrize("model", ["hybrid", "vomm:order=2"])
def test_each_open_case_gets_its_next_step_its_remainder_and_its_times(folder, model):
    first, second = review.forecast_cases(
        folder / "done.csv", folder / "open.csv", model, samples=1000
    ).itertuples()
    assert (first.case, first.rest) == ("c7", ["Check it", "=Fix", "Close"])
    assert first.next_seconds == [HOUR] * 3
    assert second.next["=Fix"] == pytest.approx(0.8, abs=0.06)
    assert sum(second.next.values()) == pytest.approx(1, abs=0.001)
    soonest, median, latest = second.remaining_seconds
    assert soonest == 60
    assert [median / HOUR, latest / HOUR] == pytest.approx([42, 66], abs=6)


@pytest.mark.parametrize("model", ["hybrid", "kneser-ney"])
def test_a_case_that_looks_finished_has_one_more_event(model):
    finished = [["a", "b"]] * 300 + [["a", "b", "c"]] * 3
    (row,) = review.forecast_cases(finished, [["a", "b"]], model).itertuples()
    assert (row.rest, row.cut, max(row.next, key=row.next.get)) == (["c"], 0, "c")


def test_the_remainder_is_the_closest_and_not_the_commonest():
    random = Random(2)
    long = (["go", *"abc", random.choice("0123456789"), *"def"] for _ in range(800))
    (row,) = review.forecast_cases([*long, *[["go", "stop"]] * 200], [["go"]]).itertuples()
    assert row.rest[:3] == list("abc")


def test_an_activity_that_was_never_learned_is_named(folder):
    with pytest.warns(UserWarning, match="no finished case has these.*Escalate"):
        review.forecast_cases(folder / "done.csv", [[review.Percept(0, "E", "Escalate", ())]])


def test_the_command_prints_a_table_or_json_and_writes_csv(folder):
    asked = "review", "forecast", "done.csv", "--open", "open.csv"
    assert "Check it 100%" in run(*asked, cwd=folder, afresh=True).stdout
    first, _ = json.loads(run(*asked, "--json", "--out=f.csv", cwd=folder).stdout)["forecasts"]
    assert first.keys() >= {"case", "next", "next_seconds", "rest", "remaining_seconds"}
    with (folder / "f.csv").open() as file:
        one, two = csv.DictReader(file)
    assert float(one["remaining_seconds_50"]) == first["remaining_seconds"][1]
    assert (two["case"], two["next"]) == ("'=c8", "'=Fix")


def test_the_command_forecasts_past_a_log_and_goes_on_from_a_saved_model(tmp_path):
    run("wanderer", "simulate", "--duration=1h", "--seed=1", "--out=log", cwd=tmp_path)
    run("review", "run", "log", "--model=hybrid", "--save=kept", cwd=tmp_path)
    asked = "--after", "- mood SELF feisty", "--after", "A look SELF", "--within=1m", "--json"
    learned, loaded = (
        json.loads(run("review", "forecast", source, *asked, cwd=tmp_path).stdout)
        for source in ("log", "--load=kept")
    )
    assert learned == loaded
    chances = {row["percept"]: row["chance"] for row in learned["percepts"]}
    assert chances["A look spock86"] > 0.8
    assert "A look" not in run("review", "forecast", "log", "--wait", cwd=tmp_path).stdout


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("", "give a file"),
        ("done.csv --open open.csv --wait", "give no --after"),
        ("done.csv --now 1700003600", "cases in --open"),
        ("done.csv --open open.csv --now 1700000000", "60m before the latest event"),
        ("done.csv --open open.csv --now soon", "or give --now case"),
        ("done.csv --open open.csv --now 5 --time none", "needs times"),
        ("done.csv --within 4000d", "limit of 10 years"),
        ("done.csv --within soon", "--within soon"),
        ("done.csv --samples 99999", "limit of 10,000"),
        ("done.csv --out done.csv --replace", "one of the inputs"),
        ("done.csv --out open.csv", "exists"),
        ("done.csv --model vomm:order=1..2", "one model"),
    ],
)
def test_mistakes_are_named(folder, options, message):
    done = run("review", "forecast", *options.split(), cwd=folder, check=False)
    assert done.returncode and message in done.stderr and "Traceback" not in done.stderr
