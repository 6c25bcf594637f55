"""An SB3 .zip: what it may run, and what it tells of its rules and its observations."""

import base64
import contextlib
import copy
import functools
import io
import json
import sys
import zipfile
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
import torch
from sb3_contrib import QRDQN, MaskablePPO
from stable_baselines3 import A2C, DQN, PPO
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.policies import ActorCriticPolicy
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor
from stable_baselines3.common.vec_env import DummyVecEnv, SubprocVecEnv, VecMonitor, VecNormalize
from torch import nn

from paths import FIXTURES
from spite_agents import evaluate, load_agent
from spite_agents.ppo import ActionFeaturePolicy, from_sb3
from spite_env import GameBatch, InputError, Rules
from spite_train import make_sb3_vec_env

pytestmark = pytest.mark.filterwarnings("ignore:.*ReplaceIllegalActions")

BRIEFLY = {"n_steps": 8, "batch_size": 8, "n_epochs": 1}
STANDARD, MALICE = Rules.parse("standard"), Rules.parse("malice")


@pytest.fixture(autouse=True)
def no_trust(monkeypatch):
    monkeypatch.delenv("SPITE_TRUST_CODE", raising=False)


def envs(encoding="relative", **keywords):
    return make_sb3_vec_env(2, seed=0, encoding=encoding, **keywords)


def assert_same_scores(first, second):
    batch = GameBatch(8, seed=0, encoding=first.encoding)
    question = batch.observe(), batch.action_mask()
    np.testing.assert_equal(first.score(*question), second.score(*question))


def rewrite(name, change):
    with zipfile.ZipFile("model.zip") as archive:
        records = {each: archive.read(each) for each in archive.namelist()}
    with zipfile.ZipFile("model.zip", "w") as archive:
        for each, content in records.items():
            archive.writestr(each, change(content) if each == name else content)


def put_pickle(key, content):
    entry = {":serialized:": base64.b64encode(content).decode()}
    rewrite("data", lambda data: json.dumps(json.loads(data) | {key: entry}))


@pytest.mark.parametrize(
    ("algorithm", "encoding", "keywords"),
    [
        (MaskablePPO, "moves", {"net_arch": {"pi": [8], "vf": []}, "activation_fn": nn.GELU}),
        (PPO, "relative", {"net_arch": (np.int64(8), 4), "share_features_extractor": False}),
        (PPO, "moves", {"activation_fn": nn.PReLU, "optimizer_class": torch.optim.AdamW}),
        (A2C, "tensor", {"activation_fn": nn.LeakyReLU, "ortho_init": False}),
        (DQN, "moves", {"net_arch": [8], "activation_fn": nn.Tanh}),
        (QRDQN, "relative", {"n_quantiles": 3}),
    ],
)
def test_a_stock_policy_is_rebuilt_exactly_without_trust(algorithm, encoding, keywords):
    policy = "MultiInputPolicy" if encoding == "moves" else "MlpPolicy"
    options = {"buffer_size": 8} if algorithm in (DQN, QRDQN) else {}
    model = algorithm(policy, envs(encoding), policy_kwargs=keywords, **options)
    model.save("model")
    assert_same_scores(load_agent("model.zip"), load_agent(model))


def test_the_parts_of_an_observation_keep_the_order_that_the_model_knew():
    env = gym.make("SpiteMalice-v0", encoding="moves")
    env.observation_space = gym.spaces.Dict(list(env.observation_space.items())[::-1])
    model = MaskablePPO("MultiInputPolicy", env)
    model.save("model")
    assert_same_scores(load_agent("model.zip"), load_agent(model))


class Doubling(ActorCriticPolicy):
    def get_distribution(self, observations):
        return super().get_distribution(2 * observations)


class Extractor(BaseFeaturesExtractor):
    def __init__(self, space):
        super().__init__(space, 4)
        self.layer = nn.Linear(space.shape[0], 4)

    def forward(self, observations):
        return self.layer(observations)


