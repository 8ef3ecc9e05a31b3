"""The browser client, in Chromium."""

import pytest
from playwright.sync_api import expect

from mudserver.net import browser
from tests.mudserver.game.dungeon.test_locks import KEEP
from tests.mudserver.net.harness import PASSWORD, PATIENCE

PHONE, KEYBOARD_UP = {"width": 390, "height": 750}, {"width": 390, "height": 420}
DESK = {"width": 1280, "height": 720}
GAP = "pane => pane.scrollHeight - pane.scrollTop - pane.clientHeight"


class Player:
    """A person at the page, who types with the keys and looks at what is on the screen."""

    def __init__(self, page, server):
        self.page, self.server = page, server
        self.line, self.prose = page.locator("#command"), page.locator("#prose")
        self.again = page.get_by_role("button", name="Connect again")
        page.goto(f"http://127.0.0.1:{server.web_port}/")
        self.sees("#prompt", "name?")
        self.type("ann").sees("#prompt", ">")

    def type(self, *lines):
        for line in lines:
            self.page.keyboard.insert_text(line)
            self.page.keyboard.press("Enter")
        return self

    def sees(self, pane, text):
        expect(self.page.locator(pane)).to_contain_text(text)
        return self

    def button(self, name):
        return self.page.get_by_role("button", name=name, exact=True)

    def follows(self):
        for pane in self.prose, self.page.locator("#percepts"):
            self.page.wait_for_function(f"pane => ({GAP})(pane) < 4", arg=pane.element_handle())

    def link(self):
        return self.server.hub.playing["ann86"].link

    def drop(self):
        self.server.inside(lambda: self.link().transport.abort())

    def lose(self, what):
        """Have the line silently lose the page's commands, or the server's replies."""
        transport = self.link().transport
        if what == "commands":
            self.server.inside(transport.pause_reading)
        else:
            transport.write = lambda data: None


@pytest.fixture
def visit(window, start):
    """The page closes first, or it would report that its server has gone."""
    expect.set_options(timeout=PATIENCE * 1000)
    page, errors = window.new_page(), []
    page.on("pageerror", lambda error: errors.append(error))
    page.on("console", lambda said: "WebSocket" in said.text or errors.append(said.text))

    def visit(server, screen=DESK):
        page.set_viewport_size(screen)
        return Player(page, server)

    yield visit
    page.close()
    assert not errors


def test_playing(visit, server):
    ann = visit(server)
    expect(ann.prose.locator("kbd").last).to_have_text("get sword")
    assert "`" not in ann.prose.inner_text()
    ann.button("north").click()
    ann.sees("#place", "The Library").sees("#map", "Paperville").sees("#percepts", "A go ann86")
    ann.page.keyboard.type("score\n")
    ann.sees("#prose", "2 points")
    ann.page.locator("h1").click()
    ann.page.keyboard.type("half a li")
    for key, shown in ("Up", "score"), ("Up", "ann"), ("Down", "score"), ("Down", "half a li"):
        ann.page.keyboard.press(f"Arrow{key}")
        expect(ann.line).to_have_value(shown)
    ann.line.clear()
    ann.type("percepts json", "south").sees("#prose", '"name":"go"').sees("#place", "Paperville")
    expect(ann.button("west")).to_be_enabled()


def test_speech_is_text_and_stays_on_its_line(visit, server):
    ann, bob = visit(server), server.player("bob")
    markup = "<img src=x onerror=alert(1)> `x`"
    bob.ask(f"say {markup}", "say " + "a" * 9)
    ann.sees("#prose", markup).sees("#prose", "a" * 9)
    last = ann.prose.locator("p").last
    above = last.bounding_box() | {"y": last.bounding_box()["y"] - 100, "height": 99}
    before = ann.page.screenshot(clip=above)
    last.evaluate("row => row.lastChild.append('\\u030d'.repeat(60))")
    assert ann.page.screenshot(clip=above) == before


def test_the_panes_follow_until_the_player_scrolls_back(visit, server):
    ann, bob = visit(server, PHONE), server.player("bob")
    ann.type("north", "up", "down", "south", "help").sees("#prose", "For your connection").follows()
    for number, screen in enumerate([KEYBOARD_UP, PHONE, DESK]):
        ann.page.set_viewport_size(screen)
        bob.ask("north", "south", f"say {number}")
        ann.sees("#prose", f'"{number}"').follows()
    ann.prose.evaluate("pane => pane.scrollBy(0, -40)")
    top = ann.prose.evaluate("pane => pane.scrollTop")
    bob.ask("say are you reading?")
    assert ann.sees("#prose", "are you reading?").prose.evaluate("pane => pane.scrollTop") == top
    ann.type("score").sees("#prose", "points").follows()


def test_the_password_prompt(visit, start, tmp_path):
    ann = visit(start(data=tmp_path))
    ann.type("register").sees("#prompt", "Password:")
    expect(ann.button("north")).to_be_disabled()
    ann.page.reload()
    ann.sees("#prompt", "Password:")
    expect(ann.line).to_have_attribute("type", "password")
    ann.type(PASSWORD).sees("#prompt", "again").type(PASSWORD).sees("#prose", "You are registered")
    expect(ann.button("north")).to_be_enabled()
    ann.page.keyboard.press("ArrowUp")
    assert PASSWORD not in ann.page.content() + ann.line.input_value()


