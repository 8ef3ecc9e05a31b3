"""The groups of features. Each has a gate, which learns how far to trust it in each circumstance.

A group stays only while some log is predicted worse without it. Its salt, which goes into its
features' hashes, follows from its place, so add new groups at the end. A model that was saved
before a group was added goes on without it.
"""

from typing import NamedTuple

import numpy as np


class Group(NamedTuple):
    name: str  # in traces and saved models
    rate: float = 0.0  # AdaGrad's, for features of one candidate
    room: int = 0  # the most such features that it gives a candidate
    shared_rate: float = 0.04  # for features of the situation, which all candidates share
    shared_room: int = 0
    gate_rate: float = 0.35


GROUPS: list[Group] = []


def _add(group: Group) -> int:
    GROUPS.append(group)
    return len(GROUPS) - 1


def _tally(name: str) -> int:
    return _add(Group(name, rate=0.1, room=2))


MAX_OPEN = 128  # sensations; beyond this, the oldest are forgotten
RECENT = 16  # percepts
AGED_SENSATIONS = 3  # the oldest with one head
COUNTED_HEADS = 24  # the latest in an episode

# Tallies: how a candidate has fared after a context. These four are a Markov model's contexts.
LATEST_1 = _tally("latest percept")
LATEST_4 = _tally("latest 4 percepts")
LATEST_8 = _tally("latest 8 percepts")
LATEST_16 = _tally("latest 16 percepts")
# What followed one goblin will follow the next. Its streak shows a frozen model a last, long run.
LATEST_1_BY_KIND = _tally("latest percept by kind")
# A look-up table's situations.
OPEN = _tally("open sensations")
OPEN_AND_LATEST = _tally("open sensations and latest percept")
OPEN_BY_KIND = _tally("open sensations by kind")
# The same attempt in the same place leads to the same sights.
ROUTE = _tally("route")
# A happening goes on by what it has told, in whatever order.
BURST_HEADS = _tally("heads in this burst")
# For arguments only: a verb's object often follows from its last one.
SAME_HEAD = _tally("latest with this head")
SAME_HEAD_AND_TRIGGER = _tally("latest with this head, and trigger")
TALLIES = len(GROUPS)

# A `-` closes something open, and a `+` brings back what was left in this place.
CHANGES = _add(Group("expected changes", rate=0.4, room=3, shared_room=1))
# Whoever was just struck is the one who dies, whatever its name.
ROLE = _add(Group("role in recent percepts", rate=0.25, room=2))
# Only what is carried can be dropped.
RELATIONS = _add(Group("place in open sensations", rate=0.25, room=3))
# Some things come at intervals, and some only once.
TIMING = _add(Group("timing", rate=0.05, room=3, shared_room=2))
# One sensation or symbol may matter among many, where no whole context comes twice.
EACH_SENSATION = _add(Group("each open sensation", shared_room=MAX_OPEN))
EACH_EARLIER = _add(Group("each earlier symbol", shared_room=RECENT - 1))
# A bias for each word: always, and after the latest head, percepts and cause.
HABIT = _add(Group("habit", shared_room=4))
# The logarithm of the Kneser-Ney estimate. It has no weight but its gate.
BACKOFF = _add(Group("back-off", gate_rate=0.17))
# Tallies for the sensations that have been found to matter.
FIRST_CONDITION = _tally("one condition")
_tally("two conditions")
_tally("kinds and one condition")
_tally("kinds and two conditions")
CONDITIONS, DEPTH = len(GROUPS) - FIRST_CONDITION, 2
# Of two fighters, the one who has waited longer strikes next.
PACE = _add(Group("pace", rate=0.2, room=2))
# A mood lifts so long after it fell, whatever happens between.
TIMER = _add(Group("timer", rate=0.5, room=2))
# A wound heals some time after it was dealt.
AGE = _add(Group("age of a sensation", rate=0.4, room=AGED_SENSATIONS))
# The dead drop their things in the order in which they took them.
TURN = _add(Group("turn", rate=0.4, room=1, shared_rate=0.2, shared_room=1))
# A case ends after its third reminder, or once it is a month old.
PROGRESS = _add(Group("progress of the episode", shared_rate=0.07, shared_room=3 + COUNTED_HEADS))
# People keep hours, and a process changes over the months.
CALENDAR = _add(Group("calendar", shared_rate=0.05, shared_room=6))
# What follows a step depends on who took it.
SENSATION_AND_LATEST = _add(
    Group("each open sensation and latest percepts", shared_rate=0.1, shared_room=3 * MAX_OPEN)
)
# In a fight one cannot walk away, whoever the foe; and with nothing here, one takes nothing.
EACH_RELATION = _add(Group("each open relation", shared_rate=0.15, shared_room=MAX_OPEN))

# The table by columns, for the kernel.
GROUP_COUNT = len(GROUPS)
SPENT_SALTS = (1, 6, 11, 12, 13, 20)  # of deleted groups; the rest keep theirs, and their weights
SALTS = np.delete(np.arange(GROUP_COUNT + len(SPENT_SALTS)), SPENT_SALTS)
RATES = np.array([group.rate for group in GROUPS])
SHARED_RATES = np.array([group.shared_rate for group in GROUPS])
GATE_RATES = np.array([group.gate_rate for group in GROUPS])
