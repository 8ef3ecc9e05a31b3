"""Each baseline beside a plain statement of it, over tuples and dictionaries."""

import math
from collections import Counter, defaultdict
from dataclasses import replace
from itertools import pairwise
from random import Random

import numpy as np
import pytest

from mudserver.common.errors import UserError
from mudserver.percepts import Header
from review.core.stream import Stream
from review.predictors.specs import parse_specs
from tests.support import public_data

START, UNSEEN = "<start>", "<unseen>"
BASELINES = ["kneser-ney", "ppm", "ctw", "lz78", "lz-ms", "pst"]


def build(text):
    return parse_specs([text])[0].build()


class Oracle:
    """`predict` gives each learned symbol's probability, and UNSEEN's."""

    def __init__(self, **parameters):
        vars(self).update(parameters)
        self.counts = defaultdict(Counter)
        self.begin()

    def begin(self):
        self.past = (START,)

    def contexts(self):
        return [self.past[len(self.past) - n :] for n in range(min(self.order, len(self.past)) + 1)]

    def followed(self):
        return [self.counts[context] for context in self.contexts() if self.counts[context]]

    def take(self, symbol, learning):
        if learning:
            self.learn(symbol)
        self.past += (symbol,)
        # What was only observed is context just as far as the same run has been learned.
        while not learning and self.past and symbol not in self.counts[self.past[:-1]]:
            self.past = self.past[1:]

    def learn(self, symbol):
        for context in reversed(self.contexts()):
            self.counts[context][symbol] += 1
            if self.counts[context][symbol] > 1:
                break

    def over_root(self, counts, escape):
        root = self.counts[()]
        chances = Counter({UNSEEN: escape * (len(root) or 1) / (root.total() + len(root) or 1)})
        for symbol, times in root.items():
            chances[symbol] = escape * times / (root.total() + len(root))
        for symbol, times in counts.items():
            chances[symbol] += (1 - escape) * times / counts.total()
        return chances


class Ppm(Oracle):
    def predict(self):
        chances, left = {}, 1.0
        for counts in reversed(self.followed()):
            rest = {symbol: times for symbol, times in counts.items() if symbol not in chances}
            if rest:
                total = sum(rest.values()) + len(rest)
                chances |= {symbol: left * times / total for symbol, times in rest.items()}
                left *= len(rest) / total
        return chances | {UNSEEN: left}


class KneserNey(Oracle):
    def __init__(self, **parameters):
        super().__init__(**parameters)
        self.discounts = np.full((self.order + 1, 3), self.discount)
        self.slopes, self.squares = np.zeros_like(self.discounts), np.ones_like(self.discounts)
        self.learned = 0

    def predict(self, discounts=None):
        chances = {UNSEEN: 1.0}
        rows = (self.discounts if discounts is None else discounts).tolist()
        for counts, row in zip(self.followed(), rows, strict=False):
            taken = {symbol: row[min(times, 3) - 1] for symbol, times in counts.items()}
            escape, total = sum(taken.values()), counts.total()
            chances = {
                symbol: (counts[symbol] - taken.get(symbol, 0) + escape * chance) / total
                for symbol, chance in (dict.fromkeys(counts, 0) | chances).items()
            }
        return chances

    def learn(self, symbol):
        came = symbol if symbol in self.counts[()] else UNSEEN
        chance = self.predict()[came]
        for place in np.ndindex(self.slopes.shape):
            nudged = self.discounts.copy()
            nudged[place] += 1  # the probability is linear in each discount
            self.slopes[place] += np.clip(self.predict(nudged)[came] / chance - 1, -20, 20)
        super().learn(symbol)
        self.learned += 1
        if self.learned % 16 == 0:
            self.squares += self.slopes**2
            self.discounts += self.rate * self.slopes / np.sqrt(self.squares)
            self.slopes[:] = 0
            for row in self.discounts:
                for kind in range(3):
                    row[kind] = np.clip(row[kind], 0.001, (row[kind - 1] if kind else 0) + 0.999)


class Pst(Oracle):
    def learn(self, symbol):
        for context in self.contexts():
            self.counts[context][symbol] += 1

    def predict(self):
        followed = self.followed()
        for shorter, counts in reversed(list(pairwise(followed))):
            pairs = [(n / counts.total(), shorter[s] / shorter.total()) for s, n in counts.items()]
            if counts.total() >= self.visits and any(
                here >= self.threshold and max(here, there) >= self.ratio * min(here, there)
                for here, there in pairs
            ):
                return self.over_root(counts, self.smoothing)
        return self.over_root({}, 1)


