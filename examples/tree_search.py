"""Information-set Monte Carlo tree search over a trained policy, for many games at once.

A node is what the player sees, so one tree serves every guess at the hidden cards. A simulation
guesses them, walks the tree to the end of the turn, lets greedy reply, and asks the network what
the position is worth. Train the network first, with: spite train ppo-moves --out runs/ppo-moves
"""

import argparse

import numpy as np
import torch

import spite_agents
from spite_env import GameBatch
from spite_train.integrations.torch import load_network

CANDIDATES, UNLIKELY = 6, -12.0  # A node keeps its likeliest moves, down to this log-probability.
WAVES, GUESSES = 3, 8  # The tree learns between waves. In each, every candidate meets each guess.
PRIOR_WEIGHT = 0.04  # The reward that makes up for one unit of log-probability.
PRIOR_VISITS = 8  # As if each move had done as well as its node so many times.
TEMPERATURE = 0.7  # Of the choices below the root.
CARD_REWARD = 0.35  # For a payoff card, on the scale of the network's values.


@torch.no_grad()
def ask(network, observations, masks):
    tensors = {name: torch.from_numpy(part) for name, part in observations.items()}
    logits, values = network(tensors, torch.from_numpy(masks))
    return logits.where(torch.from_numpy(masks), -1e9).log_softmax(1), values.numpy()


class Tree:
    """A row for each node, and a column for each of its candidates."""

    def __init__(self):
        self.rows = {}  # By key.
        self.slots = np.empty((0, CANDIDATES), int)
        self.priors, self.visits, self.totals = np.empty((3, 0, CANDIDATES))

    def grow(self, log_probs):
        priors, slots = (each.numpy() for each in log_probs.topk(CANDIDATES))
        self.slots = np.vstack([self.slots, slots])
        self.priors = np.vstack([self.priors, np.where(priors > UNLIKELY, priors, -np.inf)])
        self.visits = np.vstack([self.visits, np.zeros(priors.shape)])
        self.totals = np.vstack([self.totals, np.zeros(priors.shape)])

    def scores(self, nodes):
        """The policy's log-probabilities, plus how much better than its node each move did."""
        visits, totals = self.visits[nodes], self.totals[nodes]
        mean = totals.sum(1, keepdims=True) / visits.sum(1, keepdims=True).clip(1)
        advantages = (totals - visits * mean) / (visits + PRIOR_VISITS)
        return self.priors[nodes] + advantages / PRIOR_WEIGHT

    def back_up(self, nodes, columns, returns):
        np.add.at(self.visits, (nodes, columns), 1)
        np.add.at(self.totals, (nodes, columns), returns)


class TreeSearch:
    def __init__(self, network):
        self.network, self.simulations = network, 0
        self.seed(0)

    def seed(self, seed):
        self.generator = np.random.default_rng(seed)

    def act_games(self, batch):
        games = GameBatch.from_games(batch, encoding="moves", progress_reward=CARD_REWARD)
        tree = Tree()
        roots = self.find(tree, games)
        is_open = np.isfinite(tree.priors[roots])
        rows, columns = np.nonzero(is_open & is_open[:, 1:2])  # Where there is a choice.
        for _ in range(WAVES if len(rows) else 0):
            # A game's candidates meet the same guesses, so that most of the luck cancels.
            guesses = (rows[:, None] * GUESSES + np.arange(GUESSES)).ravel()
            seeds = self.generator.integers(2**63, size=len(games) * GUESSES)[guesses]
            worlds = games.take(guesses // GUESSES).resample(None, seeds)
            path, returns = self.simulate(tree, worlds, columns.repeat(GUESSES))
            luck = np.bincount(guesses, returns)[guesses] / np.bincount(guesses)[guesses]
            for walks, nodes, choices in path:
                tree.back_up(nodes, choices, (returns - luck)[walks])
        best = tree.slots[roots, tree.scores(roots).argmax(1)]
        return games.slot_actions()[np.arange(len(games)), best]

    def find(self, tree, games):
        """Each game's node. The network is asked once about all those that are new."""
        known = len(tree.rows)
        nodes = np.array(
            [tree.rows.setdefault(key, len(tree.rows)) for key in games.keys().tolist()]
        )
        if len(tree.rows) > known:
            distinct, firsts = np.unique(nodes, return_index=True)
            new = games.take(firsts[distinct >= known])
            tree.grow(ask(self.network, new.observe(), new.action_mask())[0])
        return nodes

    def simulate(self, tree, games, choices):
        """Play each game through its turn, from that candidate. Gives the path and the returns."""
        seats, walks, path, returns = games.to_move, np.arange(len(games)), [], np.zeros(len(games))
        self.simulations += len(games)
        while len(games):
            nodes = self.find(tree, games)
            if path:
                noise = self.generator.gumbel(size=(len(games), CANDIDATES))
                choices = (tree.scores(nodes) + TEMPERATURE * noise).argmax(1)
            path.append((walks, nodes, choices))
            returns[walks] += lead_in(games.step(tree.slots[nodes, choices])[0], seats[walks])
            has_ended = games.is_over | (games.to_move != seats[walks])
            if has_ended.any():
                ended = walks[has_ended]
                returns[ended] += self.value(games.take(has_ended), seats[ended])
            games, walks = games.take(~has_ended), walks[~has_ended]
        return path, returns

    def value(self, games, seats):
        rewards = games.play_out("greedy", turns=games.rules.players - 1)
        _, values = ask(self.network, games.observe(), games.action_mask())
        return lead_in(rewards, seats) + np.where(games.is_over, 0, values)


def lead_in(rewards, seats):
    """Each seat's reward, less the mean of the others'."""
    own = rewards[np.arange(len(rewards)), seats]
    return own - (rewards.sum(1) - own) / (rewards.shape[1] - 1)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run", nargs="?", default="runs/ppo-moves", help="with the encoding moves")
    parser.add_argument("--games", type=int, default=400, help="against the policy alone")
    arguments = parser.parse_args()
    search = TreeSearch(load_network(arguments.run))
    result = spite_agents.evaluate(search, arguments.run, games=arguments.games, seed=2026)
    print(f"{result.wins} wins, {result.losses} losses, {result.draws} draws against the policy")
