"""Which actions are legal.

The action table gives four numbers to each source, as a set of cards gives four bits to each rank.
So all the builds from a hand are one intersection: the ranks held with the ranks wanted.
"""

from typing import NamedTuple

import numpy as np

from spite_env.engine.actions import (
    FIRST_DISCARD,
    FIRST_MALICE,
    FIRST_PILE,
    FIRST_PILE_BUILD,
    NUM_ACTIONS,
    PAYOFF,
)
from spite_env.engine.bits import count, lowest
from spite_env.engine.compiler import jit
from spite_env.engine.state import (
    ACE,
    ALL_FOUR,
    KING,
    KINGS,
    PILES,
    PLAYING,
    STACKS,
    GameRecord,
    PlayerRecord,
    as_set,
    hand_cards,
    held_cards,
    mover,
    of_rank,
    rank_of,
    ranks_in,
    waiter,
)


class Actions(NamedTuple):
    """A set of actions, in four parts. Bit 0 of a part stands for its first action."""

    builds: int  # From the payoff top, the hand and the bonus pile.
    pile_builds: int
    discards: int
    malice: int


@jit.small
def openings(game: GameRecord) -> int:
    """For each rank, four bits: the stacks that take it."""
    wanted = 0
    for stack in range(STACKS):
        height = game.builds[stack].size
        in_use = stack < game.rules.build_stacks
        takes_king = in_use & ((height > 0) | game.rules.king_as_ace)
        wanted |= in_use << 4 * (height + 1) + stack | takes_king << 4 * KING + stack
    return wanted


@jit.small
def builds_onto(wanted: int, player: PlayerRecord) -> tuple[int, int]:
    builds = wanted & ranks_in(held_cards(player)) * ALL_FOUR
    builds |= of_rank(wanted, rank_of(player.payoff.top))
    pile_builds = 0
    for pile in range(PILES):
        pile_builds |= of_rank(wanted, rank_of(player.discards[pile].top)) << STACKS * pile
    return builds, pile_builds


@jit.small
def malice_cards(payoff_top: int) -> int:
    """The set of cards that may cover a payoff top."""
    if not ACE <= rank_of(payoff_top) < KING:
        return 0
    same = as_set(payoff_top)
    return (same >> 4 | same | same << 4) & ~KINGS & ~ALL_FOUR


@jit.small
def malice_sources(player: PlayerRecord, payoff_top: int) -> int:
    covers = malice_cards(payoff_top)
    sources = (covers & as_set(player.payoff.top) != 0) << PAYOFF
    for pile in range(PILES):
        sources |= (covers & as_set(player.discards[pile].top) != 0) << FIRST_PILE + pile
    in_hand = covers & held_cards(player)
    while in_hand:
        sources |= 1 << lowest(in_hand) // 4
        in_hand &= in_hand - 1
    return sources


@jit.small
def legal_actions(game: GameRecord) -> Actions:
    if game.status != PLAYING:
        return Actions(0, 0, 0, 0)
    player, wanted = mover(game), openings(game)
    if game.rules.forced_aces:
        builds, pile_builds = builds_onto(wanted & ALL_FOUR << 4 * ACE, player)
        if builds | pile_builds:
            return Actions(builds, pile_builds, 0, 0)
    builds, pile_builds = builds_onto(wanted, player)
    discards = ranks_in(hand_cards(game, player)) * ALL_FOUR >> 4 * ACE
    malice = malice_sources(player, waiter(game).payoff.top) if game.rules.malice_plays else 0
    return Actions(builds, pile_builds, discards, malice)


@jit.small
def contains(actions: Actions, action: int) -> bool:
    if action < FIRST_PILE_BUILD:
        return actions.builds >> action & 1 == 1
    if action < FIRST_DISCARD:
        return actions.pile_builds >> action - FIRST_PILE_BUILD & 1 == 1
    if action < FIRST_MALICE:
        return actions.discards >> action - FIRST_DISCARD & 1 == 1
    return actions.malice >> action - FIRST_MALICE & 1 == 1


@jit.small
def count_actions(actions: Actions) -> int:
    builds = count(actions.builds) + count(actions.pile_builds)
    return builds + count(actions.discards) + count(actions.malice)


@jit
def nth_action(actions: Actions, index: int) -> int:
    """The action at that index in rising order."""
    for first, part in (
        (0, actions.builds),
        (FIRST_PILE_BUILD, actions.pile_builds),
        (FIRST_DISCARD, actions.discards),
        (FIRST_MALICE, actions.malice),
    ):
        if index < count(part):
            for _ in range(index):
                part &= part - 1
            return first + lowest(part)
        index -= count(part)
    return -1


@jit.small
def _spell_out(part: int, first: int, end: int, mask: np.ndarray) -> None:
    for bit in range(end - first):
        mask[first + bit] = part >> bit & 1


@jit
def write_mask(actions: Actions, mask: np.ndarray) -> None:
    _spell_out(actions.builds, 0, FIRST_PILE_BUILD, mask)
    _spell_out(actions.pile_builds, FIRST_PILE_BUILD, FIRST_DISCARD, mask)
    _spell_out(actions.discards, FIRST_DISCARD, FIRST_MALICE, mask)
    _spell_out(actions.malice, FIRST_MALICE, NUM_ACTIONS, mask)
