"""`search-v1`: where the champion's best endings are close, play each one round further.

Every ending meets the same resampled cards, so luck cancels between them. The planner stands in for
the opponent, at a twentieth of the champion's cost.
"""

from typing import Any

import numpy as np

from spite_agents.models.format import Model
from spite_agents.planning.agent import MARGIN, led_by
from spite_agents.planning.endings import TurnPlanner, best_line, line_to, value_endings
from spite_agents.planning.planner import planner_line
from spite_agents.planning.search import Search, Searcher
from spite_agents.planning.tree import play_line
from spite_agents.planning.values import result_value
from spite_env import Game
from spite_env.engine import (
    GAME_STATE,
    PLAYING,
    RESAMPLE,
    GameState,
    derive,
    resample,
    result,
)
from spite_env.jit import jit
from spite_env.play import MAX_LINE, Explanation, live_copy, play_turns

DEFAULT_RESAMPLES = 32
CANDIDATES = 4
CLOSE = 0.3  # Endings that trail the best by more are not worth a look.
SAME = 1e-4  # Endings this near in value are the same to the network.
PRIOR = 8  # How many resamples the network's own opinion counts for.

CANDIDATE = np.dtype(
    [("total", np.float64), ("length", np.int64), ("line", np.int64, (MAX_LINE,))], align=True
)
SCRATCH = np.dtype(
    [
        ("world", GAME_STATE, (2,)),
        ("candidates", CANDIDATE, (CANDIDATES,)),
        ("count", np.int64),  # Of the candidates still in the field.
        ("sampled", np.int64),  # How far a decision had got when it paused; else 0.
        ("is_paused", np.bool_),
        ("allowance", np.int64),  # Samples left before the next pause.
    ],
    align=True,
)


@jit
def value_next_turn(game: GameState, seat: int, searcher: Searcher, line: np.ndarray) -> float:
    """Finish the seat's turn, let the opponent reply, and value the turn after that."""
    planner, no_noise = searcher.quick, np.uint64(0)
    while game.status == PLAYING and game.to_move == seat:
        play_line(game, line, best_line(game, planner, no_noise, line))
    while game.status == PLAYING and game.to_move != seat:
        play_line(game, line, planner_line(game, searcher.trees, no_noise, line))
    other_size = game.players[1 - seat].payoff.size
    lead = other_size - game.players[seat].payoff.size
    if game.status != PLAYING:
        return result_value(lead, result(game, seat))
    value_endings(game, planner)
    plans = planner.plans[0]
    if plans.size == 0:
        return lead
    return result_value(other_size, 1) if plans.is_won else plans.endings[plans.best].value


@jit
def _list_candidates(plans: Any, candidates: Any) -> int:
    """The best endings that are close and distinct, best first. Tells how many."""
    ceiling = np.inf
    for found in range(CANDIDATES):
        chosen, value = -1, plans.endings[plans.best].value - CLOSE
        for ending in range(plans.size):
            if value < plans.endings[ending].value < ceiling:
                chosen, value = ending, plans.endings[ending].value
        if chosen < 0:
            return found
        candidate, ceiling = candidates[found], value - SAME
        candidate.total = PRIOR * value
        candidate.length = line_to(plans, chosen, candidate.line)
    return CANDIDATES


@jit
def _leader(candidates: Any, count: int) -> int:
    best = 0
    for index in range(1, count):
        best = index if candidates[index].total > candidates[best].total else best
    return best


@jit
def _drop_worst(candidates: Any, count: int) -> None:
    worst = 0
    for index in range(1, count):
        worst = index if candidates[index].total <= candidates[worst].total else worst
    candidates[worst] = candidates[count - 1]


@jit
def searched_line(game: GameState, searcher: Searcher, noise: np.uint64, line: np.ndarray) -> int:
    scratch = searcher.race[0]
    candidates, world = scratch.candidates, scratch.world
    if scratch.sampled == 0:
        length = best_line(game, searcher.planner, noise, line)
        scratch.count = _list_candidates(searcher.planner.plans[0], candidates)
        if scratch.count < 2:
            return length
    count = scratch.count
    for sample in range(scratch.sampled, searcher.resamples):
        if scratch.allowance <= 0 and sample > 0:
            scratch.sampled, scratch.count, scratch.is_paused = sample, count, True
            return 0
        scratch.allowance -= 1
        # The field narrows to three after a quarter of the budget, and to two after half.
        if count > max(2, CANDIDATES - 4 * sample // searcher.resamples):
            _drop_worst(candidates, count)
            count -= 1
        world[0] = game
        resample(world[0], game.to_move, derive(noise, RESAMPLE, sample))
        for index in range(count):
            world[1] = world[0]
            play_line(world[1], candidates[index].line, candidates[index].length)
            candidates[index].total += value_next_turn(world[1], game.to_move, searcher, line)
    scratch.sampled, scratch.is_paused = 0, False
    best = candidates[_leader(candidates, count)]
    for index in range(best.length):
        line[index] = best.line[index]
    return best.length


@jit
def search_turns(
    records: np.ndarray, log: np.ndarray, rows: np.ndarray, searcher: Searcher, line: np.ndarray
) -> None:
    play_turns(searched_line, records, log, rows, searcher, line)


@jit
def _write_openings(
    records: np.ndarray, planner: TurnPlanner, scratch: np.ndarray, line: np.ndarray
) -> int:
    """Write the first action of each line that it may choose in a lone game. Tells how many."""
    best_line(records[0].game, planner, np.uint64(0), line)
    candidates = scratch[0].candidates
    count = _list_candidates(planner.plans[0], candidates) if planner.plans[0].size else 0
    for index in range(count):
        line[index] = candidates[index].line[0]
    return max(count, 1)


class SearchV1(Search):
    race_type, quick_margin, play_until_pause = SCRATCH, MARGIN, staticmethod(search_turns)

    def __init__(self, model: Model, *, resamples: int = DEFAULT_RESAMPLES, **options: Any) -> None:
        super().__init__(model, resamples=resamples, **options)

    def explain(self, game: Game, state: object = None) -> Explanation:
        """The champion's values. The endings that it looks into share the lead: its dice decide."""
        opinion, line = self.first_opinion(game), np.empty(MAX_LINE, np.int64)
        count = _write_openings(live_copy(game).records, self.planner(), np.zeros(1, SCRATCH), line)
        return led_by(line[:count].tolist(), opinion, game)
