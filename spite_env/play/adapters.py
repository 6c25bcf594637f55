"""Turns each accepted kind of player into an `Agent`."""

import inspect
import os
from abc import abstractmethod
from collections.abc import Callable
from typing import Any

import numpy as np

from spite_env.encodings.encoding import ENCODINGS, Encoding, EncodingLike, find_encoding
from spite_env.errors import InputError, PlayError, brief
from spite_env.inputs.checks import check_flag
from spite_env.play import row_kernels as kernels
from spite_env.play.agent import BOTS, Agent, RulesWatch
from spite_env.play.encoders import Encoder, find_encoder
from spite_env.play.fair import game_to_decide_on
from spite_env.play.names import with_notes
from spite_env.play.remembering import can_remember
from spite_env.play.rows import GameRows
from spite_env.table.actions import check_action, check_actions

SEED_RANGE = 1 << 31  # What every library's seeding accepts.


class AgentError(PlayError):
    """An agent raised, or chose an illegal action. Its game stands as it was before that."""

    def __init__(self, agent: str, row: int, step: int, problem: str, note: str = "") -> None:
        super().__init__(agent, row, step, problem, note)
        self.agent, self.row, self.step, self.problem, self.note = agent, row, step, problem, note

    def __str__(self) -> str:
        where = f"step {self.step} of game {self.row}"
        return f"agent {self.agent} failed at {where}: {self.problem}{self.note}"


def adapt(agent: Any, encoding: EncodingLike | None = None) -> Agent:
    """Adapt a bot's name, an object with `act_batch` or `act`, or `f(observation, mask)`.

    Agents that read observations are shown `encoding`, or else the one that they name themselves.
    """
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
    if hasattr(agent, "act_batch") and not (sees_hidden_cards(agent) and hasattr(agent, "act")):
        return _BatchAdapter(agent, encoding)
    if hasattr(agent, "act"):
        return _GameAdapter(agent)
    is_model = is_sb3_model(agent) or (hasattr(agent, "weights") and not callable(agent))
    if is_model or isinstance(agent, os.PathLike):
        raise InputError(
            f"a {type(agent).__name__} is not yet an agent: pass spite_agents.load_agent(it)"
        )
    calls_forward = str(getattr(type(agent).__call__, "__module__", "")).startswith("torch.")
    if calls_forward and not takes(getattr(agent, "forward", agent), 2):
        raise InputError(
            f"a {type(agent).__name__} is not yet an agent: for a torch module that gives logits, "
            "pass spite_train.integrations.torch.as_agent(it)"
        )
    if callable(agent):
        return _FunctionAdapter(agent, encoding)
    raise InputError(
        f"{brief(agent)} is not an agent: pass a name, a function f(observation, action_mask), "
        "or an object with act(game) or act_batch(observations, masks)"
    )


def is_sb3_model(thing: Any) -> bool:
    kinds = type(getattr(thing, "_orig_mod", thing)).__mro__  # torch.compile wraps a policy.
    return any(kind.__module__.startswith("stable_baselines3.") for kind in kinds)


def sees_hidden_cards(agent: Any) -> bool:
    return check_flag("sees_hidden_cards", getattr(agent, "sees_hidden_cards", False))


def encoding_of(agent: Any) -> Encoding | None:
    """The one that an agent names. An `encoding` of another type is, say, a layer of its own."""
    named = getattr(agent, "encoding", None)
    try:
        return find_encoding(named) if isinstance(named, str | Encoding) else None
    except InputError as error:
        raise InputError(f"{type(agent).__name__}.encoding: {error}") from None


def takes(function: Any, arguments: int) -> bool:
    try:
        inspect.signature(function).bind(*[None] * arguments)
    except (TypeError, ValueError) as error:
        return isinstance(error, ValueError)  # It has no signature to go by.
    return True


