"""Plans a turn: lists where each way of playing it ends, and asks a value function about each."""

from typing import Any, NamedTuple, TypeAlias

import numpy as np

from spite_agents.planning.tree import (
    MAX_NODES,
    MAY_DISCARD,
    NO_ACTION,
    PASSES,
    REVEALS,
    ROOT,
    STUCK,
    TREE,
    Tree,
    grow,
    kind_of,
    play_line,
    write_line,
)
from spite_agents.planning.values import (
    ValueFunction,
    begin,
    counted_lead,
    enter,
    estimate,
    value_of,
)
from spite_env.encodings import distinct_discards, first_twin
from spite_env.engine import (
    FIRST_DISCARD,
    FIRST_MALICE,
    HAND_SIZE,
    MAX_CARDS,
    PILES,
    PLAYING,
    QUEEN,
    GameState,
    blind,
    for_each_game_type,
    greedy_action,
    greedy_discard,
    is_discard,
    lead,
    lead_of,
    move_card,
    mover,
    next_player,
    result,
    stalemate_result,
    unsigned,
)
from spite_env.jit import jit, lowest
from spite_env.play import turn_loop

MAX_WIDTH = 16
NO_FAMILY = -1  # That of an ending where the game is over.
DISCARDS = FIRST_MALICE - FIRST_DISCARD
MAX_ENDINGS = MAX_NODES + DISCARDS + MAX_WIDTH * HAND_SIZE * PILES

ENDING = np.dtype(
    [
        ("value", np.float64),
        ("lead", np.float64),
        ("chance", np.float64),
        ("node", np.int16),
        ("discard", np.int16),
        ("family", np.int16),  # See `family_of`. It is filled in only for those who need it.
        ("is_narrow", np.bool_),  # Its node has discards that were not tried.
    ],
    align=True,
)
PLANS = for_each_game_type(
    lambda game: [
        ("tree", TREE[game]),
        ("trial", game, (1,)),
        ("endings", ENDING, (MAX_ENDINGS,)),
        ("size", np.int64),
        ("best", np.int64),
        ("is_won", np.bool_),
        ("merits", np.float64, (DISCARDS,)),  # Each discard's value, where it was first tried.
    ]
)
Plans: TypeAlias = Any
Ending: TypeAlias = Any


class TurnPlanner(NamedTuple):
    values: ValueFunction
    is_v1: bool  # `champion-v1` tries greedy's discard first, and must score as it always has.
    max_nodes: int
    spares_kings: bool
    width: int  # At how many more nodes every discard is tried, besides the first.
    margin: float  # Not at one that trails the best ending by this much.
    plans: np.ndarray  # One record of scratch space.


@jit.small
def family_of(tree: Tree, node: int) -> int:
    """The same for endings after which the same cards come up, and the same replies are open."""
    game, player = tree.games[node], mover(tree.games[node])
    if player.payoff.size == 0 or tree.kinds[node] == STUCK:
        return NO_FAMILY
    if tree.kinds[node] == MAY_DISCARD:
        return node
    cleared = (game.cleared.size - tree.games[ROOT].cleared.size) // QUEEN
    return MAX_NODES + (
        (cleared * (MAX_CARDS + 1) + player.payoff_seen) << 1 | (player.hand_size == 0)
    )


@jit.small
def _add(plans: Plans, node: int, action: int, final_lead: float, chance: float) -> None:
    ending = plans.endings[unsigned(plans.size)]
    ending.node, ending.discard, ending.is_narrow = node, action, False
    ending.lead, ending.chance, ending.value = final_lead, chance, value_of(final_lead, chance)
    if ending.value > plans.endings[unsigned(plans.best)].value:
        plans.best = plans.size
    plans.size += 1


@jit
def _add_ending(plans: Plans, values: ValueFunction, node: int, action: int) -> None:
    final_lead, chance = estimate(values, plans.tree.games[unsigned(node)], action)
    _add(plans, node, action, final_lead, chance)


@jit
def _add_discards(plans: Plans, values: ValueFunction, node: int, discards: int) -> None:
    while discards:
        _add_ending(plans, values, node, FIRST_DISCARD + lowest(discards))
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
def _try_discards(plans: Plans, values: ValueFunction, node: int, tried: int) -> int:
    """The one that did best elsewhere, or else all. Tells which have been tried anywhere."""
    discards, first = distinct_discards(plans.tree.games[node]), plans.size
    known = discards & tried
    _add_discards(plans, values, node, 1 << _likeliest(plans, known) if known else discards)
    if known:
        plans.endings[first].is_narrow = True
        return tried
    for index in range(first, plans.size):
        plans.merits[plans.endings[index].discard - FIRST_DISCARD] = plans.endings[index].value
    return tried | discards


