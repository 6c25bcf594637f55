"""More seats, numbered cards, jokers and passes, as text and as pictures."""

import io
import random
import re

import numpy as np
import pytest
from PIL import Image, ImageColor

import spite_env
from env.support import lively_action
from laid_tables import game_with_passes, laid
from spite_env import Game
from spite_env.render import animate, narration
from spite_env.render.faces import NUMBER_COLOURS, ORANGE, card_image
from spite_env.render.viewer import picture_of

SIX = "skipbo,players=6,payoff_size=20"


def pixels_like(picture, colour):
    return int((np.abs(picture.astype(int) - ImageColor.getrgb(colour)).max(axis=-1) < 16).sum())


def test_a_player_sees_the_others_in_their_order_of_play_and_no_hand_of_theirs():
    seats = ("9", "1 2", "", "W 3"), ("10", "7 W"), ("11", "12", "6")
    lines = laid("skipbo,players=3", *seats, builds=["1 W"]).render(1).splitlines()
    assert lines[:8] == [
        "player_2",
        "  payoff     11  (1 left)      hand  ??",
        "  discards   6 | - | - | -",
        "player_0",
        "  payoff     9  (1 left)       hand  ?? ??",
        "  discards   - | W 3 | - | -",
        "",
        "  stack 0    1 W                               needs a 3",
    ]
    assert lines[13:16] == ["player_1", "  payoff     10  (1 left)", "  hand       7 W"]


@pytest.mark.parametrize("rules", [SIX, "skipbo,bonus_kings=true,forced_aces=true,king_as_ace=no"])
def test_numbered_text_fits_80_columns_and_names_no_court_card(rules):
    game, rng, texts = Game(rules, 0), random.Random(0), set()
    for step in range(120):
        texts |= {game.render(), *map(game.describe, range(step % 6, 142, 6))}
        game.step(lively_action(game, rng))
    text = "\n".join(texts)
    assert max(map(len, text.splitlines())) <= 80
    assert "holds no wild" in text and not re.search("Ace|Jack|Queen|King|[♣♦♥♠]", text)


def test_a_turn_may_end_without_a_discard_or_follow_the_same_seats():
    episode = game_with_passes()
    turns = list(narration.turns(episode, range(4)))
    assert [[step.number for step in turn] for turn in turns] == [[0], [1, 2], [3]]
    assert [turn[-1].passed() for turn in turns] == [[0], [2, 0], [2, 0]]
    assert narration.last_turns(episode, 2) == range(1, 4)
    assert narration.whole_turns(episode, range(2, 3)) == range(1, 3)


def test_the_human_mode_tells_who_is_passed_over(capsys):
    episode = game_with_passes()
    env = spite_env.env(rules=episode.rules, render_mode="human")
    env.reset(options={"position": episode.position})
    env.step(episode.actions[0])
    assert "from the hand\nplayer_0 has no action, and is passed over\n" in capsys.readouterr().out


def test_numbers_have_their_colours_and_a_wild_shows_what_it_stands_for():
    colours = [*(colour for colour in NUMBER_COLOURS for _ in range(4)), ORANGE]
    for card, colour in zip([*map(str, range(1, 13)), "W"], colours, strict=True):
        assert pixels_like(np.array(card_image(card).convert("RGB")), colour) > 1200
    picture = picture_of(laid("skipbo", ("9", "1"), ("9", "1"), builds=["1 W"]))
    inside = np.s_[6:-6, 6:-6]
    assert (
        picture[226:294, 225:275][inside] == np.array(card_image("W", 2))[inside][..., :3]
    ).all()
    assert len({card_image(*face).tobytes() for face in [("W",), ("W", 2), ("XX",), ("KS",)]}) == 4


@pytest.mark.parametrize(("players", "height"), [(2, 560), (3, 736), (6, 1264)])
def test_every_seat_has_its_row_in_the_picture(players, height):
    rules, plain = f"skipbo,players={players},payoff_size=20", [("9", "1")] * players
    before, rows = picture_of(laid(rules, *plain)), []
    for seat in range(players):
        other = laid(rules, *plain[:seat], ("9", "5"), *plain[seat + 1 :])
        changed = (picture_of(other) != before).any(axis=(1, 2)).nonzero()[0]
        rows += [changed[0], changed[-1]]
        viewer = (seat + 1) % players
        assert (picture_of(other, viewer) == picture_of(laid(rules, *plain), viewer)).all()
    assert before.shape == (height, 800, 3) and rows == sorted(rows)


def test_a_gif_keeps_the_colour_of_a_card_that_its_first_and_last_tables_lack():
    game = laid("skipbo", ("9 3 W 1", "9"), ("9", "9"))
    for _ in range(3):
        game.step(spite_env.encode_action("build", 0, 0))
    with Image.open(io.BytesIO(animate(game.episode(), 0, None))) as gif:
        gif.seek(1)
        assert pixels_like(np.array(gif.convert("RGB")), ORANGE) > 1200
