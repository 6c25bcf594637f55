"""The slots of `relative`: each move is named by the places of its stack, card and pile.

A place says what the thing is good for, seen from the payoff cards, so a slot means much the same
in every position. Each move has one slot, as no two stacks, cards or piles ever share a place.
"""

import numpy as np

from spite_env.encodings.layout import fill, put
from spite_env.encodings.outlook import Outlook, look_ahead, see_as
from spite_env.encodings.runs import RING, gap_to, has_rank, on_ring, steps
from spite_env.encodings.twins import NO_MOVE, distinct_actions, distinct_stacks
from spite_env.engine.actions import (
    FIRST_PILE,
    PAYOFF,
    build_action,
    discard_action,
    malice_action,
)
from spite_env.engine.state import (
    ACE,
    ALL_FOUR,
    EACH_FOURTH,
    HAND_SIZE,
    KING,
    PILES,
    STACKS,
    SUITS,
    GameState,
    at_rank,
    card_beneath,
    count_held,
    hand_cards,
    mover,
    next_player,
    of_rank,
    rank_of,
    ranks_in,
    unsigned,
)
from spite_env.jit import jit
from spite_env.jit.bits import count, lowest
from spite_env.jit.records import copy_of

# The places of stacks. The other stacks follow, the nearest to the payoff card first.
READY, BLOCKING, FEEDING, NEAREST, FIRST_OTHER = range(5)
STACK_PLACES = FIRST_OTHER + STACKS - 1
# The sources of a build. Kings fill the piles' places from the last, and the rest from the first.
FROM_PAYOFF, FROM_HAND, HELD_KING, FROM_PILES = range(4)
SOURCE_PLACES = FROM_PILES + PILES
# The places of piles, for a discard. The other piles follow, the smallest drop first.
SAME, NEXT, EMPTY, FIRST_MISFIT = range(4)
PILE_PLACES = FIRST_MISFIT + PILES
# Malice comes from the payoff pile, from the three ranks that the hand may have, or from a pile.
MALICE_FROM_HAND, MALICE_FROM_PILES = 1, 4

DISCARD_SLOTS = STACK_PLACES * SOURCE_PLACES
MALICE_SLOTS = DISCARD_SLOTS + HAND_SIZE * PILE_PLACES
SLOTS = MALICE_SLOTS + MALICE_FROM_PILES + PILES

NOWHERE = STACK_PLACES
_ONTO_NOTHING = RING + 1
DANGER = 2  # An opponent who is short of this many cards seldom finds them all.

# Up to five keys below 2,047 share one integer, so that one subtraction compares them all.
_LANES, _LANE = 5, 12
_ONES = sum(1 << _LANE * lane for lane in range(_LANES))
_NO_KEYS, _TOPS = _ONES * 2047, _ONES * 2048


@jit.small
def _with_key(keys: int, key: int) -> int:
    return (keys << _LANE | key) & _NO_KEYS


@jit.small
def _lower_keys(keys: int, key: int) -> int:
    return _LANES - count((keys | _TOPS) - key * _ONES & _TOPS)


@jit.small
def aim(game: GameState) -> int:
    """The rank that places are counted to. A King has none, so the Ace stands in."""
    rank = rank_of(mover(game).payoff.top)
    return rank if on_ring(rank) else ACE


@jit
def place_stacks(game: GameState, now: Outlook) -> int:
    """Four bits for each stack: its place, or NOWHERE for a twin or one that is not in use."""
    stacks, by_gap = distinct_stacks(game), 0
    for stack in range(game.rules.build_stacks):
        gap = steps(game.builds[stack].size + 1, aim(game))
        by_gap |= (stacks >> stack & 1) << STACKS * gap + stack
    places, others, is_nearest = NOWHERE * EACH_FOURTH, 0, True
    while by_gap:
        stack = lowest(by_gap) % STACKS
        rank = game.builds[stack].size + 1
        is_opponents = has_rank(now.other.start, rank)
        if has_rank(now.own.start, rank) and now.own.shortfall == 0:
            place = READY
        elif is_opponents and (now.kings_to_block == 0 or now.other.shortfall == 0):
            place = BLOCKING
        elif is_opponents and now.other.shortfall - has_rank(now.other.lacking, rank) < DANGER:
            place = FEEDING
        elif is_nearest:
            place = NEAREST
        else:
            place, others = FIRST_OTHER + others, others + 1
        places ^= at_rank(place ^ NOWHERE, stack)
        by_gap, is_nearest = by_gap & by_gap - 1, False
    return places


@jit.small
def _card_key(game: GameState, now: Outlook, rank: int) -> int:
    """From the card that is easiest to part with to the dearest."""
    if rank == KING:
        need, wait = 3, 0
    else:
        need = 0 if count_held(mover(game), rank) > 1 else 1 + has_rank(now.own.ranks, rank)
        wait = gap_to(now.wanted, rank)
    return (need * RING + RING - 1 - wait) * 16 + rank


