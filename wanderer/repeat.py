"""Repeating a simulation from its log's header, which may be a stranger's."""

import os
import warnings
from collections.abc import Sequence
from pathlib import Path

from mudserver.catalog import built_in_worlds
from mudserver.common.errors import UserError
from mudserver.common.version import VERSION
from mudserver.percepts import Header, read_log
from mudserver.percepts.percept import Source
from wanderer.policies import IN_PYTHON
from wanderer.provenance import source
from wanderer.series import Series
from wanderer.simulate import Run, lineup


def first_header(log: Path) -> Header:
    for header in read_log(log):
        if isinstance(header, Header) and header.simulation:
            return header
        break
    raise UserError(f"{log} does not begin with the header of a simulation that can be repeated")


def repeated(
    log: Path, header: Header, worlds: Sequence[str], policies: set[str], learn: Sequence[Path]
) -> Run:
    """Return the run again. The user may name its files anew, and must name any code."""
    past = header.simulation
    assert past, "first_header has seen to that"
    bots = lineup(None, past.bots)
    _check_policies(log, {policy for _, policy in past.bots if policy}, policies)
    if header.version != VERSION:
        warnings.warn(f"{log} is from release {header.version}, so may differ", stacklevel=2)
    if set(worlds) <= {world.name for world in past.worlds}:  # none has moved
        ready = {*worlds, *built_in_worlds()}
        names = (world.name for world in past.worlds)
        worlds = [name if name in ready else str(_found(name, log, "--world")) for name in names]
    series = Series(worlds, header.settings, past.at)
    _check_same(series.loaded(), past.worlds, "--world")
    learn = learn or [_found(each.name, log, "--learn") for each in header.learn]
    _check_same([*map(source, learn)], header.learn, "--learn")
    options = {"want": [*header.want], "avoid": [*header.avoid], "learn": [*learn]}
    options = {name: value for name, value in options.items() if value}
    run = Run(
        series, bots, options, past.seed, past.duration, past.percepts, past.games, past.moves
    )
    for bot in run.bots:  # wherever the files are now
        bot.player.first_keys = {"learn": header.learn, "simulation": past}
    return run


def _check_policies(log: Path, recorded: set[str], named: set[str]) -> None:
    if IN_PYTHON in recorded:
        raise UserError(f"{log} had a policy or options that only its Python program can give")
    for policy in sorted(named - recorded):
        raise UserError(f"{log} was not played by {policy}")
    for policy in sorted(recorded - named):
        if ":" in policy:
            raise UserError(f"{log} names code to run. If you trust it, add --policy {policy}")


def _found(name: str, log: Path, option: str) -> Path:
    """Return a plain file's whole path, which cannot be taken for `module:name`."""
    for place in name, os.path.expanduser(name), log.parent / name:  # noqa: PTH111
        if os.path.isfile(place):  # noqa: PTH113 (neither raises)
            return Path(place).absolute()
    if option == "--world" and ":" in name and not Path(name).drive:
        raise UserError(f"{log} names code to run. If you trust it, add --world {name}")
    raise UserError(f"{log} needs {name}, which is missing. If it has moved, give {option}")


def _check_same(now: Sequence[Source], then: Sequence[Source], option: str) -> None:
    if len(now) != len(then):
        raise UserError(f"the run had {len(then):,} for {option}, and not {len(now):,}")
    for found, recorded in zip(now, then, strict=True):
        if found.digest != recorded.digest:
            raise UserError(f"{found.name} has changed: it is not the {recorded.name} of that run")
