"""The learner in play. Each plan gives a sample: the ending that it chose, and a sibling of it.

A sibling is another ending, after which the very same things could have happened: the same cards
come up, and the opponent makes the same plays. So it is followed along the real game to the next
plan, where the two differ by their merits and hardly at all by luck. That difference has about a
fortieth of the variance of either target.
"""

from abc import abstractmethod
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from spite_agents.planning.endings import NO_FAMILY, final_outlook
from spite_agents.planning.tree import NO_ACTION
from spite_agents.planning.values import counted_lead
from spite_env.engine import (
    AGENT,
    PLAYING,
    allows,
    derive,
    lead_of,
    pick,
    seat_count,
    step,
)
from spite_env.jit import as_bytes, jit
from spite_env.play import Agent, GameArray, advance, is_live, outcome

SIBLING_MARGIN = 0.5  # How far a sibling may trail the chosen ending.
REVEALED = 0.4  # The confidence in siblings that both reveal a card, and so differ more by luck.
NO_BRANCH = -1

CHOSEN, SIBLING = range(2)
LEAD, CHANCE = range(2)
# What every kind of sample has, besides the features of its two endings.
LABELS = [
    ("targets", np.float32, (2, 2)),  # For each ending, the final lead and the chance.
    ("confidence", np.float32),  # In the difference between the two: 0 without a sibling.
]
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
TRACE = np.dtype(
    [("returns", np.float64, (2,)), ("ahead", np.float64, (2,)), ("has_followed", np.bool_)],
    align=True,
)
Record: TypeAlias = Any


class Round(NamedTuple):
    records: np.ndarray
    log: np.ndarray
    branches: np.ndarray  # By row and seat: the game after the latest sibling.
    since: np.ndarray  # Where in the real game's log each of those goes on, or `NO_BRANCH`.
    exploration: float


@jit
def _pick_near(
    endings: np.ndarray, index: int, margin: float, as_sibling: bool, noise: np.uint64
) -> int:
    """An ending that trails this one by less than the margin, the better the likelier; or -1."""
    ending, picked, bar = endings[index], -1, -np.inf
    for other in range(len(endings)):
        value = endings[other].value
        if value < ending.value - margin:
            continue
        if not as_sibling or (value != ending.value and endings[other].family == ending.family):
            value += margin * pick(derive(noise, as_sibling, other), 1024) / 1024
            if value > bar:
                picked, bar = other, value
    return picked


@jit
def follow(games: Round, plan: Record) -> bool:
    """Give the mover's sibling the others' real replies. Tells whether a turn is left to value."""
    record = games.records[plan.row]
    plan.seat = seat = record.game.to_move
    game, since = games.branches[plan.row, seat], games.since[plan.row, seat]
    if since == NO_BRANCH:
        return False
    for action in games.log[plan.row, since : record.length]:
        if game.to_move == seat or not allows(game, action):
            return False
        step(game, action)
    if game.status != PLAYING:
        plan.sibling_ahead[LEAD], plan.sibling_ahead[CHANCE] = final_outlook(game, seat)
    plan.has_followed = game.status != PLAYING or game.to_move == seat  # Or it was passed over.
    return plan.has_followed and game.status == PLAYING


@jit
def choose(
    games: Round, endings: np.ndarray, best: int, plan: Record, sample: Record
) -> tuple[int, int]:
    """The ending to play and its sibling, or -1 for either, once `plan.best` is known."""
    record = games.records[plan.row]
    noise = derive(record.agent_seed, AGENT, record.length)
    for measure in LEAD, CHANCE:
        plan.sibling_ahead[measure] -= plan.best[measure]
    chosen = _pick_near(endings, best, games.exploration, False, noise) if len(endings) else -1
    plan.has_sample = chosen >= 0 and endings[chosen].family != NO_FAMILY
    if not plan.has_sample:
        return chosen, -1
    ending = endings[chosen]
    plan.given_up[LEAD] = plan.best[LEAD] - ending.lead
    plan.given_up[CHANCE] = plan.best[CHANCE] - ending.chance
    sibling = _pick_near(endings, chosen, SIBLING_MARGIN, True, noise)
    sample.confidence = (sibling >= 0) * (REVEALED if ending.discard == NO_ACTION else 1.0)
    return chosen, sibling


@jit
def play_both(games: Round, plan: Record, line: np.ndarray, siblings_line: np.ndarray) -> None:
    """The chosen line in the real game, and the sibling's, if it has any actions, in a branch."""
    record = games.records[plan.row]
    games.branches[plan.row, plan.seat] = record.game
    for action in siblings_line:
        step(games.branches[plan.row, plan.seat], action)
    for action in line[: record.max_actions - record.length]:
        advance(games.records, games.log, plan.row, action)
    games.since[plan.row, plan.seat] = record.length if len(siblings_line) else NO_BRANCH
    plan.goes_on = is_live(record) and record.game.to_move == plan.seat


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

    def __init__(self, games: GameArray, sample: np.dtype, exploration: float, cap: int) -> None:
        self._games, self._exploration, self._cap = games, exploration, cap
        self._since = np.full((len(games), games.rules.players), NO_BRANCH)
        self._branches = np.zeros(self._since.shape, games.game_type)
        self._plans, self._samples = [np.zeros(0, PLAN)], [np.zeros(0, sample)]

    def seed(self, seed: int) -> None:
        """Its noise comes from each row's seed."""

    def play_turns(self, games: GameArray, rows: np.ndarray) -> None:
        own = Round(games.records, games.log, self._branches, self._since, self._exploration)
        while len(rows):
            self._plans.append(plans := np.zeros(len(rows), PLAN))
            self._samples.append(samples := np.zeros(len(rows), self._samples[0].dtype))
            plans["row"] = rows
            self._plan(own, plans, samples)
            rows = rows[plans["goes_on"]]

    @abstractmethod
    def _plan(self, games: Round, plans: np.ndarray, samples: np.ndarray) -> None:
        """For each plan: `follow`, value both turns, `choose`, note the features, `play_both`."""

    def labelled_samples(self, trace_decay: float) -> np.ndarray:
        """Once the games are over."""
        plans, samples = _joined(self._plans), _joined(self._samples)
        traces = np.zeros(self._branches.shape, TRACE)
        _begin_traces(self._games.records, traces)
        _write_targets(plans, samples, traces, trace_decay)
        return as_bytes(samples)[plans["has_sample"]].view(samples.dtype)


def _joined(parts: list[np.ndarray]) -> np.ndarray:
    return np.concatenate(list(map(as_bytes, parts))).view(parts[0].dtype)
