import csv
import json
import re
from random import Random

import pytest
from playwright.sync_api import expect

from mudserver.percepts import Intended, Percept, read_log
from mudserver.percepts.pattern import Pattern
from review.commands.replay import replay
from review.core.options import Reading
from review.replay import detail
from review.replay.log import percent
from tests.support import percept, run, write_log

MOMENT = """number => {
    location.hash = `at=${number}`;
    dispatchEvent(new Event("hashchange"));
    const texts = (query) => [...document.querySelectorAll(query)].map((it) => it.textContent);
    return {
        came: texts("#around .current .percept")[0],
        expected: [2, 3, 4].map((column) => texts(`#expected td:nth-child(${column})`)),
        open: [...document.querySelectorAll("#open li > span")].map(
            (it) => `${it.parentNode.firstChild.textContent} ${it.textContent}`),
        place: texts("#map .here title")[0],
    };
}"""
MATCHES = """() => {
    const byId = (id) => document.getElementById(id);
    const count = Number(byId("matches").value.match(/(\\d+)\\D*$/)[1]);
    return Array.from({length: count}, () => {
        byId("later").click();
        return Number(byId("timeline").ariaValueNow);
    });
}"""


@pytest.fixture(scope="module")
def reviewed(brawl):
    """Return the page, with the scores and traces that `review run` gives."""
    replay(brawl, out=(page := brawl.with_suffix(".html")))
    done = run("review", "run", brawl, "--json", "--trace", "--out", brawl.parent)
    files = [
        next(brawl.parent.glob(f"*_{name}*.trace.jsonl")) for name in ("vomm", "lut", "hybrid")
    ]
    traces = [[*map(json.loads, file.read_text().splitlines())] for file in files]
    return page, json.loads(done.stdout)["runs"], traces


def number(page):
    return int(page.get_attribute("#timeline", "aria-valuenow"))


def is_shown_as(share, text):
    """The page stores a probability to within 0.07%, and then rounds it."""
    nearby = {percent(min(1, share * factor)) for factor in (0.9993, 0.9997, 1, 1.0003, 1.0007)}
    return text in nearby or (text == "new" and share == 0)


def check_moment(page, traces, at):
    shown, last = page.evaluate(MOMENT, at), traces[-1]
    assert shown["came"] == last[at - 1]["came"]
    assert sorted(shown["open"]) == sorted(last[at]["sensations"])
    places = [it.split()[1] for it in last[at]["sensations"] if it.startswith("place ")]
    assert not places or [shown["place"]] == places
    for trace, guess, confidence, given in zip(traces, *shown["expected"], strict=True):
        line = trace[at - 1]
        assert is_shown_as(line["probability"], given)
        if line["predicted"]:
            top = line["predicted"][0][1]
            likeliest = [text for text, chance in line["predicted"] if chance == top]
            assert is_shown_as(top, confidence)
            assert guess.removesuffix(" (tied)") in likeliest or len(likeliest) == 10
        else:
            assert guess == "no guess"


def test_the_numbers_are_those_of_a_run(reviewed, visit):
    path, runs, traces = reviewed
    page = visit(path)
    for row, scores in zip(page.locator("#scores tbody tr").all(), runs, strict=True):
        world = scores["by_origin"]["world"]
        assert row.locator("td").all_inner_texts()[:4] == [
            scores["model"],
            f"{world['accuracy']:.1%}",
            f"{world['average_probability']:.1%}",
            "inf" if world["bits"] is None else f"{world['bits']:.3f}",
        ]
    assert f"{runs[0]['percepts']:,} percepts, over 30 minutes" in page.inner_text("#story")
    for at in [1, 2, *Random(0).sample(range(1, len(traces[0])), 15)]:
        check_moment(page, traces, at)


def test_stepping_and_playing(reviewed, visit):
    path, _, (trace, *_) = reviewed
    page = visit(path, "#at=500")
    for key, at in ("ArrowRight", 501), ("ArrowRight", 502), ("ArrowLeft", 501):
        page.keyboard.press(key)
        assert number(page) == at
        assert page.text_content("#around .current .percept") == trace[at - 1]["came"]
    page.keyboard.press("Shift+ArrowRight")
    assert number(page) == 1 + next(i for i, it in enumerate(trace) if it["t"] > trace[500]["t"])
    paused = number(page)
    page.keyboard.press("Space")
    expect(page.locator("#timeline")).not_to_have_attribute("aria-valuenow", str(paused))
    page.keyboard.press("Space")
    expect(page.locator("#play")).to_have_text("Play")
    expect(page).to_have_url(re.compile(f"#at={number(page)}$"))
    page.click("#start")
    page.keyboard.press("ArrowLeft")
    assert number(page) == 1
    ending = visit(path, f"#at={len(trace) - 1}")
    ending.click("#play")
    expect(ending).to_have_url(re.compile(f"#at={len(trace)}$"))


