"""Episodes: the little that reproduces a game exactly, and the file that holds it."""

import json
import zlib
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from spite_env.errors import InputError, brief
from spite_env.inputs.checks import check_integer, check_keys, is_sequence
from spite_env.inputs.files import PathLike, read_json, write_json
from spite_env.inputs.limits import MAX_ACTIONS, MAX_SEED
from spite_env.inputs.numerals import as_whole_number
from spite_env.inputs.versions import ENVIRONMENT, check_version
from spite_env.play.game import Game
from spite_env.play.rows import GameRows
from spite_env.render.text import printable
from spite_env.switches import Rules
from spite_env.table.actions import check_action
from spite_env.table.positions import SEAT_NAMES, Position, parse_position

FORMAT_VERSION = 1
_REQUIRED = ["version", "rules", "seed", "actions"]
_OPTIONAL = ["environment", "players", "position", "final_crc32"]


@dataclass(frozen=True, kw_only=True, repr=False)
class Episode:
    """A game as its rules, its seed, its actions and, unless it was dealt, its start position."""

    rules: Rules
    seed: int
    actions: tuple[int, ...] = ()
    position: Position | None = None
    players: tuple[str, str] = SEAT_NAMES

    def __post_init__(self) -> None:
        rules = Rules.parse(self.rules)
        checked = {
            "rules": rules,
            "seed": check_integer("seed", as_whole_number(self.seed), 0, MAX_SEED),
            "actions": _check_actions(self.actions),
            "position": None if self.position is None else parse_position(self.position, rules),
            "players": _check_players(self.players),
        }
        for name, value in checked.items():
            object.__setattr__(self, name, value)

    def game(self, step: int | None = None) -> Game:
        """The game after that many actions, or after all of them."""
        step = len(self.actions) if step is None else step
        step = check_integer("step", step, 0, len(self.actions))
        if self.position is None:
            game = Game(self.rules, self.seed)
        else:
            game = Game.from_position(self.position, self.rules, self.seed)
        for index, action in enumerate(self.actions[:step]):
            try:
                game.step(action)
            except InputError as error:
                raise InputError(f"step {index}: {error}") from None
        return game

    def save(self, path: PathLike) -> None:
        write_json(path, episode_content(self))

    @classmethod
    def load(cls, path: PathLike) -> "Episode":
        """Read a file and check each action. A damaged one raises, with the step and the reason."""
        content = read_json(path)
        try:
            return cls._from_json(content)
        except InputError as error:
            raise InputError(f"{path}: {error}") from None

    @classmethod
    def _from_json(cls, content: Any) -> "Episode":
        if not isinstance(content, Mapping):
            raise InputError(f"an episode must be a JSON object, not {brief(content)}")
        check_version("episode", content.get("version", 1), FORMAT_VERSION)
        for key in _REQUIRED:
            if key not in content:
                raise InputError(f"not an episode: it lacks {key!r}")
        check_keys("the episode", content, _REQUIRED + _OPTIONAL)
        if content.get("environment", ENVIRONMENT) != ENVIRONMENT:
            raise InputError(f"it is for {brief(content['environment'])}, not {ENVIRONMENT}")
        episode = cls(
            rules=content["rules"],
            seed=content["seed"],
            actions=content["actions"],
            position=content.get("position"),
            players=content.get("players") or SEAT_NAMES,
        )
        reached = episode._final_crc32()
        if as_whole_number(content.get("final_crc32", reached)) != reached:
            raise InputError(
                f"step {len(episode.actions)}: the game does not end in the position that was "
                "saved; if you edited the file on purpose, delete its final_crc32"
            )
        return episode

    def __repr__(self) -> str:
        players, actions = printable(" against ".join(self.players)), len(self.actions)
        return f"<Episode of {players}: rules='{self.rules}' seed={self.seed}, {actions} actions>"

    def _repr_html_(self) -> str:
        from spite_env.render.page.document import episode_page, in_notebook

        return in_notebook(episode_page(self))

    def _final_crc32(self) -> int:
        """Catches the damage that leaves every action legal, such as a lost last one."""
        return zlib.crc32(json.dumps(self.game().position(), sort_keys=True).encode())


class History(Episode):
    """The episode of a game that an agent is handed: the true actions, without the true deal."""

    def game(self, step: int | None = None) -> Game:
        raise InputError(
            "an agent is not told the deal, so the episode of its game cannot be played again or "
            "saved. Read its actions, or keep each game.view(player) as it comes; an agent with "
            "sees_hidden_cards = True is handed the true game"
        )


def episode_content(episode: Episode) -> dict[str, Any]:
    """What its file holds."""
    return {
        "version": FORMAT_VERSION,
        "environment": ENVIRONMENT,
        "players": episode.players,
        "rules": episode.rules.to_dict(),
        "seed": episode.seed,
        "position": episode.position,
        "actions": episode.actions,
        "final_crc32": episode._final_crc32(),
    }


def episode_of(games: GameRows, row: int, players: tuple[str, str] = SEAT_NAMES) -> Episode:
    with games.guard.lock:
        actions, seed = games.actions(row), int(games.records["seed"][row])
        position = games.starts.get(row)
    if actions is None:
        raise InputError("this batch does not keep its actions; make it with record=True")
    return (History if games.hides_deal else Episode)(
        rules=games.rules,
        seed=seed,
        actions=tuple(actions),
        position=position,
        players=players,
    )


def _check_actions(actions: Any) -> tuple[int, ...]:
    actions = actions.tolist() if hasattr(actions, "tolist") else actions
    if not is_sequence(actions) or len(actions) > MAX_ACTIONS:
        raise InputError(f"actions must be a list of up to {MAX_ACTIONS:,}, not {brief(actions)}")
    checked: list[int] = []
    try:
        for action in actions:
            checked.append(check_action(as_whole_number(action)))
    except InputError as error:
        raise InputError(f"step {len(checked)}: {error}") from None
    return tuple(checked)


def _check_players(players: Any) -> tuple[str, str]:
    is_pair = is_sequence(players) and len(players) == 2
    if not is_pair or not all(isinstance(name, str) for name in players):
        raise InputError(f"players must be two names, not {brief(players)}")
    return players[0], players[1]
