"""Moves that differ only in which of two equal stacks, or of two empty piles, they go to."""

from spite_env.engine.actions import BUILD, DISCARD, decode
from spite_env.engine.legal import Actions, legal_actions
from spite_env.engine.state import EACH_FOURTH, PILES, STACKS, GameState, mover
from spite_env.jit import jit

NO_MOVE = 255  # What an empty slot holds. The engine takes it for an illegal action.


@jit.small
def distinct_stacks(game: GameState) -> int:
    """For every source, the first stack of each height."""
    stacks = heights = 0
    for stack in range(STACKS):
        height = game.builds[stack].size
        stacks |= (~heights >> height & 1) << stack
        heights |= 1 << height
    return stacks * EACH_FOURTH


@jit.small
def distinct_piles(game: GameState) -> int:
    """For every rank, each pile with cards and the first empty one."""
    piles, has_empty = 0, False
    for pile in range(PILES):
        is_empty = mover(game).discards[pile].size == 0
        piles |= (not (is_empty and has_empty)) << pile
        has_empty |= is_empty
    return piles * EACH_FOURTH


@jit.small
def distinct_discards(game: GameState) -> int:
    return legal_actions(game).discards & distinct_piles(game)


@jit
def distinct_actions(game: GameState) -> Actions:
    """The legal actions, with only the first of any twins."""
    legal, stacks = legal_actions(game), distinct_stacks(game)
    discards = legal.discards & distinct_piles(game)
    return Actions(legal.builds & stacks, legal.pile_builds & stacks, discards, legal.malice)


@jit
def first_twin(game: GameState, action: int) -> int:
    """The one of `distinct_actions` that stands for a legal action."""
    kind, _, target = decode(action)
    piles = mover(game).discards
    for other in range(target):
        if kind == BUILD and game.builds[other].size == game.builds[target].size:
            return action - target + other
        if kind == DISCARD and piles[other].size == piles[target].size == 0:
            return action - target + other
    return action
