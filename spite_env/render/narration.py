"""A whole game in words: its heading, its turns, its tables and its ending."""

import bisect
import itertools
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from spite_env.notation.actions import decode_action
from spite_env.notation.cards import rank_sign, show_card
from spite_env.notation.positions import SEAT_NAMES
from spite_env.notation.sentences import notation
from spite_env.notation.text import seat_labels, table_lines
from spite_env.play.game import Episode, Game, move_of, position_for, status_line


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


def heading(episode: Episode, player: int | None = None) -> str:
    """One player is not told the seed, which would give the whole deal away."""
    first, *others = seat_labels(episode.players)
    deal = f"seed {episode.seed}" if player is None else f"as {SEAT_NAMES[player]} saw it"
    return f"{first} against {', '.join(others)}\nrules {episode.rules}, {deal}"


def table(
    game: Game, names: Sequence[str], player: int | None = None, *, has_status: bool = True
) -> list[str]:
    """The lines of `game.render`, with each seat's player named."""
    position = position_for(game, player)
    status = ["", status_line(game)] if has_status else []
    return table_lines(position, game.rules, seat_labels(names)) + status


def glance(game: Game, player: int | None) -> tuple[str, str, str]:
    """The mover's payoff card with its pile's size, their hand, and what each stack needs."""
    position = position_for(game, player)
    mover, stacks = position["players"][game.to_move], position["builds"][: game.rules.build_stacks]
    return (
        f"{show_card(mover['payoff'][-1])} {len(mover['payoff']):>2}",
        " ".join(map(show_card, mover["hand"])),
        " ".join(rank_sign(len(stack) + 1, game.rules.numbered) for stack in stacks),
    )


def _turn_starts(episode: Episode) -> list[int]:
    kinds = (decode_action(action).kind for action in episode.actions[:-1])
    return [0, *(step + 1 for step, kind in enumerate(kinds) if kind == "discard")]
