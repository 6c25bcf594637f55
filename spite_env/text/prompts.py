"""One decision in words. A released version's wording never changes: a fixture pins it."""

from collections.abc import Iterable
from typing import Any

from spite_env.errors import InputError
from spite_env.notation.cards import rank_sign
from spite_env.notation.positions import SEAT_NAMES, Position
from spite_env.notation.sentences import Move, notation
from spite_env.play.game import Game, copy_of_row, first_twins, move_of
from spite_env.play.history import moves_backwards
from spite_env.switches import Rules

VERSION = 1
"""That of the wording of `rules` and `prompt`, which is frozen."""

# Asked for "your moves", a small model copies the whole list.
QUESTION = 'Choose one legal move. End with "Moves:" and that move, then any that follow it.'


def prompt(game: Game) -> str:
    """Put the mover's decision into words. It holds nothing that they have not seen.

    It has the table, the moves since their last turn, and the legal moves. Of moves that differ
    only in which equal stack or empty pile they go to, the first is listed. A game that does not
    know its earlier moves, such as one from a batch without `record=True`, tells none.

    Args:
        game: A game that is not over. The one that an agent is handed gives the true one's prompt.

    Returns:
        Plain ASCII text, whose last line is `Legal moves: a, b, c`.

    Raises:
        InputError: If the game is over.

    Examples:
        >>> from spite_env import Game, text
        >>> game = Game(seed=0)
        >>> text.prompt(game) == text.prompt(game.resample(game.to_move))
        True
    """
    lone = copy_of_row(game)
    if game.is_over:
        raise InputError("the game is over, so there is no move to ask for")
    seat, rules = game.to_move, game.rules
    view, others = game.view(seat), [*range(seat + 1, rules.players), *range(seat)]
    players = [_player_lines(each, rules) for each in view["players"]]
    parts = [
        _middle_lines(view, rules),
        *([f"{SEAT_NAMES[each]}:", *players[each]] for each in others),
        [f"You, {SEAT_NAMES[seat]}:", *players[seat]],
        _news(_recent_turns(moves_backwards(lone), seat), seat),
        [QUESTION, _legal_moves(game)],
    ]
    return "\n\n".join("\n".join(lines) for lines in parts if lines)


def in_letters(move: Move) -> str:
    """`7H>s2`, whatever the terminal could show."""
    return notation(move, show=str)


def _legal_moves(game: Game) -> str:
    distinct = dict.fromkeys(first_twins(game).values())
    return f"Legal moves: {', '.join(in_letters(move_of(game, each)) for each in distinct)}"


def _pile(cards: list[str]) -> str:
    return " ".join(cards) or "empty"


def _count(cards: list[Any]) -> str:
    return f"{len(cards)} card{'s' * (len(cards) != 1)}"


def _middle_lines(view: Position, rules: Rules) -> list[str]:
    lines = [
        f"s{index}: {_pile(stack)} (needs {rank_sign(len(stack) + 1, rules.numbered)})"
        for index, stack in enumerate(view["builds"][: rules.build_stacks])
    ]
    cleared = f", and {len(view['cleared'])} to be shuffled in" if view["cleared"] else ""
    stock = f"stock: {_count(view['stock'])}{cleared}"
    return ["Piles are listed with the top card last.", *lines, stock]


def _player_lines(player: dict[str, Any], rules: Rules) -> list[str]:
    payoff, hand = player["payoff"], player["hand"]
    lines = [f"payoff: {_pile(list(filter(None, payoff)))} ({_count(payoff)} in all)"]
    lines.append(f"hand: {_count(hand) if None in hand else _pile(hand)}")
    lines += [f"bonus: {_pile(player['bonus'])}"] * rules.bonus_kings
    return lines + [f"d{index}: {_pile(pile)}" for index, pile in enumerate(player["discards"])]


def _recent_turns(backwards: Iterable[Move], seat: int) -> list[list[Move]]:
    """Those since the seat's last, the one in hand included. A pass ends one without a discard."""
    turns: list[list[Move]] = []
    for move in backwards:
        if not turns or move.seat != turns[0][0].seat or move.kind == "discard":
            if move.seat == seat and (turns or move.kind == "discard"):
                break
            turns.insert(0, [])
        turns[0].insert(0, move)
    return turns


def _news(turns: list[list[Move]], seat: int) -> list[str]:
    lines = []
    for turn in turns:
        is_own = turn[0].seat == seat
        who = (
            "So far in this turn you" if is_own else f"Before your turn, {SEAT_NAMES[turn[0].seat]}"
        )
        lines.append(f"{who} played {', '.join(map(in_letters, turn))}")
    return lines
