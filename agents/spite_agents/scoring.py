"""An agent that is given a score for every action, and chooses among the legal ones."""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np

from spite_agents.explanation import Explanation
from spite_agents.ppo.features import check_observations
from spite_env.engine.actions import NUM_ACTIONS
from spite_env.errors import InputError
from spite_env.game import Game
from spite_env.opponent import live_copy
from spite_env.rules import Rules
from spite_env.seeds import resolve_seed


class ScoringAgent(ABC):
    name: str
    rules: Rules | None
    scores_are_logits = True

    def __init__(self, *, sample: bool, seed: int | None) -> None:
        self.sample = sample
        self.seed(seed)

    @abstractmethod
    def score(self, observations: np.ndarray) -> tuple[np.ndarray, np.ndarray | None]:
        """Unmasked scores [N, 142], and values [N] if it has any apart from those."""

    def seed(self, seed: int | None) -> None:
        self._generator = np.random.default_rng(resolve_seed(seed))

    def act(self, game: Game) -> int:
        return int(self.act_batch(*_question(game))[0])

    def act_batch(self, observations: Any, masks: Any) -> np.ndarray:
        observations, masks = check_observations(observations), np.asarray(masks, np.bool_)
        if masks.shape != (len(observations), NUM_ACTIONS):
            raise InputError(
                f"expected masks of shape {(len(observations), NUM_ACTIONS)}, not {masks.shape}"
            )
        legal = self.score(observations)[0][masks]
        if not np.isfinite(legal).all():
            raise InputError(f"{self.name} gives NaN or infinite scores")
        if self.sample and self.scores_are_logits:
            legal = legal + self._generator.gumbel(size=len(legal))
        scores = np.full(masks.shape, -np.inf, np.float32)
        scores[masks] = legal
        return scores.argmax(1)

    def explain(self, game: Game) -> Explanation:
        observations, masks = _question(game)
        all_scores, values = self.score(observations)
        scores = all_scores[masks].astype(np.float64)
        value = scores.max() if values is None else values[0]
        if self.scores_are_logits:
            scores = np.exp(scores - np.logaddexp.reduce(scores))
        return Explanation(
            scores=dict(zip(np.flatnonzero(masks).tolist(), scores.tolist(), strict=True)),
            value=float(value),
            are_probabilities=self.scores_are_logits,
            unit="reward",
        )

    def __repr__(self) -> str:
        return f"<agent {self.name}>"


def _question(game: Game) -> tuple[np.ndarray, np.ndarray]:
    games = live_copy(game)
    return games.observe(games.all_rows), games.masks(games.all_rows)
