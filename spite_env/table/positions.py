"""Positions: reading them as people write them, checking them, and hiding cards from a player."""

import os
from collections import Counter
from collections.abc import Mapping
from typing import Any, TypeAlias

from spite_env.engine.state import CARDS, DECKS, HAND_SIZE, KING, PILES, PLAYERS, QUEEN, STACKS
from spite_env.errors import InputError, brief, closest
from spite_env.inputs.checks import check_integer, check_keys, is_sequence
from spite_env.inputs.files import PathLike, read_json, write_json
from spite_env.inputs.numerals import as_whole_number
from spite_env.inputs.versions import check_version
from spite_env.switches import Rules
from spite_env.table.cards import CARD_NAMES, SUIT_LETTERS, card_rank, parse_card

Position: TypeAlias = dict[str, Any]

FORMAT_VERSION = 1
SEAT_NAMES = ("player_0", "player_1")
_RESET_OPTIONS = {"position", "reset_mask"}


def sort_cards(cards: list[str]) -> list[str]:
    return sorted(cards, key=lambda card: (card_rank(card), SUIT_LETTERS.index(card[1])))


def parse_position(position: object, rules: Rules) -> Position:
    """A copy of the position in its usual spelling, once it is known to be legal."""
    try:
        parsed = _parse_table(position, rules)
        _check_cards(parsed)
        _check_middle(parsed, rules)
        for seat in range(PLAYERS):
            _check_player(parsed, seat, rules)
    except InputError as error:
        raise InputError(f"bad position: {error}") from None
    return parsed


def load_position(position: object, rules: Rules) -> Position:
    """Parse a position, or the file that holds one."""
    if not isinstance(position, str | os.PathLike):
        return parse_position(position, rules)
    content = read_json(position)
    try:
        return parse_position(content, rules)
    except InputError as error:
        raise InputError(f"{position}: {error}") from None


def start_position(options: object, rules: Rules) -> Position | None:
    """The position among the options of a `reset`, if any. Others may be meant for wrappers."""
    if options is None:
        return None
    if not isinstance(options, Mapping):
        raise InputError(f"options must be a mapping, not {brief(options)}")
    for key in options.keys() - _RESET_OPTIONS:
        if meant := closest(key, _RESET_OPTIONS, likeness=0.85):
            raise InputError(f"reset has no option {brief(key)}: did you mean {meant!r}?")
    position = options.get("position")
    return None if position is None else load_position(position, rules)


def save_position(path: PathLike, position: Position, rules: Rules) -> None:
    write_json(path, {"version": FORMAT_VERSION, "rules": rules.to_dict(), **position})


def hide_cards(position: Position, seat: int) -> Position:
    """The position with None for each card that the seat has not seen."""
    players = []
    for owner, player in enumerate(position["players"]):
        unseen = len(player["payoff"]) - player["payoff_seen"]
        payoff = [None] * unseen + player["payoff"][unseen:]
        hand = player["hand"] if owner == seat else [None] * len(player["hand"])
        players.append({**player, "payoff": payoff, "hand": hand})
    return {**position, "stock": [None] * len(position["stock"]), "players": players}


def _fields(what: str, value: object, required: list[str], optional: list[str]) -> Mapping:
    if not isinstance(value, Mapping):
        raise InputError(f"{what} must be a mapping, not {brief(value)}")
    check_keys(what, value, required + optional)
    for key in required:
        if key not in value:
            raise InputError(f"{what} lacks {key!r}")
    return value


def _several(what: str, value: object, length: int) -> list[Any]:
    if not is_sequence(value) or len(value) != length:
        raise InputError(f"{what} must be a list of {length}, not {brief(value)}")
    return list(value)


def _cards(what: str, value: object) -> list[str]:
    if value is None:
        return []
    if not is_sequence(value) or len(value) > CARDS:
        raise InputError(f"{what} must be a list of up to {CARDS} cards, not {brief(value)}")
    try:
        return [parse_card(card) for card in value]
    except InputError as error:
        raise InputError(f"in {what}, {error}") from None


def _piles(what: str, value: object, length: int) -> list[list[str]]:
    piles = _several(what, value, length)
    return [_cards(f"{what}.{index}", pile) for index, pile in enumerate(piles)]


