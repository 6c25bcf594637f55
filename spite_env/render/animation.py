"""A game as an animated GIF."""

import io

import numpy as np

from spite_env.errors import InputError
from spite_env.notation.cards import card_in_words
from spite_env.notation.lines import seat_labels
from spite_env.notation.positions import SEAT_NAMES
from spite_env.notation.sentences import pass_sentence, sentence
from spite_env.play.game import Episode, move_of, passed_over
from spite_env.render import narration
from spite_env.render.viewer import picture_of

MAX_FRAMES = 1000  # The encoder holds them all, at up to a megabyte each.
FRAME_MS, LAST_FRAME_MS, COLOURS = 900, 3000, 64


def animate(episode: Episode, player: int | None, last: int | None) -> bytes:
    """Each frame shows the table after an action, with the step that `replay --step` gives it."""
    from PIL import Image

    from spite_env.render.picture import sample_of_faces

    first = narration.last_turns(episode, last).start
    if len(episode.actions) - first >= MAX_FRAMES:
        raise InputError(f"a GIF holds up to {MAX_FRAMES:,} frames; shorten it with --last N")
    game = episode.game(first)
    labels = seat_labels(episode.players)
    start = picture_of(game, player, None, labels, first)
    end = picture_of(episode.game(), player, None, labels, len(episode.actions))
    # With one palette for all, a frame stores only what has changed.
    samples = np.vstack([start, end, sample_of_faces(episode.rules)])
    palette = Image.fromarray(samples).quantize(COLOURS, Image.Quantize.FASTOCTREE)

    def frame(picture: np.ndarray) -> Image.Image:
        return Image.fromarray(picture).quantize(palette=palette, dither=Image.Dither.NONE)

    frames = [frame(start)]
    for step, action in enumerate(episode.actions[first:], first + 1):
        move, shown = move_of(game, action), list(labels)
        game.step(action)
        for seat in passed_over(move, game):
            shown[seat] = pass_sentence(SEAT_NAMES[seat])
        caption = sentence(move, show=card_in_words)
        frames.append(frame(picture_of(game, player, caption, shown, step)))
    frames.append(frame(end))
    durations = [FRAME_MS] * (len(frames) - 1) + [LAST_FRAME_MS]
    gif = io.BytesIO()
    frames[0].save(gif, "GIF", save_all=True, append_images=frames[1:], duration=durations, loop=0)
    return gif.getvalue()
