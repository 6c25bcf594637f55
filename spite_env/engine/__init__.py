"""The rules, as compiled functions over one record. Open to our packages; not promised to users.

`state` has the cards, the piles and the switches, and `actions` the table of 142 actions.
`deal` has the deal and who starts. `legal` has what may be played: builds, wild Kings, forced Aces,
discards and Malice. `moves` has what a move does: completed stacks, recycling, bonus Kings,
drawing, winning and stalemate. `hidden` has what a player cannot see, `greedy` the frozen bot.

To read the rules as plain Python, or to step through them, see tests/env/engine/plain_rules.py,
which the tests play against these. Nothing here checks bounds, so Python checks every value first.
"""

from spite_env.engine.actions import (
    BUILD,
    DISCARD,
    FIRST_DISCARD,
    FIRST_MALICE,
    FIRST_PILE,
    FIRST_PILE_BUILD,
    MALICE,
    PAYOFF,
    SOURCES,
    build_action,
    decode,
    discard_action,
    is_discard,
    malice_action,
)
from spite_env.engine.dealing import deal
from spite_env.engine.generator import (
    AGENT,
    CONFIRMATION,
    COSTING,
    DEMONSTRATION,
    EVALUATION,
    LUCK,
    POOL,
    RESAMPLE,
    TRAINING,
    VALIDATION,
    derive,
    pick,
    scramble,
)
from spite_env.engine.greedy import greedy_action, greedy_discard
from spite_env.engine.hidden import blind, redeal_face_down, resample
from spite_env.engine.legal import (
    Actions,
    allows,
    contains,
    count_actions,
    legal_actions,
    malice_cards,
    malice_sources,
    nth_action,
    openings,
)
from spite_env.engine.moves import (
    discard,
    move_card,
    result,
    settle,
    settling_reveals,
    stalemate_result,
    step,
)
from spite_env.engine.state import (
    ACE,
    ALL_FOUR,
    CARD_NUMBERS,
    CARDS,
    DECKS,
    FIRST_OF_EACH_RANK,
    GAME_STATE,
    HAND_SIZE,
    KING,
    KINGS,
    NO_CARD,
    PILES,
    PLAYERS,
    PLAYING,
    QUEEN,
    RANKS,
    STACKS,
    SUITS,
    GameState,
    PileState,
    PlayerState,
    as_set,
    at_rank,
    can_draw,
    card_beneath,
    count_held,
    held_cards,
    lead,
    mover,
    of_rank,
    player_at,
    rank_of,
    suit_of,
    unsigned,
    waiting_player,
)
