"""A report says what won, and claims no more than its logs can show."""

import gzip
from random import Random
from statistics import stdev

import pytest
from scipy import stats

from review.report.blocks import Aside, Figure, Notice, Table
from review.report.contents import sweep_report
from review.report.grid import Grid
from review.report.page import report_files
from review.report.statistics import Estimate
from tests.review.report.test_page import blocks_of
from tests.review.sweeping import swept, walk, walks


def events(path, activities):
    path.write_text("case,activity\n" + "".join(f"1,{activity}\n" for activity in activities))
    return path


def report_on(folder, logs, *models, **options):
    return sweep_report(swept(folder / "out", logs, *models, **options), {})


def page_of(report):
    undrawn = report_files(report, lambda posters: {poster.name: "" for poster in posters})
    return undrawn["report.html"].partition("<body>")[2]


def named(report, name):
    return next(block for block in blocks_of(report, Table | Figure) if block.name == name)


def margins(report):
    cells = [cell for table in blocks_of(report, Table) for row in table.rows for cell in row]
    found = [cell.margin for cell in cells if isinstance(cell, Estimate)]
    for figure in blocks_of(report, Figure):
        found += [bar.margin for bar in getattr(figure.drawing, "bars", ())]
        found += [m for series in getattr(figure.drawing, "series", ()) for m in series.margins]
    return [margin for margin in found if margin]


@pytest.fixture
def unlike(tmp_path):
    """A long log that needs two symbols of context, and a short one that needs none."""
    long = events(tmp_path / "long.csv", ["Release A", "Release A", "Release B"] * 200)
    return [long, events(tmp_path / "short.csv", Random(1).choices("xy", (9, 1), k=30))]


def test_an_event_log_is_reported_in_its_own_words(tmp_path, unlike):
    report = report_on(tmp_path, unlike[:1], "vomm:order=0..1", "lut:window=0,1", "ppm")
    assert {bar.label for bar in named(report, "vomm-errors").drawing.bars} == {
        "Release A",
        "Release B",
    }
    assert named(report, "vomm-context-tree").drawing.followers[0][0] == "Release A"
    assert "E Release" not in page_of(report)


def test_a_sweep_never_speaks_of_the_thesis(tmp_path):
    sweep = swept(tmp_path / "out", walks(tmp_path, 4), "vomm:order=1..3", "lut:window=0,1", "ppm")
    sweep.results.pop()  # the log that one model failed on is no size series
    report = sweep_report(sweep, {})
    assert named(report, "vomm-order-fit").title == "vomm: summary of fit"
    assert "thesis" not in page_of(report).lower()


