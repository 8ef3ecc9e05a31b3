"""Our own predictor. It spells a percept word by word, and chooses each by a log-linear model.

docs/hybrid.md gives the scoring equation. A good order in which to read the modules is:

groups      the groups of features, with their rates of learning
state       what is learned, what holds for this episode, and scratch space
replay      the kernel: one step from beginning to end
choice      the log-linear model that scores the candidates for a word
backoff     Kneser-Ney estimates, which cover every learned word
tallies     what followed each of many contexts lately
candidates  the words that a choice lists
features    what is said of each candidate
situation   what is said of the situation, for all of them
facts       the open sensations, said of the words in play
conditions  the few facts that matter to a choice
hindsight   what a frozen model makes of a last, long run
clocks      what falls due first
turns       things that are dealt with in order
history     what has just happened, and what each word stands for
scene       open sensations, bursts, and the scenes that are remembered
changes     which sensations may close or open next
search      the likeliest percepts, and the probability kept for the unseen
precedents  what has always or never happened
calibration how often each word has come at each probability
imagine     sampling futures in the kernel; `futures` holds its Python side
vocabulary  percepts to words, and back
stored      the fields of a saved hybrid, and their checks
upgrades    from the fields of earlier versions
model       the Predictor
"""

from review.predictors.hybrid.model import Hybrid

__all__ = ["Hybrid"]
