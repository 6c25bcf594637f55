"""The state, for critics: one player's tensor, then the hidden cards that will matter first."""

import functools

import numpy as np

from spite_env.encodings.layout import Entry, Layout, fill, of_one_seat, put
from spite_env.encodings.tensor import (
    FURTHER_SEAT,
    SIDES,
    TENSOR,
    put_rank,
    tensor_size,
    write_hand,
    write_tensor,
)
from spite_env.engine.state import (
    RANKS,
    GameState,
    card_beneath,
    player_at,
    seat_after,
    seat_count,
)
from spite_env.jit import jit

COMING_PAYOFF, COMING_STOCK = 5, 10

HIDDEN = Layout(
    {
        "other_hand": Entry((RANKS,), "`hand`, of the opponent"),
        "other_hand_in_suit": Entry((RANKS,), "`hand_in_suit`, of the opponent"),
        "coming_payoff": Entry(
            (SIDES, COMING_PAYOFF, RANKS), "one-hot rank of the five cards beneath each payoff top"
        ),
        "coming_stock": Entry((COMING_STOCK, RANKS), "one-hot rank of the stock's next ten cards"),
        "seat": Entry((1,), "the observer's seat, / the last seat"),
    }
)
FURTHER_HIDDEN = Layout(
    {name: Entry((RANKS,), f"`{name}`, as that seat sees it") for name in ("hand", "hand_in_suit")}
    | of_one_seat(HIDDEN.entries, "coming_payoff")
)
AT, HIDDEN_SIZE = HIDDEN.at, HIDDEN.size
SEAT_AT, SEAT_SIZE = FURTHER_HIDDEN.at, FURTHER_HIDDEN.size


@functools.cache
def state_layout(players: int) -> Layout:
    seen = TENSOR.with_seats(FURTHER_SEAT, players)
    return Layout(seen.entries | HIDDEN.entries).with_seats(FURTHER_HIDDEN, players)


@jit.small
def _write_coming(game: GameState, seat: int, at: int, out: np.ndarray) -> None:
    card = player_at(game, seat).payoff.top
    for depth in range(COMING_PAYOFF):
        card = card_beneath(game, card)
        put_rank(out, at + depth * RANKS, card)


@jit
def write_state(game: GameState, seat: int, whole: np.ndarray) -> None:
    write_tensor(game, seat, whole)
    out = whole[tensor_size(seat_count(game)) :]
    fill(out, 0)
    write_hand(game, seat_after(game, seat, 1), AT.other_hand, AT.other_hand_in_suit, out)
    for side in range(SIDES):
        at = AT.coming_payoff + side * COMING_PAYOFF * RANKS
        _write_coming(game, seat_after(game, seat, side), at, out)
    for depth in range(min(game.stock_size, COMING_STOCK)):
        put_rank(out, AT.coming_stock + depth * RANKS, game.stock[game.stock_size - 1 - depth])
    put(out, AT.seat, seat / (seat_count(game) - 1))
    for places in range(SIDES, seat_count(game)):
        other, at = seat_after(game, seat, places), HIDDEN_SIZE + (places - SIDES) * SEAT_SIZE
        write_hand(game, other, at + SEAT_AT.hand, at + SEAT_AT.hand_in_suit, out)
        _write_coming(game, other, at + SEAT_AT.coming_payoff, out)
