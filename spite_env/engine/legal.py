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
    is_discard,
)
from spite_env.engine.state import (
    ACE,
    ALL_FOUR,
    FIRST_OF_EACH_RANK,
    KING,
    KINGS,
    PILES,
    PLAYING,
    STACKS,
    SUITS,
    GameState,
    PlayerState,
    as_set,
    at_rank,
    hand_cards,
    held_cards,
    mover,
    next_player,
    of_rank,
    rank_of,
    ranks_in,
)
from spite_env.jit import jit
from spite_env.jit.bits import count, lowest, spell_out

ACE_TO_QUEEN = ~KINGS & ~ALL_FOUR  # The lowest four bits are those of no card.


class Actions(NamedTuple):
    """A set of actions, in four parts. Bit 0 of a part stands for its first action."""

    builds: int  # From the payoff top, the hand and the bonus pile.
    pile_builds: int
    discards: int
    malice: int


@jit.small
def openings(game: GameState) -> int:
    """For each rank, four bits: the stacks that take it."""
    in_use, wanted = (1 << game.rules.build_stacks) - 1, 0
    for stack in range(STACKS):
        wanted |= at_rank(1 << stack, game.builds[stack].size + 1)
    closed_to_kings = 0 if game.rules.king_as_ace else of_rank(wanted, ACE)
    in_use_at_every_rank = in_use * FIRST_OF_EACH_RANK
    return (wanted & in_use_at_every_rank) | at_rank(in_use & ~closed_to_kings, KING)


@jit.small
def builds_onto(wanted: int, player: PlayerState) -> tuple[int, int]:
    held_onto_any_stack = ranks_in(held_cards(player)) * ALL_FOUR
    builds = (wanted & held_onto_any_stack) | of_rank(wanted, rank_of(player.payoff.top))
    pile_builds = 0
    for pile in range(PILES):
        pile_builds |= of_rank(wanted, rank_of(player.discards[pile].top)) << (STACKS * pile)
    return builds, pile_builds


@jit.small
def malice_cards(payoff_top: int) -> int:
    """The set of cards that may cover a payoff top: itself, and one rank down or up."""
    same = as_set(payoff_top) & ACE_TO_QUEEN
    return ((same >> SUITS) | same | (same << SUITS)) & ACE_TO_QUEEN


@jit.small
def malice_sources(player: PlayerState, payoff_top: int) -> int:
    covers = malice_cards(payoff_top)
    sources = ((covers & as_set(player.payoff.top)) != 0) << PAYOFF
    for pile in range(PILES):
        sources |= ((covers & as_set(player.discards[pile].top)) != 0) << (FIRST_PILE + pile)
    in_hand, middle = ranks_in(covers & held_cards(player)), max(rank_of(payoff_top), ACE)
    for rank in range(middle - 1, middle + 2):
        sources |= of_rank(in_hand, rank) << rank
    return sources


@jit.small
def _is_ace_forced(game: GameState, wanted: int) -> bool:
    if not game.rules.forced_aces:
        return False
    player = mover(game)
    at_hand = held_cards(player) | as_set(player.payoff.top)
    for pile in range(PILES):
        at_hand |= as_set(player.discards[pile].top)
    return (of_rank(at_hand, ACE) != 0) & (of_rank(wanted, ACE) != 0)


@jit.small
def legal_actions(game: GameState) -> Actions:
    if game.status != PLAYING:
        return Actions(0, 0, 0, 0)
    player, wanted = mover(game), openings(game)
    if _is_ace_forced(game, wanted):
        builds, pile_builds = builds_onto(wanted & at_rank(ALL_FOUR, ACE), player)
        return Actions(builds, pile_builds, 0, 0)
    builds, pile_builds = builds_onto(wanted, player)
    held_onto_any_pile = ranks_in(hand_cards(game, player)) * ALL_FOUR
    discards = held_onto_any_pile >> (PILES * ACE)  # The first discard is of an Ace.
    malice = malice_sources(player, next_player(game).payoff.top) if game.rules.malice_plays else 0
    return Actions(builds, pile_builds, discards, malice)


@jit.small
def contains(actions: Actions, action: int) -> bool:
    if action < FIRST_PILE_BUILD:
        return ((actions.builds >> action) & 1) == 1
    if action < FIRST_DISCARD:
        return ((actions.pile_builds >> (action - FIRST_PILE_BUILD)) & 1) == 1
    if action < FIRST_MALICE:
        return ((actions.discards >> (action - FIRST_DISCARD)) & 1) == 1
    return ((actions.malice >> (action - FIRST_MALICE)) & 1) == 1


@jit
def allows(game: GameState, action: int) -> bool:
    """Whether an action of the table is legal."""
    if is_discard(action):  # Knowing the kind, the compiler drops the work for the other kinds.
        return contains(legal_actions(game), action)
    return contains(legal_actions(game), action)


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
                part &= part - 1  # Drops the lowest.
            return first + lowest(part)
        index -= count(part)
    return -1


@jit
def write_mask(actions: Actions, mask: np.ndarray) -> None:
    spell_out(actions.builds, mask, 0, FIRST_PILE_BUILD)
    spell_out(actions.pile_builds, mask, FIRST_PILE_BUILD, FIRST_DISCARD)
    spell_out(actions.discards, mask, FIRST_DISCARD, FIRST_MALICE)
    spell_out(actions.malice, mask, FIRST_MALICE, NUM_ACTIONS)
