"""Every tuned number of the planner. Costs are in commands."""

PAUSE = 2.5  # seconds between commands, as the other bots take on average

# Caution
PENALTY = 60.0  # of one avoided percept
MOST_RISK = 0.5  # of a plan for goals, while there is anything to explore
IDLE_RISK = 0.25  # of the risk that it would take for what it wants, which it takes for less
SAFETY = 2.0  # it sets out to escape a slow danger with this many times the time that it needs

# Curiosity: what a discovery is worth, where a verb's first success is 1
NEW_PLACE = 0.1
FAMILIAR = 0.1  # something more about a verb that has worked
SIDE_EFFECT = 0.2  # times as much, if that is an effect and not where it works
NEW_TOOL = 0.2  # for an activity
MASTERED = 0.03  # the share of an activity that is lost, below which nothing more is to be gained
ON_GOAL = 4.0  # times as much, for a command that names what an unmet goal does
REPEATED = 0.25  # and for one that names a thing twice, or has been set out for before
LEAST_FINDING = 0.05  # of a verb's first uses, that must have shown a new thing for more to be made
CURIOSITY = 5e-4  # for each command, above which it explores though it knows what else to do
IDLE_CURIOSITY = 2e-5  # and though it might just wait
YOUTH = 3000  # commands, after which a step on the frontier is worth more as its life grows
SATIETY = 80  # commands spent on a verb when it could have been earning, which quarter its worth
GUESS = 0.25  # the chance that an untested condition is not needed
SITUATIONS = 4  # that it imagines getting to, in looking for an experiment
PLACES = 3  # that it imagines going on to, from each
ATTEMPTS = 100  # of one form in one situation, past which it draws a few
DRAWS = 16

# Giving up
BAD_LUCK = 0.05  # a step is set aside once its run of misses is less likely than this
PATIENCE = 12  # commands without progress, after which it would rather begin a new game

# Search
GREED = 3.0  # the heuristic's weight
WANTS_AHEAD, HORIZON = 10, 100  # wanted percepts and commands, in one plan
WORTH_CHANGING = 1.1  # times the rate, for it to put something down
THRIFT = 28  # operators: after a search of n times as many, n * n commands before it thinks again
MOST_OPERATORS = 40_000
MOST_VALUES, FEW_VALUES = 40, 6  # of a number that some rule tests, and of any other
EFFORT, LITTLE_EFFORT = 3e9, 2e7  # of a search, in conditions looked at
