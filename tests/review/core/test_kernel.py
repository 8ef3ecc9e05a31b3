"""When a kernel is compiled again."""

import os
import subprocess
import sys

import pytest

KERNEL = """
from review.core.kernel import kernel
from review.trial_helper import answer
from review.trial_constant import EXTRA

@kernel
def ask():
    return answer() + EXTRA
"""
HELPER = """
from review.core.kernel import helper

@helper
def answer():
    return {}
"""
SCRIPT = """
import review, sys
review.__path__.append(sys.argv[1])
from review.trial_kernel import ask
print(ask())
"""


def ask(folder, answer, extra=0, preexec_fn=None, **environment):
    (folder / "trial_constant.py").write_text(f"EXTRA = {extra}")
    if not (folder / "trial_kernel.py").exists():  # numba heeds when this file was written
        (folder / "trial_kernel.py").write_text(KERNEL)
    (folder / "trial_helper.py").write_text(HELPER.format(answer))
    words = [sys.executable, "-B", "-c", SCRIPT, str(folder)]
    done = subprocess.run(
        words, capture_output=True, text=True, env=os.environ | environment, preexec_fn=preexec_fn
    )
    assert done.returncode == 0, done.stderr
    return int(done.stdout), "Compiling" in done.stderr


def test_a_kernel_is_cached_until_a_helper_in_another_file_changes(tmp_path):
    assert [ask(tmp_path, answer) for answer in (1, 1, 2)] == [(1, True), (1, False), (2, True)]


def test_a_kernel_runs_where_no_folder_can_hold_its_cache(tmp_path):
    blocked = tmp_path / "__pycache__"
    blocked.touch()  # a file, so that not even root can make folders here
    homes = dict.fromkeys(("HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"), str(blocked))
    assert [ask(tmp_path, 1, **homes) for _ in range(2)] == [(1, True)] * 2


def test_a_kernel_is_compiled_again_when_a_constant_from_another_file_changes(tmp_path):
    assert [ask(tmp_path, 1, extra) for extra in (0, 10)] == [(1, True), (11, True)]


@pytest.mark.parametrize("ending", ["nbi", "nbc"])
def test_a_damaged_cache_is_made_again(tmp_path, ending):
    ask(tmp_path, 1)
    (cached,) = tmp_path.glob(f"__pycache__/*.{ending}")
    cached.write_bytes(b"")
    assert [ask(tmp_path, 1) for _ in range(2)] == [(1, True), (1, False)]


def test_a_kernel_runs_when_its_cache_cannot_be_written(tmp_path):
    resource = pytest.importorskip("resource")
    small = resource.RLIMIT_FSIZE, (2000, 2000)
    assert ask(tmp_path, 1, preexec_fn=lambda: resource.setrlimit(*small)) == (1, True)


def test_a_kernel_is_compiled_even_where_numba_is_told_not_to(tmp_path):
    assert ask(tmp_path, 1, NUMBA_DISABLE_JIT="1") == (1, True)
