"""The kinds of mistake. The move that was played and the judge's move decide which one it is."""

from typing import NamedTuple

import numpy as np

from spite_env import Rules
from spite_env.encodings import first_twin, on_ring
from spite_env.engine import (
    BUILD,
    DISCARD,
    FIRST_PILE,
    KING,
    MALICE,
    PAYOFF,
    QUEEN,
    GameState,
    count_actions,
    decode,
    legal_actions,
    mover,
    next_player,
    nth_action,
    of_rank,
    openings,
    rank_of,
)
from spite_env.jit import jit
from spite_env.render import wild_name

# Where several fit, the first counts.
KINDS = {
    "missed_payoff": "Let its payoff card go unplayed, though a stack would take it.",
    "wasted_king": "Built or discarded a {wild} where the judge would have kept it.",
    "missed_malice": "Passed up a card that it could have put on the {rival}'s payoff pile.",
    "left_stack_ready": "Opened a stack for the {rival}'s payoff card, or did not close one.",
    "stopped_early": "Discarded, and so ended its turn, while a play was still worth making.",
    "played_on": "Made one more play where the judge would have ended its turn.",
    "wrong_discard": "Ended its turn at the right time, but with the wrong card or pile.",
    "wrong_play": "Played when it should, but the wrong card, or to the wrong place.",
}
NAMES = list(KINDS)
(
    MISSED_PAYOFF,
    WASTED_KING,
    MISSED_MALICE,
    LEFT_STACK_READY,
    STOPPED_EARLY,
    PLAYED_ON,
    WRONG_DISCARD,
    WRONG_PLAY,
) = range(len(KINDS))
NO_KIND = -1


class KindInWords(NamedTuple):
    label: str
    explanation: str


def in_words(name: str, rules: Rules) -> KindInWords:
    """For readers at that table. Records keep the name, which is the same at every table."""
    rival = "opponent" if rules.players == 2 else "next player"
    label = name.replace("king", "wild") if rules.numbered else name
    return KindInWords(label, KINDS[name].format(wild=wild_name(rules), rival=rival))


@jit.small
def _spends_king(game: GameState, action: int) -> bool:
    source = decode(action)[1]
    if source >= FIRST_PILE:
        return rank_of(mover(game).discards[source - FIRST_PILE].top) == KING
    return source == KING


@jit.small
def _misses_payoff(game: GameState, played: int, better: int) -> bool:
    """The judge builds the payoff card. The move ends the turn, or covers its only stack."""
    kind, source, stack = decode(played)
    if decode(better)[:2] != (BUILD, PAYOFF) or source == PAYOFF:
        return False
    stacks = of_rank(openings(game), rank_of(mover(game).payoff.top))
    return kind == DISCARD or (kind == BUILD and stacks == 1 << stack)


@jit.small
def _leaves_stack_ready(game: GameState, played: int, better: int) -> bool:
    theirs = rank_of(next_player(game).payoff.top)
    if not on_ring(theirs):  # Nobody can keep a stack from a King.
        return False
    (kind, _, stack), (better_kind, _, better_stack) = decode(played), decode(better)
    ready = of_rank(openings(game), theirs)
    if kind == DISCARD:
        return better_kind == BUILD and ready == 1 << better_stack
    opens = kind == BUILD and (game.builds[stack].size + 1) % QUEEN + 1 == theirs
    return opens and not ready and better_kind == DISCARD


@jit
def _kind_of(game: GameState, played: int, better: int) -> int:
    if first_twin(game, played) == first_twin(game, better):
        return NO_KIND
    kind, better_kind = decode(played)[0], decode(better)[0]
    if _misses_payoff(game, played, better):
        return MISSED_PAYOFF
    if _spends_king(game, played) and not _spends_king(game, better):
        return WASTED_KING
    if better_kind == MALICE and kind != MALICE:
        return MISSED_MALICE
    if _leaves_stack_ready(game, played, better):
        return LEFT_STACK_READY
    if kind == DISCARD:
        return WRONG_DISCARD if better_kind == DISCARD else STOPPED_EARLY
    return PLAYED_ON if better_kind == DISCARD else WRONG_PLAY


@jit
def write_kinds(
    records: np.ndarray, rows: np.ndarray, played: np.ndarray, better: np.ndarray, kinds: np.ndarray
) -> None:
    for index in range(len(rows)):
        kinds[index] = _kind_of(records[rows[index]].game, played[index], better[index])


@jit
def write_possible_kinds(
    records: np.ndarray, rows: np.ndarray, played: np.ndarray, sets: np.ndarray
) -> None:
    """A bit for each kind that the move could be, whatever the judge's is."""
    for index in range(len(rows)):
        game = records[rows[index]].game
        legal, sets[index] = legal_actions(game), 0
        for nth in range(count_actions(legal)):
            kind = _kind_of(game, played[index], nth_action(legal, nth))
            sets[index] |= 0 if kind == NO_KIND else 1 << kind
