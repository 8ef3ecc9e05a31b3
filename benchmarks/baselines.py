"""The baselines' speed: beside nltk's Witten-Bell, and with ranking over a large alphabet."""

from collections.abc import Iterator

import numpy as np

from benchmarks.measure import REPORTED_SEED, cpu_seconds, day_symbols, nltk_seconds
from benchmarks.rows import Peer, Row
from review.core.stream import Stream
from review.predictors.specs import Spec, parse_specs

BASELINES = ("kneser-ney", "ppm", "ctw", "lz78", "lz-ms", "pst")
ALPHABET, LENGTH = 100_000, 300_000


def seconds(spec: Spec, stream: Stream, *, ranking: bool, repeats: int) -> float:
    """Return the CPU time that a fresh model takes over a stream, once its kernel is loaded."""

    def score(steps: Stream) -> None:
        model = spec.build()
        model.never_forecast()  # as in `review run`
        model.replay(steps, ranking=ranking)

    score(stream[:10])
    return cpu_seconds(lambda: score(stream), repeats)


def rows() -> Iterator[Row]:
    day = Stream.of(day_symbols())
    for order in (5, 10):
        theirs = nltk_seconds("WittenBellInterpolated", order, day_symbols())
        specs = parse_specs([f"ppm:order={order}", f"kneser-ney:order={order}"])
        ours = [len(day) / seconds(spec, day, ranking=False, repeats=5) for spec in specs]
        peer = Peer("nltk's Witten-Bell", len(day) / theirs)
        yield Row(
            f"`ppm` and `kneser-ney` at order {order}", ours, "percepts/s", at_least=70, peer=peer
        )
    random, zipf = np.random.default_rng(REPORTED_SEED), 1 / np.arange(1, ALPHABET + 1)
    streams = {
        "a day": day,
        "a uniform alphabet of 100,000": Stream.of(random.choice(ALPHABET, LENGTH).tolist()),
        "a Zipf alphabet of 100,000": Stream.of(
            random.choice(ALPHABET, LENGTH, p=zipf / zipf.sum()).tolist()
        ),
    }
    for name, stream in streams.items():
        times = [seconds(spec, stream, ranking=True, repeats=1) for spec in parse_specs(BASELINES)]
        micros = [1e6 * each / len(stream) for each in times]
        yield Row(f"Each of the six, with accuracy, on {name}", micros, "µs a percept")
