"""The PettingZoo AEC environment."""

from collections.abc import Iterator, Mapping
from typing import Any, Literal, Never, SupportsIndex

import numpy as np
from gymnasium.spaces import Dict, Discrete, Space
from pettingzoo import AECEnv

from spite_env.encodings.observations import Observation, pick
from spite_env.engine.actions import NUM_ACTIONS
from spite_env.errors import InputError, brief
from spite_env.inputs.checks import check_choice, check_keywords
from spite_env.notation.actions import check_action
from spite_env.notation.positions import SEAT_NAMES, start_position
from spite_env.play.array import DEFAULT_MAX_ACTIONS, FLOAT32, INT8, GameArray
from spite_env.play.array_kernels import step_one, step_one_of_many
from spite_env.play.encoder_kernels import MOVER, observe_one
from spite_env.play.encoders import find_encoding, full_states, mask_space, state_space
from spite_env.play.encoding import Encoding, EncodingLike
from spite_env.play.game import Episode, Game, game_from_row, require_unfinished
from spite_env.play.guard import cut_short, exclusive
from spite_env.play.seeds import resolve_seed
from spite_env.render.viewer import RENDER_FPS, RENDER_MODES, Viewer
from spite_env.switches import Rules, RulesLike, with_players

_SEATS = {name: seat for seat, name in enumerate(SEAT_NAMES)}
_FIRST, _SECOND, *_ = SEAT_NAMES


