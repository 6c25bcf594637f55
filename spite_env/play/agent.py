"""The one interface through which anything plays."""

from abc import ABC, abstractmethod
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Any, Protocol, Self, overload

import numpy as np

from spite_env.errors import InputError, warn
from spite_env.inputs.files import PathLike
from spite_env.play.array import GameArray
from spite_env.play.encoding import Encoding
from spite_env.play.game import Game, copy_of_row
from spite_env.switches import Rules

NO_STATE = ...  # None may be a state.


@dataclass(frozen=True, kw_only=True)
class Explanation:
    """What an agent thinks of a position: the answer of its optional `explain(game)`.

    Attributes:
        scores: A number for each legal action: probabilities, or else values, of which higher is
            better. An action that is left out, or scored −∞, is one that the agent rules out.
        value: Its estimate for the player to move, if it has one.
        are_probabilities: Whether the scores are a policy's, and so not in `unit`.
        unit: What the value and the scores count, such as "cards".
    """

    scores: dict[int, float]
    value: float | None = None
    are_probabilities: bool = False
    unit: str = ""


class SavedModel(ABC):
    """Weights in the project's format."""

    @property
    @abstractmethod
    def fingerprint(self) -> str:
        """It changes with the weights, the encoding and the network's code."""

    @abstractmethod
    def save(self, folder: PathLike) -> None:
        """Write `model.json` and `model.safetensors`, which `load_agent` reads.

        Args:
            folder: Where they go. It is made if need be.
        """

    def frozen(self) -> "SavedModel":
        """The weights as they stand now."""
        return self


class Origin(Protocol):
    """The user's files that an agent was made from."""

    @property
    def fingerprint(self) -> str: ...

    def running(self) -> AbstractContextManager[None]:
        """Wraps every call of their code."""

    def reduce(self, agent: "Agent") -> tuple[Any, ...]:
        """For a copy or a pickle, also where those files have not been imported."""


