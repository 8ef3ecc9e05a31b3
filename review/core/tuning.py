"""Every tuned number of the planner, and of what its world model adds for play.

Costs are in commands. Bounds on size, which only keep memory in check, stand beside their code.
"""

PAUSE = 2.5  # seconds between commands, as the other bots take on average

# Caution
PENALTY = 60.0  # of one avoided percept
MOST_RISK = 0.5  # of a plan for goals, unless only the steps that meet them are feared
IDLE_RISK = 0.25  # of the risk that it would take for what it wants, which it takes for less
DOUBT = 0.2  # the chance that an activity ends badly, before it has been tried
LEAST_ENDINGS = 2  # bad ones, before a state is taken for a warning
LONGEST_RECOVERY = 300.0  # seconds, since such a state may not clear by itself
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
KEEN = 5e-3  # and though it might win the game
YOUTH = 3000  # commands, after which a step on the frontier is worth more as its life grows
SATIETY = 80  # commands spent on a verb when it could have been earning, which quarter its worth
GUESS = 0.25  # the chance that an untested condition is not needed
SITUATIONS = 4  # that it imagines getting to, in looking for an experiment
PLACES = 3  # that it imagines going on to, from each
ATTEMPTS = 100  # of one form in one situation, past which it draws a few
DRAWS, GOOD = 16, 4  # how many, and from how many of the best
INHERITED = 0.7  # the chance that a draw keeps to a good one, and to each of its words
AGAIN = 0.4  # that a word which is already chosen fills another place too
LOOKS = 4  # at the facts of one relation, for one that fits
TRIES = 3  # at a plan to reach the frontier, since what seems within reach may not be

# What a command's conditions are expected to be, before any try
BESIDE = 1.5  # conditions that are not on its arguments, each of which has one or so
MOST_USES = 2  # of one relation
LIKELIER = 4  # times, for a relation that commands change, or for what another verb needs
# Features are not independent: what relates two arguments is seldom there by chance, and the many
# that describe one thing come together.
RELATING, DESCRIBING = 4, 0.5
NEGATED = 0.1  # times as likely
NEEDED = 0.7  # the weight of what every success has had, if it is of the arguments
HABITUAL = 0.2  # and if not
UNNAMED, ENOUGH = 0.002, 0.1  # the weight of saying nothing of an argument, and of saying something

# What another try may show
FIRST_TRY, HOPEFUL_TRIES = 0.1, 20  # its chance, and so many later it is a quarter of that
OTHER_WAY = 0.03  # the chance that a verb also works on something quite unlike
RECENCY = 0.1  # the weight of the latest attempt, in what is usual
NEAREST = 8  # earlier attempts, that count against one
NEAR = 0.3  # in weight beyond the nearest, for another to need explaining as much
NOISE = 0.02  # the chance that a try says nothing, for some cause that no feature shows

# When things come back, in seconds
FIRST_GUESS = 20.0  # for what has never been seen to
SOON = 15.0  # within which things are expected before they have gone
SOONER, LATER = 0.95, 1.2  # steps of a staircase, which settles where most visits find it back

# Learning again
FREE_LESSONS, SLOWING = 16, 1.4  # of a verb, after which each takes more surprises than the last
GROWTH = 2  # of its attempts, at which it is learned again anyway
AGEING = 1.1  # of all the commands given, at which one surprise is enough again
HARMFUL_AGEING = 1.01  # if it has done harm
FIRST_TIMING, TIMING_GROWTH, MOST_UNTIMED = 100, 0.2, 20_000  # commands between looks for timers
TOO_UNLIKELY = 0.0002  # for a run of lost activities to be luck

# Giving up
BAD_LUCK = 0.05  # a step is set aside once its run of misses is less likely than this
LEAST_DOUBT, LEAST_LUCK = 0.01, 1e-14  # the least chance of one miss, and of a run
SLOWLY = 0.3  # the power of its bad luck, by which the pause grows
PATIENCE = 12  # commands without progress, after which it would rather begin a new game

# Search
GREED = 3.0  # the heuristic's weight
STALE = 1000.0  # the cost of a state that is not novel, in a hard search
GREEDY_SHARE = 1 / 8  # of its effort, for a greedy search, which succeeds soon or not at all
WANTS_AHEAD, HORIZON = 10, 100  # wanted percepts and commands, in one plan
WORTH_CHANGING = 1.1  # times the rate, for it to put something down
THRIFT = 28  # operators: after a task of n times as many, n * n commands before it thinks again
MOST_OPERATORS = 40_000
MOST_VALUES, FEW_VALUES = 40, 6  # of a number that some rule tests, and of any other
EFFORT, LITTLE_EFFORT = 3e9, 2e7  # of a search, in conditions looked at
