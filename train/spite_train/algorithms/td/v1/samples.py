"""Turns finished games into afterstates and their λ-returns. Any agent may have played them."""

import numpy as np

from spite_agents.planning.v1.afterstates import FEATURES, write_features
from spite_agents.planning.v1.network import Weights, forget, predict
from spite_agents.planning.values import result_value
from spite_env.engine.actions import is_discard
from spite_env.engine.deal import deal
from spite_env.engine.hidden import blind
from spite_env.engine.moves import move_card, settle, settling_reveals
from spite_env.engine.state import lead, mover
from spite_env.jit import jit
from spite_env.play.row_kernels import outcome

SAMPLE = np.dtype(
    [("features", FEATURES), ("lead", np.float32), ("target", np.float32)], align=True
)


@jit
def _list_afterstates(
    actions: np.ndarray, seat: int, scratch: np.ndarray, samples: np.ndarray
) -> int:
    """Replay the game that has been dealt in `scratch[0]`, noting where the seat's plans ended."""
    game, found = scratch[0], 0
    for action in actions:
        move_card(game, action)
        is_ending = is_discard(action) or settling_reveals(game)
        if is_ending and game.to_move == seat and mover(game).payoff.size > 0:
            scratch[1] = game
            blind(scratch[1])
            write_features(scratch[1], is_discard(action), samples[found].features)
            samples[found].lead = lead(game)
            found += 1
        settle(game, action)
    return found


@jit
def write_samples(
    records: np.ndarray,
    log: np.ndarray,
    seats: np.ndarray,
    weights: Weights,
    trace_decay: float,
    scratch: np.ndarray,
    activations: np.ndarray,
    samples: np.ndarray,
) -> int:
    """The samples of one seat in each game. Tells how many: at most one an action."""
    total = 0
    for row in range(len(records)):
        record, seat = records[row], seats[row]
        scratch[0] = record.game
        deal(scratch[0], record.seed)
        found = _list_afterstates(log[row, : record.length], seat, scratch, samples[total:])
        players = record.game.players
        final_lead = players[1 - seat].payoff.size - players[seat].payoff.size
        to_come = result_value(final_lead, outcome(record, seat))
        forget(weights, activations[0])
        for place in range(total + found - 1, total - 1, -1):
            sample = samples[place]
            sample.target = to_come - sample.lead
            estimate = sample.lead + predict(weights, sample.features, activations[0])
            to_come = trace_decay * to_come + (1 - trace_decay) * estimate
        total += found
    return total
