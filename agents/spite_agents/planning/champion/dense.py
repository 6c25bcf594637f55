"""`ENDINGS`: the champion's features of an afterstate, as a short vector for any network.

The champion has a few thousand one-hot features, of which an ending has about a hundred. Each adds
small whole numbers to a few dense ones, as is declared here. An observation is their sum, scaled.
"""

import functools
import itertools
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from spite_agents.planning.champion import features as sparse
from spite_agents.planning.champion.features import RIVALS, SIDES, TWICE_ROUND
from spite_env import Rules
from spite_env.encodings import RING, Entry, Layout
from spite_env.jit import aligned_zeros
from spite_env.play import FeatureSet, RulesLike

VERSION = 1
BLOCK = 64  # Rows of whole numbers are padded to a multiple of this.
MOST_LEAD = 40
OWN, OTHER = range(SIDES)

Amounts = dict[Any, int]  # By the place in a feature.


class _Dense(NamedTuple):
    entry: Entry
    divisor: int
    # For a sparse feature, from its indices to what it adds. A card's last index is its rank.
    sources: dict[str, Callable[..., Amounts]]


def _dense(
    shape: Any, meaning: str, *, divisor: int = 1, high: int = 1, low: int = 0, **sources: Any
) -> _Dense:
    shape = (shape,) if isinstance(shape, int) else shape
    return _Dense(
        Entry(shape, f"{meaning}{f', / {divisor}' * (divisor > 1)}", high, low), divisor, sources
    )


def _at_least(count: int, limit: int, *place: int) -> Amounts:
    return {(*place, index): 1 for index in range(min(count, limit))}


def _by_rank(*indices: int) -> Amounts:
    return {indices[-1]: 1}


def _misfit(step: int) -> Amounts:
    """From a layer of a pile to the next: one step up, two, 3 to 6, 7 to 11, or either a King."""
    return {int(np.searchsorted([1, 2, 6, 11], step)): step > 0}


