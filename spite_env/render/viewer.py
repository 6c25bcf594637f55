"""The render modes that the environments share."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from spite_env.errors import warn
from spite_env.inputs.checks import check_choice
from spite_env.notation.positions import SEAT_NAMES
from spite_env.notation.sentences import pass_sentence, sentence
from spite_env.play.game import Game, move_of, passed_over, position_for, status_line

RENDER_MODES = ["human", "ansi", "rgb_array"]
RENDER_FPS = 2


def picture_of(
    game: Game,
    player: int | None = None,
    caption: str | None = None,
    labels: Sequence[str] = SEAT_NAMES,
    step: int | None = None,
) -> np.ndarray:
    from spite_env.render.picture import draw_table  # Pillow loads only when a picture is wanted.

    position = position_for(game, player)
    return draw_table(position, game.rules, caption or status_line(game), labels, step)


class Viewer:
    def __init__(self, mode: Any) -> None:
        self.mode: str | None = check_choice("render_mode", mode, [None, *RENDER_MODES])
        self._narrated: Game | None = None

    def start_game(self) -> None:
        self._narrated = None

    def render(self, game: Game, player: int | None) -> str | np.ndarray | None:
        if self.mode == "ansi":
            return game.render(player)
        if self.mode == "rgb_array":
            return picture_of(game, player)
        if self.mode == "human":
            print(*self._new_sentences(game), "", game.render(player), "", sep="\n")
        else:
            warn("there is nothing to render: pass render_mode='ansi'")
        return None

    def _new_sentences(self, game: Game) -> list[str]:
        episode = game.episode()
        if self._narrated is None:
            self._narrated = episode.game(0)
        sentences = []
        for action in episode.actions[len(self._narrated.episode().actions) :]:
            move = move_of(self._narrated, action)
            self._narrated.step(action)
            passed = (SEAT_NAMES[seat] for seat in passed_over(move, self._narrated))
            sentences += [sentence(move), *map(pass_sentence, passed)]
        return sentences
