"""The greedy bot. It is frozen: results against it must stay comparable for ever."""

import numpy as np

from spite_env.engine.actions import (
    FIRST_PILE_BUILD,
    PAYOFF,
    build_action,
    discard_action,
    malice_action,
)
from spite_env.engine.legal import Actions, legal_actions, nth_action, openings
from spite_env.engine.state import (
    ALL_FOUR,
    EACH_FOURTH,
    KING,
    KINGS,
    PILES,
    QUEEN,
    STACKS,
    SUITS,
    GameState,
    PlayerState,
    at_rank,
    count_held,
    held_cards,
    mover,
    of_rank,
    rank_of,
    unsigned,
)
from spite_env.jit import jit
from spite_env.jit.bits import highest, lowest

NONE = -1
WORST_COST = 2 * KING


@jit.small
def _tallest(game: GameState, stacks: int, lower_than: int) -> int:
    """The tallest of a set of stacks, the lowest-numbered among equals."""
    heights = 0  # For each height, four bits: the stacks that have it.
    for stack in range(STACKS):
        heights |= at_rank(1 << stack, game.builds[stack].size)
    allowed, low_enough = (stacks & ALL_FOUR) * EACH_FOURTH, at_rank(1, lower_than) - 1
    heights &= allowed & low_enough
    return lowest(of_rank(heights, highest(heights) // 4)) if heights else NONE


@jit.small
def _builds_of_discarded_kings(player: PlayerState) -> int:
    pile_builds = 0
    for pile in range(PILES):
        is_king = rank_of(player.discards[pile].top) == KING
        pile_builds |= (is_king * ALL_FOUR) << (STACKS * pile)
    return pile_builds


@jit.small
def _lowest_build(builds: int, pile_builds: int) -> int:
    if builds:
        return lowest(builds)
    return FIRST_PILE_BUILD + lowest(pile_builds) if pile_builds else NONE


@jit.small
def _king_towards_payoff(game: GameState, legal: Actions) -> int:
    player = mover(game)
    needed_height = rank_of(player.payoff.top) - 1
    stack = _tallest(game, of_rank(openings(game), KING), needed_height)
    kings = count_held(player, KING)
    for pile in range(PILES):
        kings += rank_of(player.discards[pile].top) == KING
    if stack == NONE or kings < needed_height - game.builds[stack].size:
        return NONE
    onto_stack = EACH_FOURTH << stack
    return _lowest_build(legal.builds & onto_stack, legal.pile_builds & onto_stack)


def _pile_cost(rank: int, top: int) -> int:
    """From best to worst: the same rank, one higher, empty, the nearest above, anything else."""
    if top == 0:
        return 3
    return 2 * (top - rank) if top >= rank else WORST_COST


_PILE_COSTS = np.array(
    [[_pile_cost(rank, top) for top in range(KING + 1)] for rank in range(KING + 1)], np.int8
)


@jit.small
def greedy_discard(player: PlayerState) -> int:
    without_kings = held_cards(player) & ~KINGS
    rank = highest(without_kings) // SUITS if without_kings else KING
    best = WORST_COST * PILES  # A cost and a pile in one number, so that ties go to the first.
    for pile in range(PILES):
        top = rank_of(player.discards[pile].top)
        cost = _PILE_COSTS[unsigned(rank), unsigned(top)]
        best = min(best, cost * PILES + pile)
    return discard_action(rank, best % PILES)


@jit.small
def greedy_action(game: GameState) -> int:
    player, legal = mover(game), legal_actions(game)
    if of_rank(legal.builds, PAYOFF):
        return build_action(PAYOFF, _tallest(game, legal.builds, QUEEN))
    if legal.malice:
        return malice_action(lowest(legal.malice))
    if legal.builds | legal.pile_builds:
        plain_pile_builds = legal.pile_builds & ~_builds_of_discarded_kings(player)
        action = _lowest_build(legal.builds & ~KINGS, plain_pile_builds)
        if action == NONE:
            action = _king_towards_payoff(game, legal)
        if action != NONE:
            return action
    return greedy_discard(player) if legal.discards else nth_action(legal, 0)
