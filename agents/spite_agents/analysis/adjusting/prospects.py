"""An agent's chance of winning, from what `champion` makes of its turn, at any table.

Its errors cost precision and nothing else, so it is a rough curve. The constants were fitted to
take the most variance out of `planner`'s games against greedy, on seed 777.
"""

import numpy as np

from spite_agents.planning.endings import TurnPlanner, appraise_turn
from spite_agents.planning.values import value_of
from spite_env.engine import STACKS, chief_rival
from spite_env.jit import jit
from spite_env.play import is_live, outcome

PROSPECT = np.dtype(
    [
        ("value", np.float32),
        ("own_left", np.float32),
        ("rival_left", np.float32),
        ("drawable", np.float32),
        ("built", np.float32),
        ("is_over", np.bool_),
        ("is_won", np.bool_),
    ],
    align=True,
)
# How much stronger than its opponents the agent may be, in log odds over a whole game.
SKILLS = np.arange(-4, 4.1, 0.5, dtype=np.float32)


@jit
def appraise_rows(records: np.ndarray, planner: TurnPlanner, prospects: np.ndarray) -> None:
    """In each row, the game is over or the agent is to move."""
    for row in range(len(records)):
        record, prospect = records[row], prospects[row]
        game, seat = record.game, record.seat
        prospect.is_over, prospect.is_won = not is_live(record), outcome(record, seat) > 0
        if prospect.is_over:
            continue
        final_lead, chance = appraise_turn(game, planner)
        prospect.value = value_of(final_lead, chance)
        if planner.plans[0].is_won:
            prospect.is_over = prospect.is_won = True
        prospect.own_left = game.players[seat].payoff.size
        prospect.rival_left = game.players[chief_rival(game, seat)].payoff.size
        prospect.drawable = game.stock_size + game.cleared.size
        for stack in range(STACKS):
            prospect.built += game.builds[stack].size


def chances_of(prospects: np.ndarray) -> np.ndarray:
    """With a last axis for the `SKILLS`."""
    own, rival = (prospects[side].clip(1) for side in ("own_left", "rival_left"))
    to_go = np.minimum(own, rival) / 20
    lead = (0.07 * prospects["value"] + 0.04 * (rival - own)) / np.sqrt((own + rival) / 40)
    odds = lead[..., None] + SKILLS * np.sqrt(to_go)[..., None]
    # A game whose cards run out long before its end is drawn.
    supply = 0.6 * np.sqrt(prospects["drawable"]) + 0.056 * prospects["built"]
    is_decided = _logistic(supply - 1.7 * np.log(to_go) - 1)
    chances = _logistic(odds) * is_decided[..., None]
    return np.where(prospects["is_over"][..., None], prospects["is_won"][..., None], chances)


def _logistic(odds: np.ndarray) -> np.ndarray:
    return (1 + np.tanh(odds / 2)) / 2
