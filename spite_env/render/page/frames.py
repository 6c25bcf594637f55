"""A game as the page's data: the table before each move, and the moves.

A table maps each place, such as "builds.2", to its cards as one string. After the first, a frame
holds only the places that changed. A card that the page's player has not seen is "??".
"""

import itertools
from typing import Any

from spite_env.engine.actions import FIRST_PILE, PAYOFF
from spite_env.play.episode import Episode
from spite_env.play.game import Game, move_of, status_line
from spite_env.render import narration
from spite_env.render.sentences import order
from spite_env.table.moves import Move
from spite_env.table.positions import FORMAT_VERSION, SEAT_NAMES


def episode_frames(episode: Episode, numbers: range, player: int | None = None) -> dict[str, Any]:
    """With a `player`, they hold nothing that this one did not see."""
    tables, moves = [], []
    for _, action, game in narration.steps_of(episode, numbers):
        tables.append(_table(game, player))
        moves.append(move_on_page(move_of(game, action)))
    last = episode.game(numbers.stop)
    tables.append(_table(last, player))
    changes = [dict(new.items() - old.items()) for old, new in itertools.pairwise([{}, *tables])]
    goes_on = f"The game goes on. {narration.ending(episode)}"
    return still_frame(last, player) | {
        "players": episode.players,
        "first": numbers.start,
        "excerpt": narration.excerpt(episode, numbers),
        "frames": [dict(sorted(change.items())) for change in changes],
        "moves": moves,
        "ending": goes_on if numbers.stop < len(episode.actions) else narration.ending(episode),
    }


def still_frame(game: Game, player: int | None = None) -> dict[str, Any]:
    return {
        "players": SEAT_NAMES,
        "rules": game.rules.to_dict(),
        "rules_name": str(game.rules),
        "player": player,
        "seed": str(game.seed) if player is None else None,  # JavaScript would round the number.
        "position_version": FORMAT_VERSION,
        "first": 0,
        "frames": [_table(game, player)],
        "moves": [],
        "ending": status_line(game),
    }


def move_on_page(move: Move) -> dict[str, Any]:
    own = f"players.{move.seat}"
    origin = "bonus" if move.is_bonus else "payoff" if move.source == PAYOFF else "hand"
    if move.source >= FIRST_PILE:
        origin = f"discards.{move.source - FIRST_PILE}"
    target = {
        "build": f"builds.{move.target}",
        "discard": f"{own}.discards.{move.target}",
        "malice": f"players.{1 - move.seat}.payoff",
    }[move.kind]
    return {"text": order(move), "cards": move.cards, "from": f"{own}.{origin}", "to": target}


def _table(game: Game, viewer: int | None) -> dict[str, str | int]:
    position = narration.position_for(game, viewer)
    piles = {name: position[name] for name in ("stock", "cleared")}
    piles |= {f"builds.{index}": stack for index, stack in enumerate(position["builds"])}
    numbers = {"to_move": position["to_move"]}
    for seat, player in enumerate(position["players"]):
        own = f"players.{seat}"
        piles |= {f"{own}.{name}": player[name] for name in ("payoff", "hand", "bonus")}
        piles |= {f"{own}.discards.{index}": pile for index, pile in enumerate(player["discards"])}
        numbers[f"{own}.payoff_seen"] = player["payoff_seen"]
    texts = {place: "".join(card or "??" for card in cards) for place, cards in piles.items()}
    return texts | numbers
