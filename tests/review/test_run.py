"""`review run`, as a user calls it."""

import csv
import json
import math
import os

import pytest

from mudserver.percepts import Percept, read_log
from review.evaluation.summary import file_stem
from tests.review.sweeping import contents
from tests.support import percept, run, write_log


def events(letters):
    return [percept(f"E {letter}", t) for t, letter in enumerate(letters)]


def review(*args):
    return json.loads(run("review", "run", *args, "--json").stdout)["runs"]


def test_scores_follow_their_definitions(tmp_path):
    # At order 0: nothing, 0, 1/2 in a tie of two, then 2/3.
    log = write_log(tmp_path / "a.jsonl", [*events("aba"), percept("E a", 5), percept("A b", 6)])
    (scores,) = review(log, "--model", "vomm:order=0")
    assert scores["file"] == str(log)
    assert scores["model"] == "vomm:order=0"
    assert scores["percepts"] == 5
    assert scores["average_probability"] == pytest.approx((1 / 2 + 2 / 3) / 5)
    assert scores["accuracy"] == pytest.approx(1.5 / 5)
    assert scores["bits"] == pytest.approx((1 + math.log2(3 / 2)) / 2)
    assert scores["escape_bits"] is None
    assert scores["zero_share"] == scores["novel_share"] == 3 / 5
    assert scores["states"] == 1
    assert {kind: row["percepts"] for kind, row in scores["by_kind"].items()} == {"A": 1, "E": 4}


def test_runs_come_in_the_order_asked_each_from_nothing_learned(tmp_path):
    log = write_log(tmp_path / "a.jsonl", events("xxyz" * 9))
    asked = ["vomm:order=3", "lut:window=0,1", "vomm:order=1..3"]
    runs = review(log, log, *(word for spec in asked for word in ("--model", spec)))
    expanded = ["vomm:order=3", "lut:window=0", "lut:window=1"] + [
        f"vomm:order={order}" for order in (1, 2, 3)
    ]
    assert [row["model"] for row in runs] == expanded * 2
    assert runs[:6] == runs[6:]


def test_the_default_table_has_each_model_and_shows_text_as_text(tmp_path):
    log = write_log(tmp_path / "[red]a.jsonl", [*events("xxyz" * 9), percept("+ rain", 99)])
    table = run("review", "run", log).stdout
    for expected in "[red]a.jsonl", "vomm:order=7", "lut:window=0.01", "hybrid", "37 percepts":
        assert expected in table


def test_the_summary_and_the_trace(tmp_path):
    formula = Percept(300, "E", "=1+1\x1b", ())
    log = write_log(tmp_path / "a.jsonl", [*events("ab" * 150), formula])
    (scores,) = review(log, "--model", "vomm:order=1", "--out", tmp_path / "out", "--trace")

    with (tmp_path / "out/a.jsonl_vomm-order-1.summary.csv").open(newline="") as file:
        rows = {(row["scope"], row["percept"]): row for row in csv.DictReader(file)}
    assert set(rows) == {("all", ""), ("kind", "")} | {
        ("percept", name) for name in ("a", "b", "'=1+1\\x1b")
    }
    assert [float(value) for value in list(rows["percept", "a"].values())[3:]] == pytest.approx(
        [150, 148.5 / 150, 1.5, 1, 0]
    )
    assert rows["all", ""]["last_100_zeros"] == "1"

    trace = (tmp_path / "out/a.jsonl_vomm-order-1.trace.jsonl").read_text().splitlines()
    assert len(trace) == 301
    assert json.loads(trace[3]) == {
        "episode": 0,
        "t": 3,
        "context": ["E a"],
        "depth": 1,
        "predicted": [["E b", 1]],
        "came": "E b",
        "probability": 1,
        "running_average": 1.5 / 4,
    }
    assert json.loads(trace[-1])["running_average"] == pytest.approx(scores["average_probability"])


def test_logs_of_one_name_keep_their_own_summaries(tmp_path):
    logs = []
    for folder in "ab":
        (tmp_path / folder).mkdir()
        logs.append(write_log(tmp_path / folder / "day.jsonl", events(folder * 3)))
    review(*logs, "--model", "vomm", "--out", tmp_path / "out")
    assert len(list((tmp_path / "out").iterdir())) == 2


