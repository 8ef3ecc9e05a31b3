"""The manual's game, a bare engine, and what `check` says when they are broken."""

import itertools
import sys
from importlib.metadata import EntryPoint, EntryPoints

import pytest

from mudserver import catalog
from mudserver.building.trial import try_game
from mudserver.catalog import built_in_worlds, load_world
from mudserver.common.errors import UserError
from mudserver.percepts import Header
from tests.mudserver.game.dungeon.test_playing import Client
from tests.mudserver.net.harness import LocalServer
from tests.support import ROOT, run, save_examples

BELL = """
from types import SimpleNamespace
from msgspec.structs import replace
from mudserver.game.base import Game
from mudserver.game.senses import Senses
from mudserver.percepts import Percept

class Bell(Game):
    def __init__(self, plan, header):
        super().__init__(replace(header, verbs=("ring",), usage=("ring bell",)))
        self.players = {}

    def join(self, name, *, reads=False, progress=None):
        player = self.newcomer(name)
        self.players[player] = SimpleNamespace(reads=reads, senses=Senses())
        self.send(player, self.header(player))
        for percept in self.players[player].senses.update({("bell", ("tom",)): None}, self.t):
            self.send(player, percept)
        return player

    def leave(self, player, *, keeps=False):
        del self.players[player]

    def command(self, player, text):
        for hearer in self.players:
            self.send(hearer, Percept(self.t, "A", "ring", (player, "tom")))

    t = property(lambda self: self.now / 1e6)
"""
TAP = '"""Listen to a cup."""'
SERIALS = itertools.count()


@pytest.fixture
def write(tmp_path, monkeypatch):
    """Return a function that saves one of the two games, perhaps edited, and names it."""
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr("mudserver.building.trial.PLAY_SECONDS", 60)  # on any machine, alike
    save_examples(ROOT / "docs/games.md", tmp_path)
    sources = {"Shells": (tmp_path / "shells.py").read_text(), "Bell": BELL}

    def write(game, old="", new=""):
        assert old in sources[game]
        module = f"game{next(SERIALS)}"
        (tmp_path / f"{module}.py").write_text(sources[game].replace(old, new, 1))
        sys.path_importer_cache.pop(str(tmp_path), None)
        return f"{module}:{game}"

    return write


def tapping(*statements):
    return TAP, "\n        ".join((TAP, *statements))


@pytest.mark.parametrize(
    ("line", "percepts", "reading"),
    [
        ("TAP the Sky Blue cup", "A tap ann86 sky_blue, + hollow sky_blue", "hollow: sky blue"),
        ("t wh", "A tap ann86 white, + hollow white", "hollow: white"),
        ("tap", "A tap ann86, E fail ann86 tap no_object", "Usage: tap CUP"),
        ("tap pea", "A tap ann86, E fail ann86 tap not_found", "That names nothing here."),
        ("wait red", "A wait ann86, E fail ann86 wait not_found", "Usage: wait"),
        ("tpa red", "A fumble ann86, E fail ann86 fumble unknown_verb", "Did you mean tap?"),
        ("wait", "A wait ann86", "Time passes."),
        ("look", "A look ann86", "cup: red, green, sky blue, white"),
        ("help", "A help ann86", "Lift a cup, which ends the game."),
    ],
)
def test_a_solo_needs_only_its_rules(write, line, percepts, reading):
    ann = Client(load_world(write("Shells")).new_game(1))
    assert "A pea lies under one cup." in ann.read()
    assert reading in ann.type(line)
    assert ann.percepts == percepts.split(", ")


def test_each_player_has_games_of_its_own(write):
    game = load_world(write("Shells"), ["taps=1"]).new_game(1)
    ann, bob = Client(game), Client(game, "Bob")
    assert "had all your taps" in ann.type("tap red; tap white")
    assert "all your taps" not in bob.type("tap white")
    game.command(ann.id, f"choose {game.players[ann.id].pea}")
    output = game.collect()
    assert [str(each) for each in output[ann.id][1:3]] == ["E win ann86", "There it is!"]
    assert isinstance(output[ann.id][3], Header)
    assert bob.id not in output
    assert len(game.sensations(ann.id)) == 4
    kept = game.progress(ann.id)
    game.leave(ann.id)
    assert game.score(game.join("Ann", progress=kept)) == 1


def test_an_argument_must_be_a_candidate_or_in_the_vocabulary(write):
    verbs = (
        'vocabulary = ("1", "10", "rest")\n    @verb("bet * hollow")\n'
        '    def bet(self, *args): self.event("bet", *args)\n    @verb("tap cup")'
    )
    ann = Client(load_world(write("Shells", '@verb("tap cup")', verbs)).new_game(1))
    assert ann.type("bet 1 on red") == "You cannot bet 1 red."
    assert ann.percepts == ["A bet ann86 1 red", "E fail ann86 bet unsuitable"]
    assert ann.type("tap red; bet 1 on red").endswith("bet: you 1 red")
    assert "bet 10 red" in ann.game.actions(ann.id)
    assert ann.type("bet re on red") == "Which do you mean: rest or red?"


def test_a_timer_ends_with_its_game(write):
    ann = Client(load_world(write("Shells", *tapping("self.after(9, self.lose)"))).new_game(1))
    assert "You lose.\n\nGame 2" in ann.type("tap red; 5; tap red; 60")
    assert ann.percepts.count("E lose ann86") == 1


