import copy
import pickle
import subprocess
import sys

import gymnasium
import pytest
from gymnasium.utils.env_checker import check_env, data_equivalence
from gymnasium.wrappers import FlattenObservation, FrameStackObservation

from mudserver.building.generator import as_toml, generate
from mudserver.common.errors import UserError
from mudserver.percepts import Header, read_log, without_serial
from wanderer.gym import GameEnv
from wanderer.simulate import simulate
from wanderer.vector import REMEMBERED, Numbering

pytestmark = pytest.mark.filterwarnings("error")
both = pytest.mark.parametrize("name", ["wanderer.gym:Paperville-v0", "wanderer.gym:Wumpus-v0"])


def walk(env, steps, seed=0):
    """Take actions at random, begin again as episodes end, and return all that comes back."""
    env.action_space.seed(seed)
    results = []
    for _ in range(steps):
        results.append(env.step(env.action_space.sample()))
        if results[-1][2]:
            results.append(env.reset())
    return results


@both
@pytest.mark.parametrize("observation", ["dict", "vector"])
def test_check_env_passes(name, observation):
    check_env(gymnasium.make(name, observation=observation).unwrapped)


@pytest.mark.parametrize(
    ("world", "settings"),
    [
        ("paperville", ["wander=60", "stamina=20"]),
        ("wumpus", ["arrows=2", "gold=3"]),
        ("locks", []),
    ],
)
def test_the_bits_are_the_open_sensations_by_kind(tmp_path, world, settings):
    if world == "locks":
        (world := tmp_path / "locks.toml").write_text(as_toml(generate(12, seed=1, locks=2)))
    plain, numeric = (GameEnv(world, settings=settings, observation=o) for o in ("dict", "vector"))
    plain.action_space.seed(1)
    over, seen = True, set()
    for step in range(6000):
        if over:
            observation, bits, opened = (
                plain.reset(seed=step)[0],
                numeric.reset(seed=step)[0],
                set(),
            )
        for percept in observation["percepts"]:
            if percept.kind in "+-":
                opened ^= {(percept.name, *percept.args)}
        lit = {numeric.sensations[place] for place in bits.nonzero()[0]}
        lit -= {*numeric.world.plan.achievements()}
        assert lit == {" ".join(map(without_serial, words)) for words in opened}
        assert data_equivalence(numeric.action_masks(), observation["action_mask"])
        seen |= lit
        action = plain.action_space.sample(plain.action_masks())
        (observation, *results), (bits, *same) = plain.step(action), numeric.step(action)
        assert results == same
        over = results[1]
    assert len(seen) > 20


def test_the_bits_show_all_that_the_score_has_counted():
    env, points = GameEnv(observation="vector"), {"visited": 1, "slain": 10, "offered": 25}
    header, *log = (it for its in simulate(seed=1, policy="hunter", duration=500) for it in its)
    for seed in 2, 1:  # the first episode must leave nothing behind
        (bits, _), score = env.reset(seed=seed), 1
        for percept in log:
            if (
                percept.kind == "A"
                and percept.args[0] == header.player
                and percept.name != "strike"
            ):
                words = map(without_serial, percept.args[1:])
                bits, reward, *_ = env.step(" ".join([percept.name, *words]))
                deeds = [env.sensations[at].split()[0] for at in bits.nonzero()[0]]
                assert (score := score + reward) == sum(points.get(it, 0) for it in deeds)
    assert {*points} <= {*deeds}


@pytest.mark.parametrize("policy", ["hunter", "brawler"])
def test_every_sensation_of_a_busy_bot_has_a_bit(policy):
    log = simulate(seed=1, policy=policy, duration=10_000, settings=["wander=60", "health=15"])
    opened = {str(p)[2:] for batch in log for p in batch if getattr(p, "kind", "") == "+"}
    kinds = {" ".join(map(without_serial, sensation.split())) for sensation in opened}
    assert len(kinds) > 150
    assert kinds <= set(GameEnv(observation="vector").sensations)


@both
def test_the_usual_wrappers_take_the_bits(name):
    env = gymnasium.make(name, observation="vector")
    stacked = FlattenObservation(FrameStackObservation(FlattenObservation(env), 2))
    first, _ = stacked.reset(seed=1)
    second = stacked.step(0)[0]
    assert second in stacked.observation_space
    before, after = second.reshape(2, -1).tolist()
    assert first.tolist() == before * 2 != before + after
    assert stacked.get_wrapper_attr("action_masks")().shape == (env.action_space.n,)


def test_what_an_agent_is_given_is_its_own():
    env = GameEnv("wumpus", settings=["roam=0"], observation="vector")
    bits, mask = env.reset(seed=1)[0], env.action_masks()
    kept = bits.copy(), mask.copy()
    bits[:] = mask[:] = 0
    assert data_equivalence((env.action_masks(), env.step("sit")[0]), kept[::-1])


def test_a_numbering_remembers_only_so_much():
    numbering = Numbering(["look", "get sword"])
    assert {numbering[f"get sword{serial}"] for serial in range(3 * REMEMBERED)} == {1}
    assert len(numbering) <= REMEMBERED


def test_an_observation_that_cannot_be_given_is_refused(monkeypatch):
    with pytest.raises(UserError, match="dict or vector"):
        GameEnv(observation="bits")
    monkeypatch.setattr("wanderer.vector.MAX_BITS", 200)
    with pytest.raises(UserError, match="over 200 bits"):
        GameEnv(observation="vector")


