import os
import shutil
import sys

import pytest

from mudserver.common.errors import UserError
from review.core.options import Protocol, Reading
from review.predictors.specs import parse_specs
from review.sweep import ledger
from review.sweep.fingerprints import own_sources
from review.sweep.jobs import Input, Job, Log, work
from tests.review.sweeping import REPEATER, contents, swept, walk, walks

MODELS = "vomm:order=1..3", "lut:window=0"


@pytest.fixture
def first(tmp_path):
    logs = walks(tmp_path, 2)
    assert swept(tmp_path / "out", logs, *MODELS).reused == 0
    return tmp_path / "out", logs


@pytest.fixture
def own_code(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "mine.py").write_text(f"{REPEATER}\ndef later():\n    import helping, numpy, json")
    (tmp_path / "helping.py").write_text("STEP = 1")
    yield
    sys.modules.pop("mine", None)


def test_finished_runs_are_reused_and_lost_files_come_back(first):
    out, logs = first
    before = contents(out)
    shutil.rmtree(out / "summaries")
    assert swept(out, logs, *MODELS).reused == 8
    assert contents(out) == before


def test_a_widened_sweep_does_only_the_new_runs_and_equals_a_fresh_one(first, tmp_path):
    out, logs = first
    widened = swept(out, logs, "vomm:order=0..5", MODELS[1])
    fresh = swept(tmp_path / "fresh", logs, "vomm:order=0..5", MODELS[1])
    assert widened.reused == 8
    assert [each.measures for each in widened.results] == [each.measures for each in fresh.results]
    assert contents(out) == contents(tmp_path / "fresh")


def test_a_changed_log_is_run_again_although_its_size_and_date_stay(first):
    out, logs = first
    before = logs[0].stat()
    logs[0].write_bytes(logs[0].read_bytes().replace(b"yard2", b"hall1"))
    os.utime(logs[0], ns=(before.st_atime_ns, before.st_mtime_ns))
    assert swept(out, logs, *MODELS).reused == 4


def test_a_renamed_log_is_reused_under_its_new_name(first):
    out, logs = first
    again = swept(out, [logs[0].rename(logs[0].with_name("new.jsonl"))], *MODELS)
    assert again.reused == 4
    assert all(result.file.endswith("new.jsonl") for result in again.results)


@pytest.mark.parametrize(
    "options", [{"identity": "kind"}, {"train": 0.5}, {"reading": Reading(format="lines")}]
)
def test_other_options_reuse_nothing(first, options):
    again = swept(*first, *MODELS, **options)
    assert (again.reused, len(again.results)) == (0, 8)


def test_a_changed_test_file_reuses_nothing(first, tmp_path):
    test = walk(tmp_path / "test.jsonl", 8)
    swept(*first, *MODELS, test=test)
    assert swept(*first, *MODELS, test=test).reused == 8
    assert swept(*first, *MODELS, test=walk(test, 9)).reused == 0


def test_changed_code_reuses_nothing(first, monkeypatch):
    monkeypatch.setattr(ledger, "scoring_digest", lambda: "another version")
    assert swept(*first, *MODELS).reused == 0


@pytest.mark.parametrize("edited", ["mine.py", "helping.py"])
def test_a_users_model_is_run_again_when_it_or_its_helper_changes(
    first, own_code, tmp_path, edited
):
    assert list(own_sources("mine:Repeater")) == ["mine.py", "helping.py"]
    swept(*first, "mine:Repeater")
    assert swept(*first, "mine:Repeater").reused == 2
    with (tmp_path / edited).open("a") as file:
        file.write("\nSTEP = 2")
    assert swept(*first, "mine:Repeater", *MODELS).reused == 8


def test_a_damaged_entry_is_run_again(first):
    out, logs = first
    entry = next((out / ".cache").iterdir())
    entry.write_bytes(entry.read_bytes()[:-20])
    assert swept(out, logs, *MODELS).reused == 7


def test_deleting_the_cache_does_every_run_again(first):
    shutil.rmtree(first[0] / ".cache")
    again = swept(*first, *MODELS)
    assert (again.reused, len(again.results)) == (0, 8)


def test_a_cut_log_warns_each_time(first):
    out, logs = first
    logs[0].write_bytes(logs[0].read_bytes()[:-10])
    for _ in range(2):
        with pytest.warns(UserWarning, match=r"0\.jsonl is cut short") as caught:
            swept(out, logs, *MODELS)
        assert len(caught) == 1


def test_a_log_that_changes_after_it_is_hashed_gives_no_result(tmp_path):
    path = walk(tmp_path / "growing.jsonl", 77)
    job = Job(Input(Log.at(path), None, Protocol(), Reading()), [], {})
    walk(path, 78)
    assert "changed during the sweep" in work(job).cause


def test_a_worker_refuses_a_job_that_was_keyed_on_other_code(own_code):
    specs = parse_specs(["mine:Repeater"])
    with pytest.raises(UserError, match="another version"):
        work(Job(None, specs, {}, "other code"))
    with pytest.raises(UserError, match="mine:Repeater changed"):
        work(Job(None, specs, {"mine.py": b"as it was"}))


def test_logs_of_one_name_keep_their_own_summaries(tmp_path):
    logs = []
    for seed in range(2):
        (tmp_path / str(seed)).mkdir()
        logs.append(walk(tmp_path / str(seed) / "day.jsonl", seed))
    swept(tmp_path / "out", logs, "vomm")
    assert len(set(contents(tmp_path / "out" / "summaries").values())) == 2
