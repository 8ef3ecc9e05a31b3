"""Which of a sweep's logs count as evidence, and whether they are samples of one thing."""

from collections.abc import Iterable, Sequence

from review.sweep.results import Result

SHARED_NAMES = 1 / 3  # of a log's costliest percepts, that another from its source also has


def copies(results: Iterable[Result]) -> dict[str, str]:
    """Return each file that repeats an earlier one, and so is no new evidence, with that one."""
    firsts: dict[str, str] = {}
    originals = {each.file: firsts.setdefault(each.log_digest, each.file) for each in results}
    return {file: first for file, first in originals.items() if file != first}


def truncated(results: Sequence[Result]) -> set[str]:
    """Return the logs that a cut has left no longer than any sound one. They would lower a mean."""
    shortest = min((each.percepts for each in results if not each.is_cut), default=0)
    return {each.file for each in results if each.is_cut and each.percepts <= shortest}


def of_one_source(results: Iterable[Result]) -> bool:
    """Say whether the logs have the same world and policy, and mostly the same percepts."""
    longest, *others = sorted(results, key=lambda result: -result.percepts)
    names = longest.measures.errors.keys()
    return all(
        other.players == longest.measures.players
        and len(names & other.errors) >= SHARED_NAMES * min(len(names), len(other.errors))
        for other in (result.measures for result in others)
    )


def long_runs(results: Sequence[Result]) -> list[Result]:
    """Return the runs that can share a learning curve with the longest."""
    longest = max(results, key=lambda result: result.percepts)
    return [
        result
        for result in results
        if 2 * result.percepts > longest.percepts and of_one_source([longest, result])
    ]