@pytest.mark.parametrize(
    ("policy", "keywords"),
    [
        (Doubling, {}),
        ("MlpPolicy", {"activation_fn": lambda: nn.LeakyReLU(0.5)}),
        ("MlpPolicy", {"features_extractor_class": Extractor, "share_features_extractor": False}),
    ],
)
def test_a_policy_with_code_of_its_own_needs_trust(policy, keywords):
    model = PPO(policy, envs(rules="malice"), policy_kwargs=keywords)
    model.save("model")
    with pytest.raises(InputError, match=r"model\.zip holds .* runs its pickles.*--trust-code"):
        load_agent("model.zip")
    trusted = load_agent("model.zip", trust_code=True)
    assert trusted.rules == MALICE
    for agent in trusted, copy.deepcopy(trusted):
        assert_same_scores(agent, load_agent(model))


@pytest.mark.parametrize("key", ["policy_class", "action_space", "_last_obs", "learning_rate"])
def test_a_module_that_the_file_names_is_not_imported(key, monkeypatch):
    Path("named_in_zip.py").write_text("def thing(): pass")
    monkeypatch.syspath_prepend(Path.cwd())
    PPO("MlpPolicy", envs()).save("model")
    put_pickle(key, b"\x80\x04\x8c\x0cnamed_in_zip\x8c\x05thing\x93)R.")
    if key == "learning_rate":  # Play does not depend on it.
        load_agent("model.zip")
    else:
        with pytest.raises(InputError, match=r"named_in_zip\.thing.*--trust-code"):
            load_agent("model.zip")
    assert "named_in_zip" not in sys.modules


class MakesFolder:
    def __reduce__(self):
        return Path.mkdir, (Path("made"),)


@pytest.mark.filterwarnings("ignore:.*torch.jit")
def test_weights_that_are_more_than_tensors_are_not_run():
    pickled, scripted = io.BytesIO(), io.BytesIO()
    torch.save({"weight": MakesFolder()}, pickled)
    torch.jit.save(torch.jit.script(nn.Linear(1, 1)), scripted)
    PPO("MlpPolicy", envs()).save("model")
    for weights in pickled, scripted:
        rewrite("policy.pth", lambda _, weights=weights: weights.getvalue())
        with pytest.raises(InputError, match=r"more than tensors.*--trust-code"):
            load_agent("model.zip")
    assert not Path("made").exists()


def test_a_damaged_pickle_is_no_reason_to_ask_for_trust():
    PPO("MlpPolicy", envs()).save("model")
    put_pickle("action_space", b"\x80\x04\x8c\x0ccut")
    with pytest.raises(InputError, match=r"cannot load model\.zip"):
        load_agent("model.zip")


def make_envs(kind, rules):
    if kind == "native":
        return VecMonitor(envs(rules=rules))
    keywords = {"encoding": "relative", "rules": rules}
    if kind == "gym.make":
        return gym.make("SpiteMalice-v0", **keywords)
    if sys.platform == "win32":
        pytest.skip("this system cannot fork")
    processes = {"vec_env_cls": SubprocVecEnv, "vec_env_kwargs": {"start_method": "fork"}}
    return make_vec_env("SpiteMalice-v0", 1, env_kwargs=keywords, **processes)


@pytest.mark.parametrize("kind", ["native", "gym.make", "processes"])
def test_a_zip_knows_the_rules_that_it_last_learned(kind):
    first, other = (make_envs(kind, rules) for rules in ("malice", "standard"))
    moved = MaskablePPO("MlpPolicy", first, **BRIEFLY)
    moved.save("first")
    MaskablePPO.load("first", other).save("unlearned")
    moved.set_env(other)
    assert first.action_space == other.action_space
    MaskablePPO("MlpPolicy", first, **BRIEFLY).save("fresh")
    for agent in "first.zip", "unlearned.zip", "fresh.zip", MaskablePPO.load("first"):
        assert load_agent(agent).rules == MALICE
    for model in MaskablePPO.load("first", other), moved:
        model.learn(1).save("other")
        MaskablePPO.load("other").save("again")
        assert load_agent("other.zip").rules == load_agent("again.zip").rules == STANDARD
    for each in first, other:
        each.close()


def mix():
    makers = [functools.partial(gym.make, "SpiteMalice-v0", rules=r) for r in (MALICE, STANDARD)]
    return DummyVecEnv(makers)


def test_a_zip_that_learned_a_mix_of_rules_needs_them_given():
    MaskablePPO("MlpPolicy", mix(), **BRIEFLY).learn(1).save("mix")
    with pytest.raises(InputError, match="rules malice and standard; choose with --rules"):
        evaluate("mix.zip", games=2)
    assert evaluate("mix.zip", games=2, rules="malice").rules == MALICE


