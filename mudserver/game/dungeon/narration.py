"""Events in words. What a player reads of an event is rendered from its percept."""

from collections.abc import Callable

from mudserver.game.prose import Line, Style, line
from mudserver.percepts import Percept

# For an event's name, or its name and last argument: how the actor and how others read it.
_WORDING: dict[str, tuple[Style, str, str]] = {
    "join": ("plain", "", "{0} unfolds into the world."),
    "leave": ("plain", "", "{0} folds up and is gone."),
    "go": ("plain", "", "{0} goes {1}."),
    "arrive": ("plain", "", "{0} arrives from the {1}."),
    "arrive up": ("plain", "", "{0} arrives from above."),
    "arrive down": ("plain", "", "{0} arrives from below."),
    "flee": ("danger", "You flee {1}!", "{0} flees {1}!"),
    "unlock": ("good", "You unlock the way {1}.", "{0} unlocks the way {1}."),
    "relock": ("plain", "", "The way {0} locks itself again."),
    "get": ("plain", "You pick up {1}.", "{0} picks up {1}."),
    "drop": ("plain", "You drop {1}.", "{0} drops {1}."),
    "equip": ("plain", "You wield {1}.", "{0} wields {1}."),
    "unequip": ("plain", "You put {1} away.", "{0} puts {1} away."),
    "offer": ("good", "You offer {1}, and it is taken.", "{0} offers {1}."),
    "triumph": ("good", "", "{0} has completed the quest!"),
    "attack": ("danger", "You attack {1}!", "{0} attacks {1}!"),
    "miss": ("plain", "You miss {1}.", "{0} misses {1}."),
    "hit weak": ("plain", "You hit {1}, to little effect.", "{0} hits {1}, to little effect."),
    "hit solid": ("danger", "You hit {1}.", "{0} hits {1}."),
    "hit mighty": ("good", "You deal {1} a mighty blow!", "{0} deals {1} a mighty blow!"),
    "die": ("danger", "You have died.", "{0} dies."),
    "revive": ("good", "You come to, a little creased.", "{0} comes to, a little creased."),
    "spawn": ("thing", "", "{0} appears."),
    "decay": ("plain", "", "{0} crumbles away."),
    "rest": ("plain", "You sit down to rest.", "{0} sits down to rest."),
    "rested": ("good", "You get up, as good as new.", "{0} gets up."),
    "tired": ("danger", "You are tired. Your blows will be weaker for a while.", ""),
    "feisty": ("good", "You feel feisty again.", ""),
}


def narrate(event: Percept, you: str | None, title: Callable[[str], str]) -> Line | None:
    """Return what a player reads; `you` is that player, if the event names it.

    >>> print(narrate(Percept(0, "E", "miss", ("troll1", "ann86")), "ann86", str))
    Troll1 misses you.
    """
    args = event.args
    wording = _WORDING.get(f"{event.name} {args[-1]}") or _WORDING.get(event.name)
    if not wording:
        return None
    style, as_actor, as_witness = wording
    template = as_actor if args[0] == you else as_witness
    text = template.format(*["you" if word == you else title(word) for word in args])
    return line(text[0].upper() + text[1:], style) if text else None
