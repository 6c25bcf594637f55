"""What a learner sees, and how it names a move. A released encoding never changes."""

from spite_env.encodings.layout import Entry, Layout, offsets
from spite_env.encodings.moves import write_moves
from spite_env.encodings.observations import Observation, each_part, parts_of, pick, shapes_of
from spite_env.encodings.outlook import copies_at_hand
from spite_env.encodings.runs import (
    RING,
    WHOLE_RING,
    gap_to,
    gathered,
    has_rank,
    held_ranks,
    kings_at_hand,
    lacking_ranks,
    missing_cards,
    on_ring,
    one_up,
    payoff_gap,
    reachable,
    steps,
    top_ranks,
    wanted_ranks,
)
from spite_env.encodings.state import state_layout
from spite_env.encodings.tensor import COPIES, DISCARD_DEPTH, PAYOFF_DEPTH, SIDES, TENSOR
from spite_env.encodings.twins import distinct_discards, distinct_stacks, first_twin