def test_a_game_may_be_offered_by_name_and_by_ending(write, tmp_path, monkeypatch):
    loader = (
        "from mudserver.catalog import load_world, varied\n"
        "def load(path, settings): return varied(load_world(path.read_text()).plan, settings)"
        "\nCUPS ="
    )
    reference = write("Shells", "CUPS =", loader)
    offers = {"shells": reference, ".cups": reference.replace("Shells", "load"), "gone": "no:no"}
    entries = EntryPoints(EntryPoint(*offer, catalog.ENTRY_POINTS) for offer in offers.items())
    monkeypatch.setattr(catalog, "_installed", lambda: entries)
    file = tmp_path / "hard.toml"
    (tmp_path / "hard.cups").write_text(str(file))

    def load(game, name=file, *settings):
        file.write_text(f'format = 1\ngame = "{game}"\nname = "hard"')
        return load_world(name, settings)

    assert load("shells").plan.settings.taps == 2
    assert load("shells", tmp_path / "hard.cups", "taps=0").plan.settings.taps == 0
    for game, complaint in (
        (reference, "game must be 'dungeon', .*'gone' or 'shells'"),
        (".cups", "game must be"),
        ("gone", "cannot load no:no, for gone: No module named 'no'"),
    ):
        with pytest.raises(UserError, match=complaint):
            load(game)


@pytest.mark.parametrize(
    ("edit", "settings", "complaint"),
    [
        (("", ""), ["tap=1"], "Did you mean taps?"),
        (("", ""), ["taps=many"], "expected a whole number, got text"),
        (("def begin", "def start"), [], "needs a method called begin"),
        (("(Solo)", ""), [], "must be a subclass of Solo or Game"),
        (("taps: int = 2", "taps: int"), [], "missing key 'taps'"),
    ],
)
def test_a_game_that_cannot_be_loaded_says_why(write, edit, settings, complaint):
    with pytest.raises(UserError, match=complaint):
        load_world(write("Shells", *edit), settings)


@pytest.mark.parametrize("world", [*built_in_worlds(), "Shells", "Bell"])
def test_sound_games_pass_their_trial(write, world):
    assert "played for" in try_game(load_world(write(world) if world[0].isupper() else world))


@pytest.mark.parametrize(
    ("game", "edit", "fault"),
    [
        ("Shells", tapping("{}[cup]"), r"game\d+.py:21: KeyError: .*once Ann typed 'tap "),
        ("Shells", tapping("self.event('taps', 2)"), "text of one word"),
        ("Shells", ("self.random.choice", "__import__('random').choice"), "in a second game"),
        ("Shells", tapping("if self.reads: self.random.random()"), "when nobody reads"),
        ("Shells", tapping("self.after(1e6, lambda: 0)"), "pickling"),
        ("Shells", ('"tap cup"', '"tap cup", acts=False'), "not in the header's usage"),
        (
            "Shells",
            ("def begin", "def actions(self): return ['tap red']\n    def begin"),
            "`actions` offered a command that then failed",
        ),
        ("Bell", ("self.send(player, self.header(player))", ""), "must begin with its header"),
        ("Bell", ("self.header(player)", "self.header('')"), "must name its player"),
        ("Bell", ('verbs=("ring",)', 'verbs=("toll",)'), "disagree on ring and toll"),
        ("Bell", ('(player, "tom")', "(player,)"), "does not fit the usage `ring bell`"),
        ("Bell", ('"A", "ring"', '"A", [*text.split(), "x"][0]'), "typed text got into"),
        ("Bell", ('"A", "ring"', '"E", "ring"'), "must be its player's attempt"),
        ("Bell", ('"A", "ring"', '"-", "ring"'), "was not open"),
        ("Bell", ("self.send(player, percept)", "pass"), "disagree on `bell tom`"),
        ("Bell", ("self.now / 1e6", "self.now % 7e6 / 1e6"), "is timed"),
        ("Bell", ("del self.players[player]", "pass"), "joined and not left"),
        (
            "Bell",
            (
                "    t = ",
                "    def advance(self, until): self.now += (until - self.now) // 2\n    t = ",
            ),
            "when time passes in smaller steps",
        ),
    ],
)
def test_the_trial_names_a_fault(write, game, edit, fault):
    with pytest.raises(UserError, match=fault):
        try_game(load_world(write(game, *edit)))


def test_a_mistake_in_play_is_reported_as_one(write, tmp_path):
    world = write("Shells", *tapping("raise __import__('mudserver').catalog.UserError('no end')"))
    report = run("mudserver", "check", world, cwd=tmp_path, check=False).stderr
    assert f"{world}: no end (once Ann typed 'tap " in report
    server = LocalServer(world)
    try:
        server.connect().send("ann", "tap red").until("This world has a mistake: no end")
    finally:
        server.stop()


def test_a_game_with_no_prose_place_or_health_is_played_by_its_percepts(write):
    server = LocalServer(write("Bell"))
    try:
        ann = server.connect().negotiate(gmcp=True)
        assert "| + bell tom" in ann.send("ann", "ring").until(r"\| A ring ann86 tom")
        ann.until_bytes(b"Char.Vitals")
        states = {name: body for name, body in ann.gmcp() if not name.startswith("Percept")}
        assert states == {"Char.Vitals": {"hp": 1, "maxhp": 1, "condition": ""}}
        assert server.game.shortcuts("ann86") == ["ring tom"]
    finally:
        server.stop()