def _parse_table(position: object, rules: Rules) -> Position:
    required = ["to_move", "stock", "builds", "players"]
    table = _fields("the position", position, required, ["cleared", "version", "rules"])
    check_version("position", table.get("version", 1), FORMAT_VERSION)
    own_rules = Rules.parse(rules if table.get("rules") is None else table["rules"])
    if own_rules != rules:
        raise InputError(f"it is for the rules {own_rules}, not {rules}; pass rules='{own_rules}'")
    players = _several("players", table["players"], PLAYERS)
    return {
        "to_move": check_integer("to_move", as_whole_number(table["to_move"]), 0, PLAYERS - 1),
        "stock": _cards("stock", table["stock"]),
        "cleared": _cards("cleared", table.get("cleared")),
        "builds": _piles("builds", table["builds"], STACKS),
        "players": [_parse_player(f"players.{seat}", players[seat]) for seat in range(PLAYERS)],
    }


def _parse_player(what: str, value: object) -> dict[str, Any]:
    player = _fields(what, value, ["payoff", "hand", "discards"], ["bonus", "payoff_seen"])
    payoff = _cards(f"{what}.payoff", player["payoff"])
    seen = as_whole_number(player.get("payoff_seen", 1))
    seen = check_integer(f"{what}.payoff_seen", seen, min(1, len(payoff)), max(1, len(payoff)))
    return {
        "payoff": payoff,
        "payoff_seen": min(seen, len(payoff)),
        "hand": sort_cards(_cards(f"{what}.hand", player["hand"])),
        "discards": _piles(f"{what}.discards", player["discards"], PILES),
        "bonus": sort_cards(_cards(f"{what}.bonus", player.get("bonus"))),
    }


def _check_cards(position: Position) -> None:
    piles = [position["stock"], position["cleared"], *position["builds"]]
    for player in position["players"]:
        piles += [player["payoff"], player["hand"], player["bonus"], *player["discards"]]
    counts = Counter(card for pile in piles for card in pile)
    wrong = [f"{counts[card]} of {card}" for card in CARD_NAMES[8::2] if counts[card] != DECKS]
    if wrong:
        listed = ", ".join(wrong[:6]) + (", ..." if len(wrong) > 6 else "")
        raise InputError(f"each card must appear exactly twice, but it has {listed}")


def _check_middle(position: Position, rules: Rules) -> None:
    if position["cleared"] and rules.recycle == "at_once":
        raise InputError("it has cleared cards, but recycle is at_once")
    for index, stack in enumerate(position["builds"]):
        if stack and index >= rules.build_stacks:
            raise InputError(f"stack {index} is not in use: build_stacks is {rules.build_stacks}")
        if len(stack) >= QUEEN:
            raise InputError(f"stack {index} is complete, and would have left the table")
        if stack and card_rank(stack[0]) == KING and not rules.king_as_ace:
            raise InputError(f"stack {index} is opened by a King, but king_as_ace is off")
        for height, card in enumerate(stack, start=1):
            if card_rank(card) not in (height, KING):
                raise InputError(f"stack {index} is out of order: its card {height} is {card}")


def _check_player(position: Position, seat: int, rules: Rules) -> None:
    player, name = position["players"][seat], f"player_{seat}"
    if len(player["hand"]) > HAND_SIZE:
        raise InputError(f"{name} has {len(player['hand'])} cards in hand; {HAND_SIZE} is the most")
    if seat != position["to_move"]:
        if not player["payoff"]:
            raise InputError(f"{name} has an empty payoff pile, so to_move must be that winner")
    elif player["payoff"] and not player["hand"] and (position["stock"] or position["cleared"]):
        raise InputError(f"{name} is to move with an empty hand, while a card could be drawn")
    if player["bonus"] and not rules.bonus_kings:
        raise InputError(f"{name} has a bonus pile, but bonus_kings is off")
    if any(card_rank(card) != KING for card in player["bonus"]):
        raise InputError(f"{name} has a card other than a King in the bonus pile")
    places = {
        "in the hand": player["hand"],
        "in a discard pile": [card for pile in player["discards"] for card in pile],
        "among the seen payoff cards": player["payoff"][::-1][: player["payoff_seen"]],
    }
    for place, cards in places.items():
        if rules.bonus_kings and any(card_rank(card) == KING for card in cards):
            raise InputError(f"{name} has a King {place}, but bonus_kings is on")
