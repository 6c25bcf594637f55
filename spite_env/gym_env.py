"""The Gymnasium environment: one learner against an opponent."""

from collections.abc import Iterable
from typing import Any, Literal, Unpack

import gymnasium
import numpy as np

from spite_env.encodings.observations import Observation
from spite_env.encodings.state import STATE
from spite_env.engine.actions import NUM_ACTIONS
from spite_env.errors import InputError
from spite_env.inputs.checks import check_choice
from spite_env.notation.actions import check_action
from spite_env.notation.positions import start_position
from spite_env.play.adapters import Opponent
from spite_env.play.encoding import Encoding
from spite_env.play.game import Episode, Game, game_from_row
from spite_env.play.guard import exclusive
from spite_env.play.seeds import resolve_seed
from spite_env.play.single_agent import EnvOptions, SingleAgentGames
from spite_env.render.viewer import RENDER_FPS, RENDER_MODES, Viewer
from spite_env.sb3_callers import notes_on_saved_model, refuse_lossy_normaliser

_Step = tuple[Observation, float, bool, bool, dict[str, Any]]
_AS_BATCH = [np.array([action], np.int64) for action in range(NUM_ACTIONS)]


class ActionSpace(gymnasium.spaces.Discrete):
    """`Discrete`, with a note of the rules, which SB3 saves with a model as part of its spaces.

    Saved models name this class, so it must stay in this module.
    """

    is_normalised: bool | None = None  # Known once a model that has learned is saved.

    def __init__(self, slots: int, rules_met: Iterable[object]) -> None:
        super().__init__(slots)
        self.rules_met = [str(rules) for rules in rules_met]

    def __getstate__(self) -> dict[str, Any]:
        # A model keeps its first environment's space, wherever it goes on to learn.
        return vars(self) | notes_on_saved_model()


class SpiteMaliceEnv(gymnasium.Env[Observation, Any]):
    """One learner against an opponent: what `gym.make("SpiteMalice-v0")` makes.

    Observation: 601 float32 values from 0 to 1, of what the learner may know.
        `OBSERVATION_SECTIONS` names their parts, and `info["action_mask"]` marks the legal actions.
    Actions: `Discrete(142)`, as `decode_action` explains. A discard brings the opponent's whole
        reply with it. An illegal action forfeits the game.
    Rewards: +1 for a win, -1 for a loss, `draw_reward` for a draw, and `progress_reward` for each
        card that leaves the learner's payoff pile.
    Ending: terminated by an empty payoff pile, a player with no action or a forfeit; truncated at
        `max_actions` of both players. `info["outcome"]` is then +1, -1 or 0.
    Keywords: `rules="standard"`, `opponent="greedy"`, `seat="random"`, `max_actions=2000`,
        `draw_reward=-1`, `progress_reward=0`, `illegal_action="forfeit"` (or "raise"),
        `render_mode=None` and `render_player=None`.
        With `encoding="relative"` or `"moves"`, observations and actions are that encoding's.

    >>> env = gymnasium.make("SpiteMalice-v0", rules="malice")
    >>> observation, info = env.reset(seed=0)
    >>> observation, reward, terminated, truncated, info = env.step(info["action_mask"].argmax())
    """

    metadata = {"render_modes": RENDER_MODES, "render_fps": RENDER_FPS}  # noqa: RUF012

    def __init__(
        self,
        *,
        render_mode: str | None = None,
        render_player: Literal[0, 1, "learner"] | None = None,
        **options: Unpack[EnvOptions],
    ) -> None:
        self._batch = SingleAgentGames(1, options, record=True)
        self._guard = self._batch.games.guard
        self._viewer = Viewer(render_mode)
        self._render_player = check_choice("render_player", render_player, [None, 0, 1, "learner"])
        self._has_ended = False
        self.rules = self._batch.games.rules
        self.render_mode = render_mode
        self.observation_space = self.encoding.observation_space
        self.action_space = ActionSpace(self._batch.encoder.slots, [self.rules])
        self.state_space = STATE.space()

    @property
    def encoding(self) -> Encoding:
        return self._batch.encoder

    @property
    def game(self) -> Game:
        """A view that follows the environment. To play on from it, take its `copy()`."""
        self._batch.require_started()
        return game_from_row(self._batch.games, is_view=True)

    @property
    def seat(self) -> int:
        """The learner's seat in the current game."""
        self._batch.require_started()
        return self._batch.seat(0)

    def action_masks(self) -> np.ndarray:
        return self._batch.masks()[0]

    def state(self) -> np.ndarray:
        """The game with its hidden cards, from the learner's side."""
        return self._batch.states()[0]

    def episode(self) -> Episode:
        return self._batch.episode(0)

    def set_opponent(self, opponent: Opponent) -> None:
        """Meet another opponent from the next deal on."""
        self._batch.set_opponent(opponent)

    @exclusive
    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        refuse_lossy_normaliser(self.observation_space)
        games = self._batch.games
        position = start_position(options, games.rules)
        seed = None if seed is None else resolve_seed(seed)
        super().reset(seed=seed)
        self._batch.reset(games.all_rows, [seed], position)
        self._viewer.start_game()
        observation, _, _, _, info = self._conclude()
        return observation, info

    def step(self, action: Any) -> _Step:
        return self._guard.change(self._step, action)

    def _step(self, action: Any) -> _Step:
        if self._has_ended:
            raise InputError("the game has ended: call reset() first")
        batch = self._batch
        batch.step(batch.games.all_rows, _AS_BATCH[check_action(action, batch.encoder.slots)])
        return self._conclude()

    def render(self) -> Any:
        player: Any = self.seat if self._render_player == "learner" else self._render_player
        return self._viewer.render(self.game, player)

    def _conclude(self) -> _Step:
        observation, mask, reward, terminated, truncated = self._batch.time_step_of_one()
        info: dict[str, Any] = {"action_mask": mask}
        self._has_ended = terminated or truncated
        if self._has_ended:
            info["outcome"] = self._batch.outcomes().item()
            if self._batch.forfeits().item():
                info["illegal_action"] = True
        if self.render_mode == "human":
            self.render()
        return observation, reward, terminated, truncated, info