def test_searching_and_marking(reviewed, brawl, visit):
    page, percepts = visit(reviewed[0], "#at=1"), list(read_log(brawl))[1:]
    for text in "E hit SELF gob*n*", '* "go" * north', "- carrying", "E nothing", "E die SELF":
        pattern = Pattern(text, "spock86")
        found = [at for at, it in enumerate(percepts, 1) if pattern.matches(it)]
        page.fill("#query", text)
        assert page.text_content("#matches") == f"{len(found):,} found"
    for at in found[:2]:
        page.keyboard.press("Enter")
        assert number(page) == at
    page.click("#mark")
    for key, at in ("p", found[0]), ("p", found[-1]), ("n", found[0]):
        page.keyboard.press(key)
        assert number(page) == at
    page.fill("#query", "SPAWN sw")
    assert f"{sum('spawn sw' in str(it) for it in percepts)} found" == page.text_content("#matches")

    shared = visit(reviewed[0], "#" + page.url.partition("#")[2])
    expect(shared.locator(".marked")).to_contain_text(f"E die SELF · {len(found)}")
    lane = shared.locator(".marked svg")
    across = lane.bounding_box()["width"] * found[1] / len(percepts)
    lane.click(position={"x": across + 1, "y": 5})
    assert number(shared) == found[1]


def test_jumping(reviewed, visit):
    path, _, (*_, trace) = reviewed
    page = visit(path)
    page.click(".plot")
    assert number(page) == pytest.approx(len(trace) / 2, rel=0.01)
    page.locator("#map g", has_text="Library").click()
    assert page.text_content("#around .current .percept") == "+ place Library2"
    expect(page).to_have_url(re.compile(f"#at={number(page)}$"))

    moment = page.locator(".moment", has_text="it gave this").first
    assert moment.locator(".forecast").count()
    moment.locator("h3 a").click()
    expect(page.locator("#around .current .percept")).to_have_text(
        moment.inner_text().split("\n")[1]
    )
    expect(page.locator("#around")).to_be_in_viewport()
    assert moment.locator("b").inner_text() == percent(trace[number(page) - 1]["probability"])
    pins = (int(it.get_attribute("href")[4:]) for it in page.locator(".pins a").all())
    following = min(it for it in pins if it > number(page))
    page.keyboard.press("]")
    assert number(page) == following

    page.locator("#rules summary").first.click()
    rule = page.locator(".rules tr", has_text="then miss SELF").first
    for link, borne_out in zip(rule.locator("a").all(), (True, False), strict=True):
        link.click()
        expect(page.locator("#timeline")).to_have_attribute(
            "aria-valuenow", link.get_attribute("href")[4:]
        )
        attempt, result = (line["came"] for line in trace[number(page) - 1 :][:2])
        assert attempt.startswith("A strike spock86")
        assert result.startswith("E miss") == borne_out


def test_back_returns_to_the_link_and_marks_outlast_links(reviewed, visit):
    page = visit(reviewed[0])
    page.fill("#query", "E die SELF")
    page.click("#mark")
    page.click("#forward")
    link, stepped = page.locator("#rules a").first, number(page)
    for _ in range(2):  # the second time, it leads to the moment that is shown already
        link.click()
        expect(page.locator("#around")).to_be_in_viewport()
        page.go_back()
        expect(page.locator("#timeline")).to_have_attribute("aria-valuenow", str(stepped))
        expect(link).to_be_in_viewport()
        link.click()
        stepped = number(page)
    for link, target in ("#firsts a", "#around"), ('nav [href="#rules"]', "#rules h2"):
        page.locator(link).first.click()
        expect(page).to_have_url(re.compile("&mark=E"))
        page.reload()
        expect(page.locator(".marked")).to_contain_text("E die SELF")
        expect(page.locator(target)).to_be_in_viewport()
    page.get_by_label("Remove this mark").click()
    page.go_back()
    expect(page).to_have_url(re.compile(r"#at=\d+$"))
    assert not page.locator(".marked").count()


