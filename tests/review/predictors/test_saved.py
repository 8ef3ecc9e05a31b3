import json
from enum import Enum
from itertools import islice
from random import Random
from zipfile import ZipFile, ZipInfo

import numba
import numpy as np
import pytest
from numpy.lib.recfunctions import structured_to_unstructured

import review
from mudserver.common.errors import UserError
from mudserver.percepts import Header, Percept
from review.core.stream import Stream
from review.predictors.archive import CHECKSUM, checksum
from review.predictors.hybrid import groups
from review.predictors.specs import MODELS
from tests.support import percept, run, write_log

each_model = pytest.mark.parametrize("name", MODELS)


def episode(seed, visits):
    """Return visits to rooms with monsters. Of `Random`, only `random` is the same everywhere."""
    draw, t, percepts = Random(seed).random, 0.0, []
    for _ in range(visits):
        room, monster = f"Room{int(draw() * 3)}", f"goblin{int(draw() * 4) + seed}"
        act = "attack" if draw() < 0.7 else "look"
        for text in (
            *(f"+ place {room}", f"+ goblin {monster}", f"A {act} spock86 {monster}"),
            *(f"E {act} spock86 {monster}", f"- goblin {monster}", f"- place {room}"),
        ):
            t += text.startswith("A") * int(draw() * 5)
            percepts.append(percept(text, t))
    return percepts


def stream(visits):
    return Stream.of([Header(1, "spock86"), *episode(1, visits), Header(1), *episode(2, visits)])


def rest(model, remainder):
    outcomes, novel = model.replay(remainder)
    return np.column_stack((structured_to_unstructured(outcomes[:, 0]), novel))


@each_model
@pytest.mark.parametrize("cut", [0, 100, 4500])
def test_saving_loading_and_continuing_equals_one_unbroken_run(tmp_path, name, cut):
    whole = stream(400)
    unbroken = review.predictor(name)
    unbroken.replay(whole[:cut])
    unbroken.sense(percept("+ unlearned"))
    review.save(unbroken, tmp_path / "kept")
    loaded = review.load(tmp_path / "kept")
    assert (loaded.predict(), loaded.states) == (unbroken.predict(), unbroken.states)
    assert np.array_equal(rest(loaded, whole[cut:]), rest(unbroken, whole[cut:]))
    assert (loaded.states, loaded.export()) == (unbroken.states, unbroken.export())


def taught(name):
    model = review.predictor(name)
    model.replay(stream(30)[:250])
    return model


def test_symbols_keep_their_types(tmp_path):
    symbols = ["1", 1, 2.0, False, None, 2**80, float("inf"), b"\xff", "\ud800", (), ("E", "x")]
    symbols += [percept("E x"), (1, (b"", percept("+ a b")))]
    model = review.predictor("vomm:order=0")
    for symbol in [*symbols, np.int64(7)]:
        model.learn(symbol)
    review.save(model, tmp_path / "kept")
    assert repr(review.load(tmp_path / "kept").alphabet) == repr([*symbols, 7])


@pytest.fixture
def kept(tmp_path):
    review.save(taught("vomm"), tmp_path / "kept")
    return tmp_path / "kept"


@pytest.mark.parametrize("symbol", [frozenset(), (1, Enum("Colour", "red").red)])
def test_other_symbols_are_refused_and_the_old_file_stays(kept, symbol):
    model, before = review.load(kept), kept.read_bytes()
    model.learn(symbol)
    with pytest.raises(UserError, match="cannot save the symbol"):
        review.save(model, kept)
    assert (kept.read_bytes(), list(kept.parent.iterdir())) == (before, [kept])


def test_only_a_saved_model_is_overwritten_or_loaded(kept):
    log = write_log(kept.with_name("day.jsonl"), [Percept(0, "E", "x", ())])
    with pytest.raises(UserError, match="is not a saved model"):
        review.save(review.load(kept), log)
    with pytest.raises(UserError, match="is not a saved model"):
        review.load(log)
    review.save(review.predictor("ipam"), kept)
    assert review.load(kept).states == 0


def test_damage_is_refused_or_harmless(kept):
    content, expected, refused = kept.read_bytes(), review.load(kept).predict(), 0
    places = [*range(0, 200, 7), *range(200, len(content), 499), *range(-500, 0, 3)]
    for place in places:
        flipped = bytearray(content)
        flipped[place] ^= 0x10
        for damaged in flipped, content[:place]:
            kept.write_bytes(damaged)
            try:
                assert review.load(kept).predict() == expected
            except UserError as error:
                refused += str(error).startswith(str(kept))
    assert refused > 1.3 * len(places)


def rewrite(path, change=lambda manifest: manifest, seal=True):
    with ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    members["model.json"] = json.dumps(change(json.loads(members["model.json"])))
    with ZipFile(path, "w") as archive:
        old_checksum = members.pop(CHECKSUM, b"")
        for name, content in members.items():
            with archive.open(name, "w") as member:
                member.write(content.encode() if isinstance(content, str) else content)
        archive.writestr(ZipInfo(CHECKSUM), checksum(archive) if seal else old_checksum)


