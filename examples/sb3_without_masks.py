"""Plain SB3 PPO or DQN, which know no masks, behind spite_env.ReplaceIllegalActions."""

import argparse

from stable_baselines3 import DQN, PPO
from stable_baselines3.common.env_util import make_vec_env

import spite_agents
import spite_env


def train(steps, algorithm="ppo", seed=0):
    envs = make_vec_env(
        "SpiteMalice-v0",
        n_envs=32,
        env_kwargs={"encoding": "relative", "progress_reward": 0.2},
        wrapper_class=spite_env.ReplaceIllegalActions,
    )
    if algorithm == "ppo":
        settings = {"n_steps": 128, "batch_size": 512, "n_epochs": 4, "gae_lambda": 0.8}
        model = PPO("MlpPolicy", envs, 2e-3, gamma=0.997, seed=seed, **settings)
    else:
        settings = {"buffer_size": 100_000, "batch_size": 256, "target_update_interval": 2000}
        model = DQN("MlpPolicy", envs, 1e-3, train_freq=1, seed=seed, **settings)
    return model.learn(steps)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=2_000_000, help="training steps")
    parser.add_argument("--games", type=int, default=2000, help="games of the final evaluation")
    parser.add_argument("--algorithm", choices=["ppo", "dqn"], default="ppo")
    arguments = parser.parse_args()
    agent = train(arguments.steps, arguments.algorithm)
    result = spite_agents.evaluate(agent, "greedy", games=arguments.games, seed=2026)
    print(f"{result.wins} wins, {result.losses} losses, {result.draws} draws against greedy")