def search(page, text):
    """Return the numbers of a search's matches."""
    page.fill("#query", text)
    return sorted(page.evaluate(MATCHES))


def test_what_the_page_prints_can_be_searched_for(visit, tmp_path):
    go = Intended.of(percept("A go me north", 5), "seeking shears")
    first = [go, percept("E die troll12", 758), percept("E drop me sword1", 760)]
    second = [percept("E die me", 758.5), percept("E Die troll3", 1900)]
    log = write_log(tmp_path / "log.jsonl", first, second, player="me")
    replay(log, out=(path := tmp_path / "page.html"), model=["vomm"])
    page = visit(path)
    wanted = {
        "died": [2, 4, 5],
        "trolls died": [2, 5],
        "dropped sword": [3],
        "go north": [1],
        "e die self": [4],
        "die self": [4],
        "E Die": [5],
        "north SELF": [],
        "0:12:38": [2, 4],
        "0:30:00": [5],
        "Episode 1": [4],
        "episode 1, 0:12:38": [4],
        "episode 2": [],
        "percept 3 of 5": [3],
        "Seeking": [1],
    }
    assert {text: search(page, text) for text in wanted} == wanted


def test_the_keyboard_reaches_the_ends_and_the_places(reviewed, visit):
    path, _, (trace, *_) = reviewed
    page = visit(path, "#at=500")
    page.keyboard.press("End")
    assert number(page) == 500
    page.focus("#timeline")
    for key, at in ("End", len(trace)), ("Home", 1):
        page.keyboard.press(key)
        assert number(page) == at
    page.focus("#mark")
    for place, key in enumerate(["Enter", "Space"]):
        page.keyboard.press("Tab")
        page.keyboard.press(key)
        name = page.locator("#map g title").nth(place).text_content()
        assert page.text_content("#around .current .percept") == f"+ place {name}"
    assert page.inner_text("#play") == "Play"


def test_a_phone_shows_all_that_was_expected(reviewed, visit):
    path, _, (*_, trace) = reviewed
    longest = max(
        range(len(trace)), key=lambda row: len(trace[row]["came"]) * trace[row]["probability"]
    )
    page = visit(path, f"#at={longest + 1}", width=320)
    assert page.evaluate("document.documentElement.scrollWidth") == 320
    cells = page.locator("#expected td, #around .current .percept")
    assert cells.evaluate_all(
        "all => all.every((it) => it.offsetWidth && it.scrollWidth <= it.clientWidth)"
    )


def test_a_long_log_keeps_its_findings(reviewed, brawl, visit, tmp_path, monkeypatch):
    whole, _, traces = reviewed
    monkeypatch.setattr(detail, "MAX_BYTES", 30_000)
    replay(brawl, out=(path := tmp_path / "cut.html"))
    page, full = visit(path), visit(whole)
    kept = re.search(r"only ([\d,]+) of its", page.inner_text("#replay .notice"))[1]
    assert int(kept.replace(",", "")) < len(traces[0]) / 2
    for part in "#story", "#moments", "#rules", ".plot svg":
        assert page.inner_html(part) == full.inner_html(part)
    links = page.eval_on_selector_all('a[href^="#at="]', "all => all.map((it) => it.hash)")
    for link in links[:8] + links[-6:]:
        check_moment(page, traces, int(link[4:]))


