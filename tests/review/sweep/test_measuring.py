import pytest

from review.core.options import Reading
from tests.review.sweeping import swept, walk


def test_the_context_tree_is_the_thesiss_figure_1(tmp_path):
    (text := tmp_path / "letters").write_text("x x y z " * 100 + "x")
    sweep = swept(tmp_path, [text], "vomm:order=1..2", reading=Reading(format="words"))
    shallow, deep = (result.measures.tree for result in sweep.results)
    after = {context.percept: context for context in deep.children}
    assert dict(after["x"].followers) == {"x": 0.5, "y": 0.5}
    assert {each.percept: each.followers for each in after["x"].children} == {
        "x": [("y", 1.0)],
        "z": [("x", 1.0)],
    }
    assert after["y"].followers == [("z", 1.0)]
    assert [context.children for context in shallow.children] == [[], [], []]


def test_curves_bands_and_errors_add_up_to_the_scores(tmp_path):
    [result] = swept(tmp_path, [walk(tmp_path / "a.jsonl", 1)], "vomm:order=2").results
    measures, count = result.measures, result.percepts
    right, given = (measures.scores[key] * count for key in ("accuracy", "average_probability"))
    assert measures.progress[-1] == pytest.approx((count, given, right))
    assert sum(band.percepts for band in measures.reliability) == count
    assert sum(band.credit for band in measures.reliability) == pytest.approx(right)
    assert sum(measures.errors.values()) == pytest.approx(count - given)
    for place, band in enumerate(measures.reliability):
        assert (
            not band.percepts or place - 1e-4 <= 10 * band.confidence / band.percepts <= place + 1
        )
