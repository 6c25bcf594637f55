"""`planner-v1`: fixed rules for what the end of a turn is worth, and what a discard costs."""

import numpy as np

from spite_agents.planning.planner_weights import MORE_SEATS, TWO_SEATS, PlannerWeights
from spite_agents.planning.tree import (
    MAY_DISCARD,
    MUST_PLAY,
    NO_ACTION,
    REVEALS,
    STUCK,
    TREE,
    Tree,
    grow,
    write_line,
)
from spite_env.encodings import (
    RING,
    copies_at_hand,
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
from spite_env.jit import count, jit, lowest, scratch_record
from spite_env.play import CompiledAgent, GameArray, turn_loop

MAX_NODES = 64

WIN = 1000.0
DRY_STOCK = 10


@jit.small
def _burden(weights: PlannerWeights, game: GameState, player: PlayerState) -> float:
    burden, card = float(player.payoff.size), player.payoff.top
    for _ in range(player.payoff_seen - 1):
        burden -= weights.step_of_the_run * (rank_of(game.beneath[card]) == rank_of(card) + 1)
        card = game.beneath[card]
    return burden


@jit.small
def _holdings(weights: PlannerWeights, game: GameState) -> float:
    player = mover(game)
    held = count_held(player, KING)
    worth = weights.king_held * held + weights.king_on_a_pile * (kings_at_hand(player) - held)
    worth += weights.card_in_hand * player.hand_size
    worth += weights.distinct_rank * count(held_ranks(player) | top_ranks(player))
    is_dry = game.stock_size + game.cleared.size < DRY_STOCK  # Hoarding now invites a draw.
    for pile in range(PILES):
        worth += (
            weights.card_in_a_pile_when_dry if is_dry else weights.card_in_a_pile
        ) * player.discards[pile].size
    return worth


@jit.small
def _prospects(weights: PlannerWeights, game: GameState) -> float:
    """What the cards about to be revealed may bring."""
    player = mover(game)
    worth = weights.new_hand * (player.hand_size == 0)
    if player.payoff_seen == 0:
        reach = reachable(wanted_ranks(game), held_ranks(player) | top_ranks(player))
        worth += weights.new_payoff_card + weights.rank_in_reach * count(reach)
    return worth


@jit.small
def _spite_for(
    weights: PlannerWeights, game: GameState, rival: PlayerState, goes_on: bool
) -> float:
    gap, threat = payoff_gap(game, rival), weights.threat_in_mid_turn if goes_on else weights.threat
    for _ in range(missing_cards(game, rival, gap) - kings_at_hand(rival)):
        threat *= weights.threat_per_missing_card
    reach = reachable(wanted_ranks(game), top_ranks(rival))
    return threat + weights.rival_gap * gap + weights.rival_rank_in_reach * count(reach)


@jit.small
def _spite(weights: PlannerWeights, game: GameState, goes_on: bool) -> float:
    spite = _spite_for(weights, game, next_player(game), goes_on)
    if seat_count(game) == 2:
        return spite
    chief = chief_rival(game, game.to_move)
    is_next = chief == seat_after(game, game.to_move, 1)
    share = weights.chief_who_is_next if is_next else weights.chief_further_on
    for_chief = _spite_for(weights, game, player_at(game, chief), goes_on)
    return weights.next_player * spite + share * for_chief


@jit
def _worth(weights: PlannerWeights, game: GameState, kind: int) -> float:
    if mover(game).payoff.size == 0:
        return WIN
    if kind == STUCK:
        return WIN if stalemate_result(game, game.to_move) > 0 else -WIN
    worth = _burden(weights, game, next_player(game)) - _burden(weights, game, mover(game))
    worth += _holdings(weights, game)
    for pile in range(PILES * (seat_count(game) > 2)):
        worth += weights.empty_pile * (mover(game).discards[pile].size == 0)
    worth += _spite(weights, game, kind == REVEALS)
    return worth + (_prospects(weights, game) if kind == REVEALS else 0)


@jit.small
def _is_in_run(rank: int, payoff: int, gap: int) -> bool:
    return on_ring(payoff) and 0 < steps(rank, payoff) <= gap


@jit.small
def _discard_cost(
    weights: PlannerWeights, game: GameState, rank: int, pile: int, gap: int
) -> float:
    player = mover(game)
    top, payoff = rank_of(player.discards[pile].top), rank_of(player.payoff.top)
    if rank == KING:
        return weights.of_a_king + (top != KING) + on_ring(top)
    cost = weights.held_twice * (count_held(player, rank) > 1)
    cost += weights.part_of_the_run * _is_in_run(rank, payoff, gap)
    cost += weights.per_step_from_a_stack * gap_to(wanted_ranks(game), rank)
    if top == rank:
        return cost
    cost += weights.on_another_pile * (top_ranks(player) >> rank - 1 & 1)
    if not on_ring(top):
        return cost + (weights.on_a_king if top == KING else weights.on_an_empty_pile)
    if steps(rank, top) == 1:
        return cost + weights.descending
    cost += weights.out_of_order + weights.per_step_out_of_order * steps(rank, top)
    return cost + weights.burying_the_run * _is_in_run(top, payoff, gap)


@jit.small
def _burial_cost(weights: PlannerWeights, game: GameState, rank: int, pile: int) -> float:
    player = mover(game)
    top, payoff = rank_of(player.discards[pile].top), rank_of(player.payoff.top)
    nearness = (RING - steps(rank, payoff)) % RING / (RING - 1)  # 1 just below the payoff card.
    cost = weights.discarding_near_payoff * nearness * (on_ring(rank) & on_ring(payoff))
    if not (on_ring(top) and on_ring(rank)) or steps(rank, top) <= 1:
        return cost
    cost += weights.burying_the_last * (sum(copies_at_hand(player, top)) == 1)
    cost += weights.per_card_buried * min(player.discards[pile].size, 6)
    return cost + weights.per_step_to_bury * gap_to(wanted_ranks(game), top)


@jit
def _cheapest_discard(weights: PlannerWeights, game: GameState) -> int:
    discards, gap = distinct_discards(game), payoff_gap(game, mover(game))
    cheapest, lowest_cost = NO_ACTION, np.inf
    while discards:
        action = FIRST_DISCARD + lowest(discards)
        discards &= discards - 1
        _, rank, pile = decode(action)
        cost = _discard_cost(weights, game, rank, pile, gap)
        if seat_count(game) > 2:
            cost += _burial_cost(weights, game, rank, pile)
        if cost < lowest_cost:
            cheapest, lowest_cost = action, cost
    return cheapest


@jit
def _best_line(weights: PlannerWeights, game: GameState, tree: Tree, line: np.ndarray) -> int:
    grow(tree, game, MAX_NODES, False)
    best, best_worth = -1, -np.inf
    for node in range(tree.size):
        if tree.kinds[node] != MUST_PLAY:
            worth = _worth(weights, tree.games[node], tree.kinds[node])
            if worth > best_worth:
                best, best_worth = node, worth
    if best < 0:  # The cap fell among forced plays.
        line[0] = greedy_action(game)
        return 1
    discard = (
        _cheapest_discard(weights, tree.games[best])
        if tree.kinds[best] == MAY_DISCARD
        else NO_ACTION
    )
    return write_line(tree, best, discard, line)


@jit
def planner_line(game: GameState, trees: np.ndarray, _noise: np.uint64, line: np.ndarray) -> int:
    return _best_line(TWO_SEATS if seat_count(game) == 2 else MORE_SEATS, game, trees[0], line)


planner_turns = turn_loop(planner_line)


class Planner(CompiledAgent):
    name = built_in_name = "planner-v1"
    chunk = 1024

    def play_rows(
        self, games: GameArray, rows: np.ndarray, line: np.ndarray, is_reply: bool
    ) -> None:
        planner_turns(
            games.records, games.log, rows, scratch_record(TREE[games.game_type]), line, is_reply
        )
