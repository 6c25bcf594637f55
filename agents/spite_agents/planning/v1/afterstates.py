"""The first version of the value features: a short list of named ones for an afterstate.

An afterstate is a blinded game after a discard, or after a play that would reveal a card. The
player who made it is still `to_move`. Ranks are mostly given as steps round the ring, to a payoff
card or from the nearest stack, since those decide what a card is good for.
"""

from typing import Any, TypeAlias

import numpy as np

from spite_env.encodings import (
    RING,
    gap_to,
    held_ranks,
    kings_at_hand,
    missing_cards,
    offsets,
    on_ring,
    one_up,
    reachable,
    steps,
    top_ranks,
    wanted_ranks,
)
from spite_env.engine import (
    HAND_SIZE,
    KING,
    NO_CARD,
    PILES,
    STACKS,
    GameState,
    PlayerState,
    count_held,
    held_cards,
    lead,
    malice_sources,
    mover,
    next_player,
    of_rank,
    rank_of,
    suit_of,
)
from spite_env.jit import count, jit, lowest

OWN, OTHER = range(2)
SIDES, FLAG = 2, 2
DISCARDED, TURNS_UP, REFILLS, DOES_BOTH = range(4)  # How the afterstate came about.
ENDINGS = 4
HANDS = HAND_SIZE + 1
# A relation between two cards is a number of steps, or else one of these.
FROM_KING, TO_KING, TO_NOTHING = range(RING, RING + 3)
RELATIONS = RING + 3
DEPTH = 3
# Counts are capped one below these.
PAYOFF_SIZES, LEADS, STOCK_SIZES, PILE_SIZES, MISSING, FEW = 28, 21, 16, 10, 7, 4

SHAPES = {
    "ending_and_hand_size": (ENDINGS, HANDS),
    "other_hand_size": (HANDS,),
    "lead": (LEADS,),
    "stock_size": (STOCK_SIZES,),
    "payoff_to_payoff": (RELATIONS,),
    "stack_height": (RING,),
    "payoff_size": (SIDES, PAYOFF_SIZES),
    "payoff_rank": (SIDES, KING + 1),
    "payoff_to_next_seen": (SIDES, DEPTH, RELATIONS),
    "nth_stack_to_payoff": (SIDES, STACKS, RING),
    "gap_and_missing": (SIDES, RING, MISSING),
    "missing_and_kings": (SIDES, FLAG, MISSING, FEW),
    "missing_and_hand_size": (SIDES, MISSING, HANDS),
    "kings_held": (SIDES, 2 * FEW),
    "distinct_ranks": (SIDES, RING + 1),
    "reach_with_kings": (SIDES, FLAG, DEPTH, RING + 1),
    "malice_chances": (SIDES, FEW),
    "pile_size_and_breaks": (SIDES, PILE_SIZES, FEW),
    "pile_card_to_payoff": (SIDES, DEPTH, FLAG, RELATIONS),
    "pile_card_to_next": (SIDES, DEPTH, RELATIONS),
    "stack_to_pile_top": (SIDES, FLAG, RING),
    "pile_top_to_rival_payoff": (SIDES, FLAG, RELATIONS),
    "hand_rank": (FLAG, RING),
    "hand_to_payoff": (FLAG, FLAG, FLAG, RELATIONS),
    "stack_to_hand": (FLAG, RING),
    "hand_to_rival_payoff": (FLAG, RELATIONS),
}
AT, FEATURE_COUNT = offsets(SHAPES)

MAX_ACTIVE = 9 + 4 * HAND_SIZE + SIDES * (18 + 9 * PILES)  # The table, the hand and each side.
FEATURES = np.dtype([("size", np.int16), ("active", np.int16, (MAX_ACTIVE,))], align=True)
Features: TypeAlias = Any


@jit.small
def _add(features: Features, feature: int) -> None:
    features.active[np.uint64(features.size)] = feature
    features.size += 1


@jit.small
def _relation(from_rank: int, to_rank: int) -> int:
    if to_rank == 0:
        return TO_NOTHING
    if from_rank == KING:
        return FROM_KING
    return TO_KING if to_rank == KING else steps(from_rank, to_rank)


