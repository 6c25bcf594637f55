"""PettingZoo's registry, and the parallel API through turn_based_aec_to_parallel."""

import argparse

import pettingzoo
from pettingzoo.utils.conversions import turn_based_aec_to_parallel

import spite_agents
import spite_env


def build_if_possible(observation, action_mask):
    """The lowest legal action: builds come before discards, and the payoff card comes first."""
    return action_mask.argmax()


def make_env(**keywords):
    if hasattr(pettingzoo, "make"):  # Older releases have no registry.
        return pettingzoo.make("aec", "SpiteMalice-v0", **keywords)
    return spite_env.env(**keywords)


def play(env, policy, steps):
    """Yields the players' returns as each game ends."""
    observations, _ = env.reset(seed=0)
    returns = dict.fromkeys(env.agents, 0.0)
    for _ in range(steps):
        # Only the player to move has legal actions, and the other one's choice is ignored.
        actions = {name: policy(**observations[name]) for name in env.agents}
        observations, rewards, _, _, _ = env.step(actions)
        returns = {name: returns[name] + rewards[name] for name in returns}
        if not env.agents:
            yield returns
            observations, _ = env.reset()
            returns = dict.fromkeys(env.agents, 0.0)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=2_000, help="steps to play")
    parser.add_argument("--games", type=int, default=2000, help="games of the final evaluation")
    arguments = parser.parse_args()
    agent = build_if_possible
    env = turn_based_aec_to_parallel(make_env(illegal_action="raise"))
    print(*play(env, agent, arguments.steps), sep="\n")
    result = spite_agents.evaluate(agent, "greedy", games=arguments.games, seed=2026)
    print(f"{result.wins} wins, {result.losses} losses, {result.draws} draws against greedy")
