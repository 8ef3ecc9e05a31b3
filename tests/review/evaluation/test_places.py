"""Whatever is done to a stream, each score can be traced to its case and its line."""

import json

import pytest

import review
from tests.review.sweeping import rows_of
from tests.support import run

# Cases are interleaved, and the last one's rows are out of order.
ROWS = [
    f"c{n},{step},2024-01-0{day},t{n}"
    for day, step in enumerate(["open", "fix"], 1)
    for n in range(6)
]
ROWS += ["=odd,open,2024-01-02,t0", "", "=odd,fix,2024-01-01,t1"]


@pytest.fixture
def table(tmp_path):
    (tmp_path / "t.csv").write_text("\n".join(["A title", "case,activity,time,team", *ROWS]))
    return tmp_path / "t.csv"


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"shuffle": 1, "folds": 3, "end": "learn"},
        {"train": 0.35, "features": "team", "skip": 1},
    ],
)
def test_each_percept_names_its_row(table, options):
    lines = table.read_text().split("\n")
    frame = review.score_percepts(table, "vomm", identity="kind", **options)
    assert len(frame) >= 5
    for row in frame.itertuples():
        assert lines[row.line - 1].startswith(f"{row.case},{row.percept.name},")
        assert row.position == 1 + ((row.percept.name == "fix") != (row.case == "=odd"))


def test_an_episodes_scores_are_those_of_its_percepts(table):
    options = {"shuffle": 2, "end": "score"}
    episodes = review.score_episodes(table, "kneser-ney", **options).set_index("case")
    percepts = review.score_percepts(table, "kneser-ney", **options).groupby("case")
    assert episodes.episode.to_dict() == {f"c{n}": n for n in range(6)} | {"=odd": 6}
    assert episodes.accuracy.to_dict() == pytest.approx(percepts.accuracy.mean().to_dict())
    assert episodes.surprise_probability.to_dict() == percepts.probability.min().to_dict()
    whole = review.score(table, "kneser-ney", **options).iloc[0]
    coded = episodes.percepts * (1 - episodes.novel_share)
    assert (episodes.bits * coded).sum() / coded.sum() == pytest.approx(whole.bits)


def test_the_files_and_the_watcher_name_a_surprises_case_and_line(table):
    run("review", "run", table, "--model=vomm", "--out", table.parent, "--trace")
    *_, odd = rows_of(table.with_name("t.csv_vomm.episodes.csv"))
    assert (odd["case"], odd["surprise"], odd["surprise_line"]) == ("'=odd", "fix", "17")
    last = json.loads(table.with_name("t.csv_vomm.trace.jsonl").read_text().splitlines()[-1])
    assert (last["case"], last["line"], last["came"]) == ("=odd", 15, "E open")
    assert "case =odd, line 17" in run("review", "watch", table, "--once", "--model=vomm").stdout
