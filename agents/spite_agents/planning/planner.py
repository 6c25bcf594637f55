"""`planner-v1`: fixed rules for what the end of a turn is worth, and what a discard costs.

The numbers were tuned by the cross-entropy method against greedy, under both presets at once.
They are frozen.
"""

import numpy as np

from spite_agents.planning.tree import (
    MAY_DISCARD,
    MUST_PLAY,
    NO_ACTION,
    REVEALS,
    STUCK,
    TREE,
    grow,
    write_line,
)
from spite_env.encodings import (
    distinct_discards,
    gap_to,
    held_ranks,
    kings_at_hand,
    missing_cards,
    on_ring,
    payoff_gap,
    reachable,
    steps,
    top_ranks,
    wanted_ranks,
)
from spite_env.engine import (
    FIRST_DISCARD,
    KING,
    PILES,
    GameState,
    PlayerState,
    chief_rival,
    count_held,
    decode,
    greedy_action,
    mover,
    next_player,
    player_at,
    rank_of,
    seat_after,
    seat_count,
    stalemate_result,
)
from spite_env.jit import count, jit, lowest
from spite_env.play import CompiledAgent, GameArray, turn_loop

MAX_NODES = 64

# Worth, in payoff cards.
WIN = 1000.0
STEP_OF_THE_RUN = 1.3  # A covering card one rank lower is no burden: its owner needed it anyway.
KING_HELD, KING_ON_A_PILE = 0.6, 0.15
CARD_IN_HAND = -0.08  # It stands in the way of a fresh one.
CARD_IN_A_PILE, CARD_IN_A_PILE_WHEN_DRY, DRY_STOCK = 0.05, -0.11, 10
DISTINCT_RANK = 0.02
NEW_HAND = 0.95
NEW_PAYOFF_CARD, RANK_IN_REACH = 0.4, 0.12
# Spite: what it costs to leave the opponent a run, and how each card that they lack lessens it.
THREAT, THREAT_IN_MID_TURN, THREAT_PER_MISSING_CARD = -1.05, -0.7, 0.27
RIVAL_GAP, RIVAL_RANK_IN_REACH = 0.06, -0.02
# With more seats: the shares of that for the next player, and for the one nearest to winning.
NEXT_PLAYER, CHIEF_WHO_IS_NEXT, CHIEF_FURTHER_ON = 0.4, 0.4, 0.3

# The costs of a discard. Onto the same rank it is free.
ON_AN_EMPTY_PILE, DESCENDING, OUT_OF_ORDER, PER_STEP_OUT_OF_ORDER = 0.1, 0.67, 1.0, 0.03
ON_A_KING, OF_A_KING = 5.0, 10.0
BURYING_THE_RUN, PART_OF_THE_RUN = 0.7, 0.25
HELD_TWICE, ON_ANOTHER_PILE, PER_STEP_FROM_A_STACK = -1.9, 0.3, -0.03


@jit.small
def _burden(game: GameState, player: PlayerState) -> float:
    burden, card = float(player.payoff.size), player.payoff.top
    for _ in range(player.payoff_seen - 1):
        burden -= STEP_OF_THE_RUN * (rank_of(game.beneath[card]) == rank_of(card) + 1)
        card = game.beneath[card]
    return burden


@jit.small
def _holdings(game: GameState) -> float:
    player = mover(game)
    held = count_held(player, KING)
    worth = KING_HELD * held + KING_ON_A_PILE * (kings_at_hand(player) - held)
    worth += CARD_IN_HAND * player.hand_size
    worth += DISTINCT_RANK * count(held_ranks(player) | top_ranks(player))
    is_dry = game.stock_size + game.cleared.size < DRY_STOCK  # Hoarding now invites a draw.
    for pile in range(PILES):
        worth += (CARD_IN_A_PILE_WHEN_DRY if is_dry else CARD_IN_A_PILE) * player.discards[
            pile
        ].size
    return worth


@jit.small
def _prospects(game: GameState) -> float:
    """What the cards about to be revealed may bring."""
    player = mover(game)
    worth = NEW_HAND * (player.hand_size == 0)
    if player.payoff_seen == 0:
        reach = reachable(wanted_ranks(game), held_ranks(player) | top_ranks(player))
        worth += NEW_PAYOFF_CARD + RANK_IN_REACH * count(reach)
    return worth