class LempelZiv(Oracle):
    back = shifts = 0

    def begin(self):
        self.past, self.phrases = (), [(START,) if self.order else ()]

    def after(self, phrase):
        return self.counts["phrase", phrase]

    def endings(self):
        most = min(self.back, self.order, len(self.past))
        return [self.past[len(self.past) - n :] for n in range(most, -1, -1)]

    def gone_on(self):
        return next((phrase for phrase in self.endings() if self.after(phrase)), ())

    def predict(self):
        counts = self.after(self.phrases[0]) or self.after(self.gone_on())
        return self.over_root(counts, len(counts) / (counts.total() + len(counts)) if counts else 1)

    def take(self, symbol, learning):
        if learning:
            self.counts[()][symbol] += 1
        self.past = (*self.past, symbol) if symbol in self.counts[()] else ()
        for parser, phrase in enumerate(self.phrases):
            longer = (*phrase, symbol)
            goes_on = symbol in self.after(phrase) if learning else self.after(longer)
            if learning:
                self.after(phrase)[symbol] += 1
            if not goes_on or len(longer) > self.order:
                longer = self.endings()[0] if learning else self.gone_on()
                for length in range(len(longer) * learning):
                    self.after(longer[:length])[longer[length]] += 1
            self.phrases[parser] = longer
        if len(self.phrases) <= self.shifts:
            self.phrases.append(())


class Ctw(Oracle):
    def __init__(self, **parameters):
        self.binary = parameters.pop("contexts") == "binary"
        super().__init__(**parameters)
        self.order *= 8 if self.binary else 1
        self.ranks = {}
        self.forks = defaultdict(lambda: [0.0, 0.0, 0.5])

    def spelling(self, symbol):
        """Yield each decision, as the first rank of its upper side, with its bit."""
        rank, low, size = self.ranks[symbol], 0, 16
        while rank >= low + size:
            yield low + size, 1
            low, size = low + size, 2 * size
        yield low + size, 0
        while size := size // 2:
            yield low + size, int(rank >= low + size)
            low += size * (rank >= low + size)

    def weighted(self, decision, bit, learning=False):
        mixed = None
        for context in reversed(self.contexts()):
            fork = self.forks[decision, context]
            own = (fork[bit] + self.alpha) / (fork[0] + fork[1] + 2 * self.alpha)
            weight = 1 if mixed is None else fork[2]
            mixed = weight * own + (1 - weight) * (mixed or 0)
            if learning:
                fork[2] = (1 - self.switch) * weight * own / mixed + self.switch / 2
                fork[bit] += 1
                if fork[bit] >= self.memory:
                    fork[:2] = fork[0] / 2, fork[1] / 2
        return mixed

    def predict(self):
        chances = {UNSEEN: self.weighted("novel", 1) if self.ranks else 1}
        for symbol in self.ranks:
            free = [(upper, bit) for upper, bit in self.spelling(symbol) if upper < len(self.ranks)]
            chances[symbol] = math.prod(self.weighted(*step) for step in [("novel", 0), *free])
        return chances

    def take(self, symbol, learning):
        if learning:
            self.weighted("novel", int(symbol not in self.ranks), learning)
            self.ranks.setdefault(symbol, len(self.ranks))
            for decision, bit in self.spelling(symbol):
                self.weighted(decision, bit, learning)
        if self.binary:
            known = symbol in self.ranks
            self.past += tuple(bit for _, bit in self.spelling(symbol)) if known else ("?",)
        else:
            self.past += (symbol,)


ORACLES = dict(zip(BASELINES, [KneserNey, Ppm, Ctw, LempelZiv, LempelZiv, Pst], strict=True))


