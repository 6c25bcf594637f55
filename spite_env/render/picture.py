"""The table as a picture."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from PIL import Image, ImageDraw

from spite_env.notation.cards import JOKER, WILD, rank_sign
from spite_env.notation.positions import Position
from spite_env.render.faces import CARD_HEIGHT, CARD_WIDTH, PAPER, card_image, font
from spite_env.switches import Rules

# Multiples of 16, as video encoders prefer. Each seat beyond the second adds a row.
WIDTH, HEIGHT, ROW = 800, 560, 176
PITCH = CARD_WIDTH + 8
FAN, FANNED = 19, 4  # How far apart, and how many, of a pile's cards show.
FELT, SLOT, LABEL, GOLD = "#1d5c3f", "#174a33", "#cfe5d8", "#ffd866"


def draw_table(
    position: Position, rules: Rules, caption: str, labels: Sequence[str], step: int | None
) -> np.ndarray:
    """An RGB array. The position may have hidden cards, as None."""
    height, above = HEIGHT + ROW * (rules.players - 2), rules.players // 2
    image = Image.new("RGB", (WIDTH, height), FELT)
    draw = ImageDraw.Draw(image)
    for seat, player in enumerate(position["players"]):
        top = 12 + ROW * seat if seat < above else 340 + ROW * (seat - 1)
        if seat not in (0, above):
            draw.line((25, top - 5, WIDTH - 25, top - 5), SLOT, 2)
        colour = GOLD if position["to_move"] == seat else LABEL
        _write(image, 25, top + 8, _shortened(labels[seat], 18, WIDTH - 150), colour, 18, "lm")
        _draw_player(image, top + 44, player, rules)
    if step is not None:
        _write(image, WIDTH - 25, 20, f"step {step}", PAPER, 18, "rm")
    _draw_middle(image, 226 + ROW * (above - 1), position, rules)
    draw.rectangle((0, height - 36, WIDTH, height), SLOT)
    _write(image, WIDTH // 2, height - 18, caption, PAPER, 16)
    return np.array(image)


def sample_of_faces(rules: Rules) -> np.ndarray:
    """Rows of a picture, with the cards whose colours any one table may happen to lack."""
    cards = ["1", "5", "9", WILD] if rules.numbered else [JOKER] if rules.jokers else []
    image = Image.new("RGB", (WIDTH, CARD_HEIGHT * len(cards)), FELT)
    for row, card in enumerate(cards):
        for left in range(0, WIDTH, CARD_WIDTH):
            image.paste(card_image(card), (left, row * CARD_HEIGHT), card_image(card))
    return np.array(image).reshape(-1, WIDTH, 3)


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
        _draw_pile(image, left, top, f"stack {index}", stack[-1:], counts_as=len(stack))
        needed = rank_sign(len(stack) + 1, rules.numbered).replace("T", "10")
        _write(image, left + CARD_WIDTH // 2, top + CARD_HEIGHT + 12, f"needs {needed}", GOLD, 13)
    _draw_pile(image, 640, top, f"stock {len(position['stock'])}", [None][: len(position["stock"])])
    if rules.recycle == "when_empty":
        cleared = position["cleared"]
        _draw_pile(image, 725, top, f"cleared {len(cleared)}", cleared[-1:])


def _draw_pile(
    image: Image.Image,
    left: int,
    top: int,
    label: str,
    cards: list[Any],
    counts_as: int | None = None,
) -> None:
    _write(image, left + CARD_WIDTH // 2, top - 12, label, LABEL, 13)
    box = (left, top, left + CARD_WIDTH - 1, top + CARD_HEIGHT - 1)
    ImageDraw.Draw(image).rounded_rectangle(box, 6, SLOT)
    for depth, card in enumerate(cards[-FANNED:]):
        face = card_image(card, counts_as if card == WILD else None)
        image.paste(face, (left, top + depth * FAN), face)


def _write(
    image: Image.Image, x: int, y: int, text: str, colour: str, size: int, anchor: str = "mm"
) -> None:
    ImageDraw.Draw(image).text((x, y), text, colour, font(size), anchor=anchor)


def _shortened(text: str, size: int, width: int) -> str:
    """Pillow's own font has little more than ASCII, so any other letter is spelt out."""
    text = text[:200].encode("ascii", "backslashreplace").decode()
    while font(size).getlength(text) > width:
        text = f"{text.removesuffix('...')[:-1]}..."
    return text
