"""Every command and Python entry point on small, usual and larger inputs, with peak memory.

"Of linear" is how much CPU time or peak memory, whichever is worse, grew in the last step of size,
over how much the job grew. Its target is 1.5.
"""

import os
import resource
import shutil
import sys
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from random import Random

from benchmarks.measure import SCRATCH, Cost, cost, day, simulated
from benchmarks.rows import Growth, Peer, Row
from mudserver.percepts import Header, LogWriter, Percept
from review.predictors.specs import MODELS

SEED = 1007
PLANNER = "--policy", "planner", "--want", "E offer SELF", "--avoid", "E die SELF"


def fresh(name: str = "out") -> Path:
    return Path(tempfile.mkdtemp(dir=SCRATCH), name)


def played(percepts: int, *options: object) -> Path:
    return simulated("--percepts", percepts, "--seed", SEED, *options)


def written(episodes: Iterator[Sequence[str]]) -> Path:
    path = fresh("log.jsonl")
    with LogWriter(path) as log:
        for names in episodes:
            log.write([Header(1), *(Percept(t, "E", name, ()) for t, name in enumerate(names))])
    return path


def wide(symbols: int) -> Path:
    """Return a log with five percepts for each symbol of its alphabet, some of them common."""
    random = Random(SEED)
    common = [f"s{int(symbols ** random.random())}" for _ in range(4 * symbols)]
    names = [*common, *(f"s{symbol}" for symbol in range(symbols))]
    return written(iter([random.sample(names, len(names))]))


def brief(episodes: int) -> Path:
    random = Random(SEED)
    return written(random.choices("abcdefgh", k=random.randint(1, 8)) for _ in range(episodes))


def growth(what: str, sizes: Sequence[int], costs: Sequence[Cost]) -> Growth:
    return Growth(what, sizes, [each.cpu for each in costs], [each.megabytes for each in costs])


def bots() -> Iterator[Growth]:
    sizes = (1000, 120_000, 1_200_000)
    for policy in ("random", "hunter", "planner"):
        options = (*(PLANNER if policy == "planner" else ("--policy", policy)), "--seed", SEED)
        costs = [
            cost("wanderer", "simulate", *options, "--percepts", size, "--out", fresh())
            for size in sizes
        ]
        yield growth(f"`wanderer simulate --policy {policy}`, by percepts", sizes, costs)
    rooms, steps = (20, 200, 2000), {}
    for size in rooms:
        world = fresh("world.toml")
        for command in (
            ("mudserver", "generate", "--rooms", size, "--seed", SEED, "--out", world),
            ("mudserver", "check", world),
            ("mudserver", "map", "--world", world),
            ("wanderer", "simulate", "--world", world, "--duration", "24h", "--out", fresh()),
        ):
            steps.setdefault(" ".join(command[:2]), []).append(cost(*command))
        reviewed = cost("review", "run", played(120_000, "--world", world))
        steps.setdefault("review run", []).append(reviewed)
    for command, costs in steps.items():
        yield growth(f"`{command}`, by rooms", rooms, costs)


def reviews() -> Iterator[Growth]:
    def by_percepts(what: str, sizes: Sequence[int], *words: object) -> Growth:
        def one(size: int) -> Cost:
            given = {"LOG": played(size), "OUT": fresh()}
            return cost(*(given.get(word, word) for word in words))

        return growth(f"{what}, by percepts", sizes, [one(size) for size in sizes])

    sizes = (1000, 120_000, 1_200_000)
    yield by_percepts("`review run`", (1000, 120_000, 5_000_000), "review", "run", "LOG")
    all_orders = ("--model", "vomm:order=2..15")
    yield by_percepts("14 orders of `vomm`", sizes, "review", "run", "LOG", *all_orders)
    traced = ("review", "run", "LOG", "--trace", "--out", "OUT")
    yield by_percepts("`review run --trace`", sizes, *traced)
    yield by_percepts(
        "`review sweep`", sizes, "review", "sweep", "LOG", *all_orders, "--out", "OUT"
    )
    yield by_percepts("`review watch --once`", sizes, "review", "watch", "LOG", "--once")
    for command in ("forecast", "rules"):
        yield by_percepts(f"`review {command}`", sizes, "review", command, "LOG")
    yield by_percepts("`review replay`", sizes, "review", "replay", "LOG", "--out", "OUT")
    for call in ("score", "score_percepts"):
        script = f"import review, sys; review.{call}(review.read(sys.argv[1]), 'vomm')"
        yield by_percepts(f"`review.{call}`", sizes, sys.executable, "-c", script, "LOG")

    models = [word for model in MODELS for word in ("--model", model)]
    for what, make, sizes in (
        ("the size of the alphabet", wide, (10_000, 100_000)),
        ("short episodes", brief, (5000, 50_000)),
    ):
        cost("review", "run", make(10), *models)  # compiles the kernels
        costs = [cost("review", "run", make(size), *models) for size in sizes]
        yield growth(f"All {len(MODELS)} models, by {what}", sizes, costs)


