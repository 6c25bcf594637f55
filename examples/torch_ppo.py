"""Masked PPO in plain torch, on the native vector environment."""

import argparse

import gymnasium as gym
import torch
from torch.distributions import Categorical

import spite_agents
from spite_agents.ppo import ActionFeatureNetwork
from spite_train.integrations.torch import as_agent, mask_logits

GAMES, HORIZON, MINIBATCH, EPOCHS = 256, 32, 1024, 2
RATE, GAMMA, LAMBDA, CLIP, ENTROPY = 2e-3, 0.99, 0.9, 0.2, 0.005


def look(network, observations, masks):
    logits, values = network(observations)
    return Categorical(logits=mask_logits(logits, masks), validate_args=False), values


def rollouts(envs, network, seed):
    """Yields tensors of shape [HORIZON, games, ...], and the values of where they stop."""
    observations, infos = envs.reset(seed=seed)
    while True:
        rows = []
        with torch.no_grad():
            for _ in range(HORIZON):
                seen, masks = torch.from_numpy(observations), torch.from_numpy(infos["action_mask"])
                policy, values = look(network, seen, masks)
                actions = policy.sample()
                observations, rewards, terminated, truncated, infos = envs.step(actions.numpy())
                rewards = torch.from_numpy(rewards).float()
                ended = torch.from_numpy(terminated | truncated)  # Truncation is very rare.
                rows.append(
                    (seen, masks, actions, policy.log_prob(actions), values, rewards, ended)
                )
            last_values = network(torch.from_numpy(observations))[1]
        yield *(torch.stack(column) for column in zip(*rows, strict=True)), last_values


def advantages_of(values, rewards, ended, next_values):
    advantages, running = torch.empty_like(values), 0
    for step in reversed(range(len(values))):
        discount = GAMMA * ~ended[step]
        running = rewards[step] + discount * (next_values + LAMBDA * running) - values[step]
        advantages[step], next_values = running, values[step]
    return advantages


def update(network, optimizer, *columns):
    for _ in range(EPOCHS):
        for rows in torch.randperm(len(columns[0])).split(MINIBATCH):
            seen, masks, actions, old_log_probs, advantages, returns = (c[rows] for c in columns)
            policy, values = look(network, seen, masks)
            advantages = (advantages - advantages.mean()) / (advantages.std() + 1e-8)
            ratios = (policy.log_prob(actions) - old_log_probs).exp()
            gains = torch.min(ratios * advantages, ratios.clamp(1 - CLIP, 1 + CLIP) * advantages)
            losses = 0.5 * (values - returns) ** 2 - gains - ENTROPY * policy.entropy()
            optimizer.zero_grad()
            losses.mean().backward()
            torch.nn.utils.clip_grad_norm_(network.parameters(), 0.5)
            optimizer.step()


def train(steps, seed=0):
    torch.manual_seed(seed)
    # In same-step mode an ended game is redealt at once, so every step is a real move.
    envs = gym.make_vec(
        "SpiteMalice-v0",
        num_envs=GAMES,
        autoreset_mode="same_step",
        progress_reward=0.1,
        illegal_action="raise",
    )
    network = ActionFeatureNetwork()
    optimizer = torch.optim.Adam(network.parameters(), RATE, eps=1e-5)
    played = rollouts(envs, network, seed)
    for done in range(0, steps, GAMES * HORIZON):
        optimizer.param_groups[0]["lr"] = RATE * (1 - done / steps)
        *moves, values, rewards, ended, last_values = next(played)
        advantages = advantages_of(values, rewards, ended, last_values)
        columns = *moves, advantages, advantages + values
        update(network, optimizer, *(column.flatten(0, 1) for column in columns))
    return as_agent(network)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=1_500_000, help="training steps")
    parser.add_argument("--games", type=int, default=2000, help="games of the final evaluation")
    arguments = parser.parse_args()
    agent = train(arguments.steps)
    result = spite_agents.evaluate(agent, "greedy", games=arguments.games, seed=2026)
    print(f"{result.wins} wins, {result.losses} losses, {result.draws} draws against greedy")
