"""Store one of everything, as a release does. Run it once, with that release installed:

    python tests/released/make.py tests/released/VERSION

The files are never made again: every later release must open them as they are.
"""

import json
import re
import socket
import subprocess
import sys
from pathlib import Path
from zipfile import ZIP_LZMA, ZipFile

import review

MODELS = [
    *("vomm:order=3", "lut:window=5", "hybrid", "onasi:every=5", "ipam", "kneser-ney:order=3"),
    *("ppm:order=3", "ctw:order=2", "lz78", "lz-ms", "pst"),
]
PASSWORD = "correct horse"
LEFT = 200  # steps of the log, which a saved model has not met


def what_follows(model, log):
    """Return the probabilities of the rest of the log: frozen, and then learning again."""
    frozen = model.replay(log[-LEFT : -LEFT // 2], learning=False)[0]
    learning = model.replay(log[-LEFT // 2 :])[0]
    return [*frozen["probability"][:, 0].tolist(), *learning["probability"][:, 0].tolist()]


def command(name, *args):
    return [Path(sys.executable).with_name(name), *map(str, args)]


def repack(path):
    """Keep each member's bytes, in the smallest zip, for git."""
    with ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    with ZipFile(path, "w", ZIP_LZMA) as archive:
        for name, content in members.items():
            archive.writestr(name, content)


def make(folder):
    folder.mkdir()
    world, path = folder / "world.toml", folder / "log.jsonl.gz"
    generate = "generate", "--rooms=8", "--locks=1", "--seed=1", "--out", world
    subprocess.check_call(command("mudserver", *generate))
    for play in (
        ["--world=wumpus", "--games=12"],
        ["--world", world, "--policy=hunter", "--percepts=900"],
    ):
        subprocess.check_call(
            command("wanderer", "simulate", *play, "--seed=1", "--append", "--out", path)
        )
    log, predictions = review.read(path), {}
    for spec in MODELS:
        model, name = review.predictor(spec), spec.partition(":")[0]
        model.replay(log[:-LEFT])
        review.save(model, folder / f"{name}.model")
        repack(folder / f"{name}.model")
        predictions[name] = [float(f"{chance:.7g}") for chance in what_follows(model, log)]
    (folder / "predictions.json").write_text(json.dumps(predictions) + "\n")

    serve = command("mudserver", "--port=0", "--data", folder)
    with subprocess.Popen(serve, stderr=subprocess.PIPE, text=True) as server:
        port = int(re.search(r"port=(\d+)", server.stderr.readline())[1])
        with socket.create_connection(("127.0.0.1", port)) as client:
            lines = "ann", "register", PASSWORD, PASSWORD, "get sword", "north", "quit"
            client.sendall("".join(f"{line}\n" for line in lines).encode())
            client.makefile("rb").read()
        server.terminate()
    (folder / "lock").unlink()


if __name__ == "__main__":
    make(Path(sys.argv[1]))
