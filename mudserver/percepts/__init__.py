"""Percepts, and the format of their logs."""

from mudserver.percepts.percept import (
    KINDS,
    MICROS,
    Entry,
    Header,
    Intended,
    Kind,
    Percept,
    without_serial,
)
from mudserver.percepts.reader import LogParser, read_log
from mudserver.percepts.sensations import Sensation, Tracker
from mudserver.percepts.writer import LogWriter, encode

__all__ = [
    "KINDS",
    "MICROS",
    "Entry",
    "Header",
    "Intended",
    "Kind",
    "LogParser",
    "LogWriter",
    "Percept",
    "Sensation",
    "Tracker",
    "encode",
    "read_log",
    "without_serial",
]