@both
@pytest.mark.parametrize("mode", ["sync", "async", "spawn"])
def test_a_vector_gives_what_its_environments_give_alone(name, mode):
    options = {"vectorization_mode": "sync" if mode == "sync" else "async"}
    if mode == "spawn":
        options["vector_kwargs"] = {"context": "spawn"}
    vector, alone = gymnasium.make_vec(name, 2, **options), gymnasium.make(name)
    try:
        batches = [vector.reset(seed=[3, 4])[0]]
        batches += [vector.step([action, action])[0] for action in (0, 1, 2)]
    finally:
        vector.close()
    assert batches[-1] in vector.observation_space
    singles = [alone.reset(seed=4)[0], *(alone.step(action)[0] for action in (0, 1, 2))]
    for batch, single in zip(batches, singles, strict=True):
        assert data_equivalence({key: batch[key][1] for key in single}, single)


@both
def test_the_mask_and_the_actions_agree_and_none_fails(name):
    env = gymnasium.make(name).unwrapped
    observation, _ = env.reset(seed=1)
    env.action_space.seed(1)
    for _ in range(2000):
        assert observation in env.observation_space
        allowed = [env.commands[place] for place in observation["action_mask"].nonzero()[0]]
        assert set(allowed) == set(map(without_serial, observation["actions"]))
        action = env.action_space.sample(observation["action_mask"])
        observation, _, terminated, _, _ = env.step(action)
        refused = [p for p in observation["percepts"] if p.name == "fail" and p.args[1] != "flee"]
        assert not refused, env.commands[action]
        if terminated:
            observation, _ = env.reset()


@both
@pytest.mark.parametrize("observation", ["dict", "vector"])
def test_copies_go_on_alike_and_apart(name, observation):
    env = gymnasium.make(name, observation=observation)
    env.reset(seed=2)
    walk(env, 30)
    first, *others = (
        walk(each, 60, seed=1)
        for each in (copy.deepcopy(env), pickle.loads(pickle.dumps(env)), env)
    )
    assert all(data_equivalence(tuple(first), tuple(other)) for other in others)


@pytest.mark.parametrize("world", ["paperville", "wumpus"])
def test_a_seed_gives_the_game_that_the_simulator_plays(world):
    percepts = GameEnv(world).reset(seed=9)[0]["percepts"]
    _, *simulated = next(simulate(world, seed=9, percepts=len(percepts)))
    assert list(percepts) == simulated


def test_an_episode_ends_with_nothing_of_the_next():
    env = GameEnv("wumpus", render_mode="ansi")
    env.reset(seed=1)
    drawn = env.render()
    observation, reward, terminated, truncated, _ = env.step("climb")
    assert list(map(str, observation["percepts"])) == ["A climb spock86", "E climb spock86"]
    assert "Cave 2" not in observation["text"]
    assert (observation["actions"], reward, terminated, truncated) == ((), -1, True, False)
    assert env.render() == drawn
    with pytest.raises(gymnasium.error.ResetNeeded):
        env.step("sit")


def test_asking_for_images_as_make_vec_env_does_only_warns():
    with pytest.warns(UserWarning, match="rgb_array"):
        env = gymnasium.make("wanderer.gym:Wumpus-v0", render_mode="rgb_array")
    env.reset(seed=1)
    assert (env.render_mode, env.render()) == (None, None)


def test_text_can_be_typed_and_read_or_turned_off():
    env, quiet = GameEnv(), GameEnv(text=False)
    env.reset(seed=1), quiet.reset(seed=1)
    read, unread = env.step("get sword")[0], quiet.step("get sword")[0]
    assert "sword" in read["text"]
    assert (unread["text"], unread["percepts"]) == ("", read["percepts"])


@pytest.mark.parametrize("ending", ["jsonl", "jsonl.gz"])
def test_the_log_holds_what_the_agent_got_and_nothing_of_a_copy(tmp_path, ending):
    path = tmp_path / f"play.{ending}"
    env = GameEnv("wumpus", record=path)
    results = [env.reset(seed=1), *walk(env, 500)]
    walk(copy.deepcopy(env), 20)
    env.close()
    log = list(read_log(path))
    assert [e for e in log if not isinstance(e, Header)] == [
        percept for result in results for percept in result[0]["percepts"]
    ]
    seeds = {e.seed for e in log if isinstance(e, Header)}
    assert len(seeds) == sum(len(result) == 2 for result in results) > 3
    with pytest.raises(UserError, match="exists"):
        GameEnv("wumpus", record=path).reset()


def test_each_environment_of_a_vector_records_its_own_file_in_a_folder(tmp_path):
    vector = gymnasium.make_vec("wanderer.gym:Wumpus-v0", 2, "async", record=tmp_path)
    vector.reset(seed=5)
    vector.close()
    assert sorted(next(read_log(path)).seed for path in tmp_path.iterdir()) == [5, 6]


@pytest.mark.parametrize("action", [-1, 11, 1.0, None])
def test_an_action_that_is_none_is_refused(action):
    env = GameEnv("wumpus")
    env.reset()
    with pytest.raises(UserError, match="from 0 to 10"):
        env.step(action)


def test_a_missing_extra_is_named():
    code = "import sys; sys.modules['gymnasium'] = None; import wanderer.gym"
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert 'pip install "paperville[gym]"' in done.stderr.splitlines()[-1]
