"""Short paired rollouts, which tell a mistake from a difference of opinion.

Two moves meet the same deals of the cards that their player cannot see. `champion` plays both seats
for a few turns, and the chance of winning scores where they end.
"""

from typing import NamedTuple

import numpy as np

from spite_agents.evaluation.intervals import Z95, Interval
from spite_agents.evaluation.replay.chance import Chance
from spite_agents.evaluation.replay.outlook import OUTLOOK, appraise
from spite_agents.planning.champion.endings import Valuer, best_line
from spite_agents.planning.search import play_line
from spite_env.engine.generator import CONFIRMATION, COSTING, RESAMPLE, derive
from spite_env.engine.hidden import resample
from spite_env.engine.moves import step
from spite_env.engine.state import GAME_STATE, PLAYING, GameState
from spite_env.jit import jit
from spite_env.jit.threads import for_chunks
from spite_env.play.seeds import derive_seed
from spite_env.play.turns import MAX_LINE

TURNS = 3  # After the one in which the move was made.
QUICK_NODES, QUICK_WIDTH = 48, 2  # For those turns.
LOOKS = 32, 96, 256  # The evidence is weighed after this many pairs.
SURE = 2.5  # Standard errors.
LEAST_COST = 0.01
COSTING_PAIRS = 192
PAIRS_A_CALL = 64


class Cost(NamedTuple):
    chance: float
    ci95: Interval
    cards: float


@jit
def _finish_turn(game: GameState, seat: int, valuer: Valuer, line: np.ndarray) -> None:
    while game.status == PLAYING and game.to_move == seat:
        play_line(game, line, best_line(game, valuer, np.uint64(0), line))


@jit
def _roll_out(
    state: np.ndarray,
    moves: np.ndarray,
    seed: np.uint64,
    first: int,
    valuer: Valuer,
    quick: Valuer,
    worlds: np.ndarray,
    line: np.ndarray,
    outlooks: np.ndarray,
) -> None:
    seat = state[0].to_move
    for pair in range(len(outlooks)):
        worlds[0] = state[0]
        resample(worlds[0], seat, derive(seed, RESAMPLE, first + pair))
        for side in range(len(moves)):
            worlds[1] = worlds[0]
            game = worlds[1]
            step(game, moves[side])
            _finish_turn(game, seat, valuer, line)
            for _ in range(TURNS):
                _finish_turn(game, game.to_move, quick, line)
            appraise(game, valuer, outlooks[pair, side])


def confirmed_cost(
    chance: Chance, state: np.ndarray, played: int, better: int, seed: int
) -> Cost | None:
    """What `played` loses beside `better`, or None unless the rollouts are sure that it does."""
    moves, seat = np.array([better, played], np.int64), int(state["to_move"][0])

    def losses(purpose: int, pairs: range) -> tuple[np.ndarray, np.ndarray]:
        outlooks = _outlooks_after(chance, state, moves, derive_seed(seed, purpose), pairs)
        both = chance.of_winning(outlooks, seat), chance.final_lead(outlooks, seat)
        return both[0] @ [1, -1], both[1] @ [1, -1]

    seen = np.empty(0)
    for pairs in LOOKS:
        seen = np.append(seen, losses(CONFIRMATION, range(len(seen), pairs))[0])
        mean, error = _mean_and_error(seen)
        if mean > max(SURE * error, LEAST_COST):
            # The rollouts that picked a move out flatter its cost, so new ones measure it.
            lost, cards = losses(COSTING, range(COSTING_PAIRS))
            mean, error = _mean_and_error(lost)
            interval = mean - Z95 * error, mean + Z95 * error
            return Cost(mean, interval, float(cards.mean())) if interval[0] > 0 else None
        if mean <= 0 or mean + error < LEAST_COST:
            break
    return None


def _outlooks_after(
    chance: Chance, state: np.ndarray, moves: np.ndarray, seed: int, pairs: range
) -> np.ndarray:
    outlooks = np.zeros((len(pairs), len(moves)), OUTLOOK)

    def work(part: slice) -> None:
        valuer = chance.champion.valuer()
        quick = valuer._replace(max_nodes=QUICK_NODES, width=QUICK_WIDTH)
        scratch = np.zeros(2, GAME_STATE), np.empty(MAX_LINE, np.int64)
        first = pairs.start + part.start
        _roll_out(state, moves, np.uint64(seed), first, valuer, quick, *scratch, outlooks[part])

    work(slice(0, 0))  # Ctrl-C can stop the compiler only in the main thread.
    for_chunks(work, len(pairs), PAIRS_A_CALL, chance.threads)
    return outlooks


def _mean_and_error(losses: np.ndarray) -> tuple[float, float]:
    return float(losses.mean()), float(losses.std(ddof=1) / np.sqrt(len(losses)))
