"""The champion's choice: the network values where each way of playing the turn ends."""

from typing import Any, NamedTuple, TypeAlias

import numpy as np

from spite_agents.planning.champion.afterstates import INPUTS, begin_inputs, write_own, write_table
from spite_agents.planning.champion.network import ACTIVATIONS, Weights, forget, predict
from spite_agents.planning.champion.survey import describe_down_to
from spite_agents.planning.tree import (
    MAX_NODES,
    MAY_DISCARD,
    NO_ACTION,
    REVEALS,
    ROOT,
    STUCK,
    TREE,
    grow,
    kind_of,
    write_line,
)
from spite_agents.planning.values import WIN_BONUS, counted_lead
from spite_env.encodings.twins import distinct_discards, first_twin
from spite_env.engine.actions import FIRST_DISCARD, FIRST_MALICE, decode, is_discard
from spite_env.engine.greedy import greedy_action
from spite_env.engine.hidden import blind
from spite_env.engine.moves import discard, move_card, result, stalemate_result
from spite_env.engine.state import GAME_STATE, HAND_SIZE, PILES, GameState, lead, mover, unsigned
from spite_env.jit import jit
from spite_env.jit.bits import lowest
from spite_env.play.turns import play_turns

MAX_WIDTH = 16
DISCARDS = FIRST_MALICE - FIRST_DISCARD
MAX_ENDINGS = MAX_NODES + DISCARDS + MAX_WIDTH * HAND_SIZE * PILES

ENDING = np.dtype(
    [
        ("value", np.float64),
        ("lead", np.float64),
        ("chance", np.float64),
        ("node", np.int16),
        ("discard", np.int16),
        ("is_narrow", np.bool_),  # Its node has discards that were not tried.
    ],
    align=True,
)
PLANS = np.dtype(
    [
        ("activations", ACTIVATIONS),
        ("inputs", INPUTS),
        ("tree", TREE),
        ("trial", GAME_STATE, (2,)),
        ("endings", ENDING, (MAX_ENDINGS,)),
        ("size", np.int64),
        ("best", np.int64),
        ("merits", np.float64, (DISCARDS,)),  # Each discard's value, where it was first tried.
    ],
    align=True,
)
Plans: TypeAlias = Any
Ending: TypeAlias = Any


class Valuer(NamedTuple):
    weights: Weights
    max_nodes: int
    width: int  # At how many more nodes every discard is tried, besides the first.
    margin: float  # Not at one that trails the best ending by this much.
    plans: np.ndarray  # One record of scratch space.


@jit.small
def value_of(final_lead: float, chance: float) -> float:
    return final_lead + WIN_BONUS * (2 * chance - 1)


@jit.small
def _add(plans: Plans, node: int, action: int, final_lead: float, chance: float) -> None:
    ending = plans.endings[unsigned(plans.size)]
    ending.node, ending.discard, ending.is_narrow = node, action, False
    ending.lead, ending.chance, ending.value = final_lead, chance, value_of(final_lead, chance)
    if ending.value > plans.endings[unsigned(plans.best)].value:
        plans.best = plans.size
    plans.size += 1


@jit
def _write_ending(plans: Plans, node: int, action: int) -> None:
    """After `write_table` for that node."""
    game = plans.tree.games[unsigned(node)]
    if action != NO_ACTION:
        _, rank, pile = decode(action)
        plans.trial[0] = game
        game, piles = plans.trial[0], mover(plans.trial[0]).discards
        beneath = piles[pile].top
        discard(game, rank, piles[pile])
        describe_down_to(plans.inputs.survey, game, piles[pile].top, beneath)
    write_own(plans.inputs, game, action == NO_ACTION)


@jit
def write_features(plans: Plans, ending: Ending) -> None:
    """Into `plans.inputs.slots`."""
    write_table(plans.inputs, plans.tree.games[ending.node], ending.discard == NO_ACTION)
    _write_ending(plans, ending.node, ending.discard)


@jit
def _add_ending(plans: Plans, weights: Weights, node: int, action: int) -> None:
    _write_ending(plans, node, action)
    now = lead(plans.tree.games[unsigned(node)])
    final_lead, chance = predict(weights, plans.inputs.slots, now, plans.activations)
    _add(plans, node, action, final_lead, chance)


@jit
def _add_discards(plans: Plans, weights: Weights, node: int, discards: int) -> None:
    while discards:
        _add_ending(plans, weights, node, FIRST_DISCARD + lowest(discards))
        discards &= discards - 1


@jit.small
def _likeliest(plans: Plans, discards: int) -> int:
    best = lowest(discards)
    while discards:
        other = lowest(discards)
        discards &= discards - 1
        best = other if plans.merits[unsigned(other)] > plans.merits[unsigned(best)] else best
    return best


@jit.small
def _try_discards(plans: Plans, weights: Weights, node: int, tried: int) -> int:
    """The one that did best elsewhere, or else all. Tells which have been tried anywhere."""
    discards, first = distinct_discards(plans.tree.games[node]), plans.size
    known = discards & tried
    _add_discards(plans, weights, node, 1 << _likeliest(plans, known) if known else discards)
    if known:
        plans.endings[first].is_narrow = True
        return tried
    for index in range(first, plans.size):
        plans.merits[plans.endings[index].discard - FIRST_DISCARD] = plans.endings[index].value
    return tried | discards


