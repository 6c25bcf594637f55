"""The Gymnasium environment: one learner against an opponent."""

from collections.abc import Iterable
from typing import Any, Literal, SupportsIndex, Unpack

import gymnasium
import numpy as np

from spite_env.encodings.observations import Observation
from spite_env.engine.actions import NUM_ACTIONS
from spite_env.errors import InputError
from spite_env.inputs.checks import check_choice
from spite_env.notation.actions import check_action
from spite_env.notation.positions import start_position
from spite_env.play.encoders import state_space
from spite_env.play.encoding import Encoding
from spite_env.play.game import Episode, Game, game_from_row
from spite_env.play.guard import exclusive
from spite_env.play.seeds import resolve_seed
from spite_env.play.single_agent import EnvOptions, Opponents, SingleAgentGames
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


class SpiteMaliceEnv(gymnasium.Env[Observation, SupportsIndex]):
    """One learner against an opponent: what `gym.make("SpiteMalice-v0")` makes.

    With the default encoding, an observation is 601 float32 values from 0 to 1, whose parts
    `OBSERVATION_SECTIONS` names, and an action is one of the 142 that `decode_action` explains.
    Each seat beyond the second adds to the observation. A win pays +1, a forfeit −1, and a loss
    −1 / (`players` − 1). A game is terminated by an empty payoff pile, a stalemate or a forfeit,
    and truncated at `max_actions`.

    `info["action_mask"]` holds the legal actions, as int8. It is never empty, so that samplers
    work: where the learner has no move left, it is all ones. On the last step, `info["outcome"]` is
    +1 for a win, −1 for a loss and 0 for a draw or a truncation. `info["illegal_action"]` is
    present if the learner forfeited.

    A seed is from 0 to 2⁶⁴ − 1. Integers may be Python's, or zero-dimensional arrays of NumPy or
    torch.

    Args:
        render_mode: `"ansi"`, `"human"` or `"rgb_array"`; see `render`.
        render_player: Show only what the player in this seat, or the `"learner"`, sees.

    Keyword Args:
        rules (RulesLike): A preset, with any switches, such as `"malice,payoff_size=10"`. The
            default is `"standard"`.
        encoding (EncodingLike): `"tensor"` (the default), `"relative"` or `"moves"`.
        opponent (Opponent): `"greedy"` (the default), `"random"`, a loaded agent, or a function or
            object of yours. One that has `seed(n)` is seeded by the first `reset`, and by each one
            that has a seed. Environments may share a loaded agent: each gets a generator of its own
            over the same network, and samples if the agent then does. An object of yours has only
            one generator, so give each environment a copy: one that another has seeded since is
            refused. It plays every other seat, unless you list one for each, in the order in which
            they move after the learner.
        seat (int | str): The learner's seat, from 0, or `"random"` (the default). The rules decide
            who starts.
        max_actions (int): Truncate after this many actions, all players' together: 2,000 by
            default, and at most 1,000,000. Gymnasium's `max_episode_steps` counts only the
            learner's steps.
        draw_reward (float): Paid for a draw: by default as much as a loss, and within ±1,000,000.
        progress_reward (float): Paid for each card by which the learner's payoff pile shrinks, and
            charged for each by which it grows: 0 by default, and within ±1,000,000.
        illegal_action (str): `"forfeit"` (the default) loses the game and warns once. `"raise"`
            raises and changes nothing, as a value outside the action space always does.

    Attributes:
        rules (Rules): The rules in force, known before `reset` too.
        state_space (Box): That of `state()`.

    Raises:
        InputError: For a bad value or an unknown keyword.

    Examples:
        >>> import gymnasium, spite_env
        >>> env = gymnasium.make("SpiteMalice-v0", rules="malice")
        >>> observation, info = env.reset(seed=0)
        >>> observation, reward, *_, info = env.step(info["action_mask"].argmax())
    """

    metadata = {"render_modes": RENDER_MODES, "render_fps": RENDER_FPS}  # noqa: RUF012
    """Gymnasium's description: the render modes."""

    def __init__(
        self,
        *,
        render_mode: str | None = None,
        render_player: int | Literal["learner"] | None = None,
        **options: Unpack[EnvOptions],
    ) -> None:
        self._batch = SingleAgentGames(1, options, record=True)
        self._guard = self._batch.games.guard
        self._viewer = Viewer(render_mode)
        self.rules = self._batch.games.rules
        viewers = [None, *range(self.rules.players), "learner"]
        self._render_player = check_choice("render_player", render_player, viewers)
        self._has_ended = False
        self.render_mode = render_mode
        self.observation_space = self.encoding.observation_space
        self.action_space = ActionSpace(self._batch.encoder.slots, [self.rules])
        self.state_space = state_space(self.rules)

    @property
    def encoding(self) -> Encoding:
        """What the learner is shown, and whose slots `step` takes."""
        return self._batch.encoder

    @property
    def game(self) -> Game:
        """A read-only `Game` that follows the environment. To play on, take its `copy()`."""
        self._batch.require_started()
        return game_from_row(self._batch.games, is_view=True)

    @property
    def seat(self) -> int:
        """The learner's seat in the current game."""
        self._batch.require_started()
        return self._batch.seat(0)

    def action_masks(self) -> np.ndarray:
        """Mark the legal actions, as sb3-contrib asks.

        Returns:
            `info["action_mask"]`, as bool.

        Raises:
            InputError: Before the first `reset`, and after an interrupted step until the next.
        """
        return self._batch.masks()[0]

    def state(self) -> np.ndarray:
        """Show the game with its hidden cards, for a critic.

        Returns:
            An array in `state_space`, from the learner's side. It starts with the tensor. With two
            players those are 888 and 601 float32 values.

        Raises:
            InputError: Before the first `reset`.
        """
        return self._batch.states()[0]

    def episode(self) -> Episode:
        """Give the game so far.

        Returns:
            What can be saved and replayed.

        Raises:
            InputError: Before the first `reset`.
        """
        return self._batch.episode(0)

    def set_opponent(self, opponent: Opponents) -> None:
        """Meet another opponent, from the next deal on.

        Args:
            opponent: Whatever the keyword `opponent` takes.

        Raises:
            InputError: If it is no agent.
        """
        self._batch.set_opponent(opponent)

    @exclusive
    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        """Start a game, and play the opponents' turns up to the learner's first.

        If they end the game, the next one is dealt. That is rare, unless the payoff piles are tiny:
        the learner then meets easier games than `evaluate` plays.

        Args:
            seed: Deals `Game(seed=seed)` first. Later games depend on it and their number, not on
                how earlier ones went. It also fixes the learner's seat and the opponent's
                randomness. None continues the sequence, and the first time takes fresh entropy.
            options: `{"position": position}` starts from a position, or the path of one. With
                `seat="random"`, the learner takes the side to move.

        Returns:
            The observation, and the info with its `"action_mask"`.

        Raises:
            InputError: For a bad seed or position, or if the opponent fails.
        """
        refuse_lossy_normaliser(self.observation_space)
        games = self._batch.games
        position = start_position(options, games.rules)
        seed = None if seed is None else resolve_seed(seed)
        super().reset(seed=seed)
        self._batch.compile_for_one()
        self._batch.reset(games.all_rows, [seed], position)
        self._viewer.start_game()
        observation, _, _, _, info = self._conclude()
        return observation, info

    def step(self, action: SupportsIndex) -> _Step:
        """Play an action. If that ends the learner's turn, the opponents' whole turns follow.

        A thread that only looks at the game waits for the step to end.

        Args:
            action: An index into the mask.

        Returns:
            The observation, the reward, terminated, truncated and the info.

        Raises:
            InputError: With nothing changed: for a value outside the action space, with
                `illegal_action="raise"` for an illegal one, without a game, or while another thread
                is stepping or resetting. If the opponent fails, the error names it, the game and
                the step. After that, or Ctrl-C in mid-step, it refuses until `reset`, though the
                game can still be looked at.
        """
        return self._guard.change(self._step, action)

    def _step(self, action: SupportsIndex) -> _Step:
        if self._has_ended:
            raise InputError("the game has ended: call reset() first")
        batch = self._batch
        batch.step(batch.games.all_rows, _AS_BATCH[check_action(action, batch.encoder.slots)])
        return self._conclude()

    def render(self) -> str | np.ndarray | None:  # type: ignore[override]
        """Show the table, as `render_mode` says.

        Suits are printed as letters where standard output cannot encode them.

        Returns:
            Text within 80 columns for `"ansi"`, and an 800 × 560 picture for `"rgb_array"`. For
            `"human"` it prints the new actions and the table, as each step does, and gives None.

        Raises:
            InputError: Before the first `reset`.
        """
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
