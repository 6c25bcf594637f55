"""Networks as agents: copies, sampling, and what cannot be played or saved."""

import copy
import pickle
import warnings
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
import safetensors.torch
import torch
from sb3_contrib import MaskablePPO
from stable_baselines3 import DQN
from stable_baselines3.common.vec_env import VecNormalize

from paths import FIXTURES
from spite_agents import evaluate, load_agent
from spite_agents.models.sb3.policy import MaskedDistribution, _sample_by_race
from spite_agents.ppo import ActionFeatureNetwork, ActionFeaturePolicy, from_sb3
from spite_env import Game, GameBatch, InputError
from spite_train import make_sb3_vec_env
from spite_train.integrations.torch import as_agent, mask_logits

MODEL = FIXTURES / "ppo-model-v1"


@pytest.fixture
def network():
    torch.manual_seed(0)
    return ActionFeatureNetwork([8])


@pytest.fixture
def question():
    batch = GameBatch(64, seed=0)
    return batch.observe(), batch.action_mask()


def outcome(agent, **options):
    return evaluate(agent, games=10, **options).records.tolist()


def test_a_live_agent_follows_its_network_and_a_copy_does_not(network, question):
    live = as_agent(network)
    before = live.act_batch(*question)
    copies = copy.deepcopy(live), pickle.loads(pickle.dumps(live))
    torch.nn.init.normal_(network.tables.weight)
    assert (live.act_batch(*question) != before).any()
    assert all((each.act_batch(*question) == before).all() for each in copies)


def test_a_live_agent_samples_and_explains_as_its_saved_model_does(network):
    live, saved = as_agent(network, sample=True), load_agent(network.to_model(), sample=True)
    assert outcome(live) == outcome(saved) != outcome(as_agent(network))
    ours, theirs = live.explain(Game(seed=1)), saved.explain(Game(seed=1))
    assert (ours.scores, ours.value) == (pytest.approx(theirs.scores), pytest.approx(theirs.value))


def test_nan_weights_are_refused_and_frozen_parts_stay_frozen(network):
    network.value.eval()
    network.tables.weight.data[:] = torch.nan
    modes, train = [], network.tables.train
    network.tables.train = lambda mode: modes.append(mode) or train(mode)
    with pytest.raises(ValueError, match="NaN"):
        evaluate(as_agent(network), games=2)
    assert network.training and not network.value.training and modes[-1]


@pytest.mark.parametrize("spec", [MODEL, "loaded:agent"])
def test_sample_reaches_a_loaded_agent_and_leaves_it_as_it_was(spec):
    Path("loaded.py").write_text(
        f"import spite_agents\nagent = spite_agents.load_agent({str(MODEL)!r})"
    )
    agent = load_agent(spec)
    assert outcome(agent, sample=True) == outcome(MODEL, sample=True)
    assert outcome(agent) == outcome(MODEL) != outcome(MODEL, sample=True)


def test_sample_without_a_policy_is_refused():
    for agent in "planner", DQN("MlpPolicy", make_sb3_vec_env(1), buffer_size=10):
        with pytest.raises(InputError, match="sample would have no effect"):
            evaluate(agent, games=2, sample=True)


def test_environments_that_share_a_sampling_opponent_keep_their_seeded_games():
    agent = load_agent(MODEL, sample=True)

    def start(seed):
        envs = gym.make_vec("SpiteMalice-v0", 8, rules="malice", opponent=agent)
        envs.reset(seed=seed)
        return envs

    def step(envs):
        return envs.step(envs.action_masks().argmax(1))[0].tobytes()

    alone, first, second = start(1), start(1), start(2)
    with warnings.catch_warnings(action="error"):
        assert [step(alone) for _ in range(20)] == [step(second) and step(first) for _ in range(20)]


def test_a_policy_says_once_that_the_rules_are_new_to_it():
    for play in (
        lambda: outcome(MODEL, rules="build_stacks=3"),
        lambda: load_agent(MODEL).act(Game("build_stacks=3")),
    ):
        with pytest.warns(UserWarning, match="trained on the rules") as caught:
            play()
        assert len(caught) == 1


@pytest.mark.parametrize("norm_obs", [True, False])
def test_a_model_that_learned_from_normalised_observations_is_refused(norm_obs):
    envs = VecNormalize(make_sb3_vec_env(4, seed=0), norm_obs=norm_obs)
    MaskablePPO(ActionFeaturePolicy, envs, n_steps=16, n_epochs=1).learn(1).save("model")
    for read in load_agent, lambda name: from_sb3(MaskablePPO.load(name)):
        if norm_obs:
            with pytest.raises(InputError, match="VecNormalize"):
                read("model.zip")
        else:
            assert read("model.zip")


