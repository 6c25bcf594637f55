"""The table as a picture. Suits are drawn as shapes, so that no font need have them."""

import functools
from collections.abc import Sequence
from typing import Any

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from spite_env.notation.cards import RANK_LETTERS
from spite_env.notation.positions import Position
from spite_env.switches import Rules

WIDTH, HEIGHT = 800, 560  # Multiples of 16, as video encoders prefer.
CARD_WIDTH, CARD_HEIGHT, GAP = 50, 68, 8
PITCH = CARD_WIDTH + GAP
FAN, FANNED = 19, 4  # How far apart, and how many, of a pile's cards show.
SMOOTHING = 3
FELT, SLOT, BACK, PAPER = "#1d5c3f", "#174a33", "#2f4f8f", "#fbfaf5"
INK, RED, LABEL, GOLD = "#1b1b1b", "#c62828", "#cfe5d8", "#ffd866"


def draw_table(
    position: Position, rules: Rules, caption: str, labels: Sequence[str], step: int | None
) -> np.ndarray:
    """An RGB array. The position may have hidden cards, as None."""
    image = Image.new("RGB", (WIDTH, HEIGHT), FELT)
    for seat, top in enumerate((12, 340)):
        colour = GOLD if position["to_move"] == seat else LABEL
        _write(image, 25, top + 8, _shortened(labels[seat], 18, WIDTH - 150), colour, 18, "lm")
        _draw_player(image, top + 44, position["players"][seat], rules)
    if step is not None:
        _write(image, WIDTH - 25, 20, f"step {step}", PAPER, 18, "rm")
    _draw_middle(image, 226, position, rules)
    ImageDraw.Draw(image).rectangle((0, HEIGHT - 36, WIDTH, HEIGHT), SLOT)
    _write(image, WIDTH // 2, HEIGHT - 18, caption, PAPER, 16)
    return np.array(image)


def _draw_player(image: Image.Image, top: int, player: dict[str, Any], rules: Rules) -> None:
    seen = player["payoff"][len(player["payoff"]) - player["payoff_seen"] :]
    _draw_pile(image, 35, top, f"payoff {len(player['payoff'])}", seen)
    for index, pile in enumerate(player["discards"]):
        more = f" +{len(pile) - FANNED}" if len(pile) > FANNED else ""
        _draw_pile(image, 135 + index * (PITCH + 10), top, f"pile {index}{more}", pile)
    for index in range(5):
        label = "hand" if index == 2 else ""
        _draw_pile(image, 425 + index * PITCH, top, label, player["hand"][index : index + 1])
    if rules.bonus_kings:
        _draw_pile(image, 733, top, f"bonus {len(player['bonus'])}", player["bonus"])


def _draw_middle(image: Image.Image, top: int, position: Position, rules: Rules) -> None:
    for index, stack in enumerate(position["builds"][: rules.build_stacks]):
        left = 225 + index * 90
        _draw_pile(image, left, top, f"stack {index}", stack[-1:])
        needed = RANK_LETTERS[len(stack)].replace("T", "10")
        _write(image, left + CARD_WIDTH // 2, top + CARD_HEIGHT + 12, f"needs {needed}", GOLD, 13)
    _draw_pile(image, 640, top, f"stock {len(position['stock'])}", [None][: len(position["stock"])])
    if rules.recycle == "when_empty":
        cleared = position["cleared"]
        _draw_pile(image, 725, top, f"cleared {len(cleared)}", cleared[-1:])


def _draw_pile(image: Image.Image, left: int, top: int, label: str, cards: list[Any]) -> None:
    _write(image, left + CARD_WIDTH // 2, top - 12, label, LABEL, 13)
    box = (left, top, left + CARD_WIDTH - 1, top + CARD_HEIGHT - 1)
    ImageDraw.Draw(image).rounded_rectangle(box, 6, SLOT)
    for depth, card in enumerate(cards[-FANNED:]):
        face = _card_image(card)
        image.paste(face, (left, top + depth * FAN), face)


def _write(
    image: Image.Image, x: int, y: int, text: str, colour: str, size: int, anchor: str = "mm"
) -> None:
    ImageDraw.Draw(image).text((x, y), text, colour, _font(size), anchor=anchor)


def _shortened(text: str, size: int, width: int) -> str:
    """Pillow's own font has little more than ASCII, so any other letter is spelt out."""
    text = text[:200].encode("ascii", "backslashreplace").decode()
    while _font(size).getlength(text) > width:
        text = f"{text.removesuffix('...')[:-1]}..."
    return text


@functools.cache
def _font(size: int) -> Any:
    return ImageFont.load_default(size)


@functools.cache
def _card_image(card: str | None) -> Image.Image:
    width, height = CARD_WIDTH * SMOOTHING, CARD_HEIGHT * SMOOTHING
    image = Image.new("RGBA", (width, height))
    draw = ImageDraw.Draw(image)
    draw.rounded_rectangle((0, 0, width - 1, height - 1), 18, PAPER, "#666666", SMOOTHING)
    if card is None:
        draw.rounded_rectangle((12, 12, width - 13, height - 13), 10, BACK)
    else:
        colour = RED if card[1] in "DH" else INK
        rank = card[0].replace("T", "10")
        draw.text((14, 32), rank, colour, _font(50), anchor="lm", stroke_width=1)
        _draw_suit(draw, card[1], width - 32, 32, 18, colour)
        _draw_suit(draw, card[1], width / 2, height * 0.62, 42, colour)
    return image.resize((CARD_WIDTH, CARD_HEIGHT), Image.Resampling.LANCZOS)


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
