"""A whole game in words: its heading, its turns, its tables and its ending."""

import bisect
import itertools
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from spite_env.notation.actions import decode_action
from spite_env.notation.cards import rank_sign, show_card
from spite_env.notation.lines import against, seat_labels, table_lines, wrapped
from spite_env.notation.positions import SEAT_NAMES
from spite_env.notation.sentences import notation, pass_sentence
from spite_env.play.game import Episode, Game, move_of, passed_over, position_for, status_line
from spite_env.switches import is_wide_table


class Step(NamedTuple):
    number: int
    action: int
    game: Game  # As it stood before the action.

    def in_short(self, action: int | None = None) -> str:
        """The action that was played, or another that could have been."""
        return notation(move_of(self.game, self.action if action is None else action))

    def passed(self) -> list[int]:
        """The seats that are passed over after it."""
        after = self.game.copy()
        after.step(self.action)
        return passed_over(move_of(self.game, self.action), after)

    def passes(self) -> list[str]:
        return [pass_sentence(SEAT_NAMES[seat]) for seat in self.passed()]


def steps_of(episode: Episode, numbers: range) -> Iterator[Step]:
    game = episode.game(numbers.start)
    for number in numbers:
        yield Step(number, episode.actions[number], game.copy())
        game.step(episode.actions[number])


def turns(episode: Episode, numbers: range) -> Iterator[list[Step]]:
    starts = turn_starts(episode)
    steps = steps_of(episode, numbers)
    for _, turn in itertools.groupby(steps, lambda step: bisect.bisect(starts, step.number)):
        yield list(turn)


def turn_starts(episode: Episode) -> list[int]:
    """Where players are passed over, a turn may end without a discard, or follow its own seat's."""
    game, starts = episode.game(0), [0]
    for step, action in enumerate(episode.actions[:-1], start=1):
        seat = game.to_move
        game.step(action)
        if game.to_move != seat or decode_action(action).kind == "discard":
            starts.append(step)
    return starts


def last_turns(episode: Episode, last: int | None) -> range:
    """The steps of the last few turns, or else of all."""
    return range(turn_starts(episode)[-last:][0] if last else 0, len(episode.actions))


def whole_turns(episode: Episode, numbers: range, margin: int = 0) -> range:
    """The steps of the turns that hold these, and of `margin` more turns on each side."""
    if not numbers:
        return numbers
    edges = [*turn_starts(episode), len(episode.actions)]
    first = bisect.bisect_right(edges, numbers.start) - 1 - margin
    last = bisect.bisect_left(edges, numbers.stop) + margin
    return range(edges[max(first, 0)], edges[min(last, len(edges) - 1)])


def heading(episode: Episode, player: int | None = None) -> str:
    """One player is not told the seed, which would give the whole deal away."""
    deal = f"seed {episode.seed}" if player is None else f"as {SEAT_NAMES[player]} saw it"
    lines = against(seat_labels(episode.players)), f"rules {episode.rules}, {deal}"
    return "\n".join(map(wrapped, lines) if is_wide_table(episode.rules) else lines)


def table(
    game: Game, names: Sequence[str], player: int | None = None, *, has_status: bool = True
) -> list[str]:
    """The lines of `game.render`, with each seat's player named."""
    position = position_for(game, player)
    status = ["", status_line(game)] if has_status else []
    return table_lines(position, game.rules, seat_labels(names), player) + status


def glance(game: Game, player: int | None) -> tuple[str, str, str]:
    """The mover's payoff card with its pile's size, their hand, and what each stack needs."""
    position = position_for(game, player)
    mover, stacks = position["players"][game.to_move], position["builds"][: game.rules.build_stacks]
    return (
        f"{show_card(mover['payoff'][-1]):<2} {len(mover['payoff']):>2}",
        " ".join(map(show_card, mover["hand"])),
        " ".join(rank_sign(len(stack) + 1, game.rules.numbered) for stack in stacks),
    )
