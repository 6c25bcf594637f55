"""The learner in play. Each plan gives a sample: the ending that it chose, and a sibling of it.

A sibling is another ending, after which the very same things could have happened: the same cards
come up, and the opponent makes the same plays. So it is followed along the real game to the next
plan, where the two differ by their merits and hardly at all by luck. That difference has about a
fortieth of the variance of either target.
"""

from typing import Any, NamedTuple, TypeAlias

import numpy as np

from spite_agents.planning.agent import planner_with
from spite_agents.planning.champion.afterstates import SLOTS
from spite_agents.planning.champion.network import Weights
from spite_agents.planning.champion.value_function import champion_values, write_afterstate
from spite_agents.planning.endings import (
    Ending,
    Plans,
    TurnPlanner,
    appraise_turn,
    final_outlook,
    line_to,
)
from spite_agents.planning.tree import NO_ACTION, REVEALS, STUCK, play_line
from spite_agents.planning.values import counted_lead, enter
from spite_env.engine import (
    AGENT,
    PLAYING,
    allows,
    derive,
    for_each_game_type,
    lead,
    lead_of,
    mover,
    pick,
    seat_count,
    step,
)
from spite_env.jit import for_chunks, jit
from spite_env.play import MAX_LINE, Agent, GameArray, advance, is_live, outcome

# Narrower than the champion's own look: more games teach more than better ones.
_NARROW: dict[str, Any] = {"max_nodes": 48, "width": 1, "margin": 0.3}
SIBLING_MARGIN = 0.5  # How far a sibling may trail the chosen ending.
REVEALED = 0.4  # The confidence in siblings that both reveal a card, and so differ more by luck.

CHOSEN, SIBLING = range(2)
LEAD, CHANCE = range(2)
SAMPLE = np.dtype(
    [
        ("slots", np.int16, (2, SLOTS)),
        ("leads", np.int32, (2,)),
        ("targets", np.float32, (2, 2)),  # For each ending, the final lead and the chance.
        ("confidence", np.float32),  # In the difference between the two: 0 without a sibling.
    ]
)
# What one plan tells of the sample before it.
PLAN = np.dtype(
    [
        ("row", np.int64),
        ("seat", np.int64),
        ("best", np.float64, (2,)),
        ("given_up", np.float64, (2,)),  # By exploring.
        ("sibling_ahead", np.float64, (2,)),
        ("has_followed", np.bool_),
        ("has_sample", np.bool_),
        ("goes_on", np.bool_),  # The turn, after it.
    ],
    align=True,
)
# A seat's latest sibling, and where in the real game's log it goes on.
BRANCH = for_each_game_type(lambda game: [("game", game), ("since", np.int64), ("is_open", bool)])
TRACE = np.dtype(
    [("returns", np.float64, (2,)), ("ahead", np.float64, (2,)), ("has_followed", np.bool_)],
    align=True,
)
Record: TypeAlias = Any


class Round(NamedTuple):
    records: np.ndarray
    log: np.ndarray
    branches: np.ndarray  # By row and seat.
    exploration: float


@jit.small
def _has_features(plans: Plans, ending: Ending) -> bool:
    is_over = mover(plans.tree.games[ending.node]).payoff.size == 0
    return not is_over and plans.tree.kinds[ending.node] != STUCK


@jit.small
def _are_siblings(plans: Plans, one: Ending, other: Ending) -> bool:
    if one.value == other.value or not _has_features(plans, other):
        return False
    if one.discard != NO_ACTION or other.discard != NO_ACTION:
        return one.node == other.node
    a, b = plans.tree.games[one.node], plans.tree.games[other.node]
    return (
        mover(a).payoff_seen == mover(b).payoff_seen
        and (mover(a).hand_size == 0) == (mover(b).hand_size == 0)
        and a.cleared.size == b.cleared.size
    )


@jit
def _pick_near(plans: Plans, index: int, margin: float, as_sibling: bool, noise: np.uint64) -> int:
    """An ending that trails this one by less than the margin, the better the likelier; or -1."""
    ending, picked, bar = plans.endings[index], -1, -np.inf
    for other in range(plans.size):
        value = plans.endings[other].value
        if value < ending.value - margin:
            continue
        if not as_sibling or _are_siblings(plans, ending, plans.endings[other]):
            value += margin * pick(derive(noise, as_sibling, other), 1024) / 1024
            if value > bar:
                picked, bar = other, value
    return picked


@jit
def _note(planner: TurnPlanner, ending: Ending, sample: Record, side: int) -> None:
    game, scratch = planner.plans[0].tree.games[ending.node], planner.values.scratch[0]
    enter(planner.values, game, planner.plans[0].tree.kinds[ending.node] == REVEALS)
    write_afterstate(scratch, game, ending.discard)
    sample.leads[side] = lead(game)
    for slot in range(SLOTS):
        sample.slots[side, slot] = scratch.inputs.slots[slot]


@jit
def _follow(
    branch: Record, actions: np.ndarray, seat: int, planner: TurnPlanner, plan: Record
) -> None:
    """Give the sibling the others' real replies, and value the turn that comes after."""
    game = branch.game
    for action in actions:
        if game.to_move == seat or not allows(game, action):
            return
        step(game, action)
    if game.status != PLAYING:
        plan.sibling_ahead[LEAD], plan.sibling_ahead[CHANCE] = final_outlook(game, seat)
    elif game.to_move != seat:  # It has been passed over.
        return
    else:
        plan.sibling_ahead[LEAD], plan.sibling_ahead[CHANCE] = appraise_turn(game, planner)
    plan.has_followed = True


