"""The state, for critics: one player's tensor, then the hidden cards that will matter first."""

import numpy as np

from spite_env.encodings.layout import Entry, Layout, clear, put
from spite_env.encodings.tensor import (
    OBSERVATION_SIZE,
    SECTIONS,
    put_rank,
    write_hand,
    write_tensor,
)
from spite_env.engine.state import (
    HAND_SIZE,
    PLAYERS,
    RANKS,
    GameState,
    card_beneath,
    player_at,
)
from spite_env.jit import jit

COMING_PAYOFF, COMING_STOCK = 5, PLAYERS * HAND_SIZE

HIDDEN = {
    "other_hand": Entry((RANKS,), "`hand`, of the opponent"),
    "other_hand_in_suit": Entry((RANKS,), "`hand_in_suit`, of the opponent"),
    "coming_payoff": Entry(
        (PLAYERS, COMING_PAYOFF, RANKS), "one-hot rank of the five cards beneath each payoff top"
    ),
    "coming_stock": Entry((COMING_STOCK, RANKS), "one-hot rank of the stock's next ten cards"),
    "seat": Entry((1,), "the observer's seat"),
}
STATE = Layout(SECTIONS | HIDDEN)
AT, STATE_SIZE = STATE.at, STATE.size


@jit
def write_state(game: GameState, seat: int, out: np.ndarray) -> None:
    write_tensor(game, seat, out)
    clear(out, OBSERVATION_SIZE, STATE_SIZE)
    write_hand(game, 1 - seat, AT.other_hand, AT.other_hand_in_suit, out)
    for side in range(PLAYERS):
        card = player_at(game, seat ^ side).payoff.top
        for depth in range(COMING_PAYOFF):
            card = card_beneath(game, card)
            put_rank(out, AT.coming_payoff + (side * COMING_PAYOFF + depth) * RANKS, card)
    for depth in range(min(game.stock_size, COMING_STOCK)):
        put_rank(out, AT.coming_stock + depth * RANKS, game.stock[game.stock_size - 1 - depth])
    put(out, AT.seat, seat)
