import pytest

from mudserver.catalog import built_in_worlds, load_world
from mudserver.common.errors import UserError
from wanderer import simulate

WORLD = """format = 1
game = "wumpus"
name = "cave"
"""


@pytest.mark.parametrize("world", built_in_worlds())
def test_each_of_our_worlds_suggests_aims_which_no_bot_takes_for_its_own(world):
    header, *_ = next(simulate(world, seed=1, percepts=1))
    assert header.world_want
    assert header.world_avoid
    assert not (header.want or header.avoid)


def test_a_file_names_its_own_and_keeps_its_hash(tmp_path):
    (path := tmp_path / "cave.toml").write_text(WORLD)
    plain = load_world(path).header
    path.write_text(WORLD + 'aims = { want = ["E kill SELF"] }')
    header = load_world(path).header
    assert (header.world_want, header.world_avoid) == (("E kill SELF",), ())
    assert header.world_hash == plain.world_hash
    assert load_world(path, ["size=5"]).header.world_want == header.world_want


def test_a_bad_pattern_is_reported_with_its_line(tmp_path):
    (path := tmp_path / "cave.toml").write_text(WORLD + 'aims = { avoid = ["die"] }')
    with pytest.raises(UserError, match=r"cave.toml:4: aims: 'die' must begin with A, E"):
        load_world(path)
