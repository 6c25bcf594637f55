"""What must hold of a game after every action, worked out from its fields and not by the engine."""

import numba
import numpy as np

from spite_env.engine.actions import FIRST_DISCARD, FIRST_MALICE
from spite_env.engine.state import (
    HAND_SIZE,
    KING,
    NO_CARD,
    PLAYING,
    QUEEN,
    STALEMATE,
    USUAL_CARD_NUMBERS,
    USUAL_CARDS,
    WON,
    GameState,
    PileState,
    PlayerState,
)
from spite_env.jit.bits import lowest

check = numba.njit(boundscheck=True)


@check
def _count_pile(game: GameState, pile: PileState, counts: np.ndarray) -> None:
    card = pile.top
    for _ in range(pile.size):
        counts[card] += 1
        card = game.beneath[card]
    assert pile.size >= 0 and card == NO_CARD, "a pile's size is wrong"


@check
def _kings_on_top(game: GameState, pile: PileState, depth: int) -> int:
    card, kings = pile.top, 0
    for _ in range(depth):
        kings += card // 8 == KING
        card = game.beneath[card]
    return kings


@check
def _check_player(game: GameState, player: PlayerState, counts: np.ndarray) -> None:
    in_hand = 0
    for deck, cards in enumerate(player.held):
        while cards:
            card = 2 * lowest(cards) + deck
            counts[card] += 1
            in_hand += not (game.rules.bonus_kings and card // 8 == KING)
            cards &= cards - 1
    assert in_hand == player.hand_size <= HAND_SIZE, "a hand's size is wrong"
    assert min(1, player.payoff.size) <= player.payoff_seen <= player.payoff.size, "payoff_seen"
    _count_pile(game, player.payoff, counts)
    open_kings = _kings_on_top(game, player.payoff, player.payoff_seen)
    for pile in player.discards:
        _count_pile(game, pile, counts)
        open_kings += _kings_on_top(game, pile, pile.size)
    assert not (game.rules.bonus_kings and open_kings), "a King has missed the bonus pile"


@check
def _check_stack(game: GameState, number: int) -> None:
    stack = game.builds[number]
    assert stack.size < (QUEEN if number < game.rules.build_stacks else 1), "a stack is too tall"
    card = stack.top
    for height in range(stack.size, 0, -1):
        is_wild = card // 8 == KING and (height > 1 or game.rules.king_as_ace)
        assert is_wild or card // 8 == height, "a stack is out of order"
        card = game.beneath[card]


@check
def check_games(records: np.ndarray) -> None:
    counts = np.empty(USUAL_CARD_NUMBERS, np.int8)
    for record in records:
        game = record.game
        counts[:] = 0
        for card in game.stock[: game.stock_size]:
            counts[card] += 1
        _count_pile(game, game.cleared, counts)
        for number, stack in enumerate(game.builds):
            _count_pile(game, stack, counts)
            _check_stack(game, number)
        for player in game.players:
            _check_player(game, player, counts)
        for card in range(USUAL_CARD_NUMBERS):
            assert counts[card] == (card >= USUAL_CARD_NUMBERS - USUAL_CARDS), (
                "a card is lost or doubled"
            )
        assert not (game.rules.recycle_at_once and game.cleared.size), "a stack was not recycled"

        mover, next_player = game.players[game.to_move], game.players[1 - game.to_move]
        assert next_player.payoff.size > 0, "the game went on after a win"
        assert (game.status == WON) == (mover.payoff.size == 0), "a win is misjudged"
        if game.status == STALEMATE or (game.status == PLAYING and mover.hand_size == 0):
            assert mover.hand_size + game.stock_size + game.cleared.size == 0, "a draw was missed"


@check
def _is_twin(game: GameState, first: int, second: int) -> bool:
    if first // 4 != second // 4 or first >= FIRST_MALICE:
        return first == second
    if first < FIRST_DISCARD:
        return game.builds[first % 4].size == game.builds[second % 4].size
    piles = game.players[game.to_move].discards
    return first == second or piles[first % 4].size + piles[second % 4].size == 0


@check
def check_slots(
    records: np.ndarray, legal: np.ndarray, masks: np.ndarray, slots: np.ndarray
) -> None:
    for row in range(len(records)):
        offered = slots[row][masks[row] == 1].astype(np.int64)
        assert legal[row][offered].all(), "a slot holds an illegal action"
        for action in np.flatnonzero(legal[row]):
            twins = 0
            for other in offered:
                twins += _is_twin(records[row].game, action, other)
            assert twins == 1, "a move has no slot, or two"
