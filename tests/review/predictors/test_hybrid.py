"""What the hybrid promises beyond the checks that every predictor passes."""

from functools import cache
from itertools import product
from random import Random

import numpy as np
import pytest

from mudserver.percepts import Header, Percept
from review.core.options import Protocol
from review.core.stream import Stream
from review.evaluation.plan import plan
from review.evaluation.run import run_all
from review.predictors.hybrid import Hybrid, model
from review.predictors.specs import parse_specs
from tests.support import percept
from wanderer.simulate import simulate


@cache
def played(world="paperville", **options):
    return tuple(entry for batch in simulate(world, seed=1001, **options) for entry in batch)


def runs(entries, *specs, **protocol):
    folds = plan(Stream.of(entries), Protocol(**protocol))
    return [run for run, _ in run_all(parse_specs(specs), folds)]


def visits(count):
    """Goblins come, are hit and go, each with a new serial number."""
    for serial in range(count):
        for text in "+ goblin goblin{}", "A hit me goblin{}", "- goblin goblin{}":
            yield percept(text.format(serial), serial)


def taught(percepts):
    hybrid = Hybrid()
    hybrid.replay(Stream.of(percepts))
    return hybrid


def test_renaming_every_word_changes_no_score():
    random, names = Random(0), {}

    def rename(word):
        return names.setdefault(word, f"{random.getrandbits(64):x}z")

    entries = played(percepts=3000, policy="hunter")
    renamed = [
        Percept(p.t, p.kind, rename(p.name), tuple(map(rename, p.args)))
        if isinstance(p, Percept)
        else Header(1, rename(p.player), automatic=tuple(map(rename, p.automatic)))
        for p in entries
    ]
    (first,), (second,) = runs(entries, "hybrid"), runs(renamed, "hybrid")
    assert first.scores() == second.scores()
    assert first.scores()["average_probability"] > 0.5


def test_it_names_percepts_that_it_has_never_seen():
    hybrid = taught([*visits(30), percept("+ goblin goblin99", 30)])
    expected = percept("A hit me goblin99")
    assert expected not in hybrid.alphabet
    assert hybrid.predict(top=1) == {expected: hybrid.probability(expected)}
    assert hybrid.probability(expected) > 0.9
    assert hybrid.probability(percept("A hit me goblin100")) == 0


def test_all_that_it_can_spell_sums_to_less_than_one_with_the_rest_kept_for_new_words():
    hybrid = taught(visits(6))
    words = ["me", *(f"goblin{serial}" for serial in range(6))]
    spellings = [
        Percept(0, kind, name, args)
        for kind, name, arity in [("+", "goblin", 1), ("-", "goblin", 1), ("A", "hit", 2)]
        for args in product(words, repeat=arity)
    ]
    total = sum(map(hybrid.probability, spellings))
    unlearned = 1 - sum(map(hybrid.probability, hybrid.alphabet))
    outcomes, _ = hybrid.replay(Stream.of([percept("+ goblin goblin6", 6)])[1:])
    assert 0 < total < 0.5  # a new goblin is due
    assert unlearned - 0.05 < outcomes["unseen"][0, 0] <= unlearned + 1e-9


