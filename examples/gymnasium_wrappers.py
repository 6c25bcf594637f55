"""Gymnasium's episode statistics, video and AsyncVectorEnv. The video needs moviepy."""

import argparse

import gymnasium as gym

import spite_agents
import spite_env  # noqa: F401 (registers SpiteMalice-v0)


def build_if_possible(observation, action_mask):
    """The lowest legal action: builds come before discards, and the payoff card comes first."""
    return action_mask.argmax()


def film_a_game(policy, folder):
    env = gym.make("SpiteMalice-v0", render_mode="rgb_array", rules="standard,payoff_size=3")
    with gym.wrappers.RecordVideo(env, folder) as env:
        observation, info = env.reset(seed=0)
        while "outcome" not in info:
            observation, _, _, _, info = env.step(policy(observation, info["action_mask"]))


def show_statistics(policy, steps):
    # Without vectorization_mode you get the native batch, which is far faster and wraps the same.
    envs = gym.make_vec("SpiteMalice-v0", 2, vectorization_mode="async", illegal_action="raise")
    envs = gym.wrappers.vector.RecordEpisodeStatistics(envs)
    observations, infos = envs.reset(seed=0)
    for _ in range(steps // envs.num_envs):
        actions = list(map(policy, observations, infos["action_mask"]))
        observations, _, _, _, infos = envs.step(actions)
    envs.close()
    print("returns of the latest games:", [float(each) for each in envs.return_queue])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=2_000, help="steps to play")
    parser.add_argument("--games", type=int, default=2000, help="games of the final evaluation")
    arguments = parser.parse_args()
    agent = build_if_possible
    film_a_game(agent, "runs/video")
    show_statistics(agent, arguments.steps)
    result = spite_agents.evaluate(agent, "greedy", games=arguments.games, seed=2026)
    print(f"{result.wins} wins, {result.losses} losses, {result.draws} draws against greedy")
