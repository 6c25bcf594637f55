"""From a model's reply to the actions that it means."""

from spite_env.errors import InputError, brief
from spite_env.notation.cards import SUIT_LETTERS, SUIT_SYMBOLS
from spite_env.notation.phrases import UnreadableMove
from spite_env.play.game import Game, copy_of_row, game_from_row
from spite_env.play.history import reveals
from spite_env.play.typed_moves import parse_move
from spite_env.text.answers import UnreadableReply, written_moves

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
    game = game_from_row(lone := copy_of_row(game))
    if game.is_over:
        raise InputError("the game is over")
    seat, actions = game.to_move, []
    for number, move in enumerate(written_moves(reply, seat, game.rules.numbered), start=1):
        try:
            if move.isdigit():
                raise UnreadableMove("a number alone is no move")
            actions.append(action := parse_move(move, game))
        except InputError as error:
            which = f"move {number}, " * (number > 1) + brief(move) + "," * (number > 1)
            if isinstance(error, UnreadableMove):
                raise UnreadableReply(f"{which} is not written as a move") from None
            raise InputError(f"{which} cannot be played: {error}".translate(_IN_LETTERS)) from None
        is_last = reveals(lone.records, action)
        game.step(action)
        if is_last or game.is_over or game.to_move != seat:
            break
    return actions
