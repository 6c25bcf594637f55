"""Self-play PPO in plain torch: one network plays both seats of a GameBatch."""

import argparse

import torch
from torch.distributions import Categorical

import spite_agents
import spite_env
from spite_agents.networks import MoveScorer
from spite_train.integrations.torch import as_agent

GAMES, MINIBATCH, EPOCHS = 128, 1024, 1
RATE, GAMMA, LAMBDA, CLIP, ENTROPY = 1e-2, 0.997, 0.8, 0.2, 0.005


def look(network, tables, moves, masks):
    logits, values = network({"table": tables, "moves": moves}, masks)
    return Categorical(logits=logits, validate_args=False), values


@torch.no_grad()
def play(batch, network):
    """Play every game to its end. Gives each step's moves, and who was paid what."""
    moves, payments, live = [], [], torch.arange(len(batch))
    while len(live):
        arrays = *batch.observe().values(), batch.action_mask(), batch.to_move
        *seen, movers = (torch.from_numpy(array).index_select(0, live) for array in arrays)
        policy, values = look(network, *seen)
        actions = torch.zeros(len(batch), dtype=torch.int64)  # Ended games ignore theirs.
        actions[live] = chosen = policy.sample()
        rewards, terminated, truncated = batch.step(actions.numpy())
        moves.append((*seen, chosen, policy.log_prob(chosen), values))
        payments.append((live, movers, values, torch.from_numpy(rewards)))
        live = live[~torch.from_numpy(terminated | truncated)[live]]
    return [torch.cat(column) for column in zip(*moves, strict=True)], payments


def advantages_of(payments, gamma=GAMMA, lambda_=LAMBDA):
    """Turns do not alternate, and the loser is paid on the winner's move.

    So each seat has its own account: a move earns all that its seat is paid until its next move.
    """
    owed, next_values, running = torch.zeros(3, *payments[0][-1].shape)
    advantages = []
    for games, movers, values, rewards in reversed(payments):
        owed += rewards
        seats = games, movers
        running[seats] = owed[seats] + gamma * (next_values + lambda_ * running)[seats] - values
        owed[seats], next_values[seats] = 0, values
        advantages.append(running[seats])
    return torch.cat(advantages[::-1])


def update(network, optimizer, *columns):
    size = len(columns[0])
    for _ in range(EPOCHS):
        for rows in torch.randperm(size).tensor_split(max(size // MINIBATCH, 1)):
            batch = (column.index_select(0, rows) for column in columns)
            *seen, actions, old_log_probs, advantages, returns = batch
            policy, values = look(network, *seen)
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
    # Two beginners always draw, so only the progress reward tells them what the game is about.
    batch = spite_env.GameBatch(
        GAMES,
        seed=seed,
        encoding="moves",
        progress_reward=0.2,
        draw_reward=-1.0,
        illegal_action="raise",
    )
    network = MoveScorer("moves", net_arch=[32])
    optimizer = torch.optim.Adam(network.parameters(), RATE, eps=1e-5)
    done = 0
    while done < steps:
        optimizer.param_groups[0]["lr"] = RATE * (1 - done / steps)
        (*moves, values), payments = play(batch, network)
        advantages = advantages_of(payments)
        update(network, optimizer, *moves, advantages, advantages + values)
        batch.reset()
        done += len(values)
    return as_agent(network)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=1_500_000, help="training steps")
    parser.add_argument("--games", type=int, default=2000, help="games of the final evaluation")
    arguments = parser.parse_args()
    agent = train(arguments.steps)
    result = spite_agents.evaluate(agent, "greedy", games=arguments.games, seed=2026)
    print(f"{result.wins} wins, {result.losses} losses, {result.draws} draws against greedy")
