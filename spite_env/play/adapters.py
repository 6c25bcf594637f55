"""Turns a user's function or object into an `Agent`. Only here is one probed for what it has."""

import inspect
import os
from abc import abstractmethod
from collections.abc import Callable
from typing import Any, ClassVar, Protocol, TypeAlias

import numpy as np

from spite_env.errors import InputError, brief, errors_in
from spite_env.inputs.checks import check_flag
from spite_env.notation.actions import check_action
from spite_env.play import array_kernels as kernels
from spite_env.play.agent import NO_STATE, Agent, Explanation, live_copy
from spite_env.play.array import GameArray
from spite_env.play.compiled import BOTS
from spite_env.play.encoders import find_encoding
from spite_env.play.encoding import Encoding, EncodingLike
from spite_env.play.fair import game_to_decide_on, games_to_decide_on
from spite_env.play.game import Game
from spite_env.play.names import with_notes
from spite_env.play.python_agents import (
    SEED_RANGE,
    BatchAgent,
    PythonAgent,
    choice_and_state,
    describe_error,
)
from spite_env.play.remembering import can_remember
from spite_env.switches import Rules

METHODS = "act", "act_batch", "act_games"


class ActsOnGames(Protocol):
    act: Callable[..., Any]


class ActsOnBatches(Protocol):
    act_batch: Callable[..., Any]


class ActsOnGameBatches(Protocol):
    act_games: Callable[..., Any]


Opponent: TypeAlias = (
    Agent | str | ActsOnGames | ActsOnBatches | ActsOnGameBatches | Callable[..., Any]
)


def adapt(agent: Any, encoding: EncodingLike | None = None, role: str = "opponent") -> Agent:
    """Adapt a bot's name, an object with `act_games`, `act_batch` or `act`, or a function.

    Agents that read observations are shown `encoding`, or else the one that they name themselves.
    """
    if isinstance(agent, Agent):
        return agent.with_own_generator()
    if isinstance(agent, str):
        if agent.lower() not in BOTS:
            raise InputError(
                f"unknown {role} {brief(agent)}: the built-in ones are 'greedy' and 'random'; "
                f"for another, pass {role}=spite_agents.load_agent({agent!r})"
            )
        return BOTS[agent.lower()]()
    if inspect.isclass(agent):
        raise InputError(f"the agent {agent.__name__} is a class; pass an instance of it")
    # A wrapper's own method comes before one that its `__getattr__` only passes on.
    own = {name for name in METHODS if inspect.getattr_static(agent, name, None)}
    if "act_games" in own or (not own and hasattr(agent, "act_games")):
        return GamesAdapter(agent, agent.act_games)
    prefers_act = own == {"act"} or (_sees_hidden_cards(agent) and hasattr(agent, "act"))
    if hasattr(agent, "act_batch") and not prefers_act:
        return _BatchAdapter(agent, agent.act_batch, encoding)
    if hasattr(agent, "act"):
        return _GameAdapter(agent, agent.act)
    is_model = is_sb3_model(agent) or (hasattr(agent, "weights") and not callable(agent))
    if is_model or isinstance(agent, os.PathLike):
        raise InputError(
            f"a {type(agent).__name__} is not yet an agent: pass spite_agents.load_agent(it)"
        )
    calls_forward = str(getattr(type(agent).__call__, "__module__", "")).startswith("torch.")
    if calls_forward and not takes(getattr(agent, "forward", agent), 2):
        raise InputError(
            f"a {type(agent).__name__} is not yet an agent: for a torch module that gives logits, "
            "pass spite_train.integrations.torch.as_agent(it), and for one that values endings, "
            "spite_agents.planning_agent(it)"
        )
    if callable(agent):
        return _FunctionAdapter(agent, agent, encoding)
    raise InputError(
        f"{brief(agent)} is not an agent: pass a name, a function f(observation, action_mask), "
        "or an object with act(game), act_batch(observations, masks) or act_games(batch)"
    )


def uncompiled(thing: Any) -> Any:
    """The module inside `torch.compile`, or else the thing itself."""
    return next(thing.children()) if type(thing).__name__ == "OptimizedModule" else thing


def is_sb3_model(thing: Any) -> bool:
    kinds = type(uncompiled(thing)).__mro__
    return any(kind.__module__.startswith("stable_baselines3.") for kind in kinds)


def _sees_hidden_cards(agent: Any) -> bool:
    return check_flag("sees_hidden_cards", getattr(agent, "sees_hidden_cards", False))


def encoding_of(agent: Any) -> Encoding | None:
    """The one that an agent names. An `encoding` of another type is, say, a layer of its own."""
    named = getattr(agent, "encoding", None)
    with errors_in(f"{type(agent).__name__}.encoding"):
        return find_encoding(named) if isinstance(named, str | Encoding) else None


def takes(function: Any, arguments: int) -> bool:
    try:
        inspect.signature(function).bind(*[None] * arguments)
    except (TypeError, ValueError) as error:
        return isinstance(error, ValueError)  # It has no signature to go by.
    return True


def _offers(agent: Any, name: str, declared: str) -> bool:
    """A wrapper may pass on the methods of an `Agent`, which has them whether or not they work."""
    method = getattr(agent, name, None)
    owner = getattr(method, "__self__", None)
    return callable(method) and (not isinstance(owner, Agent) or getattr(owner, declared))


