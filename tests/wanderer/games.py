"""Small games and policies of someone else's."""

from mudserver.game.solo import Refusal, Solo, Table, verb


class Dice(Solo):
    """A roll shows a face, and a six wins."""

    class Settings(Table, frozen=True):
        low: int = 1
        high: int = 6

    def begin(self):
        """There is nothing to lay out."""

    @verb("roll")
    def roll(self):
        face = self.random.randint(self.settings.low, self.settings.high)
        self.event("show", str(face))
        if face == 6:
            self.win()


class Bakery(Solo):
    """Bake in the last room of a row, and feed three buns to the cat in the first."""

    def begin(self):
        self.room, self.buns, self.baked, self.fed = 1, [], 0, 0

    def sense(self):
        yield from (f"place room{self.room}", f"fed {self.fed}")
        yield from (f"way room{room}" for room in (self.room - 1, self.room + 1) if 0 < room < 4)
        yield from (f"food {bun}" for bun in self.buns)

    @verb("go way")
    def go(self, way):
        self.room = int(way[-1])

    @verb("bake")
    def bake(self):
        if self.room != 3 or self.buns:
            raise Refusal("no_oven", "Not now.")
        self.baked += self.random.randint(1, 50)
        self.buns.append(f"bun{self.baked}")

    @verb("feed food")
    def feed(self, bun):
        self.buns.remove(bun)
        self.fed += self.room == 1
        if self.fed == 3:
            self.win()


class Vault(Solo):
    """No survey waits for long enough to see it open."""

    def begin(self):
        self.gems = []
        self.after(10_000, lambda: self.gems.extend(["ruby7", "opal8"]))

    def sense(self):
        return [f"gem {gem}" for gem in self.gems]

    @verb("take gem")
    def take(self, gem):
        self.win() if gem == "opal8" else self.lose()


class Metronome:
    def __init__(self, player, random):
        """It needs neither."""

    def perceive(self, percept):
        """It heeds nothing."""

    def pause(self):
        return 1

    def act(self):
        return "say tick"


def wanting(want):
    assert want == ["E win SELF"]
    return Metronome


def learning(learn):
    assert all(log.is_file() for log in learn)
    return Metronome
