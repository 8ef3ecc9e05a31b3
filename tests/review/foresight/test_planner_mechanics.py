"""Small worlds, each with one mechanic that the dungeon lacks."""

from random import Random

import pytest

import review
from tests.support import percept

ROOMS, TURNS, LATE = 8, 6000, 1000
WAYS = {"on": 1, "back": -1}


class Ring:
    """Rooms in a ring, each with scenery of its own. A verb is a method that returns its event."""

    slips = 0

    def __init__(self):
        self.at, self.turn, self.random = 0, 0, Random(1)

    def senses(self):
        return [f"at me1 room{self.at}", f"wall {'abcdefgh'[self.at]}", "way on", "way back"]

    def tick(self):
        return None

    def walk(self, way):
        if way in WAYS:
            step = -WAYS[way] if self.random.random() < self.slips else WAYS[way]
            self.at = (self.at + step) % ROOMS

    def late_events(self, verbs):
        policy = review.planner("E prize", "E starve", ["walk", *verbs])("me1", Random(0))
        now, before, events = 0.0, [], []

        def show(*texts):
            nonlocal before
            after = self.senses()
            ended = [f"- {each}" for each in before if each not in after]
            begun = [f"+ {each}" for each in after if each not in before]
            for text in (*filter(None, texts), *ended, *begun):
                policy.perceive(percept(text, now))
            before = after
            events.extend(texts if self.turn >= TURNS - LATE else ())

        while self.turn < TURNS:
            now, self.turn = now + policy.pause(), self.turn + 1
            show(self.tick())
            verb, *words = policy.act().split()
            show(" ".join(["A", verb, "me1", *words]), getattr(self, verb)("".join(words)))
        return events


class Taxi(Ring):
    """A fare boards in any even room, and is bound for another."""

    fare = None

    def senses(self):
        bound = [] if self.fare is None else [f"bound me1 {self.address()}"]
        return super().senses() + bound

    def address(self):
        return f"room{self.fare}"

    def board(self, _):
        if self.fare is None and self.at % 2 == 0:
            self.fare = (self.at + self.random.choice([2, 4, 6])) % ROOMS

    def alight(self, _):
        if self.fare == self.at:
            self.fare = None
            return "E prize"
        return None


class TaxiByLandmark(Taxi):
    def address(self):
        return "abcdefgh"[self.fare]


class TaxiOnIce(Taxi):
    slips = 0.15


class Hungry(Ring):
    """The pantry is three rooms from the mine."""

    belly = 3

    def senses(self):
        return [*super().senses(), f"belly me1 {['starving', 'hungry', 'fed', 'full'][self.belly]}"]

    def tick(self):
        self.belly -= self.turn % 16 == 0
        if self.belly < 0:
            self.belly = 3
            return "E starve"
        return None

    def eat(self, _):
        self.belly = 3 if self.at == 4 else self.belly

    def dig(self, _):
        return "E prize" if self.at == 1 else None


@pytest.mark.parametrize(("world", "least"), [(Taxi, 150), (TaxiByLandmark, 150), (TaxiOnIce, 110)])
def test_it_takes_each_fare_where_it_is_bound(world, least):
    # Without ice, a fare takes 4.7 commands at best: 214 of them.
    assert world().late_events(["board", "alight"]).count("E prize") >= least


def test_it_cures_a_danger_that_it_cannot_run_from():
    events = Hungry().late_events(["eat", "dig"])
    assert events.count("E prize") >= 500
    assert events.count("E starve") <= 2  # of 15, if it never ate
