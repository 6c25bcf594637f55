"""A whole game in words: its heading, its turns, its tables and its ending."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from spite_env.play.episode import Episode
from spite_env.play.game import Game, is_stalemate, move_of, status_line
from spite_env.render.sentences import notation
from spite_env.render.text import printable, table_lines
from spite_env.table.actions import decode_action
from spite_env.table.cards import RANK_LETTERS, show_card
from spite_env.table.positions import SEAT_NAMES


class Step(NamedTuple):
    number: int
    action: int
    game: Game  # As it stood before the action.

    def in_short(self, action: int | None = None) -> str:
        """The action that was played, or another that could have been."""
        return notation(move_of(self.game, self.action if action is None else action))


def turns(episode: Episode, last: int | None = None) -> Iterator[list[Step]]:
    """The steps of each turn, or of only the last few turns."""
    first = first_step(episode, last)
    game, turn = episode.game(first), []
    for number, action in enumerate(episode.actions[first:], start=first):
        turn.append(Step(number, action, game.copy()))
        game.step(action)
        if _ends_turn(action):
            yield turn
            turn = []
    if turn:
        yield turn


def first_step(episode: Episode, last: int | None) -> int:
    """The step at which the last few turns begin."""
    starts = [step + 1 for step, action in enumerate(episode.actions[:-1]) if _ends_turn(action)]
    return [0, *starts][-last:][0] if last else 0


def heading(episode: Episode) -> str:
    first, second = _labels(episode.players)
    return f"{first} against {second}\nrules {episode.rules}, seed {episode.seed}"


def ending(episode: Episode) -> str:
    game, actions = episode.game(), f"after {len(episode.actions)} actions"
    if game.winner is None:
        return f"The game is {'drawn' if game.is_over else 'unfinished'} {actions}."
    sizes = [len(player["payoff"]) for player in game.position()["players"]]
    left, wins = max(sizes) - min(sizes), "wins a stalemate" if is_stalemate(game) else "wins"
    margin = f"{left} payoff card{'s' * (left != 1)}"
    return f"{_labels(episode.players)[game.winner]} {wins} {actions}, by {margin}."


def table(
    game: Game, names: Sequence[str], player: int | None = None, *, has_status: bool = True
) -> list[str]:
    """The lines of `game.render`, with each seat's player named."""
    position = game.position() if player is None else game.view(player)
    status = ["", status_line(game)] if has_status else []
    return table_lines(position, game.rules, _labels(names)) + status


def glance(game: Game, player: int | None) -> tuple[str, str, str]:
    """The mover's payoff card with its pile's size, their hand, and what each stack needs."""
    position = game.position() if player is None else game.view(player)
    mover, stacks = position["players"][game.to_move], position["builds"][: game.rules.build_stacks]
    return (
        f"{show_card(mover['payoff'][-1])} {len(mover['payoff']):>2}",
        " ".join(map(show_card, mover["hand"])),
        " ".join(RANK_LETTERS[len(stack)] for stack in stacks),
    )


def _labels(names: Sequence[str]) -> list[str]:
    pairs = zip(SEAT_NAMES, names, strict=True)
    return [seat if name == seat else f"{seat} ({printable(name)})" for seat, name in pairs]


def _ends_turn(action: int) -> bool:
    return decode_action(action).kind == "discard"
