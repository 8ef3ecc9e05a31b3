import csv
import io
import shutil
from copy import copy
from random import Random
from statistics import fmean
from xml.etree import ElementTree

import pytest
from hypothesis import given
from hypothesis import strategies as st
from playwright.sync_api import sync_playwright

from mudserver.common.errors import UserError
from review.commands.sweep import Bench, write_report
from review.core.options import Reading
from review.report.blocks import Column, Figure, Notice, Table
from review.report.charts import Bar, Bars, Poster
from review.report.contents import sweep_report
from review.report.grid import Grid
from review.report.page import as_svg_and_pdf
from review.report.statistics import estimate
from review.report.tables import as_csv, as_latex
from review.sweep.store import Store
from tests.review.sweeping import InThisProcess, contents, rows_of, swept, walk, walks
from tests.support import percept, program, write_log

HOSTILE = "</text></svg><script>alert(1)</script>", r"$\frac{$&_#%", "=1+1\x1b[2J\0日本"
LONG = "患者在急诊科登记并进行初步分诊评估以及抽血化验检查" * 2, "WWW_MANUAL_REVIEW_" * 4
OVERFLOWING = """[...document.querySelectorAll('svg text')].filter(text => {
    const [own, sheet] = [text, text.ownerSVGElement].map(each => each.getBoundingClientRect());
    return own.left < sheet.left - 1 || own.right > sheet.right + 1;
}).map(text => text.textContent)"""


def blocks_of(report, kind):
    return [b for section in report.sections for b in section.blocks if isinstance(b, kind)]


def written(sweep):
    workers = InThisProcess()
    return write_report(sweep_report(sweep, {}), Bench(Store(sweep.folder), workers, workers.map))


@pytest.fixture(scope="module")
def hostile(tmp_path_factory):
    folder = tmp_path_factory.mktemp("hostile")
    logs = walks(folder, 3, rooms=HOSTILE)
    logs[0] = logs[0].rename(folder / "&lt;b&gt;$x$.jsonl")
    names = [percept(f"E {name}", 1000) for name in Random(0).choices([*HOSTILE, *LONG], k=200)]
    for number, log in enumerate(logs):
        log.write_bytes(log.read_bytes() + write_log(folder / f"names{number}", names).read_bytes())
    sweep = swept(folder / "out", logs, "vomm:order=1..3", "lut:window=0,0.01,2", "ppm:order=2")
    written(sweep)
    return sweep


def test_the_page_loads_in_chromium_offline_and_fits_a_phone(hostile):
    address, events = (hostile.folder / "report.html").as_uri(), []
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=program("chromium")).new_page()
        for event in ("console", "pageerror", "dialog"):
            page.on(event, lambda what: events.append(what))
        page.on("request", lambda request: events.append(request.url))
        page.goto(address)
        for width in (1280, 360):
            page.set_viewport_size({"width": width, "height": 800})
            assert page.evaluate("document.documentElement.scrollWidth") <= width
        figures = len(blocks_of(sweep_report(hostile, {}), Figure))
        assert page.locator("figure svg").count() == figures > 20
        assert page.locator("script").count() == 0
        folded = page.locator(".folded table").first
        assert not folded.is_visible()
        page.emulate_media(media="print")
        assert folded.is_visible()
        page.emulate_media(media="screen")
        page.locator("summary").first.click()
        assert folded.is_visible()
        assert page.evaluate(OVERFLOWING) == []
        text = page.locator("main").text_content()
        ids = page.evaluate("[...document.querySelectorAll('[id]')].map(each => each.id)")
    assert events == [address]
    assert len(ids) == len(set(ids))
    assert all(each in text for each in (*HOSTILE[:2], "&lt;b&gt;$x$.jsonl"))


def test_figures_are_sound_svg_with_the_logs_text_as_text(hostile):
    figures = {path.stem: ElementTree.parse(path) for path in hostile.folder.glob("figures/*.svg")}
    assert "headline" in figures
    assert f"E {HOSTILE[1]}" in figures["vomm-errors"].getroot().itertext()


@pytest.mark.parametrize("label", ["plain", "Prüfung Ω"])
def test_a_pdf_embeds_truetype_and_no_type_3_font(label):
    bars = Bars("Bits", [Bar(label, 1, None, "#0072B2", "∞")])
    _, pdf = as_svg_and_pdf(Poster("name", [bars], "A bold title"))
    assert b"/FontFile2" in pdf and b"/Type3" not in pdf


def test_the_tables_hold_the_runs_own_figures(hostile):
    scores = [
        float(row["average_probability"])
        for row in rows_of(hostile.folder / "runs.csv")
        if row["model"].startswith("vomm")
    ]
    [fit] = rows_of(hostile.folder / "tables" / "vomm-order-fit.csv")
    assert (fit["Observations"], float(fit["Mean of response"])) == (
        "9",
        pytest.approx(fmean(scores)),
    )
    first, *_ = rows_of(hostile.folder / "tables" / "vomm-at-each-order.csv")
    assert float(first["Average probability, 95% margin"]) == estimate(scores[::3]).margin


def test_a_later_report_leaves_no_stale_figures_and_keeps_the_users_files(tmp_path):
    logs, out = walks(tmp_path, 1), tmp_path / "out"
    written(swept(out, logs, "vomm"))
    (out / "figures" / "mine.svg").write_text("mine")
    written(swept(out, logs, "lut"))
    shown = [name for name in contents(out) if name.startswith(("figures", "tables"))]
    assert "figures/mine.svg" in shown
    assert not any("vomm" in name for name in shown)


