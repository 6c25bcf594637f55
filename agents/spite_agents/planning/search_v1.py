"""`search-v1`: where the champion's best endings are close, play each one round further.

Every ending meets the same resampled cards, so luck cancels between them. The planner stands in for
the opponent, at a twentieth of the champion's cost.
"""

from typing import Any

import numpy as np

from spite_agents.models.format import Model
from spite_agents.planning import search
from spite_agents.planning.agent import MARGIN
from spite_agents.planning.endings import best_line, value_endings
from spite_agents.planning.explaining import led_by
from spite_agents.planning.search import Race, Searcher, leaders_line, line_up, play_to_next_turn
from spite_agents.planning.tree import play_line
from spite_agents.planning.values import counted_lead, value_of
from spite_env import Game
from spite_env.engine import PLAYING, RESAMPLE, USUAL_GAME, GameState, derive, resample, result
from spite_env.jit import jit
from spite_env.play import MAX_LINE, Explanation, live_copy, turn_loop

DEFAULT_RESAMPLES = 32
RUNNERS, CLOSE, SAME, PRIOR = 4, 0.3, 1e-4, 8  # Each means what it does in `search`.


@jit
def _value_next_turn(game: GameState, seat: int, searcher: Searcher, line: np.ndarray) -> float:
    play_to_next_turn(game, seat, searcher, line)
    other_size, outcome = game.players[1 - seat].payoff.size, result(game, seat)
    lead = other_size - game.players[seat].payoff.size
    if game.status != PLAYING:
        return value_of(counted_lead(lead, outcome), outcome > 0)
    value_endings(game, searcher.quick)
    plans = searcher.quick.plans[0]
    if plans.size == 0:
        return lead
    return value_of(other_size, True) if plans.is_won else plans.endings[plans.best].value


@jit
def _drop_worst(race: Race) -> None:
    worst = 0
    for index in range(1, race.size):
        worst = index if race.runners[index].total <= race.runners[worst].total else worst
    race.size -= 1
    race.runners[worst] = race.runners[race.size]


@jit
def searched_line(game: GameState, searcher: Searcher, noise: np.uint64, line: np.ndarray) -> int:
    race = searcher.race[0]
    runners, worlds = race.runners, race.worlds
    if not race.is_paused:
        length = best_line(game, searcher.planner, noise, line)
        line_up(race, searcher.planner.plans[0], RUNNERS, CLOSE, SAME)
        if race.size < 2:
            return length
        for index in range(race.size):
            runners[index].total = PRIOR * runners[index].prior
    while race.sampled < searcher.resamples:
        race.is_paused = race.allowance <= 0
        if race.is_paused:
            return 0
        # The field narrows to three after a quarter of the budget, and to two after half.
        if race.size > max(2, RUNNERS - 4 * race.sampled // searcher.resamples):
            _drop_worst(race)
        worlds[0] = game
        resample(worlds[0], game.to_move, derive(noise, RESAMPLE, race.sampled))
        race.sampled, race.allowance = race.sampled + 1, race.allowance - 1
        for index in range(race.size):
            worlds[1] = worlds[0]
            play_line(worlds[1], runners[index].line, runners[index].length)
            runners[index].total += _value_next_turn(worlds[1], game.to_move, searcher, line)
    for index in range(1, race.size):
        race.leader = index if runners[index].total > runners[race.leader].total else race.leader
    return leaders_line(race, line)


class SearchV1(search.Search):
    quick_margin, play_until_pause = MARGIN, staticmethod(turn_loop(searched_line))

    def __init__(self, model: Model, *, resamples: int = DEFAULT_RESAMPLES, **options: Any) -> None:
        super().__init__(model, resamples=resamples, **options)

    def explain(self, game: Game, state: object = None) -> Explanation:
        """The champion's values. The endings that it looks into share the lead: its dice decide."""
        opinion, line = self.first_opinion(game), np.empty(MAX_LINE, np.int64)
        planner, race = self.planner(game.rules), np.zeros(1, search.RACE[USUAL_GAME])[0]
        best_line(live_copy(game).records[0]["game"], planner, np.uint64(0), line)
        line_up(race, planner.plans[0], RUNNERS, CLOSE, SAME)
        openings = race["runners"]["line"][: race["size"], 0]
        return led_by(openings.tolist() or line[:1].tolist(), opinion, game)
