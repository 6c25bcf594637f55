"""Where each game's seed comes from."""

import gymnasium as gym
import numpy as np
import pytest

import spite_env
from env.support import ID, assert_same, first_legal, make
from spite_env import Game, GameBatch
from spite_env.engine import generator
from spite_env.play.seeds import derive_seed


def later_seeds(env, seed, count=5):
    env.reset(seed=seed)
    return [(env.reset(), env.game.seed)[1] for _ in range(count)]


def batch_seeds(seed, size=50):
    batch, seeds = GameBatch(size, seed=seed), []
    for _ in range(4):
        seeds.append([batch.game(row).seed for row in range(size)])
        batch.reset()
    return np.array(seeds)


@pytest.mark.parametrize("seed", [0, 1, np.int32(7), 2**64 - 1])
def test_a_reset_deals_the_game_of_its_seed(seed):
    game = Game("malice", seed)
    aec, single = spite_env.env(rules="malice"), make(rules="malice", seat=game.to_move)
    for env in aec, single:
        env.reset(seed=seed)
        assert (env.game.seed, env.game.position()) == (seed, game.position())
    assert GameBatch(1, rules="malice", seed=[seed]).game(0).position() == game.position()


def test_no_seed_means_fresh_entropy():
    assert Game().seed != Game().seed
    assert not set(batch_seeds(None).flat) & set(batch_seeds(None).flat)
    assert later_seeds(make(), None) != later_seeds(make(), None)


def test_later_games_depend_on_the_seed_and_their_number_alone():
    expected = later_seeds(spite_env.env(), 1)
    env = make(opponent="random")
    _, info = env.reset(seed=1)
    for steps, seed in enumerate(expected):
        for _ in range(3 * steps):
            *_, info = env.step(first_legal(None, info["action_mask"]))
        _, info = env.reset()
        assert env.episode().game(0).position() == Game(seed=seed).position()
    assert later_seeds(env, 1) == expected


def test_runs_with_neighbouring_seeds_share_no_deals():
    seeds = [*batch_seeds(1).flat, *batch_seeds(2).flat]
    seeds += later_seeds(make(), 1) + later_seeds(make(), 2)
    assert len(set(seeds)) == len(seeds)


def test_a_rows_games_depend_on_neither_the_size_nor_the_kind_of_batch():
    assert_same(batch_seeds(1, size=3), batch_seeds(1)[:, :3])
    envs = gym.make_vec(ID, 3)
    envs.reset(seed=1)
    assert [envs.game(row).seed for row in range(3)] == batch_seeds(1)[0, :3].tolist()


def test_each_purpose_has_a_stream_of_its_own():
    purposes = range(generator.POOL + 1)
    seeds = {derive_seed(s, p, index) for s in range(10) for p in purposes for index in range(10)}
    assert len(seeds) == 100 * len(purposes)


def test_a_random_seat_is_fair_and_unrelated_to_who_starts():
    env, cases = make(rules="malice"), np.zeros((2, 2))
    for seed in range(800):
        env.reset(seed=seed)
        cases[env.seat, Game("malice", seed).to_move] += 1
    assert (abs(cases - 200) < 45).all()


def test_a_seed_fixes_the_opponents_randomness_which_leaves_the_games_alone():
    episodes = []
    for seed in (1, 1, 2):
        env = make(opponent="random")
        _, info = env.reset(seed=seed)
        while "outcome" not in info:
            *_, info = env.step(first_legal(None, info["action_mask"]))
        episodes.append(env.episode())
        assert episodes[-1].game().position() == env.game.position()
    assert episodes[0] == episodes[1] != episodes[2]