@jit
def _decide(
    games: Round, planner: TurnPlanner, line: np.ndarray, plan: Record, sample: Record
) -> None:
    """Plan and play up to the next hidden card."""
    record, plans = games.records[plan.row], planner.plans[0]
    game, noise = record.game, derive(record.agent_seed, AGENT, record.length)
    plan.seat, branch = game.to_move, games.branches[plan.row, game.to_move]
    if branch.is_open:
        _follow(branch, games.log[plan.row, branch.since : record.length], plan.seat, planner, plan)
    plan.best[LEAD], plan.best[CHANCE] = appraise_turn(game, planner)
    for measure in LEAD, CHANCE:
        plan.sibling_ahead[measure] -= plan.best[measure]
    chosen = _pick_near(plans, plans.best, games.exploration, False, noise)
    plan.has_sample = chosen >= 0 and _has_features(plans, plans.endings[chosen])
    branch.is_open = False
    if plan.has_sample:
        ending = plans.endings[chosen]
        plan.given_up[LEAD] = plan.best[LEAD] - ending.lead
        plan.given_up[CHANCE] = plan.best[CHANCE] - ending.chance
        sibling = _pick_near(plans, chosen, SIBLING_MARGIN, True, noise)
        branch.is_open = sibling >= 0
        _note(planner, ending, sample, CHOSEN)
        _note(planner, plans.endings[sibling if branch.is_open else chosen], sample, SIBLING)
        sample.confidence = branch.is_open * (REVEALED if ending.discard == NO_ACTION else 1.0)
        if branch.is_open:
            branch.game = game
            play_line(branch.game, line, line_to(plans, sibling, line))
    for index in range(min(line_to(plans, chosen, line), record.max_actions - record.length)):
        advance(games.records, games.log, plan.row, line[index])
    branch.since = record.length
    plan.goes_on = is_live(record) and game.to_move == plan.seat


@jit
def _decide_rows(
    games: Round, planner: TurnPlanner, line: np.ndarray, plans: np.ndarray, samples: np.ndarray
) -> None:
    for index in range(len(plans)):
        _decide(games, planner, line, plans[index], samples[index])


@jit
def _begin_traces(records: np.ndarray, traces: np.ndarray) -> None:
    for row in range(len(records)):
        game = records[row].game
        for seat in range(seat_count(game)):
            trace, result = traces[row, seat], outcome(records[row], seat)
            trace.returns[LEAD] = counted_lead(lead_of(game, seat), result)
            trace.returns[CHANCE] = result > 0
            trace.has_followed = True  # A sibling would have ended in the same way.


@jit
def _write_targets(
    plans: np.ndarray, samples: np.ndarray, traces: np.ndarray, trace_decay: float
) -> None:
    """λ-returns for the chosen endings. A sibling's is one step's difference away."""
    for index in range(len(plans) - 1, -1, -1):
        plan, sample = plans[index], samples[index]
        trace = traces[plan.row, plan.seat]
        sample.confidence *= trace.has_followed
        trace.has_followed = plan.has_followed
        for measure in LEAD, CHANCE:
            returns = trace.returns[measure]
            sample.targets[CHOSEN, measure] = returns
            sample.targets[SIBLING, measure] = returns + trace.ahead[measure]
            surprise = returns + plan.given_up[measure] - plan.best[measure]
            trace.returns[measure] = plan.best[measure] + trace_decay * surprise
            trace.ahead[measure] = plan.sibling_ahead[measure]


class Learner(Agent):
    """For one batch of recorded games, in one seat or in all."""

    name, chunk = "learner", 256

    def __init__(self, games: GameArray, weights: Weights, exploration: float) -> None:
        self._games, self._weights, self._exploration = games, weights, exploration
        self._branches = np.zeros((len(games), games.rules.players), BRANCH[games.game_type])
        self._plans, self._samples = [np.zeros(0, PLAN)], [np.zeros(0, SAMPLE)]

    def seed(self, seed: int) -> None:
        """Its noise comes from each row's seed."""

    def play_turns(self, games: GameArray, rows: np.ndarray) -> None:
        while len(rows):
            rows = rows[self._plan_once(rows)]

    def labelled_samples(self, trace_decay: float) -> np.ndarray:
        """Once the games are over."""
        plans, samples = _joined(self._plans), _joined(self._samples)
        traces = np.zeros(self._branches.shape, TRACE)
        _begin_traces(self._games.records, traces)
        _write_targets(plans, samples, traces, trace_decay)
        return as_bytes(samples)[plans["has_sample"]].view(SAMPLE)

    def _plan_once(self, rows: np.ndarray) -> np.ndarray:
        """Tells in which of the rows the turn goes on."""
        plans, samples = np.zeros(len(rows), PLAN), np.zeros(len(rows), SAMPLE)
        plans["row"] = rows
        games = Round(self._games.records, self._games.log, self._branches, self._exploration)

        def work(part: slice) -> None:
            values = champion_values(self._weights, game_type := self._games.game_type)
            planner = planner_with(values, game_type)._replace(**_NARROW)
            line = np.empty(MAX_LINE, np.int64)
            _decide_rows(games, planner, line, plans[part], samples[part])

        for_chunks(work, len(rows), self.chunk, self._games.threads)
        self._plans.append(plans)
        self._samples.append(samples)
        return plans["goes_on"]


def as_bytes(records: np.ndarray) -> np.ndarray:
    """NumPy would copy them field by field."""
    return records.view((np.void, records.itemsize))


def _joined(parts: list[np.ndarray]) -> np.ndarray:
    return np.concatenate(list(map(as_bytes, parts))).view(parts[0].dtype)
