"""What reading means for whole commands: one line on each table, and activities named alike."""

import json

import pandas as pd
import pytest

import review
from review.commands.forecast import forecast
from review.commands.run import run
from review.core.options import Protocol, Reading
from review.predictors.specs import parse_specs
from review.sweep.ledger import carry_out
from review.sweep.store import Store
from review.sweep.sweep import Sweep
from review.watch.watcher import Watcher
from tests.review.sources.reading import names

pytestmark = pytest.mark.filterwarnings("ignore:too little data")
STEPS = [("Book", "COMPLETE"), ("Fix", "START"), ("Fix", "COMPLETE")]
KEYS = ["case:concept:name", "concept:name", "lifecycle:transition", "time:timestamp"]


def frame(cases, steps):
    rows = [
        (case, *step, f"2024-01-15 1{at}:00")
        for case in range(cases)
        for at, step in enumerate(steps)
    ]
    return pd.DataFrame(rows, columns=KEYS)


def write(path, table):
    if path.suffix == ".csv":
        table.to_csv(path, index=False)
        return path
    event = "<event>" + "".join(f'<string key="{key}" value="{{}}"/>' for key in KEYS) + "</event>"
    traces = ("".join(event.format(*row) for row in it.values) for _, it in table.groupby(KEYS[0]))
    path.write_text("<log>" + "".join(f"<trace>{it}</trace>" for it in traces) + "</log>")
    return path


@pytest.fixture(params=["csv", "xes"])
def files(tmp_path, request):
    done = write(tmp_path / f"done.{request.param}", frame(5, STEPS))
    return done, write(tmp_path / f"open.{request.param}", frame(1, STEPS[:1]))


def told(capsys):
    out, err = capsys.readouterr()
    return out, [line for line in err.splitlines() if line.startswith("Read ")]


def test_a_lifecycle_that_varies_is_part_of_the_activity(files):
    done, running = files
    assert names(review.read(done))[0] == ["Book+COMPLETE", "Fix+START", "Fix+COMPLETE"]
    assert names(review.read(done, activity="concept:name"))[0] == ["Book", "Fix", "Fix"]
    assert names(review.read(running)) == [["Book"]]


def test_a_forecast_names_its_files_alike_and_says_how_each_was_read(files, capsys):
    done, running = files
    forecast([done, running], open=running, model="vomm", samples=5, json=True)
    out, lines = told(capsys)
    assert "Fix+START" in out and "no finished case" not in out
    assert len(lines) == 3
    assert lines[0].endswith(
        "; activity 'concept:name' + 'lifecycle:transition'"
        "; time 'time:timestamp' as dates with no zone."
    )


def test_a_test_is_named_as_what_was_learned_and_told_of_once(files, capsys):
    done, running = files
    run([done, running], model=["vomm"], json=True, protocol=Protocol(test=running))
    out, lines = told(capsys)
    assert [each["accuracy"] for each in json.loads(out)["runs"]] == [1, 1]
    assert [line.split(": ")[0] for line in lines] == [f"Read {it}" for it in (running, *files)]


def test_python_data_is_named_alike_too(files):
    done, _ = files
    bare = frame(1, STEPS[:1]).drop(columns="lifecycle:transition")
    assert review.score(done, "vomm", test=review.read(bare)).accuracy[0] == 1
    assert "Fix+START" in review.forecast_cases(done, bare, "vomm", samples=5).to_json()


def test_a_sweep_names_its_test_alike_and_keeps_how_it_read_for_when_it_resumes(files, tmp_path):
    done, running = files

    def mapper(work, groups):
        return ((job, work(job)) for group in groups for job in group)

    for reused in 0, 2:
        asked = {done: parse_specs(["vomm", "ipam"])}
        sweep = Sweep(tmp_path / "out", asked, Protocol(test=running))
        carry_out([sweep], Store(sweep.folder), mapper)
        assert (sweep.reused, sweep.results[0].measures.scores["accuracy"]) == (reused, 1)
        assert sweep.how_read == {str(it): review.read(it).how_read for it in files}


def test_watch_waits_for_json_lines_and_says_once_how_it_read_them(tmp_path, capsys):
    path, line = tmp_path / "app.jsonl", '{"case":1,"event":"a","time":1706735100000}\n'
    watcher = Watcher(path, parse_specs(["vomm"]), Protocol(), Reading())
    watcher.look()
    for count in 1, 2:
        path.write_text(line * count)
        watcher.print_once()
        assert watcher.tally.percepts == count
    assert told(capsys)[1] == [
        f"Read {path}: case 'case'; activity 'event'; time 'time' as milliseconds in UTC."
    ]
