import pytest

from mudserver.catalog import load_world
from mudserver.game.prose import Line
from mudserver.percepts import MICROS, Header

OPENING = 'format = 1\ngame = "rules"\nname = "test"\n'


class Table:
    """A game with its players, who are known by their names."""

    def __init__(self, world, seed=1, names=("ann",)):
        self.world, self.game = world, world.new_game(seed)
        for name in names:
            self.game.join(name, reads=True)
        self._collect()

    def type(self, *lines, by="ann"):
        for line in lines:
            self.game.command(f"{by}86", line)
        return self._collect().percepts(by)

    def wait(self, seconds):
        self.game.advance(self.game.now + round(seconds * MICROS))
        return self._collect().percepts()

    def percepts(self, name="ann"):
        outputs = (it for it in self.latest.get(f"{name}86", ()) if not isinstance(it, Line))
        return ["NEW" if isinstance(it, Header) else str(it).replace("86", "") for it in outputs]

    def prose(self, name="ann"):
        return " ".join(str(it) for it in self.latest.get(f"{name}86", ()) if isinstance(it, Line))

    def sensed(self, name="ann"):
        return {str(it)[2:].replace("86", "") for it in self.game.sensations(f"{name}86")}

    def _collect(self):
        self.latest = self.game.collect()
        return self


@pytest.fixture
def world_file(tmp_path):
    def write(rules="", facts="", more=""):
        path = tmp_path / "world.toml"
        path.write_text(f'{OPENING}facts = """{facts}"""\nrules = """\n{rules}\n"""\n{more}')
        return path

    return write


@pytest.fixture
def play(world_file):
    def begin(rules="", facts="", more="", *, world=None, **options):
        return Table(load_world(world or world_file(rules, facts, more)), **options)

    return begin
