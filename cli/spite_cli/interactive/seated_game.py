"""A game in which a person holds one seat, and agents the others."""

import dataclasses
from collections import defaultdict
from collections.abc import Sequence
from typing import Any, TypeVar

from spite_agents.analysis.judge import Judge
from spite_agents.built_in import is_built_in
from spite_agents.evaluation.match import play_turn, seed_for_game
from spite_agents.loading import AgentLike, load_players
from spite_cli.terminal.screen import agent_flags
from spite_env import Episode, Game, InputError, Reply, Rules
from spite_env.play import Agent, names_by_seat

PERSON = "you"
T = TypeVar("T")


class SeatedGame:
    def __init__(
        self, game: Game, opponents: Sequence[Agent], seat: int, replies: Sequence[Reply] = ()
    ) -> None:
        """The opponents are in their order of play after the person. `replies` came before."""
        self.game, self.opponents, self.seat = game, opponents, seat
        self.names = names_by_seat(PERSON, [each.name for each in opponents], seat)
        self.has_resigned = False
        self._replies = list(replies)
        self._memories: dict[int, dict[int, Any]] = defaultdict(dict)  # By seat.

    @property
    def is_over(self) -> bool:
        is_forfeit = any(reply.forfeits for reply in self._replies)
        return self.game.is_over or is_forfeit or self.has_resigned

    @property
    def is_persons_turn(self) -> bool:
        return not self.is_over and self.game.to_move == self.seat

    def opponents_turn(self) -> list[int]:
        """The actions with which the agent to move plays out its turn. The game stays as it is."""
        game = self.game
        if not self._memories:  # Here, so that only the thread that asks the agents touches them.
            for index, each in enumerate(self.opponents):
                seed_for_game(each, game.seed, index)
        opponent = self.opponents[(game.to_move - self.seat) % game.rules.players - 1]
        return play_turn(game, opponent, self.names, self._memories[game.to_move], self._replies)

    def episode(self) -> Episode:
        episode = self.game.episode()  # Ctrl-C may have come between a reply and its moves.
        replies = (reply for reply in self._replies if reply.step <= len(episode.actions))
        resigned = self.seat if self.has_resigned else None
        return dataclasses.replace(
            episode, players=self.names, replies=tuple(replies), resigned=resigned
        )

    def opponent_flags(self) -> list[str]:
        """For the command that resumes it, which loads only built-in agents by itself."""
        names = [each.name for each in self.opponents]
        if all(map(is_built_in, names)):
            return []
        return agent_flags(*one_or_each(names), flag="--opponent")


def persons_seat(episode: Episode) -> int | None:
    return episode.players.index(PERSON) if PERSON in episode.players else None


def one_or_each(opponents: list[T]) -> list[T]:
    """As `--opponent` is given: once if one holds all the other seats."""
    return opponents[:1] if len(set(opponents)) == 1 else opponents


def load_judge(spec: AgentLike, rules: Rules) -> Judge:
    (agent,), _ = load_players([spec], rules)
    if agent.sees_hidden_cards:
        raise InputError(f"the hints of {agent.name} would give them away: name another --judge")
    return Judge(agent, rules)