def test_a_drop_or_a_reload_loses_nothing(visit, server):
    ann, bob = visit(server), server.player("bob")
    ann.type("get sword").sees("#prose", "You pick up").page.keyboard.type("drop")
    ann.drop()
    bob.ask("say while you were out")
    ann.page.keyboard.type(" sword")
    ann.sees("#prose", "while you were out").type("").sees("#prose", "You drop")
    assert ann.prose.inner_text().count("You pick up") == 1
    ann.page.reload()
    ann.sees("#prose", "You drop").type("north").sees("#place", "The Library")
    ann.page.goto("about:blank")
    ann.page.go_back()
    ann.sees("#place", "The Library")
    assert "folds up" not in bob.ask()


@pytest.mark.parametrize("what", ["commands", "replies"])
def test_a_command_that_crosses_a_drop_or_a_reload_runs_once(visit, server, what):
    ann, bob = visit(server), server.player("bob")
    for word, interrupt in ("dropped", ann.drop), ("reloaded", ann.page.reload):
        ann.lose(what)
        ann.type(f"say {word}")
        heard = bob.until(word) if what == "replies" else ""
        interrupt()
        ann.sees("#prose", f'"{word}"').type("say over")
        assert (heard + bob.until("over")).count(word) == 1
        ann.sees("#prose", '"over"')
    assert "missing" not in ann.prose.inner_text()


def test_typing_through_the_end_of_a_visit_begins_no_other(visit, start):
    ann = visit(start(grace_seconds=0.01))
    ann.lose("commands")
    ann.type("flee").page.keyboard.type("attack")
    ann.drop()
    ann.sees("#prose", "may not have arrived: flee")
    ann.sees("#prose", "ended while you were away").page.keyboard.type(" goblin\n")
    expect(ann.again).to_be_visible()
    assert not ann.server.hub.playing
    ann.again.click()
    ann.sees("#prompt", "name?")
    expect(ann.line).to_have_value("")
    ann.server.stop()
    ann.again.click()
    ann.sees("#notice", "did not answer")


def test_silence_is_noticed_and_no_command_is_echoed_into_it(visit, server, monkeypatch):
    monkeypatch.setattr(browser, "BEAT_SECONDS", 0.4)
    ann = visit(server)
    with server.frozen():
        ann.sees("#notice", "connection is lost").type("north")
        expect(ann.button("north")).to_be_disabled()
        assert "› north" not in ann.prose.inner_text()  # noqa: RUF001
    expect(ann.page.locator("#status")).to_be_hidden()
    ann.type("").sees("#place", "The Library")


def test_a_newcomer_on_a_phone_sees_how_to_register(visit, start, tmp_path):
    ann = visit(start(data=tmp_path), PHONE)
    expect(ann.prose.get_by_text("You are a guest")).to_be_in_viewport(ratio=0.9)


def test_a_fight_fits_a_phone_and_a_double_tap_only_flees(visit, start):
    ann = visit(start("paperville", "wander=1e9", "blow=1e3"), PHONE)
    ann.type("north", "down", "east", "attack silverfish").sees("#prompt", "fighting")
    for part in "#prompt", "#command", "#exits":
        expect(ann.page.locator(part)).to_be_in_viewport(ratio=1)
    prompt, line = ann.page.locator("#prompt").bounding_box(), ann.line.bounding_box()
    assert line["x"] >= prompt["x"] + prompt["width"]
    assert ann.button("flee west").bounding_box()["height"] >= 44
    expect(ann.button("flee west")).to_be_enabled()
    ann.page.clock.install(time=0)
    ann.page.clock.pause_at(1)
    ann.button("flee west").click()
    ann.button("east").click(force=True)
    ann.type("score").sees("#prose", "points")
    assert ann.page.locator("#place").inner_text() == "The Stacks"
    ann.page.clock.resume()
    ann.button("east").click()
    ann.sees("#place", "Vault")


def test_a_tab_is_told_that_its_copy_has_taken_over(visit, server):
    ann = visit(server)
    with ann.page.expect_popup() as opened:  # which gets a copy of the tab's storage
        ann.page.evaluate("window.open(location.href)")
    ann.sees("#notice", "Another tab has taken over")
    expect(opened.value.locator("#place")).to_have_text("Paperville")


def test_the_widest_map_fits(visit, start):
    ann = visit(start("paperville", "wander=1e9"))
    ann.type(*"wweeeewwn").sees("#place", "The Library").type("s").sees("#place", "Paperville")
    assert max(map(len, ann.page.locator("#map").inner_text().split("\n"))) > 65
    for screen in DESK, PHONE:
        ann.page.set_viewport_size(screen)
        assert ann.page.locator("#map").evaluate("map => map.scrollWidth <= map.clientWidth")


def test_a_locked_exit_has_a_button_that_unlocks_it(visit, start, tmp_path):
    (tmp_path / "keep.toml").write_text(KEEP)
    ann = visit(start(tmp_path / "keep.toml"))
    ann.button("unlock north").click()
    ann.sees("#prose", "no key that fits").type("east", "get all", "west").sees(
        "#prose", "key fits"
    )
    ann.button("unlock north").click()
    ann.button("north").click()
    ann.sees("#percepts", "+ place Vault")


@pytest.mark.parametrize("size", [4, 12])
def test_the_wumpus_world_on_a_phone(visit, start, size):
    ann = visit(start("wumpus", f"size={size}"), PHONE)
    expect(ann.page).to_have_title("The Wumpus World")
    expect(ann.page.locator("#health")).to_be_hidden()
    assert "hp" not in ann.page.locator("#prompt").inner_text()
    ann.button("climb").click()
    for screen in PHONE, KEYBOARD_UP:
        ann.page.set_viewport_size(screen)
        expect(ann.page.locator("#map").get_by_text("@")).to_be_in_viewport(ratio=0.9)
        expect(ann.prose.get_by_text("Your score is")).to_be_in_viewport(ratio=0.9)
