"""The loop in which every compiled agent plays, and the two built-in bots in it.

An agent is `choose(game, params, noise, line)`. It writes one or more actions into `line`, and
returns how many. `noise` is its only source of randomness, so it keeps no state, and plays the same
whichever thread or batch a game falls in. One that thinks for long may return 0, which hands
control back to Python, where Ctrl-C is heard.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from spite_env.engine.generator import AGENT, derive, pick
from spite_env.engine.greedy import greedy_action
from spite_env.engine.legal import count_actions, legal_actions, nth_action
from spite_env.engine.state import MAX_CARDS, GameState
from spite_env.jit import jit
from spite_env.play.array_kernels import advance, fetch_ahead, is_live

MAX_LINE = MAX_CARDS + 1  # Without a draw, no card can be played twice.


def turn_loop(choose: Callable[..., int]) -> Callable[..., None]:
    """The kernel that plays each row with this agent, until its turn passes or its game ends.

    As a `reply` it also takes the turns that follow, up to the learner's.
    """

    def play_turns(
        records: np.ndarray,
        log: np.ndarray,
        rows: np.ndarray,
        params: Any,
        line: np.ndarray,
        is_reply: bool,
    ) -> None:
        for row in rows:
            record = records[row]
            fetch_ahead(records, row)
            seats = ~(1 << record.seat) if is_reply else 1 << record.game.to_move
            while seats >> record.game.to_move & 1 and is_live(record):
                noise = derive(record.agent_seed, AGENT, record.length)
                planned = choose(record.game, params, noise, line)
                if planned == 0:
                    return
                for index in range(min(planned, record.max_actions - record.length)):
                    advance(records, log, row, line[index])

    # The cache and the linker go by names, which two agents' loops must not share.
    play_turns.__module__ = choose.__module__
    play_turns.__name__ = play_turns.__qualname__ = f"{choose.__name__}_turns"
    return jit(play_turns)


@turn_loop
@jit.small
def play_greedily(game: GameState, _params: Any, _noise: np.uint64, line: np.ndarray) -> int:
    line[0] = greedy_action(game)
    return 1


@turn_loop
@jit.small
def play_at_random(game: GameState, _params: Any, noise: np.uint64, line: np.ndarray) -> int:
    legal = legal_actions(game)
    line[0] = nth_action(legal, pick(noise, count_actions(legal)))
    return 1
