"""Writes the features of an afterstate, each into a slot of its own.

An afterstate is a blinded game after a discard, or after a play that would reveal a card. The
player who made it is still `to_move`. The endings of a turn share most of their features, so the
`Inputs` are rewritten only where they may have changed.
"""

from typing import Any, TypeAlias

import numpy as np

from spite_agents.planning.champion.features import (
    AT,
    BREAKS,
    COSTS,
    FEW,
    FLAG,
    GAPS,
    HANDS,
    KINGS_HELD,
    LEADS,
    MISSING,
    NEARNESS,
    NOTHING,
    OUTS,
    PAYOFF_SIZES,
    PILE_SIZES,
    PLENTY,
    RIVALS,
    SHARES,
    SIDES,
    STEPS,
    STOCK_SIZES,
    THREE,
    TOTALS,
    TWICE_ROUND,
)
from spite_agents.planning.champion.reach import (
    Reach,
    cost_of,
    play_out_hand,
    ranks_in_order,
    reach_of,
)
from spite_agents.planning.champion.survey import (
    SURVEY,
    breaks_in,
    card_sets,
    cards_of,
    described,
    layer_rank,
    layer_size,
    take_survey,
    toggle_cards,
)
from spite_env.encodings import (
    RING,
    gap_to,
    has_rank,
    held_ranks,
    lacking_ranks,
    offsets,
    on_ring,
    payoff_gap,
    steps,
    top_ranks,
    wanted_ranks,
)
from spite_env.engine import (
    ACE,
    ALL_FOUR,
    KING,
    KINGS,
    MAX_CARDS,
    NO_CARD,
    PILES,
    STACKS,
    SUITS,
    GameState,
    PlayerState,
    at_rank,
    card_beneath,
    count_among,
    count_held,
    for_each_game_type,
    held_cards,
    lead,
    malice_cards,
    malice_sources,
    mover,
    next_player,
    of_rank,
    player_after,
    rank_of,
    seat_count,
    suit_bit,
    unsigned,
)
from spite_env.jit import count, jit, lowest

OWN, OTHER = range(SIDES)
STALE = -1

SLOT, _USED = offsets(
    {
        "unseen": RING + 1,
        "frame": 4,
        "other_piles": (PILES, 3),
        "stacks": STACKS,
        "table": 6,
        "seen_payoffs": (SIDES, 2),
        "suits": (SIDES, PILES),
        "hand": RING,
        "piles": (PILES, 5),
        "own": 3,
        "runs": (SIDES, 4),
        "distinct": (SIDES, THREE),
        "reach": (SIDES, 2),
        "malice": SIDES,
        "prospects": 5,
        "rivals": (RIVALS, 4),
    }
)
SLOTS = _USED + -_USED % 64

INPUTS = for_each_game_type(
    lambda game: [
        ("slots", np.int16, (SLOTS,)),
        ("survey", SURVEY[game]),
        ("unseen", card_sets(game)),  # With any stack that goes back into the stock at once.
        ("unseen_count", np.int64),
        ("turns", np.int16, (KING + 1,)),  # By rank: how far its rows turn.
        ("other_cost", np.int64),  # Of the other player's payoff card.
        ("first_cleared", np.int64),  # A stack that is completed later may hold any cards.
        # What the slots were last written for.
        ("frame", np.int64),
        ("held", card_sets(game)),
        ("piles", np.int64, (PILES,)),
        ("scratch", np.int64, (PILES,)),
    ]
)
Inputs: TypeAlias = Any

_PILE_SIZES = np.searchsorted([1, 2, 3, 4, 5, 6, 8, 11, 16], range(MAX_CARDS), "right").astype(
    np.int8
)
_NEARNESS = np.searchsorted([2, 3, 5, 8, 12, 17, 23], range(MAX_CARDS), "right").astype(np.int8)


@jit.small
def _below(number: int, limit: int) -> int:
    return min(number, limit - 1)


@jit.small
def _fixed(first: int, row: int) -> int:
    return first + row * RING


@jit.small
def _turning(inputs: Inputs, first: int, row: int, rank: int) -> int:
    """`NOTHING` for a King, and for no card."""
    return (first + row * TWICE_ROUND + inputs.turns[unsigned(rank)]) * on_ring(rank)


