"""A hybrid that a release saved keeps what it learned, though some of its features have gone."""

import json
from pathlib import Path

import numpy as np
import pytest

import review
from review.core.stream import Stream
from review.predictors.hybrid import Hybrid, upgrades
from tests.released.make import LEFT, what_follows
from wanderer.simulate import simulate

RELEASED = Path(__file__).parents[2] / "released"


def bits(chances):
    return -np.log2(chances[chances > 0]).mean()


@pytest.mark.parametrize(("release", "drift"), [("0.1.0", 0.04), ("0.2.0", 0.016)])
def test_it_predicts_nearly_as_it_did_then(release, drift, tmp_path):
    folder = RELEASED / release
    then = np.array(json.loads((folder / "predictions.json").read_text())["hybrid"])
    log = review.read(folder / "log.jsonl.gz")
    review.save(old := review.load(folder / "hybrid.model"), tmp_path / "upgraded")
    now = np.array(what_follows(old, log))
    assert what_follows(review.load(tmp_path / "upgraded"), log) == now.tolist()
    assert np.array_equal(now > 0, then > 0)
    assert np.abs(now - then).mean() < drift
    frozen, learning = slice(LEFT // 2), slice(LEFT // 2, None)
    assert bits(now[frozen]) < 1.06 * bits(then[frozen])
    assert bits(now[learning]) < 1.005 * bits(then[learning])


def test_routes_are_found_again_from_destinations_alone():
    hybrid, batches = Hybrid(), simulate(seed=1, policy="explorer", percepts=3000)
    hybrid.replay(Stream.of([entry for batch in batches for entry in batch]), scoring=False)
    fields = hybrid._dump()
    blank = {key: 0 * fields[key] for key in ("learned.routes.check", "learned.routes.belief")}
    found = upgrades.add_means_and_routes(fields | blank | {"learned.complete": np.zeros(1, bool)})
    known = fields["learned.routes.belief"] > 0
    same = found["learned.routes.check"] == fields["learned.routes.check"]
    assert known.sum() > 20
    assert (same & (found["learned.routes.belief"] > 0))[known].mean() > 0.9
