"""The baselines' speed: beside nltk's Witten-Bell, and with ranking over a large alphabet."""

from collections.abc import Iterator

import numpy as np

from benchmarks.measure import REPORTED_SEED, Row, cpu_seconds, day_symbols, nltk_seconds, show
from review.core.stream import Stream
from review.predictors.specs import Spec, parse_specs

BASELINES = ("kneser-ney", "ppm", "ctw", "lz78", "lz-ms", "pst")
ALPHABET, LENGTH = 100_000, 300_000


def seconds(spec: Spec, stream: Stream, *, ranking: bool, repeats: int) -> float:
    """Return the CPU time that a fresh model takes over a stream, once its kernel is loaded."""
    spec.build().replay(stream[:10])
    return cpu_seconds(lambda: spec.build().replay(stream, ranking=ranking), repeats)


def rows() -> Iterator[Row]:
    day = Stream.of(day_symbols())
    for order in (5, 10):
        peer = nltk_seconds("WittenBellInterpolated", order, day_symbols())
        for spec in parse_specs([f"ppm:order={order}", f"kneser-ney:order={order}"]):
            ratio = peer / seconds(spec, day, ranking=False, repeats=5)
            yield Row(f"`{spec.text}` over nltk's online Witten-Bell", ratio, "x", at_least=70)
    random, zipf = np.random.default_rng(REPORTED_SEED), 1 / np.arange(1, ALPHABET + 1)
    streams = {
        "a day": day,
        "a uniform alphabet of 100,000": Stream.of(random.choice(ALPHABET, LENGTH).tolist()),
        "a Zipf alphabet of 100,000": Stream.of(
            random.choice(ALPHABET, LENGTH, p=zipf / zipf.sum()).tolist()
        ),
    }
    for spec in parse_specs(BASELINES):
        for name, stream in streams.items():
            each = seconds(spec, stream, ranking=True, repeats=1) / len(stream)
            yield Row(f"`{spec.text}` with accuracy, on {name}", each * 1e6, "µs a percept")


if __name__ == "__main__":
    show(rows())