@jit.small
def _spite_for(game: GameState, rival: PlayerState, goes_on: bool) -> float:
    gap, threat = payoff_gap(game, rival), THREAT_IN_MID_TURN if goes_on else THREAT
    for _ in range(missing_cards(game, rival, gap) - kings_at_hand(rival)):
        threat *= THREAT_PER_MISSING_CARD
    reach = reachable(wanted_ranks(game), top_ranks(rival))
    return threat + RIVAL_GAP * gap + RIVAL_RANK_IN_REACH * count(reach)


@jit.small
def _spite(game: GameState, goes_on: bool) -> float:
    spite = _spite_for(game, next_player(game), goes_on)
    if seat_count(game) == 2:
        return spite
    chief = chief_rival(game, game.to_move)
    is_next = chief == seat_after(game, game.to_move, 1)
    for_chief = _spite_for(game, player_at(game, chief), goes_on)
    return NEXT_PLAYER * spite + (CHIEF_WHO_IS_NEXT if is_next else CHIEF_FURTHER_ON) * for_chief


@jit
def _worth(game: GameState, kind: int) -> float:
    if mover(game).payoff.size == 0:
        return WIN
    if kind == STUCK:
        return WIN if stalemate_result(game, game.to_move) > 0 else -WIN
    worth = _burden(game, next_player(game)) - _burden(game, mover(game)) + _holdings(game)
    return worth + _spite(game, kind == REVEALS) + (_prospects(game) if kind == REVEALS else 0)


@jit.small
def _is_in_run(rank: int, payoff: int, gap: int) -> bool:
    return on_ring(payoff) and 0 < steps(rank, payoff) <= gap


@jit.small
def _discard_cost(game: GameState, rank: int, pile: int, gap: int) -> float:
    player = mover(game)
    top, payoff = rank_of(player.discards[pile].top), rank_of(player.payoff.top)
    if rank == KING:
        return OF_A_KING + (top != KING) + on_ring(top)
    cost = HELD_TWICE * (count_held(player, rank) > 1)
    cost += PART_OF_THE_RUN * _is_in_run(rank, payoff, gap)
    cost += PER_STEP_FROM_A_STACK * gap_to(wanted_ranks(game), rank)
    if top == rank:
        return cost
    cost += ON_ANOTHER_PILE * (top_ranks(player) >> rank - 1 & 1)
    if not on_ring(top):
        return cost + (ON_A_KING if top == KING else ON_AN_EMPTY_PILE)
    if steps(rank, top) == 1:
        return cost + DESCENDING
    cost += OUT_OF_ORDER + PER_STEP_OUT_OF_ORDER * steps(rank, top)
    return cost + BURYING_THE_RUN * _is_in_run(top, payoff, gap)


@jit
def _cheapest_discard(game: GameState) -> int:
    discards, gap = distinct_discards(game), payoff_gap(game, mover(game))
    cheapest, lowest_cost = NO_ACTION, np.inf
    while discards:
        action = FIRST_DISCARD + lowest(discards)
        discards &= discards - 1
        _, rank, pile = decode(action)
        cost = _discard_cost(game, rank, pile, gap)
        if cost < lowest_cost:
            cheapest, lowest_cost = action, cost
    return cheapest


@jit
def planner_line(game: GameState, trees: np.ndarray, _noise: np.uint64, line: np.ndarray) -> int:
    tree = trees[0]
    grow(tree, game, MAX_NODES)
    best, best_worth = -1, -np.inf
    for node in range(tree.size):
        if tree.kinds[node] != MUST_PLAY:
            worth = _worth(tree.games[node], tree.kinds[node])
            if worth > best_worth:
                best, best_worth = node, worth
    if best < 0:  # The cap fell among forced plays.
        line[0] = greedy_action(game)
        return 1
    discard = _cheapest_discard(tree.games[best]) if tree.kinds[best] == MAY_DISCARD else NO_ACTION
    return write_line(tree, best, discard, line)


planner_turns = turn_loop(planner_line)


class Planner(CompiledAgent):
    name = built_in_name = "planner-v1"
    chunk = 1024

    def play_rows(self, games: GameArray, rows: np.ndarray, line: np.ndarray) -> None:
        planner_turns(games.records, games.log, rows, np.empty(1, TREE[games.game_type]), line)
