"""From each version of a saved hybrid's fields to the next."""

import numpy as np

from review.predictors.fields import Fields, columns
from review.predictors.hybrid.groups import GROUPS
from review.predictors.hybrid.state import CIRCUMSTANCES, EPISODE, LEARNED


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
    new: Fields = {"groups": [group.name for group in GROUPS[:26]]}
    for key, value in old.items():
        match key.split("."):
            case "memory", "mind", "gates", field:
                new[f"gates.{field}"] = value.reshape(CIRCUMSTANCES, 32)[:, :26]
            case "memory", "mind", *path:
                name = ".".join(renamed.get(step, step) for step in path)
                new[f"learned.{name}"] = new[f"episode.{name}"] = value  # each takes its own
            case "memory", "words", field:
                new[f"words.learned.{field}"] = new[f"words.mentions.{field}"] = value
            case "memory", *path:
                new[".".join(path)] = value
    return new


def leave_the_new_unused(old: Fields) -> Fields:
    """Version 2 had no means, broad hazards, conditions or clocks. At zero, they change nothing."""
    learned = ["complete", "broad_hazards", "condition_tallies", "merits"]
    learned += ["questions", "timing", "precedents", "routes"]
    episode = ["running", "length", "began", "dials", "onsets", "events"]
    new = columns("learned", np.zeros(1, LEARNED)[learned])
    new |= columns("episode", np.zeros(1, EPISODE)[[*episode, "event_count"]])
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
