"""A bot that learns a world from its percepts, and plans toward what it is told to want.

policy        what a driver calls
steps         percepts, cut into commands and waits
vocabulary    what sort of thing each word is; `learner` starts over when that changes
situation     open sensations, as counted facts
knowledge     takes in each step, and passes it to these three:
  model       the operators and hazards, by `induction` over `features`, and from each `activity`
  memory      what each place holds, and what comes back there
  curiosity   what a trial is worth, from the `records` of earlier ones
agent         chooses what to do, among `trials` and `plans`, and follows it by `execution`
plans         `encoding` gives arrays in `layout` to the two kernels, `relaxation` and `search`
"""

from review.foresight.planner.policy import Planner, planner

__all__ = ["Planner", "planner"]
