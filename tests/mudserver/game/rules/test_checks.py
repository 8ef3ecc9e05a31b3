import pytest

from mudserver.catalog import load_world
from mudserver.common.errors import UserError
from tests.support import ROOT

MANUAL = (ROOT / "docs" / "writing-rules.md").read_text("utf-8")
CELLAR = MANUAL.split("```toml\n")[1].split("```")[0]


def test_the_manuals_first_world_is_short():
    assert len(CELLAR.splitlines()) < 40


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("?x, locked Hall", "?x, lokced Hall", "nothing makes lokced true. Did you mean locked?"),
        (
            "?x, locked Hall north",
            "?x, locked Hall",
            "locked has 2 arguments elsewhere, but 1 here",
        ),
        ("unless locked Hall", "unless locked Halll", "there is no Halll. Did you mean Hall?"),
        ("way north Vault", "way north Vualt", "there is no Vualt. Did you mean Vault?"),
        ("?x, - locked Hall", "?x, - locked ?room", "no condition says what ?room is"),
        ("when lever ?x,", "when lever ?x, ?n > 3,", "?n is compared"),
        ("when lever ?x,", "when lever ?x, ?x > 3*2,", "only numbers have an order"),
        ("when lever ?x,", "when exit ?x,", "exit is only sensed"),
        ("when lever ?x,", "when lever ?x+1,", "name it, as in"),
        ("when lever ?x,", "when lever ?x-ray,", "neither a variable"),
        ("when lever ?x,", "when ?x lever,", "must begin with a name"),
        ("north   then pull", "north   pull", "has no `then`"),
        ("after 30 s", "after 0 s", "a delay is from 0.1"),
        ("after 30 s", "after $long s", "there is no setting long"),
        ("north   then, after 30 s:", "north   given pul ?x   then", "Did you mean pull?"),
        ("carrying SELF crown", "carying SELF crown", "Did you mean carrying?"),
        ("location SELF Hall", "location ?me Hall", "a fact cannot have a variable"),
        ('["rooms"]', '["room"]', "there is no room to include. Did you mean rooms?"),
        ('["rooms"]', '["../world.toml"]', "in the same folder"),
        ('title = "rusty', 'titel = "rusty', "unknown key 'titel'. Did you mean title?"),
        ('title = "rusty lever"', "title = 5", "title: expected text"),
        ("welcome =", 'senses = "see ?x when lever ?y"\nwelcome =', "what ?x is"),
        ("welcome =", 'senses = "hear ?x when lever ?x"\nwelcome =', "a sense reads"),
        ("welcome =", 'hidden = ["levr"]\nwelcome =', "Did you mean lever?"),
        ("welcome =", "settings = { speed = 2 }\nwelcome =", "nothing uses the setting $speed"),
        ("welcome =", 'commands = { "pul lever" = {} }\nwelcome =', "Did you mean pull?"),
        ("welcome =", 'commands = { "pull way" = {} }\nwelcome =', "sense way"),
        ("welcome =", 'descriptions = { "lever ?x" = "?y" }\nwelcome =', "the prose has ?y"),
    ],
)
def test_a_mistake_is_named_by_its_line(tmp_path, old, new, message):
    assert CELLAR.count(old) == 1
    (path := tmp_path / "cellar.toml").write_text(CELLAR.replace(old, new))
    with pytest.raises(UserError) as raised:
        load_world(path)
    number = CELLAR[: CELLAR.index(old)].count("\n") + 1
    assert str(raised.value).startswith(f"{path}:{number}: ")
    assert message in str(raised.value)


def test_a_part_of_ones_own_is_included_and_counts_in_the_hash(tmp_path):
    (path := tmp_path / "cellar.toml").write_text(CELLAR.replace('"rooms"', '"rooms", "fun.toml"'))
    hashes = set()
    for verb in "dance", "sing":
        (tmp_path / "fun.toml").write_text(
            f'rules = "$fun then $fun SELF"\nsettings.fun = "{verb}"'
        )
        world = load_world(path)
        assert verb in world.new_game(1).verbs()
        hashes.add(world.header.world_hash)
    assert len(hashes) == 2
    assert "hop" in load_world(path, ["fun=hop"]).new_game(1).verbs()
    (tmp_path / "fun.toml").write_text('rules = "dance then"')
    with pytest.raises(UserError, match=r"cellar.toml:4: in fun.toml, at `dance then`"):
        load_world(path)