class Adapter(PythonAgent):
    """An agent with `initial_state()` also takes its state, and returns the new one."""

    def __init__(self, agent: Any, method: Callable[..., Any], arguments: int) -> None:
        name = getattr(agent, "name", None) or getattr(agent, "__name__", None)
        name = name if isinstance(name, str) else type(agent).__name__
        self.agent, self.sees_hidden_cards = agent, _sees_hidden_cards(agent)
        self.name = with_notes(name, sees_hidden_cards=self.sees_hidden_cards)
        self.rules = rules if isinstance(rules := getattr(agent, "rules", None), Rules) else None
        self._rules_met = []
        self.seeded_object = agent if callable(getattr(agent, "seed", None)) else None
        self.can_explain = _offers(agent, "explain", "can_explain")
        self.has_memory = _offers(agent, "initial_state", "has_memory")
        if self.has_memory and not takes(method, arguments + 1):
            raise InputError(
                f"{self.name} has initial_state(), but takes no state: add one as the last "
                "argument and return the new one too, or rename that method"
            )

    def explain(self, game: Game, state: Any = NO_STATE) -> Explanation:
        if not self.can_explain:
            return super().explain(game)
        game = game_to_decide_on(live_copy(game), 0, self.sees_hidden_cards)
        states = [state] if state is not NO_STATE and takes(self.agent.explain, 2) else []
        with self._running():
            return self.agent.explain(game, *states)

    def initial_state(self) -> Any:
        with self._running():
            return self.agent.initial_state() if self.has_memory else super().initial_state()

    def seed(self, seed: int) -> None:
        if self.seeded_object is not None:
            with self._running():
                self.agent.seed(seed % SEED_RANGE)

    def identity(self) -> object:
        return self.agent


class _Observer(Adapter):
    """For an agent that reads observations, and chooses among the slots of their encoding."""

    def __init__(self, agent: Any, method: Callable[..., Any], encoding: Any) -> None:
        super().__init__(agent, method, 2)
        if self.sees_hidden_cards:
            raise InputError(f"{self.name} reads observations, which hide them: give it act(game)")
        self.encoding = find_encoding(encoding or encoding_of(agent) or "tensor")
        if self.has_memory or takes(method, 2):
            self._note_encoding()
        elif takes(method, 3):
            self._note = ". To be given a state, it needs initial_state()"
        else:
            self._note = (
                ". It gets an observation and a mask; only an object's act gets a Game, and its "
                "act_games a batch. A function that values endings needs planning_agent"
            )


class _BatchAdapter(_Observer, BatchAgent):
    def act_batch(self, *question: Any) -> Any:
        return self.agent.act_batch(*question)


class GamesAdapter(Adapter, BatchAgent):
    """For `act_games`. `GameBatch` imports this module to play agents, and sets `make_batch`."""

    make_batch: ClassVar[Callable[[GameArray, Encoding], Any]]

    def __init__(self, agent: Any, method: Callable[..., Any]) -> None:
        super().__init__(agent, method, 1)
        self._shown = find_encoding(encoding_of(agent) or "tensor")
        if self._shown.has_own_slots:
            self._note = ". act_games must give actions, such as batch.slot_actions()[rows, slots]"

    def act_batch(self, *question: Any) -> Any:
        return self.agent.act_games(*question)

    def _question(self, games: GameArray, rows: np.ndarray) -> tuple[tuple[Any, ...], Any]:
        fair = games_to_decide_on(games, rows, self.sees_hidden_cards)
        return (GamesAdapter.make_batch(fair, self._shown),), None


class _SequentialAdapter(Adapter):
    """People keep a plan in `self`, so such an agent ends one turn before it sees another game."""

    def __init__(self, agent: Any, method: Callable[..., Any], arguments: int) -> None:
        super().__init__(agent, method, arguments)
        self.is_sequential = can_remember(agent)

    @abstractmethod
    def _choose(self, games: GameArray, row: int) -> tuple[int, int]:
        """The slot that it chose, and the action in it."""

    def _play_turns(self, games: GameArray, rows: np.ndarray) -> None:
        for row in rows.tolist():
            outcome = kernels.TURN_GOES_ON
            while outcome == kernels.TURN_GOES_ON:
                choice, action = self._choose(games, row)
                outcome = kernels.try_in_turn(games.records, games.log, row, action)
            if outcome == kernels.ILLEGAL:
                raise self._illegal(games, row, choice)

    def _ask(
        self, games: GameArray, row: int, question: Callable[..., Any], *arguments: Any
    ) -> int:
        try:
            if not self.has_memory:
                return check_action(question(*arguments), self._encoder.slots)
            (state,) = self._recall(games, [row])
            choice, state = choice_and_state(question(*arguments, state))
            self._remember(games, [row], [state])
            return check_action(choice, self._encoder.slots)
        except Exception as error:
            raise self._failure(games, row, describe_error(error)) from error


class _GameAdapter(_SequentialAdapter):
    needs_history = True

    def __init__(self, agent: Any, method: Callable[..., Any]) -> None:
        super().__init__(agent, method, 1)
        if isinstance(getattr(agent, "encoding", None), str | Encoding):
            self._note = ". act(game) must give an action, such as encoding.actions(game)[slot]"

    def _choose(self, games: GameArray, row: int) -> tuple[int, int]:
        game = game_to_decide_on(games, row, self.sees_hidden_cards)
        action = self._ask(games, row, self.agent.act, game)
        return action, action


class _FunctionAdapter(_Observer, _SequentialAdapter):
    def _choose(self, games: GameArray, row: int) -> tuple[int, int]:
        observation, mask, actions = self._encoder.for_rules(games.rules).show_one(games, row)
        choice = self._ask(games, row, self.agent, observation, mask)
        return choice, actions[choice]
