"""Each environment in each encoding, and the full state."""

import copy
import warnings

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from pettingzoo.test import api_test, seed_test

import spite_env
from env.engine.plain_rules import rank
from env.support import ID, SLOT_ENCODINGS, assert_same, game_after, make, random_actions
from spite_env import ENCODINGS, Game, GameBatch, InputError, ReplaceIllegalActions
from spite_env.encodings import state_layout
from spite_env.encodings.observations import each_part, pick

SHORT = "malice,payoff_size=3"
MAKERS = [make, spite_env.env, lambda **k: gym.make_vec(ID, 2, **k), lambda **k: GameBatch(2, **k)]
each_encoding = pytest.mark.parametrize("encoding", SLOT_ENCODINGS)


@each_encoding
@pytest.mark.filterwarnings("error", "ignore:.*forfeits the game")
def test_the_libraries_checks(encoding):
    check_env(make(encoding=encoding, rules="malice"))
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Observation (is not a NumPy|space for each agent)")
        api_test(spite_env.env(encoding=encoding), num_cycles=300)
    seed_test(lambda: spite_env.env(encoding=encoding), num_cycles=100)
    checker = pytest.importorskip("stable_baselines3.common.env_checker")
    warnings.filterwarnings("ignore", "Your observation moves has an unconventional shape")
    checker.check_env(make(encoding=encoding))


@each_encoding
def test_a_slot_plays_its_action_for_one_learner(encoding):
    env, plain, rng = (
        make(encoding=encoding, rules=SHORT),
        make(rules=SHORT),
        np.random.default_rng(0),
    )
    for seed in range(4):
        (observation, info), _ = env.reset(seed=seed), plain.reset(seed=seed)
        while "outcome" not in info:
            assert_same((observation, env.action_masks()), env.encoding.encode(env.game))
            slot = rng.choice(np.flatnonzero(info["action_mask"]))
            expected = plain.step(env.encoding.actions(env.game)[slot])
            observation, *outcome, info = env.step(slot)
            assert tuple(outcome) == expected[1:4]
        assert info["action_mask"].all() and env.episode() == plain.episode()


@each_encoding
def test_a_slot_plays_its_action_for_two_players(encoding):
    batch = GameBatch(3, seed=[0, 1, 2], rules=SHORT, encoding=encoding, record=True)
    env, game = spite_env.env(rules=SHORT, encoding=encoding), Game(SHORT, seed=1)
    env.reset(seed=1)
    rng, out = np.random.default_rng(0), batch.observe()
    while not game.is_over:
        expected, masks = ENCODINGS[encoding].encode(game), batch.action_mask()
        seen = env.last()[0]
        assert_same((seen["observation"], seen["action_mask"].astype(bool)), expected)
        assert batch.observe(out=out) is out
        assert_same((pick(out, 1), masks[1]), expected)
        slots = random_actions(masks, rng)
        game.step(ENCODINGS[encoding].actions(game)[slots[1]])
        batch.step(slots), env.step(slots[1])
    assert batch.episode(1) == env.episode() == game.episode()
    assert not batch.action_mask()[1].any()


@each_encoding
@pytest.mark.filterwarnings("ignore:action .* is illegal")
@pytest.mark.parametrize("mode", ["NextStep", "SameStep"])
def test_the_vector_environment_agrees_with_the_reference(encoding, mode):
    options = {"encoding": encoding, "rules": SHORT, "max_actions": 70, "progress_reward": 0.1}
    native = gym.make_vec(ID, 4, autoreset_mode=mode, **options)
    reference = gym.make_vec(ID, 4, "sync", {"autoreset_mode": mode}, **options)
    assert native.observation_space == reference.observation_space
    rng, endings, result = np.random.default_rng(0), 0, native.reset(seed=[5, 6, 7, 8])
    assert_same(result, reference.reset(seed=[5, 6, 7, 8]))
    for step in range(250):
        masks = result[-1]["action_mask"]
        assert_same(native.action_masks(), masks.astype(bool))
        assert_same(native.call("state"), reference.call("state"))
        actions = random_actions(masks, rng)
        actions[0] = masks[0].argmin() if step % 70 == 0 else actions[0]
        native = copy.deepcopy(native) if step == 100 else native
        result = native.step(actions)
        assert_same(result, reference.step(actions))
        endings += np.sum(result[2:4], axis=1)
    assert endings.all()


@each_encoding
def test_threads_and_reused_arrays_change_nothing(encoding):
    def run(**options):
        envs, rng = gym.make_vec(ID, 1500, encoding=encoding, **options), np.random.default_rng(0)
        _, infos = envs.reset(seed=0)
        for _ in range(20):
            observations, *_, infos = envs.step(random_actions(infos["action_mask"], rng))
        return observations, infos

    assert_same(run(threads=2, copy=False), run())


