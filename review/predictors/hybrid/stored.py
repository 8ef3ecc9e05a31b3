"""The fields of a saved hybrid. The kernel trusts its indices, so each is checked on loading."""

import numpy as np

from review.core.kernel import Array
from review.predictors.fields import Fields, check_within, columns, fill, require
from review.predictors.hybrid.groups import GROUPS, MAX_OPEN
from review.predictors.hybrid.scene import FIRST_MEMBER, HEAD_SHIFT, SYMBOL_MASK
from review.predictors.hybrid.state import NOBODY
from review.predictors.hybrid.tallies import COUNT_BITS
from review.predictors.hybrid.vocabulary import Vocabulary
from review.predictors.timers import RECENT_HEADS

NOT_STORED = ["in_use", "gates", "imagining", "journal_length"]


def dump(learned: Array, episode: Array, vocabulary: Vocabulary, symbol_count: int) -> Fields:
    (in_use,) = np.nonzero(learned["in_use"][0])
    fields: Fields = {"groups": [GROUPS[group].name for group in in_use]}
    fields |= columns("gates", learned["gates"][0][:, in_use])
    for name, part in _parts(learned, episode, vocabulary, symbol_count).items():
        fields |= columns(name, part)
    return fields


def restore(
    fields: Fields, learned: Array, episode: Array, vocabulary: Vocabulary, symbol_count: int
) -> None:
    """Fill in a hybrid that has interned its alphabet and learned nothing."""
    for name, part in _parts(learned, episode, vocabulary, symbol_count).items():
        fill(fields, name, part)
    numbers = {group.name: number for number, group in enumerate(GROUPS)}
    in_use = [numbers[name] for name in fields["groups"]]
    learned["in_use"] = np.isin(range(len(GROUPS)), in_use)
    learned["gates"][0][:, in_use] = fill(fields, "gates", learned["gates"][0][:, in_use])

    words, symbols = range(vocabulary.sizes.words), range(symbol_count)
    _check_episode(episode[0], words, symbols, range(learned["sorts"].shape[1]))
    _check_learned(learned[0], words, symbols)
    _check_scenes(learned[0], vocabulary.symbols["learned"]["scene"], words, symbols)


def _parts(
    learned: Array, episode: Array, vocabulary: Vocabulary, symbol_count: int
) -> dict[str, Array]:
    def stored_fields(record: Array) -> Array:
        kept: Array = record[[name for name in record.dtype.names or () if name not in NOT_STORED]]
        return kept

    return {
        "learned": stored_fields(learned),
        "episode": stored_fields(episode),
        "symbols": vocabulary.symbols[:symbol_count]["learned"],
        "words": vocabulary.words[: vocabulary.sizes.words][["learned", "mentions"]],
    }


def _check_episode(episode: np.void, words: range, symbols: range, sorts: range) -> None:
    for name in "recent", "trigger", "event", "origin", "anchor":
        check_within(episode[name], range(NOBODY, symbols.stop), name)
    check_within(episode["open_count"], range(MAX_OPEN + 1), "open_count")
    check_within(episode["last_closed"], range(NOBODY, episode["open_count"]), "last_closed")
    check_within(episode["onsets"]["symbol"], range(NOBODY, symbols.stop), "an onset")
    check_within(episode["dials"]["head_count"], range(RECENT_HEADS + 1), "head_count")
    check_within(episode["dials"]["heads"], words, "a recent head")
    check_within(episode["last_head"], words, "last_head")
    opened = episode["open"][: episode["open_count"]]
    for name, valid in ("sensation", symbols), ("head", words), ("sort", sorts):
        check_within(opened[name], valid, f"an open {name}")


def _check_learned(learned: np.void, words: range, symbols: range) -> None:
    for name in "tallies", "condition_tallies":
        check_within(learned[name]["followers"].max() >> COUNT_BITS, words, "a tallied word")
    check_within(learned["timing"]["timers"]["head"], words, "a timer's head")
    check_within(learned["questions"]["word"], words, "a question's word")
    check_within(learned["destinations"], range(symbols.stop + 1), "a destination")
    check_within(learned["anchor_sort"], range(len(learned["sorts"])), "anchor_sort")


def _check_scenes(learned: np.void, starts: Array, words: range, symbols: range) -> None:
    """Check the scenes that have not yet given way in their ring."""
    ring, used = learned["scenes"], learned["scenes_used"]
    check_within(used, range(1 << 62), "scenes_used")
    check_within(starts, range(used + 1), "a scene")
    starts = starts[starts > max(0, used - (len(ring) - 1))]
    lengths = ring[starts % len(ring)]
    check_within(lengths, range(MAX_OPEN + 1), "a scene's length")
    require((starts + FIRST_MEMBER + lengths <= used + 1).all(), "a scene is unfinished")
    for place in range(lengths.max(initial=0)):
        members = ring[(starts[lengths > place] + FIRST_MEMBER + place) % len(ring)]
        check_within(members >> HEAD_SHIFT, words, "a scene's head")
        check_within(members & SYMBOL_MASK, symbols, "a scene's sensation")
