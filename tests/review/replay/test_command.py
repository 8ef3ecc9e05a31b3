import shlex

import pytest

from mudserver.common.errors import UserError
from review.commands.replay import replay
from tests.support import percept, run, write_log


@pytest.fixture
def log(tmp_path):
    return write_log(tmp_path / "log.jsonl", [percept("E tick"), percept("E tock", 1)])


def test_a_run_names_a_command_that_works(tmp_path):
    (tmp_path / "-it's $HOME.txt").write_text("a b\na b\n")
    options = "--model=vomm", "--format=words", "--json"
    done = run("review", "run", "./-it's $HOME.txt", *options, cwd=tmp_path)
    run(*shlex.split(done.stderr.splitlines()[-1].partition(": ")[2]), "--model=vomm", cwd=tmp_path)
    assert "holds 4 events." in (tmp_path / "-it's $HOME.html").read_text()


def test_only_its_own_pages_are_replaced_unasked(log, tmp_path):
    (out := tmp_path / "mine.html").write_text("<p>Mine</p>")
    with pytest.raises(UserError, match="give --replace"):
        replay(log, out=out)
    assert out.read_text() == "<p>Mine</p>"
    replay(log, out=out, model=["vomm"], replace=True)
    replay(log, out=out, model=["lut"])
    assert "</i>lut<" in out.read_text()


def test_a_bad_out_is_refused_before_the_log_is_read(log, tmp_path):
    log.write_text("no log")
    (link := tmp_path / "link.html").symlink_to(log)
    for out in log, link, tmp_path, tmp_path / "absent" / "page.html":
        with pytest.raises(UserError, match="--out"):
            replay(log, out=out, replace=True)
    assert log.read_text() == "no log"


def test_too_many_models_and_too_few_percepts(log, tmp_path):
    with pytest.raises(UserError, match="room for 8 models"):
        replay(log, out=tmp_path / "page.html", model=["vomm:order=1..9"])
    with pytest.raises(UserError, match="holds no percepts"):
        replay(write_log(log, []), out=tmp_path / "page.html")


def test_damage_is_named_on_the_page(log, tmp_path):
    log.write_bytes(log.read_bytes()[:-9])
    with pytest.warns(match="cut"):
        replay(log, out=(out := tmp_path / "page.html"), model=["vomm"])
    assert f'<p class="notice">{log}' in out.read_text()
