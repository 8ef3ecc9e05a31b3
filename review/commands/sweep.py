"""`review sweep`: run many models over many logs, and report on them."""

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, NamedTuple

from cyclopts import Parameter

from mudserver.common.command_line import Files
from mudserver.common.errors import UserError, printable
from mudserver.common.shell import shell_line
from review.commands.shared import ProtocolOptions, ReadingOptions, given_protocol, progress_bar
from review.core.options import Reading

if TYPE_CHECKING:
    from review.report.blocks import Report
    from review.report.charts import Poster
    from review.sweep.ledger import Mapper
    from review.sweep.store import Store
    from review.sweep.sweep import Sweep
    from review.sweep.workers import Workers


def sweep(
    files: Files,
    /,
    *,
    model: Annotated[list[str], Parameter(negative=())],
    out: Path,
    cluster: str | None = None,
    workers: int | None = None,
    protocol: ProtocolOptions = None,
    reading: ReadingOptions = None,
) -> None:
    """Run models over logs on every core, and write a report. Run it again to resume.

    Args:
        files: Each file and model is one run, from nothing learned.
        model: Such as `vomm:order=2..15`, `lut:window=0,0.01` or your own `module:name`.
            Repeat it for more.
        out: A folder for report.html, runs.csv, summaries, figures and tables.
        cluster: The address of a Dask scheduler, whose workers then do the runs.
        workers: How many processes to use on this machine. By default, one for each core.
    """
    from review.predictors.specs import parse_specs
    from review.report.contents import sweep_report
    from review.report.record import as_options
    from review.sweep.sweep import Sweep

    protocol, reading = given_protocol(protocol), reading or Reading()
    asked = Sweep(out, dict.fromkeys(files, parse_specs(model)), protocol, reading)
    words = [*map(str, files), *(word for spec in model for word in ("--model", spec))]
    words += as_options(protocol, reading)
    facts = {"Command": f"review sweep {shell_line(words)} --out DIR"}
    with set_up(out, workers, cluster) as bench:
        sweep_and_report([asked], lambda: sweep_report(asked, facts), bench)


class Bench(NamedTuple):
    store: "Store"
    local: "Workers"
    mapper: "Mapper"  # does the runs, here or on a cluster


@contextmanager
def set_up(out: Path, workers: int | None, cluster: str | None) -> Iterator[Bench]:
    """Find any mistake in these options before the work begins."""
    from review.sweep.cluster import Cluster
    from review.sweep.store import Store
    from review.sweep.workers import Workers

    store = Store(out)
    with Workers(workers) as local, Cluster(cluster) if cluster else nullcontext(local) as pool:
        store.claim(out / "report.html")
        yield Bench(store, local, pool.map)


def sweep_and_report(
    sweeps: Sequence["Sweep"], report: Callable[[], "Report"], bench: Bench
) -> None:
    """Do all that can be done, print the report's path, and then raise if any run failed."""
    from review.sources import say_how_read
    from review.sweep.ledger import carry_out

    total = sum(map(len, sweeps))
    with progress_bar("Reviewing", total) as advance:
        carry_out(sweeps, bench.store, bench.mapper, advance)
    for name, how in sweeps[0].how_read.items():
        say_how_read(name, how)
    done = sum(len(each.results) for each in sweeps)
    reused = sum(each.reused for each in sweeps)
    print(f"Runs: {done - reused:,} done now, {reused:,} reused.", file=sys.stderr)
    if sweeps[0].results:
        print(printable(str(write_report(report(), bench))))
    else:
        _replace_report(bench.store, {})
    if done < total:
        causes = dict.fromkeys(cause for each in sweeps for cause in each.failures)
        raise UserError("\n  ".join([f"{total - done:,} of {total:,} runs failed:", *causes]))


def write_report(report: "Report", bench: Bench) -> Path:
    from review.report.page import as_svg_and_pdf, report_files
    from review.sweep.workers import Failure

    files: dict[str, bytes] = {}

    def draw_all(posters: Sequence["Poster"]) -> dict[str, str]:
        drawings = {}
        for poster, drawn in bench.local.map(as_svg_and_pdf, [[poster] for poster in posters]):
            if isinstance(drawn, Failure):
                raise UserError(f"cannot draw {poster.name}: {drawn.cause}")
            drawings[poster.name], files[f"figures/{poster.name}.pdf"] = drawn
        return drawings

    texts = report_files(report, draw_all)
    _replace_report(bench.store, files | {name: text.encode() for name, text in texts.items()})
    return bench.store.out / "report.html"


def _replace_report(store: "Store", files: dict[str, bytes]) -> None:
    """Leave nothing of an earlier report, which would be taken for this one."""
    out = store.out
    earlier = [out / "report.html", *out.glob("figures/*"), *out.glob("tables/*")]
    store.replace({out / name: content for name, content in files.items()}, earlier)