@pytest.mark.filterwarnings("ignore:.*torch.jit")
def test_what_would_stand_for_another_network_is_refused(network, question):
    class Cautious(ActionFeatureNetwork):
        def forward(self, observations):
            logits, values = super().forward(observations)
            return -logits, values

    class Renamed(ActionFeatureNetwork):
        pass

    with pytest.raises(InputError, match="cannot be traced"):
        torch.jit.trace(network, torch.from_numpy(question[0]))
    with pytest.raises(InputError, match="Cautious has a forward of its own"):
        Cautious().to_model()
    assert Renamed().to_model().kind == "ppo"
    network.extra = torch.nn.Linear(1, 1)
    with pytest.raises(InputError, match=r"has no extra\.bias"):
        network.to_model()


@pytest.mark.slow
def test_compiled_and_wrapped_modules_are_taken(network, question):
    expected = as_agent(network).act_batch(*question)
    for wrapped in torch.compile(network, backend="eager"), torch.nn.DataParallel(network):
        agent = as_agent(wrapped)
        assert (
            agent.name == "ActionFeatureNetwork" and (agent.act_batch(*question) == expected).all()
        )
    model = MaskablePPO(ActionFeaturePolicy, make_sb3_vec_env(1), seed=0)
    weights, expected = from_sb3(model).weights, outcome(model)
    model.policy = torch.compile(model.policy, backend="eager")
    model.save("compiled")
    np.testing.assert_equal(from_sb3(model).weights, weights)
    assert outcome(copy.deepcopy(load_agent(model))) == outcome("compiled.zip") == expected


def test_what_is_not_yet_an_agent_is_told_how_to_become_one(network):
    model = MaskablePPO("MlpPolicy", make_sb3_vec_env(1))
    for thing in model, model.policy, network.to_model(), MODEL, network:
        with pytest.raises(InputError, match="as_agent" if thing is network else "load_agent"):
            gym.make("SpiteMalice-v0", opponent=thing)


def test_a_module_that_is_called_as_a_function_agent_plays(network):
    class Lowest(torch.nn.Linear):
        def __call__(self, _observation, mask):
            return mask.argmax()

    assert outcome(Lowest(1, 1)) == outcome("my_agents:lowest")


def test_a_bfloat16_file_is_not_called_damaged(network):
    network.to_model().save("half")
    safetensors.torch.save_file(network.bfloat16().state_dict(), "half/model.safetensors")
    with pytest.raises(InputError, match=r"BF16.*float32"):
        load_agent("half")


def test_a_torch_scalar_is_an_action():
    env, game = gym.make("SpiteMalice-v0", illegal_action="raise"), Game(seed=torch.tensor(1))
    env.step(torch.tensor(env.reset(seed=0)[1]["action_mask"]).argmax())
    game.step(torch.tensor(game.legal_actions()[0]))
    assert len(game.episode().actions) == 1
    for wrong in torch.tensor(1.0), torch.tensor(True), torch.tensor([1]):
        with pytest.raises(InputError, match="must be an integer"):
            game.step(wrong)


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16])
def test_half_precision_masks_and_samples(network, question, dtype):
    observations, masks = question
    logits = network.to(dtype)(torch.from_numpy(observations))[0]
    distribution = MaskedDistribution(logits, masks)
    assert distribution.entropy().isfinite().all() and masks[range(64), distribution.sample()].all()
    assert not mask_logits(logits, masks).softmax(1)[~masks].any()
    assert masks[range(64), as_agent(network).act_batch(*question)].all()


def test_sums_may_come_back_wider_as_under_cuda_autocast(network, question, monkeypatch):
    add_up = torch.Tensor.sum
    monkeypatch.setattr(torch.Tensor, "sum", lambda *args: add_up(*args).float())
    with torch.autocast("cpu", torch.bfloat16):
        assert network(torch.from_numpy(question[0]))[0].dtype == torch.bfloat16


def test_the_sampler_for_gpus_follows_the_chances_and_never_picks_a_zero():
    torch.manual_seed(0)
    counts = _sample_by_race(torch.tensor([[0, 0.2, 0, 0.8, 0]] * 20_000)).bincount(minlength=5)
    assert counts[::2].sum() == 0 and counts[1] / 20_000 == pytest.approx(0.2, abs=0.01)
