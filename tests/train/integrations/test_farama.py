"""The wrappers of Gymnasium and PettingZoo."""

import gymnasium as gym
import numpy as np
import pettingzoo
import pytest
from pettingzoo.utils.conversions import turn_based_aec_to_parallel

import spite_env
from train.integrations import checks


def first_legal(observation, action_mask):
    return action_mask.argmax()


def test_episode_statistics_of_one_game():
    env = gym.wrappers.RecordEpisodeStatistics(gym.make("SpiteMalice-v0", **checks.SHORT_GAMES))
    results = []
    for seed in range(20):
        observation, info = env.reset(seed=seed)
        while "episode" not in info:
            observation, _, _, _, info = env.step(first_legal(observation, info["action_mask"]))
        results.append(checks.result_in(observation))
    checks.assert_paid(env.return_queue, results)


@pytest.mark.slow
@pytest.mark.parametrize("mode", ["vector_entry_point", "async"])
def test_episode_statistics_of_many_games(mode):
    options = {"vector_kwargs": {"context": "spawn"}} if mode == "async" else {}
    envs = gym.make_vec("SpiteMalice-v0", 2, mode, **options, **checks.SHORT_GAMES)
    envs = gym.wrappers.vector.RecordEpisodeStatistics(envs)
    _, infos = envs.reset(seed=0)
    results = []
    while len(results) < 20:
        observations, _, ended, _, infos = envs.step(infos["action_mask"].argmax(axis=1))
        results += map(checks.result_in, observations[ended])
    envs.close()
    checks.assert_paid(envs.return_queue, results)


def test_the_parallel_api_pays_both_players():
    example = checks.load_example("pettingzoo_wrappers")
    env = turn_based_aec_to_parallel(example["make_env"](**checks.SHORT_GAMES))
    returns, results = [], []
    for paid in example["play"](env, first_legal, steps=400):
        returns += paid.values()
        results += [checks.result_in(env.unwrapped.game.observe(seat)) for seat in (0, 1)]
    checks.assert_paid(returns, results)


@pytest.mark.skipif(not hasattr(pettingzoo, "register"), reason="this PettingZoo has no registry")
def test_the_registry_passes_keywords_on():
    env = pettingzoo.make("aec", "SpiteMalice-v0", rules="malice")
    env.reset(seed=1)
    assert env.unwrapped.game.position() == spite_env.Game(rules="malice", seed=1).position()


def test_pettingzoo_example(capsys):
    assert "player_1" in checks.run_example(capsys, "pettingzoo_wrappers", "--steps", 600)


@pytest.mark.slow
def test_gymnasium_example_films_a_game(capsys, tmp_path, monkeypatch):
    moviepy = pytest.importorskip("moviepy")
    monkeypatch.chdir(tmp_path)
    assert "1.0" in checks.run_example(capsys, "gymnasium_wrappers", "--steps", 600)
    (video,) = tmp_path.rglob("*.mp4")
    with moviepy.VideoFileClip(str(video)) as clip:
        first, *_, last = clip.iter_frames()
    assert np.abs(first.astype(int) - last).max() > 100
