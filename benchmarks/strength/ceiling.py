"""How many games could be won at all, by a search that sees all cards and the shuffles to come."""

import argparse

import numpy as np

from benchmarks.measuring import print_table
from spite_agents import evaluate, load_agent
from spite_agents.planning.explaining import fresh_choices
from spite_env import GameBatch


class Clairvoyant:
    """`champion`, until it foresees that it will not win. Then it plays out each other move too."""

    sees_hidden_cards = True

    def __init__(self, opponent: str) -> None:
        self.champion, self.opponent = load_agent("champion"), load_agent(opponent)

    def act_games(self, batch: GameBatch) -> np.ndarray:
        actions = fresh_choices(self.champion, batch._games, np.arange(len(batch)))
        (doomed,) = np.nonzero(~self.wins(batch.take(np.arange(len(batch))), actions))
        moves = GameBatch.from_games(batch, encoding="moves").slot_actions()[doomed]  # No twins.
        places, slots = np.nonzero(moves >= 0)
        rows, others = doomed[places], moves[places, slots]
        is_won = self.wins(batch.take(rows), others)
        actions[rows[is_won]] = others[is_won]
        return actions

    def wins(self, games: GameBatch, actions: np.ndarray) -> np.ndarray:
        seats, (rewards, _, _) = games.to_move, games.step(actions)
        goes_on = games.to_move == seats
        rewards[goes_on] += games.take(goes_on).play_out(self.champion, self.opponent)
        rewards[~goes_on] += games.take(~goes_on).play_out(self.opponent, self.champion)
        return rewards[np.arange(len(games)), seats] > 0


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--games", type=int, default=400)
    parser.add_argument("--seed", type=int, default=2026)
    args = parser.parse_args()
    rows = []
    for opponent in "staller", "greedy":
        for agent in "champion", "search", Clairvoyant(opponent):
            result = evaluate(agent, opponent, games=args.games, seed=args.seed, progress=True)
            low, high = (f"{100 * each:.1f}" for each in result.ci95)
            rows.append([result.agent, opponent, f"{result.win_rate:.1%} ({low} to {high})"])
    print_table(["agent", "opponent", "wins"], rows)


if __name__ == "__main__":
    main()
