"""Puts a log's page together: the story, the steps, and links from one into the other."""

import shlex
from base64 import b64encode
from collections.abc import Callable, Iterator, Sequence
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple

import jinja2
import numpy as np

from review.core.stream import Stream
from review.evaluation.scores import spelled_bits
from review.predictors.specs import MODELS, Spec
from review.replay import timeline
from review.replay.accounts import Account, account_of, choose_guide
from review.replay.atlas import MAX_PLACES, draw_atlas
from review.replay.detail import pack_detail
from review.replay.firsts import find_firsts
from review.replay.journey import find_journey
from review.replay.log import Log, counted, in_words, percent, shown
from review.replay.moments import FUTURES, Lookout, key_moments
from review.replay.story import QUOTE, tell
from review.report.charts import PALETTE

SCRIPTS = ("steps", "words", "search", "moment", "map", "timeline", "main")
MOST_EPISODES = 100  # in the ranking


class Ranked(NamedTuple):
    """An episode, with its least likely percept."""

    first: int
    worst: int
    percepts: int
    average_probability: float
    bits: str


class Learned(NamedTuple):
    """A rule, with the rows at which it was first borne out and at which it failed."""

    text: str
    first: int
    exception: int | None


def replay_page(
    stream: Stream, specs: Sequence[Spec], notices: Sequence[str], advance: Callable[[int], object]
) -> str:
    """Return the page. `advance` hears of each step once for each model."""
    log, guide = Log(stream), choose_guide(specs)
    # A user's model could only imagine by being copied for each future.
    lookout = Lookout(log, forecasting=specs[guide].name in MODELS)
    accounts = [
        account_of(spec, log, lookout if index == guide else None, advance)
        for index, spec in enumerate(specs)
    ]
    moments, firsts, rules = list(key_moments(lookout)), find_firsts(log), _rules(log)
    ranked = list(_ranked_episodes(log, accounts[guide]))
    journey = find_journey(log)
    atlas = draw_atlas(journey) if journey and len(journey.names) <= MAX_PLACES else None
    links = [each.row for each in moments] + [each.row for each in firsts]
    links += [row for each in ranked for row in (each.first, each.worst)]
    links += [row for each in rules for row in (each.first, each.exception) if row is not None]
    learning = accounts[guide].learning
    learned_at = int(log.world[learning.learned_by]) if learning and learning.learned_by else None
    links += [] if learned_at is None else [learned_at]
    detail = pack_detail(log, accounts, links, journey.places if journey and atlas else None)

    folder = Path(__file__).with_name("templates")
    script = "".join((folder / f"{name}.js").read_text("utf-8") for name in SCRIPTS)
    colours = [*PALETTE[1 : len(accounts)]]
    colours.insert(guide, PALETTE[0])
    return _template().render(
        log=log,
        title=shown(Path(stream.source).name),
        notices=[*map(shown, notices)],
        story=tell(log, accounts),
        accounts=accounts,
        guide=accounts[guide],
        learned_at=learned_at,
        colours=colours,
        lookout=lookout,
        moments=moments,
        firsts=firsts,
        ranked=ranked,
        rules=rules,
        journey=journey,
        atlas=atlas,
        kept=int(detail.kept.sum()),
        left_out=timeline.stretches(~detail.kept),
        data=detail.packed
        | {
            "total": len(log),
            "guide": guide,
            "clock": log.clock,
            "closed": bool(stream.closed_size),
            "start": moments[0].row + 1 if moments else 1,
        },
        script=script,
        script_hash=b64encode(sha256(script.encode()).digest()).decode(),
    )


def _rules(log: Log) -> list[Learned]:
    return []


def _ranked_episodes(log: Log, guide: Account) -> Iterator[Ranked]:
    """Rank by bits, and where those are infinite or missing, by average probability."""
    if log.episodes[0] == log.episodes[-1]:
        return
    columns, given = guide.run.episodes(), guide.run.probability
    firsts = log.episodes.searchsorted(columns["episode"])
    bits = columns["bits"]
    for index in np.lexsort((columns["average_probability"], -bits))[:MOST_EPISODES]:
        first, size = int(firsts[index]), int(columns["percepts"][index])
        worst = first + int(given[first : first + size].argmin())
        spelled = "-" if np.isnan(bits[index]) else f"{bits[index]:.2f}"
        yield Ranked(first, worst, size, float(columns["average_probability"][index]), spelled)


def _template() -> jinja2.Template:
    folders = (jinja2.PackageLoader(f"review.{name}") for name in ("replay", "report"))
    environment = jinja2.Environment(
        loader=jinja2.ChoiceLoader(list(folders)),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(
        percent=percent,
        counted=counted,
        in_words=in_words,
        shown=shown,
        bits=spelled_bits,
        number="{:,}".format,
        pattern=lambda words: shown(
            " ".join(w if w.rstrip("*").isalnum() else shlex.quote(w) for w in words)
        ),
    )
    environment.globals.update(timeline=timeline, QUOTE=QUOTE, FUTURES=FUTURES)
    return environment.get_template("replay.html")