def test_another_runs_results_are_replaced_only_when_asked(tmp_path):
    monday, tuesday, out = tmp_path / "mon/day.jsonl", tmp_path / "tue/day.jsonl", tmp_path / "r"
    for log, letters in (monday, "abab"), (tuesday, "cdc"):
        log.parent.mkdir()
        write_log(log, events(letters))
    options = "--model", "ipam", "--out", out
    review(monday, *options, "--trace")
    review(monday, *options)
    kept = contents(out)
    assert len(kept) == 2
    assert "give --replace" in run("review", "run", tuesday, *options, check=False).stderr
    assert contents(out) == kept
    review(tuesday, *options, "--replace")
    (summary,) = contents(out).values()
    assert summary not in kept.values()


def test_a_test_file_is_named_beside_the_file_that_was_learned(tmp_path):
    write_log(tmp_path / "a.jsonl", events("ababab"))
    write_log(tmp_path / "b.jsonl", events("ab"))
    words = "run", "a.jsonl", "--test", "b.jsonl", "--model", "ipam"
    heading = run("review", *words, cwd=tmp_path).stdout.splitlines()[0]
    assert heading == "b.jsonl: 2 percepts scored, 0.0% of them novel, after learning a.jsonl"
    (scores,) = json.loads(run("review", *words, "--json", cwd=tmp_path).stdout)["runs"]
    assert (scores["file"], scores["test"]) == ("a.jsonl", "b.jsonl")


def test_the_blows_of_a_fight_are_the_worlds_and_not_the_players_choices(tmp_path):
    log = tmp_path / "hunt.jsonl"
    run("wanderer", "simulate", "--policy=hunter", "--seed=1", "--percepts=3000", "--out", log)
    header, *percepts = read_log(log)
    mine = [each.name for each in percepts if (each.kind, each.args[:1]) == ("A", ("spock86",))]
    chosen = len(mine) - mine.count("strike")
    assert chosen < len(mine)
    assert review(log, "--model=ipam", "--predict=actions")[0]["percepts"] == chosen
    assert "attack" in header.verbs
    assert "look" not in header.verbs

    (scores,) = review(log, "--model=ipam", "--identity=kind", "--end=score")
    own, world = scores["by_origin"]["own"], scores["by_origin"]["world"]
    assert (own["percepts"], world["percepts"]) == (chosen, 3001 - chosen)
    assert own.keys() == scores["by_kind"]["A"].keys()
    table = run("review", "run", log, "--model=ipam").stdout
    assert f"The world's {3000 - chosen:,} percepts" in table

    unmarked = write_log(tmp_path / "unmarked.jsonl", percepts)
    assert review(unmarked, "--model=ipam", "--predict=actions")[0]["percepts"] == len(mine)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--model", "markov"], "choose from vomm, lut"),
        (["--model", "vomm:depth=3"], "its parameters are: order"),
        (["--model", "vomm:order=-1"], "a whole number from 0 to 64"),
        (["--model", "vomm:order=9..2"], "as in 2..15"),
        (["--model", "lut:window=nan"], "seconds"),
        (["--model", "lut:sensations=some"], "all or recent"),
        (["--trace"], "needs --out"),
        (["--train", "50"], "between 0 and 1"),
        (["--train", "0.5", "--folds", "2"], "only one of"),
        (["--folds", "2", "--by-episode"], "1 episode"),
        (["--shuffle", "1"], "has one episode"),
        (["--skip", "9"], "no percept to score"),
        (["--predict", "actions"], "no actions"),
        (["missing.jsonl"], "missing.jsonl: No such file"),
    ],
)
def test_a_mistake_names_its_cause(tmp_path, options, message):
    log = write_log(tmp_path / "a.jsonl", events("abc"))
    assert message in run("review", "run", log, *options, check=False).stderr


def test_an_empty_log_says_so(tmp_path):
    log = write_log(tmp_path / "a.jsonl", [])
    assert "holds no percepts" in run("review", "run", log, check=False).stderr


def test_names_that_differ_give_outputs_that_differ():
    texts = [
        "m:M:k=1",
        "m:M:k=-1",
        "\u65e5.jsonl",
        "\u6708.jsonl",
        *("\u65e5" * 99 + n for n in "12"),
    ]
    stems = {file_stem(text, text) for text in texts}
    assert len(stems) == len(texts)
    assert max(len(stem.encode()) for stem in stems) < 230


def test_json_is_json_in_any_encoding(tmp_path):
    log = write_log(tmp_path / "caf\u00e9.jsonl", events("abc"))
    ascii_only = os.environ | {"PYTHONIOENCODING": "ascii"}
    done = run("review", "run", log, "--model", "ipam", "--json", env=ascii_only)
    assert json.loads(done.stdout)["runs"][0]["file"] == str(log)
