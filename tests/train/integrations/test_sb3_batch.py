import pickle

import gymnasium as gym
import numpy as np
import pytest
from sb3_contrib.common.maskable.utils import get_action_masks, is_masking_supported
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.vec_env import DummyVecEnv

from env.support import assert_same
from spite_env import ENCODINGS, Game, InputError
from spite_train import make_sb3_vec_env


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_it_agrees_with_dummy_vec_env(encoding):
    options = {"rules": "malice,payoff_size=4", "max_actions": 50, "progress_reward": 0.25}
    options["encoding"] = encoding
    ours = make_sb3_vec_env(4, **options)
    theirs = DummyVecEnv([lambda: Monitor(gym.make("SpiteMalice-v0", **options))] * 4)
    theirs._seeds = list(ours.seed(7))
    np.testing.assert_equal(ours.reset(), theirs.reset())
    endings = set()
    for _ in range(300):
        masks = get_action_masks(ours)
        np.testing.assert_array_equal(masks, get_action_masks(theirs))
        (*arrays, infos), (*expected, their_infos) = (
            e.step(masks.argmax(1)) for e in (ours, theirs)
        )
        np.testing.assert_equal(arrays, expected)
        assert [each.dtype for each in arrays[1:]] == [each.dtype for each in expected[1:]]
        assert_same(arrays[0], expected[0])
        assert_same(ours.env_method("state"), theirs.env_method("state"))
        for these, those in (infos, their_infos), (ours.reset_infos, theirs.reset_infos):
            np.testing.assert_equal(*([i["action_mask"] for i in each] for each in (these, those)))
        for row in np.flatnonzero(arrays[2]):
            info, other = infos[row], their_infos[row]
            for key in "terminal_observation", "TimeLimit.truncated", "outcome":
                np.testing.assert_equal(info[key], other[key])
            assert info["episode"] | {"t": 0} == other["episode"] | {"t": 0}
            endings.add((info["outcome"], info["is_success"], info["TimeLimit.truncated"]))
    assert endings >= {(1, True, False), (-1, False, False), (0, False, True)}


def test_neighbouring_seeds_share_no_deals():
    first, again, second = (make_sb3_vec_env(64, seed=seed).reset() for seed in (1, 1, 2))
    np.testing.assert_array_equal(first, again)
    assert len(np.unique(np.concatenate([first, second]), axis=0)) == 128


def test_a_copy_plays_on_identically():
    envs = make_sb3_vec_env(3, seed=0, opponent="random")
    envs.reset()
    twin = pickle.loads(pickle.dumps(envs))
    for _ in range(20):
        actions = envs.action_masks().argmax(1)
        np.testing.assert_array_equal(envs.step(actions)[0], twin.step(actions)[0])


def test_attributes_methods_options_and_pictures():
    envs, game = make_sb3_vec_env(2, seed=0, render_mode="rgb_array"), Game(seed=5)
    assert is_masking_supported(envs)
    assert not envs.has_attr("nothing")
    envs.set_options([{}, {"position": game.position()}])
    np.testing.assert_array_equal(envs.reset()[1], game.observe(game.to_move))
    np.testing.assert_array_equal(envs.env_method("action_masks", indices=1), [game.action_mask()])
    assert envs.render().ndim == 3
    with pytest.raises(InputError, match="share"):
        envs.env_method("set_opponent", "random", indices=0)
    with pytest.raises(InputError, match="set_opponent"):
        envs.set_attr("opponent", "random")


def test_bad_steps_are_refused_and_illegal_ones_forfeit():
    envs = make_sb3_vec_env(2, seed=0)
    with pytest.raises(InputError, match="reset"):
        envs.step(np.zeros(2, int))
    envs.reset()
    for actions in [0], [0.0, 1.0], [0, 142]:
        with pytest.raises(InputError):
            envs.step(actions)
    with pytest.warns(UserWarning, match="forfeits"):
        _, rewards, dones, infos = envs.step(envs.action_masks().argmin(1))
    assert (rewards.tolist(), dones.all(), infos[0]["illegal_action"]) == ([-1, -1], True, True)
