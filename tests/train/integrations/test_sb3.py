import multiprocessing

import gymnasium as gym
import numpy as np
import pytest

import spite_agents
import spite_env
import spite_train
from train.integrations import checks

pytest.importorskip("sb3_contrib")

from sb3_contrib import MaskablePPO
from stable_baselines3 import DQN, PPO
from stable_baselines3.common.callbacks import BaseCallback, EvalCallback
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.vec_env import SubprocVecEnv

STEPS = 1024


class Results(BaseCallback):
    """Reads each game's result off its last observation."""

    def __init__(self):
        super().__init__()
        self.results, self.ended, self.infos = [], [], []

    def _on_step(self):
        self.ended.append(self.locals["dones"].copy())
        self.infos += self.locals["infos"]
        for row in np.flatnonzero(self.ended[-1]):
            self.results.append(checks.result_in(self.locals["infos"][row]["terminal_observation"]))
        return True


def make_envs(kind):
    if kind == "gym.make":
        return gym.make("SpiteMalice-v0", **checks.SHORT_GAMES)
    if kind == "native":
        return spite_train.make_sb3_vec_env(16, **checks.SHORT_GAMES)
    if kind not in multiprocessing.get_all_start_methods():
        pytest.skip(f"this system cannot {kind}")
    # With the prefix, a process that starts afresh imports the package and so finds the name.
    return make_vec_env(
        "spite_env:SpiteMalice-v0",
        n_envs=2 if kind == "fork" else 1,
        env_kwargs=checks.SHORT_GAMES,
        vec_env_cls=SubprocVecEnv,
        vec_env_kwargs={"start_method": kind},
    )


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["gym.make", "native", "fork", "spawn"])
def test_maskable_ppo_plays_legally_and_is_paid_the_results(kind):
    envs, seen = make_envs(kind), Results()
    horizon = STEPS // getattr(envs, "num_envs", 1)
    model = MaskablePPO("MlpPolicy", envs, n_steps=horizon, batch_size=256, n_epochs=1, seed=0)
    buffer = model.learn(STEPS, seen).rollout_buffer
    envs.close()
    assert np.take_along_axis(buffer.action_masks, buffer.actions.astype(int), -1).all()
    checks.assert_paid(checks.returns_of(buffer.rewards, seen.ended), seen.results)
    checks.assert_evaluates(model)


@pytest.mark.filterwarnings("ignore:.*was trained on the rules")
def test_a_saved_model_plays_as_the_live_one(tmp_path):
    model = MaskablePPO("MlpPolicy", make_envs("native"), n_steps=16, n_epochs=1, seed=0).learn(256)
    model.save(tmp_path / "model")
    agents = model, MaskablePPO.load(tmp_path / "model"), tmp_path / "model.zip"
    results = [
        spite_agents.evaluate(agent, games=20, rules="standard,payoff_size=2") for agent in agents
    ]
    assert len({(result.wins, result.losses) for result in results}) == 1


@pytest.mark.filterwarnings("ignore:.*was trained on the rules")
@pytest.mark.parametrize(
    ("encoding", "policy"), [("relative", "MlpPolicy"), ("moves", "MultiInputPolicy")]
)
def test_a_models_spaces_tell_its_encoding(encoding, policy, tmp_path):
    envs = spite_train.make_sb3_vec_env(8, encoding=encoding, **checks.SHORT_GAMES)
    model = MaskablePPO(policy, envs, n_steps=16, n_epochs=1, seed=0).learn(128)
    model.save(tmp_path / "model")
    agent, game = spite_agents.load_agent(tmp_path / "model.zip"), spite_env.Game(seed=0)
    observation, mask = agent.encoding.encode(game)
    slot, _ = model.predict(observation, action_masks=mask, deterministic=True)
    assert agent.encoding.name == encoding and agent.act(game) == agent.encoding.actions(game)[slot]
    checks.assert_evaluates(agent)
    with pytest.raises(spite_env.InputError, match=f"has the encoding {encoding}, not tensor"):
        spite_agents.load_agent(model, encoding="tensor")


@pytest.mark.parametrize("algorithm", [PPO, DQN])
def test_learners_without_masks_train_behind_the_wrapper(algorithm):
    wrapper, seen = spite_env.ReplaceIllegalActions, Results()
    envs = make_vec_env("SpiteMalice-v0", 8, env_kwargs=checks.SHORT_GAMES, wrapper_class=wrapper)
    if algorithm is PPO:
        model = PPO("MlpPolicy", envs, n_steps=STEPS // 8, n_epochs=1, seed=0).learn(STEPS, seen)
        rewards = model.rollout_buffer.rewards
    else:
        model = DQN("MlpPolicy", envs, buffer_size=STEPS, seed=0).learn(STEPS, seen)
        rewards = model.replay_buffer.rewards
    assert {info["action_replaced"] for info in seen.infos} == {True, False}
    checks.assert_paid(checks.returns_of(rewards, seen.ended), seen.results)
    checks.assert_evaluates(model)


@pytest.mark.parametrize("algorithm", [PPO, DQN])
def test_without_the_wrapper_a_warning_names_it(algorithm):
    options = {"n_steps": 64} if algorithm is PPO else {"buffer_size": 64}
    with pytest.warns(UserWarning, match="spite_env.ReplaceIllegalActions"):
        algorithm("MlpPolicy", gym.make("SpiteMalice-v0"), seed=0, **options).learn(32)


def test_the_warning_also_names_the_callback_that_knows_masks():
    model = MaskablePPO("MlpPolicy", gym.make("SpiteMalice-v0"), n_steps=64, n_epochs=1, seed=0)
    callback = EvalCallback(make_vec_env("SpiteMalice-v0"), eval_freq=64, verbose=0)
    with pytest.warns(UserWarning, match="MaskableEvalCallback"):
        model.learn(64, callback)


@pytest.mark.slow
def test_maskable_example_keeps_the_model_that_its_callback_chose(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    output = checks.run_example(capsys, "sb3_maskable_ppo", "--steps", 8192)
    assert "New best mean reward" in output
    assert (tmp_path / "runs/sb3_maskable_ppo/best_model.zip").is_file()


@pytest.mark.slow
@pytest.mark.parametrize("algorithm", ["ppo", "dqn"])
def test_example_without_masks(algorithm, capsys):
    checks.run_example(capsys, "sb3_without_masks", "--steps", 500, "--algorithm", algorithm)
