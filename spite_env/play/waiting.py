"""Agents that wait for answers, as language models do, and the games that go on meanwhile."""

import queue
import threading
from abc import abstractmethod
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Future
from typing import Any, TypeAlias

import numpy as np

from spite_env.errors import InputError
from spite_env.play.array import GameArray
from spite_env.play.python_agents import PythonAgent

# It yields each slow call, and is sent the `Future` of its answer once that is done.
Task: TypeAlias = Generator[Callable[[], Any], Future, None]


class Forfeit(InputError):
    """An agent that was asked for one action has given up the game."""


class WaitingAgent(PythonAgent):
    """Its choice in a game depends on that game alone, so the answers may come in any order."""

    concurrency: int

    @abstractmethod
    def turn(self, games: GameArray, row: int) -> Task:
        """Play a live row until its turn passes or its game ends."""

    def _play_turns(self, games: GameArray, rows: np.ndarray) -> None:
        interleave((self.turn(games, row) for row in rows.tolist()), self.concurrency)


def interleave(tasks: Iterable[Task], limit: int) -> None:
    """Run up to `limit` tasks at once. Only their calls leave this thread, so no game is shared.

    After an error it waits for the calls that are under way, whose answers may be kept. After
    Ctrl-C it does not, which a `ThreadPoolExecutor` would do as Python exits.
    """
    answered: queue.SimpleQueue[tuple[Task, Future]] = queue.SimpleQueue()
    unstarted, calls = iter(tasks), 0

    def call(task: Task, work: Callable[[], Any]) -> None:
        answer: Future = Future()
        try:
            answer.set_result(work())
        except BaseException as error:
            answer.set_exception(error)
        answered.put((task, answer))

    def go_on(task: Task, answer: Any) -> bool:
        try:
            work = task.send(answer)
        except StopIteration:
            return False
        if limit == 1:  # So that a function which is not safe in threads can be used.
            call(task, work)
        else:
            threading.Thread(target=call, args=(task, work), daemon=True).start()
        return True

    try:
        while True:
            while calls < limit and (task := next(unstarted, None)):
                calls += go_on(task, None)
            if not calls:
                return
            task, answer = answered.get()
            calls -= 1
            calls += go_on(task, answer)
    except Exception:
        for _ in range(calls):
            answered.get()
        raise
