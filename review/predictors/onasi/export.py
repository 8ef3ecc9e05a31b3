"""What has been learned, for people: a Graphviz graph, and the merged states as rules."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence

from mudserver.common.errors import printable
from review.predictors.onasi.features import ABSENT, Trait
from review.predictors.onasi.graph import START, Graph, Part, State

OVERVIEW = 20  # states, in a graph that fits a screen
ACTIONS_SHOWN = 3
MAX_LABEL_LINE = 100


def rules(graph: Graph, labels: Sequence[str]) -> str:
    """Return a rule for each merged state, the most visited first."""
    seen: defaultdict[str, set[str]] = defaultdict(set)
    holders = Counter[str]()
    for state in graph.states.values():
        for feature, values in state.description:
            seen[feature].update(values)
            holders[feature] += 1
    for feature, count in holders.items():
        if count < len(graph.states):
            seen[feature].add(ABSENT)
    usual = [feature for feature, count in holders.items() if 2 * count > len(graph.states)]
    merged = [state for state in graph.states.values() if state.merged]
    lines = [
        f"{len(merged):,} merged states, the most visited first.",
        "A feature that a rule leaves out may have any value that it ever had or, if most states",
        "lack it, may have to be absent.",
    ]
    for state in sorted(merged, key=_visits, reverse=True):
        traits = (dict.fromkeys(usual, (ABSENT,)) | dict(state.description)).items()
        tests = [_test(trait) for trait in traits if len(trait[1]) < len(seen[trait[0]])]
        lines += ["", f"State {state.id}, {_visits(state):,} visits"]
        lines += [f"  {'and' if n else 'if':4} {test}" for n, test in enumerate(tests)]
        for part, route in _routes(state.whole):
            lines.append(f"  then {', '.join([*route, *_actions(part, labels)])}")
    return "".join(f"{printable(line)}\n" for line in lines)


def dot(graph: Graph, labels: Sequence[str], limit: int | None = None) -> str:
    """Return the states, or the most visited, and the transitions among them.

    A merged state has two borders, and a split one points, dashed, to each of its parts.
    """
    states = sorted(graph.states.values(), key=_visits, reverse=True)[:limit]
    shown = {START, *(state.id for state in states)}
    lines = ["digraph onasi {", "  node [shape=box, style=rounded];", "  start [shape=circle];"]
    if len(states) > OVERVIEW:
        lines.append("  layout=sfdp; overlap=false;")  # ranks would take minutes to lay out
    for state in states:
        name, whole = f"s{state.id}", state.whole
        text = [f"State {state.id}", *map(_test, state.description), "", *_actions(whole, labels)]
        lines.append(f"  {name} [label={_label(text)}, peripheries={1 + state.merged}];")
        arrivals = Counter[tuple[int, int]]()
        for number, (part, route) in enumerate(_routes(whole)):
            for (previous, led, _), times in part.paths.items():
                if previous in shown:
                    arrivals[previous, led] += times
            if route:
                label = _label([*route, "", *_actions(part, labels)])
                lines.append(f"  {name}_{number} [label={label}, style=dashed];")
                lines.append(f"  {name} -> {name}_{number} [style=dashed];")
        for (previous, led), times in arrivals.items():
            source, action = ("start", "") if previous == START else (f"s{previous}", labels[led])
            lines.append(
                f"  {source} -> {name} [label={_label([f'{action} ({times:,})'.strip()])}];"
            )
    return "\n".join([*lines, "}\n"])


def _routes(part: Part, route: tuple[str, ...] = ()) -> Iterator[tuple[Part, tuple[str, ...]]]:
    """Yield each part with what must hold of the state before it."""
    if stump := part.stump:
        values = " or ".join(sorted(value for value, side in stump.sides.items() if side))
        for half, verb in zip(stump.parts, ("was not", "was"), strict=True):
            yield from _routes(half, (*route, f"if {stump.feature} {verb} {values or 'known'}"))
    else:
        yield part, route


def _visits(state: State) -> int:
    return sum(part.visits for part in state.whole.leaves())


def _test(trait: Trait) -> str:
    return f"{trait[0]} is {' or '.join(trait[1])}"


def _actions(part: Part, labels: Sequence[str]) -> list[str]:
    likeliest = Counter(part.counts).most_common(ACTIONS_SHOWN)
    return [f"{labels[action]} ({count / part.visits:.0%})" for action, count in likeliest]


def _label(lines: Iterable[str]) -> str:
    """Quote lines, left-aligned, so that Graphviz obeys no escape or entity in them."""
    cut = (line if len(line) <= MAX_LABEL_LINE else line[:MAX_LABEL_LINE] + "…" for line in lines)
    escapes = str.maketrans({"\\": "\\\\", '"': '\\"', "&": "&amp;"})
    return '"' + "".join(printable(line).translate(escapes) + "\\l" for line in cut) + '"'
