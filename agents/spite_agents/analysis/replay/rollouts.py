"""Short paired rollouts, which tell a mistake from a difference of opinion.

Two moves meet the same deals of the cards that their player cannot see. `champion` plays both seats
for a few turns, and the chance of winning scores where they end.
"""

from typing import NamedTuple

import numpy as np

from spite_agents.analysis.replay.chance import Chance
from spite_agents.analysis.replay.outlook import OUTLOOK, appraise
from spite_agents.evaluation.intervals import Z95, Interval
from spite_agents.planning.endings import TurnPlanner, best_line, finish_turn
from spite_agents.planning.tree import play_line
from spite_env.engine import (
    CONFIRMATION,
    COSTING,
    PLAYING,
    RESAMPLE,
    derive,
    is_discard,
    move_card,
    resample,
    settle,
    settling_reveals,
)
from spite_env.jit import for_chunks, jit
from spite_env.play import MAX_LINE, derive_seed

TURNS = 3  # After the one in which the move was made.
QUICK_NODES, QUICK_WIDTH = 48, 2  # For all but the plan that the move begins.
LOOKS = 24, 64, 128  # The evidence is weighed after this many pairs.
SURE = 2.5  # Standard errors.
# The network that proposes a move also scores its rollouts, and its errors outlast a few turns.
# Beside whole games a loss is too high by this much, in chance and in cards, and then by a share.
BIAS = 0.01, 0.3
BIAS_OF_A_DISCARD = 0.03, 0.8  # Against another: the piles that it misjudges stay on the table.
REAL_SHARE = {"standard": 0.75, "malice": 0.68}
LEAST_COST = 0.02
PRECISION = 0.25  # Wanted of a cost: its standard error, as a share of it.
FEWEST_PAIRS, MOST_PAIRS = 32, 256  # That measure a cost.
PAIRS_A_CALL = 64

PLAN = np.dtype([("length", np.int64), ("line", np.int64, (1 + MAX_LINE,))])


class Cost(NamedTuple):
    chance: float
    ci95: Interval
    cards: float


@jit
def _plan_from(
    worlds: np.ndarray, moves: np.ndarray, planner: TurnPlanner, plans: np.ndarray
) -> None:
    """Each move, and the best line after it up to an unknown card, which every deal shares."""
    for side in range(len(moves)):
        game, plan = worlds[side], plans[side]
        plan.line[0], plan.length = moves[side], 1
        move_card(game, moves[side])
        if not is_discard(moves[side]) and not settling_reveals(game):
            settle(game, moves[side])
            if game.status == PLAYING:
                plan.length += best_line(game, planner, np.uint64(0), plan.line[1:])


@jit
def _roll_out(
    state: np.ndarray,
    plans: np.ndarray,
    seed: np.uint64,
    first: int,
    planner: TurnPlanner,
    worlds: np.ndarray,
    line: np.ndarray,
    outlooks: np.ndarray,
) -> None:
    seat = state[0].to_move
    for pair in range(len(outlooks)):
        worlds[0] = state[0]
        resample(worlds[0], seat, derive(seed, RESAMPLE, first + pair))
        for side in range(len(plans)):
            worlds[1] = worlds[0]
            game = worlds[1]
            play_line(game, plans[side].line, plans[side].length)
            finish_turn(game, seat, planner, line)
            for _ in range(TURNS):
                finish_turn(game, game.to_move, planner, line)
            appraise(game, planner, outlooks[pair, side])


def confirmed_cost(
    chance: Chance, state: np.ndarray, played: int, better: int, seed: int
) -> Cost | None:
    """What `played` loses beside `better`, or None unless the rollouts are sure that it does."""
    plans, seat = np.zeros(2, PLAN), int(state["to_move"][0])
    worlds = state.repeat(2).view(state.dtype)
    _plan_from(
        worlds, np.array([better, played], np.int64), chance.champion.planner(chance.rules), plans
    )
    bias = BIAS_OF_A_DISCARD if is_discard(played) and is_discard(better) else BIAS
    share = REAL_SHARE[chance.preset]

    def losses(purpose: int, pairs: range) -> np.ndarray:
        outlooks = _outlooks_after(chance, state, plans, derive_seed(seed, purpose), pairs)
        both = np.stack([chance.of_winning(outlooks, seat), chance.final_lead(outlooks, seat)])
        lost, is_settled = both @ np.array([1, -1]), outlooks["is_settled"].all(axis=1)
        return np.where(is_settled, lost, share * (lost - np.reshape(bias, (2, 1))))

    seen = np.empty(0)
    for pairs in LOOKS:
        seen = np.append(seen, losses(CONFIRMATION, range(len(seen), pairs))[0])
        mean, error = _mean_and_error(seen)
        if mean > max(SURE * error, LEAST_COST):
            # The rollouts that picked a move out overstate its cost, so new ones measure it.
            needed = np.clip(pairs * (error / mean / PRECISION) ** 2, FEWEST_PAIRS, MOST_PAIRS)
            lost, cards = losses(COSTING, range(int(needed)))
            mean, error = _mean_and_error(lost)
            interval = mean - Z95 * error, mean + Z95 * error
            return Cost(mean, interval, float(cards.mean())) if interval[0] > 0 else None
        if mean + error < LEAST_COST:
            break
    return None


def _outlooks_after(
    chance: Chance, state: np.ndarray, plans: np.ndarray, seed: int, pairs: range
) -> np.ndarray:
    outlooks = np.zeros((len(pairs), len(plans)), OUTLOOK)

    def work(part: slice) -> None:
        quick = chance.champion.planner(chance.rules)._replace(
            max_nodes=QUICK_NODES, width=QUICK_WIDTH
        )
        scratch = np.zeros(2, state.dtype), np.empty(MAX_LINE, np.int64)
        first = pairs.start + part.start
        _roll_out(state, plans, np.uint64(seed), first, quick, *scratch, outlooks[part])

    work(slice(0, 0))  # Ctrl-C can stop the compiler only in the main thread.
    for_chunks(work, len(pairs), PAIRS_A_CALL, chance.threads)
    return outlooks


def _mean_and_error(losses: np.ndarray) -> tuple[float, float]:
    return float(losses.mean()), float(losses.std(ddof=1) / np.sqrt(len(losses)))
