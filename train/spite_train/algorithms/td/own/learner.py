"""The learner that asks a value function about all the endings of all its games at once."""

from collections.abc import Callable

import numpy as np

from spite_agents.planning.champion.dense import EndingFeatures
from spite_agents.planning.endings import NO_FAMILY
from spite_agents.planning.packing import Packed, observations_of, pack, packed_line
from spite_env.jit import jit
from spite_env.play import MAX_LINE, GameArray
from spite_train.algorithms.td.siblings import (
    CHANCE,
    CHOSEN,
    LABELS,
    LEAD,
    SIBLING,
    Learner,
    Round,
    choose,
    follow,
    play_both,
)

NO_TURN = -1


def sample_type(features: EndingFeatures) -> np.dtype:
    return np.dtype([("codes", np.int8, (2, features.width)), *LABELS])


@jit
def _list_turns(games: Round, plans: np.ndarray, states: np.ndarray, places: np.ndarray) -> int:
    """The real games, and then the siblings that have a turn to value, each at its place."""
    size = len(plans)
    for index in range(len(plans)):
        plan = plans[index]
        states[index], places[index] = games.records[plan.row].game, NO_TURN
        if follow(games, plan):
            states[size], places[index] = games.branches[plan.row, plan.seat], size
            size += 1
    return size


@jit
def _take_values(packed: Packed, values: np.ndarray, game: int) -> int:
    """Tells which of the game's endings is best. A value is a lead, at an even chance."""
    endings, first = packed.endings, packed.starts[game]
    best = first
    for index in range(first, packed.starts[game + 1]):
        ending = endings[index]
        if ending.family != NO_FAMILY:
            ending.value = ending.lead = values[index]
            ending.chance = 0.5
        best = index if ending.value > endings[best].value else best
    return best


@jit
def _decide_rows(
    games: Round,
    packed: Packed,
    values: np.ndarray,
    places: np.ndarray,
    lines: np.ndarray,
    plans: np.ndarray,
    samples: np.ndarray,
) -> None:
    for index in range(len(plans)):
        plan, sample, first = plans[index], samples[index], packed.starts[index]
        if places[index] != NO_TURN:
            ahead = packed.endings[_take_values(packed, values, places[index])]
            plan.sibling_ahead[LEAD], plan.sibling_ahead[CHANCE] = ahead.lead, ahead.chance
        best = _take_values(packed, values, index)
        plan.best[LEAD], plan.best[CHANCE] = packed.endings[best].lead, packed.endings[best].chance
        endings = packed.endings[first : packed.starts[index + 1]]
        chosen, sibling = choose(games, endings, best - first, plan, sample)
        for side, ending in enumerate((chosen, sibling if sibling >= 0 else chosen)):
            for place in range(packed.codes.shape[1]):
                sample.codes[side, place] = packed.codes[first + ending, place]
        length = packed_line(packed, index, first + chosen, lines[CHOSEN])
        its_length = (
            packed_line(packed, index, first + sibling, lines[SIBLING]) if sibling >= 0 else 0
        )
        play_both(games, plan, lines[CHOSEN, :length], lines[SIBLING, :its_length])


class BatchedLearner(Learner):
    """`value` gives finite float64 values, in cards."""

    def __init__(
        self,
        games: GameArray,
        value: Callable[[np.ndarray], np.ndarray],
        features: EndingFeatures,
        exploration: float,
        cap: int,
    ) -> None:
        super().__init__(games, sample_type(features), exploration, cap)
        self._value, self._features = value, features

    def _plan(self, games: Round, plans: np.ndarray, samples: np.ndarray) -> None:
        states, places = (
            np.empty(2 * len(plans), self._games.game_type),
            np.empty(len(plans), np.int64),
        )
        states = states[: _list_turns(games, plans, states, places)]
        packed = pack(states, self._features, self._cap, self._games.threads)
        values = self._value(observations_of(packed.codes, self._features))
        _decide_rows(
            games, packed, values, places, np.empty((2, MAX_LINE), np.int64), plans, samples
        )