_RANKS = {
    "stacks": _dense(RING, "stacks that want each rank", divisor=2, high=2, stack=_by_rank),
    "hand": _dense(RING, "1 for each rank in hand", hand=_by_rank),
    "hand_more": _dense(
        RING,
        "further cards of each rank in hand, up to 2",
        divisor=2,
        hand=lambda more, _, r: {r: more},
    ),
    "tops": _dense(RING, "own piles with each rank on top", high=4, top_layer=_by_rank),
    "tops_in_order": _dense(
        RING,
        "those where that is one card, on the next higher rank",
        high=4,
        top_layer=lambda more, step, r: {r: not more and step == 1},
    ),
    "second_layers": _dense(
        RING,
        "own piles with each rank in the second layer: 2 under one card, and 1 under more",
        divisor=2,
        high=4,
        second_layer=lambda thick, _a, _b, r: {r: 2 - thick},
    ),
    "deep_layers": _dense(
        RING,
        "the same: 2 in the third layer, and 1 in the fourth",
        divisor=2,
        high=6,
        third_layer=lambda _, r: {r: 2},
        fourth_layer=_by_rank,
    ),
    "opponent_piles": _dense(
        RING,
        "the opponent's piles: 2 with the rank on top, and 1 under one card",
        divisor=2,
        high=4,
        other_top_layer=lambda _a, _b, r: {r: 2},
        other_second_layer=lambda thick, r: {r: not thick},
    ),
    "opponent_payoff": _dense(
        RING, "one-hot rank of the opponent's payoff card", other_payoff=_by_rank
    ),
    "ace": _dense(RING, "one-hot place of the Ace", ace=_by_rank),
    "unseen": _dense(
        RING,
        "how plentiful each rank is among the unseen cards: 0 for a fair share",
        divisor=2,
        low=-1,
        unseen=lambda plenty, r: {r: plenty - 2},
    ),
    "seen_payoffs": _dense(
        (SIDES, RING),
        "payoff cards that were seen: 2 just under the top, and 1 under that",
        divisor=2,
        high=2,
        seen_payoff=lambda side, depth, r: {(side, r): 2 - depth},
    ),
    "in_suit": _dense(
        (SIDES, RING),
        "with Malice plays, ranks at hand in the suit of the next player's payoff card",
        high=5,
        hand=lambda _, is_in, r: {(OWN, r): is_in},
        top_in_payoff_suit=lambda side, r: {(side, r): 1},
    ),
}
_TURN = {
    "lead": _dense((), "payoff cards ahead of the nearest rival", high=MOST_LEAD, low=-MOST_LEAD),
    "is_over": _dense((), "1 if the game ends here"),
    "outcome": _dense((), "then 1 for a win, −1 for a loss and 0 for a draw", low=-1),
    "goes_on": _dense(
        (),
        "1 if the turn goes on, with a card that is not yet known",
        ending=lambda _, goes_on, _h: {(): goes_on},
    ),
    "payoff_unknown": _dense(
        (),
        "1 if the own payoff card has yet to be turned up",
        ending=lambda kind, *_: {(): kind == 1},
    ),
    "payoff_is_king": _dense(
        SIDES,
        "1 if the payoff card is a King",
        ending=lambda kind, *_: {OWN: kind == 2},
        other_hand=lambda is_king, _: {OTHER: is_king},
    ),
    "payoff_sizes": _dense(
        SIDES,
        "cards in each payoff pile, up to 27",
        divisor=8,
        high=4,
        payoff_size=lambda side, size: {side: size},
    ),
    "payoff_below": _dense(
        (SIDES, 4),
        "1 if that is below 2, 3, 5 and 8",
        payoff_size=lambda side, size: {(side, i): size < n for i, n in enumerate((2, 3, 5, 8))},
    ),
    "hand_size": _dense(
        5, "1 for at least 1 to 5 cards in hand", ending=lambda _k, _g, size: _at_least(size, 5)
    ),
    "opponent_hand_size": _dense(
        (), "cards in the opponent's hand", divisor=4, high=2, other_hand=lambda _, size: {(): size}
    ),
    "drawable": _dense(
        (),
        "cards that can be drawn: one by one up to 8, then in threes, up to 23",
        divisor=8,
        high=3,
        drawable=lambda size: {(): size},
    ),
    "running_out": _dense(
        (),
        "by how much that is below 12",
        divisor=4,
        high=3,
        drawable=lambda size: {(): max(12 - size, 0)},
    ),
    "stock": _dense(
        2,
        "unless stacks are recycled at once: fours of cards in the stock up to 5, and Kings in "
        "the cleared pile up to 3",
        divisor=4,
        high=2,
        stock_and_cleared_kings=lambda stock, kings: {0: stock, 1: kings},
    ),
    "kings_held": _dense(
        SIDES,
        "held Kings, up to 7",
        divisor=2,
        high=4,
        kings_held=lambda side, kings: {side: kings},
    ),
    "kings_on_top": _dense(
        SIDES,
        "Kings in the top layers of the piles, up to 3 in each",
        divisor=2,
        high=6,
        kings_on_top=lambda side, more: {side: more + 1},
    ),
    "kings_unseen": _dense(
        (),
        "how plentiful they are among the unseen cards: 4 for a fair share, up to 7",
        divisor=4,
        high=2,
        kings_unseen=lambda plenty: {(): plenty},
    ),
}
_PILES = {
    "top_fits": _dense(
        5,
        "own piles by the steps from the top layer up to the next: 1, 2, 3 to 6, more, and "
        "either of Kings",
        high=4,
        top_layer=lambda _, step, _r: _misfit(step),
    ),
    "second_fits": _dense(
        3,
        "the same from the second layer: 1, 2, and any other",
        high=4,
        second_layer=lambda _a, _b, step, _r: {max(step - 1, 0): step > 0},
    ),
    "thick_layers": _dense(
        3,
        "cards beyond the first in the own top layers, up to 2 in each; and piles with more "
        "than one in the second layer, and in the third",
        divisor=2,
        high=4,
        top_layer=lambda more, *_: {0: more},
        second_layer=lambda _, more, *_r: {1: more},
        third_layer=lambda more, _: {2: more},
    ),
    "opponent_fits": _dense(
        2,
        "the opponent's piles whose top layer lies on the next higher rank, and those where it "
        "is thick",
        divisor=2,
        high=2,
        other_top_layer=lambda thick, step, _: {0: step == 1, 1: thick},
    ),
    "pile_sizes": _dense(
        (SIDES, 5),
        "piles of at least 1, 2, 3, 5 and 8 cards",
        divisor=2,
        high=2,
        pile_size_and_breaks=lambda side, size, _: {
            (side, i): size >= n for i, n in enumerate((1, 2, 3, 5, 7))
        },
    ),
    "pile_breaks": _dense(
        (SIDES, 4),
        "piles with at least 1 to 4 layers that lie on another than the next higher rank",
        divisor=2,
        high=2,
        pile_size_and_breaks=lambda side, _, breaks: _at_least(breaks, 4, side),
    ),
    "cards_in_piles": _dense(
        SIDES,
        "in twos for the player and threes for the opponent, up to 15",
        divisor=4,
        high=4,
        cards_in_piles=lambda side, cards: {side: cards},
    ),
    "distinct_ranks": _dense(
        (SIDES, 3),
        "ranks that are held or on top; with those beneath that a run would play next; with "
        "those that plays would uncover",
        divisor=4,
        high=3,
        distinct_ranks=lambda side, kind, ranks: {(side, kind): ranks},
    ),
}
_RUNS = {
    "run_length": _dense(
        SIDES,
        "cards in the run",
        divisor=4,
        high=3,
        gap_and_missing=lambda side, gap, _: {side: gap},
    ),
    "run_below": _dense(
        (SIDES, 3),
        "1 if that is below 1, 2 and 3",
        gap_and_missing=lambda side, gap, _: {(side, i): gap <= i for i in range(3)},
    ),
    "lacking": _dense(
        (SIDES, 5),
        "one-hot number of lacking cards, 0 to 4",
        gap_and_missing=lambda side, _, lacking: {(side, min(lacking, 4)): lacking < 5},
    ),
    "shortfall": _dense(
        (SIDES, 4),
        "one-hot shortfall, 0 to 3",
        missing_and_kings=lambda side, _, lacking, kings: {
            (side, min(max(lacking - kings, 0), 3)): lacking - kings < 4
        },
    ),
    "outs": _dense(
        (SIDES, 3),
        "at a shortfall of 1, 2 or 3: thirtieths of the unseen cards that would help, for each "
        "card short, up to 9",
        divisor=4,
        high=3,
        need_and_outs=lambda side, _, short, outs: {(side, short): outs},
    ),
    "payoff_to_payoff": _dense(
        (SIDES, 3),
        "1 if the other's payoff card is 1, 2 or 3 steps above this side's, times 3 less the "
        "shortfall",
        divisor=2,
        high=2,
        payoff_to_payoff=lambda side, steps, short: {
            (side, (steps - 1) % 3): (3 - short) * (0 < steps < 4)
        },
    ),
    "in_reach": _dense(
        (SIDES, 2),
        "ranks in reach, and those that one more card would bring in reach too",
        divisor=4,
        high=3,
        ranks_in_reach=lambda side, _, kind, ranks: {(side, min(kind, 1)): ranks},
    ),
    "malice": _dense(
        (SIDES, 2),
        "Malice plays at hand up to 2, and unseen cards for one up to 5",
        divisor=2,
        high=3,
        malice_plays_and_outs=lambda side, plays, outs: {(side, 0): plays, (side, 1): outs},
    ),
    "next_payoff_in_reach": _dense(
        2,
        "sixteenths of the cards that the unknown payoff card may be which could be played, "
        "without and with Kings",
        divisor=8,
        high=2,
        next_payoff_in_reach=lambda kind, share: {kind: share},
    ),
    "opponent_cost": _dense(
        3,
        "1 if the opponent lacks at least 1, 2 and 3 cards on the way to their payoff card",
        covering_the_other_payoff=lambda _, cost, *_own: _at_least(cost, 3),
    ),
    "blocking_cost": _dense(
        4,
        "1 if the player lacks at least 1 to 4 to block it",
        covering_the_other_payoff=lambda *of: _at_least(of[-1], 4),
    ),
    "stranded": _dense(
        2,
        "after a discard: ranks in hand that are not in reach, and that one more card would not "
        "bring in reach",
        divisor=2,
        high=3,
        hand_out_of_reach=lambda now, later, _: {0: now, 1: later},
    ),
    "gaps_to_a_new_hand": _dense(
        4,
        "if the turn goes on: 1 if at least 1 to 4 cards are lacking to play out the hand",
        gaps_to_a_new_hand=lambda _, gaps, _k: _at_least(gaps, 4),
    ),
    "left_and_dug": _dense(
        2,
        "then the cards left in hand at the first of those, and those played from the piles up "
        "to 4",
        divisor=2,
        high=3,
        cards_left_and_dug=lambda left, dug: {0: left, 1: dug},
    ),
}
# Of the seats beyond the opponent's, the two that have the fewest payoff cards.
_RIVALS = {
    "rival_payoff": _dense(
        (RIVALS, RING), "one-hot rank of its payoff card", rival_payoff=lambda nth, r: {(nth, r): 1}
    ),
    "rival_run_length": _dense(
        RIVALS,
        "cards in its run",
        divisor=4,
        high=3,
        rival_gap_and_missing=lambda nth, gap, _: {nth: gap},
    ),
    "rival_shortfall": _dense(
        (RIVALS, 4),
        "one-hot shortfall: 0 to 2, or more",
        rival_gap_and_missing=lambda nth, _, short: {(nth, short): 1},
    ),
    "rival_payoff_size": _dense(
        RIVALS,
        "how many of 2, 3, 5, 8, 12, 17 and 23 cards its payoff pile reaches",
        divisor=2,
        high=4,
        rival_nearness_and_cost=lambda nth, size, *_: {nth: size},
    ),
    "rival_is_nearest": _dense(
        RIVALS,
        "1 if `lead` is over this rival",
        rival_nearness_and_cost=lambda nth, _, is_nearest, _c: {nth: is_nearest},
    ),
    "rival_follows": _dense(
        RIVALS,
        "1 if it moves straight after the opponent",
        rival_turn_and_cost=lambda nth, follows, *_: {nth: follows},
    ),
}
_TWO_SEATS = _TURN | _RANKS | _PILES | _RUNS
AT = Layout({name: each.entry for name, each in _TURN.items()}).at