def test_a_figure_of_the_users_own_is_never_replaced(tmp_path):
    logs, out = walks(tmp_path, 1), tmp_path / "out"
    written(swept(out, logs, "vomm"))
    written(swept(out, logs, "lut"))
    (mine := out / "figures" / "vomm-errors.svg").write_text("mine")
    with pytest.raises(UserError, match=r"vomm-errors\.svg would be overwritten"):
        written(swept(out, logs, "vomm"))
    assert mine.read_text() == "mine"


def test_a_copy_of_a_log_is_no_further_evidence(tmp_path):
    logs = walks(tmp_path, 2)
    twin = shutil.copy(logs[0], tmp_path / "twin.jsonl")
    twice, once = (swept(tmp_path, each, "vomm", "lut") for each in ([*logs, twin], logs))
    report = sweep_report(twice, {})
    assert len(twice.results) == 6
    assert report.sections[0].blocks[0] == sweep_report(once, {}).sections[0].blocks[0]
    assert f"{twin} repeats {logs[0]}" in report.warnings[0]


def test_two_logs_in_folds_are_not_asked_for_folds(tmp_path):
    page = written(swept(tmp_path, walks(tmp_path, 2), "vomm", "lut", folds=3)).read_text("utf-8")
    assert "they need 3 logs, since" in page
    assert "or one with --folds" not in page


def test_one_percept_is_enough_for_a_page(tmp_path):
    log = write_log(tmp_path / "one.jsonl", [percept("E ping")])
    page = written(swept(tmp_path, [log], "vomm:order=0..1", "ppm")).read_text("utf-8")
    assert "Too few runs for a regression" in page
    assert "Too few runs for paired comparisons" in page
    assert "Too few percepts for calibration" in page


@pytest.mark.parametrize("logs", [1, 2, 4])
@pytest.mark.parametrize(
    ("models", "options"),
    [
        (["vomm", "vomm:order=7"], {}),
        (["lut:window=0,1:sensations=all,recent", "vomm:order=0..2"], {"folds": 3}),
        (["ppm:order=1..3", "kneser-ney"], {"train": 0.5}),
        (["onasi:history=0..1:features=1,all", "ipam"], {"predict": "actions"}),
        (["vomm:order=1,9"], {"reading": Reading(format="words")}),
    ],
)
def test_the_report_adapts_to_what_a_sweep_holds(tmp_path, logs, models, options):
    sweep = swept(tmp_path, walks(tmp_path, logs), *models, **options)
    assert not sweep.failures
    report = sweep_report(sweep, {})
    tables = blocks_of(report, Table)
    assert all(len(row) == len(table.columns) for table in tables for row in table.rows)
    assert not any(",nan" in as_csv(table) for table in tables)
    paired = any(table.name.startswith("paired") for table in tables)
    assert paired == (logs > 2 or (logs == 1 and "folds" in options))
    assert paired != any("paired" in notice.text for notice in blocks_of(report, Notice))


def test_models_are_compared_only_on_logs_that_all_of_them_finished(tmp_path):
    logs = [*walks(tmp_path, 2), walk(tmp_path / "easy.jsonl", 1, rooms=("hall1",))]
    sweep = swept(tmp_path, logs, "vomm", "lut")
    expected = sweep_report(swept(tmp_path, logs[:2], "vomm", "lut"), {})
    sweep.results.pop()
    assert sweep_report(sweep, {}).sections[0].blocks[0] == expected.sections[0].blocks[0]


@given(st.data())
def test_whichever_runs_have_failed_the_rest_give_a_report(hostile, data):
    ragged = copy(hostile)
    kept = data.draw(st.sets(st.sampled_from(range(len(hostile.results))), min_size=1))
    ragged.results = [hostile.results[place] for place in sorted(kept)]
    grid = Grid(ragged.results, ragged.protocol)
    assert len({tuple(setting.values("accuracy")) for setting in grid.settings}) == 1
    assert blocks_of(sweep_report(ragged, {}), Figure)


def test_text_stays_text_in_csv_and_latex():
    rows = [("=cmd()", -0.5), (r"[\input{x}] 50%_&$#~^", None)]
    table = Table("t", "A & B", [Column("Percept"), Column("Score", ".1f")], rows)
    assert list(csv.reader(io.StringIO(as_csv(table))))[1] == ["'=cmd()", "-0.5"]
    latex = as_latex(table)
    assert r"\caption{A \& B}" in latex
    assert r"=cmd() & $-$0.5 \\" in latex
    escaped = r"{[}\textbackslash{}input\{x\}{]} 50\%\_\&\$\#\textasciitilde{}\textasciicircum{}"
    assert rf"{escaped} & -- \\" in latex


def test_a_latex_table_too_tall_for_a_page_comes_in_parts_with_every_row():
    rows = [(f"row {number} " + "word " * 40, 0.5) for number in range(30)]
    columns = [Column("Finding"), Column("Standard error, by log", ".1f")]
    parts = as_latex(Table("t", "Tall", columns, rows)).split(r"\begin{table}")[1:]
    counts = [part.count("row ") for part in parts]
    assert sum(counts) == 30
    assert max(counts) <= 15
    assert all(r"Standard\\error, by\\log" in part for part in parts)