def test_a_stored_zip_is_scored_under_its_rules(recwarn):
    archive = FIXTURES / "sb3-rules-v1.zip"
    assert evaluate(archive, games=2).rules == Rules.parse("malice,payoff_size=5")
    load_agent(archive).check_assumed_rules(MALICE)
    assert not [each for each in recwarn if "rules" in str(each.message)]


@pytest.mark.skipif(np.__version__ < "2", reason="NumPy 1 cannot read the pickles of NumPy 2")
def test_sb3_itself_still_opens_a_stored_zip_with_rules():
    model = MaskablePPO.load(FIXTURES / "sb3-rules-v1.zip", envs(rules="malice,payoff_size=5"))
    assert model.learn(1).num_timesteps == 16


def test_a_zip_without_rules_says_so_only_when_they_are_assumed(recwarn):
    agent = load_agent(FIXTURES / "sb3-model-v1.zip")
    evaluate(agent, games=2, rules="malice")
    assert not [each for each in recwarn if "rules" in str(each.message)]
    with pytest.warns(UserWarning, match="does not record the rules.*plays standard"):
        agent.check_assumed_rules(STANDARD)


def test_a_converted_model_is_not_given_rules_by_guess():
    MaskablePPO(ActionFeaturePolicy, envs("tensor", rules="malice")).save("first")
    assert from_sb3(MaskablePPO.load("first")).rules == MALICE
    MaskablePPO(ActionFeaturePolicy, mix(), **BRIEFLY).learn(1).save("second")
    with pytest.raises(InputError, match="give from_sb3 rules="):
        from_sb3(MaskablePPO.load("second"))
    assert from_sb3(MaskablePPO.load("second"), rules="standard").rules == STANDARD


@pytest.mark.parametrize("norm_obs", [True, False])
@pytest.mark.parametrize(("algorithm", "options"), [(PPO, BRIEFLY), (DQN, {"buffer_size": 32})])
def test_a_model_plays_only_if_its_observations_are_known_to_be_ours(algorithm, options, norm_obs):
    algorithm("MlpPolicy", VecNormalize(envs(), norm_obs=norm_obs), **options).learn(16).save("a")
    behind = algorithm.load("a", VecNormalize(envs(), norm_obs=norm_obs))
    for source in "a.zip", algorithm.load("a"), behind:
        if norm_obs:
            with pytest.raises(InputError, match="learned from observations that VecNormalize"):
                load_agent(source)
        else:
            assert load_agent(source)
    bare = algorithm.load("a", envs())
    bare.save("b")
    for source in bare, bare.policy, "b.zip":
        with pytest.raises(InputError) if norm_obs else contextlib.nullcontext():
            load_agent(source)


def test_a_model_without_a_note_of_its_observations_is_not_trusted_blindly():
    model = PPO("MlpPolicy", VecNormalize(envs()), **BRIEFLY).learn(1)
    model.set_env(envs())
    with pytest.raises(InputError, match="may have learned behind VecNormalize"):
        load_agent(model)
    earlier = DQN("MlpPolicy", envs(), buffer_size=32).learn(16)
    earlier.set_env(envs())
    earlier.action_space = gym.spaces.Discrete(earlier.action_space.n)  # As 0.1.0 had it.
    earlier.save("earlier")
    with pytest.warns(UserWarning, match="cannot be checked that it learned without"):
        load_agent("earlier.zip")


@pytest.mark.parametrize("is_native", [True, False])
def test_normalising_the_int8_rows_is_refused_before_the_first_step(is_native):
    def learn(**options):
        keywords = {"encoding": "moves"}
        inner = envs("moves") if is_native else make_vec_env("SpiteMalice-v0", env_kwargs=keywords)
        return MaskablePPO("MultiInputPolicy", VecNormalize(inner, **options), **BRIEFLY).learn(1)

    with pytest.raises(InputError, match=r"'moves' as int8.*norm_obs_keys"):
        learn()
    assert learn(norm_obs=False).num_timesteps > 0
    learn(norm_obs_keys=["table"]).save("model")
    with pytest.raises(InputError, match="learned from observations that VecNormalize"):
        load_agent("model.zip")


def test_a_table_without_given_rules_asks_the_model():
    with pytest.warns(UserWarning, match="does not record the rules"):
        evaluate(FIXTURES / "sb3-model-v1.zip", games=2)
