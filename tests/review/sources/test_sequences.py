import pytest

from tests.review.sources.reading import names, refusal, seconds, ways_out

SPMF = "# two visits\n7 -1 9 8 -1 -2\n\n% and\n8 9 -1 7 -1 7 -1 -2 \n"


@pytest.mark.parametrize(
    "content", ["5 22 5\n\n11\t5 \n", "5,22,5\r\n\r\n11, 5", "5 22 5\n# keys\n11 5\n"]
)
def test_a_line_is_an_episode(read, content):
    stream = read(content, "hdfs_train", format="sequences")
    assert names(stream) == [["5", "22", "5"], ["11", "5"]]
    assert (stream.lines.tolist(), stream.cases) == ([0, 1, 1, 1, 0, 3, 3], ())
    assert seconds(stream) == [1, 2, 3, 1, 2]


@pytest.mark.parametrize("content", ["#tag f(a,b)\n@ann hello", "3 -1 -1\n1 -1 -2\n-2 0 4"])
def test_marks_are_symbols_where_the_file_is_not_spmf(read, content):
    assert names(read(content, format="sequences")) == [it.split() for it in content.split("\n")]


@pytest.mark.parametrize("options", [{"format": "sequences"}, {"format": "spmf"}, {}])
def test_an_itemset_is_one_symbol(read, options):
    assert names(read(SPMF, "visits.spmf", **options)) == [["7", "8 9"], ["8 9", "7", "7"]]


def test_spmf_names_times_and_utilities(read):
    content = "@CONVERTED_FROM_TEXT\n@ITEM=1=log in\n@ITEM=-1=|\n1 -1 2 -1 -2\n-2\n2 1\n"
    assert names(read(content, format="sequences")) == [["log in", "2"], ["2", "log in"]]
    timed = read("<0> 1 -1 <30> 2 -1 -2\n1[5] -1 2[1] -2 SUtility:6", format="sequences")
    assert (names(timed), seconds(timed)) == ([["1", "2"]] * 2, [0, 30, 1, 2])


def test_spmf_saved_as_text_is_pointed_to_its_format(read):
    as_spmf, as_lines = ways_out(refusal(read, SPMF, "visits.txt"))
    assert len(read(SPMF, "visits.txt", **as_spmf)) == 5
    assert len(read(SPMF, "visits.txt", **as_lines)) == 4


def test_spmf_dimensions_are_no_part_of_the_first_itemset(read):
    stream = read("1 * 1 -3 <0> 2 4 -1 <5> 3 -1 -2\n1 2 2 -3 <0> 2 -1 -2\n", "visits.spmf")
    assert (names(stream), seconds(stream)) == ([["2 4", "3"], ["2"]], [0, 5, 0])


def test_one_line_does_not_choose_the_separator_of_all(read):
    by_commas = read("a,b\nb,a,a\na, log out\n", format="sequences")
    assert names(by_commas) == [["a", "b"], ["b", "a", "a"], ["a", "log out"]]
    assert names(read("a b\nb a,a\n", format="sequences")) == [["a", "b"], ["b", "a,a"]]