@jit.small
def _widen(plans: Plans, planner: TurnPlanner) -> None:
    size = plans.size
    for _ in range(planner.width):
        chosen, bar = -1, plans.endings[plans.best].value - planner.margin
        for index in range(size):
            if plans.endings[index].is_narrow and plans.endings[index].value > bar:
                chosen, bar = index, plans.endings[index].value
        if chosen < 0:
            return
        ending = plans.endings[chosen]
        ending.is_narrow, game = False, plans.tree.games[ending.node]
        enter(planner.values, game, False)
        others = distinct_discards(game) & ~(1 << ending.discard - FIRST_DISCARD)
        _add_discards(plans, planner.values, ending.node, others)


@jit
def value_endings(game: GameState, planner: TurnPlanner) -> None:
    """List the endings of the turn in `plans`. A win at hand is listed alone."""
    plans, values, tried = planner.plans[0], planner.values, 0
    tree = plans.tree
    grow(tree, game, planner.max_nodes, planner.spares_kings)
    begin(values, tree.games[ROOT])
    plans.size, plans.best, plans.is_won = 0, 0, False
    for node in range(tree.size):
        here, kind = tree.games[node], tree.kinds[node]
        if mover(here).payoff.size == 0:
            plans.size, plans.best, plans.is_won = 0, 0, True
            _add(plans, node, NO_ACTION, lead(here), 1.0)
            return
        if kind == STUCK:
            outcome = stalemate_result(here, here.to_move)
            _add(plans, node, NO_ACTION, counted_lead(lead(here), outcome), 1.0 * (outcome > 0))
        elif kind in (REVEALS, PASSES):
            enter(values, here, kind == REVEALS)
            _add_ending(plans, values, node, NO_ACTION)
        elif kind == MAY_DISCARD:
            enter(values, here, False)
            if planner.is_v1:
                _add_ending(plans, values, node, greedy_discard(mover(here)))
                plans.endings[plans.size - 1].is_narrow = True
            else:
                tried = _try_discards(plans, values, node, tried)
    _widen(plans, planner)


@jit
def appraise_afterstate(
    game: GameState, goes_on: bool, planner: TurnPlanner
) -> tuple[float, float]:
    """The final lead and the chance, for a blinded game."""
    begin(planner.values, game)
    enter(planner.values, game, goes_on)
    return estimate(planner.values, game, NO_ACTION)


@jit
def appraise_turn(game: GameState, planner: TurnPlanner) -> tuple[float, float]:
    """The final lead and the chance at the best ending. The plan stays in `plans`."""
    plans = planner.plans[0]
    value_endings(game, planner)
    if plans.size == 0:  # The cap fell among forced plays.
        return appraise_afterstate(plans.tree.games[ROOT], True, planner)
    return plans.endings[plans.best].lead, plans.endings[plans.best].chance


@jit.small
def final_outlook(game: GameState, seat: int) -> tuple[float, float]:
    """The final lead and the chance, for a seat whose game is over."""
    outcome = result(game, seat)
    return float(counted_lead(lead_of(game, seat), outcome)), 1.0 * (outcome > 0)


@jit
def line_to(plans: Plans, index: int, line: np.ndarray) -> int:
    """As `write_line`, for an ending. A plan without endings has greedy's action."""
    if plans.size == 0:
        line[0] = greedy_action(plans.tree.games[ROOT])
        return 1
    return write_line(plans.tree, plans.endings[index].node, plans.endings[index].discard, line)


@jit
def best_line(game: GameState, planner: TurnPlanner, _noise: np.uint64, line: np.ndarray) -> int:
    value_endings(game, planner)
    return line_to(planner.plans[0], planner.plans[0].best, line)


planned_turns = turn_loop(best_line)


@jit
def finish_turn(game: GameState, seat: int, planner: TurnPlanner, line: np.ndarray) -> None:
    while game.status == PLAYING and game.to_move == seat:
        play_line(game, line, best_line(game, planner, np.uint64(0), line))


@jit
def score_actions(
    records: np.ndarray,
    rows: np.ndarray,
    actions: np.ndarray,
    planner: TurnPlanner,
    scores: np.ndarray,
) -> None:
    """The value of the best ending that follows one legal action in each of the rows."""
    plans = planner.plans[0]
    for index in range(len(rows)):
        game, action = records[rows[index]].game, actions[index]
        plans.trial[0] = game
        after, goes_on = plans.trial[0], not is_discard(action)
        blind(after)
        move_card(after, action if planner.is_v1 else first_twin(after, action))  # As a plan would.
        plans.is_won = mover(after).payoff.size == 0
        if plans.is_won:
            final_lead, chance = float(lead(after)), 1.0
        elif goes_on and kind_of(after) != REVEALS:
            final_lead, chance = appraise_turn(after, planner)
        else:
            final_lead, chance = appraise_afterstate(after, goes_on, planner)
        if plans.is_won and planner.is_v1:  # It counts no Malice on the way to a win.
            final_lead = next_player(game).payoff.size
        scores[index] = value_of(final_lead, chance)
