"""Bots that play, and the drivers that record what they perceive.

>>> import wanderer
>>> header, *percepts = next(wanderer.simulate(seed=7, percepts=1))
>>> header.policy, str(percepts[0])
('random', '+ place Paperville1')
"""

from mudserver.common.errors import UserError
from mudserver.percepts import Header, LogWriter, Percept
from wanderer.policies import Policy, PolicyFactory
from wanderer.policies.hunter import Hunter
from wanderer.policies.view import DungeonPolicy
from wanderer.simulate import simulate

__all__ = [
    "DungeonPolicy",
    "Header",
    "Hunter",
    "LogWriter",
    "Percept",
    "Policy",
    "PolicyFactory",
    "UserError",
    "simulate",
]
