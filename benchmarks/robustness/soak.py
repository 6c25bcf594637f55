"""Play at random tables with bounds checks on, checking the invariants after every action.

The encodings take turns, one for each mix of switches. A quarter of the mixes are for two players
and two plain decks, which have compiled code of their own.
"""

import argparse
import itertools
import os
import time
from collections import Counter

os.environ["NUMBA_BOUNDSCHECK"] = "1"  # Numba reads it when it is imported.

import numpy as np
from gymnasium.spaces import Box

from benchmarks.robustness.invariants import check_games, check_passes, check_slots
from benchmarks.sampling import BatchSampler
from benchmarks.workloads import seeded_games
from spite_env import ENCODINGS, Game, InputError, Rules
from spite_env.encodings.observations import Observation, parts_of
from spite_env.engine.actions import FIRST_DISCARD, FIRST_MALICE
from spite_env.engine.state import HAND_SIZE, STALEMATE, WON
from spite_env.play import array_kernels as kernels
from spite_env.play.array import GameArray
from spite_env.play.compiled import Greedy
from spite_env.play.encoder_kernels import MOVER
from spite_env.play.encoders import Encoder, find_encoding, full_states, state_space
from spite_env.play.fair import game_to_decide_on
from spite_env.play.game import copy_of_row, game_from_row
from spite_env.vector_env import SpiteMaliceVectorEnv

SIZE, STEPS = 50, 800
LEARNERS, LEARNER_STEPS = 20, 100
FLAGS = ["king_as_ace", "bonus_kings", "forced_aces", "discard_all", "malice_plays"]


