"""The PettingZoo AEC environment."""

from collections.abc import Iterator, Mapping
from typing import Any, Literal, Never

import numpy as np
from gymnasium.spaces import Dict, Discrete, Space
from pettingzoo import AECEnv

from spite_env.encodings.observations import pick
from spite_env.encodings.state import STATE
from spite_env.encodings.tensor import OBSERVATION_SIZE
from spite_env.engine.actions import NUM_ACTIONS
from spite_env.errors import InputError, brief
from spite_env.inputs.checks import check_choice, check_keywords
from spite_env.notation.actions import check_action
from spite_env.notation.positions import SEAT_NAMES, start_position
from spite_env.play.array import DEFAULT_MAX_ACTIONS, FLOAT32, INT8, GameArray
from spite_env.play.array_kernels import step_one
from spite_env.play.encoder_kernels import MOVER, observe_one
from spite_env.play.encoders import find_encoding, full_states, mask_space
from spite_env.play.encoding import Encoding, EncodingLike
from spite_env.play.game import Episode, Game, game_from_row, require_unfinished
from spite_env.play.guard import cut_short, exclusive
from spite_env.play.seeds import resolve_seed
from spite_env.render.viewer import RENDER_FPS, RENDER_MODES, Viewer
from spite_env.switches import RulesLike

_SEATS = {name: seat for seat, name in enumerate(SEAT_NAMES)}
_FIRST, _SECOND = SEAT_NAMES