def test_a_file_that_was_edited_and_packed_again_is_refused(kept):
    rewrite(kept, lambda manifest: manifest | {"parameters": {"order": 0}}, seal=False)
    with pytest.raises(UserError, match="changed since it was saved"):
        review.load(kept)


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"paperville_model": 4}, "newer Paperville"),
        ({"model_version": 2}, "newer Paperville"),
        ({"witness": [0.123]}, "does not predict as it did"),
        ({"arrays": {"contexts": ["O", [9]]}}, "holds no numbers"),
        ({"model": "os:getcwd"}, "newer Paperville"),
        ({"model": "lut", "parameters": {}}, "damaged: it lacks"),
        ({"parameters": {"order": -1}}, "damaged"),
        ({"alphabet": [{}]}, "damaged"),
        ({"values": None}, "damaged"),
    ],
)
def test_newer_and_foreign_files_are_refused(kept, fields, message):
    rewrite(kept, lambda manifest: manifest | fields)
    with pytest.raises(UserError, match=message):
        review.load(kept)


def test_a_forged_index_is_refused(kept):
    model = taught("vomm")
    fields = model._dump()
    model._dump = lambda: fields | {"contexts": 10**6 * fields["contexts"]}
    review.save(model, kept)
    with pytest.raises(UserError, match="damaged: a context is out of range"):
        review.load(kept)


def forgeries(value):
    """Yield copies of a field in which whole numbers are far out of range."""
    if isinstance(value, np.ndarray) and value.dtype.kind in "iu":
        extremes = {min(np.iinfo(value.dtype).max, 10**6), max(np.iinfo(value.dtype).min, -(10**6))}
        for wrong in extremes - {0}:
            yield np.where(value != 0, wrong, 0).astype(value.dtype)
    elif type(value) is int:
        yield 10**6
    elif isinstance(value, list | tuple) and value:
        for place in {0, len(value) // 2, len(value) - 1}:
            yield from (
                [*value[:place], new, *value[place + 1 :]] for new in forgeries(value[place])
            )
    elif isinstance(value, dict):
        for key, inner in value.items():
            yield from (value | {key: new} for new in forgeries(inner))


@each_model
def test_whatever_is_forged_is_refused_or_stays_in_bounds(name):
    """CI runs this with numba's bounds checks too. Without them only a crash would show, so it
    takes just a sample of the hybrid's many fields."""
    step = 5 if name == "hybrid" and not numba.config.BOUNDSCHECK else 1
    original, remainder, refused = taught(name), stream(30)[250:], 0
    for fields in islice(forgeries(original._dump()), 0, None, step):
        model = review.predictor(name)
        for symbol in original.alphabet:
            model._intern(symbol)
        model._room = 0
        try:
            model._restore(fields)
        except ValueError:
            refused += 1
            continue
        model._catch_up()
        model.predict()
        model.replay(remainder)
        model.export()
    assert refused


def test_a_hybrid_saved_without_a_group_of_features_goes_on_without_it(tmp_path):
    model = review.predictor("hybrid")
    model._knowledge["in_use"][0, groups.ROLE] = False
    model.replay(stream(30)[:250])
    review.save(model, tmp_path / "kept")
    loaded, remainder = review.load(tmp_path / "kept"), stream(30)[250:]
    assert np.array_equal(rest(loaded, remainder), rest(model, remainder))


def test_the_command_goes_on_from_a_saved_run(tmp_path):
    first, second = episode(1, 50), episode(2, 30)
    one, two = write_log(tmp_path / "1.jsonl", first), write_log(tmp_path / "2.jsonl", second)
    run("review", "run", one, "--model", "vomm:order=2", "--save", tmp_path / "kept")
    done = run("review", "run", two, "--load", tmp_path / "kept", "--json")
    (scores,) = json.loads(done.stdout)["runs"]
    unbroken = review.score_percepts(write_log(tmp_path / "both", first, second), "vomm:order=2")
    assert scores["model"] == "vomm:order=2 from kept"
    assert scores["average_probability"] == pytest.approx(unbroken.probability[300:].mean())


def test_a_model_goes_on_only_with_the_view_that_it_learned_with(tmp_path):
    log, kept = write_log(tmp_path / "1.jsonl", episode(1, 9)), tmp_path / "new/kept"
    message = "learned with --predict percepts --identity kind"
    options = "--identity", "kind", "--out", kept.parent, "--save", kept
    run("review", "run", log, "--model", "vomm", *options)
    for command in ["run"], ["watch", "--once"]:
        assert message in run("review", *command, log, "--load", kept, check=False).stderr
    model = review.load(kept)
    assert review.score(log, model, identity="kind").novel_share[0] == 0
    with pytest.raises(UserError, match=message):
        review.score(log, model, identity="kind", predict="actions", folds=2)
