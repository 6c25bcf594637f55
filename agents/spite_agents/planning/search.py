"""`search`: where the champion's best endings are close, race them over resampled cards.

Every ending meets the same cards, so luck cancels between them. One that falls clearly behind drops
out, which leaves the time for the choices that are hard. The cards follow from what the player can
see, so it always makes the same choice in a position, and `explain` can show why.
"""

from typing import Any, NamedTuple, TypeAlias

import numpy as np

from spite_agents.models.format import Model
from spite_agents.planning.agent import ValueAgent
from spite_agents.planning.endings import (
    Plans,
    TurnPlanner,
    appraise_turn,
    best_line,
    final_outlook,
    finish_turn,
    line_to,
    score_actions,
)
from spite_agents.planning.explaining import led_by
from spite_agents.planning.planner import planner_line
from spite_agents.planning.tree import ROOT, TREE, play_line
from spite_agents.planning.values import value_of
from spite_env import Game
from spite_env.encodings import first_twin
from spite_env.engine import PLAYING, RESAMPLE, GameState, derive, for_each_game_type, resample
from spite_env.inputs import check_integer
from spite_env.jit import jit, raise_if_stopped, scratch_record
from spite_env.play import MAX_LINE, Explanation, GameArray, live_copy, turn_loop

DEFAULT_RESAMPLES, MAX_RESAMPLES = 64, 100_000
SAMPLES_A_CALL = 128  # About a twentieth of a second, after which Ctrl-C gets its chance.

RUNNERS = 8
CLOSE = 0.6  # An ending that trails the best by more is not worth a look.
SAME = 1e-6  # Endings this near in value are the same to the network.
PRIOR = 16  # How many resamples the network's own opinion counts for.
FEWEST = 8  # Resamples before any runner drops out.
SURE = 1.5  # Standard errors.
QUICK_NODES, QUICK_WIDTH, QUICK_MARGIN = 24, 1, 0.3  # For the plans within a rollout.

RUNNER = np.dtype(
    [
        ("line", np.int64, (MAX_LINE,)),
        ("length", np.int64),
        ("prior", np.float64),
        ("total", np.float64),
        ("latest", np.float64),
        ("squares", np.float64, (RUNNERS,)),  # Of its differences from each of the others.
        ("behind", np.float64),  # How far it trailed the leader when it was last compared.
        ("is_running", np.bool_),
    ],
    align=True,
)
RACE = for_each_game_type(
    lambda game: [
        ("worlds", game, (2,)),
        ("runners", RUNNER, (RUNNERS,)),
        ("size", np.int64),
        ("leader", np.int64),
        ("seed", np.uint64),
        ("sampled", np.int64),
        ("allowance", np.int64),  # Resamples left before the next pause.
        ("is_paused", np.bool_),
    ]
)
Race: TypeAlias = Any


class Searcher(NamedTuple):
    planner: TurnPlanner
    quick: TurnPlanner  # It shares the planner's scratch space.
    trees: np.ndarray  # For `planner_line`.
    resamples: int
    race: np.ndarray  # One record.


@jit
def play_to_next_turn(game: GameState, seat: int, searcher: Searcher, line: np.ndarray) -> None:
    """`planner-v1` replies. The champion would cost more, and lead to no better choices."""
    finish_turn(game, seat, searcher.quick, line)
    while game.status == PLAYING and game.to_move != seat:
        play_line(game, line, planner_line(game, searcher.trees, np.uint64(0), line))


@jit
def _value_next_turn(game: GameState, seat: int, searcher: Searcher, line: np.ndarray) -> float:
    play_to_next_turn(game, seat, searcher, line)
    is_over, planner = game.status != PLAYING, searcher.quick
    final_lead, chance = final_outlook(game, seat) if is_over else appraise_turn(game, planner)
    return value_of(final_lead, chance)


@jit
def line_up(race: Race, plans: Plans, most: int, close: float, same: float) -> None:
    """The best endings that are close and distinct, best first."""
    race.size = race.leader = race.sampled = 0
    race.seed, ceiling = plans.tree.keys[ROOT], np.inf
    while race.size < min(most, plans.size):
        chosen, value = -1, plans.endings[plans.best].value - close
        for index in range(plans.size):
            if value < plans.endings[index].value < ceiling:
                chosen, value = index, plans.endings[index].value
        if chosen < 0:
            return
        runner, ceiling = race.runners[race.size], value - same
        runner.length = line_to(plans, chosen, runner.line)
        runner.prior, runner.total, runner.is_running = value, 0.0, True
        for other in range(RUNNERS):
            runner.squares[other] = 0.0
        race.size += 1


@jit.small
def leaders_line(race: Race, line: np.ndarray) -> int:
    leader = race.runners[race.leader]
    for index in range(leader.length):
        line[index] = leader.line[index]
    return leader.length


