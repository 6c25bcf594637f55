"""Positions: reading them as people write them, checking them, and hiding cards from a player."""

import copy
import os
import random
from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any, TypeAlias

from spite_env.engine.state import HAND_SIZE, KING, MAX_PLAYERS, QUEEN
from spite_env.errors import InputError, brief, closest, errors_in
from spite_env.inputs.checks import check_integer
from spite_env.inputs.files import PathLike, read_json, write_json
from spite_env.notation.cards import JOKER, WILD, card_rank, cards_in_play, parse_card, wild_name
from spite_env.switches import Rules

Position: TypeAlias = dict[str, Any]

FORMAT_VERSION = 1
SEAT_NAMES = tuple(f"player_{seat}" for seat in range(MAX_PLAYERS))
_RESET_OPTIONS = {"position", "reset_mask"}


def parse_position(position: object, rules: Rules) -> Position:
    """A copy of the position in its usual spelling, once it is known to be legal."""
    from spite_env.notation.schemas import PositionFile

    with errors_in("bad position"):
        named = position.get("rules") if isinstance(position, Mapping) else None
        own = rules if named is None else Rules.parse(named)
        parsed = PositionFile.parse(position, own.numbered).model_dump(exclude={"version"})
        if own != rules:
            raise InputError(f"it is for the rules {own}, not {rules}; pass rules='{own}'")
        if len(parsed["players"]) != rules.players:
            raise InputError(
                f"it has {len(parsed['players'])} players, but the rules {rules} have "
                f"{rules.players}"
            )
        check_integer("to_move", parsed["to_move"], 0, rules.players - 1)
        _check_cards(parsed, rules)
        _check_middle(parsed, rules)
        for seat in range(rules.players):
            _check_player(parsed, seat, rules)
    return parsed


def load_position(position: object, rules: Rules) -> Position:
    """Parse a position, or the file that holds one."""
    if not isinstance(position, str | os.PathLike):
        return parse_position(position, rules)
    content = read_json(position)
    with errors_in(position):
        return parse_position(content, rules)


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


def position_content(position: Position, rules: Rules) -> dict[str, Any]:
    return {"version": FORMAT_VERSION, "rules": rules.to_dict(), **position}


def save_position(path: PathLike, position: Position, rules: Rules) -> None:
    write_json(path, position_content(position, rules))


def hide_cards(position: Position, seat: int) -> Position:
    """The position with None for each card that the seat has not seen."""
    players = []
    for owner, player in enumerate(position["players"]):
        unseen = len(player["payoff"]) - player["payoff_seen"]
        payoff = [None] * unseen + player["payoff"][unseen:]
        hand = player["hand"] if owner == seat else [None] * len(player["hand"])
        players.append({**player, "payoff": payoff, "hand": hand})
    return {**position, "stock": [None] * len(position["stock"]), "players": players}


def with_unseen_dealt(view: Any, rules: Rules, seed: int) -> Any:
    """A position from what `hide_cards` gave. Any other fault is left to `parse_position`."""
    piles = list(_piles_in(position := copy.deepcopy(view)))
    gaps = [
        (name, pile, at) for name, pile in piles for at, card in enumerate(pile) if card is None
    ]
    if not gaps:
        return position
    seen = (card for _, pile in piles for card in pile if isinstance(card, str | int | float))
    due = Counter(cards_in_play(rules).values())
    unseen = list((due - Counter(parse_card(card, rules.numbered) for card in seen)).elements())
    if len(gaps) != len(unseen):
        raise InputError(f"it leaves {len(gaps)} cards unseen, but {len(unseen)} are missing")
    dice = random.Random(seed)
    for name, pile, at in sorted(gaps, key=lambda gap: gap[0] != "hand"):
        no_king = name == "hand" and rules.bonus_kings
        fitting = [card for card in unseen if not (no_king and card_rank(card) == KING)]
        pile[at] = dice.choice(fitting or unseen)
        unseen.remove(pile[at])
    return position


def _piles_in(part: Any, name: str = "") -> Iterator[tuple[str, list[Any]]]:
    if isinstance(part, dict):
        for key, value in part.items():
            yield from _piles_in(value, key)
    elif isinstance(part, list):
        yield name, part
        for value in part:
            yield from _piles_in(value, name)


def _check_cards(position: Position, rules: Rules) -> None:
    piles = [position["stock"], position["cleared"], *position["builds"]]
    for player in position["players"]:
        piles += [player["payoff"], player["hand"], player["bonus"], *player["discards"]]
    counts = Counter(card for pile in piles for card in pile)
    due = Counter(cards_in_play(rules).values())
    wrong = [f"{counts[card]} of {card}" for card in due | counts if counts[card] != due[card]]
    if wrong:
        listed = ", ".join(wrong[:6]) + (", ..." if len(wrong) > 6 else "")
        raise InputError(f"{_cards_due(due, rules)}, but it has {listed}")


def _cards_due(due: Counter[str], rules: Rules) -> str:
    if rules.numbered:
        return f"each number must appear {due['1']} times and {WILD} {due[WILD]} times"
    jokers = f" and {JOKER} {due[JOKER]} times" * (rules.jokers > 0)
    return f"each card must appear exactly {'twice' if rules.decks == 2 else '3 times'}{jokers}"


def _check_middle(position: Position, rules: Rules) -> None:
    if position["cleared"] and rules.recycle == "at_once":
        raise InputError("it has cleared cards, but recycle is at_once")
    for index, stack in enumerate(position["builds"]):
        if stack and index >= rules.build_stacks:
            raise InputError(f"stack {index} is not in use: build_stacks is {rules.build_stacks}")
        if len(stack) >= QUEEN:
            raise InputError(f"stack {index} is complete, and would have left the table")
        if stack and card_rank(stack[0]) == KING and not rules.king_as_ace:
            raise InputError(
                f"stack {index} is opened by a {wild_name(rules)}, but king_as_ace is off"
            )
        for height, card in enumerate(stack, start=1):
            if card_rank(card) not in (height, KING):
                raise InputError(f"stack {index} is out of order: its card {height} is {card}")


def _check_player(position: Position, seat: int, rules: Rules) -> None:
    player, name = position["players"][seat], f"player_{seat}"
    size = len(player["payoff"])
    seen = check_integer(f"{name}'s payoff_seen", player["payoff_seen"], min(1, size), max(1, size))
    player["payoff_seen"] = min(seen, size)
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
        raise InputError(f"{name} has a card other than a {wild_name(rules)} in the bonus pile")
    places = {
        "in the hand": player["hand"],
        "in a discard pile": [card for pile in player["discards"] for card in pile],
        "among the seen payoff cards": player["payoff"][::-1][: player["payoff_seen"]],
    }
    for place, cards in places.items():
        if rules.bonus_kings and any(card_rank(card) == KING for card in cards):
            raise InputError(f"{name} has a {wild_name(rules)} {place}, but bonus_kings is on")
