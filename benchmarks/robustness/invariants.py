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
    WON,
    GameState,
    PileState,
    PlayerState,
)
from spite_env.jit.bits import lowest

check = numba.njit(boundscheck=True)

CARD_NUMBERS = 256
FIRST_JOKER_DECK = 3
DECK_OFFSETS = 0, 1, 128, 129, 136


@check
def _card(rank: int, suit: int, deck: int) -> int:
    return 8 * rank + 2 * suit + DECK_OFFSETS[deck]


@check
def _rank(card: int) -> int:
    return min(card % 128 // 8, KING)


@check
def _count_packs(game: GameState) -> np.ndarray:
    counts = np.zeros(CARD_NUMBERS, np.int16)
    for deck in range(game.rules.decks):
        for rank in range(1, KING + 1):
            for suit in range(4):
                counts[_card(rank, suit, deck)] += 1
    for joker in range(game.rules.decks * game.rules.jokers):
        counts[_card(KING, joker % 4, FIRST_JOKER_DECK + joker // 4)] += 1
    return counts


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
        kings += _rank(card) == KING
        card = game.beneath[card]
    return kings


@check
def _check_player(game: GameState, player: PlayerState, counts: np.ndarray) -> None:
    in_hand = 0
    for deck, cards in enumerate(player.held):
        while cards:
            card = _card(lowest(cards) // 4, lowest(cards) % 4, deck)
            counts[card] += 1
            in_hand += not (game.rules.bonus_kings and _rank(card) == KING)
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
        is_wild = _rank(card) == KING and (height > 1 or game.rules.king_as_ace)
        assert is_wild or _rank(card) == height, "a stack is out of order"
        card = game.beneath[card]


@check
def _can_play(game: GameState, card: int, target: int) -> bool:
    """`target` is the next player's payoff top."""
    for stack in game.builds[: game.rules.build_stacks]:
        is_wild = _rank(card) == KING and (stack.size > 0 or game.rules.king_as_ace)
        if is_wild or _rank(card) == stack.size + 1:
            return True
    is_near = abs(_rank(card) - _rank(target)) <= 1 and KING not in (_rank(card), _rank(target))
    return (
        game.rules.malice_plays and card != NO_CARD and is_near and card % 8 // 2 == target % 8 // 2
    )


@check
def _has_action(game: GameState, seat: int) -> bool:
    player, target = game.players[seat], game.players[(seat + 1) % game.rules.players].payoff.top
    if player.hand_size + game.stock_size + game.cleared.size > 0:
        return True
    found = _can_play(game, player.payoff.top, target)
    for pile in player.discards:
        found |= _can_play(game, pile.top, target)
    return found or (player.held.any() and _can_play(game, _card(KING, 0, 0), target))


@check
def _check_turn(game: GameState) -> None:
    assert 0 <= game.to_move < game.rules.players, "nobody sits where the turn is"
    mover = game.players[game.to_move]
    assert (game.status == WON) == (mover.payoff.size == 0), "a win is misjudged"
    if game.status != WON:
        assert mover.hand_size > 0 or game.stock_size + game.cleared.size == 0, "a draw was missed"
        assert (game.status == PLAYING) == _has_action(game, game.to_move), (
            "a stalemate is misjudged"
        )
    for seat in range(game.rules.players):
        if seat != game.to_move:
            assert game.players[seat].payoff.size > 0, "the game went on after a win"
            if game.status == STALEMATE and game.rules.passes:
                assert not _has_action(game, seat), "the game ended while a player had an action"


@check
def check_games(records: np.ndarray) -> None:
    """They all have the same rules."""
    packs, counts = _count_packs(records[0].game), np.empty(CARD_NUMBERS, np.int16)
    for record in records:
        game = record.game
        counts[:] = 0
        for card in game.stock[: game.stock_size]:
            counts[card] += 1
        _count_pile(game, game.cleared, counts)
        for number, stack in enumerate(game.builds):
            _count_pile(game, stack, counts)
            _check_stack(game, number)
        for player in game.players[: game.rules.players]:
            _check_player(game, player, counts)
        assert (counts == packs).all(), "a card is lost or doubled"
        assert not (game.rules.recycle_at_once and game.cleared.size), "a stack was not recycled"
        _check_turn(game)


@check
def check_passes(records: np.ndarray, movers: np.ndarray, actions: np.ndarray) -> int:
    """Just after those seats have played those actions. Tells how many players were passed over."""
    passes = 0
    for row in range(len(records)):
        game, is_discard = records[row].game, FIRST_DISCARD <= actions[row] < FIRST_MALICE
        seat = (movers[row] + is_discard) % game.rules.players
        while seat != game.to_move:
            assert game.rules.passes and game.status == PLAYING, "the wrong player is to move"
            assert not _has_action(game, seat), "a player with an action was passed over"
            seat, passes = (seat + 1) % game.rules.players, passes + 1
    return passes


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
