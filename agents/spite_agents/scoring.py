"""The one class that turns a score for every action into a choice among the legal ones."""

import copy
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, Self

import numpy as np

from spite_agents.explanation import Explanation
from spite_env.encodings.encoding import (
    EncodingLike,
    Observation,
    check_observations,
    find_encoding,
    parts_of,
)
from spite_env.errors import InputError
from spite_env.inputs.checks import check_flag
from spite_env.play.agent import RulesWatch, live_copy
from spite_env.play.encoders import Sight, find_encoder
from spite_env.play.game import Game, first_twins
from spite_env.play.seeds import resolve_seed
from spite_env.switches import Rules


class ScoringAgent(ABC):
    """Scores are logits, or else values of actions, which cannot be sampled from."""

    first_state: np.ndarray | None = None  # With memory: what it is as a game begins.

    def __init__(
        self,
        *,
        name: str,
        rules: Rules | None = None,
        encoding: EncodingLike = "tensor",
        scores_are_logits: bool = True,
        sample: bool = False,
        seed: int | None = None,
    ) -> None:
        self.name, self.rules, self.scores_are_logits = name, rules, scores_are_logits
        self.encoding = find_encoding(encoding)
        self.sample = check_flag("sample", sample)
        self._rules_watch = RulesWatch(rules)
        self.seed(seed)
        if sample and not scores_are_logits:
            raise cannot_sample([name])

    @abstractmethod
    def score(self, observations: Observation, masks: np.ndarray) -> tuple[Any, ...]:
        """Scores [N, slots], which need not be masked, and values [N] or else None.

        With memory it also takes the states, and gives the new ones.
        """

    def seed(self, seed: int | None) -> None:
        self._generator = np.random.default_rng(resolve_seed(seed))

    def check_assumed_rules(self, rules: Rules) -> None:  # noqa: B027
        """For a table whose rules the user did not choose. A stored network may have a doubt."""

    def with_own_generator(self) -> Self:
        """The same network, so that whoever seeds this agent leaves its other users alone."""
        twin = object.__new__(type(self))
        vars(twin).update(vars(self), _generator=copy.deepcopy(self._generator))
        return twin

    @property
    def initial_state(self) -> Callable[[], np.ndarray]:
        """Only an agent with memory has this, since callers test for it."""
        if self.first_state is None:
            raise AttributeError(f"{self.name} has no memory")
        return self.first_state.copy

    def act(self, game: Game, state: Any = None) -> Any:
        """An action among the 142. With memory it takes a state, and gives the new one too."""
        sight = self._show(game)
        answer = self.act_batch(sight.observations, sight.masks, None if state is None else [state])
        slots, *states = [answer] if state is None else answer
        action = int(sight.legal_actions()[0, slots[0]])
        return (action, states[0][0]) if states else action

    def act_batch(self, observations: Any, masks: Any, states: Any = None) -> Any:
        observations = check_observations(self.encoding, observations)
        masks = np.asarray(masks, np.bool_)
        shape = len(parts_of(observations)[0]), find_encoder(self.encoding).slots
        if masks.shape != shape:
            raise InputError(f"expected masks of shape {shape}, not {masks.shape}")
        scores, _, *new_states = self._masked_scores(observations, masks, states)
        if self.sample and self.scores_are_logits:
            scores[masks] += self._generator.gumbel(size=np.count_nonzero(masks))
        return (scores.argmax(1), *new_states) if new_states else scores.argmax(1)

    def explain(self, game: Game, state: Any = None) -> Explanation:
        sight, states = self._show(game), None if state is None else [state]
        observations = check_observations(self.encoding, sight.observations)
        masks = sight.masks.view(np.bool_)
        all_scores, values, *_ = self._masked_scores(observations, masks, states)
        scores = all_scores[masks].astype(np.float64)
        if self.scores_are_logits:
            value = None if values is None else float(values[0])
            scores = np.exp(scores - np.logaddexp.reduce(scores))
        else:
            value = float(scores.max())
        by_action = dict(zip(sight.legal_actions()[masks].tolist(), scores.tolist(), strict=True))
        # Where twin moves share a slot, the others are worth as much, and are never played.
        for action, twin in first_twins(game).items():
            by_action.setdefault(action, 0.0 if self.scores_are_logits else by_action[twin])
        return Explanation(
            scores=by_action,
            value=value,
            are_probabilities=self.scores_are_logits,
            unit="reward",
        )

    def __repr__(self) -> str:
        return f"<agent {self.name}>"

    def _masked_scores(self, observations: Observation, masks: np.ndarray, states: Any) -> Any:
        scores, *others = self.score(observations, masks, *self._checked_states(states, len(masks)))
        if scores.shape != masks.shape:
            raise InputError(f"{self.name} gives scores of shape {scores.shape}, not {masks.shape}")
        scores = np.where(masks, scores, -np.inf)
        # A network may rule an action out with minus infinity, as long as another is left.
        if (~np.isfinite(scores.max(1, initial=-np.inf)) & masks.any(1)).any():
            raise InputError(f"{self.name} gives NaN or infinite scores")
        return scores, *others

    def _checked_states(self, states: Any, count: int) -> list[np.ndarray]:
        if (states is None) != (self.first_state is None):
            needs = "memory: pass it a state, from" if states is None else "no memory, and so no"
            raise InputError(f"{self.name} has {needs} initial_state()")
        if self.first_state is None:
            return []
        states, shape = np.array(states, np.float32), (count, *self.first_state.shape)
        if states.shape != shape:
            raise InputError(f"expected states of shape {shape}, not {states.shape}")
        return [states]

    def _show(self, game: Game) -> Sight:
        games = live_copy(game)
        self._rules_watch.check(self.name, games.rules)
        return find_encoder(self.encoding).show(games, games.all_rows)


def cannot_sample(names: list[str]) -> InputError:
    agents = " or ".join(dict.fromkeys(names))
    return InputError(f"sample would have no effect on {agents}: only a policy can sample")
