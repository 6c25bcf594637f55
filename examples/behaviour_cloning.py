"""Behaviour cloning: a network learns to predict a teacher's moves, and never plays in training.

With --out it is saved as a model, from which PPO can go on: see docs/training.md.
"""

import argparse

import torch

import spite_agents
from spite_agents.networks import MoveScorer
from spite_train.integrations.torch import as_agent, save_model

TEACHER, TEACHER_GAMES, MINIBATCH, RATE = "champion", 3000, 256, 5e-3


def train(steps, seed=0):
    """A step is one decision of the teacher's that is learned from."""
    torch.manual_seed(seed)
    games = min(TEACHER_GAMES, steps // 50 + 10)  # A short run needs no more.
    shown = spite_agents.demonstrations(TEACHER, games=games, encoding="moves", seed=seed)
    observations = {name: torch.from_numpy(part) for name, part in shown.observations.items()}
    masks, actions = torch.from_numpy(shown.masks), torch.from_numpy(shown.actions)
    network = MoveScorer("moves")

    def logits(rows):
        return network({name: part[rows] for name, part in observations.items()}, masks[rows])[0]

    # Whole games are held out, since the decisions of one game are much alike.
    is_held_out = torch.from_numpy(shown.games % 10 == 0)
    training, held_out = (~is_held_out).nonzero()[:, 0], is_held_out.nonzero()[:, 0]
    optimizer = torch.optim.Adam(network.parameters(), RATE)
    for done in range(0, steps, MINIBATCH):
        optimizer.param_groups[0]["lr"] = RATE * (1 - done / steps)
        rows = training[torch.randint(len(training), (MINIBATCH,))]
        optimizer.zero_grad()
        torch.nn.functional.cross_entropy(logits(rows), actions[rows]).backward()
        optimizer.step()
    with torch.no_grad():
        agreement = (logits(held_out).argmax(1) == actions[held_out]).float().mean()
    print(f"It chooses as {TEACHER} does in {agreement:.1%} of the held-out decisions.")
    return network


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=2_000_000, help="training steps")
    parser.add_argument("--games", type=int, default=2000, help="games of the final evaluation")
    parser.add_argument("--out", help="a folder to save the model in")
    arguments = parser.parse_args()
    agent = as_agent(network := train(arguments.steps))
    if arguments.out:
        save_model(network, arguments.out)
    result = spite_agents.evaluate(agent, "greedy", games=arguments.games, seed=2026)
    print(f"{result.wins} wins, {result.losses} losses, {result.draws} draws against greedy")
