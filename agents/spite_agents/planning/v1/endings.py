"""The champion's choice: the network values where each way of playing the turn ends."""

from typing import Any, NamedTuple, TypeAlias

import numpy as np

from spite_agents.planning.tree import (
    MAX_NODES,
    MAY_DISCARD,
    MUST_PLAY,
    NO_ACTION,
    REVEALS,
    TREE,
    grow,
    kind_of,
    write_line,
)
from spite_agents.planning.v1.network import (
    ACTIVATIONS,
    Weights,
    forget,
    value_of,
)
from spite_agents.planning.values import result_value
from spite_env.encodings.twins import distinct_discards
from spite_env.engine.actions import FIRST_DISCARD, is_discard
from spite_env.engine.greedy import greedy_action, greedy_discard
from spite_env.engine.hidden import blind
from spite_env.engine.moves import move_card, stalemate_result
from spite_env.engine.state import (
    GAME_STATE,
    HAND_SIZE,
    PILES,
    GameState,
    lead,
    mover,
    waiting_player,
)
from spite_env.jit import jit
from spite_env.jit.bits import lowest
from spite_env.play.turns import play_turns

MAX_WIDTH = 16
MAX_ENDINGS = MAX_NODES + MAX_WIDTH * HAND_SIZE * PILES
CERTAIN = 100.0  # Puts a win at hand above every estimate.
HOPELESS = 0.6  # Another discard seldom makes up for trailing the best ending by this much.

PLANS = np.dtype(
    [
        ("tree", TREE),
        ("activations", ACTIVATIONS),
        ("trial", GAME_STATE, (2,)),
        ("size", np.int64),
        ("nodes", np.int16, (MAX_ENDINGS,)),
        ("discards", np.int16, (MAX_ENDINGS,)),
        ("values", np.float64, (MAX_ENDINGS,)),
        ("is_narrow", np.int8, (MAX_ENDINGS,)),  # Its node has discards that were not tried.
        ("best", np.int64),
    ],
    align=True,
)
Plans: TypeAlias = Any


class Valuer(NamedTuple):
    weights: Weights
    max_nodes: int
    width: int  # At how many nodes every discard is tried. The others get greedy's.
    plans: np.ndarray  # One record of scratch space.


@jit
def _add_ending(plans: Plans, weights: Weights, node: int, discard: int) -> None:
    game = plans.tree.games[node]
    if discard != NO_ACTION:
        plans.trial[0] = game
        move_card(plans.trial[0], discard)
        value = value_of(plans.trial[0], True, weights, plans.activations)
    else:
        value = _value_without_discard(game, plans.tree.kinds[node], weights, plans)
    ending = plans.size
    plans.size += 1
    plans.nodes[ending], plans.discards[ending], plans.values[ending] = node, discard, value
    plans.is_narrow[ending] = False
    if value > plans.values[plans.best]:
        plans.best = ending


@jit.small
def _value_without_discard(game: GameState, kind: int, weights: Weights, plans: Plans) -> float:
    if mover(game).payoff.size == 0:
        return CERTAIN
    if kind == REVEALS:
        return value_of(game, False, weights, plans.activations)
    return result_value(lead(game), stalemate_result(game))


@jit
def value_endings(game: GameState, valuer: Valuer) -> None:
    """List the endings of the turn in `plans`, with their values."""
    plans = valuer.plans[0]
    tree = plans.tree
    grow(tree, game, valuer.max_nodes)
    forget(valuer.weights, plans.activations)
    plans.size = plans.best = 0
    for node in range(tree.size):
        if tree.kinds[node] == MAY_DISCARD:
            _add_ending(plans, valuer.weights, node, greedy_discard(mover(tree.games[node])))
            plans.is_narrow[plans.size - 1] = True
        elif tree.kinds[node] != MUST_PLAY:
            _add_ending(plans, valuer.weights, node, NO_ACTION)
    for _ in range(valuer.width):
        chosen, bar = -1, plans.values[plans.best] - HOPELESS
        for ending in range(plans.size):
            if plans.is_narrow[ending] and plans.values[ending] > bar:
                chosen, bar = ending, plans.values[ending]
        if chosen < 0:
            return
        plans.is_narrow[chosen], node = False, plans.nodes[chosen]
        discards = distinct_discards(tree.games[node])
        discards &= ~(1 << plans.discards[chosen] - FIRST_DISCARD)
        while discards:
            _add_ending(plans, valuer.weights, node, FIRST_DISCARD + lowest(discards))
            discards &= discards - 1


@jit
def best_line(game: GameState, valuer: Valuer, _noise: np.uint64, line: np.ndarray) -> int:
    value_endings(game, valuer)
    plans = valuer.plans[0]
    if plans.size == 0:  # The cap fell among forced plays.
        line[0] = greedy_action(game)
        return 1
    return write_line(plans.tree, plans.nodes[plans.best], plans.discards[plans.best], line)


@jit
def champion_turns(
    records: np.ndarray, log: np.ndarray, rows: np.ndarray, valuer: Valuer, line: np.ndarray
) -> None:
    play_turns(best_line, records, log, rows, valuer, line)


@jit
def score_action(game: GameState, action: int, valuer: Valuer) -> float:
    """The value of the best ending that follows a legal action."""
    plans = valuer.plans[0]
    plans.trial[1] = game
    after = plans.trial[1]
    blind(after)
    move_card(after, action)
    forget(valuer.weights, plans.activations)
    if is_discard(action):
        return value_of(after, True, valuer.weights, plans.activations)
    if kind_of(after) == REVEALS:
        return _value_without_discard(after, REVEALS, valuer.weights, plans)
    value_endings(after, valuer)
    if plans.size == 0:  # The cap fell among forced plays.
        return value_of(after, False, valuer.weights, plans.activations)
    return plans.values[plans.best]


@jit
def score_actions(
    records: np.ndarray, rows: np.ndarray, actions: np.ndarray, valuer: Valuer, scores: np.ndarray
) -> None:
    """Score one legal action in each of the rows, in cards."""
    for index in range(len(rows)):
        game = records[rows[index]].game
        score = score_action(game, actions[index], valuer)
        is_won = score == CERTAIN
        scores[index] = result_value(waiting_player(game).payoff.size, 1) if is_won else score
