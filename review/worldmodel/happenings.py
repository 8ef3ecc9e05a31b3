"""Parts what came by itself at one time into happenings, since two timers may ring together."""

from collections.abc import Sequence

from mudserver.rules.numbers import number
from review.worldmodel.places import Place
from review.worldmodel.scene import USED_UP
from review.worldmodel.steps import Effect


def happenings(effects: Sequence[Effect], place: Place) -> list[list[Effect]]:
    """Join the effects that name the same things.

    >>> ebb = [("-", ("tide", ("sea", "high"))), ("+", ("tide", ("sea", "low")))]
    >>> happenings([("+", ("ripe", ("plum",))), *ebb], ())[1] == ebb
    True
    """
    parts: list[tuple[set[str], list[Effect]]] = []
    for effect in effects:
        kind, (name, args) = effect
        words = {it for it in args[1:] if it not in place and number(it) is None}
        words.add(args[0] if args and number(args[0]) is None else name)
        if kind != "E" and name != USED_UP and len(args) == 1:
            words.add(name)  # as one value replaces another
        joined = [part for part in parts if part[0] & words]
        parts = [part for part in parts if not part[0] & words]
        earlier = [it for _, part in joined for it in part]
        parts.append((words.union(*(named for named, _ in joined)), [*earlier, effect]))
    return [part for _, part in parts]
