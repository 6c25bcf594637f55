"""What `champion` makes of a position with both hands open: the inputs of the chance of winning.

It sets one player against one other, and counts the cards of two decks in a byte. `Chance` refuses
any wider table.
"""

from typing import Any, TypeAlias

import numpy as np

from spite_agents.planning.endings import TurnPlanner, appraise_afterstate, appraise_turn
from spite_agents.planning.tree import ROOT
from spite_agents.planning.values import value_of
from spite_env.encodings import steps
from spite_env.engine import (
    NO_CARD,
    PILES,
    PLAYING,
    GameState,
    blind,
    lead,
    mover,
    next_player,
    rank_of,
    result,
    seat_count,
)
from spite_env.jit import jit

OUTLOOK = np.dtype(
    [
        ("seat", np.int8),  # Who is to move. All the rest is from that side.
        ("is_settled", np.bool_),  # The game is over, or can be won at once.
        ("result", np.int8),
        ("lead", np.int8),
        # At the ending of the best plan.
        ("own_left", np.int8),
        ("other_left", np.int8),
        ("drawable", np.int8),
        ("buried", np.int8),  # Cards of either player under one that will not be played first.
        ("value", np.float32),
        ("other_value", np.float32),
    ],
    align=True,
)
Outlook: TypeAlias = Any


@jit.small
def _count_buried(game: GameState) -> int:
    buried = 0
    for seat in range(seat_count(game)):
        for pile in range(PILES):
            card = game.players[seat].discards[pile].top
            while card != NO_CARD and game.beneath[card] != NO_CARD:
                buried += steps(rank_of(card), rank_of(game.beneath[card])) > 1
                card = game.beneath[card]
    return buried


@jit
def appraise(game: GameState, planner: TurnPlanner, outlook: Outlook) -> None:
    """The mover's best plan, and how its ending looks to the other player, who knows their hand."""
    outlook.seat, outlook.is_settled = game.to_move, game.status != PLAYING
    outlook.result, outlook.lead = result(game, game.to_move), lead(game)
    if outlook.is_settled:
        return
    plans = planner.plans[0]
    final_lead, chance = appraise_turn(game, planner)
    outlook.value = value_of(final_lead, chance)
    plans.trial[0] = plans.tree.games[plans.endings[plans.best].node if plans.size else ROOT]
    ending = plans.trial[0]
    if mover(ending).payoff.size == 0:
        outlook.is_settled, outlook.result, outlook.lead = True, 1, final_lead
        return
    outlook.own_left = mover(ending).payoff.size
    outlook.other_left = next_player(ending).payoff.size
    outlook.drawable = ending.stock_size + ending.cleared.size
    outlook.buried = _count_buried(ending)
    for deck in range(len(mover(game).held)):
        next_player(ending).held[deck] = next_player(game).held[deck]
    ending.to_move = 1 - game.to_move
    blind(ending)
    final_lead, chance = appraise_afterstate(ending, False, planner)
    outlook.other_value = value_of(final_lead, chance)


@jit
def appraise_games(states: np.ndarray, planner: TurnPlanner, outlooks: np.ndarray) -> None:
    for index in range(len(states)):
        appraise(states[index], planner, outlooks[index])
