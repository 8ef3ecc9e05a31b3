"""vomm and lut over a day: the kernel beside nltk, and the whole of `review run`."""

from collections.abc import Iterator

from benchmarks.measure import cost, cpu_seconds, day, day_symbols, nltk_seconds, yardstick
from benchmarks.rows import Peer, Row
from review.core.stream import Stream
from review.predictors.vomm import Vomm

THESIS = ("--model", "vomm:order=2..15", "--model", "lut:window=0,0.01,0.1,0.5,1,2.5,3.5,5,10,20")


def rows() -> Iterator[Row]:
    yield Row("The yardstick: nltk's online MLE at order 10 over a day", yardstick(), "s")
    stream = Stream.of(day_symbols())
    for order in (5, 10):
        ours = cpu_seconds(lambda order=order: Vomm(order).replay(stream, ranking=False), repeats=5)
        peer = Peer("nltk's MLE", len(stream) / nltk_seconds("MLE", order, day_symbols()))
        what, rate = f"Scoring and learning a day with `vomm:order={order}`", len(stream) / ours
        yield Row(what, rate, "percepts/s", at_least=50, peer=peer, headline=what * (order == 10))
    spent = min(cost("review", "run", day(), *THESIS, "--json") for _ in range(3))
    what = "`review run` on a day, with 14 orders and 10 windows"
    yield Row(what, spent.cpu / yardstick(), "yardsticks", at_most=0.6)
    yield Row("Its peak memory", spent.megabytes, "MB", at_most=400)
