"""When a percept comes, given which it is. Every predictor learns this beside its own model.

state       the records
delays      the distribution of the delay before a percept
transitions what has directly followed each head
draws       the random numbers of futures
silence     what comes next in a case that has been silent
paces       what each actor does at a steady rate
schedule    one imagined step: the delay, the timers that fall due first, and waiting
journal     the steps themselves, for what-ifs
model       the part that Python holds
"""

from review.predictors.timing.model import Request, Sampler, Timing

__all__ = ["Request", "Sampler", "Timing"]