@jit
def order_cards(game: GameState, now: Outlook) -> int:
    """Four bits for each place: the hand's rank that has it, or 0."""
    ranks, keys, order = ranks_in(hand_cards(game, mover(game))), _NO_KEYS, 0
    while ranks:
        keys = _with_key(keys, _card_key(game, now, lowest(ranks) // SUITS))
        ranks &= ranks - 1
    for lane in range(_LANES):
        key = keys >> _LANE * lane & 2047
        order |= at_rank(key % 16, _lower_keys(keys, key)) if key < 2047 else 0
    return order


def _drop(rank: int, beneath: int) -> int:
    """Steps up from a card to the one beneath it. A King is the furthest from all others."""
    if beneath == 0:
        return _ONTO_NOTHING
    return RING if rank != beneath and KING in (rank, beneath) else (beneath - rank) % RING


DROPS = np.array([[_drop(rank, top) for top in range(KING + 1)] for rank in range(KING + 1)])
# The pile of each bit of a set, and then of the empty set. A branch would often be guessed wrong.
_PILE_AT = np.array([*(bit % PILES for bit in range(64)), NO_MOVE], np.uint8)


@jit.small
def _list_discards(game: GameState, rank: int, first: int, slots: np.ndarray) -> None:
    by_drop = 0  # For each drop, four bits: the piles that have it.
    for pile in range(PILES):
        top = rank_of(mover(game).discards[pile].top)
        by_drop |= at_rank(1 << pile, DROPS[unsigned(rank), unsigned(top)])
    misfits = by_drop & ~at_rank(ALL_FOUR, _ONTO_NOTHING)
    for place in range(PILE_PLACES):
        if place < FIRST_MISFIT:
            piles = by_drop & at_rank(ALL_FOUR, _ONTO_NOTHING if place == EMPTY else place)
        else:
            piles = misfits
        misfits &= ~(piles & -piles)
        put(slots, first + place, discard_action(rank, 0) | _PILE_AT[unsigned(lowest(piles))])


@jit.small
def _piles_to_play(game: GameState, builds: int) -> int:
    """A set that lists the piles with a build by what they uncover: the next rank first."""
    order = 0
    for pile in range(PILES):
        card = mover(game).discards[pile].top
        beneath = rank_of(card_beneath(game, card))
        key = (DROPS[rank_of(card), beneath] + RING) % (RING + 1) if beneath else 1
        order |= (of_rank(builds, pile) != 0) << PILES * key + pile
    return order


@jit.small
def _list_builds(game: GameState, builds: int, stacks: int, slots: np.ndarray) -> None:
    """A stack that is NOWHERE has no move, and so only empties slots that are empty already."""
    for stack in range(STACKS):
        first, rank = of_rank(stacks, stack) * SOURCE_PLACES, game.builds[stack].size + 1
        for place, source in ((FROM_PAYOFF, PAYOFF), (FROM_HAND, rank), (HELD_KING, KING)):
            action = build_action(source, stack)
            put(slots, first + place, action | NO_MOVE * (~builds >> action & 1))


@jit.small
def _list_pile_builds(game: GameState, builds: int, stacks: int, slots: np.ndarray) -> None:
    piles, plain, kings = _piles_to_play(game, builds), 0, 0
    while piles:
        pile, piles = lowest(piles) % PILES, piles & piles - 1
        is_king, targets = rank_of(mover(game).discards[pile].top) == KING, of_rank(builds, pile)
        while targets:
            stack, targets = lowest(targets), targets & targets - 1
            place = PILES - 1 - kings if is_king else of_rank(plain, stack)
            slot = of_rank(stacks, stack) * SOURCE_PLACES + FROM_PILES + place
            put(slots, slot, build_action(FIRST_PILE + pile, stack))
            plain += at_rank(not is_king, stack)  # Four bits for each stack count its plain cards.
        kings += is_king


@jit.small
def _list_malice(game: GameState, sources: int, slots: np.ndarray) -> None:
    target, piles = rank_of(next_player(game).payoff.top), 0
    while sources:
        source, sources = lowest(sources), sources & sources - 1
        if source >= FIRST_PILE:
            place, piles = MALICE_FROM_PILES + piles, piles + 1
        else:
            place = FROM_PAYOFF if source == PAYOFF else MALICE_FROM_HAND + 1 + source - target
        put(slots, MALICE_SLOTS + place, malice_action(source))


@jit
def fill_slots(game: GameState, stacks: int, cards: int, slots: np.ndarray) -> None:
    moves = distinct_actions(game)
    fill(slots, NO_MOVE)
    _list_builds(game, moves.builds, stacks, slots)
    if moves.pile_builds:
        _list_pile_builds(game, moves.pile_builds, stacks, slots)
    for card in range(HAND_SIZE):
        rank = of_rank(cards, card)
        if rank and moves.discards:
            _list_discards(game, rank, DISCARD_SLOTS + card * PILE_PLACES, slots)
    _list_malice(game, moves.malice, slots)


@jit
def list_places(whole: GameState, slots: np.ndarray) -> None:
    game = copy_of(whole)
    see_as(game, game.to_move)
    now = look_ahead(game)
    fill_slots(game, place_stacks(game, now), order_cards(game, now), slots)
