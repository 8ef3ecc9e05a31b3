"""When a kernel is compiled again."""

import os
import subprocess
import sys

import numba
import pytest

from review.core.kernel import routine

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
# The answer, whether it compiled, and whether it said that every run must.
FIRST, CACHED, UNKEPT = (1, True, False), (1, False, False), (1, True, True)


def ask(folder, answer, extra=0, preexec_fn=None, prelude="", **environment):
    (folder / "trial_constant.py").write_text(f"EXTRA = {extra}")
    (folder / "trial_kernel.py").write_text(KERNEL)
    (folder / "trial_helper.py").write_text(HELPER.format(answer))
    words = [sys.executable, "-B", "-c", prelude + SCRIPT, str(folder)]
    done = subprocess.run(
        words, capture_output=True, text=True, env=os.environ | environment, preexec_fn=preexec_fn
    )
    assert done.returncode == 0, done.stderr
    return int(done.stdout), "Compiling" in done.stderr, "Every run" in done.stderr


def test_a_kernel_is_cached_until_a_helper_in_another_file_changes(tmp_path):
    assert [ask(tmp_path, answer) for answer in (1, 1, 2)] == [FIRST, CACHED, (2, True, False)]


def test_a_kernel_runs_where_no_folder_can_hold_its_cache(tmp_path):
    blocked = tmp_path / "__pycache__"
    blocked.touch()  # a file, so that not even root can make folders here
    homes = dict.fromkeys(("HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"), str(blocked))
    assert [ask(tmp_path, 1, **homes) for _ in range(2)] == [UNKEPT] * 2


def test_a_kernel_is_compiled_again_when_a_constant_from_another_file_changes(tmp_path):
    assert [ask(tmp_path, 1, extra) for extra in (0, 10)] == [FIRST, (11, True, False)]


def test_a_cache_that_is_damaged_in_the_middle_is_made_again(tmp_path):
    ask(tmp_path, 1)
    (cached,) = tmp_path.glob("__pycache__/*.nbc")
    content = cached.read_bytes()
    cached.write_bytes(content[:1000] + bytes(1000) + content[2000:])
    assert [ask(tmp_path, 1) for _ in range(2)] == [FIRST, CACHED]


def test_a_warm_cache_serves_where_nothing_can_be_written(tmp_path):
    ask(tmp_path, 1)
    refusing = "import os, tempfile; os.makedirs = os.mkdir = tempfile.TemporaryFile = None"
    assert ask(tmp_path, 1, prelude=refusing) == CACHED


def test_each_kind_of_cpu_has_its_own_code(tmp_path):
    cpus = {}, {"NUMBA_CPU_NAME": "generic"}
    assert [ask(tmp_path, 1, **cpu) for cpu in cpus * 2] == [FIRST, FIRST, CACHED, CACHED]
    assert len([*tmp_path.glob("__pycache__/*.nbc")]) == 2


def test_a_kernel_runs_when_its_cache_cannot_be_written(tmp_path):
    resource = pytest.importorskip("resource")
    small = resource.RLIMIT_FSIZE, (2000, 2000)
    assert ask(tmp_path, 1, preexec_fn=lambda: resource.setrlimit(*small)) == UNKEPT


def test_a_kernel_is_compiled_even_where_numba_is_told_not_to(tmp_path):
    assert ask(tmp_path, 1, NUMBA_DISABLE_JIT="1") == FIRST


def test_a_routine_has_no_slow_copy_of_its_own_that_a_fresh_kernel_could_call():
    @routine
    def double(number):
        return 2 * number

    assert numba.njit(lambda number: double(number))(4) == 8
    (compiled,) = double.overloads.values()
    assert f"{compiled.fndesc.mangled_name}:" not in compiled.library.get_asm_str()
