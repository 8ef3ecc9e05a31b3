"""The `review` command. Each subcommand imports its libraries only when it runs."""

import gc

from cyclopts import App

from mudserver.common.command_line import reported_as
from mudserver.common.version import VERSION
from review.commands.check import check
from review.commands.compare import compare
from review.commands.debrief import debrief
from review.commands.forecast import forecast
from review.commands.replay import replay
from review.commands.rules import rules
from review.commands.run import run
from review.commands.study import study
from review.commands.sweep import sweep
from review.commands.watch import watch

app = App(name="review", help="Replay logs through online predictors.", version=VERSION)
app.command(run)
app.command(replay)
app.command(debrief)
app.command(forecast)
app.command(rules)
app.command(sweep)
app.command(study)
app.command(compare)
app.command(watch)
app.command(check)


def main() -> None:
    gc.set_threshold(1_000_000)  # imports, logs and models are many objects, and little garbage
    with reported_as("review"):
        app()
