"""Turns each accepted kind of player into an `Agent`."""

import inspect
import os
from abc import abstractmethod
from collections.abc import Callable
from typing import Any

import numpy as np

from spite_env.engine.actions import NUM_ACTIONS
from spite_env.errors import InputError, PlayError, brief
from spite_env.play import row_kernels as kernels
from spite_env.play.agent import BOTS, Agent, RulesWatch
from spite_env.play.game import game_from_row
from spite_env.play.rows import GameRows
from spite_env.table.actions import check_action, check_actions

SEED_RANGE = 1 << 31  # What every library's seeding accepts.


class AgentError(PlayError):
    """An agent raised, or chose an illegal action. Its game stands as it was before that."""

    def __init__(self, agent: str, row: int, step: int, problem: str) -> None:
        super().__init__(agent, row, step, problem)
        self.agent, self.row, self.step, self.problem = agent, row, step, problem

    def __str__(self) -> str:
        return f"agent {self.agent} failed at step {self.step} of game {self.row}: {self.problem}"


def adapt(agent: Any) -> Agent:
    """Adapt a bot's name, an object with `act_batch` or `act`, or `f(observation, mask)`."""
    if hasattr(type(agent), "with_own_generator"):  # Ours, which can share all else.
        agent = agent.with_own_generator()
    if isinstance(agent, Agent):
        return agent
    if isinstance(agent, str):
        if agent.lower() not in BOTS:
            raise InputError(
                f"unknown opponent {brief(agent)}: the built-in ones are 'greedy' and 'random'; "
                f"for another, pass opponent=spite_agents.load_agent({agent!r})"
            )
        return BOTS[agent.lower()]()
    if inspect.isclass(agent):
        raise InputError(f"the agent {agent.__name__} is a class; pass an instance of it")
    if hasattr(agent, "act_batch"):
        return _BatchAdapter(agent)
    if hasattr(agent, "act"):
        return _GameAdapter(agent)
    is_model = is_sb3_model(agent) or (hasattr(agent, "weights") and not callable(agent))
    if is_model or isinstance(agent, os.PathLike):
        raise InputError(
            f"a {type(agent).__name__} is not yet an agent: pass spite_agents.load_agent(it)"
        )
    calls_forward = str(getattr(type(agent).__call__, "__module__", "")).startswith("torch.")
    if calls_forward and not _takes_two_arguments(getattr(agent, "forward", agent)):
        raise InputError(
            f"a {type(agent).__name__} is not yet an agent: for a torch module that gives logits, "
            "pass spite_train.integrations.torch.as_agent(it)"
        )
    if callable(agent):
        return _FunctionAdapter(agent)
    raise InputError(
        f"{brief(agent)} is not an agent: pass a name, a function f(observation, action_mask), "
        "or an object with act(game) or act_batch(observations, masks)"
    )


def is_sb3_model(thing: Any) -> bool:
    kinds = type(getattr(thing, "_orig_mod", thing)).__mro__  # torch.compile wraps a policy.
    return any(kind.__module__.startswith("stable_baselines3.") for kind in kinds)


def _takes_two_arguments(function: Any) -> bool:
    try:
        inspect.signature(function).bind(None, None)
    except (TypeError, ValueError) as error:
        return isinstance(error, ValueError)  # It has no signature to go by.
    return True


class Adapter(Agent):
    def __init__(self, agent: Any) -> None:
        self.agent = agent
        name = getattr(agent, "name", None) or getattr(agent, "__name__", None)
        self.name = name if isinstance(name, str) else type(agent).__name__
        self._rules_watch = RulesWatch(getattr(agent, "rules", None))
        if callable(getattr(agent, "seed", None)):
            self.seeded_object = agent

    @abstractmethod
    def _choose(self, games: GameRows, rows: np.ndarray) -> np.ndarray: ...

    def seed(self, seed: int) -> None:
        if self.seeded_object is not None:
            self.agent.seed(seed % SEED_RANGE)

    def play_turns(self, games: GameRows, rows: np.ndarray) -> None:
        self._rules_watch.check(self.name, games.rules)
        rows, seats = rows.copy(), games.records["game"]["to_move"].copy()
        while len(rows):
            actions = self._choose(games, rows)
            played = kernels.try_actions(games.records, games.log, rows, actions)
            if played < len(rows):
                row, action = rows[played], int(actions[played])
                in_table = 0 <= action < NUM_ACTIONS
                problem = games.why_illegal(row, action) if in_table else f"{action} is no action"
                raise self._failure(games, row, problem)
            rows = rows[: kernels.keep_rows_in_turn(games.records, rows, seats)]

    def _ask(self, games: GameRows, row: int, question: Callable[..., Any], *arguments: Any) -> int:
        try:
            return check_action(question(*arguments))
        except Exception as error:
            raise self._failure(games, row, describe_error(error)) from error

    def _failure(self, games: GameRows, row: int, problem: str) -> AgentError:
        return AgentError(self.name, int(row), int(games.records["length"][row]), problem)


class _GameAdapter(Adapter):
    def _choose(self, games: GameRows, rows: np.ndarray) -> np.ndarray:
        copies = ((row, game_from_row(games.extract(row))) for row in rows.tolist())
        return np.array([self._ask(games, row, self.agent.act, game) for row, game in copies])


class _FunctionAdapter(Adapter):
    def _choose(self, games: GameRows, rows: np.ndarray) -> np.ndarray:
        questions = zip(rows, games.observe(rows), games.masks(rows), strict=True)
        # Copies, so that an agent that keeps one does not keep the whole batch alive.
        return np.array(
            [self._ask(games, row, self.agent, o.copy(), m.copy()) for row, o, m in questions]
        )


class _BatchAdapter(Adapter):
    def _choose(self, games: GameRows, rows: np.ndarray) -> np.ndarray:
        try:
            return self._ask_batch(games, rows)
        except Exception as error:
            raise self._failure(games, self._culprit(games, rows), describe_error(error)) from error

    def _ask_batch(self, games: GameRows, rows: np.ndarray) -> np.ndarray:
        actions = self.agent.act_batch(games.observe(rows), games.masks(rows))
        return check_actions(actions, len(rows))

    def _culprit(self, games: GameRows, rows: np.ndarray) -> int:
        """The first row that makes the agent fail by itself, else the first of all."""
        for index, row in enumerate(rows):
            try:
                self._ask_batch(games, rows[index : index + 1])
            except Exception:
                return row
        return rows[0]


def describe_error(error: Exception) -> str:
    return str(error) if isinstance(error, InputError) else f"{type(error).__name__}: {error}"
