import re

from hypothesis import given
from hypothesis import strategies as st

from mudserver.game.prose import Line, line
from mudserver.net.terminal import render

spans = st.tuples(st.sampled_from(["plain", "danger", "speech"]), st.text("ab c\n", max_size=60))


def rows(text, width, **options):
    return render(line(text, **options), width, False).decode().split("\r\n")


@given(st.lists(spans, max_size=4), st.integers(20, 40))
def test_rows_fit_and_lose_nothing_and_colour_changes_no_text(spans, width):
    paragraph = Line(tuple(spans))
    bare = render(paragraph, width, False).decode()
    assert all(len(row) <= width for row in bare.split("\r\n"))
    assert "".join(bare.split()) == "".join(str(paragraph).split())
    assert re.sub(r"\x1b\[.*?m", "", render(paragraph, width, True).decode()) == bare


def test_rows_break_between_words():
    assert rows("one two three four", 9) == ["one two", "three", "four"]


def test_wide_characters_take_two_columns():
    assert rows("你好" * 4, 10) == ["你好你好你", "好你好"]


def test_a_drawing_is_not_wrapped():
    assert rows("[a]---- ----[b]", 9, wraps=False) == ["[a]---- ----[b]"]


def test_a_table_row_wraps_under_its_second_column():
    row = Line((("exit", "go   "), ("plain", "Walk to the next room.")), indent=5)
    assert render(row, 20, False) == b"go   Walk to the\r\n     next room."


def test_colour_sets_off_a_command_in_place_of_backticks_but_not_in_speech():
    assert render(line("Type `help`."), 40, True) == b"Type \x1b[1;4mhelp\x1b[0m."
    assert render(line("Type `help`."), 40, False) == b"Type `help`."
    assert b"`help`" in render(line("Type `help`.", "speech"), 40, True)
