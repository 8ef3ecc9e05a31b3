"""The replay page of a day: what it costs to make, to open and to use."""

import shutil
import time
from collections.abc import Iterator

from playwright.sync_api import sync_playwright

from benchmarks.measure import REPORTED_SEED, SCRATCH, cost, simulated, yardstick
from benchmarks.rows import Row
from review.predictors.specs import MODELS

AIMS = {"random": (), "brawler": (), "planner": ("--want", "E offer SELF", "--avoid", "E die SELF")}

# Each returns milliseconds, with the layout that follows. The last steps cost most.
STEPS = """() => {
    const began = performance.now();
    for (let i = 0; i < 200; i++) {
        const press = new KeyboardEvent("keydown", {key: "ArrowLeft", bubbles: true});
        document.body.dispatchEvent(press);
        document.body.offsetHeight;
    }
    return (performance.now() - began) / 200;
}"""
SEARCH = """() => {
    const [began, query] = [performance.now(), document.getElementById("query")];
    query.value = "E * SELF";
    query.dispatchEvent(new Event("input"));
    document.body.offsetHeight;
    return performance.now() - began;
}"""


def rows() -> Iterator[Row]:
    out = SCRATCH / "replay.html"
    cost("review", "replay", simulated("--duration", "1h", "--seed", 1), "--out", out)  # compiles
    figures = []
    for policy, aims in AIMS.items():
        log = simulated("--duration", "24h", "--seed", REPORTED_SEED, "--policy", policy, *aims)
        made = cost("review", "replay", log, "--out", out, "--replace")
        scored = cost("review", "run", log)
        what = f"Making the page of a day of `{policy}`"
        yield Row(what, made.cpu / yardstick(), "yardsticks", at_most=3)
        with sync_playwright() as playwright:
            page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
            began = time.perf_counter()
            page.goto(f"{out.as_uri()}#at=1000000")
            page.wait_for_selector("#stage.ready")
            uses = time.perf_counter() - began, page.evaluate(STEPS), page.evaluate(SEARCH)
        figures.append((scored.cpu / yardstick(), made.megabytes, out.stat().st_size / 1e6, *uses))
    scoring, memory, size, opening, step, search = zip(*figures, strict=True)
    yield Row("`review run` alone on those days", scoring, "yardsticks")
    yield Row("Memory", memory, "MB")
    yield Row("The page's size", size, "MB", at_most=10)
    yield Row("Opening it", opening, "s", at_most=2)
    yield Row("A step", step, "ms", at_most=16)
    yield Row("A search", search, "ms")
    yield from budgets()


def budgets() -> Iterator[Row]:
    """A page may cost twice its model's `review run`, and a yardstick more."""
    out = SCRATCH / "budget.html"
    for duration, span in ("1h", "an hour, with its debrief"), ("24h", "a day"):
        log = simulated("--duration", duration, "--seed", REPORTED_SEED, "--policy", "brawler")
        shares = []
        for model in MODELS:
            page = "review", "replay", log, "--model", model, "--out", out, "--replace"
            if duration == "1h":
                cost(*page)  # compiles
            budget = 2 * cost("review", "run", log, "--model", model).cpu + yardstick()
            shares.append(cost(*page).cpu / budget)
        what = f"The page of {span}, by each built-in model, over twice its run and a yardstick"
        yield Row(what, shares, at_most=1)