def test_a_truncated_log_is_named_first_and_lowers_no_mean(tmp_path):
    logs = walks(tmp_path, 2)
    whole = gzip.compress(walk(tmp_path / "whole.jsonl", 9).read_bytes())
    (cut := tmp_path / "cut.jsonl.gz").write_bytes(whole[: len(whole) // 3])
    sound = report_on(tmp_path, logs, "vomm", "lut")
    for _ in ("run", "resumed"):
        with pytest.warns(UserWarning, match="cut short"):
            report = report_on(tmp_path, [*logs, cut, tmp_path / "absent"], "vomm", "lut")
        assert report.sections[0].blocks[0] == sound.sections[0].blocks[0]
        top = page_of(report).partition("<nav")[0]
        assert f"{cut} is cut short" in top and "left out" in top and "absent: No such" in top
        assert named(report, "each-log-average-probability").rows[2][0] == f"{cut} (cut short)"


def test_a_log_that_lost_only_its_end_still_counts(tmp_path):
    short, long = walks(tmp_path, 2)
    long.write_bytes(long.read_bytes()[:-9])
    with pytest.warns(UserWarning, match="cut short"):
        report = report_on(tmp_path, [short, long], "vomm")
    assert "over 2 logs" in report.sections[0].blocks[0]
    assert "cut short" in report.warnings[0] and "left out" not in report.warnings[0]


def test_unlike_logs_each_have_their_own_winner_in_words_chart_and_table(tmp_path, unlike):
    sweep = swept(tmp_path / "out", unlike, "vomm:order=0..1", "ppm:order=2")
    report = sweep_report(sweep, {})
    table, winners = named(report, "each-log-average-probability"), set()
    for number, log in enumerate(unlike):
        runs = [result for result in sweep.results if result.file == str(log)]
        scores = {run.model: run.measures.scores["average_probability"] for run in runs}
        best = max(scores, key=scores.get)
        winners.add(best.partition(":")[0])
        assert table.rows[number][:2] == [str(log), best]
        assert max(table.rows[number][3:]) == scores[best]
        assert named(report, f"best-on-log-{number + 1}").drawing.bars[0][:2] == (
            best,
            scores[best],
        )
        words = f"<code>{best}</code> had an average probability of <b>{scores[best]:.3f}"
        assert words in report.sections[0].blocks[1 + number]
    assert len(winners) == 2
    assert not margins(report)
    assert "explain" not in page_of(report)


@pytest.mark.parametrize("third", ["of another source", "far shorter"])
def test_three_logs_give_means_an_interval_only_if_they_are_alike(tmp_path, third):
    *logs, last = walks(tmp_path, 3)
    odd = walk(tmp_path / "tiny.jsonl", 5, steps=10)
    if third == "of another source":
        odd = events(tmp_path / "other.csv", Random(0).choices("abc", k=500))
    for log in (last, odd):
        report = report_on(tmp_path, [*logs, log], "vomm:order=1..3")
        assert bool(named(report, "best-settings").rows[0][1].margin) == (log == last)
        refused = any("regression" in notice.text for notice in blocks_of(report, Notice))
        assert refused == (log.suffix == ".csv")


def test_two_logs_give_no_interval_and_no_regression(tmp_path):
    report = report_on(tmp_path, walks(tmp_path, 2), "vomm:order=1..3", "lut")
    assert not margins(report)
    assert "explain" not in page_of(report)


def test_folds_are_allowed_their_overlap(tmp_path):
    sweep = swept(tmp_path / "out", walks(tmp_path, 1), "vomm:order=1", "lut", folds=5)
    first, second = Grid(sweep.results, sweep.protocol).settings
    ours, theirs = (list(each.values("accuracy").values()) for each in (first, second))
    gaps = [a - b for a, b in zip(ours, theirs, strict=True)]
    widening = stats.t.ppf(0.975, 4) * (1 / 5 + 1 / 4) ** 0.5
    assert first.score("accuracy").margin == pytest.approx(widening * stdev(ours))
    assert first.lead(second, "accuracy").margin == pytest.approx(widening * stdev(gaps))


def test_the_winner_comes_first_even_if_it_beat_the_hybrid(tmp_path):
    log = events(tmp_path / "cycle.csv", "abc" * 70)
    report = report_on(tmp_path, [log], "hybrid", "vomm")
    opening, _, glossary, chart, *_ = report.sections[0].blocks
    assert opening.startswith("<b><code>vomm</code></b> predicted best")
    assert "<code>hybrid</code>, the next best" in opening
    assert [series.style for series in chart.drawing.series] == ["bold", "line"]
    assert isinstance(glossary, Aside)
    assert "<i>percept</i> is" in glossary.text and "<code>hybrid</code> is" in glossary.text


def test_one_model_has_no_rivals(tmp_path):
    page = page_of(report_on(tmp_path, walks(tmp_path, 1), "vomm")).lower()
    assert not any(
        word in page for word in ("compar", "best setting<", "predicted best", "leading")
    )


def noisy(path, names, seed=0):
    """Two activities at random, and then a third that is sure to follow."""
    random = Random(seed)
    picks = (random.choices(names[:2], (7, 3), k=3) for _ in range(200))
    return events(path, [name for picked in picks for name in (*picked, names[2])])


def test_each_log_opens_with_its_own_worst_activities_at_their_own_rates(tmp_path):
    logs = [
        noisy(tmp_path / "a.csv", ["Test", "Scan", "Release"]),
        noisy(tmp_path / "b.csv", "xyz"),
    ]
    report = report_on(tmp_path, logs, "ppm")
    for number, log in enumerate(logs, 1):
        bars = named(report_on(tmp_path, [log], "ppm"), "ppm-errors").drawing.bars
        assert named(report, f"errors-on-log-{number}").drawing.bars == bars
        assert f"lost most on <b><bdi>{bars[0].label}<" in report.sections[0].blocks[number]
    assert "ppm-errors" not in page_of(report)


@pytest.mark.parametrize("names", [["abc"], ["abc", "xyz"]], ids=["one log", "unlike logs"])
def test_no_model_is_called_best_where_the_scores_disagree(tmp_path, names):
    logs = [noisy(tmp_path / f"{each}.csv", each) for each in names]
    page = page_of(report_on(tmp_path, logs, "vomm:order=8", "kneser-ney"))
    opening = page.partition('class="aside"')[0]
    assert all(it in opening for it in ("scores disagree", "accuracy", "bits", "probability 0."))
    assert "predicted best" not in page


def test_twelve_events_show_little(tmp_path):
    report = report_on(tmp_path, [events(tmp_path / "few.csv", "abc" * 4)], "vomm", "ppm")
    opening = page_of(report).partition('id="section-2"')[0]
    assert "only 12 percepts, this shows very little" in opening
    assert "25% of the percepts probability 0" in opening
    assert "bits</b>" not in opening and "predicted best" not in opening


def test_bits_say_how_much_they_leave_out(tmp_path):
    log = events(tmp_path / "a.csv", [*range(100), *["same"] * 300])
    assert (
        "leaves out the 25% of percepts" in report_on(tmp_path, [log], "ppm").sections[0].blocks[0]
    )
