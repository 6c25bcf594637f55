"""The loop in which agents meet."""

import contextlib
from collections.abc import Callable

import numpy as np

from spite_env.jit.threads import for_chunks, raise_if_stopped
from spite_env.play.agent import Agent
from spite_env.play.array import GameArray
from spite_env.play.lineup import members_of
from spite_env.play.waiting import Task, WaitingAgent, interleave


def play_out(
    games: GameArray, learner: Agent, opponent: Agent, on_end: Callable[[], object] = lambda: None
) -> None:
    """Play every row to its end. `learner` has each row's `seat`, and `opponent` the others.

    Where games end one by one, `on_end` is called after each.
    """
    is_stateless = learner.is_stateless and opponent.is_stateless
    if _may_come_in_any_order(seated := (learner, *members_of(opponent, games.rules))):
        _play_as_answers_come(games, seated, on_end)
    elif learner.is_sequential or opponent.is_sequential:
        for row in games.all_rows[:, None]:
            _take_turns(games, row, learner, opponent)
            on_end()
    elif games.threads > 1 and is_stateless and not games.log_may_grow:
        shared, chunk = games.on_one_thread(), min(learner.chunk, opponent.chunk)
        for_chunks(
            lambda part: _take_turns(shared, games.all_rows[part], learner, opponent),
            len(games),
            chunk,
            games.threads,
        )
    else:
        _take_turns(games, games.all_rows, learner, opponent)


def _take_turns(games: GameArray, rows: np.ndarray, learner: Agent, opponent: Agent) -> None:
    # A compiled opponent can reply to any few rows, so a network's batches need not dwindle while
    # it ends the longest turn.
    play = learner.play_on if opponent.is_stateless else learner.play_turns
    is_learner, idle_sides = True, 0
    while idle_sides < 2:
        raise_if_stopped()
        if len(own := games.rows_to_move(rows, learner=is_learner)):
            games.make_room()
            (play if is_learner else opponent.reply)(games, own)
        is_learner, idle_sides = not is_learner, 0 if len(own) else idle_sides + 1


def _play_as_answers_come(
    games: GameArray, seated: tuple[Agent, ...], on_end: Callable[[], object]
) -> None:
    """No game waits for another. `seated` starts with the learner, in the order of play."""

    def play(row: np.ndarray) -> Task:
        while any(len(games.rows_to_move(row, learner=side)) for side in (True, False)):
            games.make_room()
            record = games.records[row.item()]
            agent = seated[(record["game"]["to_move"] - record["seat"]) % len(seated)]
            if isinstance(agent, WaitingAgent):
                yield from agent.turn(games, row.item())
            else:
                agent.play_turns(games, row)
        on_end()

    waiting = [each for each in seated if isinstance(each, WaitingAgent)]
    origin = next((each.origin for each in waiting if each.origin), None)
    with origin.running() if origin else contextlib.nullcontext():
        interleave(map(play, games.all_rows[:, None]), min(each.concurrency for each in waiting))


def _may_come_in_any_order(seated: tuple[Agent, ...]) -> bool:
    """Two of the user's files cannot be running at once, as their modules may share names."""
    rest = [each for each in seated if not each.is_stateless]
    origins = {id(each.origin) for each in rest if each.origin}
    return bool(rest) and all(isinstance(each, WaitingAgent) for each in rest) and len(origins) < 2
