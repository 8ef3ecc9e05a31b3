"""Starts `review` by forking a process that has its imports, which take most of a short run.

Each command still has a process, a folder, an environment, output and a status of its own.
"""

import atexit
import gc
import json
import os
import runpy
import signal
import subprocess
import sys
import tempfile
from functools import cache
from importlib import import_module
from pathlib import Path

IMPORTS = (
    "matplotlib.backends.backend_pdf",
    "matplotlib.backends.backend_svg",
    "review.api",
    "review.cli",
    "review.commands.table",
    "review.report.drawing",
    "review.report.page",
    "review.study.study",
)


def _start_up_settings():
    return {name: it for name, it in os.environ.items() if name.startswith(("PYTHON", "NUMBA"))}


_SETTINGS = _start_up_settings()


def is_usable():
    """Only Linux forks safely with these libraries, and a fork would ignore a new hash seed."""
    return sys.platform == "linux" and _start_up_settings() == _SETTINGS


def launch(words, timeout, cwd="."):
    """Do as `subprocess.run` does when it captures a command's output as text."""
    os.umask(umask := os.umask(0))
    with tempfile.TemporaryDirectory() as folder:
        outputs = [f"{folder}/stdout", f"{folder}/stderr"]
        request = words, str(Path(cwd).absolute()), dict(os.environ), umask, outputs, timeout
        server = _server()
        try:
            print(json.dumps(request), file=server.stdin, flush=True)
            status = int(server.stdout.readline())
        except BaseException:
            _server.cache_clear()  # or the next command would get this one's status
            raise
        if status == -signal.SIGALRM:
            raise subprocess.TimeoutExpired(words, timeout)
        texts = (Path(name).read_text("utf-8") for name in outputs)
        return subprocess.CompletedProcess(words, status, *texts)


@cache
def _server():
    words = sys.executable, "-P", __file__
    server = subprocess.Popen(words, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
    atexit.register(server.communicate)
    return server


def _serve():
    gc.disable()
    for name in IMPORTS:
        import_module(name)
    gc.freeze()
    gc.enable()
    for line in sys.stdin:
        if child := os.fork():
            print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), flush=True)
        else:
            _become(*json.loads(line))


def _become(words, cwd, environment, umask, outputs, timeout):
    signal.alarm(timeout)
    os.umask(umask)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    for number, name in enumerate(outputs, 1):
        os.dup2(os.open(name, os.O_WRONLY | os.O_CREAT), number)
    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(environment)
    sys.argv = words
    runpy.run_path(words[0], run_name="__main__")


if __name__ == "__main__":
    _serve()
