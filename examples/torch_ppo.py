"""Masked PPO in plain torch, with one small network that scores every legal move."""

import argparse

import gymnasium as gym
import torch
from torch import nn

import spite_agents
import spite_env
from spite_train.integrations.torch import as_agent

GAMES, HORIZON, MINIBATCH, EPOCHS, WIDTH = 1024, 16, 1024, 2, 32
RATE, GAMMA, LAMBDA, CLIP, ENTROPY = 5e-3, 1.0, 0.55, 0.2, 0.003


class MoveScorer(nn.Module):
    encoding = spite_env.ENCODINGS["moves"]

    def __init__(self):
        super().__init__()
        table, move = (space.shape[-1] for space in self.encoding.observation_space.values())
        self.table, self.move = nn.Linear(table, WIDTH), nn.Linear(move, WIDTH)
        self.score = nn.Sequential(nn.ReLU(), nn.Linear(WIDTH, 1))
        self.value = nn.Sequential(nn.Linear(table, 64), nn.ReLU(), nn.Linear(64, 1))

    def forward(self, observation, mask):
        """Log-probabilities [N, slots] and values [N]. Most slots are empty, and are skipped."""
        games, slots = mask.nonzero(as_tuple=True)
        moves = observation["moves"].flatten(0, 1).index_select(0, games * mask.shape[1] + slots)
        hidden = self.move(moves.float()) + self.table(observation["table"]).index_select(0, games)
        logits = torch.full(mask.shape, -1e9).index_put((games, slots), self.score(hidden)[:, 0])
        return logits.log_softmax(1), self.value(observation["table"])[:, 0]


def sample(log_probs):
    """One random number a row, where torch.multinomial draws one for each slot."""
    running = log_probs.softmax(1).cumsum(1)
    return torch.searchsorted(running, (1 - torch.rand(len(running), 1)) * running[:, -1:])


def rollouts(envs, network, seed):
    """Yields tensors of shape [HORIZON, games, ...], and the values of where they stop."""

    def look():
        seen = {name: torch.from_numpy(part) for name, part in observations.items()}
        masks = torch.from_numpy(infos["action_mask"])
        return seen["table"], seen["moves"], masks, *network(seen, masks)

    observations, infos = envs.reset(seed=seed)
    while True:
        rows = []
        with torch.no_grad():
            for _ in range(HORIZON):
                *seen, log_probs, values = look()
                actions = sample(log_probs)
                observations, rewards, terminated, truncated, infos = envs.step(
                    actions[:, 0].numpy()
                )
                rewards = torch.from_numpy(rewards).float()
                ended = torch.from_numpy(terminated | truncated)  # Truncation is very rare.
                rows.append((*seen, actions, log_probs.gather(1, actions), values, rewards, ended))
            last_values = look()[-1]
        yield *(torch.stack(column) for column in zip(*rows, strict=True)), last_values


def advantages_of(values, rewards, ended, next_values):
    advantages, running = torch.empty_like(values), 0
    for step in reversed(range(len(values))):
        discount = GAMMA * ~ended[step]
        running = rewards[step] + discount * (next_values + LAMBDA * running) - values[step]
        advantages[step], next_values = running, values[step]
    return advantages


def update(network, optimizer, *columns):
    for rows in torch.randperm(len(columns[0])).split(MINIBATCH):
        batch = (column.index_select(0, rows) for column in columns)
        tables, moves, masks, actions, old_log_probs, advantages, returns = batch
        log_probs, values = network({"table": tables, "moves": moves}, masks)
        advantages = (advantages - advantages.mean()) / (advantages.std() + 1e-8)
        ratios = (log_probs.gather(1, actions) - old_log_probs)[:, 0].exp()
        gains = torch.min(ratios * advantages, ratios.clamp(1 - CLIP, 1 + CLIP) * advantages)
        entropies = -(log_probs.softmax(1) * log_probs).sum(1)
        optimizer.zero_grad()
        (0.5 * (values - returns) ** 2 - gains - ENTROPY * entropies).mean().backward()
        nn.utils.clip_grad_norm_(network.parameters(), 0.5)
        optimizer.step()


def train(steps, seed=0, rules="standard"):
    torch.manual_seed(seed)
    # In same-step mode an ended game is redealt at once, so every step is a real move.
    envs = gym.make_vec(
        "SpiteMalice-v0",
        num_envs=GAMES,
        autoreset_mode="same_step",
        encoding="moves",
        rules=rules,
        progress_reward=0.2,
        illegal_action="raise",
    )
    network = MoveScorer()
    optimizer = torch.optim.Adam(network.parameters(), RATE, eps=1e-5)
    played = rollouts(envs, network, seed)
    for done in range(0, steps, GAMES * HORIZON):
        optimizer.param_groups[0]["lr"] = RATE * (1 - done / steps)
        *moves, values, rewards, ended, last_values = next(played)
        advantages = advantages_of(values, rewards, ended, last_values)
        columns = *moves, advantages, advantages + values
        for _ in range(EPOCHS):
            update(network, optimizer, *(column.flatten(0, 1) for column in columns))
    return as_agent(network)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=4_000_000, help="training steps")
    parser.add_argument("--games", type=int, default=2000, help="games of the final evaluation")
    arguments = parser.parse_args()
    agent = train(arguments.steps)
    result = spite_agents.evaluate(agent, "greedy", games=arguments.games, seed=2026)
    print(f"{result.wins} wins, {result.losses} losses, {result.draws} draws against greedy")
