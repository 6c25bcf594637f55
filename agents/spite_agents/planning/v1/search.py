"""`search-v1`: where the champion's best endings are close, play each one round further.

Every ending meets the same resampled cards, so luck cancels between them. The planner stands in for
the opponent, at a twentieth of the champion's cost.
"""

from typing import Any, NamedTuple

import numpy as np

from spite_agents.explanation import Explanation
from spite_agents.model import Model
from spite_agents.planning.planner import planner_line
from spite_agents.planning.tree import TREE, play_line, write_line
from spite_agents.planning.v1.champion import ChampionV1
from spite_agents.planning.v1.endings import CERTAIN, Valuer, best_line, value_endings
from spite_agents.planning.values import led_by, result_value
from spite_env.engine.generator import RESAMPLE, derive
from spite_env.engine.hidden import resample
from spite_env.engine.moves import result
from spite_env.engine.state import GAME_STATE, PLAYING, GameState
from spite_env.inputs.checks import check_integer
from spite_env.jit import jit
from spite_env.jit.threads import raise_if_stopped
from spite_env.play.agent import live_copy
from spite_env.play.game import Game
from spite_env.play.rows import GameRows
from spite_env.play.turns import MAX_LINE, play_turns

MAX_NODES, WIDTH = 24, 1


class Rollout(NamedTuple):
    valuer: Valuer
    trees: np.ndarray  # The planner's.
    line: np.ndarray


def rollout_with(valuer: Valuer) -> Rollout:
    """It shares the valuer's scratch space, so a rollout overwrites that valuer's endings."""
    quick = valuer._replace(max_nodes=MAX_NODES, width=WIDTH)
    return Rollout(quick, np.empty(1, TREE), np.empty(MAX_LINE, np.int64))


@jit
def value_next_turn(game: GameState, seat: int, rollout: Rollout) -> float:
    """Finish the seat's turn, let the opponent reply, and value the turn after that."""
    valuer, line, no_noise = rollout.valuer, rollout.line, np.uint64(0)
    while game.status == PLAYING and game.to_move == seat:
        play_line(game, line, best_line(game, valuer, no_noise, line))
    while game.status == PLAYING and game.to_move != seat:
        play_line(game, line, planner_line(game, rollout.trees, no_noise, line))
    other_size = game.players[1 - seat].payoff.size
    lead = other_size - game.players[seat].payoff.size
    if game.status != PLAYING:
        return result_value(lead, result(game, seat))
    value_endings(game, valuer)
    plans = valuer.plans[0]
    if plans.size == 0:
        return lead
    value = plans.values[plans.best]
    return result_value(other_size, 1) if value == CERTAIN else value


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
        ("world", GAME_STATE, (2,)),
        ("candidates", CANDIDATE, (CANDIDATES,)),
        ("count", np.int64),  # Of the candidates still in the field.
        ("sampled", np.int64),  # How far a decision had got when it paused; else 0.
        ("allowance", np.int64),  # Samples left before the next pause.
    ],
    align=True,
)


class Searcher(NamedTuple):
    valuer: Valuer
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
def searched_line(game: GameState, searcher: Searcher, noise: np.uint64, line: np.ndarray) -> int:
    scratch = searcher.scratch[0]
    candidates, world = scratch.candidates, scratch.world
    if scratch.sampled == 0:
        length = best_line(game, searcher.valuer, noise, line)
        scratch.count = _list_candidates(searcher.valuer.plans[0], candidates)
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


@jit
def _write_openings(
    records: np.ndarray, valuer: Valuer, scratch: np.ndarray, line: np.ndarray
) -> int:
    """Write the first action of each line that it may choose in a lone game. Tells how many."""
    best_line(records[0].game, valuer, np.uint64(0), line)
    candidates = scratch[0].candidates
    count = _list_candidates(valuer.plans[0], candidates) if valuer.plans[0].size else 0
    for index in range(count):
        line[index] = candidates[index].line[0]
    return max(count, 1)


DEFAULT_RESAMPLES, MAX_RESAMPLES = 32, 100_000


class SearchV1(ChampionV1):
    chunk = 8

    def __init__(
        self, model: Model, *, name: str, seed: int | None, resamples: int = DEFAULT_RESAMPLES
    ) -> None:
        self.resamples = check_integer("resamples", resamples, 1, MAX_RESAMPLES)
        super().__init__(model, name=name, seed=seed)

    def explain(self, game: Game) -> Explanation:
        """The champion's values. The endings that it looks into share the lead: its dice decide."""
        opinion, line = self.first_opinion(game), np.empty(MAX_LINE, np.int64)
        count = _write_openings(live_copy(game).records, self.valuer(), np.zeros(1, SCRATCH), line)
        return led_by(line[:count].tolist(), opinion, game)

    def play_rows(self, games: GameRows, rows: np.ndarray, line: np.ndarray) -> None:
        valuer, scratch = self.valuer(), np.zeros(1, SCRATCH)
        searcher = Searcher(valuer, rollout_with(valuer), self.resamples, scratch)
        for row in np.array_split(rows, max(len(rows), 1)):  # No rows is a call to compile.
            is_paused = True
            while is_paused:
                raise_if_stopped()
                scratch["allowance"] = SAMPLES_A_CALL
                search_turns(games.records, games.log, row, searcher, line)
                is_paused = bool(scratch["sampled"][0])
