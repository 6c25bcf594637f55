"""How a player who only discards fares against `champion`, under each rule for a stalemate."""

import warnings

import numpy as np
from measuring import print_table

from spite_agents import evaluate
from spite_env.engine.actions import FIRST_DISCARD, FIRST_MALICE

GAMES, SEED = 4000, 2026


class Staller:
    def act_batch(self, observations: np.ndarray, masks: np.ndarray) -> np.ndarray:
        """The last discard, if there is any."""
        discards = masks[:, FIRST_DISCARD:FIRST_MALICE]
        last = FIRST_MALICE - 1 - discards[:, ::-1].argmax(axis=1)
        return np.where(discards.any(axis=1), last, masks.argmax(axis=1))


def main() -> None:
    warnings.filterwarnings("ignore", "champion was trained on")
    rows = []
    for rule in "draw", "fewer_cards":
        result = evaluate(Staller(), "champion", rules={"stalemate": rule}, games=GAMES, seed=SEED)
        shares = (f"{count / GAMES:.1%}" for count in (result.wins, result.draws, result.losses))
        rows.append([f"`{rule}`", *shares])
    print_table(["stalemate", "wins", "draws", "losses"], rows)


if __name__ == "__main__":
    main()
