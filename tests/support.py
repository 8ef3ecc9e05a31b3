"""What tests in every package share."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from mudserver.percepts import Header, Percept, encode
from tests import launcher

ROOT = Path(__file__).parent.parent


def installed(command):
    """Return the path of one of our three commands, beside the interpreter that runs the tests."""
    return shutil.which(command, path=Path(sys.executable).parent)


def run(command, *args, check=True, afresh=False, **options):
    """Run one of our commands. Whatever its status, it must show no traceback.

    `afresh` gives it a new interpreter, with its own hash seed and nothing imported for it.
    Each subcommand of `review` needs one test that starts it so.
    """
    words = [installed(command), *map(str, args)]
    if command == "review" and not afresh and options.keys() <= {"cwd"} and launcher.is_usable():
        done = launcher.launch(words, timeout=300, **options)
    else:
        done = subprocess.run(words, capture_output=True, encoding="utf-8", timeout=300, **options)
    assert "Traceback" not in done.stderr, done.stderr
    assert (done.returncode == 0) == check, done.stderr
    return done


def program(name):
    """Return the path of a real client or browser. Without it, skip locally and fail in CI."""
    path = shutil.which(name)
    if path is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{name} is not installed")
    return path


def public_data(name):
    """Return a public data set from the folder that PAPERVILLE_DATA names, or skip."""
    path = Path(os.environ.get("PAPERVILLE_DATA", ROOT.parent / "shared" / "data"), name)
    if not path.exists():
        pytest.skip(f"set PAPERVILLE_DATA to a folder that holds {name}")
    return path


def save_examples(page, folder):
    """Write each block that follows "Save this as `NAME`:" in a page of the manual."""
    blocks = r"Save this as `([\w.]+)`:\s+```\w*\n(.*?)```"
    for name, text in re.findall(blocks, page.read_text("utf-8"), re.DOTALL):
        (folder / name).write_text(text, "utf-8")


def percept(text, t=0.0):
    kind, name, *args = text.split()
    return Percept(t, kind, name, tuple(args))


def write_log(path, *episodes, player="spock86"):
    """Write a log from lists of percepts, and return its path."""
    path.write_bytes(b"".join(encode([Header(1, player), *episode]) for episode in episodes))
    return path