class Adapter(Agent):
    """An agent with `initial_state()` also takes its state, and returns the new one."""

    encoder: Encoder = find_encoder("tensor")
    _note = ""  # What a failure's message ends with, as it may be the cause.

    def __init__(self, agent: Any, method: Callable[..., Any], arguments: int) -> None:
        self.agent = agent
        name = getattr(agent, "name", None) or getattr(agent, "__name__", None)
        self.sees_hidden_cards = sees_hidden_cards(agent)
        self.name = with_notes(
            name if isinstance(name, str) else type(agent).__name__,
            sees_hidden_cards=self.sees_hidden_cards,
        )
        self._rules_watch = RulesWatch(getattr(agent, "rules", None))
        if callable(getattr(agent, "seed", None)):
            self.seeded_object = agent
        if callable(getattr(agent, "initial_state", None)):
            if not takes(method, arguments + 1):
                raise InputError(
                    f"{self.name} has initial_state(), but takes no state: add one as the last "
                    "argument and return the new one too, or rename that method"
                )
            self.has_memory, self.initial_state = True, agent.initial_state

    def seed(self, seed: int) -> None:
        if self.seeded_object is not None:
            self.agent.seed(seed % SEED_RANGE)

    def _recall(self, games: GameRows, rows: list[int]) -> list[Any]:
        kept = (games.memories.get(row, {}) for row in rows)
        return [
            by_seat[seat] if seat in by_seat else self.initial_state()
            for by_seat, seat in zip(kept, _movers(games, rows), strict=True)
        ]

    def _failure(self, games: GameRows, row: int, problem: str) -> AgentError:
        return AgentError(
            self.name, int(row), int(games.records["length"][row]), problem, self._note
        )

    def _illegal(self, games: GameRows, row: int, choice: int) -> AgentError:
        if 0 <= choice < self.encoder.slots:
            return self._failure(games, row, self.encoder.why_illegal(games, row, choice))
        return self._failure(games, row, f"{choice} is no action")


class _SequentialAdapter(Adapter):
    """People keep a plan in `self`, so such an agent ends one turn before it sees another game."""

    def __init__(self, agent: Any, method: Callable[..., Any], arguments: int) -> None:
        super().__init__(agent, method, arguments)
        self.is_sequential = can_remember(agent)

    @abstractmethod
    def _choose(self, games: GameRows, row: int) -> tuple[int, int]:
        """The slot that it chose, and the action in it."""

    def play_turns(self, games: GameRows, rows: np.ndarray) -> None:
        self._rules_watch.check(self.name, games.rules)
        for row in rows.tolist():
            outcome = kernels.TURN_GOES_ON
            while outcome == kernels.TURN_GOES_ON:
                choice, action = self._choose(games, row)
                outcome = kernels.try_in_turn(games.records, games.log, row, action)
            if outcome == kernels.ILLEGAL:
                raise self._illegal(games, row, choice)

    def _ask(self, games: GameRows, row: int, question: Callable[..., Any], *arguments: Any) -> int:
        try:
            if not self.has_memory:
                return check_action(question(*arguments), self.encoder.slots)
            (state,) = self._recall(games, [row])
            choice, state = _choice_and_state(question(*arguments, state))
            _remember(games, [row], [state])
            return check_action(choice, self.encoder.slots)
        except Exception as error:
            raise self._failure(games, row, describe_error(error)) from error


class _GameAdapter(_SequentialAdapter):
    needs_history = True

    def __init__(self, agent: Any) -> None:
        super().__init__(agent, agent.act, 1)
        if isinstance(getattr(agent, "encoding", None), str | Encoding):
            self._note = ". act(game) must give an action, such as encoding.actions(game)[slot]"

    def _choose(self, games: GameRows, row: int) -> tuple[int, int]:
        game = game_to_decide_on(games, row, self.sees_hidden_cards)
        action = self._ask(games, row, self.agent.act, game)
        return action, action


