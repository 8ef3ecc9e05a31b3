"""Run every benchmark, or those named, and print their figures beside their targets."""

import sys
from importlib import import_module

from benchmarks.rows import tables

BENCHMARKS = {
    "calibration": "Five days against the thesis",
    "hybrid": "The hybrid",
    "weaknesses": "The hybrid's belief that a fight's first hit is mighty",
    "process": "The next activity in process logs",
    "forecasts": "Forecasts in the dungeon",
    "what_ifs": "What-ifs in three worlds, against copies of the game, on three seeds",
    "known_truth": "Forecasts of sources whose truth is known, on eight seeds",
    "cases": "Forecasts of open cases",
    "snapshots": "Forecasts of the cases that were open on one date",
    "rules": "Rules",
    "domains": "Learned PDDL domains, on three seeds",
    "olam": "Learning from one PDDL problem, beside OLAM, on five seeds",
    "planner": "The planner in our own worlds, on five seeds",
    "amlgym": "The planner in AMLGym's ten domains, on five seeds",
    "quests": "The planner in TextWorld, on five seeds",
    "mechanics": "The planner in worlds of one mechanic, in hours 5 and 6, on five seeds",
    "smithy": "The planner in a smithy, where a sale takes five crafts, on five seeds",
    "taxi": "The planner in Gymnasium's Taxi, on five seeds",
    "debrief": "The debrief, on five seeds",
    "onasi": "ONASI on 2,000 Wumpus games, with five seeds",
    "calgary": "The baselines on the Calgary corpus",
    "thesis_models": "Speed of vomm and lut",
    "baselines": "Speed of the baselines",
    "replay": "The replay page",
    "study": "The study",
    "sources": "Reading other formats",
    "python_api": "The Python interface",
    "simulator": "The simulator",
    "pddl_games": "PDDL problems as games",
    "gym": "The Gymnasium environments",
    "textworld_games": "TextWorld",
    "server_cpu": "The server's CPU",
    "server_load": "The server with thousands of players",
    "server_memory": "The server over a game week",
    "server_day": "A day over telnet, at speed 1000",
    "server_turns": "Four hours at speed 1000, with every core busy",
    "scale": "Starting, growing and refusing",
}

names = sys.argv[1:] or list(BENCHMARKS)
if unknown := set(names) - set(BENCHMARKS):
    sys.exit(f"no benchmark {', '.join(unknown)}; choose from {', '.join(BENCHMARKS)}")
headlines = []
for name in names:
    rows = list(import_module(f"benchmarks.{name}").rows())
    headlines += [row._replace(what=f"{row.headline} (`{name}`)") for row in rows if row.headline]
    others = tables(row for row in rows if not row.headline)
    print(f"### {BENCHMARKS[name]} (`{name}`)\n\n{others}", flush=True)
if headlines:
    print(f"## The main figures\n\n{tables(headlines)}")
