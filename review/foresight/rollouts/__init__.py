"""Futures of a game, from its learned rules and the precedents that they leave out.

situation   the facts in view, and each other place as it was left
attempts    what an attempt brings at once, or why the rules cannot say
alarms      the learned timers that are running
blows       how the game's own attempts add up
precedents  when things come that no timer explains
present     keeps all those up, step by step
rollout     one future
"""