class Observer(Adapter):
    """For an agent that reads observations, and chooses among the slots of their encoding."""

    def __init__(self, agent: Any, method: Callable[..., Any], encoding: Any) -> None:
        super().__init__(agent, method, 2)
        if self.sees_hidden_cards:
            raise InputError(f"{self.name} reads observations, which hide them: give it act(game)")
        self.encoder = find_encoder(encoding or encoding_of(agent) or "tensor")
        if self.has_memory or takes(method, 2):
            names = ", ".join(ENCODINGS)
            self._note = f". It was shown the encoding {self.encoder.encoding.name} (of {names})"
        else:
            self._note = ". To be given a state, it needs initial_state()"


class _FunctionAdapter(Observer, _SequentialAdapter):
    def __init__(self, agent: Any, encoding: Any) -> None:
        super().__init__(agent, agent, encoding)

    def _choose(self, games: GameRows, row: int) -> tuple[int, int]:
        observation, mask, actions = self.encoder.show_one(games, row)
        choice = self._ask(games, row, self.agent, observation, mask)
        return choice, actions[choice]


class _BatchAdapter(Observer):
    def __init__(self, agent: Any, encoding: Any) -> None:
        super().__init__(agent, agent.act_batch, encoding)

    def play_turns(self, games: GameRows, rows: np.ndarray) -> None:
        self._rules_watch.check(self.name, games.rules)
        rows, seats = rows.copy(), games.records["game"]["to_move"].copy()
        while len(rows):
            try:
                slots, chosen = self._ask_batch(games, rows)
            except Exception as error:
                row = self._culprit(games, rows)
                raise self._failure(games, row, describe_error(error)) from error
            actions = self.encoder.actions(slots, chosen)
            played = kernels.try_actions(games.records, games.log, rows, actions)
            if played < len(rows):
                raise self._illegal(games, rows[played], int(chosen[played]))
            rows = rows[: kernels.keep_rows_in_turn(games.records, rows, seats)]

    def _ask_batch(self, games: GameRows, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The slots that were open, and the one that it chose in each row."""
        observations, masks, slots = self.encoder.show(games, rows)
        question = observations, masks.view(np.bool_)
        if not self.has_memory:
            return slots, check_actions(self.agent.act_batch(*question), len(rows))
        states = _as_one_array(self._recall(games, rows.tolist()))
        chosen, new_states = _choice_and_state(self.agent.act_batch(*question, states))
        chosen, new_states = check_actions(chosen, len(rows)), _as_one_array(new_states)
        if new_states.shape != states.shape:
            raise InputError(f"expected states of shape {states.shape}, not {new_states.shape}")
        _remember(games, rows.tolist(), [np.array(state) for state in new_states])
        return slots, chosen

    def _culprit(self, games: GameRows, rows: np.ndarray) -> int:
        """The first row that makes the agent fail by itself, else the first of all."""
        for index, row in enumerate(rows):
            try:
                self._ask_batch(games, rows[index : index + 1])
            except Exception:
                return row
        return rows[0]


def _movers(games: GameRows, rows: list[int]) -> list[int]:
    return games.records["game"]["to_move"][rows].tolist()


def _remember(games: GameRows, rows: list[int], states: list[Any]) -> None:
    for row, seat, state in zip(rows, _movers(games, rows), states, strict=True):
        games.memories.setdefault(row, {})[seat] = state


def _as_one_array(states: Any) -> np.ndarray:
    try:
        return np.asarray(states)
    except ValueError:
        raise InputError("for act_batch a state is one array; join its parts, or use act") from None


def _choice_and_state(answer: Any) -> tuple[Any, Any]:
    if not isinstance(answer, tuple | list) or len(answer) != 2:
        raise InputError(
            f"with initial_state(), it must return its choice and a state, not {brief(answer)}"
        )
    return answer[0], answer[1]


def describe_error(error: BaseException) -> str:
    return str(error) if isinstance(error, InputError) else f"{type(error).__name__}: {error}"