def episode(random, length, size):
    """Mix repeats of earlier runs, a symbol with very many followers, and a Zipf-like rest."""
    symbols = []
    while len(symbols) < length:
        start, rare = random.randrange(len(symbols) + 1), random.randrange(size)
        symbols += random.choice([symbols[start : start + 5], [0, rare], [size // (rare + 1)]])
    return symbols


def compare(text, length, size):
    model, batch, random = build(text), build(text), Random(text)
    oracle = ORACLES[text.split(":")[0]](**model.parameters)
    for begins, learning in [(True, True), (True, True), (False, False), (False, True)]:
        symbols = episode(random, length, size)
        stream = Stream.of([Header(1), *symbols])
        outcomes, novel = batch.replay(stream[0 if begins else 1 :], learning=learning)
        if begins:
            model.begin_episode()
            oracle.begin()
        for symbol, outcome, is_novel in zip(symbols, outcomes[:, 0], novel, strict=True):
            expected, prediction = oracle.predict(), model.predict()
            assert sum(expected.values()) == pytest.approx(1)
            unseen = expected.pop(UNSEEN)
            assert prediction.keys() == expected.keys()
            assert all(math.isclose(prediction[s], expected[s], rel_tol=1e-5) for s in expected)
            assert not is_novel or math.isclose(outcome["unseen"], unseen, rel_tol=1e-5)
            chances = list(prediction.values())
            assert list(model.predict(4).values()) == chances[:4]
            given, best = prediction.get(symbol, 0), max(chances, default=0)
            assert outcome["probability"] == given
            assert outcome["confidence"] == np.float32(best)
            assert outcome["ties"] == (chances.count(best) if given == best else 0)
            (model.learn if learning else model.observe)(symbol)
            oracle.take(symbol, learning)
    return model


@pytest.mark.parametrize(
    "text",
    [
        *(f"{name}:order={order}" for name in BASELINES for order in (0, 1, 3)),
        "kneser-ney:order=4:rate=0:discount=0.6",
        "kneser-ney:order=2:rate=1",
        "ctw:order=2:memory=4:alpha=0.5",
        "ctw:order=1:contexts=binary",
        "lz78",
        "lz-ms:back=3:shifts=0",
        "pst:order=4:visits=4:threshold=0.3:ratio=1.5",
    ],
)
def test_a_baseline_equals_its_plain_statement(text):
    compare(text, length=60, size=30)


def test_ppm_keeps_exact_running_sums_for_contexts_with_very_many_followers():
    assert compare("ppm:order=2", length=400, size=150)._ledger["excluded"].any()


def test_ctw_spells_symbols_past_its_first_ranges():
    assert len(compare("ctw:order=1", length=90, size=200).predict()) > 48


@pytest.mark.parametrize("name", BASELINES)
def test_a_large_alphabet_is_ranked_as_the_whole_distribution_is(name):
    random = np.random.default_rng(0)
    symbols = np.concatenate([random.integers(9000, size=9000), random.zipf(1.2, 9000)]).tolist()
    model = build(f"{name}:order=2")
    model.replay(Stream.of(symbols))
    for symbol in symbols[::3000]:
        chances = list(model.predict().values())
        assert len(chances) == len(set(symbols))
        assert 0.2 < sum(chances) < 1
        assert list(model.predict(10).values()) == chances[:10]
        model.learn(symbol)


@pytest.mark.parametrize("name", ["kneser-ney", "ppm", "pst"])
def test_symbols_tied_for_first_share_the_credit(name):
    outcomes, _ = build(f"{name}:order=0").replay(Stream.of([*range(5000), 7, 7, 8]))
    assert outcomes["ties"][-3:, 0].tolist() == [5000, 1, 0]


def test_a_tie_that_a_frozen_model_has_counted_ends_when_it_learns_again():
    model, again = build("lz78"), Stream.of([7, 8, 7])[1:]
    model.replay(Stream.of(range(100)))
    assert model.replay(again, learning=False)[0]["ties"][:, 0].tolist() == [99, 99, 99]
    model.replay(Stream.of([7, 8])[1:])
    model.observe("novel")
    assert model.replay(again, learning=False)[0]["ties"][0, 0] == 1


@pytest.mark.parametrize("name", BASELINES)
def test_the_greatest_order_gives_every_learned_symbol_some_probability(name):
    outcomes, novel = build(f"{name}:order=64").replay(Stream.of("b" + "a" * 5000 + "bc"))
    assert outcomes["probability"][~novel].all()
    assert outcomes["unseen"][novel].all()


@pytest.mark.parametrize(
    ("text", "context"),
    [
        ("kneser-ney:order=2", ["b", "c"]),
        ("ppm:order=2", ["b", "c"]),
        ("ctw:order=2", ["b", "c"]),
        ("lz-ms:order=2", ["b", "c"]),
        ("pst:order=2", ["c"]),
    ],
)
def test_an_explanation_names_the_context(text, context):
    model = build(text)
    assert model.explain("a")["context"] == []
    model.replay(Stream.of("abc" * 9))
    explanation = model.explain("a")
    assert (explanation["context"], explanation["depth"]) == (context, len(context))
    if "shares" in explanation:
        assert sum(explanation["shares"]) == pytest.approx(model.probability("a"))
    model.begin_episode()
    assert model.explain("a")["context"] in ([], ["<start of episode>"])


@pytest.mark.parametrize(
    "text", ["ctw:contexts=ternary", "ctw:switch=0", "kneser-ney:discount=1", "pst:smoothing=0"]
)
def test_a_parameter_that_would_break_the_distribution_is_refused(text):
    with pytest.raises(UserError, match="must be"):
        build(text)


@pytest.mark.parametrize(
    ("name", "ppmc", "de_ctw"), [("bib", 2.11, 1.80), ("paper1", 2.48, 2.95), ("progc", 2.49, 2.85)]
)
def test_calgary_gives_the_published_bits(name, ppmc, de_ctw):
    stream = replace(Stream.of(public_data(f"calgary/{name}").read_bytes()), closed_size=256)
    adaptive, _ = build("ppm:order=3").replay(stream)
    assert -np.log2(adaptive["probability"]).mean() == pytest.approx(ppmc, abs=0.02)
    model, half = build("ctw:order=8"), stream.positions[len(stream) // 2]
    model.replay(stream[:half], scoring=False)
    frozen, _ = model.replay(stream[half:], learning=False)
    assert -np.log2(frozen["probability"]).mean() <= de_ctw + 0.05
