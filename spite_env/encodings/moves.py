"""The `moves` encoding: the table, and a row that says what each distinct legal move does."""

from typing import Any

import numpy as np

from spite_env.encodings.layout import Entry, Layout, fill, put
from spite_env.encodings.outlook import (
    Outlook,
    Run,
    copies_at_hand,
    disorder,
    look_ahead,
    run_of,
    see_as,
)
from spite_env.encodings.runs import (
    gap_to,
    has_rank,
    held_ranks,
    is_dug_up,
    on_ring,
    one_up,
    steps,
    top_ranks,
)
from spite_env.encodings.table import FURTHER_TABLE, TABLE, write_further_seat, write_table
from spite_env.encodings.tensor import SIDES
from spite_env.encodings.twins import NO_MOVE, distinct_actions
from spite_env.engine.actions import (
    BUILD,
    DISCARD,
    FIRST_DISCARD,
    FIRST_MALICE,
    FIRST_PILE,
    FIRST_PILE_BUILD,
    MALICE,
    PAYOFF,
    decode,
)
from spite_env.engine.legal import malice_cards, malice_sources
from spite_env.engine.moves import move_card
from spite_env.engine.state import (
    HAND_SIZE,
    KING,
    PILES,
    PLAYING,
    STACKS,
    GameState,
    PileState,
    PlayerState,
    card_beneath,
    held_cards,
    mover,
    next_player,
    of_rank,
    player_after,
    rank_of,
    seat_count,
    suit_bit,
    suit_of,
    unsigned,
)
from spite_env.jit import jit
from spite_env.jit.bits import count, lowest
from spite_env.jit.records import copy_of

# The most moves that each source can have. A King goes on any stack, and any other card on one
# height only, and the held cards that fit need a stack each. Malice takes three ranks, and no King.
_FROM_A_TOP, _FROM_THE_HAND = STACKS, 2 * STACKS + HAND_SIZE * PILES + 3
SLOTS = (1 + PILES) * _FROM_A_TOP + _FROM_THE_HAND


def _flag(meaning: str) -> Entry:
    return Entry((), meaning)


def _level(meaning: str) -> Entry:
    return Entry((), meaning, high=3)


def _change(meaning: str) -> Entry:
    return Entry((), meaning, high=2, low=-2)


