"""From a model's reply to the actions that it means, and back."""

from collections.abc import Iterable
from typing import SupportsIndex

from spite_env.errors import InputError, brief
from spite_env.notation.actions import check_action
from spite_env.notation.cards import SUIT_LETTERS, SUIT_SYMBOLS
from spite_env.notation.phrases import UnreadableMove
from spite_env.play.game import Game, copy_of_row, game_from_row, move_of, shows_new_card
from spite_env.play.typed_moves import parse_move
from spite_env.text.answers import UnreadableReply, written_moves
from spite_env.text.prompts import in_letters

_IN_LETTERS = str.maketrans(SUIT_SYMBOLS, SUIT_LETTERS)


def parse(game: Game, reply: str) -> list[int]:
    """Read a reply as models write it.

    Its answer is the moves after its last label, such as `Moves:`, `Final answer:`, `<answer>` or a
    JSON key; or else the moves that stand by themselves at its end, on one line or in a list.
    Markdown, code fences, letter case and `<think>` blocks do not matter. A move may be written as
    the prompt lists it, or in any way that `spite play` takes.

    A move that is only mentioned is never played: not one within a sentence, in a list of options,
    or that the reply goes on to doubt.

    Args:
        game: A game that is not over. It stays as it is, and its hidden cards make no difference.
        reply: All that the model wrote.

    Returns:
        One or more actions, up to the first that ends the turn, or turns up or draws a card.

    Raises:
        InputError: If one of those is illegal, with a message to show to the model. If there is no
            clear answer, it is an `UnreadableReply`.

    Examples:
        >>> from spite_env import Game, text
        >>> game = Game(seed=0)
        >>> move = text.prompt(game).rpartition(", ")[2]
        >>> (action,) = text.parse(game, f"Nothing fits.\\n\\n**Moves:** `{move}`")
        >>> game.step(action)
    """
    if not isinstance(reply, str):
        raise InputError(f"a reply must be text, not {brief(reply)}")
    game, actions = _own_copy(game), []
    for number, move in enumerate(written_moves(reply, game.to_move, game.rules.numbered), start=1):
        which = f"move {number}, {brief(move)}," if number > 1 else brief(move)
        try:
            if move.isdigit():  # It is more likely a place in the list than a rank.
                raise UnreadableMove
            actions.append(parse_move(move, game))
        except UnreadableMove:
            raise UnreadableReply(f"{which} is not written as a move") from None
        except InputError as error:
            raise InputError(f"{which} cannot be played: {error}".translate(_IN_LETTERS)) from None
        if _ends_the_line(game, actions[-1]):
            break
    return actions


def write(game: Game, actions: Iterable[SupportsIndex]) -> str:
    """Write actions as a reply, which `parse` reads back.

    Args:
        game: A game that is not over. It stays as it is.
        actions: One or more, in order. They are read up to the first that ends the turn, or turns
            up or draws a card, so the reply tells of nothing hidden.

    Returns:
        A line such as `Moves: 7H>s2, QC>d3`.

    Raises:
        InputError: If there are none, or one is illegal.
    """
    game, moves = _own_copy(game), []
    for action in map(check_action, actions):
        if not game.action_mask()[action]:
            raise InputError(game.describe(action))
        moves.append(in_letters(move_of(game, action)))
        if _ends_the_line(game, action):
            break
    if not moves:
        raise InputError("a reply needs at least one action")
    return f"Moves: {', '.join(moves)}"


def _own_copy(game: Game) -> Game:
    lone = copy_of_row(game)
    if game.is_over:
        raise InputError("the game is over")
    return game_from_row(lone)


def _ends_the_line(game: Game, action: int) -> bool:
    """Play the action, and tell whether the model must look again before another."""
    seat, is_revealing = game.to_move, shows_new_card(game, action)
    game.step(action)
    return is_revealing or game.is_over or game.to_move != seat
