"""A whole game in words: its heading, its turns, its tables and its ending."""

import bisect
import itertools
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from spite_env.play.episode import Episode
from spite_env.play.game import Game, is_stalemate, move_of, status_line
from spite_env.render.sentences import notation
from spite_env.render.text import printable, table_lines
from spite_env.table.actions import decode_action
from spite_env.table.cards import RANK_LETTERS, show_card
from spite_env.table.positions import SEAT_NAMES, Position


class Step(NamedTuple):
    number: int
    action: int
    game: Game  # As it stood before the action.

    def in_short(self, action: int | None = None) -> str:
        """The action that was played, or another that could have been."""
        return notation(move_of(self.game, self.action if action is None else action))


def steps_of(episode: Episode, numbers: range) -> Iterator[Step]:
    game = episode.game(numbers.start)
    for number in numbers:
        yield Step(number, episode.actions[number], game.copy())
        game.step(episode.actions[number])


def turns(episode: Episode, numbers: range) -> Iterator[list[Step]]:
    for _, turn in itertools.groupby(steps_of(episode, numbers), lambda step: step.game.to_move):
        yield list(turn)


def last_turns(episode: Episode, last: int | None) -> range:
    """The steps of the last few turns, or else of all."""
    return range(_turn_starts(episode)[-last:][0] if last else 0, len(episode.actions))


def whole_turns(episode: Episode, numbers: range, margin: int = 0) -> range:
    """The steps of the turns that hold these, and of `margin` more turns on each side."""
    if not numbers:
        return numbers
    edges = [*_turn_starts(episode), len(episode.actions)]
    first = bisect.bisect_right(edges, numbers.start) - 1 - margin
    last = bisect.bisect_left(edges, numbers.stop) + margin
    return range(edges[max(first, 0)], edges[min(last, len(edges) - 1)])


def excerpt(episode: Episode, numbers: range) -> str | None:
    """Which steps these are, in words, unless they are the whole game."""
    if len(numbers) == len(episode.actions):
        return None
    if len(numbers) > 1:
        return f"steps {numbers[0]} to {numbers[-1]} only"
    return f"step {numbers[0]} only" if numbers else "no steps"


def heading(episode: Episode, player: int | None = None) -> str:
    """One player is not told the seed, which would give the whole deal away."""
    first, second = labels(episode.players)
    deal = f"seed {episode.seed}" if player is None else f"as {SEAT_NAMES[player]} saw it"
    return f"{first} against {second}\nrules {episode.rules}, {deal}"


def ending(episode: Episode) -> str:
    game, actions = episode.game(), f"after {len(episode.actions)} actions"
    if game.winner is None:
        return f"The game is {'drawn' if game.is_over else 'unfinished'} {actions}."
    sizes = [len(player["payoff"]) for player in game.position()["players"]]
    left, wins = max(sizes) - min(sizes), "wins a stalemate" if is_stalemate(game) else "wins"
    margin = f"{left} payoff card{'s' * (left != 1)}"
    return f"{labels(episode.players)[game.winner]} {wins} {actions}, by {margin}."


def position_for(game: Game, player: int | None) -> Position:
    """What that player sees, or for None the open table."""
    return game.position() if player is None else game.view(player)


def table(
    game: Game, names: Sequence[str], player: int | None = None, *, has_status: bool = True
) -> list[str]:
    """The lines of `game.render`, with each seat's player named."""
    position = position_for(game, player)
    status = ["", status_line(game)] if has_status else []
    return table_lines(position, game.rules, labels(names)) + status


def glance(game: Game, player: int | None) -> tuple[str, str, str]:
    """The mover's payoff card with its pile's size, their hand, and what each stack needs."""
    position = position_for(game, player)
    mover, stacks = position["players"][game.to_move], position["builds"][: game.rules.build_stacks]
    return (
        f"{show_card(mover['payoff'][-1])} {len(mover['payoff']):>2}",
        " ".join(map(show_card, mover["hand"])),
        " ".join(RANK_LETTERS[len(stack)] for stack in stacks),
    )


def labels(names: Sequence[str]) -> list[str]:
    pairs = zip(SEAT_NAMES, names, strict=True)
    return [seat if name == seat else f"{seat} ({printable(name)})" for seat, name in pairs]


def _turn_starts(episode: Episode) -> list[int]:
    kinds = (decode_action(action).kind for action in episode.actions[:-1])
    return [0, *(step + 1 for step, kind in enumerate(kinds) if kind == "discard")]
