"""One language of rules, for the worlds that are written and for those that are learned.

>>> print(parse_rule("pull ?x when lever ?x then - locked gate (50%)"))
pull ?x   when lever ?x   then - locked gate   (50%)
"""

from mudserver.rules.parser import parse_rule, parse_rules
from mudserver.rules.rule import Rule

__all__ = ["Rule", "parse_rule", "parse_rules"]
