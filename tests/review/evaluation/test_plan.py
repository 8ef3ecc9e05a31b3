"""What each protocol learns and scores."""

from mudserver.percepts import Header
from review.core.options import Protocol
from review.core.stream import BEGIN, END, SENSE, Stream
from review.evaluation.plan import plan
from tests.support import percept


def stream(*episodes):
    return Stream.of(entry for episode in episodes for entry in (Header(1, "me86"), *episode))


def spelled(leg):
    """Spell a leg: | begins an episode, $ ends one, and brackets mark what is scored."""
    scored = iter(() if leg.scored is None else leg.scored)
    text = ""
    for role, symbol in leg.stream.walk():
        letter = "|" if role == BEGIN else "$" if symbol == END else symbol
        text += f"[{letter}]" if role != BEGIN and next(scored, False) else letter
    return ("learn " if leg.learning else "frozen ") + text


def legs(*episodes, test=None, **options):
    folds = plan(stream(*episodes), Protocol(**options), test)
    return [[spelled(leg) for leg in fold if len(leg.stream)] for fold in folds]


def test_by_default_everything_is_scored_and_learned():
    assert legs("ab", "c") == [["learn |[a][b]|[c]"]]


def test_train_cuts_percepts_or_whole_episodes():
    assert legs("abcd", "e", "f", train=0.5) == [["learn |abc", "frozen [d]|[e]|[f]"]]
    assert legs("abcd", "e", "f", train="2/3", by_episode=True) == [
        ["learn |abcd|e", "frozen |[f]"]
    ]


def test_a_test_stream_is_scored_frozen():
    assert legs("ab", test=stream("ba"), skip=1) == [["learn |ab", "frozen |b[a]"]]


def test_folds_score_each_percept_once_and_never_learn_it():
    assert legs("abc", "d", folds=2) == [
        ["frozen |ab", "learn c|d", "frozen |[a][b]"],
        ["learn |ab", "frozen |ab", "frozen [c]|[d]"],
    ]


def test_skip_counts_from_the_start_of_an_episode_that_training_cut():
    assert legs("abcd", train=0.25, skip=2) == [["learn |a", "frozen b[c][d]"]]


def test_ends_are_learned_or_scored():
    assert legs("ab", "", "c", end="learn") == [["learn |[a][b]$||[c]$"]]
    assert legs("a", end="score") == [["learn |[a][$]"]]


def test_shuffle_reorders_whole_episodes_by_its_seed():
    episodes = ["ab", "cd", "ef", "gh", "ij"]
    orders = [legs(*episodes, shuffle=seed)[0][0] for seed in (1, 1, 2)]
    assert orders[0] == orders[1] != orders[2]
    assert sorted(orders[2].split("|")) == sorted(legs(*episodes)[0][0].split("|"))


def test_actions_keep_the_players_own_attempts_with_sensations_on_the_side():
    texts = ["+ rat rat7", "A bite rat7 me86", "A hit me86 rat7", "E hit me86", "A hit me186 rat7"]
    ((leg,),) = plan(stream(map(percept, texts)), Protocol(predict="actions", identity="kind"))
    assert [(role == SENSE, str(symbol)) for role, symbol in leg.stream.walk()][1:] == [
        (True, "+ rat rat"),
        (False, "A hit me rat"),
    ]


def test_each_episode_has_its_own_player_and_automatic_attempts():
    attempts = [percept(text) for text in ("A strike me86", "A go me86", "A go you86", "E go me86")]
    headers = Header(1, "me86", automatic=("strike",)), Header(1, "me86"), Header(1, "you86")
    log = Stream.of([entry for header in (*headers, Header(1)) for entry in (header, *attempts)])
    assert log.own[log.positions].nonzero()[0].tolist() == [1, 4, 5, 10]
