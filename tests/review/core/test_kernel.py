"""When a kernel is compiled again."""

import os
import subprocess
import sys

KERNEL = """
from review.core.kernel import kernel
from review.trial_helper import answer

@kernel
def ask():
    return answer()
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


def ask(folder, answer, **environment):
    (folder / "trial_kernel.py").write_text(KERNEL)
    (folder / "trial_helper.py").write_text(HELPER.format(answer))
    words = [sys.executable, "-B", "-c", SCRIPT, str(folder)]
    done = subprocess.run(words, capture_output=True, text=True, env=os.environ | environment)
    assert done.returncode == 0, done.stderr
    return int(done.stdout), "Compiling" in done.stderr


def test_a_kernel_is_cached_until_a_helper_in_another_file_changes(tmp_path):
    assert [ask(tmp_path, answer) for answer in (1, 1, 2)] == [(1, True), (1, False), (2, True)]


def test_a_kernel_runs_where_no_folder_can_hold_its_cache(tmp_path):
    blocked = tmp_path / "__pycache__"
    blocked.touch()  # a file, so that not even root can make folders here
    homes = dict.fromkeys(("HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"), str(blocked))
    assert [ask(tmp_path, 1, **homes) for _ in range(2)] == [(1, True)] * 2