def random_rules(rng: np.random.Generator) -> Rules:
    switches = (
        {flag: rng.random() < 0.5 for flag in FLAGS}
        | {"build_stacks": rng.integers(1, 5)}
        | {"first_player": rng.choice(["high_card", "random"])}
        | {"recycle": rng.choice(["at_once", "when_empty"])}
        | {"stalemate": rng.choice(["draw", "fewer_cards", "pass"])}
    )
    players, decks, jokers = 2, 2, 0
    if rng.random() < 0.75:
        players, decks, jokers = rng.integers([2, 2, 0], [7, 4, 3]).tolist()
        switches["numbered"] = not switches["malice_plays"] and rng.random() < 0.5
    # Passes and stalemates are common only where there are barely enough cards.
    most = min(decks * (52 + jokers) // players - HAND_SIZE, 30)
    size = rng.integers(most - 2 if rng.random() < 0.3 else 1, most + 1)
    table = {"players": players, "decks": decks, "jokers": jokers, "payoff_size": size}
    return Rules.parse(switches | table)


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
    rewards, ends = np.empty((SIZE, games.rules.players)), np.empty((2, SIZE), np.bool_)
    forfeited = kernels.step_rows(games.records, games.log, sample(masks), rewards, *ends)
    assert forfeited == kernels.NO_ROW, "an action in the mask was refused"
    assert np.abs(rewards.sum(axis=1)).max() < 1e-9, "the rewards do not sum to zero"
    records = games.records["game"]
    winners = rewards[games.all_rows, records["to_move"]][records["status"] == WON]
    assert (winners == 1).all(), "a win was not paid"


def check_one_game(games: GameArray, row: int, rng: np.random.Generator) -> None:
    """The paths that take a game at a time."""
    game, seat = game_from_row(games.extract(row)), int(rng.integers(games.rules.players))
    guess = game.resample(seat, int(rng.integers(2**63)))
    assert guess.view(seat) == game.view(seat), "a resample shows"
    assert (guess.observe(seat) == game.observe(seat)).all(), "a hidden card shows"
    loaded = Game.from_position(game.position(), games.rules)
    assert loaded.position() == game.position(), "a position does not come back"
    check_games(copy_of_row(guess).records)
    check_games(copy_of_row(loaded).records)
    if not game.is_over:
        check_games(copy_of_row(game_to_decide_on(games, row, False)).records)


def check_bounds(observations: Observation, spaces: list[Box]) -> None:
    for part, space in zip(parts_of(observations), spaces, strict=True):
        is_within = (space.low <= part.min(axis=0)) & (part.max(axis=0) <= space.high)
        assert is_within.all(), "an observation is out of range"


def check_encoding(
    games: GameArray, encoder: Encoder, spaces: list[Box], legal: np.ndarray
) -> None:
    observations, masks, slots = encoder.show(games, games.all_rows)
    check_bounds(observations, spaces)
    if encoder.has_own_slots:
        check_slots(games.records, legal, masks, slots)
        assert (encoder.list_slots(games, games.all_rows) == slots).all(), "the slots differ"


def soak(
    rules: Rules, encoder: Encoder, rng: np.random.Generator, sample: BatchSampler
) -> Counter[str]:
    games = seeded_games(str(rules), SIZE, seed=int(rng.integers(2**63)))
    rows, status, tally = games.all_rows, games.records["game"]["status"], Counter[str]()
    spaces = parts_of(encoder.observation_space)
    games.keep_log()
    games.deal(rows)
    check_games(games.records)
    for step, style in enumerate(rng.choice(3, STEPS, p=rng.dirichlet([2, 2, 0.5]))):
        masks = find_encoding("tensor").masks(games, rows)
        assert masks.any(axis=1).all(), "a live game has no action"
        movers = games.records["game"]["to_move"].copy()
        if style == 0:
            greedy_step(games)
        else:
            random_step(games, masks, sample, eager=style == 1)
        check_games(games.records)
        actions = games.log[rows, games.records["length"] - 1]
        tally["passes"] += check_passes(games.records, movers, actions)
        check_encoding(games, encoder, spaces, find_encoding("tensor").masks(games, rows))
        if step % 25 == 0:
            seat = int(rng.integers(rules.players))
            check_bounds(encoder.show(games, rows, seat).observations, spaces)
            check_bounds(full_states(games, MOVER), [state_space(rules)])
            check_one_game(games, step % SIZE, rng)
        ended = status.nonzero()[0]
        assert not encoder.masks(games, ended).any(), "an ended game has an action"
        tally.update(
            actions=SIZE, wins=(status == WON).sum(), stalemates=(status == STALEMATE).sum()
        )
        games.deal(ended)
    return tally


def soak_learners(rules: Rules, encoder: Encoder, rng: np.random.Generator) -> None:
    """The path of a lone learner, through seats, replies and redeals. Its actions do not count."""
    opponents = rng.choice(["greedy", "random"], rules.players - 1).tolist()
    envs = SpiteMaliceVectorEnv(
        LEARNERS, rules=rules, encoding=encoder, opponent=opponents, illegal_action="raise"
    )
    sample, spaces = BatchSampler(LEARNERS, encoder.slots), parts_of(encoder.observation_space)
    _, infos = envs.reset(seed=int(rng.integers(2**63)))
    for step in range(LEARNER_STEPS):
        observations, *_, infos = envs.step(sample(infos["action_mask"]))
        check_bounds(observations, spaces)
        check_games(copy_of_row(envs.game(step % LEARNERS)).records)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--actions", type=int, default=20_000_000)
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    rng, sample, tally = np.random.default_rng(args.seed), BatchSampler(SIZE), Counter[str]()
    tried, names = set(), itertools.cycle(ENCODINGS)
    while tally["actions"] < args.actions:
        rules, name = random_rules(rng), next(names)
        tried.add(rules)
        try:
            encoder = find_encoding(name).for_rules(rules)
            tally += soak(rules, encoder, rng, sample)
            soak_learners(rules, encoder, rng)
        except (AssertionError, IndexError, InputError) as error:
            raise SystemExit(
                f"in {name} under {rules}, with --seed {args.seed}: {error!r}"
            ) from None
    print(
        f"No fault in {tally['actions']:,} actions under {len(tried)} mixes of switches: "
        f"{tally['wins']:,} wins, {tally['stalemates']:,} stalemates and "
        f"{tally['passes']:,} passes, "
        f"in {time.process_time():.0f} s of processor time."
    )


if __name__ == "__main__":
    main()
