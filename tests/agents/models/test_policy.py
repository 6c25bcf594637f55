import copy
import dataclasses
import pickle
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
import torch
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.distributions import MaskableCategorical
from stable_baselines3 import A2C, DQN, PPO
from stable_baselines3.common.vec_env import VecNormalize

from agents.models.decisions import decisions
from paths import FIXTURES
from spite_agents import evaluate, load_agent
from spite_agents.models.action_features.features import UNFIT_LOGIT
from spite_agents.models.format import Model
from spite_agents.models.sb3.policy import MaskedDistribution
from spite_agents.ppo import ActionFeatureNetwork, ActionFeaturePolicy, from_sb3, to_sb3
from spite_env import NUM_ACTIONS, Game, InputError, Rules
from spite_train import make_sb3_vec_env, train

FIXTURE = FIXTURES / "ppo-model-v1"


@pytest.fixture
def network():
    torch.manual_seed(0)
    network = ActionFeatureNetwork([16, 8])
    for parameter in network.parameters():
        torch.nn.init.normal_(parameter, std=0.1)
    return network


def test_play_without_torch_equals_torch(network):
    observations, masks = decisions()
    logits, values = (each.detach().numpy() for each in network(torch.tensor(observations)))
    agent = load_agent(network.to_model())
    np.testing.assert_allclose(agent.score(observations)[0], logits, atol=1e-5)
    np.testing.assert_allclose(agent.score(observations)[1], values, atol=1e-5)
    chosen = logits[np.arange(len(masks)), agent.act_batch(observations, masks)]
    np.testing.assert_allclose(chosen, logits.max(1, where=masks, initial=UNFIT_LOGIT), atol=1e-5)


def test_the_network_takes_any_batch_shape_and_device(network):
    observations = torch.tensor(decisions(steps=1)[0])
    logits, values = network(observations.reshape(2, 8, -1).double())
    assert (logits.shape, values.shape) == ((2, 8, NUM_ACTIONS), (2, 8))
    torch.testing.assert_close(network(observations[9])[0], logits[1, 1])
    assert network.to("meta")(observations)[0].is_meta


def test_an_agent_samples_by_the_probabilities_that_it_explains(network):
    game, agent = Game(seed=3), load_agent(network.to_model(), seed=0, sample=True)
    chances = agent.explain(game).scores
    assert sorted(chances) == game.legal_actions()
    question = game.observe(game.to_move), game.action_mask()
    drawn = agent.act_batch(*(np.tile(each, (5000, 1)) for each in question))
    shares = np.bincount(drawn, minlength=NUM_ACTIONS)[list(chances)] / 5000
    np.testing.assert_allclose(shares, list(chances.values()), atol=0.025)
    assert load_agent(network.to_model()).act(game) == max(chances, key=chances.get)


def test_bad_questions_and_models_are_refused(network):
    model, (observations, masks) = network.to_model(), decisions(steps=1)
    for question in (observations[:, 1:], masks), (observations, masks[1:]), ("cards", masks):
        with pytest.raises(InputError):
            load_agent(model).act_batch(*question)
    for change, cause in [({"features": 2}, "version 2"), ({"net_arch": [16, 9]}, "does not fit")]:
        with pytest.raises(InputError, match=cause):
            load_agent(dataclasses.replace(model, architecture=model.architecture | change))


def test_the_distribution_equals_that_of_sb3():
    torch.manual_seed(0)
    masks = decisions(steps=2)[1]
    logits = torch.randn(masks.shape, requires_grad=True)
    ours = MaskedDistribution(logits, masks)
    theirs = MaskableCategorical(logits=logits, masks=masks)
    actions = ours.sample()
    losses = [(each.log_prob(actions) + each.entropy()).sum() for each in (ours, theirs)]
    torch.testing.assert_close(*losses)
    torch.testing.assert_close(*(torch.autograd.grad(loss, logits) for loss in losses))
    drawn = MaskedDistribution(logits[:1].repeat(20_000, 1), masks[[0] * 20_000]).sample()
    assert masks[0, drawn].all()
    shares = drawn.bincount(minlength=NUM_ACTIONS) / 20_000
    torch.testing.assert_close(shares, theirs.probs[0], atol=0.01, rtol=0)


