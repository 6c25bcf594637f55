"""Play under mixed switches with bounds checks on, checking the invariants after every action.

The encodings take turns, one for each mix of switches.
"""

import argparse
import itertools
import os
import time
from collections import Counter

os.environ["NUMBA_BOUNDSCHECK"] = "1"  # Numba reads it when it is imported.

import numpy as np
from gymnasium.spaces import Box

from benchmarks.robustness.invariants import check_games, check_slots
from benchmarks.sampling import BatchSampler
from benchmarks.workloads import seeded_games
from spite_env import ENCODINGS, Rules
from spite_env.encodings.observations import parts_of
from spite_env.engine.actions import FIRST_DISCARD, FIRST_MALICE
from spite_env.engine.state import STALEMATE, WON
from spite_env.play import array_kernels as kernels
from spite_env.play.array import GameArray
from spite_env.play.compiled import Greedy
from spite_env.play.encoder_kernels import MOVER
from spite_env.play.encoders import Encoder, find_encoding, full_states
from spite_env.play.game import game_from_row

SIZE, STEPS = 250, 800
FLAGS = ["king_as_ace", "bonus_kings", "forced_aces", "discard_all", "malice_plays"]


def random_rules(rng: np.random.Generator) -> Rules:
    return Rules.parse(
        {flag: rng.random() < 0.5 for flag in FLAGS}
        | {"payoff_size": rng.integers(1, 27), "build_stacks": rng.integers(1, 5)}
        | {"first_player": rng.choice(["high_card", "random"])}
        | {"recycle": rng.choice(["at_once", "when_empty"])}
        | {"stalemate": rng.choice(["draw", "fewer_cards"])}
    )


def greedy_step(games: GameArray) -> None:
    """One action in each row, by cutting every episode short just after it."""
    limits = games.records["max_actions"].copy()
    games.records["max_actions"] = games.records["length"] + 1
    Greedy(seed=0).play_turns(games, games.all_rows)
    games.records["max_actions"] = limits


def random_step(games: GameArray, masks: np.ndarray, sample: BatchSampler, *, eager: bool) -> None:
    if eager:  # Players who discard at random seldom complete a stack.
        has_play = masks[:, :FIRST_DISCARD].any(axis=1) | masks[:, FIRST_MALICE:].any(axis=1)
        masks[has_play, FIRST_DISCARD:FIRST_MALICE] = False
    played = kernels.try_actions(games.records, games.log, games.all_rows, sample(masks))
    assert played == len(games), "an action in the mask was refused"


def check_encoding(
    games: GameArray, encoder: Encoder, spaces: list[Box], legal: np.ndarray
) -> None:
    observations, masks, slots = encoder.show(games, games.all_rows)
    for part, space in zip(parts_of(observations), spaces, strict=True):
        is_within = (space.low <= part.min(axis=0)) & (part.max(axis=0) <= space.high)
        assert is_within.all(), "an observation is out of range"
    if encoder.has_own_slots:
        check_slots(games.records, legal, masks, slots)
        assert (encoder.list_slots(games, games.all_rows) == slots).all(), "the slots differ"


def soak(
    rules: Rules, encoder: Encoder, rng: np.random.Generator, sample: BatchSampler
) -> Counter[str]:
    games = seeded_games(str(rules), SIZE, seed=int(rng.integers(2**63)))
    rows, status, tally = games.all_rows, games.records["game"]["status"], Counter[str]()
    spaces = parts_of(encoder.observation_space)
    games.deal(rows)
    for step, style in enumerate(rng.choice(3, STEPS, p=rng.dirichlet([2, 2, 0.5]))):
        masks = find_encoding("tensor").masks(games, rows)
        assert masks.any(axis=1).all(), "a live game has no action"
        if style == 0:
            greedy_step(games)
        else:
            random_step(games, masks, sample, eager=style == 1)
        check_games(games.records)
        check_encoding(games, encoder, spaces, find_encoding("tensor").masks(games, rows))
        if step % 50 == 0:
            states = full_states(games, MOVER)
            assert states.min() >= 0 and states.max() <= 1, "a state is out of range"
            game, seat = game_from_row(games.extract(step % SIZE)), int(rng.integers(2))
            assert game.resample(seat, step).view(seat) == game.view(seat), "a resample shows"
        ended = status.nonzero()[0]
        assert not encoder.masks(games, ended).any(), "an ended game has an action"
        tally.update(
            actions=SIZE, wins=(status == WON).sum(), stalemates=(status == STALEMATE).sum()
        )
        games.deal(ended)
    return tally


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--actions", type=int, default=100_000_000)
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    rng, sample, tally = np.random.default_rng(args.seed), BatchSampler(SIZE), Counter[str]()
    tried, names = set(), itertools.cycle(ENCODINGS)
    while tally["actions"] < args.actions:
        rules, name = random_rules(rng), next(names)
        tried.add(rules)
        try:
            tally += soak(rules, find_encoding(name), rng, sample)
        except (AssertionError, IndexError) as error:
            raise SystemExit(
                f"in {name} under {rules}, with --seed {args.seed}: {error!r}"
            ) from None
    print(
        f"No fault in {tally['actions']:,} actions under {len(tried)} mixes of switches: "
        f"{tally['wins']:,} wins and {tally['stalemates']:,} stalemates, "
        f"in {time.process_time():.0f} s of processor time."
    )


if __name__ == "__main__":
    main()
