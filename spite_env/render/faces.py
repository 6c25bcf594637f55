"""Cards as pictures. Suits are drawn as shapes, so that no font need have them."""

import functools
import math
from typing import Any

from PIL import Image, ImageDraw, ImageFont

from spite_env.notation.cards import JOKER, WILD, card_suit

CARD_WIDTH, CARD_HEIGHT, SMOOTHING = 50, 68, 3
BACK, PAPER, INK, RED = "#2f4f8f", "#fbfaf5", "#1b1b1b", "#c62828"
NUMBER_COLOURS = "#1565c0", "#23843a", RED  # Of 1 to 4, 5 to 8, and 9 to 12.
ORANGE, PURPLE, BELL = "#ffb020", "#6a3ab2", "#e6b52e"
_WIDTH, _HEIGHT = CARD_WIDTH * SMOOTHING, CARD_HEIGHT * SMOOTHING


@functools.cache
def font(size: int) -> Any:
    return ImageFont.load_default(size)


@functools.cache
def card_image(card: str | None, counts_as: int | None = None) -> Image.Image:
    """None is the back of a card. A numbered wild shows the number that it `counts_as`."""
    image = Image.new("RGBA", (_WIDTH, _HEIGHT))
    draw = ImageDraw.Draw(image)
    draw.rounded_rectangle((0, 0, _WIDTH - 1, _HEIGHT - 1), 18, PAPER, "#666666", SMOOTHING)
    if card is None:
        draw.rounded_rectangle((12, 12, _WIDTH - 13, _HEIGHT - 13), 10, BACK)
    elif suit := card_suit(card):
        colour = RED if suit in "DH" else INK
        draw.text((14, 32), card[0].replace("T", "10"), colour, font(50), "lm", stroke_width=1)
        _draw_suit(draw, suit, _WIDTH - 32, 32, 18, colour)
        _draw_suit(draw, suit, _WIDTH / 2, _HEIGHT * 0.62, 42, colour)
    elif card == JOKER:
        _draw_joker(draw)
    elif card == WILD:
        _draw_numbered(draw, "WILD", counts_as, ORANGE, INK)
    else:
        _draw_numbered(draw, card, int(card), NUMBER_COLOURS[(int(card) - 1) // 4], PAPER)
    return image.resize((CARD_WIDTH, CARD_HEIGHT), Image.Resampling.LANCZOS)


def _draw_numbered(draw: Any, corner: str, number: int | None, ground: str, ink: str) -> None:
    """The corner is what shows in a fanned pile."""
    x, y = _WIDTH / 2, _HEIGHT * 0.62
    draw.rounded_rectangle((8, 8, _WIDTH - 9, _HEIGHT - 9), 12, ground)
    draw.text((16, 33), corner, ink, font(44 if corner.isalpha() else 48), "lm", stroke_width=1)
    if number is None:
        turns = [(tip * math.pi / 5, 22 if tip % 2 else 54) for tip in range(10)]
        draw.polygon([(x + r * math.sin(turn), y - r * math.cos(turn)) for turn, r in turns], ink)
    else:
        draw.text((x, y), str(number), ink, font(104), "mm", stroke_width=2)


def _draw_joker(draw: Any) -> None:
    """A jester's cap."""
    draw.text((_WIDTH / 2, 32), "JOKER", PURPLE, font(41), "mm", stroke_width=1)
    tips = (24, 108), (75, 76), (126, 108)
    draw.polygon([(44, 160), tips[0], (60, 126), tips[1], (90, 126), tips[2], (106, 160)], PURPLE)
    draw.rounded_rectangle((40, 158, 110, 174), 6, BELL)
    for x, y in tips:
        draw.ellipse((x - 10, y - 10, x + 10, y + 10), BELL)


def _draw_suit(draw: Any, suit: str, x: float, y: float, size: float, colour: str) -> None:
    def polygon(*points: tuple[float, float]) -> None:
        draw.polygon([(x + dx * size, y + dy * size) for dx, dy in points], colour)

    def discs(radius: float, *centres: tuple[float, float]) -> None:
        for dx, dy in centres:
            corners = [(dx - radius, dy - radius), (dx + radius, dy + radius)]
            draw.ellipse([(x + a * size, y + b * size) for a, b in corners], colour)

    if suit == "D":
        polygon((0, -1), (0.75, 0), (0, 1), (-0.75, 0))
    elif suit == "H":
        discs(0.48, (-0.45, -0.42), (0.45, -0.42))
        polygon((-0.85, -0.15), (0, -0.4), (0.85, -0.15), (0, 1))
    else:
        polygon((0, -0.1), (0.3, 1), (-0.3, 1))
        discs(0.43, (-0.47, 0.22), (0.47, 0.22))
        if suit == "S":
            polygon((-0.8, -0.05), (0, -1), (0.8, -0.05), (0, 0.3))
        else:
            discs(0.43, (0, -0.52))
            discs(0.25, (0, 0))
