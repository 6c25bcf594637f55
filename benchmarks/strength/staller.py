"""How players who only discard fare against `champion`, under each rule for a stalemate."""

import itertools
import os
import warnings

import numpy as np

from benchmarks.measuring import PRESETS, print_table
from spite_agents import evaluate
from spite_env.engine.actions import FIRST_DISCARD, FIRST_MALICE

GAMES, SEED = 20_000, 2026


class LastDiscard:
    """`champion` trained against `staller`, which discards at random, but never against this."""

    def act_batch(self, observations: np.ndarray, masks: np.ndarray) -> np.ndarray:
        discards = masks[:, FIRST_DISCARD:FIRST_MALICE]
        last = FIRST_MALICE - 1 - discards[:, ::-1].argmax(axis=1)
        return np.where(discards.any(axis=1), last, masks.argmax(axis=1))


def main() -> None:
    warnings.filterwarnings("ignore", "champion.* was trained on")
    stallers, rows = {"`staller`": "staller", "the last discard": LastDiscard()}, []
    rule_sets = *PRESETS, "standard,stalemate=fewer_cards"
    for (name, staller), rules in itertools.product(stallers.items(), rule_sets):
        terms = {"rules": rules, "games": GAMES, "seed": SEED, "threads": os.cpu_count()}
        result = evaluate("champion", staller, **terms, progress=True)
        shares = (f"{count / GAMES:.1%}" for count in (result.wins, result.draws, result.losses))
        rows.append([name, f"`{rules}`", *shares])
    print_table(["opponent", "rules", "`champion` wins", "draws", "losses"], rows)


if __name__ == "__main__":
    main()
