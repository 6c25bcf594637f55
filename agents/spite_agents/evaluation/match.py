"""An agent and its opponents on a numbered run of deals, in chunks that can be played anywhere."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from spite_agents.evaluation.habits import MAX_CHUNK, Chunk, joined, tallied
from spite_agents.evaluation.memory import StateTracker
from spite_agents.evaluation.results import Evaluation
from spite_agents.user_code.code import own_line
from spite_agents.user_code.fingerprints import fingerprint
from spite_env import Episode, Game, InputError, Reply, Rules, text
from spite_env.engine import AGENT, EVALUATION
from spite_env.inputs import MAX_ACTIONS, MAX_SEED, check_integer
from spite_env.play import (
    DEFAULT_MAX_ACTIONS,
    Agent,
    AgentError,
    GameArray,
    WaitingAgent,
    as_one_opponent,
    derive_seed,
    derive_seeds,
    episode_of,
    live_copy,
    members_of,
    names_by_seat,
    play_out,
    resolve_seed,
)

MAX_GAMES = 10_000_000


def default_games(agents: Iterable[Agent], games_a_deal: int) -> int:
    fewest = min(each.default_games for each in agents)
    return fewest + -fewest % games_a_deal


class AgentFailure(AgentError):
    """An agent's error in game number `row`, with the `episode` that led up to it."""

    episode: Episode

    @classmethod
    def of(cls, error: AgentError, game: int, episode: Episode) -> "AgentFailure":
        problem, cause = error.problem, error.__cause__
        if cause is not None and not isinstance(cause, InputError):
            problem += own_line(cause)
        failure = cls(
            episode.players[episode.game().to_move], game, error.step, problem, error.note
        )
        failure.episode = episode
        return failure