@jit.small
def _widen(plans: Plans, valuer: Valuer) -> None:
    size = plans.size
    for _ in range(valuer.width):
        chosen, bar = -1, plans.endings[plans.best].value - valuer.margin
        for index in range(size):
            if plans.endings[index].is_narrow and plans.endings[index].value > bar:
                chosen, bar = index, plans.endings[index].value
        if chosen < 0:
            return
        ending = plans.endings[chosen]
        ending.is_narrow, game = False, plans.tree.games[ending.node]
        write_table(plans.inputs, game, False)
        others = distinct_discards(game) & ~(1 << ending.discard - FIRST_DISCARD)
        _add_discards(plans, valuer.weights, ending.node, others)


@jit
def value_endings(game: GameState, valuer: Valuer) -> None:
    """List the endings of the turn in `plans`. A win at hand is listed alone."""
    plans, weights, tried = valuer.plans[0], valuer.weights, 0
    tree = plans.tree
    grow(tree, game, valuer.max_nodes)
    begin_inputs(plans.inputs, tree.games[ROOT])
    forget(weights, plans.activations)
    plans.size = plans.best = 0
    for node in range(tree.size):
        here, kind = tree.games[node], tree.kinds[node]
        if mover(here).payoff.size == 0:
            plans.size = plans.best = 0
            _add(plans, node, NO_ACTION, lead(here), 1.0)
            return
        if kind == STUCK:
            outcome = stalemate_result(here)
            _add(plans, node, NO_ACTION, counted_lead(lead(here), outcome), 1.0 * (outcome > 0))
        elif kind == REVEALS:
            write_table(plans.inputs, here, True)
            _add_ending(plans, weights, node, NO_ACTION)
        elif kind == MAY_DISCARD:
            write_table(plans.inputs, here, False)
            tried = _try_discards(plans, weights, node, tried)
    _widen(plans, valuer)


@jit
def appraise_afterstate(game: GameState, goes_on: bool, valuer: Valuer) -> tuple[float, float]:
    """The final lead and the chance, for a blinded game. It spoils the features of a plan."""
    plans = valuer.plans[0]
    begin_inputs(plans.inputs, game)
    write_table(plans.inputs, game, goes_on)
    write_own(plans.inputs, game, goes_on)
    forget(valuer.weights, plans.activations)
    return predict(valuer.weights, plans.inputs.slots, lead(game), plans.activations)


@jit
def appraise_turn(game: GameState, valuer: Valuer) -> tuple[float, float]:
    """The final lead and the chance at the best ending. The plan stays in `plans`."""
    plans = valuer.plans[0]
    value_endings(game, valuer)
    if plans.size == 0:  # The cap fell among forced plays.
        return appraise_afterstate(plans.tree.games[ROOT], True, valuer)
    return plans.endings[plans.best].lead, plans.endings[plans.best].chance


@jit.small
def final_outlook(game: GameState, seat: int) -> tuple[float, float]:
    """The final lead and the chance, for a seat whose game is over."""
    outcome, final_lead = result(game, seat), lead(game) if seat == game.to_move else -lead(game)
    return float(counted_lead(final_lead, outcome)), 1.0 * (outcome > 0)


@jit
def line_to(plans: Plans, index: int, line: np.ndarray) -> int:
    """As `write_line`, for an ending. A plan without endings has greedy's action."""
    if plans.size == 0:
        line[0] = greedy_action(plans.tree.games[ROOT])
        return 1
    return write_line(plans.tree, plans.endings[index].node, plans.endings[index].discard, line)


@jit
def best_line(game: GameState, valuer: Valuer, _noise: np.uint64, line: np.ndarray) -> int:
    value_endings(game, valuer)
    return line_to(valuer.plans[0], valuer.plans[0].best, line)


@jit
def champion_turns(
    records: np.ndarray, log: np.ndarray, rows: np.ndarray, valuer: Valuer, line: np.ndarray
) -> None:
    play_turns(best_line, records, log, rows, valuer, line)


@jit
def score_actions(
    records: np.ndarray, rows: np.ndarray, actions: np.ndarray, valuer: Valuer, scores: np.ndarray
) -> None:
    """The value of the best ending that follows one legal action in each of the rows."""
    plans = valuer.plans[0]
    for index in range(len(rows)):
        plans.trial[1] = records[rows[index]].game
        after, goes_on = plans.trial[1], not is_discard(actions[index])
        blind(after)
        move_card(after, first_twin(after, actions[index]))  # A plan tries no other.
        if mover(after).payoff.size == 0:
            final_lead, chance = float(lead(after)), 1.0
        elif goes_on and kind_of(after) != REVEALS:
            final_lead, chance = appraise_turn(after, valuer)
        else:
            final_lead, chance = appraise_afterstate(after, goes_on, valuer)
        scores[index] = value_of(final_lead, chance)
