"""A step, in two halves: moving the card, then settling what is hidden or random.

Planners call only `move_card`, and stop where `settling_reveals` a card.
"""

from spite_env.engine.actions import BUILD, DISCARD, FIRST_PILE, PAYOFF, decode, is_discard
from spite_env.engine.generator import shuffle_stock
from spite_env.engine.legal import count_actions, legal_actions
from spite_env.engine.state import (
    HAND_SIZE,
    NO_CARD,
    NO_SUIT,
    QUEEN,
    STALEMATE,
    WON,
    GameState,
    PileState,
    PlayerState,
    add_to_stock,
    can_draw,
    chief_rival,
    held_cards,
    hold,
    is_bonus,
    is_wide,
    lead_of,
    mover,
    next_player,
    of_rank,
    pop,
    push,
    release,
    seat_after,
    seat_count,
    suit_bit,
    suit_of,
    suits_held,
    take_from_stock,
)
from spite_env.jit import jit
from spite_env.jit.bits import lowest


@jit.small
def suit_to_spend(game: GameState, rank: int) -> int:
    """The first suit held of that rank, keeping the suit of the opponent's payoff top for last."""
    if is_wide(game) and game.rules.numbered:
        return NO_SUIT
    suits = suits_held(mover(game), rank)
    others = suits & ~suit_bit(game, next_player(game).payoff.top)
    return lowest(others if others else suits)


@jit.small
def take(game: GameState, source: int, as_malice: bool) -> int:
    player = mover(game)
    if source == PAYOFF:
        player.payoff_seen -= 1
        return pop(game, player.payoff)
    if source >= FIRST_PILE:
        return pop(game, player.discards[source - FIRST_PILE])
    suit = suit_of(next_player(game).payoff.top) if as_malice else suit_to_spend(game, source)
    return release(game, player, source, suit)


@jit
def clear_stack(game: GameState, stack: PileState) -> None:
    """Lay a completed stack on the cleared pile, in the order in which it lay."""
    bottom = stack.top
    while game.beneath[bottom] != NO_CARD:
        bottom = game.beneath[bottom]
    game.beneath[bottom] = game.cleared.top
    game.cleared.top = stack.top
    game.cleared.size += stack.size
    stack.top, stack.size = NO_CARD, 0


@jit.small
def build(game: GameState, source: int, stack: PileState) -> None:
    push(game, stack, take(game, source, False))
    if stack.size == QUEEN:
        clear_stack(game, stack)


@jit.small
def discard(game: GameState, rank: int, pile: PileState) -> None:
    player = mover(game)
    while True:
        push(game, pile, release(game, player, rank, suit_to_spend(game, rank)))
        if not (game.rules.discard_all and of_rank(held_cards(player), rank)):
            return


@jit.small
def play_malice(game: GameState, source: int) -> None:
    push(game, next_player(game).payoff, take(game, source, True))
    next_player(game).payoff_seen += 1


@jit.small
def move_card(game: GameState, action: int) -> None:
    """The first half of a legal action. It uses nothing hidden and no randomness."""
    kind, source, target = decode(action)
    if kind == BUILD:
        build(game, source, game.builds[target])
    elif kind == DISCARD:
        discard(game, source, mover(game).discards[target])
    else:
        play_malice(game, source)


@jit.small
def settling_reveals(game: GameState) -> bool:
    """Whether the play just made turns up a payoff card, wins, or refills the hand."""
    player = mover(game)
    return player.payoff_seen == 0 or (player.hand_size == 0 and can_draw(game))


@jit
def recycle(game: GameState) -> None:
    while game.cleared.size > 0:
        add_to_stock(game, pop(game, game.cleared))
    shuffle_stock(game)


@jit.small
def turn_up_payoff(game: GameState, player: PlayerState) -> None:
    while is_bonus(game, player.payoff.top):
        hold(game, player, pop(game, player.payoff))
    player.payoff_seen = player.payoff.size > 0


@jit.small
def fill_hand(game: GameState, player: PlayerState) -> None:
    while player.hand_size < HAND_SIZE:
        if game.stock_size == 0:
            if not can_draw(game):
                return
            recycle(game)
        hold(game, player, take_from_stock(game))


@jit
def pass_to_an_action(game: GameState) -> bool:
    """Pass over players who have no action, if the rules do. Tells whether the mover then has one.

    Such a player had nothing to draw, so neither has the next. If all are passed, the turn is back.
    """
    for _ in range(seat_count(game) if game.rules.passes else 1):
        if mover(game).hand_size > 0 or count_actions(legal_actions(game)) > 0:
            return True
        game.to_move = seat_after(game, game.to_move, int(game.rules.passes))
    return False


@jit
def end_if_over(game: GameState) -> None:
    """End the game if the player to move has won, or if play cannot go on."""
    if mover(game).payoff.size == 0:
        game.status = WON
    elif not pass_to_an_action(game):
        game.status = STALEMATE


@jit.small
def stalemate_result(game: GameState, seat: int) -> int:
    """What a stalemate here gives the seat: +1 for a win, -1 for a loss, 0 for a draw."""
    if not game.rules.fewer_cards_win:
        return 0
    if lead_of(game, seat) > 0:
        return 1
    return -1 if lead_of(game, chief_rival(game, seat)) > 0 else 0


@jit.small
def result(game: GameState, seat: int) -> int:
    """+1 if the seat has won, -1 if it has lost, else 0."""
    if game.status == STALEMATE:
        return stalemate_result(game, seat)
    return int(game.status == WON) * (1 if game.to_move == seat else -1)


@jit.small
def settle(game: GameState, action: int) -> None:
    """The second half of an action: reshuffle, turn up, pass the turn, refill."""
    if game.cleared.size > 0 and game.rules.recycle_at_once:
        recycle(game)
    if mover(game).payoff_seen == 0:
        turn_up_payoff(game, mover(game))
    if is_discard(action):
        game.to_move = seat_after(game, game.to_move, 1)
    player = mover(game)
    if player.payoff.size > 0 and (is_discard(action) or player.hand_size == 0):
        fill_hand(game, player)
    if player.payoff.size == 0 or player.hand_size == 0:
        end_if_over(game)


@jit.small
def step(game: GameState, action: int) -> None:
    move_card(game, action)
    settle(game, action)
