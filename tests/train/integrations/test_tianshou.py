import numpy as np
import pytest

import spite_env
from train.integrations import checks

pytest.importorskip("tianshou")

import torch
from tianshou.algorithm.modelfree.dqn import DiscreteQLearningPolicy
from tianshou.algorithm.modelfree.reinforce import DiscreteActorPolicy
from tianshou.data import Collector, VectorReplayBuffer
from tianshou.env import DummyVectorEnv, PettingZooEnv
from tianshou.utils.net.common import Net

from spite_agents.networks import MLP, MoveScorer
from spite_agents.ppo import ActionFeatureNetwork
from spite_train.integrations.tianshou import Actor, as_agent, make_env

TENSOR = spite_env.ENCODINGS["tensor"]


def actor_policy():
    return DiscreteActorPolicy(
        actor=Actor(ActionFeatureNetwork()), action_space=TENSOR.action_space
    )


def q_policy():
    model = Net(state_shape=TENSOR.observation_space.shape, action_shape=spite_env.NUM_ACTIONS)
    return DiscreteQLearningPolicy(model=model, action_space=TENSOR.action_space, eps_inference=0.8)


def collect(policy, make, games):
    envs = DummyVectorEnv([make] * 8)
    envs.seed(0)
    buffer = VectorReplayBuffer(20_000, len(envs))
    collector = Collector(policy, envs, buffer, exploration_noise=True)
    collector.collect(n_episode=games, reset_before_collect=True)
    return buffer.sample(0)[0]


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)
    np.random.seed(0)


@pytest.mark.parametrize("make_policy", [actor_policy, q_policy])
def test_the_buffer_holds_legal_actions_and_the_games_results(make_policy):
    policy = make_policy()
    moves = collect(policy, lambda: make_env(**checks.SHORT_GAMES), games=80)
    assert moves.obs.mask[np.arange(len(moves)), moves.act].all()
    results = [checks.result_in(last) for last in moves.obs_next.obs[moves.done]]
    checks.assert_paid(checks.returns_of(moves.rew[:, None], moves.done[:, None]), results)
    checks.assert_evaluates(as_agent(policy))


@pytest.mark.parametrize(("network", "encoding"), [(MLP, "relative"), (MoveScorer, "moves")])
def test_the_other_encodings(network, encoding):
    slots = spite_env.ENCODINGS[encoding].action_space
    policy = DiscreteActorPolicy(actor=Actor(network(encoding)), action_space=slots)
    moves = collect(policy, lambda: make_env(encoding=encoding, **checks.SHORT_GAMES), games=80)
    results = [checks.result_in(last) for last in moves.obs_next.obs[moves.done]]
    checks.assert_paid(checks.returns_of(moves.rew[:, None], moves.done[:, None]), results)
    checks.assert_evaluates(as_agent(policy))


def test_two_player_mode_never_shows_the_loser_its_loss():
    """The reason that the docs give for leaving it out. If this fails, the mode can be offered."""
    from tianshou.algorithm.multiagent.marl import MARLDispatcher
    from tianshou.algorithm.random import MARLRandomDiscreteMaskedOffPolicyAlgorithm as Random

    def make():
        return PettingZooEnv(spite_env.env(**checks.SHORT_GAMES))

    dispatcher = MARLDispatcher([Random(TENSOR.action_space), Random(TENSOR.action_space)], make())
    buffer = VectorReplayBuffer(20_000, 1)
    envs = DummyVectorEnv([make])
    envs.seed(0)
    collector = Collector(dispatcher.create_policy(), envs, buffer)
    collector.collect(n_episode=10, reset_before_collect=True)
    moves, indices = buffer.sample(0)
    shares = dispatcher.dispatch_process_fn(moves, buffer, indices)
    received = {*shares["player_0"].rew.tolist(), *shares["player_1"].rew.tolist()}
    assert -1 in moves.rew
    assert 1 in received and -1 not in received


def test_example(capsys):
    checks.run_example(capsys, "tianshou_ppo", "--steps", 1)