class SpiteMaliceAEC(AECEnv):
    """Every player, through PettingZoo's AEC interface: what `spite_env.env()` makes.

    The agents are `player_0`, `player_1` and so on, and one often moves many times in a row. A win
    pays +1, and on that move the others share −1. A game is terminated by an empty payoff pile, a
    stalemate or a forfeit, and truncated at `max_actions`.

    When a game ends, the agent that is selected is the one whose move it was: the winner, the
    player who was stuck or who forfeited, or after a truncation the one who would have moved next.
    Each `step(None)` removes an agent and selects another, until `agents` is empty.

    It makes the checks of PettingZoo's usual wrappers itself, since those would triple its cost.

    Args:
        rules: A preset, with any switches, such as `"skipbo,players=4"`.
        render_mode: `"ansi"`, `"human"` or `"rgb_array"`; see `render`.
        render_player: Show only what the player in this seat sees.
        max_actions: Truncate after this many actions, all players' together. At most 1,000,000.
        draw_reward: Paid to every player for a draw.
        progress_reward: Paid for each card by which a player's payoff pile shrinks, and charged for
            each by which it grows.
        illegal_action: `"forfeit"` ends the game with −1 for that player, while the others share
            +1. It sets `"illegal_action"` in that player's info, and warns once.
            `"raise"` raises and changes nothing.
        encoding: `"tensor"`, `"relative"` or `"moves"`, for the observations and the actions.
        num_players: Another way to give the switch `players`, as in PettingZoo's card games.

    Raises:
        InputError: For a bad value or an unknown keyword.

    Examples:
        >>> import spite_env
        >>> env = spite_env.env(rules="malice")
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
    """PettingZoo's description: the name and the render modes."""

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
        num_players: int | None = None,
        **unknown: Never,
    ) -> None:
        check_keywords(SpiteMaliceAEC, unknown)
        super().__init__()
        rules = Rules.parse(rules) if num_players is None else with_players(rules, num_players)
        self._encoder, self._names = (
            find_encoding(encoding).for_rules(rules),
            SEAT_NAMES[: rules.players],
        )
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
        self._render_player = check_choice(
            "render_player", render_player, [None, *range(rules.players)]
        )
        self._was_reset = self._is_live = self._awaits_step = False
        self.render_mode = render_mode
        self.possible_agents = list(self._names)
        self.agents: list[str] = []
        self.action_spaces = {name: Discrete(self._encoder.slots) for name in self._names}
        self.observation_spaces = {
            name: Dict(
                observation=self.encoding.observation_space, action_mask=mask_space(self.encoding)
            )
            for name in self._names
        }
        self.state_space = state_space(rules)

    @property
    def encoding(self) -> Encoding:
        """What the players are shown, and whose slots `step` takes."""
        return self._encoder

    def observation_space(self, agent: str) -> Space:
        """Give the space of a player's observations.

        Args:
            agent: One of `possible_agents`.

        Returns:
            A `Dict` of `"observation"` and `"action_mask"`.

        Raises:
            InputError: If there is no such player.
        """
        return self.observation_spaces[self._check_agent(agent)]

    def action_space(self, agent: str) -> Space:
        """Give the space of a player's actions.

        Args:
            agent: One of `possible_agents`.

        Returns:
            A `Discrete` of the encoding's slots: for the tensor, the 142 actions.

        Raises:
            InputError: If there is no such player.
        """
        return self.action_spaces[self._check_agent(agent)]

    @property
    def game(self) -> Game:
        """A read-only `Game` that follows the environment. To play on, take its `copy()`."""
        self._require_reset()
        return game_from_row(self._games, is_view=True)

    def episode(self) -> Episode:
        """Give the game so far.

        Returns:
            What can be saved and replayed.

        Raises:
            InputError: Before the first `reset`.
        """
        return self.game.episode()

    @exclusive
    def reset(self, seed: int | None = None, options: Mapping[str, object] | None = None) -> None:
        """Start a game.

        Args:
            seed: Deals `Game(seed=seed)`, and decides the later games. None continues the sequence,
                and the first time takes fresh entropy.
            options: `{"position": position}` starts from a position, or the path of one.

        Raises:
            InputError: For a bad seed, or a position that is bad or already over.
        """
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
        self.agents = list(self._names)
        self.agent_selection = SEAT_NAMES[games.records["game"]["to_move"].item()]
        self.rewards = dict.fromkeys(self._names, 0.0)
        self._cumulative_rewards = dict.fromkeys(self._names, 0.0)
        self.terminations = dict.fromkeys(self._names, False)
        self.truncations = dict.fromkeys(self._names, False)
        self.infos: dict[str, dict[str, Any]] = {name: {} for name in self._names}
        self._viewer.start_game()
        if self.render_mode == "human":
            self.render()

    def step(self, action: SupportsIndex | None) -> None:
        """Play for the selected agent.

        Args:
            action: An index into its mask, or None once the game has ended.

        Raises:
            InputError: For a value outside the action space, and with `illegal_action="raise"` for
                an illegal one. Also without a game, while another thread is stepping, and after an
                interrupted step until `reset`.
        """
        self._guard.change(self._step, action)

    def _step(self, action: object) -> None:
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
        owed = self._cumulative_rewards
        owed[mover] = 0.0
        if len(owed) == 2:  # Without arrays or loops, the step takes half the time.
            first, second, terminated, truncated, forfeited, to_move = step_one(
                games.records, games.log, action
            )
            self.rewards = {_FIRST: first, _SECOND: second}
            owed[_FIRST] += first
            owed[_SECOND] += second
        else:
            paid = np.empty(len(owed))
            terminated, truncated, forfeited, to_move = step_one_of_many(
                games.records, games.log, action, paid
            )
            self.rewards = dict(zip(self._names, paid.tolist(), strict=True))
            self._accumulate_rewards()
        self.agent_selection = SEAT_NAMES[to_move]
        if terminated or truncated:
            self._end(terminated, mover if forfeited else None, choice)
        if self.render_mode == "human":
            self.render()
        return None

    def observe(self, agent: str) -> dict[str, Observation]:
        """Show what a player knows.

        Args:
            agent: One of `possible_agents`.

        Returns:
            `"observation"`, and `"action_mask"` as int8, which is all zeros out of turn and after
            the end.

        Raises:
            InputError: If there is no such player, or before the first `reset`.
        """
        if not self._was_reset:
            raise self._no_game()
        seat = _SEATS[agent if agent is self.agent_selection else self._check_agent(agent)]
        if self._encoder.has_own_slots:
            observations, masks, _ = self._encoder.show(self._games, self._games.all_rows, seat)
            return {"observation": pick(observations, 0), "action_mask": masks[0]}
        observation, mask = np.empty(self._games.tensor_size, FLOAT32), np.empty(NUM_ACTIONS, INT8)
        if self._guard.is_changing:
            self._guard.wait()
        observe_one(self._games.records, seat, observation, mask)
        return {"observation": observation, "action_mask": mask}

    def state(self) -> np.ndarray:
        """Show the game with its hidden cards, for a critic.

        Returns:
            An array in `state_space`, from the side of the player to move. It starts with the
            tensor. With two players those are 888 and 601 float32 values.

        Raises:
            InputError: Before the first `reset`.
        """
        self._require_reset()
        return full_states(self._games, MOVER)[0]

    def last(
        self, observe: bool = True
    ) -> tuple[dict[str, Observation] | None, float, bool, bool, dict[str, Any]]:
        """Tell the selected agent where it stands.

        Args:
            observe: If false, the observation is None.

        Returns:
            Its observation, its reward since it last moved, terminated, truncated, and its info.

        Raises:
            InputError: If no agent is left, or before the first `reset`.
        """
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
        """Go through the agents as they are selected, until all have left the game.

        Args:
            max_iter: Stop after this many.

        Yields:
            The selected agent's name.

        Raises:
            InputError: Before the first `reset`, or if a round has neither `step` nor `reset`.
        """
        self._require_reset()
        while self.agents and max_iter > 0:
            max_iter -= 1
            self._awaits_step = True
            yield self.agent_selection
            if self._awaits_step:
                raise InputError("call step() or reset() in each round of agent_iter()")

    def render(self) -> str | np.ndarray | None:
        """Show the table, as `render_mode` says.

        Returns:
            Text within 80 columns for `"ansi"`, and an 800 × 560 picture for `"rgb_array"`. For
            `"human"` it prints the new actions and the table, as each step does, and gives None.

        Raises:
            InputError: Before the first `reset`.
        """
        return self._viewer.render(self.game, self._render_player)

    def close(self) -> None:
        """There is nothing to release, but PettingZoo's checks ask for the method."""

    def _end(self, terminated: bool, forfeiter: str | None, choice: int) -> None:
        self._is_live = False
        self.terminations = dict.fromkeys(self._names, terminated)
        self.truncations = dict.fromkeys(self._names, not terminated)
        if forfeiter is not None:
            self.infos = {name: {} for name in self._names} | {forfeiter: {"illegal_action": True}}
            advice = "Choose among observation['action_mask']."
            self._encoder.warn_of_forfeit(self._games, 0, choice, advice)

    def _retire(self, action: object) -> None:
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

    def _check_agent(self, agent: Any) -> str:
        is_plain = type(agent) is str and agent in self._names
        return agent if is_plain else check_choice("agent", agent, self._names)
