import gzip
from datetime import UTC, datetime

import pytest

from tests.review.sources.reading import names, refusal, seconds, ways_out

T = 1_600_000_000
BASH = f"#{T}\ngit pull\n#{T + 5}\nvi a.c\n#{T + 65}\ngit pull\n"
TCSH = BASH.replace("#", "#+")
ZSH = f": {T}:0;git pull\n: {T + 5}:31;vi a.c\n: {T + 65}:0;git pull\n"
FISH = (
    f"- cmd: git pull\n  when: {T}\n"
    f"- cmd: vi a.c\n  when: {T + 5}\n  added_when: {T}\n  paths:\n    - a.c\n    - when: 7\n"
    f"- cmd: git pull\n  when: {T + 65}\n"
)


def test_the_nuls_that_a_crash_leaves_are_passed_over(read):
    damaged = ZSH.replace("vi a.c\n", "vi a.c\n\0\0\0")
    assert names(read(damaged, ".zsh_history")) == [["git pull", "vi a.c", "git pull"]]


def test_the_marks_of_libedit_are_no_part_of_a_command(read):
    saved = [r"import\040os", r"\134dt", r"a\012\011b\134040", r"caf\M-C\M-)\^A\303\251é"]
    stream = read("\n".join(["_HiStOrY_V2_ ", *saved]), ".psql_history")
    assert names(stream) == [["import os", r"\dt", "a\n\tb\\040", "café\x01éé"]]


def metafied(text):
    escaped = range(0x83, 0xA3)
    return b"".join(bytes([0x83, it ^ 32] if it in escaped else [it]) for it in text.encode())


@pytest.mark.parametrize("content", [BASH, TCSH, ZSH, FISH], ids=["bash", "tcsh", "zsh", "fish"])
@pytest.mark.parametrize(
    "name", [".bash_history", ".zsh_history", ".zhistory", ".histfile", ".history", "fish_history"]
)
def test_each_shell_is_read_with_its_times_under_any_name(read, content, name):
    for stream in read(content, name), read(content.replace("\n", "\r\n").rstrip(), name):
        assert names(stream) == [["git pull", "vi a.c", "git pull"]]
        assert seconds(stream) == [T, T + 5, T + 65]


def test_commands_keep_their_lines(read):
    assert read(BASH, "history").lines.tolist() == [0, 2, 4, 6]
    assert read(gzip.compress(FISH.encode()), "history.gz").lines.tolist() == [0, 1, 3, 9]
    assert read("a\\\nb\n\nc\n", ".histfile").lines.tolist() == [0, 1, 4]


@pytest.mark.parametrize("content", [BASH, TCSH, ZSH, FISH], ids=["bash", "tcsh", "zsh", "fish"])
def test_a_file_may_change_style_part_way(read, content):
    stream = read(f"old\n{content}plain\nplainer\n: {T + 99}:0;new\n", "history")
    assert names(stream) == [["old", "git pull", "vi a.c", "git pull", "plain", "plainer", "new"]]
    assert [time - T for time in seconds(stream)] == [0, 0, 5, 65, 65, 65, 99]


def test_where_times_fall_the_order_stands_and_time_waits(read):
    stream = read(f"#{T + 9}\na\n#{T}\nb\n#{T + 20}\nc\n", ".bash_history")
    assert (names(stream), seconds(stream)) == ([["a", "b", "c"]], [T + 9, T + 9, T + 20])


@pytest.mark.parametrize(
    "command",
    [
        'git commit -m "one\n\ntwo"',
        "for f in *; do\n  if [ -f $f ]; then\n    wc ${f}\n  fi\ndone",
        "greet() {\necho it\\'s done\n}",
        "case $x in\na) ls;;\nb) pwd;;\nesac",
        "cat <<'END' > notes\ndon't (\nEND",
        "ls |\nwc",
        "make \\\nall",
        "echo $((1 << 2)) <<< word # don't",
        "echo for if done",
        "echo a\\\\",
        "#42",
    ],
)
def test_a_timed_bash_command_ends_where_the_shell_would_end_it(read, command):
    stream = read(f"#{T}\n{command}\nplain\n#{T}\n{command}\n#{T}\n#{T}\nls", ".bash_history")
    assert names(stream) == [[command, "plain", command, "ls"]]


def test_a_command_that_was_never_finished_swallows_no_others(read):
    stream = read(f"#{T}\necho 'oops\n#{T}\necho 'again\nls\npwd\n", ".bash_history")
    assert names(stream) == [["echo 'oops", "echo 'again", "ls", "pwd"]]


@pytest.mark.parametrize("start", ["", f": {T}:0;"])
def test_zsh_continues_lines_and_escapes_bytes(read, start):
    saved = ["while x; do\\\n\\\n  y\\\ndone", "a \\\\\nb", "echo \\\\ ", "mv Größe Ελλάδα"]
    content = metafied("".join(f"{start}{command}\n" for command in saved))
    assert names(read(content, ".zsh_history")) == [
        ["while x; do\n\n  y\ndone", "a \\\nb", "echo \\\\", "mv Größe Ελλάδα"]
    ]


def test_zsh_escapes_a_leading_colon(read):
    assert names(read("\\: > file\n", ".zhistory")) == [[": > file"]]


def test_only_lines_that_zsh_wrote_are_unescaped(read):
    content = "echo ッ Ã\n".encode() + metafied("echo ッ Ã\n")
    assert names(read(content, "history")) == [["echo ッ Ã"] * 2]


