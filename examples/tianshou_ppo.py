"""Masked PPO in Tianshou, with its own MLP, against greedy."""

import argparse

import numpy as np
import torch
from tianshou.algorithm import PPO
from tianshou.algorithm.modelfree.reinforce import DiscreteActorPolicy
from tianshou.algorithm.optim import AdamOptimizerFactory
from tianshou.data import Collector, VectorReplayBuffer
from tianshou.env import DummyVectorEnv
from tianshou.trainer import OnPolicyTrainerParams
from tianshou.utils.net.common import MLP

import spite_agents
import spite_env
from spite_train.integrations.tianshou import Actor, Critic, as_agent, make_env

GAMES, HORIZON = 128, 32
RELATIVE = spite_env.ENCODINGS["relative"]


def train(steps, seed=0):
    torch.manual_seed(seed)
    np.random.seed(seed)
    keywords = {"encoding": RELATIVE, "progress_reward": 0.2, "illegal_action": "raise"}
    envs = DummyVectorEnv([lambda: make_env(**keywords)] * GAMES)
    envs.seed(seed * GAMES)
    inputs, slots = RELATIVE.observation_space.shape[0], RELATIVE.action_space
    actor, critic = (
        MLP(input_dim=inputs, output_dim=n, hidden_sizes=[64, 64]) for n in (slots.n, 1)
    )
    policy = DiscreteActorPolicy(actor=Actor(actor), action_space=slots)
    algorithm = PPO(
        policy=policy,
        critic=Critic(critic),
        optim=AdamOptimizerFactory(lr=3e-3, eps=1e-5),
        gamma=0.997,
        gae_lambda=0.8,
        ent_coef=0.005,
        max_grad_norm=0.5,
        max_batchsize=1024,
    )
    buffer = VectorReplayBuffer(GAMES * HORIZON, GAMES)
    algorithm.run_training(
        OnPolicyTrainerParams(
            training_collector=Collector(algorithm, envs, buffer),
            max_epochs=1,
            epoch_num_steps=steps,
            collection_step_num_env_steps=GAMES * HORIZON,
            batch_size=512,
            update_step_num_repetitions=2,
        )
    )
    return as_agent(policy, encoding=RELATIVE)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=200_000, help="training steps")
    parser.add_argument("--games", type=int, default=2000, help="games of the final evaluation")
    arguments = parser.parse_args()
    agent = train(arguments.steps)
    result = spite_agents.evaluate(agent, "greedy", games=arguments.games, seed=2026)
    print(f"{result.wins} wins, {result.losses} losses, {result.draws} draws against greedy")
