"""A dozen rooms and seven verbs that are nothing like the dungeon's, played at random."""

from itertools import count
from random import Random

from mudserver.percepts import Header, Percept

ROOMS = [f"cove{n}" for n in range(12)]
STEPS = {"sunwise": 1, "widdershins": -1, "across": 6}
TOOL_FOR = {"oak": "axe", "reed": "sickle", "ore": "pick", "clay": "spade"}
YIELD = {"oak": "plank", "reed": "straw", "ore": "ingot", "clay": "brick"}
GATE = "cove3", "across"  # which is shut unless the lamp is lit
SPROUTS_AFTER = 12.5


def exits():
    return {
        (room, way): ROOMS[(n + step) % 12]
        for n, room in enumerate(ROOMS)
        for way, step in STEPS.items()
    }


class Island:
    """Omens change at any time, even with an attempt, and gulls cry for no reason."""

    def __init__(self, seed, omens=12):
        self.random, self.omens, self.serials = Random(seed), omens, count(100)
        self.log, self.open, self.t, self.sown = [Header(1, "me")], {}, 0.0, []
        self.room, self.tool, self.source, self.goods = ROOMS[0], "axe0", None, []
        for tool in TOOL_FOR.values():
            self.say(f"+ {tool} {tool}0")
        self.say("+ in me cove0", "+ grips me axe0")
        self.regrow()

    def say(self, *texts):
        for kind, name, *args in map(str.split, texts):
            self.log.append(Percept(self.t, kind, name, tuple(args)))
            self.open[" ".join([name, *args])] = kind == "+"

    def regrow(self):
        if self.source:
            self.say(f"- {self.source.rstrip('0123456789')} {self.source}")
        kind = self.random.choice([*TOOL_FOR])
        self.source = f"{kind}{next(self.serials)}"
        self.say(f"+ {kind} {self.source}")

    def walk(self):
        way = self.random.choice([*STEPS])
        self.say(f"A walk me {way}")
        if (self.room, way) == GATE and not self.open.get("lit"):
            return self.say("E stumble me")
        self.say(f"- in me {self.room}")
        self.room = exits()[self.room, way]
        return self.say(f"+ in me {self.room}")

    def grip(self):
        tool = self.random.choice([f"{it}0" for it in TOOL_FOR.values() if f"{it}0" != self.tool])
        self.say(f"A grip me {tool}", f"- grips me {self.tool}", f"+ grips me {tool}")
        self.tool = tool

    def work(self):
        self.say(f"A work me {self.source}")
        kind = self.source.rstrip("0123456789")
        if self.random.random() < (0.9 if self.tool == f"{TOOL_FOR[kind]}0" else 0.05):
            self.gain("win", YIELD[kind])

    def gain(self, event, kind):
        self.goods.append(thing := f"{kind}{next(self.serials)}")
        self.say(f"E {event} me {thing}", f"+ {kind} {thing}", f"+ has me {thing}")

    def fish(self):
        self.say("A fish me")
        if self.room == "cove7" and self.random.random() < 0.7:
            self.gain("catch", "eel")

    def flick(self):
        self.say("A flick me", "- lit" if self.open.get("lit") else "+ lit")

    def sell(self):
        if self.goods:
            thing = self.goods.pop(self.random.randrange(len(self.goods)))
            self.say(
                f"A sell me {thing}", f"- has me {thing}", f"- {thing.rstrip('0123456789')} {thing}"
            )

    def sow(self):
        seed = f"seed{next(self.serials)}"
        self.say(f"A sow me {seed}", f"E bury me {seed}")
        if self.open.get("lit"):
            self.sown.append((self.t + SPROUTS_AFTER, seed))

    def drift(self):
        for n in range(self.omens):
            if self.random.random() < 0.05 * (1 + n % 4):
                omen = f"omen{n}{['', ' me', ' me red'][n % 3]}"
                self.say(f"{'-' if self.open.get(omen) else '+'} {omen}")

    def play(self, attempts):
        verbs = (
            [self.walk] * 3
            + [self.work] * 2
            + [self.grip, self.fish, self.flick, self.sell, self.sow]
        )
        for second in range(1, attempts + 1):
            self.t = second - 0.5
            while self.sown and self.sown[0][0] <= self.t:
                self.say(f"E sprout {self.sown.pop(0)[1]}")
            self.regrow()
            self.t = float(second)
            self.random.choice(verbs)()
            if self.random.random() < 0.3:
                self.say("E gull")
            self.drift()
        return self.log
