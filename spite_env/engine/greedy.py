"""The greedy bot. It is frozen: results against it must stay comparable for ever."""

from spite_env.engine.actions import (
    FIRST_PILE_BUILD,
    PAYOFF,
    build_action,
    discard_action,
    malice_action,
)
from spite_env.engine.bits import lowest
from spite_env.engine.compiler import jit
from spite_env.engine.legal import Actions, legal_actions, nth_action, openings
from spite_env.engine.state import (
    ALL_FOUR,
    FIRST_OF_EACH_RANK,
    KING,
    KINGS,
    PILES,
    QUEEN,
    STACKS,
    GameRecord,
    PlayerRecord,
    count_held,
    held_cards,
    mover,
    of_rank,
    rank_of,
)

NONE = -1


@jit.small
def _tallest(game: GameRecord, stacks: int, lower_than: int) -> int:
    """The tallest of a set of stacks, the lowest-numbered among equals."""
    tallest, height = NONE, -1
    for stack in range(STACKS):
        if stacks >> stack & 1 and height < game.builds[stack].size < lower_than:
            tallest, height = stack, game.builds[stack].size
    return tallest


@jit.small
def _builds_of_discarded_kings(player: PlayerRecord) -> int:
    pile_builds = 0
    for pile in range(PILES):
        pile_builds |= (rank_of(player.discards[pile].top) == KING) * ALL_FOUR << STACKS * pile
    return pile_builds


@jit.small
def _lowest_build(builds: int, pile_builds: int) -> int:
    if builds:
        return lowest(builds)
    return FIRST_PILE_BUILD + lowest(pile_builds) if pile_builds else NONE


@jit.small
def _king_towards_payoff(game: GameRecord, legal: Actions) -> int:
    player = mover(game)
    needed_height = rank_of(player.payoff.top) - 1
    stack = _tallest(game, of_rank(openings(game), KING), needed_height)
    kings = count_held(player, KING)
    for pile in range(PILES):
        kings += rank_of(player.discards[pile].top) == KING
    if stack == NONE or kings < needed_height - game.builds[stack].size:
        return NONE
    onto_stack = (FIRST_OF_EACH_RANK | 1) << stack
    return _lowest_build(legal.builds & onto_stack, legal.pile_builds & onto_stack)


@jit.small
def greedy_discard(player: PlayerRecord) -> int:
    cards = held_cards(player)
    rank = QUEEN if cards & ~KINGS else KING
    while not of_rank(cards, rank):
        rank -= 1
    # From best to worst: the same rank, one higher, empty, the nearest above, anything else.
    best_pile, best_cost = 0, 2 * KING
    for pile in range(PILES):
        top = rank_of(player.discards[pile].top)
        cost = 3 if top == 0 else 2 * (top - rank)
        if 0 <= cost < best_cost:
            best_pile, best_cost = pile, cost
    return discard_action(rank, best_pile)


@jit
def greedy_action(game: GameRecord) -> int:
    player, legal = mover(game), legal_actions(game)
    if legal.builds & ALL_FOUR:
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