ROWS = Layout(
    {
        "build": _flag("it goes on a stack"),
        "discard": _flag("it goes on a discard pile"),
        "malice": _flag("it goes on the opponent's payoff pile"),
        "from_payoff": _flag("it plays the payoff card"),
        "from_hand": _flag("it plays a card of the hand or the bonus pile"),
        "from_pile": _flag("it plays the top of a discard pile"),
        "king": _flag("the card is a King"),
        "held_too": _flag("another card of its rank is held"),
        "shown_too": _flag("another card of its rank tops one of the piles"),
        "in_run": _flag("its rank is in the run"),
        "in_other_run": _flag("its rank is in the opponent's run, or is their payoff card's"),
        "in_suit": _flag("with Malice on, it has the suit of the opponent's payoff card"),
        "could_cover": _flag("it could be played as Malice instead"),
        "lower_held": _flag("the next lower rank is held"),
        "higher_at_hand": _flag("the next higher rank is at hand"),
        "wait": _level("cards that the nearest stack needs before it takes this one, / 3"),
        "to_payoff": _level("steps up from its rank to the payoff card, / 3"),
        "pile_size": _level("cards in the pile that it leaves or joins, / 2"),
        "pile_breaks": _level("breaks in that pile"),
        "onto_empty": _flag("a discard on an empty pile"),
        "onto_same": _flag("a discard on its own rank"),
        "onto_next": _flag("a discard on the next higher rank"),
        "onto_second": _flag("a discard on the rank two higher"),
        "onto_king": _flag("a discard on a King"),
        "drop": _level("steps up from the discard to the card that it buries, / 3"),
        "buries_run": _flag("it buries a card of the run, which the run would not dig up"),
        "buries_last": _flag("it buries the last card at hand of some rank"),
        "buried_wait": _level("the `wait` of the card that it buries"),
        "empties_pile": _flag("it plays the last card of a pile"),
        "uncovers_same": _flag("it uncovers its own rank"),
        "uncovers_playable": _flag("it uncovers a King, or a rank in reach"),
        "covers_with": Entry((3,), "Malice, one-hot: one rank lower, the same, or one higher"),
        "malice_follows": _flag("Malice can be played next"),
        "invites_malice": _flag(
            "after it, the player before you shows a card that can cover yours"
        ),
        "opens_stack": _flag("it starts a stack"),
        "spares_card": _flag("it plays a King in place of a rank at hand"),
        "nearer": _flag("it shortens the run"),
        "further": _flag("it lengthens the run"),
        "ready": _flag("after this play, the run has no shortfall"),
        "shortfall": _level("the run's shortfall after this play"),
        "shortfall_change": _change("how much that grows"),
        "lacking_change": _change("how many more cards the run lacks"),
        "other_nearer": _flag("it shortens the opponent's run"),
        "other_shortfall": Entry((3,), "one-hot shortfall of the opponent after it: 0, 1 or 2"),
        "other_change": _change("how much that grows"),
        "other_gap": _level("cards in the opponent's run after it, / 3"),
        "keeps_block": Entry((2,), "`can_block` after this play"),
        "empties_hand": _flag("it plays the last hand card"),
        "keeps_empty": Entry((2,), "`can_empty` after this play"),
        "stranded_change": _change("how many more hand cards are stranded"),
        "reach_change": _change("how many more ranks are in reach"),
        "keeps_easy_discard": _flag("`easy_discard` after this play"),
        "plays_on": _flag("a card other than a King can be built next"),
    },
    np.int8,
    (SLOTS,),
)
# What each seat beyond the opponent's adds to a row.
FURTHER_ROWS = Layout(
    {
        "other_nearer": _flag("it shortens that seat's run"),
        "other_shortfall": Entry((3,), "one-hot shortfall of that seat after it: 0, 1 or 2"),
        "other_change": _change("how much that grows"),
        "other_gap": _level("cards in that seat's run after it, / 3"),
    }
)
AT, WIDTH = ROWS.at, ROWS.size
SEAT_AT, SEAT_WIDTH = FURTHER_ROWS.at, FURTHER_ROWS.size
TABLE_SIZE, SEAT_SIZE = TABLE.size, FURTHER_TABLE.size


@jit
def list_moves(game: GameState, slots: np.ndarray) -> int:
    """The slots hold the moves in the order of their actions, and then nothing. Tells how many."""
    moves, slot = distinct_actions(game), 0
    fill(slots, NO_MOVE)
    for first, part in (
        (0, moves.builds),
        (FIRST_PILE_BUILD, moves.pile_builds),
        (FIRST_DISCARD, moves.discards),
        (FIRST_MALICE, moves.malice),
    ):
        while part:
            put(slots, slot, first + lowest(part))
            part, slot = part & part - 1, slot + 1
    return slot


@jit.small
def _put_change(row: np.ndarray, index: int, change: int) -> None:
    put(row, index, max(min(change, 2), -2))


@jit.small
def _suits_from(player: PlayerState, source: int) -> int:
    if source >= FIRST_PILE:
        return 1 << suit_of(player.discards[source - FIRST_PILE].top)
    return (
        1 << suit_of(player.payoff.top) if source == PAYOFF else of_rank(held_cards(player), source)
    )


