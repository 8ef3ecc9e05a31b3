import json
import stat
import sys
from pathlib import Path

import pytest
from scipy import stats

from mudserver.common import privacy
from mudserver.common.errors import UserError
from mudserver.percepts import read_log
from review.study.comparison import Comparison
from review.study.comparison_report import comparison_report
from review.study.logs import make_logs
from review.study.options import Experiment
from review.sweep import data_files
from review.sweep.store import Store
from tests.review.sweeping import InThisProcess, rows_of
from tests.support import percept, run, write_log

# A game of one move that opens with no percept, and a player whose skill is in a file.
COINS = """
from pathlib import Path
from mudserver.game.solo import Solo, verb

class Coin(Solo):
    def begin(self): pass
    def sense(self): return []
    @verb("heads")
    def heads(self): self.win("Yes.")
    @verb("tails")
    def tails(self): self.lose("No.")

class Caller:
    def __init__(self, player, random):
        self.random, self.skill = random, float(Path("skill").read_text())
        print("thinking")
    def perceive(self, percept): pass
    def pause(self): return 7
    def act(self): return "heads" if self.random.random() < self.skill else "tails"
"""
WIN = "E win spock86"


@pytest.fixture(autouse=True)
def coins(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(data_files, "_read", {})
    monkeypatch.setattr(privacy, "_barriers", set())
    Path("coins.py").write_text(COINS)
    Path("skill").write_text("1")
    yield
    sys.modules.pop("coins", None)


def compared(*logs, **experiment):
    found = Comparison(Experiment(**experiment), Path("out"), logs)
    make_logs(found.recipes, Store(Path("out")), InThisProcess(), lambda count: None)
    found.count()
    return found


def curve(found, agent):
    return [rate.mean for rate in found.curve(agent, "wanted").values()]


def test_policies_and_a_log_are_compared_in_one_command():
    game = [percept("A heads spock86"), percept(WIN)]
    write_log(Path("ann.jsonl"), *[game] * 8).chmod(0o600)
    options = "--policy coins:Caller --policy random --world coins:Coin --games 8 --moves 1"
    more = ["--seeds", "3", "--workers", "1", "--json", "--avoid", "E lose SELF"]
    done = run("review", "compare", "<i>=ann.jsonl", *options.split(), *more, afresh=True)
    caller, random, ann = json.loads(done.stdout)["agents"]
    assert caller["wanted"]["overall"] == {"mean": 1, "margin": 0, "runs": 3}
    assert ann["wanted"]["second_half"] == {"mean": 1, "margin": None, "runs": 1}
    logs = [[*map(str, read_log(each["log"]))] for each in random["runs"]]
    wins = [log.count(WIN) / 8 for log in logs]
    low, high = stats.ttest_1samp(wins, 0).confidence_interval()
    expected = {"mean": (low + high) / 2, "margin": (high - low) / 2, "runs": 3}
    assert random["wanted"]["overall"] == pytest.approx(expected)
    losses = sum(log.count("E lose spock86") for log in logs)
    assert random["avoided"]["overall"]["mean"] == pytest.approx(losses / 24) != 0
    [row] = rows_of(Path("comparison/tables/differences.csv"))
    assert float(row["Difference"]) == pytest.approx(random["wanted"]["second_half"]["mean"] - 1)
    page = Path("comparison/report.html")
    assert "&lt;i&gt;" in page.read_text("utf-8")
    assert "<i>" not in page.read_text("utf-8")
    assert sys.platform == "win32" or stat.S_IMODE(page.stat().st_mode) == 0o600


@pytest.mark.parametrize("moves", [None, 1], ids=["one clock", "a clock for each game"])
def test_time_adds_up_over_games(moves):
    options = {"world": ("coins:Coin",), "duration": "241", "moves": moves, "seeds": 1}
    found = compared(policy=("coins:Caller",), **options)
    wins = [round(rate * 241 / 12 / 3600) for rate in curve(found, "coins:Caller")]
    assert wins == [sum(t * 12 // 241 == n for t in range(7, 241, 7)) for n in range(12)]


def test_a_persons_log_counts_only_the_time_played_and_ends_where_it_ends():
    visits = [[percept("+ here", start), percept(WIN, start + 1800)] for start in (5000, 90000)]
    write_log(Path("ann.jsonl"), *visits)
    with pytest.warns(UserWarning, match="has only 60m of the 12h"):
        found = compared("ann.jsonl", duration="12h")
    assert curve(found, "ann.jsonl") == [2]
    assert found.overall("ann.jsonl", "wanted").mean == 2
    assert found.second_half("ann.jsonl", "wanted") is None
    assert compared("ann.jsonl", duration="45m").overall("ann.jsonl", "wanted").mean == 1 / 0.75


def test_logs_of_one_name_are_pooled_and_a_game_that_was_only_opened_is_left_out():
    lost = [percept("A tails spock86")]
    write_log(Path("a1.jsonl"), lost, [*lost, percept(WIN)], [percept("+ here")])
    write_log(Path("a2.jsonl"), lost, lost, [*lost, percept(WIN)])
    with pytest.warns(UserWarning, match="a1.jsonl has only 2 games of the 3"):
        assert curve(compared("ann=a*.jsonl", games=3), "ann") == [0, 0.5, 1]


def test_a_series_is_cut_between_its_rounds():
    options = {"policy": ("random",), "world": ("coins:Coin", "wumpus"), "moves": 9, "seeds": 1}
    assert [*compared(games=7, **options).curve("random", "wanted")] == [2, 4, 6, 7]


def test_a_want_that_never_comes_and_a_log_too_short_to_plot_are_told_of():
    write_log(Path("ann.jsonl"), [percept("+ here"), percept("- here", 1)])
    with pytest.warns(UserWarning, match="has only|no agent ever got"):
        report = comparison_report(compared("ann.jsonl", duration="1h"), {})
    assert "no agent ever got 'E win SELF'" in report.warnings[-1]
    assert report.warnings[-1].endswith("such as 'E offer SELF'")
    assert not report.headline.panels


def test_a_run_is_played_again_when_a_file_that_its_policy_read_has_changed():
    def played():
        found = compared(policy=("coins:Caller",), world=("coins:Coin",), games=20, seeds=1)
        return found.overall("coins:Caller", "wanted").mean, found.recipes[0].path.stat().st_ino

    first = played()
    assert played() == first
    Path("skill").write_text("0.5")
    assert played()[0] < first[0]


@pytest.mark.parametrize(
    ("logs", "experiment", "message"),
    [
        ((), {"policy": ()}, "give a --policy or a log"),
        ((), {"games": 3}, "either --duration or --games"),
        ((), {"games": 3, "duration": None}, "--games needs --moves"),
        ((), {"seeds": 0}, "--seeds"),
        ((), {"want": ("win",)}, "must begin with"),
        ((), {"policy": ("hunter", "hunter")}, "a name of its own"),
        ((), {"world": ("wumpus",)}, "hunter cannot play"),
        ((), {"learn": [Path("empty.jsonl")]}, "--learn needs a policy"),
        (("empty.jsonl",), {}, "holds no play"),
        (("hunter=empty.jsonl",), {}, "is a --policy too"),
        (("a=empty.jsonl", "b=empty.jsonl"), {}, "given twice"),
        (("out/logs/hunter-1001.jsonl.gz",), {}, "would be overwritten"),
    ],
)
def test_mistakes_are_refused_before_anything_is_written(logs, experiment, message):
    write_log(Path("empty.jsonl"), [])
    with pytest.raises(UserError, match=message):
        compared(*logs, **{"policy": ("hunter",), "duration": "1m"} | experiment)
    assert not Path("out").exists()
