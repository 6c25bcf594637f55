"""The bases of the agents that choose in Python: their memories, failures and batches."""

import contextlib
import functools
from abc import abstractmethod
from typing import Any

import numpy as np

from spite_env.errors import InputError, PlayError, brief
from spite_env.notation.actions import check_actions
from spite_env.play import array_kernels as kernels
from spite_env.play.agent import Agent
from spite_env.play.array import GameArray
from spite_env.play.encoders import ENCODINGS, Encoder, find_encoding

SEED_RANGE = 1 << 31  # What every library's seeding accepts.


class AgentError(PlayError):
    """An agent raised, or chose an illegal action. Its game stands as it was before that."""

    def __init__(self, agent: str, row: int, step: int, problem: str, note: str = "") -> None:
        super().__init__(agent, row, step, problem, note)
        self.agent, self.row, self.step, self.problem, self.note = agent, row, step, problem, note

    def __str__(self) -> str:
        where = f"step {self.step} of game {self.row}"
        return f"agent {self.agent} failed at {where}: {self.problem}{self.note}"


class PythonAgent(Agent):
    _note = ""  # What a failure's message ends with, as it may be the cause.

    def play_turns(self, games: GameArray, rows: np.ndarray) -> None:
        self.check_rules(games.rules)
        with self._running():
            self._play_turns(games, rows)

    @abstractmethod
    def _play_turns(self, games: GameArray, rows: np.ndarray) -> None: ...

    @functools.cached_property
    def _encoder(self) -> Encoder:
        """For its name and its slots, which are the same at every table."""
        return find_encoding(self.encoding or "tensor")

    def _note_encoding(self) -> None:
        self._note = f". It was shown the encoding {self._encoder.name} (of {', '.join(ENCODINGS)})"

    def _running(self) -> contextlib.AbstractContextManager[None]:
        return self.origin.running() if self.origin else contextlib.nullcontext()

    def _recall(self, games: GameArray, rows: list[int]) -> list[Any]:
        kept = (games.memories.get(row, {}) for row in rows)
        return [
            by_seat[seat] if seat in by_seat else self.initial_state()
            for by_seat, seat in zip(kept, _movers(games, rows), strict=True)
        ]

    def _remember(self, games: GameArray, rows: list[int], states: list[Any]) -> None:
        for row, seat, state in zip(rows, _movers(games, rows), states, strict=True):
            games.memories.setdefault(row, {})[seat] = state

    def _failure(self, games: GameArray, row: int, problem: str) -> AgentError:
        return AgentError(
            self.name, int(row), int(games.records["length"][row]), problem, self._note
        )

    def _illegal(self, games: GameArray, row: int, choice: int) -> AgentError:
        if 0 <= choice < self._encoder.slots:
            return self._failure(games, row, self._encoder.why_illegal(games, row, choice))
        return self._failure(games, row, f"{choice} is no action")


class BatchAgent(PythonAgent):
    """It is asked about all the waiting games at once."""

    @abstractmethod
    def act_batch(self, *question: Any) -> Any:
        """A slot for each game. With memory it also takes the states, and gives the new ones."""

    def _play_turns(self, games: GameArray, rows: np.ndarray) -> None:
        rows, seats = rows.copy(), games.records["game"]["to_move"].copy()
        while len(rows):
            self._play_once(games, rows)
            rows = rows[: kernels.keep_rows_in_turn(games.records, rows, seats)]

    def _play_once(self, games: GameArray, rows: np.ndarray) -> None:
        try:
            slots, chosen = self._ask_batch(games, rows)
        except Exception as error:
            row = self._culprit(games, rows)
            raise self._failure(games, row, describe_error(error)) from error
        actions = self._encoder.read_slots(slots, chosen)
        played = kernels.try_actions(games.records, games.log, rows, actions)
        if played < len(rows):
            raise self._illegal(games, rows[played], int(chosen[played]))

    def _ask_batch(self, games: GameArray, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The slots that were open, and the one that it chose in each row."""
        question, slots = self._question(games, rows)
        if not self.has_memory:
            return slots, check_actions(self.act_batch(*question), len(rows))
        states = _as_one_array(self._recall(games, rows.tolist()))
        chosen, new_states = choice_and_state(self.act_batch(*question, states))
        chosen, new_states = check_actions(chosen, len(rows)), _as_one_array(new_states)
        if new_states.shape != states.shape:
            raise InputError(f"expected states of shape {states.shape}, not {new_states.shape}")
        self._remember(games, rows.tolist(), [np.array(state) for state in new_states])
        return slots, chosen

    def _question(self, games: GameArray, rows: np.ndarray) -> tuple[tuple[Any, ...], Any]:
        """What it is shown, and the action in each slot."""
        observations, masks, slots = self._encoder.for_rules(games.rules).show(games, rows)
        return (observations, masks.view(np.bool_)), slots

    def _culprit(self, games: GameArray, rows: np.ndarray) -> int:
        """The first row that makes the agent fail by itself, else the first of all."""
        for index, row in enumerate(rows):
            try:
                self._ask_batch(games, rows[index : index + 1])
            except Exception:
                return row
        return rows[0]


def _movers(games: GameArray, rows: list[int]) -> list[int]:
    return games.records["game"]["to_move"][rows].tolist()


def _as_one_array(states: Any) -> np.ndarray:
    try:
        return np.asarray(states)
    except ValueError:
        raise InputError(
            "for a batch of games a state is one array; join its parts, or use act"
        ) from None


def choice_and_state(answer: Any) -> tuple[Any, Any]:
    if not isinstance(answer, tuple | list) or len(answer) != 2:
        raise InputError(
            f"with initial_state(), it must return its choice and a state, not {brief(answer)}"
        )
    return answer[0], answer[1]


def describe_error(error: BaseException) -> str:
    return str(error) if isinstance(error, InputError) else f"{type(error).__name__}: {error}"
