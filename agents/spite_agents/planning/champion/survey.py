"""What is worked out once for a whole plan: which cards are unseen, and how each pile is built.

A pile is described by its top four layers, a layer being the equal ranks that lie together. The
description is one integer: a byte for each layer, and above them the count of breaks in its order.
"""

from typing import Any, TypeAlias

import numpy as np

from spite_env.encodings import steps
from spite_env.engine import (
    ALL_FOUR,
    KING,
    NO_CARD,
    PILES,
    STACKS,
    GameState,
    PileState,
    as_set,
    card_beneath,
    cards_of_deck,
    deck_of,
    for_each_game_type,
    rank_of,
    seat_count,
    unsigned,
)
from spite_env.jit import jit

LAYERS, BREAKS_AT = 0xFFFFFFFF, 32


def card_sets(game: np.dtype) -> np.dtype:
    """A set of cards for each deck of that type of game."""
    return game["players"].base["held"]


SURVEY = for_each_game_type(
    lambda game: [
        ("piles", np.int64, game["beneath"].shape),  # For each card: the pile from it down.
        ("unseen", card_sets(game)),
        ("path", game["stock"]),
    ]
)
Survey: TypeAlias = Any


@jit.small
def layer_rank(pile: int, layer: int) -> int:
    """0 where the pile has no such layer."""
    return pile >> 8 * layer + 4 & 15


@jit.small
def layer_size(pile: int, layer: int) -> int:
    return pile >> 8 * layer & 15


@jit.small
def breaks_in(pile: int) -> int:
    """How many layers lie on one that a run would not play next."""
    return pile >> BREAKS_AT


@jit.small
def with_card(pile: int, rank: int) -> int:
    top = layer_rank(pile, 0)
    if top == rank:
        return pile + (layer_size(pile, 0) < 15)
    is_break = (top != 0) & ((top == KING) | (rank == KING) | (steps(rank, top) != 1))
    return breaks_in(pile) + is_break << BREAKS_AT | pile << 8 & LAYERS | rank << 4 | 1


@jit.small
def without_top(pile: int) -> int:
    """Its layers alone."""
    return (pile & LAYERS) >> 8 if layer_size(pile, 0) == 1 else pile - 1


@jit.small
def described(survey: Survey, pile: PileState) -> int:
    return survey.piles[unsigned(pile.top)]


@jit.small
def describe_down_to(survey: Survey, game: GameState, top: int, known: int) -> None:
    """Describe the cards of a pile that lie on one which is described already."""
    found = 0
    while top != known:
        survey.path[unsigned(found)] = top
        found, top = found + 1, card_beneath(game, top)
    pile = survey.piles[unsigned(known)]
    while found:
        found -= 1
        card = survey.path[unsigned(found)]
        pile = survey.piles[unsigned(card)] = with_card(pile, rank_of(card))


@jit.small
def toggle_cards(unseen: np.ndarray, game: GameState, top: int) -> None:
    """Take the cards from `top` down out of the sets, or put them back."""
    while top != NO_CARD:
        unseen[unsigned(deck_of(game, top))] ^= as_set(top)
        top = card_beneath(game, top)


@jit
def take_survey(survey: Survey, game: GameState) -> None:
    """Of a blinded game."""
    for deck in range(len(survey.unseen)):
        survey.unseen[deck] = cards_of_deck(game, deck)
    for seat in range(seat_count(game)):
        player = game.players[seat]
        for deck in range(len(survey.unseen)):
            survey.unseen[deck] ^= player.held[deck]
        toggle_cards(survey.unseen, game, player.payoff.top)
        for pile in range(PILES):
            toggle_cards(survey.unseen, game, player.discards[pile].top)
            describe_down_to(survey, game, player.discards[pile].top, NO_CARD)
    for stack in range(STACKS):
        toggle_cards(survey.unseen, game, game.builds[stack].top)
    toggle_cards(survey.unseen, game, game.cleared.top)


@jit.small
def cards_of(ring: int) -> int:
    """The set of all cards with these ranks."""
    ranks = (ring | ring << 24) & 0x00FF000000FF
    ranks = (ranks | ranks << 12) & 0x000F000F000F
    ranks = (ranks | ranks << 6) & 0x030303030303
    return ((ranks | ranks << 3) & 0x111111111111) * ALL_FOUR << 4