@pytest.mark.parametrize("closing", [list, reversed])
@pytest.mark.parametrize("opening", [list, reversed])
def test_it_remembers_what_was_left_in_a_room_in_any_order_of_telling(opening, closing):
    random, told, arrivals = Random(1), [], []
    rugs = {room: [f"+ rug {room}{n}" for n in range(2)] for room in ("hall", "yard", "shed")}
    for t in range(0, 1200, 2):
        room = list(rugs)[t // 2 % 3]
        sensed = list(opening([f"+ place {room}", *rugs[room]]))
        told += [percept(text, t) for text in sensed]
        arrivals.append(range(len(told) - 3, len(told)))
        worn = rugs[room].pop(random.randrange(2))
        rugs[room].append(f"+ rug new{t}")
        sensed = [*(text for text in sensed if text != worn), rugs[room][-1]]
        told += [percept(text, t + 1) for text in ("E swap", f"-{worn[1:]}", sensed[-1])]
        leaving = ["A go me", *(f"-{text[1:]}" for text in closing(sensed))]
        told += [percept(text, t + 2) for text in leaving]
    (run,) = runs(told, "hybrid")
    assert run.probability[arrivals[100:]].prod(axis=1).mean() > 0.9


def test_it_leads_the_thesis_and_the_baselines_and_is_calibrated():
    specs = "hybrid", "vomm:order=7", "kneser-ney:order=8"
    hybrid, vomm, kneser_ney = runs(played(percepts=40_000), *specs)
    assert hybrid.probability.mean() > vomm.probability.mean() + 0.1
    assert hybrid.scores()["bits"] < 0.65 * kneser_ney.scores()["bits"]
    confidence = hybrid.outcomes["confidence"]
    bins = np.digitize(confidence, [0.3, 0.6, 0.9])
    for part in range(4):
        assert hybrid.credit[bins == part].mean() == pytest.approx(
            confidence[bins == part].mean(), abs=0.08
        )


def test_it_is_no_worse_than_onasi_on_the_wumpus_games():
    hybrid, onasi = runs(played("wumpus", games=400), "hybrid", "onasi", predict="actions")
    assert hybrid.credit.mean() >= onasi.credit.mean()


def test_it_finds_the_order_of_a_plain_markov_source():
    random, symbols = Random(2), [0, 0]
    for _ in range(20_000):
        symbols.append((symbols[-1] + 2 * symbols[-2] + random.choice([0, 0, 0, 1, 3])) % 7)
    hybrid, true_order, default = (
        run.scores()["bits"] for run in runs(symbols, "hybrid", "kneser-ney:order=2", "kneser-ney")
    )
    assert hybrid < min(1.005 * true_order, default)


def test_its_contexts_stop_growing_at_their_bound(monkeypatch):
    monkeypatch.setattr(model, "MAX_CONTEXT_NODES", 500)
    random, hybrid = Random(3), Hybrid()
    outcomes, novel = hybrid.replay(Stream.of(random.randrange(50) for _ in range(20_000)))
    assert hybrid._tree.size < 500 + 14 + 50
    assert outcomes["probability"][~novel].all()


def test_crowds_long_percepts_and_stray_closings_keep_a_valid_distribution():
    random = Random(4)
    entries = [
        Percept(
            index // 400,
            random.choice("AE+++-"),
            f"name{random.randrange(90)}",
            tuple(f"word{random.randrange(500)}" for _ in range(random.choice([0, 1, 2, 7, 12]))),
        )
        for index in range(1500)
    ] * 2
    hybrid = Hybrid()
    outcomes, novel = hybrid.replay(Stream.of(entries))
    assert ((outcomes["probability"] >= 0) & (outcomes["probability"] <= 1)).all()
    assert outcomes["probability"][~novel].all()
    assert sum(hybrid.predict().values()) <= 1


def test_shuffled_cards_earn_no_more_than_chance():
    random = Random(5)
    (run,) = runs([card for _ in range(10) for card in random.sample(range(200), 200)], "hybrid")
    assert run.scores()["accuracy"] < 0.01


def test_its_ranks_are_those_of_every_percept_that_it_can_spell():
    """Most of these words are too rare to be listed as candidates."""
    random, words = Random(6), [f"w{number}" for number in range(24)]
    pairs = [
        pair
        for _ in range(12)
        for pair in zip(*(random.sample(words, 24) for _ in "ab"), strict=True)
    ]
    hybrid = taught(Percept(0, "E", "pair", pair) for pair in pairs[:-8])
    every = [Percept(0, "E", "pair", pair) for pair in product(words, repeat=2)]
    for pair in pairs[-8:]:
        chances = sorted(map(hybrid.probability, every), reverse=True)
        listed = hybrid.predict()
        assert list(listed.values()) == chances[:256]
        assert list(hybrid.predict(1)) == list(listed)[:1]
        hybrid.learn(Percept(0, "E", "pair", pair))


def test_where_the_search_gives_up_it_claims_nothing_and_its_lists_agree():
    random = Random(7)
    deals = [
        Percept(0, "E", "deal", tuple(f"w{random.randrange(40)}" for _ in "abc"))
        for _ in range(1500)
    ]
    hybrid = taught(deals)
    (favourite,) = hybrid.predict(1)
    assert next(iter(hybrid.predict(3))) == favourite
    outcomes, _ = hybrid.replay(Stream.of([favourite])[1:])
    assert outcomes["ties"] == 0


def test_a_word_that_is_ever_less_expected_stays_possible():
    hybrid = taught([*range(30), *["tick", "tock"] * 4000])
    assert min(map(hybrid.probability, range(30))) > 0


def test_an_explanation_names_what_drove_each_word():
    hybrid = taught([*visits(30), percept("+ goblin goblin99", 30)])
    drivers = hybrid.explain(percept("A hit me goblin99"))["drivers"]
    assert [driver["favourite"] for driver in drivers] == ["A hit", "me", "goblin99"]
    assert np.prod([driver["chance"] for driver in drivers]) == pytest.approx(
        hybrid.probability(percept("A hit me goblin99"))
    )
    assert {"role in recent percepts", "place in open sensations"} & set(drivers[2]["because"])
