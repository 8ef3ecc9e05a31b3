"""What each release stored still opens, and means what it did. `make.py` made the files."""

import gzip
import json
import shutil
from pathlib import Path

import pytest

import review
from mudserver.catalog import load_world
from mudserver.percepts import Header, encode, read_log
from review.predictors.specs import MODELS
from tests.mudserver.net.harness import LocalServer
from tests.released.make import PASSWORD, what_follows

HERE = Path(__file__).parent
each_release = pytest.mark.parametrize(
    "release", sorted(HERE.glob("[0-9]*")), ids=lambda it: it.name
)
SAVED = sorted(HERE.glob("*/*.model"))
# A hybrid has since lost features, so `test_hybrid_upgrades.py` holds it to its scores instead.
UNCHANGED = [path for path in SAVED if path.stem != "hybrid"]


@pytest.mark.parametrize("path", UNCHANGED, ids=lambda path: f"{path.parent.name}-{path.stem}")
def test_a_saved_model_predicts_as_it_did_then(path, tmp_path):
    """If this fails, a model's fields have changed their meaning: give it an upgrade."""
    log = review.read(path.with_name("log.jsonl.gz"))
    then = json.loads(path.with_name("predictions.json").read_text())[path.stem]
    review.save(old := review.load(path), tmp_path / "upgraded")
    for model in old, review.load(tmp_path / "upgraded"):
        assert what_follows(model, log) == pytest.approx(then, rel=1e-4)


def test_every_model_is_pinned():
    assert {path.stem for path in SAVED} == set(MODELS)


@each_release
def test_a_log_reads_whole(release):
    log = release / "log.jsonl.gz"
    assert encode(list(read_log(log))) == gzip.decompress(log.read_bytes())


@each_release
def test_a_world_is_the_one_that_its_log_names(release):
    *_, header = (
        entry for entry in read_log(release / "log.jsonl.gz") if isinstance(entry, Header)
    )
    assert load_world(release / "world.toml").header.world_hash == header.world_hash


@each_release
def test_a_character_returns_with_its_things(release, tmp_path):
    shutil.copy(release / "characters.sqlite", tmp_path)
    server = LocalServer(data=tmp_path)
    try:
        seen = server.connect().send("ann", PASSWORD).ask("drop all")
    finally:
        server.stop()
    assert "The Library" in seen
    assert "You drop the red pen sword" in seen
