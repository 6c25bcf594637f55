"""The `relative` encoding: the table, then each stack and hand card in the order of its slots."""

import numpy as np

from spite_env.encodings.layout import Entry, Layout, fill, put, put_share
from spite_env.encodings.outlook import Outlook, copies_at_hand, look_ahead, see_as
from spite_env.encodings.places import (
    DISCARD_SLOTS,
    DROPS,
    FIRST_MISFIT,
    NOWHERE,
    PILE_PLACES,
    STACK_PLACES,
    aim,
    fill_slots,
    order_cards,
    place_stacks,
)
from spite_env.encodings.runs import RING, gap_to, has_rank, held_ranks, on_ring, steps, top_ranks
from spite_env.encodings.table import FURTHER_TABLE, TABLE, write_further_seat, write_table
from spite_env.encodings.tensor import SIDES
from spite_env.encodings.twins import NO_MOVE
from spite_env.engine.actions import decode
from spite_env.engine.state import (
    HAND_SIZE,
    KING,
    PLAYING,
    STACKS,
    GameState,
    mover,
    next_player,
    of_rank,
    player_after,
    rank_of,
    seat_count,
)
from spite_env.jit import jit
from spite_env.jit.records import copy_of

EACH_STACK, EACH_CARD = (STACK_PLACES,), (HAND_SIZE,)

RELATIVE = Layout(
    TABLE.entries
    | {
        "stack": Entry(EACH_STACK, "1 if a stack has this place"),
        "stack_gap": Entry(EACH_STACK, "cards that it needs before the payoff card, / 11"),
        "stack_other_gap": Entry(EACH_STACK, "the same for the opponent's payoff card"),
        "stack_takes_held": Entry(EACH_STACK, "1 if it takes a rank that is held"),
        "stack_takes_top": Entry(EACH_STACK, "1 if it takes a rank that tops a pile"),
        "card": Entry(EACH_CARD, "1 if a hand card has this place"),
        "card_is_king": Entry(EACH_CARD, "1 if it is a King"),
        "card_held_too": Entry(EACH_CARD, "1 if another of its rank is held"),
        "card_shown_too": Entry(EACH_CARD, "1 if its rank tops a pile"),
        "card_in_run": Entry(EACH_CARD, "1 if its rank is in the run"),
        "card_wait": Entry(EACH_CARD, "cards that the nearest stack needs before it, / 11"),
        "card_drop": Entry(EACH_CARD, "steps up from it to the top of its first misfit, / 12"),
    }
)
# What each seat beyond the opponent's adds.
FURTHER_RELATIVE = Layout(
    FURTHER_TABLE.entries
    | {"stack_gap": Entry(EACH_STACK, "cards that a stack needs before its payoff card, / 11")}
)
AT, SIZE = RELATIVE.at, RELATIVE.size
SEAT_AT, SEAT_SIZE = FURTHER_RELATIVE.at, FURTHER_RELATIVE.size


@jit.small
def _write_stack(game: GameState, rank: int, place: int, out: np.ndarray) -> None:
    player, target = mover(game), rank_of(next_player(game).payoff.top)
    put(out, AT.stack + place, 1)
    put_share(out, AT.stack_gap + place, steps(rank, aim(game)), RING - 1)
    put_share(out, AT.stack_other_gap + place, steps(rank, target) * on_ring(target), RING - 1)
    put(out, AT.stack_takes_held + place, has_rank(held_ranks(player), rank))
    put(out, AT.stack_takes_top + place, has_rank(top_ranks(player), rank))
    for places in range(SIDES, seat_count(game)):
        target = rank_of(player_after(game, places).payoff.top)
        at = SIZE + (places - SIDES) * SEAT_SIZE + SEAT_AT.stack_gap + place
        put_share(out, at, steps(rank, target) * on_ring(target), RING - 1)


@jit.small
def _write_card(game: GameState, now: Outlook, rank: int, place: int, out: np.ndarray) -> None:
    held, showing = copies_at_hand(mover(game), rank)
    put(out, AT.card + place, 1)
    put(out, AT.card_is_king + place, rank == KING)
    put(out, AT.card_held_too + place, held > 1)
    put(out, AT.card_shown_too + place, showing > 0)
    put(out, AT.card_in_run + place, has_rank(now.own.ranks, rank))
    put_share(out, AT.card_wait + place, gap_to(now.wanted, rank) * on_ring(rank), RING - 1)


@jit
def write_relative(whole: GameState, seat: int, slots: np.ndarray, out: np.ndarray) -> None:
    game, is_in_turn = copy_of(whole), (whole.status == PLAYING) & (whole.to_move == seat)
    see_as(game, seat)
    now = look_ahead(game)
    stacks, cards = place_stacks(game, now), order_cards(game, now)
    fill_slots(game, stacks, cards, slots)
    fill(out, 0)
    write_table(game, now, is_in_turn, out)
    for places in range(SIDES, seat_count(game)):
        write_further_seat(game, now, places, out[SIZE + (places - SIDES) * SEAT_SIZE :])
    for stack in range(STACKS):
        place = of_rank(stacks, stack)
        if place != NOWHERE:
            _write_stack(game, game.builds[stack].size + 1, place, out)
    for place in range(HAND_SIZE):
        rank = of_rank(cards, place)
        if rank:
            _write_card(game, now, rank, place, out)
            misfit = int(slots[DISCARD_SLOTS + place * PILE_PLACES + FIRST_MISFIT])
            if misfit != NO_MOVE:
                top = rank_of(mover(game).discards[decode(misfit)[2]].top)
                put_share(out, AT.card_drop + place, DROPS[rank, top], RING)
