"""Windows' shells pass wildcards on as they are typed, and so do these tests."""

from pathlib import Path

import pytest
from cyclopts import CoercionError

from mudserver.cli import app as mudserver
from review.cli import app as review
from review.commands.shared import given_protocol
from wanderer.cli import app as wanderer

DAYS = [Path("day1.jsonl"), Path("day2.jsonl")]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in "day2.jsonl", "day1.jsonl", "E die SELF", "old[1]a.csv":
        Path(name).touch()


def given(app, *words):
    return app.parse_args(words, exit_on_error=False)[1].arguments


@pytest.mark.parametrize("command", ["run", "rules", "forecast", "sweep --model vomm --out o"])
def test_files_are_expanded_in_order(command):
    files = given(review, *command.split(), "old[1]?.csv", "day*.jsonl", "none*")["files"]
    assert files == [Path("old[1]a.csv"), *DAYS, Path("none*")]


@pytest.mark.parametrize("command", ["watch", "replay --out o"])
def test_one_file_must_be_the_only_match(command):
    assert given(review, *command.split(), str(Path.cwd() / "*2.jsonl"))["file"].samefile(DAYS[1])
    with pytest.raises(CoercionError, match="matches 2 files"):
        given(review, *command.split(), "day*")


def test_a_world_and_a_test_file_are_expanded_too():
    assert given(mudserver, "check", "*2.jsonl")["file"] == "day2.jsonl"
    assert given(mudserver, "map", "--world", "./wumpus")["world"] == "./wumpus"
    protocol = given(review, "run", "day1.jsonl", "--test", "*2.jsonl")["protocol"]
    assert given_protocol(protocol).test == DAYS[1]


@pytest.mark.parametrize("command", ["run", "simulate"])
def test_patterns_and_outputs_are_left_alone(command):
    options = "--duration", "1h", "--learn", "day?.jsonl", "--avoid", "E die *", "--out", "day*"
    got = given(wanderer, command, *options)
    assert (got["learn"], got["avoid"], got["out"]) == (DAYS, ["E die *"], Path("day*"))


@pytest.mark.skipif("os.name == 'nt'", reason="no name can hold a star")
def test_a_file_named_with_a_star_is_that_file():
    Path("day*").touch()
    assert given(review, "run", "day*")["files"] == [Path("day*")]
