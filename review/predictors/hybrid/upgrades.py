"""From each version of a saved hybrid's fields to the next."""

from typing import Any

import numpy as np

from review.core.kernel import Array, mix
from review.predictors.fields import Fields, columns
from review.predictors.hybrid.groups import BACKOFF, GROUPS, SALTS
from review.predictors.hybrid.state import CIRCUMSTANCES, EPISODE, LEARNED, NOBODY

IDLE_GROUPS = {
    "latest 2 percepts",
    "latest 4 percepts by kind",
    "anchor",
    "heads in this episode",
    "elapsed time",
    "kind",
}


def split_the_state(old: Fields) -> Fields:
    """Version 1 kept all in one record, under other names, with room for 32 groups of gates."""
    renamed = {
        "tunings": "smoothing",
        "doubt": "log_escape",
        "doubt_by_size": "log_escape_by_size",
        "repeats": "repeat_worth",
        "lean": "mixture_logit",
        "company": "changes_beside",
        "present": "open_count",
        "admitted": "slot_takes_kind",
        "backward": "closes_backward",
        "episode": "number",
        "cursor": "last_closed",
    }
    its_groups = slice(BACKOFF + 1)  # their gates lay in the order of their salts
    new: Fields = {"groups": [group.name for group in GROUPS[its_groups]]}
    for key, value in old.items():
        match key.split("."):
            case "memory", "mind", "gates", field:
                new[f"gates.{field}"] = value.reshape(CIRCUMSTANCES, 32)[:, SALTS[its_groups]]
            case "memory", "mind", *path:
                name = ".".join(renamed.get(step, step) for step in path)
                new[f"learned.{name}"] = new[f"episode.{name}"] = value  # each takes its own
            case "memory", "words", field:
                new[f"words.learned.{field}"] = new[f"words.mentions.{field}"] = value
            case "memory", *path:
                new[".".join(path)] = value
    return new


def leave_the_new_unused(old: Fields) -> Fields:
    """Version 2 had no means, broad hazards, conditions or clocks. They begin at zero."""
    learned = ["broad_hazards", "condition_tallies", "merits"]
    learned += ["questions", "timing", "precedents", "routes"]
    episode = ["running", "length", "began", "dials", "onsets", "events"]
    new = columns("learned", np.zeros(1, LEARNED)[learned])
    new |= columns("episode", np.zeros(1, EPISODE)[[*episode, "event_count"]])
    new["learned.complete"] = np.zeros(1, np.bool_)
    for key, like in {
        "learned.weights.mean": "learned.weights.value",
        "learned.weights.steps": "learned.weights.value",
        "gates.mean": "gates.value",
        "gates.steps": "gates.value",
        "episode.open.opened": "episode.open.head",
    }.items():
        new[key] = np.zeros_like(old[like])
    return old | new


def add_calibration(old: Fields) -> Fields:
    """Version 3 kept no track records. Without any, a future draws by the model's probabilities."""
    return old | columns("learned", np.zeros(1, LEARNED[["calibration"]]))


def add_means_and_routes(old: Fields) -> Fields:
    """Up to version 4, a model that began in version 2 or before was marked, and used neither.

    Each mean begins at its weight. Broad hazards and founders need nothing, and come with learning.
    Having no conditions, it would take a rule for a last run, so it gives up the tally of those.
    """
    if old["learned.complete"].all():
        return old
    new = columns("learned.routes", _routes_for(old)[np.newaxis])
    for weights in "learned.weights", "gates":
        new[f"{weights}.mean"] = old[f"{weights}.value"]
        new[f"{weights}.steps"] = np.zeros_like(old[f"{weights}.steps"])
    return _without_groups(old | new, {"latest percept by kind"})


def _routes_for(old: Fields) -> Array:
    """Work out which origin and trigger each destination is for, since only their hash was kept.

    Of several that share a hash, it goes to the trigger that has destinations from most origins.
    """
    destinations, scenes = old["learned.destinations"][0] - 1, old["symbols.scene"]
    origins: Any = np.flatnonzero(scenes)
    routes = np.zeros(len(destinations), LEARNED["routes"].base)
    if not len(origins):
        return routes

    def keys_of(trigger: int) -> Any:
        triggers: Any = np.full_like(origins, trigger)
        return mix(origins, triggers)

    def origins_tried(trigger: int) -> int:
        return int(np.count_nonzero(destinations[keys_of(trigger) % len(routes)] != NOBODY))

    for trigger in sorted(range(NOBODY, len(scenes)), key=origins_tried):
        keys = keys_of(trigger)
        places = keys % len(routes)
        leads_away = (destinations[places] != NOBODY) & (destinations[places] != origins)
        routes["check"][places], routes["belief"][places] = keys >> 48, leads_away
    return routes


def drop_idle_groups(old: Fields) -> Fields:
    """Version 5 had six groups that earned nothing. Their tallies give way as others come."""
    return _without_groups(old, IDLE_GROUPS)


def _without_groups(old: Fields, names: set[str]) -> Fields:
    kept = [place for place, name in enumerate(old["groups"]) if name not in names]
    new: Fields = {"groups": [old["groups"][place] for place in kept]}
    new |= {key: gates[:, kept] for key, gates in old.items() if key.startswith("gates.")}
    return old | new
