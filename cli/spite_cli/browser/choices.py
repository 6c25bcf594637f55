"""What each of the person's cards may do, or why not, so that the page need know no rule."""

from collections.abc import Iterator
from typing import Any

from spite_env import Game, encode_action
from spite_env.play import FIRST_PILE, PAYOFF, PILES, move_of, shows_new_card
from spite_env.render import card_rank, explain_illegal, move_on_page, show_card


def choices(game: Game) -> list[dict[str, Any]]:
    """For the player to move. It rests only on what that player can see."""
    seat = game.to_move
    view, mask = game.view(seat), game.action_mask()
    own, rules = f"players.{seat}", game.rules

    def outcome(card: str, action: int) -> dict[str, Any]:
        if not mask[action]:
            return {"refusal": explain_illegal(view, rules, action)}
        move = move_of(game, action)
        if move.covers and card not in move.cards:  # The action names only the rank.
            return {"refusal": f"Malice on {show_card(move.covers)} needs the same suit"}
        return move_on_page(move) | {"action": action, "ends_turn": ends_turn(game, action)}

    found = []
    for place, card, source in _sources(view["players"][seat]):
        targets = {
            f"builds.{stack}": outcome(card, encode_action("build", source, stack))
            for stack in range(rules.build_stacks)
        }
        for pile in range(PILES):
            targets[f"{own}.discards.{pile}"] = (
                outcome(card, encode_action("discard", source, pile))
                if PAYOFF < source < FIRST_PILE
                else {"refusal": "only a card from your hand can be discarded"}
            )
        for other in (each % rules.players for each in range(seat + 1, seat + rules.players)):
            targets[f"players.{other}.payoff"] = (
                {"refusal": "Malice goes only on the next player"}
                if rules.malice_plays and other != (seat + 1) % rules.players
                else outcome(card, encode_action("malice", source))
            )
        found.append({"from": f"{own}.{place}", "card": card, "targets": targets})
    return found


def ends_turn(game: Game, action: int) -> bool:
    """A discard does, and so does a last play when there is nothing to draw."""
    if move_of(game, action).kind == "discard":
        return True
    if shows_new_card(game, action):  # What follows then depends on a hidden card.
        return False
    after = game.copy()
    after.step(action)
    if after.is_over:
        return bool(after.view(game.to_move)["players"][game.to_move]["payoff"])
    return after.to_move != game.to_move


def _sources(player: dict[str, Any]) -> Iterator[tuple[str, str, int]]:
    yield from (("payoff", card, PAYOFF) for card in player["payoff"][-1:])
    for pile, cards in enumerate(player["discards"]):
        yield from ((f"discards.{pile}", card, FIRST_PILE + pile) for card in cards[-1:])
    for place in "hand", "bonus":
        yield from ((place, card, card_rank(card)) for card in dict.fromkeys(player[place]))
