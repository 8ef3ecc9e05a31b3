"""One percept at a time from Python, beside nltk; and saving, loading and watching a day."""

from collections.abc import Hashable, Iterator, Sequence
from functools import partial
from time import perf_counter

import review
from benchmarks.measure import SCRATCH, Row, cost, cpu_seconds, day, day_symbols, nltk_seconds, show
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
        theirs = nltk_seconds("MLE", order, words)
        yield Row(
            f"`probability()` and `learn()` on strings, `vomm:order={order}`, over nltk's MLE",
            theirs / cpu_seconds(partial(probability_and_learn, order, words), repeats=1),
            "x",
            at_least=2,
        )
        for what, symbols in ("strings", words), ("percepts", percepts):
            ours = cpu_seconds(partial(predict_and_learn, order, symbols), repeats=1)
            yield Row(
                f"`predict()` and `learn()` on {what}, `vomm:order={order}`, over nltk's MLE",
                theirs / ours,
                "x",
                at_least=1,
            )
    yield Row("The last of these", len(percepts) / ours, "percepts/s")
    for name in MODELS:
        costs = [imagining_seconds(name, percepts[:length]) for length in (1000, len(percepts))]
        limit = 20 if name == "hybrid" else None
        yield Row(f"`imagining()` in `{name}`, after a day", 1e6 * costs[1], "µs", at_most=limit)
        yield Row("Over its cost after 1,000 percepts", costs[1] / costs[0], "x")
    path = SCRATCH / "day.model"
    for name in ("vomm", "hybrid"):
        model = review.predictor(name)
        review.score(percepts, model)
        yield Row(f"Saving a day's `{name}`", cpu_seconds(partial(review.save, model, path)), "s")
        yield Row("Loading it", cpu_seconds(partial(review.load, path)), "s")
        yield Row("Its file", path.stat().st_size / 1e6, "MB")
    watching = cost("review", "watch", day(), "--once")
    yield Row("`review watch` catches up on a day, with its default models", watching.cpu, "s")


if __name__ == "__main__":
    show(rows())
