"""The baselines on three files of the Calgary corpus, in bits a byte, beside published figures.

PAPERVILLE_DATA names a folder that holds calgary/bib, calgary/paper1 and calgary/progc.
"""

import json
import os
import sys
from collections.abc import Iterator
from pathlib import Path
from statistics import mean

import numpy as np

from benchmarks.measure import cost
from benchmarks.rows import Peer, Row

FILES = ("bib", "paper1", "progc")
CLASSIC_PPMC = (2.11, 2.48, 2.49)  # learning through the whole file
# Begleiter, El-Yaniv and Yona (2004), Table 3: learn the first half, then score the second.
HALVES = {
    "ctw:order=8": ("DE-CTW", (1.80, 2.95, 2.85)),
    "ctw:contexts=binary": ("BI-CTW", (2.15, 3.48, 3.28)),
    "lz78": ("LZ78", (3.25, 4.08, 3.95)),
    "lz-ms": ("LZ-MS", (2.26, 3.38, 3.22)),
    "ppm:order=5": ("PPM-C", (1.91, 3.08, 2.94)),
    "pst": ("PST", (2.57, 3.93, 3.71)),
}


def bits(folder: Path, model: str, *options: object) -> list[float]:
    files = [folder / name for name in FILES]
    words = ["run", *files, "--format", "bytes", "--model", model, "--json", *options]
    return [run["bits"] for run in json.loads(cost("review", *words).output)["runs"]]


def rows() -> Iterator[Row]:
    folder = Path(os.environ.get("PAPERVILLE_DATA", "."), "calgary")
    if not folder.is_dir():
        print("Skipping Calgary: set PAPERVILLE_DATA to the folder that holds it.", file=sys.stderr)
        return
    gaps = np.subtract(bits(folder, "ppm:order=3"), CLASSIC_PPMC)
    yield Row("`ppm:order=3`, online, less classic PPMC on each file", gaps, "bits", -0.02, 0.02)
    for model, (column, figures) in HALVES.items():
        ours, peer = bits(folder, model, "--train", 0.5), Peer(column, mean(figures))
        yield Row(f"`{model}`, mean of the second halves", mean(ours), "bits", peer=peer)
        if column == "DE-CTW":
            yield Row("Less DE-CTW, on each file", np.subtract(ours, figures), "bits", at_most=0.05)
    ours = mean(bits(folder, "kneser-ney", "--train", 0.5))
    yield Row("`kneser-ney`, mean of the second halves", ours, "bits")