def test_cases_are_ranked_as_a_run_scores_them(visit, tmp_path):
    rows = [
        (f"c{case}", activity, f"2024-03-{1 + case % 28:02} 1{hour}:00", f"desk{case % 2}")
        for case in range(200)
        for hour, activity in enumerate(
            ["Open", "Pay up", "Check", "Close"]
            if case == 150
            else ["Open", "Check", "Pay up", "Close"]
        )
    ]
    with (log := tmp_path / "claims.csv").open("w", newline="") as file:
        csv.writer(file).writerows([("case", "activity", "time", "desk"), *rows])
    replay(log, out=(path := tmp_path / "claims.html"), reading=Reading(features=("desk",)))
    run("review", "run", log, "--model=hybrid", "--features=desk", "--out", tmp_path)
    scored = csv.DictReader(next(tmp_path.glob("*.episodes.csv")).read_text().splitlines())
    worst = max(list(scored)[20:], key=lambda row: float(row["bits"]))

    page = visit(path)
    top = page.locator("#episodes tbody tr").first
    case, bits, *_, line = top.locator("td").all_inner_texts()
    assert case == worst["case"] == "c150"
    assert (bits, line) == (f"{float(worst['bits']):.2f}", f"line {worst['surprise_line']}")
    top.locator("a").last.click()
    expect(page.locator("#where")).to_contain_text(f"case c150, {line}")
    assert page.inner_text("#around .current time") == rows[int(line[5:]) - 2][2] + ":00"
    assert page.inner_text("#open") == "desk desk0"
    page.fill("#query", "c7")
    page.keyboard.press("Enter")
    assert page.inner_text("#where bdi") == "case c7, line 30"
    wanted = {
        "C7": [29],
        "line 30": [29],
        "case c7, line 31": [30],
        "case c8, line 31": [],
        "event 12": [12],
        "case c7, 12:00": [31],
        "2024-03-08 11:00:00": list(range(30, 800, 4 * 28)),
        "2024-03-08": list(range(29, 800, 4 * 28)),
    }
    assert {text: search(page, text) for text in wanted} == wanted
    text = page.inner_text("body")
    assert "800 events in 200 cases, from 2024-03-01 to 2024-03-28" in text
    assert not re.search(r"game|player|world|percept|episode|command|\bE ", text, re.IGNORECASE)


def test_text_stays_text(visit, tmp_path):
    hostile = [
        "</script><script>alert(1)</script>",
        '"><img src=x onerror=alert(1)><!--',
        "{{ 7 * 7 }}&amp;",
        "a\x00\x1b[2J\n\tb\u202egnp\u2028",
        "x" * 100_000,
    ]
    me, random, here = "<i>me</i>", Random(0), hostile[0]
    percepts = [Percept(0, "+", "<u>", (here,)), Percept(0, "+", "sees", (here,))]
    for t in range(1, 150):
        there = random.choice([it for it in hostile[: 4 + (t % 20 == 0)] if it != here])
        percepts.append(Percept(t, "A", hostile[1], (me, there)))
        percepts.append(Percept(t, "E", hostile[3 if t < 80 or t == 140 else 0], (there,)))
        for kind, place in ("-", here), ("+", there):
            percepts += [Percept(t, kind, name, (place,)) for name in ("<u>", "sees")]
        here = there
    log = write_log(tmp_path / "<b>&.jsonl", percepts, percepts[:8], player=me)
    replay(log, out=(path := tmp_path / "page.html"), model=["hybrid"])

    page = visit(path, "#at=1&mark=<img src=x onerror=alert(1)>", width=390)
    assert page.text_content("#around .current .percept") == f"+ <u> {hostile[0]}"
    assert page.inner_text("h1") == log.name
    for part in "#map g", ".moment", "#turns a", "#firsts a", ".rules a", "#episodes a", ".marked":
        assert page.locator(part).count()
    for text, shown in ("\\x1b", r"a\x00\x1b[2J\n\tb\u202egnp\u2028"), ("xxx", "x" * 400 + "…"):
        page.fill("#query", text)
        page.keyboard.press("Enter")
        assert shown in page.text_content("#around .current")
    assert page.locator("script").count() == 2
    assert not page.locator("img, u, h1 b, code i").count()
    assert not re.search("[\x00\x1b\u202e\u2028]", page.content())
    assert page.evaluate("document.documentElement.scrollWidth") == 390


def test_a_step_shows_the_intention_of_its_episodes_latest_command(visit, tmp_path):
    markup, go = "</script><img src=x onerror=alert(1)>\x1b", Percept(1, "A", "go", ("spock86",))
    bump, long = Percept(1, "E", "bump", ()), Intended.of(go, "x" * 100_000)
    first = [bump, Intended.of(go, markup), bump, go, long]
    log = write_log(tmp_path / "log.jsonl", first, [bump])
    replay(log, out=(path := tmp_path / "page.html"), model=["vomm"])

    page, none, spelled = visit(path, width=390), "none given", markup[:-1] + r"\x1b"
    for at, shown in enumerate([none, spelled, spelled, none, "x" * 400 + "…", none], 1):
        page.evaluate(MOMENT, at)
        assert page.text_content("#intention span") == shown
        assert page.evaluate("document.documentElement.scrollWidth") == 390
    assert not page.locator("img").count()


def test_a_log_with_no_intentions_has_no_place_for_them(visit, reviewed):
    assert not visit(reviewed[0]).locator("#intention").count()
