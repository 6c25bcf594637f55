"""Plays an array of games on from wherever they stand, for those who search."""

import numpy as np

from spite_env.engine.generator import ROW, derive
from spite_env.engine.state import MAX_PLAYERS
from spite_env.jit import jit
from spite_env.play.agent import Agent
from spite_env.play.array import GameArray
from spite_env.play.array_kernels import pay_seats
from spite_env.play.compiled import CompiledAgent
from spite_env.play.loop import play_out


@jit
def _seat_agents(records: np.ndarray, is_one_reply: bool) -> None:
    for row in range(len(records)):
        record = records[row]
        record.seat = MAX_PLAYERS if is_one_reply else record.game.to_move
        record.agent_seed = derive(record.agent_seed, ROW, row)  # Or copies would roll alike.


@jit
def _pay(records: np.ndarray, rewards: np.ndarray) -> None:
    for row in range(len(records)):
        pay_seats(records[row], rewards[row])


def play_on(games: GameArray, agent: Agent, opponent: Agent, turns: int | None) -> np.ndarray:
    """`agent` has the seat that is to move in each row. Gives the rewards, by row and seat."""
    # With no seat kept back, a compiled agent's reply is the whole game.
    is_alone = agent is opponent and isinstance(agent, CompiledAgent)
    is_one_reply = is_alone and turns is None and not games.log_may_grow
    _seat_agents(games.records, is_one_reply)
    games.memories.clear()
    games.make_room()
    if is_one_reply:
        agent.reply(games, games.all_rows)
    elif turns is None:
        play_out(games, agent, opponent)
    else:
        _play_turns(games, agent, opponent, turns)
    _pay(games.records, rewards := np.empty((len(games), games.rules.players), np.float32))
    return rewards


def _play_turns(games: GameArray, agent: Agent, opponent: Agent, turns: int) -> None:
    is_sequential = agent.is_sequential or opponent.is_sequential
    for rows in games.all_rows[:, None] if is_sequential else [games.all_rows]:
        for _ in range(turns):
            own, others = (games.rows_to_move(rows, learner=side) for side in (True, False))
            if not len(own) + len(others):
                break
            games.make_room()
            for player, due in (agent, own), (opponent, others):
                if len(due):
                    player.play_turns(games, due)
