"""Run every benchmark, or those named, and print the rows of the table in docs/benchmarks.md."""

import sys
from importlib import import_module

from benchmarks.measure import show

BENCHMARKS = {
    "calibration": "The world against the thesis",
    "hybrid": "The hybrid",
    "weaknesses": "The hybrid's belief that a fight's first hit is mighty",
    "process": "The hybrid on the process benchmark",
    "forecasts": "Forecasts in the dungeon",
    "cases": "Forecasts of open cases",
    "rules": "Rules",
    "planner": "The planner",
    "onasi": "ONASI",
    "calgary": "The baselines on the Calgary corpus",
    "thesis_models": "Speed of vomm and lut",
    "baselines": "Speed of the baselines",
    "replay": "The replay page",
    "study": "The study",
    "sources": "Reading other formats",
    "python_api": "The Python interface",
    "simulator": "The simulator",
    "gym": "The Gymnasium environments",
    "server_cpu": "The server's CPU",
    "server_load": "The server under load",
    "server_memory": "The server over a game week",
    "server_day": "A day over telnet",
    "server_turns": "Turns on a busy machine",
    "scale": "Starting, growing and refusing",
}

names = sys.argv[1:] or list(BENCHMARKS)
if unknown := set(names) - set(BENCHMARKS):
    sys.exit(f"no benchmark {', '.join(unknown)}; choose from {', '.join(BENCHMARKS)}")
print("| What | Figure | Target |\n|---|---|---|")
for name in names:
    print(f"| **{BENCHMARKS[name]}** (`{name}`) | | |")
    show(import_module(f"benchmarks.{name}").rows())