class EndingFeatures(FeatureSet):
    def __init__(self, players: int) -> None:
        self._dense = _TWO_SEATS | (_RIVALS if players > SIDES else {})
        layout = Layout({name: each.entry for name, each in self._dense.items()})
        super().__init__("endings", layout, players)
        self.size = layout.size
        self.width = layout.size + -layout.size % BLOCK

    def __reduce__(self) -> tuple[Any, ...]:
        return _for_seats, (self.players,)

    def for_rules(self, rules: RulesLike) -> "EndingFeatures":
        return _for_seats(Rules.parse(rules).players)

    @functools.cached_property
    def scales(self) -> np.ndarray:
        """From the whole numbers to an observation."""
        scales = np.empty(self.size, np.float32)
        for name, feature in self.features.items():
            scales[feature.at] = 1 / self._dense[name].divisor
        return scales

    @functools.cached_property
    def table(self) -> np.ndarray:
        """Flat: for each sparse feature in turn, the `width` whole numbers that it adds."""
        table = aligned_zeros(sparse.SIZE * self.width, np.int8)
        rows = table.reshape(-1, self.width)
        for name, feature in self.features.items():
            for source, amounts_of in self._dense[name].sources.items():
                for row, indices in _rows_of(source):
                    out = rows[row, feature.at].reshape(feature.shape)
                    for place, amount in amounts_of(*indices).items():
                        out[place] += amount
        return table


def _rows_of(name: str) -> list[tuple[int, tuple[int, ...]]]:
    """Each feature of a sparse group: its number, and its indices."""
    shape = (sparse.TURNING | sparse.FIXED | sparse.FURTHER)[name]
    first, indices = getattr(sparse.AT, name), enumerate(itertools.product(*map(range, shape)))
    if name not in sparse.TURNING:
        return [(first + row * RING, each) for row, each in indices]
    return [
        (first + row * TWICE_ROUND + r, (*each, r)) for row, each in indices for r in range(RING)
    ]


@functools.cache
def _for_seats(players: int) -> EndingFeatures:
    return EndingFeatures(players)


ENDINGS = _for_seats(SIDES)
"""What a value function sees of an ending: its `observation_space`, and `features` by name.

It is for two players; `for_rules(rules)` gives it for another table.
"""
