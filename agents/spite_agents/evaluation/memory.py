"""Brings an agent with memory up to date with a game that is being replayed or resumed."""

import copy
import dataclasses
from typing import Any

from spite_env import Game
from spite_env.play import Agent


class StateTracker:
    """Asks the agent at each earlier decision of a seat, once, and keeps only its state."""

    def __init__(self, agent: Agent) -> None:
        self.agent = agent
        self._reached: dict[int, tuple[Game, Any]] = {}  # By seat.

    def state_at(self, game: Game) -> Any:
        """The state that the agent would have here, as the player to move."""
        seat, episode = game.to_move, game.episode()
        past, state = self._reached.pop(seat, (None, None))
        steps = 0 if past is None else len(past.episode().actions)
        so_far = dataclasses.replace(episode, actions=episode.actions[:steps])
        if past is None or past.episode() != so_far:
            past, state, steps = episode.game(0), self.agent.initial_state(), 0
        for action in episode.actions[steps:]:
            if past.to_move == seat:
                _, state = self.agent.act(past, state)
            past.step(action)
        self._reached[seat] = past, state
        return copy.deepcopy(state)
