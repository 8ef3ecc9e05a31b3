"""Futures of a game, from its learned rules and the precedents that they leave out.

situation   the facts in view, and each other place as it was left
attempts    what an attempt brings at once, or why the rules cannot say
alarms      the learned timers that are running
echoes      timers for events from afar, which follow another event
blows       how the game's own attempts add up
precedents  when events come that no timer explains
reactions   what a thing does a steady time after it meets the player
spells      how long each thing has been as it is, in view or out of it
lifetimes   how such spells have ended
survival    and the distribution of their lengths
beats       places that bear things at regular times
present     keeps all those up, step by step
endings     when the spells of one future end
rollout     one future
"""
