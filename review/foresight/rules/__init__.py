"""Learns what attempts lead to, as rules over variables and kinds that a person can read."""

from mudserver.rules.rule import Rule
from review.foresight.rules.learning import learn_rules, rules
from review.foresight.rules.ranking import most_useful

__all__ = ["Rule", "learn_rules", "most_useful", "rules"]