@jit
def _run_once(race: Race, game: GameState, searcher: Searcher, line: np.ndarray) -> None:
    worlds, runners = race.worlds, race.runners
    worlds[0] = game
    resample(worlds[0], game.to_move, derive(race.seed, RESAMPLE, race.sampled))
    race.sampled += 1
    for index in range(race.size):
        runner = runners[index]
        if runner.is_running:
            worlds[1] = worlds[0]
            play_line(worlds[1], runner.line, runner.length)
            runner.latest = _value_next_turn(worlds[1], game.to_move, searcher, line)
            runner.total += runner.latest
    for index in range(race.size):
        for other in range(race.size):
            runners[index].squares[other] += (runners[index].latest - runners[other].latest) ** 2


@jit.small
def _estimate(race: Race, index: int) -> float:
    runner = race.runners[index]
    return (PRIOR * runner.prior + runner.total) / (PRIOR + race.sampled)


@jit
def _drop_stragglers(race: Race) -> int:
    """Tells how many are still running."""
    for index in range(race.size):
        if race.runners[index].is_running and _estimate(race, index) > _estimate(race, race.leader):
            race.leader = index
    leader, running = race.runners[race.leader], 0
    for index in range(race.size):
        runner = race.runners[index]
        if runner.is_running:
            runner.behind = _estimate(race, race.leader) - _estimate(race, index)
            spread = runner.squares[race.leader] - (leader.total - runner.total) ** 2 / race.sampled
            error = np.sqrt(max(spread, 0.0) / race.sampled / (PRIOR + race.sampled))
            is_out = index != race.leader and race.sampled >= FEWEST
            runner.is_running = not (is_out and runner.behind >= SURE * error)
            running += runner.is_running
    return running


@jit
def searched_line(game: GameState, searcher: Searcher, noise: np.uint64, line: np.ndarray) -> int:
    race = searcher.race[0]
    if not race.is_paused:
        length = best_line(game, searcher.planner, noise, line)
        line_up(race, searcher.planner.plans[0], RUNNERS, CLOSE, SAME)
        if race.size < 2:
            return length
    while race.sampled < searcher.resamples:
        race.is_paused = race.allowance <= 0
        if race.is_paused:
            return 0
        race.allowance -= 1
        _run_once(race, game, searcher, line)
        if _drop_stragglers(race) == 1:
            break
    return leaders_line(race, line)


class Search(ValueAgent):
    chunk, looks_ahead = 8, True
    quick_margin, play_until_pause = QUICK_MARGIN, staticmethod(turn_loop(searched_line))

    def __init__(self, model: Model, *, resamples: int = DEFAULT_RESAMPLES, **options: Any) -> None:
        self.resamples = check_integer("resamples", resamples, 1, MAX_RESAMPLES)
        super().__init__(model, **options)

    def play_rows(
        self, games: GameArray, rows: np.ndarray, line: np.ndarray, is_reply: bool
    ) -> None:
        self._search(games, rows, line, is_reply)

    def explain(self, game: Game, state: object = None) -> Explanation:
        """Each runner is as far from the champion's favourite as the race found it to be."""
        opinion, games = self.first_opinion(game), live_copy(game)
        played = games.allow(1)
        race = self._search(games, games.all_rows, np.empty(MAX_LINE, np.int64), False)
        choice, runners = games.log[0, played].item(), race["runners"][: race["size"]]
        if len(runners) < 2:
            return led_by([choice], opinion, game)
        favourite, scores = runners[0], {}
        value = float(favourite["prior"] + favourite["behind"])
        for action, score in opinion.scores.items():
            met = runners[self._stay_open(live_copy(game), action, runners)]
            found = value - met["behind"].min() if len(met) else min(score, favourite["prior"])
            scores[action] = float(found)
        return led_by([choice], Explanation(scores=scores, value=value, unit=opinion.unit), game)

    def _stay_open(self, lone: GameArray, action: int, runners: np.ndarray) -> np.ndarray:
        """Which runners the action leads to, in any order of plays. Their values identify them."""
        plans, score = (planner := self.planner(lone.rules)).plans[0], np.empty(1)
        plans["size"] = 0
        score_actions(lone.records, lone.all_rows, np.array([action]), planner, score)
        values = np.append(plans["endings"]["value"][: plans["size"]], score)
        is_reached = (abs(runners["prior"][:, None] - values) < SAME).any(axis=1)
        return is_reached | (runners["line"][:, 0] == first_twin(lone.records[0]["game"], action))

    def _search(self, games: GameArray, rows: np.ndarray, line: np.ndarray, is_reply: bool) -> Race:
        """Gives the last row's race."""
        planner, race = self.planner(games.rules), np.zeros(1, RACE[games.game_type])
        quick = planner._replace(max_nodes=QUICK_NODES, width=QUICK_WIDTH, margin=self.quick_margin)
        searcher = Searcher(
            planner, quick, scratch_record(TREE[games.game_type]), self.resamples, race
        )
        for row in np.array_split(rows, max(len(rows), 1)):  # No rows is a call to compile.
            is_paused = True
            while is_paused:
                raise_if_stopped()
                race["allowance"] = SAMPLES_A_CALL
                self.play_until_pause(games.records, games.log, row, searcher, line, is_reply)
                is_paused = bool(race["is_paused"][0])
        return race[0]