@dataclass(frozen=True, kw_only=True)
class Match:
    player: Agent
    opponent: Agent  # For all the other seats. It may be a `Lineup`.
    rules: Rules
    games: Any  # None for the default.
    seed: int
    max_actions: int = DEFAULT_MAX_ACTIONS
    stream: int = EVALUATION  # Training has its own, so that it never sees the deals of a report.
    repeats_deals: bool = True  # Once from each seat.
    fingerprints: tuple[str, str] = field(init=False)

    def __post_init__(self) -> None:
        if self.games is None:
            object.__setattr__(self, "games", default_games(self.agents, self.games_a_deal))
        limits = {
            "games": (self.games_a_deal, MAX_GAMES),
            "seed": (0, MAX_SEED),
            "max_actions": (1, MAX_ACTIONS),
        }
        for name, (low, high) in limits.items():
            object.__setattr__(self, name, check_integer(name, getattr(self, name), low, high))
        if self.games % self.games_a_deal:
            seats = self.games_a_deal
            rule = "even" if seats == 2 else f"a multiple of {seats}"
            raise InputError(
                f"games must be {rule}, as each deal is played once from each seat: try "
                f"{min(self.games + -self.games % seats, MAX_GAMES - MAX_GAMES % seats)}"
            )
        for agent in self.agents:
            agent.check_table(self.rules)
        object.__setattr__(self, "fingerprints", tuple(map(fingerprint, self.agents)))

    @property
    def games_a_deal(self) -> int:
        return self.rules.players if self.repeats_deals else 1

    @property
    def agents(self) -> tuple[Agent, Agent]:
        return self.player, self.opponent

    @property
    def members(self) -> tuple[Agent, ...]:
        """The agent, and then whoever holds each other seat."""
        return self.player, *members_of(self.opponent, self.rules)

    @property
    def waits(self) -> bool:
        return any(isinstance(each, WaitingAgent) for each in self.members)

    @property
    def is_stateless(self) -> bool:
        return self.player.is_stateless and self.opponent.is_stateless

    @property
    def is_sequential(self) -> bool:
        return self.player.is_sequential or self.opponent.is_sequential

    def chunks(self) -> list[range]:
        """Runs of game numbers. The agents alone decide them, never the threads or workers."""
        size = min(self.player.chunk, self.opponent.chunk, MAX_CHUNK)
        size += -size % self.rules.players
        return [range(self.games)[first : first + size] for first in range(0, self.games, size)]

    def compile(self) -> None:
        """Ctrl-C can stop the compiler only in the main thread, so do its slowest work there."""
        games = GameArray(1, rules=self.rules)
        for agent in self.agents:
            agent.play_turns(games, games.all_rows[:0])

    def play(self, chunk: range, on_end: Callable[[], object] = lambda: None) -> Chunk:
        games = self.deal(chunk)
        play_to_the_end(games, self.player, self.opponent, chunk.start, on_end)
        return tallied(games.records, games.log, games.replies)

    def deal(self, chunk: range, copies: int = 1) -> GameArray:
        """The chunk's games, or several copies of them end to end. It seeds the agents too."""
        numbers = np.tile(np.arange(chunk.start, chunk.stop), copies)
        games = GameArray(len(numbers), rules=self.rules, max_actions=self.max_actions, record=True)
        # Not the deal's own, or two agents that roll dice would roll alike in all its games.
        noise = derive_seed(derive_seed(self.seed, AGENT), self.stream)
        games.start(
            derive_seeds(self.seed, self.stream, numbers // self.games_a_deal),
            seats=numbers % self.rules.players,
            agent_seeds=derive_seeds(noise, AGENT, numbers),
        )
        for side, agent in enumerate(self.agents):
            if not agent.is_stateless:
                agent.seed(derive_seed(noise, self.stream, chunk.start + side))
        return games

    def result(self, chunks: list[Chunk]) -> Evaluation:
        members, played = self.members[1:], joined(chunks)
        return Evaluation(
            agent=self.player.name,
            opponent=self.opponent.name,
            opponents=tuple(each.name for each in members),
            _opponents_sample=tuple(each.samples for each in members),
            rules=self.rules,
            seed=self.seed,
            max_actions=self.max_actions,
            fingerprints=self.fingerprints,
            samples=(self.player.samples, self.opponent.samples),
            records=played.records,
            _actions=played.actions,
            prompt_version=text.VERSION if played.replies else None,
            _replies=played.replies,
        )


def seed_for_game(agent: Agent, game_seed: int, seat: int = 0) -> None:
    """So that the game's seed decides the agent's moves too."""
    agent.seed(derive_seed(game_seed, AGENT, seat))


def play_one_game(agents: Sequence[Agent], rules: Rules, seed: int | None) -> Episode:
    """The deal of `Game(rules, seed)`, with an agent for each seat."""
    games = GameArray(1, rules=rules, record=True).start([seed := resolve_seed(seed)])
    for seat, agent in enumerate(agents):
        seed_for_game(agent, seed, seat)
    play_to_the_end(games, agents[0], as_one_opponent(agents[1:], rules))
    return episode_of(games, 0, tuple(agent.name for agent in agents))


def play_turn(
    game: Game,
    player: Agent,
    names: tuple[str, ...],
    memory: dict[int, Any],
    replies: list[Reply] | None = None,
) -> list[int]:
    """The actions with which the agent would play out the turn. The game stays as it is.

    `memory` starts empty, and carries the agent's state from turn to turn. What a language model
    writes is added to `replies`, whose last tells whether it then forfeits.
    """
    games = live_copy(game)
    games.memories[0], games.replies[0] = memory, list(replies or ())
    try:
        if player.has_memory and not memory:  # The game may have been resumed.
            memory[game.to_move] = StateTracker(player).state_at(game)
        actions = player.ask(games, DEFAULT_MAX_ACTIONS)
    except AgentError as error:
        raise AgentFailure.of(error, 0, episode_of(games, 0, names)) from error.__cause__
    if replies is not None:
        replies[:] = games.replies[0]
    return actions


def play_to_the_end(
    games: GameArray,
    player: Agent,
    opponent: Agent,
    first_number: int = 0,
    on_end: Callable[[], object] = lambda: None,
) -> None:
    try:
        play_out(games, player, opponent, on_end)
    except AgentError as error:
        episode = seated_episode(games, error.row, player.name, opponent)
        raise AgentFailure.of(error, first_number + error.row, episode) from error.__cause__


def seated_episode(games: GameArray, row: int, agent: str, opponent: Agent) -> Episode:
    others = [each.name for each in members_of(opponent, games.rules)]
    return episode_of(games, row, names_by_seat(agent, others, int(games.records["seat"][row])))
