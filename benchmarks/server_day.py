"""A whole day recorded over telnet at `--speed 1000`, against the bands of a simulated day."""

import json
from collections.abc import Iterator

from benchmarks.measure import REPORTED_SEED, SCRATCH, cost, day
from benchmarks.rows import Row
from benchmarks.server_process import ServerProcess
from mudserver.percepts import Header, Percept, encode, read_log


def rows() -> Iterator[Row]:
    log, record = SCRATCH / "telnet-day.jsonl", SCRATCH / "telnet-day"
    with ServerProcess("--speed", 1000, "--seed", REPORTED_SEED, "--record", record) as server:
        options = "--port", server.port, "--seed", REPORTED_SEED, "--out", log
        bot = cost("wanderer", "run", "--duration", "24h", *options)
    entries = list(read_log(log))
    yield Row("Real time", bot.wall, "s")
    yield Row("The bot's CPU", bot.cpu, "s")
    yield Row("Episodes", sum(isinstance(e, Header) for e in entries), at_most=1)

    # The two logs open differently, so they are compared from the first attempt on.
    (recorded,) = record.iterdir()
    first = next(n for n, e in enumerate(entries) if isinstance(e, Percept) and e.kind == "A")
    received, sent = encode(entries[first:]), recorded.read_bytes()
    sent = sent[sent.index(encode([entries[first]])) :]
    assert sent.startswith(received), "the bot's log differs from what the server sent"
    yield Row("Percepts lost", sent.count(b"\n") - received.count(b"\n"), at_most=0)

    scores = cost("review", "run", log, day(), "--model", "vomm:order=7", "--json").output
    live, simulated = json.loads(scores)["runs"]
    for what, key, *bounds in (
        ("Percepts", "percepts", 105_000, 135_000),
        ("VOMM, order 7", "average_probability", 0.57, 0.65),
    ):
        yield Row(f"{what}, here and in a simulated day", [live[key], simulated[key]], "", *bounds)