@each_encoding
@pytest.mark.parametrize("maker", range(4))
def test_an_empty_slot_is_an_illegal_action(encoding, maker):
    def started(**options):
        env = MAKERS[maker](encoding=encoding, **options)
        env.reset()
        return env

    last = ENCODINGS[encoding].action_space.n - 1  # No opening fills it.
    as_choice = (lambda slot: np.full(2, slot)) if maker > 1 else int
    env = started(illegal_action="raise")
    before = env.state()
    with pytest.raises(InputError, match=f"action {last} is illegal: .* '{encoding}' is empty"):
        env.step(as_choice(last))
    assert_same(env.state(), before)
    env = started()
    for outside in -1, last + 1:
        with pytest.raises(InputError, match=f"an integer from 0 to {last}, not {outside}"):
            env.step(as_choice(outside))
    with pytest.warns(UserWarning, match="is empty now. It forfeits the game"):
        result = env.step(as_choice(last))
    rewards = list(env.rewards.values()) if result is None else result[maker != 3]
    assert np.min(rewards) == -1


@each_encoding
def test_the_wrapper_replaces_an_empty_slot(encoding):
    env = ReplaceIllegalActions(gym.make(ID, encoding=encoding, illegal_action="raise"))
    mask = env.reset(seed=0)[1]["action_mask"]
    info = env.step(mask.argmin())[-1]
    assert info["action_replaced"] and mask[info["action_played"]]
    with pytest.raises(InputError, match="an action must be"):
        env.step(len(mask))


@pytest.mark.parametrize("maker", MAKERS)
def test_an_unknown_encoding_is_refused_with_the_known_ones(maker):
    for unknown in "move", "", None, 1, ["moves"]:
        with pytest.raises(InputError, match=r"unknown encoding .*tensor, relative, moves"):
            maker(encoding=unknown)
    for known in " Moves", ENCODINGS["moves"]:
        assert maker(encoding=known).encoding is ENCODINGS["moves"]


def test_buffers_for_moves_are_checked():
    batch = GameBatch(2, encoding="moves")
    good = batch.observe()
    for bad in good["table"], {"table": good["table"]}, each_part(np.float64, good):
        with pytest.raises(InputError, match="out must be"):
            batch.observe(out=bad)


@pytest.mark.parametrize("rules", ["standard", SHORT])
@pytest.mark.parametrize("steps", [0, 9, 20])
def test_the_state_adds_both_hands_and_the_coming_cards(rules, steps):
    game, env = game_after(steps, rules), spite_env.env(rules=rules)
    position, seat = game.position(), game.to_move
    env.reset(0, {"position": position})
    state, at = env.state(), {name: each.at for name, each in state_layout(2).features().items()}

    def ranks(name, count):
        rows = state[at[name]].reshape(-1, count, 13)
        return [[row.argmax() + 1 for row in pile if row.any()] for pile in rows]

    assert state in env.state_space and state[at["seat"]] == seat
    assert_same(state[:601], game.observe(seat))
    assert_same(state[601:627], game.observe(1 - seat)[:26])
    piles = [position["players"][seat ^ side]["payoff"][::-1][1:6] for side in (0, 1)]
    assert ranks("coming_payoff", 5) == [list(map(rank, pile)) for pile in piles]
    assert ranks("coming_stock", 10) == [list(map(rank, position["stock"][::-1][:10]))]


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_every_environment_gives_the_same_state(encoding):
    single, both, vector, _ = envs = [maker(encoding=encoding) for maker in MAKERS]
    for env in envs[:3]:
        with pytest.raises(InputError, match="call reset"):
            env.state()
    for env in envs[:3]:
        env.reset(seed=1, options={"position": Game(seed=1).position()})
    batch = GameBatch(2, seed=[1, 1], encoding=encoding)
    assert_same([single.state(), *vector.state(), *batch.state()], [both.state()] * 5)
    assert vector.state() in vector.state_space
    assert single.state_space == both.state_space == vector.single_state_space == batch.state_space


def test_a_learners_state_stays_on_its_side_to_the_end():
    env = make(rules=SHORT)
    _, info = env.reset(seed=0)
    while "outcome" not in info:
        observation, *_, info = env.step(np.flatnonzero(info["action_mask"])[-1])
    assert env.game.to_move != env.seat
    assert_same(env.state()[:601], observation)


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_each_seat_has_spaces_of_its_own_to_seed(encoding):
    env = spite_env.env(encoding=encoding)
    for space_of in env.action_space, env.observation_space:
        assert space_of("player_0") is not space_of("player_1")