@jit.small
def _step_down(pile: int, layer: int) -> int:
    upper, lower = layer_rank(pile, layer), layer_rank(pile, layer + 1)
    step = RING if (upper == KING) | (lower == KING) else steps(upper, lower)
    return step * (lower != 0)


@jit.small
def _shape_of(side: int, size: int, pile: int) -> int:
    row = side * PILE_SIZES + _PILE_SIZES[unsigned(size)]
    return _fixed(AT.pile_size_and_breaks, row * BREAKS + _below(breaks_in(pile), BREAKS))


@jit.small
def _top_or_kings(side: int, pile: int, feature: int) -> int:
    kings = _fixed(AT.kings_on_top, side * THREE + min(layer_size(pile, 0), THREE) - 1)
    return kings if layer_rank(pile, 0) == KING else feature


@jit.small
def _write_unseen(inputs: Inputs, game: GameState) -> None:
    for deck in range(len(inputs.held)):
        inputs.unseen[deck] = inputs.survey.unseen[deck]
    if game.rules.recycle_at_once:
        toggle_cards(inputs.unseen, game, game.cleared.top)
    inputs.unseen_count = total = max(count_among(inputs.unseen, -1), 1)
    scale = (2 * KING << 16) // total  # A rank with its fair share comes to 2.
    for rank in range(ACE, KING):
        plenty = count_among(inputs.unseen, at_rank(ALL_FOUR, rank)) * scale + 0x8000 >> 16
        feature = _turning(inputs, AT.unseen, _below(plenty, PLENTY), rank)
        inputs.slots[SLOT.unseen + rank - ACE] = feature * (plenty != 2)
    kings = count_among(inputs.unseen, KINGS) * 2 * scale + 0x8000 >> 16
    inputs.slots[SLOT.unseen + RING] = _fixed(AT.kings_unseen, _below(kings, KINGS_HELD))


