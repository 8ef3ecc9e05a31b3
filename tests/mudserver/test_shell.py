import subprocess
from itertools import product

from mudserver.common.shell import shell_line
from tests.support import program


def test_a_shell_gets_back_each_word():
    words = ["", *map("".join, product("a '\"\\$`!*{é\n", repeat=3))]
    script = shell_line(["printf", r"%s\0", *words])
    printed = subprocess.check_output([program("sh"), "-c", script], encoding="utf-8")
    assert printed.split("\0")[:-1] == words