def test_fish_escapes_backslashes_and_line_breaks(read):
    content = "- cmd: printf a\\\\nb\n- cmd: begin\\nls \\\\\\n-l\\nend\n"
    assert names(read(content, "fish_history")) == [["printf a\\nb", "begin\nls \\\n-l\nend"]]


def test_other_programs_keep_plain_lines(read):
    stream = read("x = 1 + \\\n  2\n#7\nif x:\n", ".python_history")
    assert (names(stream), seconds(stream)) == ([["x = 1 + \\", "2", "#7", "if x:"]], [1, 2, 3, 4])
    assert len(read(BASH, ".bash_history", format="lines")) == 6


def test_a_history_in_another_encoding_is_told_to_name_it(read):
    for encoding in "cp1252", "utf-16":
        content = f"#{T}\ncd café\n".encode(encoding)
        assert encoding in refusal(read, content, "history")
        assert names(read(content, "history", encoding=encoding)) == [["cd café"]]


@pytest.mark.parametrize("content", [BASH, TCSH, ZSH, FISH], ids=["bash", "tcsh", "zsh", "fish"])
def test_a_history_saved_as_text_is_pointed_to_its_format(read, content):
    as_history, as_lines = ways_out(refusal(read, content, "saved.txt"))
    assert seconds(read(content, "saved.txt", **as_history)) == [T, T + 5, T + 65]
    assert len(read(content, "saved.txt", **as_lines)) == content.count("\n")


@pytest.mark.parametrize(
    "listing",
    [
        "  998  git pull\n  999* vi a.c\n 1000  git pull\n",
        "    1  2020-09-13 12:26:40 git pull\n    2  2020-09-13 12:26:45 vi a.c\n"
        "    3  2020-09-13 12:27:45 git pull\n",
        "     1\t9:26\tgit pull\n     2\t9:26\tvi a.c\n     3\t10:27\tgit pull\n",
    ],
    ids=["bash", "bash with times", "tcsh"],
)
def test_what_history_prints_loses_its_numbers(read, listing):
    stream = read(listing, "my_history")
    assert names(stream) == [["git pull", "vi a.c", "git pull"]]
    assert seconds(stream) == ([T, T + 5, T + 65] if "2020" in listing else [1, 2, 3])
    assert "--format history" in refusal(read, listing, "history.txt")


def test_a_listed_command_may_have_several_lines_and_a_sum_is_no_number(read):
    listing = "1  ls\n2  echo 'a\nb'\n3  ls\n"
    assert names(read(listing, "my_history")) == [["ls", "echo 'a\nb'", "ls"]]
    assert names(read("1 + 1\n2 * 3\n", ".python_history")) == [["1 + 1", "2 * 3"]]


def listed(pattern, number="{:5}  "):
    commands = {T: "git pull", T + 60: "z a.c", T + 180: "west"}
    stamps = (datetime.fromtimestamp(time, UTC) for time in commands)
    return "".join(
        f"{number.format(at)}{stamp.strftime(pattern.replace('%s', str(time)))}{commands[time]}\n"
        for at, (stamp, time) in enumerate(zip(stamps, commands, strict=True), 1)
    )


LISTED = [["git pull", "z a.c", "west"]]


@pytest.mark.parametrize("number", ["{:5}  ", ""])
@pytest.mark.parametrize(
    "pattern",
    [
        "%d/%m/%y %H:%M:%S ",
        "[%Y-%m-%d %H:%M:%S] ",
        "%s ",
        "%m/%d/%Y %H:%M  ",  # fc -lf
        "%d.%m.%Y %H:%M  ",  # fc -lE
        "%Y-%m-%d %H:%M  0:02  ",  # fc -liD
        "%Y-%m-%dT%H:%M:%S%z: ",
        "%Y%m%d %H%M%S - ",
        "%a %d %b %Y %I:%M:%S %p UTC ",
        "%a %b %d %H:%M:%S %Y | ",
    ],
)
def test_a_listed_time_is_no_part_of_its_command(read, pattern, number):
    stream = read(listed(pattern, number), "my_history")
    assert names(stream) == LISTED
    assert [time // 60 - T // 60 for time in seconds(stream)] == [0, 1, 3]


def test_a_listed_time_with_no_year_is_dropped(read):
    stream = read(listed("%b %d %H:%M:%S "), "my_history")
    assert (names(stream), stream.clock) == (LISTED, "none")


def test_a_listed_time_in_doubt_is_refused_with_a_way_to_keep_it(read):
    ambiguous = listed("%m/03/%Y %H:%M:%S ")
    _, month_first = ways_out(refusal(read, ambiguous, "history"))
    assert seconds(read(ambiguous, "history", **month_first))[0] == T - 10 * 86_400
    unusual = listed("ann@%Y-%m-%d %H:%M:%S ")
    assert "--time-format" in refusal(read, unusual, "history")
    stream = read(unusual, "history", time_format="ann@%F %T ", time_zone="Asia/Tokyo")
    assert (names(stream), seconds(stream)[0]) == (LISTED, T - 9 * 3600)


def test_powershell_continues_a_line_after_a_backtick(read):
    content = "cd a\r\nif ($x) {`\r\n  ls`\r\n}\r\ncd a\r\n"
    for stream in read(content, "ConsoleHost_history.txt"), read(content, format="powershell"):
        assert names(stream) == [["cd a", "if ($x) {\n  ls\n}", "cd a"]]
        assert stream.lines.tolist() == [0, 1, 2, 5]
    assert len(read("echo `date`\nls\n", ".bash_history")) == 2
