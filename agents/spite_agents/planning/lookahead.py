"""The search's choice: where the champion's best endings are close, play each one round further.

Every ending meets the same resampled cards, so luck cancels between them.
"""

from typing import Any, NamedTuple

import numpy as np

from spite_agents.planning.endings import Judge, best_line
from spite_agents.planning.rollout import Rollout, play_line, value_next_turn
from spite_agents.planning.tree import write_line
from spite_env.engine.deal import resample
from spite_env.engine.generator import RESAMPLE, derive
from spite_env.engine.state import GAME, GameRecord
from spite_env.engine.turns import MAX_LINE, play_turns
from spite_env.jit import jit

CANDIDATES = 4
CLOSE = 0.3  # Endings that trail the best by more are not worth a look.
SAME = 1e-4  # Endings this near in value are the same to the network.
PRIOR = 8  # How many resamples the network's own opinion counts for.
SAMPLES_A_CALL = 256  # About a twentieth of a second, after which Ctrl-C gets its chance.

CANDIDATE = np.dtype(
    [("total", np.float64), ("length", np.int64), ("line", np.int64, (MAX_LINE,))], align=True
)
SCRATCH = np.dtype(
    [
        ("world", GAME, (2,)),
        ("candidates", CANDIDATE, (CANDIDATES,)),
        ("count", np.int64),  # Of the candidates still in the field.
        ("sampled", np.int64),  # How far a decision had got when it paused; else 0.
        ("allowance", np.int64),  # Samples left before the next pause.
    ],
    align=True,
)


class Searcher(NamedTuple):
    judge: Judge
    rollout: Rollout
    resamples: int
    scratch: np.ndarray


@jit
def _list_candidates(plans: Any, candidates: Any) -> int:
    """The best endings that are close and distinct, best first. Tells how many."""
    ceiling = np.inf
    for found in range(CANDIDATES):
        chosen, value = -1, plans.values[plans.best] - CLOSE
        for ending in range(plans.size):
            if value < plans.values[ending] < ceiling:
                chosen, value = ending, plans.values[ending]
        if chosen < 0:
            return found
        candidate, ceiling = candidates[found], value - SAME
        candidate.total = PRIOR * value
        node, discard = plans.nodes[chosen], plans.discards[chosen]
        candidate.length = write_line(plans.tree, node, discard, candidate.line)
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
def searched_line(game: GameRecord, searcher: Searcher, noise: np.uint64, line: np.ndarray) -> int:
    scratch = searcher.scratch[0]
    candidates, world = scratch.candidates, scratch.world
    if scratch.sampled == 0:
        length = best_line(game, searcher.judge, noise, line)
        scratch.count = _list_candidates(searcher.judge.plans[0], candidates)
        if scratch.count < 2:
            return length
    count = scratch.count
    for sample in range(scratch.sampled, searcher.resamples):
        if scratch.allowance <= 0 and sample > 0:
            scratch.sampled, scratch.count = sample, count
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
            candidates[index].total += value_next_turn(world[1], game.to_move, searcher.rollout)
    scratch.sampled = 0
    best = candidates[_leader(candidates, count)]
    for index in range(best.length):
        line[index] = best.line[index]
    return best.length


@jit
def search_turns(
    records: np.ndarray, log: np.ndarray, rows: np.ndarray, searcher: Searcher, line: np.ndarray
) -> None:
    play_turns(searched_line, records, log, rows, searcher, line)