@jit.small
def _add_table(game: GameState, ending: int, features: Features) -> None:
    player, other = mover(game), next_player(game)
    _add(features, AT.ending_and_hand_size + ending * HANDS + player.hand_size)
    _add(features, AT.other_hand_size + other.hand_size)
    _add(features, AT.lead + min(max(lead(game) + LEADS // 2, 0), LEADS - 1))
    _add(features, AT.stock_size + min((game.stock_size + game.cleared.size) // 3, STOCK_SIZES - 1))
    between = _relation(rank_of(other.payoff.top), rank_of(player.payoff.top))
    _add(features, AT.payoff_to_payoff + between)
    for stack in range(game.rules.build_stacks):
        _add(features, AT.stack_height + game.builds[stack].size)


@jit.small
def _add_payoff(game: GameState, player: PlayerState, side: int, features: Features) -> None:
    card = player.payoff.top
    _add(features, AT.payoff_size + side * PAYOFF_SIZES + min(player.payoff.size, PAYOFF_SIZES - 1))
    _add(features, AT.payoff_rank + side * (KING + 1) + rank_of(card))
    for depth in range(min(player.payoff_seen - 1, DEPTH)):
        relation = _relation(rank_of(card), rank_of(game.beneath[card]))
        _add(features, AT.payoff_to_next_seen + (side * DEPTH + depth) * RELATIONS + relation)
        card = game.beneath[card]


@jit.small
def _add_run(
    game: GameState, player: PlayerState, side: int, goes_on: bool, features: Features
) -> int:
    """How near the payoff card is. Tells the gap, or 0 where there is no run to make."""
    payoff = rank_of(player.payoff.top)
    if not on_ring(payoff):
        return 0
    stacks_at = 0  # Four bits for each gap: how many stacks have it.
    for stack in range(game.rules.build_stacks):
        stacks_at += 1 << 4 * steps(game.builds[stack].size + 1, payoff)
    gap = lowest(stacks_at) // 4
    for nth in range(game.rules.build_stacks):
        nearest = lowest(stacks_at) // 4
        stacks_at -= 1 << 4 * nearest
        _add(features, AT.nth_stack_to_payoff + (side * STACKS + nth) * RING + nearest)
    missing = min(missing_cards(game, player, gap), MISSING - 1)
    kings = min(kings_at_hand(player), FEW - 1)
    _add(features, AT.gap_and_missing + (side * RING + gap) * MISSING + missing)
    _add(
        features, AT.missing_and_kings + ((side * FLAG + goes_on) * MISSING + missing) * FEW + kings
    )
    _add(features, AT.missing_and_hand_size + (side * MISSING + missing) * HANDS + player.hand_size)
    return gap


@jit.small
def _add_reach(
    player: PlayerState, side: int, wanted: int, goes_on: bool, features: Features
) -> None:
    """How many ranks could be built now: the chance that a new payoff card goes at once."""
    at_hand, kings = held_ranks(player) | top_ranks(player), kings_at_hand(player)
    _add(features, AT.kings_held + side * 2 * FEW + min(count_held(player, KING), 2 * FEW - 1))
    _add(features, AT.distinct_ranks + side * (RING + 1) + count(at_hand))
    for spent in range(min(kings + 1, DEPTH)):
        wanted = reachable(wanted, at_hand)
        row = (side * FLAG + goes_on) * DEPTH + spent
        _add(features, AT.reach_with_kings + row * (RING + 1) + count(wanted))
        wanted |= one_up(wanted)


@jit.small
def _add_pile(
    game: GameState, side: int, pile: int, wanted: int, gap: int, features: Features
) -> None:
    player, rival = game.players[game.to_move ^ side], game.players[1 - game.to_move ^ side]
    top, size = player.discards[pile].top, player.discards[pile].size
    card, breaks = top, 0
    for depth in range(min(size, PILE_SIZES)):
        rank, card = rank_of(card), game.beneath[card]
        to_next = _relation(rank, rank_of(card))
        breaks += (to_next > 1) & (to_next != TO_NOTHING)
        if depth < DEPTH - side:  # One's own piles matter more.
            to_payoff, row = _relation(rank, rank_of(player.payoff.top)), side * DEPTH + depth
            in_run = (to_payoff > 0) & (to_payoff <= gap)
            _add(features, AT.pile_card_to_payoff + (row * FLAG + in_run) * RELATIONS + to_payoff)
            _add(features, AT.pile_card_to_next + row * RELATIONS + to_next)
    row = side * PILE_SIZES + min(size, PILE_SIZES - 1)
    _add(features, AT.pile_size_and_breaks + row * FEW + min(breaks, FEW - 1))
    if on_ring(rank_of(top)):
        row = side * FLAG + (breaks > 0)
        _add(features, AT.stack_to_pile_top + row * RING + gap_to(wanted, rank_of(top)))
        target = rival.payoff.top
        in_suit = game.rules.malice_plays & (target != NO_CARD) & (suit_of(top) == suit_of(target))
        relation = _relation(rank_of(top), rank_of(target))
        _add(features, AT.pile_top_to_rival_payoff + (side * FLAG + in_suit) * RELATIONS + relation)


@jit.small
def _add_hand(game: GameState, wanted: int, gap: int, features: Features) -> None:
    player, target = mover(game), next_player(game).payoff.top
    ranks, tops = held_ranks(player), top_ranks(player)
    while ranks:
        rank = lowest(ranks) + 1
        ranks &= ranks - 1
        twice, on_a_pile = count_held(player, rank) > 1, tops >> rank - 1 & 1
        to_payoff = _relation(rank, rank_of(player.payoff.top))
        in_run = (to_payoff > 0) & (to_payoff <= gap)
        in_suit = game.rules.malice_plays & of_rank(held_cards(player), rank) >> suit_of(target)
        _add(features, AT.hand_rank + twice * RING + rank - 1)
        row = (twice * FLAG + on_a_pile) * FLAG + in_run
        _add(features, AT.hand_to_payoff + row * RELATIONS + to_payoff)
        _add(features, AT.stack_to_hand + on_a_pile * RING + gap_to(wanted, rank))
        _add(
            features,
            AT.hand_to_rival_payoff + in_suit * RELATIONS + _relation(rank, rank_of(target)),
        )


@jit
def write_features(game: GameState, has_discarded: bool, features: Features) -> None:
    goes_on, wanted = not has_discarded, wanted_ranks(game)
    ending = TURNS_UP * (mover(game).payoff_seen == 0) + REFILLS * (mover(game).hand_size == 0)
    features.size = 0
    _add_table(game, ending if goes_on else DISCARDED, features)
    for side in range(SIDES):
        player, rival = game.players[game.to_move ^ side], game.players[1 - game.to_move ^ side]
        _add_payoff(game, player, side, features)
        gap = _add_run(game, player, side, goes_on, features)
        _add_reach(player, side, wanted, goes_on, features)
        for pile in range(PILES):
            _add_pile(game, side, pile, wanted, gap, features)
        if game.rules.malice_plays:
            chances = count(malice_sources(player, rival.payoff.top))
            _add(features, AT.malice_chances + side * FEW + min(chances, FEW - 1))
        if side == OWN:
            _add_hand(game, wanted, gap, features)
