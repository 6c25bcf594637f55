"""What each move was worth before the cards that it revealed were known."""

from typing import NamedTuple

import numpy as np

from spite_agents.analysis.replay.chance import Chance
from spite_env import Episode
from spite_env.engine import (
    LUCK,
    NO_CARD,
    derive,
    is_discard,
    move_card,
    redeal_face_down,
    settle,
    settling_reveals,
    step,
)
from spite_env.jit import jit
from spite_env.play import copy_of_row, derive_seed

DEALS = 96


class Trajectory(NamedTuple):
    """A game before each of its actions, and at its end."""

    seed: int
    actions: np.ndarray
    states: np.ndarray
    recycled: np.ndarray  # For each state and card: whether it has been in a completed stack.
    reveals: np.ndarray  # For each action: whether a card may be drawn or turned up after it.


def trajectory_of(episode: Episode) -> Trajectory:
    size = len(episode.actions) + 1
    start = copy_of_row(episode.game(0))
    states = np.repeat(start.records["game"], size).view(start.game_type)
    flags = np.zeros(states["beneath"].shape, np.bool_), np.zeros(size - 1, np.bool_)
    arrays = np.array(episode.actions, np.int64), states, *flags
    _follow(*arrays)
    return Trajectory(episode.seed, *arrays)


@jit
def _follow(
    actions: np.ndarray, states: np.ndarray, recycled: np.ndarray, reveals: np.ndarray
) -> None:
    for index in range(len(actions)):
        states[index + 1] = states[index]
        game, action = states[index + 1], actions[index]
        move_card(game, action)
        reveals[index] = is_discard(action) or settling_reveals(game)
        for card in range(len(game.beneath)):
            recycled[index + 1, card] = recycled[index, card]
        card = game.cleared.top
        while card != NO_CARD:
            recycled[index + 1, card] = True
            card = game.beneath[card]
        settle(game, action)


def chance_before_the_cards(chance: Chance, trajectory: Trajectory, number: int) -> float:
    """Seat 0's chance after that step, averaged over other deals of the face-down cards.

    The real deal is one more of the same kind, which is why luck averages zero for any player.
    """
    state, seed = trajectory.states[number : number + 1], derive_seed(trajectory.seed, LUCK, number)
    worlds = np.repeat(state, DEALS).view(state.dtype)
    _play_on_other_deals(
        worlds, trajectory.recycled[number], trajectory.actions[number], np.uint64(seed)
    )
    return float(chance.of_winning(chance.outlooks(worlds), 0).mean())


@jit
def _play_on_other_deals(
    worlds: np.ndarray, recycled: np.ndarray, action: int, seed: np.uint64
) -> None:
    for index in range(len(worlds)):
        redeal_face_down(worlds[index], recycled, derive(seed, LUCK, index))
        step(worlds[index], action)
