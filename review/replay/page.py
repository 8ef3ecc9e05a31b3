"""Puts a log's page together: the story, the steps, and links from one into the other."""

from base64 import b64encode
from collections.abc import Callable, Mapping, Sequence
from hashlib import sha256
from pathlib import Path

import jinja2

from mudserver.common.errors import UserError
from review.core.stream import Stream
from review.evaluation.scores import spelled_bits
from review.predictors.specs import MODELS, Spec
from review.replay import timeline
from review.replay.accounts import account_of, choose_guide
from review.replay.debriefing import Debriefer
from review.replay.detail import pack_detail
from review.replay.findings import linked_rules, ranked_episodes
from review.replay.journey import find_journey
from review.replay.layout import MAX_PLACES, lay_out
from review.replay.log import Log, in_words, percent, shown
from review.replay.moments import FUTURES, SurpriseFinder, key_moments
from review.replay.origin import Origin
from review.replay.story import QUOTE, tell
from review.replay.turns import find_firsts, find_turns
from review.report.charts import PALETTE
from review.report.counting import counted
from review.worldmodel.learning import learn

# They make one module.
SCRIPTS = (
    "steps",
    "words",
    "spots",
    "search",
    "moment",
    "lessons",
    "map",
    "timeline",
    "address",
    "main",
)


def replay_page(
    stream: Stream,
    specs: Sequence[Spec],
    notices: Sequence[str],
    advance: Callable[[int], object],
    origin: Origin | None = None,
    intentions: Mapping[int, str] | None = None,
    debriefer: Debriefer | None = None,
) -> str:
    """Return the page. `advance` hears of each step once for each model."""
    log, lead = Log(stream, intentions), choose_guide(specs)
    debriefer = debriefer or Debriefer(stream)
    # A user's model could only imagine by being copied for each future.
    surprises = SurpriseFinder(log, forecasting=specs[lead].name in MODELS)
    accounts = [
        account_of(spec, log, surprises if index == lead else None, advance)
        for index, spec in enumerate(specs)
    ]
    guide = accounts[lead]
    moments = list(key_moments(surprises, guide.learned_at or 0, guide.missed))
    firsts, turns = find_firsts(log), find_turns(log)
    ranked = list(ranked_episodes(log, guide))
    try:
        book = debriefer.rulebook() or (
            learn([stream], is_to_print=True) if "A" in log.kinds else None
        )
    except UserError as reason:
        book, notices = None, [*notices, f"No rules were learned: {reason}."]
    rules = linked_rules(log, book) if book else []
    journey = find_journey(log, book.setting.scene) if book else None
    layout = lay_out(journey) if journey and len(journey.names) <= MAX_PLACES else None
    debrief = debriefer.debriefing(log)  # last, as it changes the model

    links = [moment.row for moment in moments]
    links += [each.row for it in debrief.lessons for each in (it, *it.repeats)] if debrief else []
    links += [row for turn in turns for row in (turn.first, turn.row)]
    links += [first.row for some in firsts.values() for first in some]
    links += [row for episode in ranked for row in (episode.first, episode.worst)]
    links += [row for rule in rules for row in (rule.first, rule.exception) if row is not None]
    detail = pack_detail(log, accounts, links, journey.places if journey and layout else None)
    folder = Path(__file__).with_name("templates")
    script = "".join((folder / f"{name}.js").read_text("utf-8") for name in SCRIPTS)
    return _template().render(
        log=log,
        origin=origin,
        title=shown(Path(stream.source).name),
        notices=[*map(shown, [*notices, *debriefer.notices])],
        story=tell(log, accounts, journey, turns),
        accounts=accounts,
        guide=guide,
        colours=[*PALETTE[1 : lead + 1], PALETTE[0], *PALETTE[lead + 1 :]],
        surprises=surprises,
        moments=moments,
        debrief=debrief,
        firsts=firsts,
        turns=turns,
        ranked=ranked,
        rules=rules,
        journey=journey,
        layout=layout,
        kept=detail.kept,
        data=detail.packed | {"guide": lead},
        script=script,
        script_hash=b64encode(sha256(script.encode()).digest()).decode(),
    )


def _template() -> jinja2.Template:
    folders = [jinja2.PackageLoader(f"review.{name}") for name in ("replay", "report")]
    environment = jinja2.Environment(
        loader=jinja2.ChoiceLoader(folders),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(
        percent=percent, counted=counted, in_words=in_words, bits=spelled_bits, number="{:,}".format
    )
    environment.globals.update(timeline=timeline, QUOTE=QUOTE, FUTURES=FUTURES)
    return environment.get_template("replay.html")