def starts() -> Iterator[Row]:
    commands = "mudserver", "wanderer", "review"
    walls = [min(cost(command, "--help").wall for _ in range(3)) for command in commands]
    yield Row("`--help` of each command", walls, "s", at_most=0.5)
    log = played(1000)
    for what, command in {
        "review run": lambda: ("review", "run", log),
        "review forecast": lambda: ("review", "forecast", log),
        "review replay": lambda: ("review", "replay", log, "--out", fresh()),
        "review watch": lambda: ("review", "watch", log, "--once"),
        "review sweep": lambda: ("review", "sweep", log, "--model", "hybrid", "--out", fresh()),
        "--policy planner": lambda: (
            "wanderer",
            "simulate",
            *PLANNER,
            "--duration",
            "1h",
            "--seed",
            SEED,
            "--out",
            fresh(),
        ),
    }.items():
        cold = os.environ | {"NUMBA_CACHE_DIR": str(fresh())}
        first, second = (cost(*command(), env=cold).wall for _ in range(2))
        yield Row(f"What compiling adds to the first `{what}`", first - second, "s", at_most=35)


def tracing() -> Row:
    """Take the least of three for each side, in turn."""
    log, plain, traced = played(120_000), [], []
    for _ in range(3):
        out = fresh()
        plain.append(cost("review", "run", log).cpu)
        traced.append(cost("review", "run", log, "--trace", "--out", out).cpu)
        shutil.rmtree(out)
    peer = Peer("without it", min(plain))
    return Row("`review run --trace` on a day", min(traced), "s", at_most=3, peer=peer)


def refusals() -> Iterator[Row]:
    def capped() -> None:
        resource.setrlimit(resource.RLIMIT_AS, (3 << 30, 3 << 30))
        resource.setrlimit(resource.RLIMIT_CPU, (20, 20))

    def huge(name: str, start: bytes = b"") -> Path:
        path = fresh(name)
        path.write_bytes(start)
        os.truncate(path, 8 << 30)  # sparse, so it takes no room
        return path

    commands = (
        ("review", "run", huge("line.jsonl", b'{"percept_log":1}\n{"t":')),
        ("review", "run", huge("table.csv", b"case,activity\n1,")),
        ("review", "run", huge("text.txt")),
        ("review", "run", huge("bytes"), "--format", "bytes"),
        ("review", "run", day(), "--model", "vomm:order=1..999999999"),
        ("review", "run", day(), "--model", "ppm:order=100000"),
        ("mudserver", "check", huge("world.toml")),
        ("mudserver", "generate", "--rooms", 10**9, "--seed", SEED, "--out", fresh()),
    )
    costs = [cost(*command, succeeds=False, preexec_fn=capped) for command in commands]
    unnamed = sum("out of memory" in spent.errors or "error" not in spent.errors for spent in costs)
    what = f"The slowest of {len(costs)} refusals past a limit, under caps of 3 GiB and 20 s"
    yield Row(what, max(spent.wall for spent in costs), "s", at_most=3)
    yield Row("Those that met a cap before they named their limit", unnamed, at_most=0)


def rows() -> Iterator[Row | Growth]:
    yield from starts()
    yield tracing()
    yield from refusals()
    yield from bots()
    yield from reviews()