@jit.small
def _write_other_piles(inputs: Inputs, other: PlayerState) -> None:
    slots, total = inputs.slots, 0
    for index in range(PILES):
        pile, size = described(inputs.survey, other.discards[index]), other.discards[index].size
        at, is_thick = SLOT.other_piles + 3 * index, layer_size(pile, 0) > 1
        row = is_thick * FEW + _below(_step_down(pile, 0), FEW)
        top = _turning(inputs, AT.other_top_layer, row, layer_rank(pile, 0))
        slots[at] = _top_or_kings(OTHER, pile, top)
        slots[at + 1] = _turning(inputs, AT.other_second_layer, is_thick, layer_rank(pile, 1))
        slots[at + 2] = _shape_of(OTHER, size, pile)
        total += size
    slots[SLOT.frame] = _fixed(AT.cards_in_piles, TOTALS + _below(total // 3, TOTALS))


@jit
def _write_frame(inputs: Inputs, game: GameState) -> None:
    """What changes only with a payoff card or a completed stack."""
    slots, other = inputs.slots, next_player(game)
    first = rank_of(mover(game).payoff.top)
    first = first if on_ring(first) else rank_of(other.payoff.top)
    for rank in range(ACE, KING):
        inputs.turns[rank] = steps(rank, first if on_ring(first) else ACE)
    for deck in range(len(inputs.held)):
        inputs.held[deck] = STALE
    for pile in range(PILES):
        inputs.piles[pile] = STALE
    _write_unseen(inputs, game)
    _write_other_piles(inputs, other)
    slots[SLOT.frame + 1] = _turning(inputs, AT.ace, 0, ACE)
    if game.rules.bonus_kings:
        kings = _below(count_held(other, KING), KINGS_HELD)
        slots[SLOT.frame + 2] = _fixed(AT.kings_held, KINGS_HELD + kings)
    if not game.rules.recycle_at_once:
        card, kings = game.cleared.top, 0
        while card != NO_CARD:
            card, kings = card_beneath(game, card), kings + (rank_of(card) == KING)
        row = _below(game.stock_size // 4, MISSING) * FEW + _below(kings, FEW)
        slots[SLOT.frame + 3] = _fixed(AT.stock_and_cleared_kings, row)


@jit.small
def _write_run(inputs: Inputs, game: GameState, side: int, goes_on: bool, reach: Reach) -> None:
    """How near the payoff card is, how likely the cards that it lacks, and what it would open."""
    player, rival = player_after(game, side), player_after(game, 1 - side)
    slots, at, payoff = inputs.slots, SLOT.runs + 4 * side, rank_of(player.payoff.top)
    if not on_ring(payoff):
        slots[at] = slots[at + 1] = slots[at + 2] = slots[at + 3] = NOTHING
        return
    gap, stage = gap_to(wanted_ranks(game), payoff), side * FLAG + goes_on
    lacking = lacking_ranks(game, player, gap) & ~reach.at_hand
    missing, need = _below(count(lacking), MISSING), count(lacking) - reach.kings
    slots[at] = _fixed(AT.gap_and_missing, (side * RING + gap) * MISSING + missing)
    row = (stage * MISSING + missing) * FEW + _below(reach.kings, FEW)
    slots[at + 1] = _fixed(AT.missing_and_kings, row)
    outs = count_among(inputs.unseen, cards_of(lacking) | KINGS)
    share = np.uint32(3 * OUTS * outs) // np.uint32(inputs.unseen_count * max(need, 1))
    row = (stage * THREE + need - 1) * OUTS + _below(int(share), OUTS)
    slots[at + 2] = _fixed(AT.need_and_outs, row) * (0 < need <= THREE)
    target, cost = rank_of(rival.payoff.top), max(cost_of(reach, payoff) - reach.kings, 0)
    row = (side * RING + steps(payoff, target)) * COSTS + cost
    slots[at + 3] = _fixed(AT.payoff_to_payoff, row) * on_ring(target)


@jit.small
def _write_side(inputs: Inputs, game: GameState, side: int, goes_on: bool) -> Reach:
    player, rival = player_after(game, side), player_after(game, side + 1)
    slots, reach = inputs.slots, reach_of(inputs.survey, player, wanted_ranks(game))
    _write_run(inputs, game, side, goes_on, reach)
    held, in_order = held_ranks(player), ranks_in_order(inputs.survey, player)
    for kind, ranks in enumerate((top_ranks(player), in_order, reach.at_hand)):
        row = (side * THREE + kind) * (RING + 1) + count(held | ranks)
        slots[SLOT.distinct + side * THREE + kind] = _fixed(AT.distinct_ranks, row)
    at, row = SLOT.reach + 2 * side, (side * FLAG + goes_on) * THREE
    slots[at] = _fixed(AT.ranks_in_reach, row * (RING + 1) + count(reach.free))
    row += 1 + (reach.kings > 0)
    slots[at + 1] = _fixed(AT.ranks_in_reach, row * (RING + 1) + count(reach.for_one))
    if game.rules.malice_plays:
        target = rival.payoff.top
        plays = _below(count(malice_sources(player, target)), THREE)
        outs = _below(count_among(inputs.unseen, malice_cards(target)), MISSING)
        row = (side * THREE + plays) * MISSING + outs
        slots[SLOT.malice + side] = _fixed(AT.malice_plays_and_outs, row)
        for pile in range(PILES):
            top = player.discards[pile].top
            is_in_suit = (suit_bit(game, top) == suit_bit(game, target)) & (target != NO_CARD)
            feature = _turning(inputs, AT.top_in_payoff_suit, side, rank_of(top))
            slots[SLOT.suits + side * PILES + pile] = feature * is_in_suit
    return reach


@jit.small
def _write_hand(inputs: Inputs, game: GameState) -> None:
    player, suit, changed = mover(game), suit_bit(game, next_player(game).payoff.top), 0
    for deck in range(len(inputs.held)):
        changed |= (player.held[deck] ^ inputs.held[deck]) & cards_of(0xFFF)
        inputs.held[deck] = player.held[deck]
    while changed:
        rank = lowest(changed) // SUITS
        changed &= ~at_rank(ALL_FOUR, rank)
        held = min(count_held(player, rank), THREE)
        in_suit = game.rules.malice_plays & (of_rank(held_cards(player), rank) & suit != 0)
        feature = _turning(inputs, AT.hand, (held - 1) * FLAG + in_suit, rank)
        inputs.slots[unsigned(SLOT.hand + rank - ACE)] = feature * (held > 0)


@jit.small
def _write_pile(inputs: Inputs, index: int, pile: int, size: int) -> None:
    slots, at = inputs.slots, SLOT.piles + 5 * index
    thickness = min(layer_size(pile, 0), THREE)
    row = (thickness - 1) * STEPS + _step_down(pile, 0)
    slots[at] = _top_or_kings(OWN, pile, _turning(inputs, AT.top_layer, row, layer_rank(pile, 0)))
    row = ((thickness > 1) * FLAG + (layer_size(pile, 1) > 1)) * FEW
    row += _below(_step_down(pile, 1), FEW)
    slots[at + 1] = _turning(inputs, AT.second_layer, row, layer_rank(pile, 1))
    slots[at + 2] = _turning(inputs, AT.third_layer, layer_size(pile, 2) > 1, layer_rank(pile, 2))
    slots[at + 3] = _turning(inputs, AT.fourth_layer, 0, layer_rank(pile, 3))
    slots[at + 4] = _shape_of(OWN, size, pile)


@jit.small
def _write_prospects(inputs: Inputs, game: GameState, goes_on: bool, reach: Reach) -> None:
    """The chances of playing the next payoff card, of passing the other's, and of a new hand."""
    slots, at, player = inputs.slots, SLOT.prospects, mover(game)
    kings = _below(reach.kings, THREE)
    slots[at] = slots[at + 1] = NOTHING
    if player.payoff_seen == 0:
        with_kings = reach.free if kings == 0 else reach.for_one if kings == 1 else reach.for_two
        for row, ranks in enumerate((reach.free, with_kings)):
            share = (
                count_among(inputs.unseen, cards_of(ranks) | KINGS) * SHARES // inputs.unseen_count
            )
            slots[at + row] = _fixed(AT.next_payoff_in_reach, row * SHARES + _below(share, SHARES))
    target = rank_of(next_player(game).payoff.top)
    row = (goes_on * (1 + (player.hand_size == 0)) * COSTS + inputs.other_cost) * THREE + kings
    row = row * (COSTS + 1) + cost_of(reach, target) + (not has_rank(reach.at_hand, target))
    slots[at + 2] = _fixed(AT.covering_the_other_payoff, row) * on_ring(target)
    if goes_on:
        gaps, left, dug = play_out_hand(inputs.survey, game, inputs.scratch)
        row = (player.hand_size * GAPS + gaps) * FEW + _below(reach.kings, FEW)
        slots[at + 3] = _fixed(AT.gaps_to_a_new_hand, row)
        slots[at + 4] = _fixed(AT.cards_left_and_dug, left * GAPS + _below(dug, GAPS))
    else:
        hand = held_ranks(player)
        row = (count(hand & ~reach.free) * HANDS + count(hand & ~reach.for_one)) * THREE + kings
        slots[at + 3], slots[at + 4] = _fixed(AT.hand_out_of_reach, row), NOTHING


@jit.small
def _write_rival(inputs: Inputs, game: GameState, nth: int, places: int, goes_on: bool) -> None:
    slots, at, player = inputs.slots, SLOT.rivals + 4 * nth, player_after(game, places)
    wanted, payoff = wanted_ranks(game), rank_of(player.payoff.top)
    reach, gap = reach_of(inputs.survey, player, wanted), payoff_gap(game, player)
    missing = max(count(lacking_ranks(game, player, gap) & ~reach.at_hand) - reach.kings, 0)
    cost = max(cost_of(reach, payoff) - reach.kings, 0) * on_ring(payoff)
    row = (nth * RING + gap) * FEW + _below(missing, FEW)
    slots[at] = _fixed(AT.rival_gap_and_missing, row)
    is_ahead = player.payoff.size - mover(game).payoff.size == lead(game)  # Of all the others.
    row = (nth * NEARNESS + _NEARNESS[unsigned(player.payoff.size)]) * FLAG + is_ahead
    slots[at + 1] = _fixed(AT.rival_nearness_and_cost, row * COSTS + cost)
    row = (nth * FLAG + (places == SIDES)) * FLAG + goes_on
    slots[at + 2] = _fixed(AT.rival_turn_and_cost, row * COSTS + cost)
    row = nth * RING + inputs.turns[unsigned(payoff)]
    slots[at + 3] = _fixed(AT.rival_payoff, row) * on_ring(payoff)


@jit
def _write_rivals(inputs: Inputs, game: GameState, goes_on: bool) -> None:
    """The seats beyond the next player's that are nearest to winning."""
    written = 0
    for nth in range(min(RIVALS, seat_count(game) - SIDES)):
        nearest, fewest = 0, MAX_CARDS
        for places in range(SIDES, seat_count(game)):
            if player_after(game, places).payoff.size < fewest and not written >> places & 1:
                nearest, fewest = places, player_after(game, places).payoff.size
        written |= 1 << nearest
        _write_rival(inputs, game, nth, nearest, goes_on)


@jit
def begin_inputs(inputs: Inputs, game: GameState) -> None:
    """For the afterstates that can follow a blinded game."""
    take_survey(inputs.survey, game)
    inputs.frame, inputs.first_cleared = STALE, game.cleared.size
    for slot in range(SLOTS):
        inputs.slots[slot] = NOTHING


@jit
def write_table(inputs: Inputs, game: GameState, goes_on: bool) -> None:
    """The features that no discard changes. `write_own` follows it."""
    slots, at, player, other = inputs.slots, SLOT.table, mover(game), next_player(game)
    frame = (player.payoff.top << 8 | other.payoff.top) << 8 | game.cleared.size
    if frame != inputs.frame or game.cleared.size > inputs.first_cleared:
        inputs.frame = frame
        _write_frame(inputs, game)
    for stack in range(game.rules.build_stacks):
        slots[SLOT.stacks + stack] = _turning(inputs, AT.stack, 0, game.builds[stack].size + 1)
    target, drawable = rank_of(other.payoff.top), game.stock_size + game.cleared.size
    slots[at] = _turning(inputs, AT.other_payoff, 0, target)
    slots[at + 1] = _fixed(AT.other_hand, (target == KING) * HANDS + other.hand_size)
    slots[at + 2] = _fixed(AT.lead, _below(max(lead(game) + LEADS // 2, 0), LEADS))
    drawable = min(drawable, (drawable + 16) // 3)  # One by one up to 8, and then in threes.
    slots[at + 3] = _fixed(AT.drawable, _below(drawable, STOCK_SIZES))
    for side in range(SIDES):
        payoff = player_after(game, side).payoff
        size, card = _below(payoff.size, PAYOFF_SIZES), payoff.top
        slots[at + 4 + side] = _fixed(AT.payoff_size, side * PAYOFF_SIZES + size)
        for row in range(2 * side, 2 * side + 2):
            card = card_beneath(game, card)
            slots[SLOT.seen_payoffs + row] = _turning(inputs, AT.seen_payoff, row, rank_of(card))
    inputs.other_cost = cost_of(_write_side(inputs, game, OTHER, goes_on), target) * on_ring(target)
    if seat_count(game) > SIDES:
        _write_rivals(inputs, game, goes_on)


@jit
def write_own(inputs: Inputs, game: GameState, goes_on: bool) -> None:
    """The features of the mover's hand and piles."""
    slots, player, total = inputs.slots, mover(game), 0
    _write_hand(inputs, game)
    for index in range(PILES):
        pile, size = described(inputs.survey, player.discards[index]), player.discards[index].size
        if pile << 8 | size != inputs.piles[index]:
            inputs.piles[index] = pile << 8 | size
            _write_pile(inputs, index, pile, size)
        total += size
    payoff = rank_of(player.payoff.top)
    row = ((payoff == 0) + 2 * (payoff == KING)) * FLAG + goes_on
    slots[SLOT.own] = _fixed(AT.ending, row * HANDS + player.hand_size)
    slots[SLOT.own + 1] = _fixed(AT.kings_held, _below(count_held(player, KING), KINGS_HELD))
    slots[SLOT.own + 2] = _fixed(AT.cards_in_piles, _below(total // 2, TOTALS))
    _write_prospects(inputs, game, goes_on, _write_side(inputs, game, OWN, goes_on))