class Agent(ABC):
    """Whatever plays: `load_agent` gives one, and any environment takes it as its `opponent`.

    Every agent has `act` and `seed`. Its attributes declare what else it can do. It survives pickle
    and deepcopy. Do not subclass this: a function, or an object with `act`, `act_batch` or
    `act_games`, is turned into one.

    Attributes:
        name: What reports call it.
        rules: Those that it was trained on, if that is known.
        encoding: What it reads, or None if it is handed the game itself.
        model: Its weights, if they are in the project's format. `model.save(folder)` stores them.
        can_explain (bool): Whether `explain` works.
        can_sample (bool): Whether it is a policy, which may sample its moves.
        samples (bool): Whether it does so, in place of taking its likeliest.
        has_memory (bool): Whether `act` takes and gives a state, which starts as `initial_state()`.
        sees_hidden_cards (bool): Whether it is handed the true game, in place of a fair one.

    Examples:
        >>> import spite_agents, spite_env
        >>> agent, game = spite_agents.load_agent("champion"), spite_env.Game(seed=0)
        >>> agent.explain(game).unit
        'cards'
        >>> game.step(agent.act(game))
    """

    name: str
    rules: Rules | None = None
    encoding: Encoding | None = None
    model: SavedModel | None = None
    can_explain = can_sample = samples = has_memory = sees_hidden_cards = False

    # The rest is for the loops that agents play in, and is not promised to users.
    built_in_name: str | None = None
    origin: Origin | None = None
    exported: bytes | None = None  # The ONNX file that it plays, with any weights that lay apart.
    # How many games make a piece of work that is worth a call, yet ends in a fraction of a second.
    chunk = 512
    # Whether its play depends on nothing but the rows, so that any thread may take any of them.
    is_stateless = False
    # Whether, if it samples, it may draw from each game's noise in place of its own generator.
    may_use_games_noise = False
    # Whether it chooses whole lines of play, and so may choose otherwise if asked move by move.
    plays_lines = False
    # Whether it may keep a plan in itself, and so must meet one game at a time.
    is_sequential = False
    # Whether it is handed a `Game`, and so may ask for the episode.
    needs_history = False
    # How many games a match of its has, unless the user says.
    default_games = 2000
    # A user's object that `seed` reaches, and that other environments may be seeding too.
    seeded_object: object = None
    _rules_met: list[Rules]  # One with `rules` needs it. Its copies from `replace` share it.

    @overload
    def act(self, game: Game) -> int: ...
    @overload
    def act(self, game: Game, state: Any) -> tuple[int, Any]: ...
    def act(self, game: Game, state: Any = NO_STATE) -> int | tuple[int, Any]:
        """Choose for the player to move. The game stays as it is.

        Args:
            game: A game that is not over.
            state: What it remembers. Give one if, and only if, it `has_memory`.

        Returns:
            One of the 142 actions, whatever its encoding. With memory, that and the new state.

        Raises:
            InputError: If the game is over, or the agent fails or chooses an illegal action.
        """
        self.check_state(state is not NO_STATE)
        lone = live_copy(game)
        lone.memories[0] = states = {game.to_move: state}
        action = self.ask(lone, 1, self._next_seed())[0]
        return (action, states[game.to_move]) if self.has_memory else action

    def explain(self, game: Game, state: Any = NO_STATE) -> Explanation:
        """Score the legal actions of the player to move.

        Args:
            game: A game that is not over.
            state: As for `act`.

        Returns:
            The scores, and its value of the position.

        Raises:
            InputError: Unless it `can_explain`.
        """
        raise InputError(f"{self.name} cannot explain its moves")

    def initial_state(self) -> Any:
        """Give what it remembers as a game begins.

        Returns:
            The state for its first `act`, which may be any object.

        Raises:
            InputError: Unless it `has_memory`.
        """
        raise InputError(f"{self.name} has no memory")

    @abstractmethod
    def seed(self, seed: int) -> None:
        """Make its random choices repeatable.

        Args:
            seed: A whole number from 0.
        """

    @abstractmethod
    def play_turns(self, games: GameArray, rows: np.ndarray) -> None:
        """Play each of these live rows until its turn passes or its game ends."""

    def play_on(self, games: GameArray, rows: np.ndarray) -> None:
        """Play at least one action of each of these rows' turns."""
        self.play_turns(games, rows)

    def reply(self, games: GameArray, rows: np.ndarray) -> None:
        """Play every seat but the learner's in these live rows, until the learner is to move."""
        self.play_turns(games, rows)
        while games.rules.players > 2 and len(rows := games.rows_to_move(rows, learner=False)):
            games.make_room()
            self.play_turns(games, rows)

    def ask(self, lone: GameArray, limit: int, agent_seed: int | None = None) -> list[int]:
        """The actions, up to `limit` of them, with which it plays on the turn of a `live_copy`."""
        first = lone.allow(limit, agent_seed=agent_seed)
        self.play_turns(lone, lone.all_rows)
        return lone.log[0, first : lone.records["length"].item()].tolist()

    def identity(self) -> object:
        """What decides its play: its fingerprint, or the object to take one of."""
        return self.built_in_name or vars(self)

    def replace(self, **attributes: Any) -> Self:
        """A twin that shares its weights, and any object of the user's."""
        twin = object.__new__(type(self))
        vars(twin).update(vars(self), **attributes)
        return twin

    def with_own_generator(self) -> Self:
        """For whoever will seed it, so that its other users are left alone."""
        return self

    def check_state(self, is_given: bool) -> None:
        if self.has_memory and not is_given:
            raise InputError(f"{self.name} has memory: pass it a state, from initial_state()")
        if is_given and not self.has_memory:
            raise InputError(f"{self.name} has no memory and no initial_state(): pass it no state")

    def check_table(self, rules: Rules) -> None:  # noqa: B027
        """Refuse rules that it cannot play."""

    def check_rules(self, rules: Rules) -> None:
        """That, and say once for each rule set that it was trained on another."""
        self.check_table(rules)
        if self.rules is not None and rules != self.rules and rules not in self._rules_met:
            self._rules_met.append(rules)
            warn(
                f"{self.name} was trained on the rules {self.rules}; under {rules} it plays "
                "legally, but may be weaker"
            )

    def check_assumed_rules(self, rules: Rules) -> None:  # noqa: B027
        """For rules that the user did not choose. A stored network may not know its own."""

    def _next_seed(self) -> int | None:
        """For one call of `act`, if the agent takes its randomness from the game's row."""
        return None

    def __reduce_ex__(self, protocol: Any) -> Any:
        # There is no `__deepcopy__`: a user's wrapper would pass it on, and be lost in the copy.
        return self.origin.reduce(self) if self.origin else super().__reduce_ex__(protocol)

    def __repr__(self) -> str:
        return f"<agent {self.name}>"


def live_copy(game: Game) -> GameArray:
    games = copy_of_row(game)
    if game.is_over:
        raise InputError("the game is over, so there is no action to choose")
    return games