class SpiteMaliceAEC(AECEnv):
    """Both players, as PettingZoo's `player_0` and `player_1`. One often moves many times in a row.

    Observation: `"observation"`, 601 float32 values of what that player may know, and
        `"action_mask"`, which is all zeros out of turn.
    Actions: `Discrete(142)`, as `decode_action` explains. An illegal one forfeits the game.
    Rewards: +1 for a win, and -1 to the loser on the winner's move; `draw_reward` to both for a
        draw; `progress_reward` for each card that leaves one's payoff pile.
    Ending: terminated by an empty payoff pile, a player with no action or a forfeit; truncated at
        `max_actions`. The player whose move it was stays selected, and each then steps None.
    Keywords: `rules="standard"`, `max_actions=2000`, `draw_reward=0`, `progress_reward=0`,
        `illegal_action="forfeit"` (or "raise"), `render_mode=None` and `render_player=None`.
        With `encoding="relative"` or `"moves"`, observations and actions are that encoding's.

    It makes the checks of PettingZoo's usual wrappers itself, since those would triple its cost.

    >>> env = SpiteMaliceAEC(rules="malice")
    >>> env.reset(seed=0)
    >>> for agent in env.agent_iter():
    ...     seen, reward, terminated, truncated, info = env.last()
    ...     env.step(None if terminated or truncated else seen["action_mask"].argmax())
    """

    metadata = {  # noqa: RUF012
        "name": "spite_malice_v0",
        "render_modes": RENDER_MODES,
        "render_fps": RENDER_FPS,
        "is_parallelizable": False,
    }

    def __init__(
        self,
        *,
        rules: RulesLike = "standard",
        render_mode: str | None = None,
        render_player: int | None = None,
        max_actions: int = DEFAULT_MAX_ACTIONS,
        draw_reward: float = 0.0,
        progress_reward: float = 0.0,
        illegal_action: Literal["forfeit", "raise"] = "forfeit",
        encoding: EncodingLike = "tensor",
        **unknown: Never,
    ) -> None:
        check_keywords(SpiteMaliceAEC, unknown)
        super().__init__()
        self._encoder = find_encoding(encoding)
        self._games = GameArray(
            1,
            rules=rules,
            max_actions=max_actions,
            draw_reward=draw_reward,
            progress_reward=progress_reward,
            illegal_action=illegal_action,
            record=True,
        )
        self._guard = self._games.guard
        self._viewer = Viewer(render_mode)
        self._render_player = check_choice("render_player", render_player, [None, 0, 1])
        self._was_reset = self._is_live = self._awaits_step = False
        self.render_mode = render_mode
        self.possible_agents = list(SEAT_NAMES)
        self.agents: list[str] = []
        self.action_spaces = {name: Discrete(self._encoder.slots) for name in SEAT_NAMES}
        self.observation_spaces = {
            name: Dict(
                observation=self.encoding.observation_space, action_mask=mask_space(self.encoding)
            )
            for name in SEAT_NAMES
        }
        self.state_space = STATE.space()

    @property
    def encoding(self) -> Encoding:
        return self._encoder

    def observation_space(self, agent: str) -> Space:
        return self.observation_spaces[_check_agent(agent)]

    def action_space(self, agent: str) -> Space:
        return self.action_spaces[_check_agent(agent)]

    @property
    def game(self) -> Game:
        """A view that follows the environment. To play on from it, take its `copy()`."""
        self._require_reset()
        return game_from_row(self._games, is_view=True)

    def episode(self) -> Episode:
        return self.game.episode()

    @exclusive
    def reset(self, seed: int | None = None, options: Mapping[str, Any] | None = None) -> None:
        games = self._games
        position = start_position(options, games.rules)
        require_unfinished(position, games.rules)
        if seed is not None or not self._was_reset:
            games.seed(games.all_rows, [resolve_seed(seed)])
        if position is None:
            games.deal(games.all_rows)
        else:
            games.lay_out(0, position)
        self._was_reset, self._is_live, self._awaits_step = True, True, False
        self._guard.needs_reset = False
        self.agents = list(SEAT_NAMES)
        self.agent_selection = SEAT_NAMES[games.records["game"]["to_move"].item()]
        self.rewards = dict.fromkeys(SEAT_NAMES, 0.0)
        self._cumulative_rewards = dict.fromkeys(SEAT_NAMES, 0.0)
        self.terminations = dict.fromkeys(SEAT_NAMES, False)
        self.truncations = dict.fromkeys(SEAT_NAMES, False)
        self.infos: dict[str, dict[str, Any]] = {name: {} for name in SEAT_NAMES}
        self._viewer.start_game()
        if self.render_mode == "human":
            self.render()

    def step(self, action: Any) -> None:
        self._guard.change(self._step, action)

    def _step(self, action: Any) -> None:
        self._awaits_step = False
        if self._guard.needs_reset:
            raise cut_short()
        if not self._is_live:
            return self._retire(action)
        games, encoder, mover = self._games, self._encoder, self.agent_selection
        action = choice = check_action(action, encoder.slots)
        if games.raises or encoder.has_own_slots:
            rows, slots = games.all_rows, encoder.list_slots(games, games.all_rows)
            action = encoder.checked_actions(games, rows, slots, np.array([choice])).item()
        first, second, terminated, truncated, forfeited, to_move = step_one(
            games.records, games.log, action
        )
        self.rewards = {_FIRST: first, _SECOND: second}
        owed = self._cumulative_rewards
        owed[mover] = 0.0
        owed[_FIRST] += first
        owed[_SECOND] += second
        self.agent_selection = SEAT_NAMES[to_move]
        if terminated or truncated:
            self._end(terminated, mover if forfeited else None, choice)
        if self.render_mode == "human":
            self.render()
        return None

    def observe(self, agent: str) -> dict[str, Any]:
        if not self._was_reset:
            raise self._no_game()
        seat = _SEATS[agent if agent is self.agent_selection else _check_agent(agent)]
        if self._encoder.has_own_slots:
            observations, masks, _ = self._encoder.show(self._games, self._games.all_rows, seat)
            return {"observation": pick(observations, 0), "action_mask": masks[0]}
        observation, mask = np.empty(OBSERVATION_SIZE, FLOAT32), np.empty(NUM_ACTIONS, INT8)
        if self._guard.is_changing:
            self._guard.wait()
        observe_one(self._games.records, seat, observation, mask)
        return {"observation": observation, "action_mask": mask}

    def state(self) -> np.ndarray:
        """The game with its hidden cards, from the side of the player to move."""
        self._require_reset()
        return full_states(self._games, MOVER)[0]

    def last(self, observe: bool = True) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        if not self.agents:
            raise self._no_game()
        agent = self.agent_selection
        return (
            self.observe(agent) if observe else None,
            self._cumulative_rewards[agent],
            self.terminations[agent],
            self.truncations[agent],
            self.infos[agent],
        )

    def agent_iter(self, max_iter: int = 2**63) -> Iterator[str]:  # type: ignore[override]
        self._require_reset()
        while self.agents and max_iter > 0:
            max_iter -= 1
            self._awaits_step = True
            yield self.agent_selection
            if self._awaits_step:
                raise InputError("call step() or reset() in each round of agent_iter()")

    def render(self) -> str | np.ndarray | None:
        return self._viewer.render(self.game, self._render_player)

    def close(self) -> None:
        """There is nothing to release, but PettingZoo's checks ask for the method."""

    def _end(self, terminated: bool, forfeiter: str | None, choice: int) -> None:
        self._is_live = False
        self.terminations = dict.fromkeys(SEAT_NAMES, terminated)
        self.truncations = dict.fromkeys(SEAT_NAMES, not terminated)
        if forfeiter is not None:
            self.infos = {name: {} for name in SEAT_NAMES} | {forfeiter: {"illegal_action": True}}
            advice = "Choose among observation['action_mask']."
            self._encoder.warn_of_forfeit(self._games, 0, choice, advice)

    def _retire(self, action: Any) -> None:
        if not self.agents:
            raise self._no_game()
        if action is not None:
            raise InputError(f"the game has ended, so the action must be None, not {brief(action)}")
        self._was_dead_step(None)

    def _require_reset(self) -> None:
        if not self._was_reset:
            raise self._no_game()

    def _no_game(self) -> InputError:
        state = "the game has ended" if self._was_reset else "no game has started"
        return InputError(f"{state}: call reset() first")


def _check_agent(agent: Any) -> str:
    is_plain = type(agent) is str and agent in _SEATS
    return agent if is_plain else check_choice("agent", agent, SEAT_NAMES)
