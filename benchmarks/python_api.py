"""One percept at a time from Python, beside nltk; and saving and loading a day."""

from collections.abc import Hashable, Iterator, Sequence
from functools import partial
from time import perf_counter

import review
from benchmarks.measure import SCRATCH, cpu_seconds, day, day_symbols, nltk_seconds
from benchmarks.rows import Peer, Row
from review.predictors.specs import MODELS


def predict_and_learn(order: int, symbols: Sequence[Hashable]) -> None:
    model = review.predictor("vomm", order=order)
    for symbol in symbols:
        model.predict()
        model.learn(symbol)


def probability_and_learn(order: int, symbols: Sequence[Hashable]) -> None:
    model = review.predictor("vomm", order=order)
    for symbol in symbols:
        model.probability(symbol)
        model.learn(symbol)


def imagining_seconds(name: str, percepts: Sequence[Hashable], repeats: int = 2000) -> float:
    """Return the time to mark and to go back over five percepts, without that of observing them."""
    model, spent = review.predictor(name), 0.0
    review.score(percepts, model)
    for _ in range(repeats):
        began = perf_counter()
        with model.imagining():
            spent += perf_counter() - began
            for percept in percepts[-5:]:
                model.observe(percept)
            began = perf_counter()
        spent += perf_counter() - began
    return spent / repeats


def rows() -> Iterator[Row]:
    words, percepts = day_symbols(), list(review.read(day()))
    predict_and_learn(2, words[:100])  # loads the kernel
    for order in (2, 5, 10):
        peer = Peer("nltk's MLE", len(words) / nltk_seconds("MLE", order, words))
        for call, work, symbols, least in (
            ("`probability()` and `learn()`", probability_and_learn, words, 2),
            ("`predict()` and `learn()`", predict_and_learn, words, 1),
            ("`predict()` and `learn()` on percepts", predict_and_learn, percepts, 1),
        ):
            what = f"{call}, with `vomm:order={order}`"
            rate = len(symbols) / cpu_seconds(partial(work, order, symbols), repeats=1)
            headline = f"One at a time: {what}" * (order == least == 2)
            yield Row(what, rate, "percepts/s", at_least=least, peer=peer, headline=headline)
    early, late = (
        [1e6 * imagining_seconds(name, percepts[:length]) for name in MODELS]
        for length in (1000, len(percepts))
    )
    peer = Peer("after 1,000 percepts", early)
    yield Row("`imagining()` in each model, after a day", late, "µs", peer=peer)
    yield Row("In `hybrid` alone", late[list(MODELS).index("hybrid")], "µs", at_most=20)
    path = SCRATCH / "day.model"
    for name in ("vomm", "hybrid"):
        model = review.predictor(name)
        review.score(percepts, model)
        works = partial(review.save, model, path), partial(review.load, path)
        seconds = sum(map(cpu_seconds, works))
        yield Row(
            f"Saving and loading a day's `{name}`, of {path.stat().st_size / 1e6:.0f} MB",
            seconds,
            "s",
        )
