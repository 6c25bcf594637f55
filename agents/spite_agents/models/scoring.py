"""The one class that turns a score for every action into a choice among the legal ones."""

import copy
from abc import abstractmethod
from typing import Any, Self

import numpy as np

from spite_env import Game, InputError, Rules
from spite_env.encodings import Observation, parts_of
from spite_env.inputs import check_flag
from spite_env.play import (
    NO_STATE,
    SEED_RANGE,
    BatchAgent,
    Encoder,
    EncodingLike,
    Explanation,
    GameArray,
    check_observations,
    find_encoding,
    first_twins,
    live_copy,
    resolve_seed,
)


class ScoringAgent(BatchAgent):
    """Scores are logits, or else values of actions, which cannot be sampled from."""

    encoding: Encoder
    can_explain = True
    fits_any_table = False  # As far as is known: a user's module may not say what it was made for.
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
        self.name, self.rules, self.encoding = name, rules, find_encoding(encoding)
        self.can_sample, self.samples = scores_are_logits, check_flag("sample", sample)
        self._generator, self._rules_met = np.random.default_rng(resolve_seed(seed)), []
        self._note_encoding()
        if sample and not scores_are_logits:
            raise cannot_sample([name])

    @abstractmethod
    def score(self, observations: Observation, masks: np.ndarray) -> tuple[Any, ...]:
        """Scores [N, slots], which need not be masked, and values [N] or else None.

        With memory it also takes the states, and gives the new ones.
        """

    def seed(self, seed: int | None) -> None:
        self._generator = np.random.default_rng(resolve_seed(seed) % SEED_RANGE)

    def check_table(self, rules: Rules) -> None:
        if (seats := self.encoding.players) != rules.players and not self.fits_any_table:
            raise InputError(
                f"{self.name} reads the observations of {seats} players, and cannot play {rules}, "
                f"which has {rules.players}. Give it rules with players={seats}, or train a model "
                "on these, with encoding.for_rules(rules) for a network that you make. planner and "
                "champion play at every table"
            )

    def with_own_generator(self) -> Self:
        return self.replace(_generator=copy.deepcopy(self._generator))

    def initial_state(self) -> Any:
        return super().initial_state() if self.first_state is None else self.first_state.copy()

    def act(self, game: Game, state: Any = None) -> Any:
        """A network's state is an array, so None is no state."""
        return super().act(game, NO_STATE if state is None else state)

    def play_on(self, games: GameArray, rows: np.ndarray) -> None:
        if self.samples or self.is_stateless:  # The order of its draws decides a seed's games.
            return self.play_turns(games, rows)
        self.check_rules(games.rules)
        with self._running():
            return self._play_once(games, rows)

    def act_batch(self, observations: Any, masks: Any, states: Any = None) -> Any:  # type: ignore[override]
        observations = check_observations(self.encoding, observations, self.fits_any_table)
        masks = np.asarray(masks, np.bool_)
        shape = len(parts_of(observations)[0]), self.encoding.slots
        if masks.shape != shape:
            raise InputError(f"expected masks of shape {shape}, not {masks.shape}")
        scores, chosen, _, *new_states = self._masked_scores(observations, masks, states)
        if self.samples:
            scores[masks] += self._generator.gumbel(size=np.count_nonzero(masks))
            chosen = scores.argmax(1)
        return (chosen, *new_states) if new_states else chosen

    def explain(self, game: Game, state: Any = None) -> Explanation:
        games = live_copy(game)
        self.check_rules(games.rules)
        encoder = self.encoding.for_rules(games.rules)
        encoded = encoder.show(games, games.all_rows)
        observations = check_observations(encoder, encoded.observations)
        masks, states = encoded.masks.view(np.bool_), None if state is None else [state]
        with self._running():
            all_scores, _, values, *_ = self._masked_scores(observations, masks, states)
        scores = all_scores[masks].astype(np.float64)
        if self.can_sample:
            value = None if values is None else float(values[0])
            scores = np.exp(scores - np.logaddexp.reduce(scores))
        else:
            value = float(scores.max())
        by_action = dict(zip(encoded.legal_actions()[masks].tolist(), scores.tolist(), strict=True))
        # Where twin moves share a slot, the others are worth as much, and are never played.
        for action, twin in first_twins(game).items():
            by_action.setdefault(action, 0.0 if self.can_sample else by_action[twin])
        return Explanation(
            scores=by_action,
            value=value,
            are_probabilities=self.can_sample,
            unit="reward",
        )

    def _masked_scores(self, observations: Observation, masks: np.ndarray, states: Any) -> Any:
        """They, the best slot of each row, and whatever else `score` gives."""
        scores, *others = self.score(observations, masks, *self._checked_states(states, len(masks)))
        if scores.shape != masks.shape:
            raise InputError(f"{self.name} gives scores of shape {scores.shape}, not {masks.shape}")
        scores = np.where(masks, scores, -np.inf)
        best = scores.argmax(1)  # Or the first NaN.
        # A network may rule an action out with minus infinity, as long as another is left.
        if masks[~np.isfinite(scores[np.arange(len(scores)), best])].any():
            raise InputError(f"{self.name} gives NaN or infinite scores")
        return scores, best, *others

    def remember_from(self, first_state: np.ndarray) -> None:
        self.first_state, self.has_memory = first_state, True

    def _checked_states(self, states: Any, count: int) -> list[np.ndarray]:
        self.check_state(states is not None)
        if self.first_state is None:
            return []
        states, shape = np.array(states, np.float32), (count, *self.first_state.shape)
        if states.shape != shape:
            raise InputError(f"expected states of shape {shape}, not {states.shape}")
        return [states]


def cannot_sample(names: list[str]) -> InputError:
    agents = " or ".join(dict.fromkeys(names))
    return InputError(f"sample would have no effect on {agents}: only a policy can sample")