@jit.small
def _write_card(game: GameState, now: Outlook, rank: int, source: int, row: np.ndarray) -> None:
    player = mover(game)
    held, showing = copies_at_hand(player, rank)
    put(row, AT.held_too, held > (source == rank))
    put(row, AT.shown_too, showing > (source >= FIRST_PILE))
    if rank == KING:
        put(row, AT.king, 1)
        return
    own, other = rank_of(player.payoff.top), rank_of(next_player(game).payoff.top)
    put(row, AT.in_run, has_rank(now.own.ranks, rank))
    put(row, AT.in_other_run, has_rank(now.other.ranks, rank) | (rank == other))
    if game.rules.malice_plays:
        target = next_player(game).payoff.top
        suits = _suits_from(player, source)
        put(row, AT.in_suit, suits & suit_bit(game, target) != 0)
        put(row, AT.could_cover, suits & of_rank(malice_cards(target), rank) != 0)
    put(row, AT.lower_held, has_rank(one_up(held_ranks(player)), rank))
    at_hand = held_ranks(player) | top_ranks(player)
    put(row, AT.higher_at_hand, one_up(1 << rank - 1) & at_hand != 0)
    put(row, AT.wait, gap_to(now.wanted, rank) // 3)
    put(row, AT.to_payoff, steps(rank, own) // 3 * on_ring(own))


@jit.small
def _write_pile(game: GameState, pile: PileState, row: np.ndarray) -> None:
    put(row, AT.pile_size, min(pile.size // 2, 3))
    put(row, AT.pile_breaks, min(disorder(game, pile), 3))


@jit.small
def _write_threat(now: Run, after: Run, at: Any, row: np.ndarray) -> None:
    """`at` has the offsets of a row, or of a further seat's block."""
    if after.shortfall < 3:
        put(row, at.other_shortfall + after.shortfall, 1)
    put(row, at.other_gap, after.gap // 3)
    put(row, at.other_nearer, after.gap < now.gap)
    _put_change(row, at.other_change, after.shortfall - now.shortfall)


@jit.small
def _write_further_threats(game: GameState, played: GameState, row: np.ndarray) -> None:
    for places in range(SIDES, seat_count(game)):
        now = run_of(game, player_after(game, places))
        after = run_of(played, player_after(played, places))
        _write_threat(now, after, SEAT_AT, row[WIDTH + (places - SIDES) * SEAT_WIDTH :])


@jit.small
def _write_discard(
    game: GameState, now: Outlook, rank: int, pile: PileState, row: np.ndarray
) -> None:
    top = rank_of(pile.top)
    put(row, AT.discard, 1)
    _write_pile(game, pile, row)
    _write_threat(now.other, now.other, AT, row)
    put(row, AT.onto_empty, pile.size == 0)
    put(row, AT.onto_same, top == rank)
    put(row, AT.onto_king, top == KING)
    if on_ring(top) & on_ring(rank) & (top != rank):
        drop, (held, showing) = steps(rank, top), copies_at_hand(mover(game), top)
        put(row, AT.onto_next, drop == 1)
        put(row, AT.onto_second, drop == 2)
        put(row, AT.drop, drop // 3)
        is_harmless = is_dug_up(now.own.ranks, rank_of(mover(game).payoff.top), rank, top)
        put(row, AT.buries_run, has_rank(now.own.ranks, top) & (not is_harmless))
        put(row, AT.buries_last, held + showing == 1)
        put(row, AT.buried_wait, gap_to(now.wanted, top) // 3)


@jit.small
def _write_uncovered(game: GameState, pile: PileState, after: Outlook, row: np.ndarray) -> None:
    rank = rank_of(card_beneath(game, pile.top))
    _write_pile(game, pile, row)
    put(row, AT.empties_pile, pile.size == 1)
    put(row, AT.uncovers_same, rank == rank_of(pile.top))
    put(row, AT.uncovers_playable, (rank == KING) | has_rank(after.reach, rank))


@jit.small
def _write_prospects(played: GameState, now: Outlook, after: Outlook, row: np.ndarray) -> None:
    player = mover(played)
    if on_ring(rank_of(player.payoff.top)):
        put(row, AT.nearer, after.own.gap < now.own.gap)
        put(row, AT.further, after.own.gap > now.own.gap)
        put(row, AT.ready, after.own.shortfall == 0)
        put(row, AT.shortfall, min(after.own.shortfall, 3))
        _put_change(row, AT.shortfall_change, after.own.shortfall - now.own.shortfall)
        _put_change(row, AT.lacking_change, count(after.own.lacking) - count(now.own.lacking))
    _write_threat(now.other, after.other, AT, row)
    put(row, AT.keeps_block, after.kings_to_block == 0)
    put(row, AT.keeps_block + 1, after.kings_to_block <= after.kings)
    put(row, AT.empties_hand, player.hand_size == 0)
    put(row, AT.keeps_empty, after.stranded == 0)
    put(row, AT.keeps_empty + 1, after.stranded_with_kings == 0)
    _put_change(row, AT.stranded_change, after.stranded - now.stranded)
    _put_change(row, AT.reach_change, count(after.reach) - count(now.reach))
    put(row, AT.keeps_easy_discard, after.has_easy_discard)
    if played.rules.malice_plays:
        opponent, previous = next_player(played), player_after(played, seat_count(played) - 1)
        put(row, AT.malice_follows, malice_sources(player, opponent.payoff.top) != 0)
        put(row, AT.invites_malice, malice_sources(previous, player.payoff.top) != 0)
    put(row, AT.plays_on, after.wanted & (held_ranks(player) | top_ranks(player)) != 0)


@jit
def _write_play(game: GameState, now: Outlook, action: int, row: np.ndarray) -> None:
    player, played = mover(game), copy_of(game)
    move_card(played, action)
    after, (kind, source, stack) = look_ahead(played), decode(action)
    put(row, AT.build, kind == BUILD)
    put(row, AT.malice, kind == MALICE)
    if source == PAYOFF:
        rank = rank_of(player.payoff.top)
        put(row, AT.from_payoff, 1)
    elif source < FIRST_PILE:
        rank = source
        put(row, AT.from_hand, 1)
    else:
        rank = rank_of(player.discards[source - FIRST_PILE].top)
        put(row, AT.from_pile, 1)
        _write_uncovered(game, player.discards[source - FIRST_PILE], after, row)
    _write_card(game, now, rank, source, row)
    if kind == BUILD:
        height, at_hand = game.builds[stack].size, held_ranks(player) | top_ranks(player)
        put(row, AT.opens_stack, height == 0)
        put(row, AT.spares_card, (rank == KING) & has_rank(at_hand, height + 1))
    else:
        put(row, AT.covers_with + 1 + rank - rank_of(next_player(game).payoff.top), 1)
    _write_prospects(played, now, after, row)
    _write_further_threats(game, played, row)


@jit
def write_moves(
    whole: GameState, seat: int, slots: np.ndarray, table: np.ndarray, rows: np.ndarray
) -> int:
    """Tells how many moves there are. `rows` holds them end to end, and the rest is left alone."""
    game, is_in_turn = copy_of(whole), (whole.status == PLAYING) & (whole.to_move == seat)
    see_as(game, seat)
    now = look_ahead(game)
    fill(table, 0)
    write_table(game, now, is_in_turn, table)
    for places in range(SIDES, seat_count(game)):
        write_further_seat(game, now, places, table[TABLE_SIZE + (places - SIDES) * SEAT_SIZE :])
    moves = list_moves(game, slots) * is_in_turn
    discarded, width = 0, WIDTH + (seat_count(game) - SIDES) * SEAT_WIDTH
    fill(rows[: moves * width], 0)
    for slot in range(moves):
        action, row = int(slots[slot]), rows[slot * width :]
        kind, rank, pile = decode(action)
        if kind != DISCARD:
            _write_play(game, now, action, row)
            continue
        if rank == discarded:  # The card's columns, which come first, are those of the row above.
            for column in range(AT.pile_size):
                put(row, column, rows[unsigned((slot - 1) * width + column)])
        else:
            _write_card(game, now, rank, rank, row)
        _write_discard(game, now, rank, mover(game).discards[pile], row)
        if discarded:  # No discard changes another seat's run.
            for column in range(WIDTH, width):
                put(row, column, rows[unsigned((slot - 1) * width + column)])
        else:
            _write_further_threats(game, game, row)
        discarded = rank
    return moves
