from mudserver.percepts import Header, Percept
from review.core.stream import Stream
from review.predictors.specs import parse_specs
from review.replay import debriefing
from review.replay.debriefing import TOO_COSTLY, Debriefer
from review.replay.log import Log
from review.replay.page import replay_page
from review.worldmodel.learning import learn
from tests.review.debrief.test_verdicts import STANDING_BY, TO_THE_TROLL, scripted


def two_deaths():
    return scripted("paperville", *[*TO_THE_TROLL, "attack troll", *STANDING_BY] * 2)


def test_a_log_with_aims_opens_with_its_mistakes_each_shown_at_its_step(tmp_path, visit):
    path = tmp_path / "ann.html"
    path.write_text(replay_page(two_deaths(), parse_specs(["lut"]), [], bool), "utf-8")
    page = visit(path, width=390)
    assert page.locator("#timeline .pins >> nth=0").locator(".pin").all_inner_texts() == [*"A✗✗"]
    assert "could not yet have known" in page.inner_text("#verdict")
    page.click("#debrief .mistake p a")
    page.wait_for_selector("#verdict :text('You had seen it go wrong')")
    assert "attack" in page.inner_text("#around .current")
    page.keyboard.press("]")
    assert "attack" not in page.inner_text("#verdict")
    assert page.evaluate("document.documentElement.scrollWidth") == 390


def test_the_debriefs_model_gives_the_pages_rules():
    log = two_deaths()
    assert Debriefer(log).rulebook().everything() == learn([log]).everything()


def test_a_costly_debrief_must_be_asked_for(monkeypatch):
    log = two_deaths()
    monkeypatch.setattr(debriefing, "MOST_PLANNING", 0)
    unasked = Debriefer(log)
    assert (unasked.debriefing(Log(log)), unasked.notices) == (None, [TOO_COSTLY])
    monkeypatch.setattr(debriefing, "MOST_PERCEPTS", 0)
    assert Debriefer(log).notices == [TOO_COSTLY]
    assert Debriefer(log, avoid=["E die SELF"]).debriefing(Log(log)).lessons


def test_a_header_with_a_bad_aim_costs_only_the_debrief():
    attempt = Percept(0, "A", "rest", ("ann",))
    log = Stream.of([Header(1, "ann", world_want=("treasure",)), attempt])
    (notice,) = Debriefer(log).notices
    assert notice.startswith("There is no debrief: 'treasure' must begin")
