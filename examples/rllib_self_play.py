"""Self-play PPO in RLlib: one masked module plays both seats, and never meets greedy."""

import argparse
import os

import ray
from ray.rllib.algorithms.ppo import PPOConfig
from ray.rllib.core.rl_module import RLModuleSpec
from ray.tune import register_env

import spite_agents
from spite_train.integrations.rllib import MaskedModule, as_agent, make_two_player_env


def configure(seed):
    register_env("spite-two-player", make_two_player_env)
    # Two beginners always draw, so only the progress reward tells them what the game is about.
    keywords = {
        "encoding": "moves",
        "progress_reward": 0.2,
        "draw_reward": -1.0,
        "illegal_action": "raise",
    }
    return (
        PPOConfig()
        # RLlib's check of the environment plays without the mask.
        .environment("spite-two-player", env_config=keywords, disable_env_checking=True)
        # A runner's first sample may have to wait for the engine to compile.
        .env_runners(num_env_runners=2, num_envs_per_env_runner=16, sample_timeout_s=600)
        .multi_agent(policies={"shared"}, policy_mapping_fn=lambda *_, **__: "shared")
        .rl_module(rl_module_spec=RLModuleSpec(MaskedModule))
        .training(
            train_batch_size_per_learner=4096,
            minibatch_size=512,
            num_epochs=2,
            lr=3e-3,
            gamma=0.997,
            lambda_=0.8,
            clip_param=0.2,
            use_kl_loss=False,
            vf_loss_coeff=0.5,
            entropy_coeff=0.005,
            grad_clip=0.5,
        )
        .debugging(seed=seed)
    )


def train(steps, seed=0):
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    ray.init(include_dashboard=False, ignore_reinit_error=True)
    algorithm = configure(seed).build_algo()
    done = 0
    while done < steps:
        done = algorithm.train()["env_runners"]["num_env_steps_sampled_lifetime"]
    agent = as_agent(algorithm.get_module("shared"))
    algorithm.stop()
    return agent


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=200_000, help="training steps")
    parser.add_argument("--games", type=int, default=2000, help="games of the final evaluation")
    arguments = parser.parse_args()
    agent = train(arguments.steps)
    result = spite_agents.evaluate(agent, "greedy", games=arguments.games, seed=2026)
    print(f"{result.wins} wins, {result.losses} losses, {result.draws} draws against greedy")
