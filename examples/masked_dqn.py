"""Masked DQN in plain torch: double, duelling and n-step, with one network over every move."""

import argparse
import copy

import gymnasium as gym
import torch
from torch import nn

import spite_agents
import spite_env
from spite_train.integrations.torch import as_agent

GAMES, MEMORY, MINIBATCH = 512, 200, 512  # The memory is in steps of all the games.
RATE, GAMMA, N_STEPS, TARGET_MIX = 3e-3, 0.997, 8, 0.05
ILLEGAL = -1e9


class QNetwork(nn.Module):
    encoding = spite_env.ENCODINGS["moves"]

    def __init__(self, width=32):
        super().__init__()
        table, move = (space.shape[-1] for space in self.encoding.observation_space.values())
        self.table, self.move = nn.Linear(table, width), nn.Linear(move, width)
        self.advantage = nn.Sequential(nn.ReLU(), nn.Linear(width, 1))
        self.value = nn.Sequential(nn.Linear(table, 64), nn.ReLU(), nn.Linear(64, 1))

    def forward(self, observation, mask):
        games, slots = mask.nonzero(as_tuple=True)  # Most slots are empty, so score only the rest.
        hidden = self.move(observation["moves"][games, slots].float())
        hidden = hidden + self.table(observation["table"]).index_select(0, games)
        scores = self.advantage(hidden)[:, 0]
        scores = torch.full(mask.shape, ILLEGAL).index_put((games, slots), scores)
        return self.value(observation["table"]) + scores - scores.amax(1, keepdim=True)


class Memory:
    """A ring of steps. Each column is [MEMORY, GAMES, ...]."""

    def __init__(self):
        self.columns, self.steps = {}, 0

    def add(self, **step):
        for name, value in step.items():
            if name not in self.columns:
                self.columns[name] = value.new_empty(MEMORY, *value.shape)
            self.columns[name][self.steps % MEMORY] = value
        self.steps += 1

    def sample(self):
        """Decisions, their returns over N_STEPS, where those led, and the discount of the rest."""
        steps = torch.randint(max(self.steps - MEMORY, 0), self.steps - N_STEPS, (MINIBATCH,))
        games = torch.randint(GAMES, (MINIBATCH,))

        def read(name, later=0):
            rows = (steps + later) % MEMORY * GAMES + games
            return self.columns[name].flatten(0, 1).index_select(0, rows)

        returns, discounts = 0, 1
        for later in range(N_STEPS):
            returns += discounts * read("reward", later)
            discounts *= GAMMA * ~read("ended", later)  # Truncation is very rare.
        before, after = (
            ({"table": read("table", later), "moves": read("moves", later)}, read("mask", later))
            for later in (0, N_STEPS)
        )
        return before, read("action"), returns, after, discounts


def update(network, target, optimizer, memory):
    before, actions, returns, after, discounts = memory.sample()
    with torch.no_grad():
        best = network(*after).argmax(1, keepdim=True)
        returns += discounts * target(*after).gather(1, best)[:, 0]
    loss = nn.functional.mse_loss(network(*before).gather(1, actions[:, None])[:, 0], returns)
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()
    for old, new in zip(target.parameters(), network.parameters(), strict=True):
        old.data.lerp_(new.data, TARGET_MIX)


def train(steps, seed=0, rules="standard"):
    torch.manual_seed(seed)
    envs = gym.make_vec(
        "SpiteMalice-v0",
        num_envs=GAMES,
        autoreset_mode="same_step",
        encoding="moves",
        rules=rules,
        progress_reward=0.2,
        illegal_action="raise",
    )
    network, memory = QNetwork(), Memory()
    target, optimizer = copy.deepcopy(network), torch.optim.Adam(network.parameters(), RATE)
    observations, infos = envs.reset(seed=seed)
    for done in range(0, steps, GAMES):
        optimizer.param_groups[0]["lr"] = RATE * (1 - done / steps)
        epsilon = max(0.5 - 5 * done / steps, 0.02)
        seen = {name: torch.from_numpy(part) for name, part in observations.items()}
        mask = torch.from_numpy(infos["action_mask"]).bool()
        with torch.no_grad():
            best, any_legal = (
                network(seen, mask).argmax(1),
                (torch.rand(mask.shape) + mask).argmax(1),
            )
        action = any_legal.where(torch.rand(GAMES) < epsilon, best)
        observations, rewards, terminated, truncated, infos = envs.step(action.numpy())
        reward, ended = torch.from_numpy(rewards).float(), torch.from_numpy(terminated | truncated)
        memory.add(**seen, mask=mask, action=action, reward=reward, ended=ended)
        if memory.steps > 2 * N_STEPS:
            update(network, target, optimizer, memory)
    return as_agent(network)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=4_000_000, help="training steps")
    parser.add_argument("--games", type=int, default=2000, help="games of the final evaluation")
    arguments = parser.parse_args()
    agent = train(arguments.steps)
    result = spite_agents.evaluate(agent, "greedy", games=arguments.games, seed=2026)
    print(f"{result.wins} wins, {result.losses} losses, {result.draws} draws against greedy")
