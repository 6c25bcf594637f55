"""The one interface through which anything plays, and the base of the compiled agents."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any

import numpy as np

from spite_env.engine.generator import AGENT
from spite_env.errors import InputError, warn
from spite_env.jit.threads import for_chunks, raise_if_stopped
from spite_env.play.game import Game, copy_of_row
from spite_env.play.rows import GameRows
from spite_env.play.seeds import derive_seed, resolve_seed
from spite_env.play.turns import MAX_LINE, greedy_turns, random_turns
from spite_env.switches import Rules


class Agent(ABC):
    """Environments and evaluation know agents only as this."""

    name: str
    # How many games make a piece of work that is worth a call, yet ends in a fraction of a second.
    chunk = 512
    # Whether its play depends on nothing but the rows, so that any thread may take any of them.
    is_stateless = False
    # A user's object that `seed` reaches, and that other environments may be seeding too.
    seeded_object: object = None
    # Whether it is handed a `Game`, and so may ask for the episode.
    needs_history = False
    # Whether it may keep a plan in itself, and so must meet one game at a time.
    is_sequential = False
    # Whether the `Game` that it is handed is the true one.
    sees_hidden_cards = False
    # Whether it keeps a state for each game and seat, in `GameRows.memories`.
    has_memory = False
    initial_state: Callable[[], Any]  # Only with memory, since users test for it.

    @abstractmethod
    def play_turns(self, games: GameRows, rows: np.ndarray) -> None:
        """Play each of these live rows until its turn passes or its game ends."""

    @abstractmethod
    def seed(self, seed: int) -> None: ...

    def act(self, game: Game) -> int:
        """An action for the player to move."""
        if self.has_memory:
            raise InputError(f"{self.name} has memory: call act(game, state), from initial_state()")
        return self.ask(live_copy(game), 1)[0]

    def act_with_state(self, game: Game, state: Any) -> tuple[int, Any]:
        lone = live_copy(game)
        lone.memories[0] = states = {game.to_move: state}
        return self.ask(lone, 1)[0], states[game.to_move]

    def ask(self, lone: GameRows, limit: int, agent_seed: int | None = None) -> list[int]:
        """The actions, up to `limit` of them, with which it plays on the turn of a `live_copy`."""
        first = lone.allow(limit, agent_seed=agent_seed)
        self.play_turns(lone, lone.all_rows)
        return lone.log[0, first : lone.records["length"].item()].tolist()

    def __repr__(self) -> str:
        return f"<agent {self.name}>"


class RulesWatch:
    """Says once for each rule set that an agent was trained on another."""

    def __init__(self, trained_on: object) -> None:
        self._trained_on = trained_on if isinstance(trained_on, Rules) else None
        self._met = [self._trained_on]

    def check(self, name: str, rules: Rules) -> None:
        if self._trained_on is not None and rules not in self._met:
            self._met.append(rules)
            warn(
                f"{name} was trained on the rules {self._trained_on}; under {rules} it plays "
                "legally, but may be weaker"
            )


class CompiledAgent(Agent):
    """An agent that runs inside the engine's loop; see `turns`.

    In an environment its randomness comes from each row's seed, and in `act` from its own.
    """

    is_stateless = True

    def __init__(self, seed: int | None = None) -> None:
        self.seed(seed)

    @abstractmethod
    def play_rows(self, games: GameRows, rows: np.ndarray, line: np.ndarray) -> None:
        """Call the compiled loop. Several threads may be in here at once."""

    def play_turns(self, games: GameRows, rows: np.ndarray) -> None:
        if len(rows) == 1:
            return self.play_rows(games, rows, np.empty(MAX_LINE, np.int64))
        return for_chunks(
            lambda part: self.play_rows(games, rows[part], np.empty(MAX_LINE, np.int64)),
            len(rows),
            self.chunk,
            games.threads,
        )

    def seed(self, seed: int | None) -> None:
        self._seed, self._decisions = resolve_seed(seed), 0

    def act(self, game: Game) -> int:
        games, self._decisions = live_copy(game), self._decisions + 1
        return self.ask(games, 1, derive_seed(self._seed, AGENT, self._decisions - 1))[0]


class Greedy(CompiledAgent):
    name, chunk = "greedy", 4096

    def play_rows(self, games: GameRows, rows: np.ndarray, line: np.ndarray) -> None:
        greedy_turns(games.records, games.log, rows, 0, line)


class Random(CompiledAgent):
    name, chunk = "random", 4096

    def play_rows(self, games: GameRows, rows: np.ndarray, line: np.ndarray) -> None:
        random_turns(games.records, games.log, rows, 0, line)


BOTS: dict[str, type[CompiledAgent]] = {"greedy": Greedy, "random": Random}


def live_copy(game: Game) -> GameRows:
    games = copy_of_row(game)
    if game.is_over:
        raise InputError("the game is over, so there is no action to choose")
    return games


def play_out(games: GameRows, learner: Agent, opponent: Agent) -> None:
    """Play every row to its end, with the first agent in each row's `seat`."""
    is_stateless = learner.is_stateless and opponent.is_stateless
    if learner.is_sequential or opponent.is_sequential:
        for row in games.all_rows[:, None]:
            _take_turns(games, row, learner, opponent)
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


def _take_turns(games: GameRows, rows: np.ndarray, learner: Agent, opponent: Agent) -> None:
    if len(opening := games.rows_to_move(rows, learner=True)):
        learner.play_turns(games, opening)
    is_learner = False
    while len(rows := games.rows_to_move(rows, learner=is_learner)):
        raise_if_stopped()
        games.make_room()
        (learner if is_learner else opponent).play_turns(games, rows)
        is_learner = not is_learner
