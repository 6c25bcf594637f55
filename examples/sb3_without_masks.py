"""Plain SB3 PPO or DQN, which know no masks, behind spite_env.ReplaceIllegalActions."""

import argparse

import torch
from stable_baselines3 import DQN, PPO
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor

import spite_agents
import spite_env
from spite_agents.ppo import ActionFeatureNetwork

IDENTITY = torch.eye(spite_env.NUM_ACTIONS + 1)


class Scores(BaseFeaturesExtractor):
    """A score for each action, then the value. SB3's own MLP hardly learns this game unmasked."""

    def __init__(self, observation_space):
        super().__init__(observation_space, len(IDENTITY))
        self.network = ActionFeatureNetwork()

    def forward(self, observations):
        scores, values = self.network(observations)
        return torch.cat([scores, values.reshape(-1, 1)], dim=1)


def fix_layer(layer, weight):
    """SB3 adds a last layer of its own, which here only passes the scores on."""
    layer.load_state_dict({"weight": weight, "bias": torch.zeros(len(weight))})
    layer.requires_grad_(False)


def train(steps, algorithm="ppo", seed=0):
    envs = make_vec_env(
        "SpiteMalice-v0",
        n_envs=32,
        env_kwargs={"progress_reward": 0.2},
        wrapper_class=spite_env.ReplaceIllegalActions,
    )
    policy = {"features_extractor_class": Scores, "net_arch": []}
    if algorithm == "ppo":
        settings = {"n_steps": 128, "batch_size": 512, "n_epochs": 1, "gae_lambda": 0.8}
        policy["ortho_init"] = False
        model = PPO("MlpPolicy", envs, 4e-3, policy_kwargs=policy, seed=seed, **settings)
        fix_layer(model.policy.action_net, IDENTITY[:-1])
        fix_layer(model.policy.value_net, IDENTITY[-1:])
    else:
        settings = {"buffer_size": 100_000, "batch_size": 256, "gamma": 0.9}
        model = DQN("MlpPolicy", envs, 2e-3, policy_kwargs=policy, seed=seed, **settings)
        for network in model.q_net, model.q_net_target:
            fix_layer(network.q_net[0], IDENTITY[:-1] + IDENTITY[-1])  # Score plus value.
    return model.learn(steps)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=300_000, help="training steps")
    parser.add_argument("--games", type=int, default=2000, help="games of the final evaluation")
    parser.add_argument("--algorithm", choices=["ppo", "dqn"], default="ppo")
    arguments = parser.parse_args()
    agent = train(arguments.steps, arguments.algorithm)
    result = spite_agents.evaluate(agent, "greedy", games=arguments.games, seed=2026)
    print(f"{result.wins} wins, {result.losses} losses, {result.draws} draws against greedy")
