"""`review run`: score models on files, and print or write the results."""

import sys
from contextlib import nullcontext
from json import dumps
from pathlib import Path
from typing import TYPE_CHECKING

from mudserver.common.command_line import File, Files
from mudserver.common.errors import UserError
from mudserver.common.files import Changes, make_folder
from review.commands.replay import replay_command
from review.commands.shared import (
    DEFAULT_MODELS,
    Flag,
    Models,
    ProtocolOptions,
    ReadingOptions,
    given_protocol,
    progress_bar,
    read_files,
)
from review.core.options import Reading

if TYPE_CHECKING:
    from review.evaluation.plan import Leg
    from review.evaluation.scores import Scores
    from review.predictors.specs import Spec


def run(
    files: Files,
    /,
    *,
    model: Models = None,
    json: Flag = False,
    out: Path | None = None,
    trace: Flag = False,
    replace: Flag = False,
    save: Path | None = None,
    load: File | None = None,
    protocol: ProtocolOptions = None,
    reading: ReadingOptions = None,
) -> None:
    """Score predictors on logs and other event streams.

    Args:
        files: Each file and model is one run, from nothing learned.
        json: Print one JSON object in place of the table.
        out: A folder for each run's summary file.
        trace: Also write into --out what was predicted before each percept.
        replace: Let these results take the place of others of the same name in --out.
        save: Keep what the run has learned in this file, which must be new or the one loaded.
        load: Go on from a model that --save kept.
    """
    from review.commands.outputs import new_trace, write_outputs
    from review.commands.table import print_scores
    from review.evaluation.plan import plan
    from review.evaluation.run import run_all
    from review.evaluation.summary import distinct_names, file_stem, summarise, texts_of
    from review.evaluation.trace import Tracer
    from review.predictors import saved
    from review.predictors.specs import parse_specs

    protocol, reading = given_protocol(protocol), reading or Reading()
    specs = parse_specs(model or (() if load else DEFAULT_MODELS))
    if load:
        specs.insert(0, saved.saved_spec(load, protocol))
    if trace and not out:
        raise UserError("--trace needs --out, the folder to write into")
    if save and (len(files) * len(specs) > 1 or protocol.folds):
        raise UserError("--save keeps one model: give one file and one --model, and no --folds")
    if save and save.exists() and not (load and save.samefile(load)):
        raise UserError(f"{save} exists: choose another name, or --load it too to go on in place")
    if save:
        saved.check_savable(specs[0].name)
    if out and len({file_stem(spec.text).lower() for spec in specs}) < len(set(specs)):
        raise UserError("two of these models would share their files in --out: run them apart")
    for file in files:
        file.stat()  # a mistyped name fails before any work
    if out:
        make_folder(out)
    if save:
        save.parent.stat()  # which may be --out

    tests = read_files([protocol.test] if protocol.test else [], reading)

    def carry_out(
        group: "list[Spec]", folds: "list[list[Leg]]", name: str, changes: Changes
    ) -> "dict[Spec, Scores]":
        """Run some models on one file, and write what is to be kept of them."""
        stems = {spec: out / file_stem(name, spec.text) for spec in group} if out else {}
        scores = {}
        with new_trace(changes, stems[group[0]]) if trace else nullcontext() as lines:
            tracer = Tracer(lines.write) if lines else None
            for finished, learned in run_all(group, folds, advance, bool(save), tracer):
                scores[finished.spec] = finished.scores()
                if out:
                    texts = texts_of(finished, summarise(finished), learned)
                    write_outputs(changes, stems[finished.spec], texts, lines, replace)
        if save:  # last, since it is at once in its place
            saved.save(saved.hold_to_view(learned, protocol), save)
        return scores

    # A trace follows one model, so traced models share no pass.
    groups = [[spec] for spec in dict.fromkeys(specs)] if trace else [specs]
    results = []
    with progress_bar("Reviewing", len(files) * len(set(specs))) as advance:
        for file, name in zip(files, distinct_names(files), strict=True):
            stream, *test = read_files([file, *tests], reading, load)
            folds = plan(stream, protocol, *test)
            scores: dict[Spec, Scores] = {}
            with Changes() as changes:
                for group in groups:
                    scores |= carry_out(group, folds, name, changes)
            results += [scores[spec] for spec in specs]
    if json:
        print(dumps({"runs": results}, separators=(",", ":")))
    else:
        print_scores(results)
    sys.stdout.flush()
    print(f"To see what happened: {replay_command(files[0], reading)}", file=sys.stderr)
