"""Games in words: their turns, their tables, and a short notation for moves."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from spite_env import Episode, Game, decode_action
from spite_env.engine.actions import FIRST_PILE, PAYOFF
from spite_env.inputs.checks import check_integer
from spite_env.inputs.limits import MAX_ACTIONS
from spite_env.play.game import copy_of_row
from spite_env.play.row_kernels import take_card
from spite_env.render.text import printable
from spite_env.table.cards import CARD_NAMES, show_card
from spite_env.table.moves import source_cards


class Move(NamedTuple):
    step: int
    action: int
    game: Game  # As it stood before the action.


def turns(episode: Episode, last: int | None = None) -> Iterator[list[Move]]:
    """The moves of each turn, or of only the last few turns."""
    first = first_step(episode, last)
    game, turn = episode.game(first), []
    for step, action in enumerate(episode.actions[first:], start=first):
        turn.append(Move(step, action, game.copy()))
        game.step(action)
        if _ends_turn(action):
            yield turn
            turn = []
    if turn:
        yield turn


def first_step(episode: Episode, last: int | None) -> int:
    """The step at which the last few turns begin."""
    if last is None:
        return 0
    ends = [step for step, action in enumerate(episode.actions[:-1]) if _ends_turn(action)]
    starts = [0] + [step + 1 for step in ends]
    return starts[-check_integer("--last", last, 1, MAX_ACTIONS) :][0]


def notation(game: Game, action: int) -> str:
    """A legal action in short: `7♥>s2`, `p:7♥>s2`, `d1:7♥>opp`, `Q♣>d3`."""
    kind, source, target = decode_action(action)
    card = show_card(CARD_NAMES[take_card(copy_of_row(game).records, source, kind == "malice")])
    if kind == "discard" and game.rules.discard_all:
        card = "+".join(map(show_card, source_cards(game.position(), source)))
    origin = (
        "p:" if source == PAYOFF else f"d{source - FIRST_PILE}:" if source >= FIRST_PILE else ""
    )
    return (
        f"{origin}{card}>" + {"build": f"s{target}", "discard": f"d{target}", "malice": "opp"}[kind]
    )


def heading(episode: Episode) -> str:
    first, second = (with_name(seat, episode.players) for seat in (0, 1))
    return f"{first} against {second}\nrules {episode.rules}, seed {episode.seed}"


def ending(episode: Episode) -> str:
    game, actions = episode.game(), f"after {len(episode.actions)} actions"
    if game.winner is None:
        return f"The game is {'drawn' if game.is_over else 'unfinished'} {actions}."
    left = len(game.position()["players"][1 - game.winner]["payoff"])
    margin = f"{left} payoff card{'s' * (left != 1)}"
    return f"{with_name(game.winner, episode.players)} wins {actions}, by {margin}."


def table(game: Game, names: Sequence[str], player: int | None = None) -> str:
    """The engine's rendering, with each seat's player named."""
    labels = {f"player_{seat}": with_name(seat, names) for seat in (0, 1)}
    return "\n".join(labels.get(line, line) for line in game.render(player).splitlines())


def with_name(seat: int, names: Sequence[str]) -> str:
    label = f"player_{seat}"
    return label if names[seat] == label else f"{label} ({printable(names[seat])})"


def _ends_turn(action: int) -> bool:
    return decode_action(action).kind == "discard"