def test_a_model_goes_to_sb3_and_back(network):
    network.to_model(rules="malice").save("ours")
    ppo = to_sb3("ours", make_sb3_vec_env(2, rules="malice"), n_steps=32)
    observations, masks = decisions()
    actions, _ = ppo.predict(observations, action_masks=masks, deterministic=True)
    assert (actions == load_agent("ours").act_batch(observations, masks)).mean() > 0.999
    assert from_sb3(ppo).rules == load_agent(ppo).rules == Rules.parse("malice")
    ppo.save("theirs")
    for model in from_sb3(MaskablePPO.load("theirs")), load_agent("theirs.zip").model:
        np.testing.assert_equal(model.weights, Model.load("ours").weights)


@pytest.mark.parametrize(
    "make",
    [
        lambda envs: MaskablePPO(ActionFeaturePolicy, envs, n_steps=32, n_epochs=1).learn(1),
        lambda envs: MaskablePPO("MlpPolicy", envs, n_steps=32, n_epochs=1).learn(1),
        lambda envs: PPO("MlpPolicy", envs, n_steps=32),
        lambda envs: A2C("MlpPolicy", envs),
        lambda envs: DQN("MlpPolicy", envs, buffer_size=10),
    ],
)
def test_sb3_models_play_live_saved_and_copied(make):
    model, (observations, masks) = make(make_sb3_vec_env(2, seed=0)), decisions(steps=8)
    model.save("saved")
    live, saved = load_agent(model), load_agent("saved.zip")
    actions = live.act_batch(observations, masks)
    assert masks[np.arange(len(masks)), actions].all()
    for twin in saved, copy.deepcopy(live), pickle.loads(pickle.dumps(saved)):
        np.testing.assert_array_equal(twin.act_batch(observations, masks), actions)
    own_choice, _ = model.predict(observations, deterministic=True)
    np.testing.assert_array_equal(live.act_batch(observations, masks | True), own_choice)
    scores = live.explain(Game(seed=1)).scores
    assert live.act(Game(seed=1)) == max(scores, key=scores.get)


def test_sb3_models_that_cannot_play_are_refused():
    Path("torn.zip").write_bytes(b"PK")
    for source, cause in [
        ("torn.zip", "cannot load torn.zip"),
        (A2C("MlpPolicy", gym.make("CartPole-v1")), "no Spite & Malice encoding: .*tensor has"),
        (A2C("MlpPolicy", VecNormalize(make_sb3_vec_env(1))), "VecNormalize"),
    ]:
        with pytest.raises(InputError, match=cause):
            load_agent(source)


@pytest.mark.filterwarnings("ignore:.*was trained on the rules")
def test_a_model_of_the_first_release_plays_as_it_did():
    """Its results change if any input or table entry changes its meaning."""
    results = [evaluate(FIXTURE, rules=rules, games=200) for rules in ("standard", "malice")]
    assert [(result.wins, result.draws) for result in results] == [(93, 2), (117, 0)]


def test_an_sb3_zip_of_the_first_release_plays_as_it_did():
    archive = FIXTURE.with_name("sb3-model-v1.zip")
    for agent in archive, load_agent(archive).model:
        result = evaluate(agent, games=200, rules="standard")
        assert (result.wins, result.draws) == (88, 6)


@pytest.mark.skipif(np.__version__ < "2", reason="NumPy 1 cannot read the pickles of NumPy 2")
def test_an_sb3_zip_of_the_first_release_trains_on():
    model = MaskablePPO.load(FIXTURES / "sb3-model-v1.zip", make_sb3_vec_env(64, seed=0))
    before = model.num_timesteps
    assert model.learn(1, reset_num_timesteps=False).num_timesteps == before + 64 * 32


@pytest.mark.slow
def test_the_policy_for_the_tensor_learns():
    brief = ["total_steps=15e4", "evaluation={every: 1e6, final_games: 2}"]
    folder = train({"version": 1, "env": {"progress_reward": 0.2}}, overrides=brief)
    assert evaluate(folder, games=400).win_rate > 0.35
