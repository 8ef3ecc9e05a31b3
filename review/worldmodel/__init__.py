"""What logs teach of a world: its places, rules and timers, learned as the percepts come."""

from mudserver.rules.rule import Rule
from review.worldmodel.learning import rules
from review.worldmodel.model import WorldModel

__all__ = ["Rule", "WorldModel", "rules"]
