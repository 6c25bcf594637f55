"""From a batch of tensors to the network's inputs and a list of the actions worth scoring."""

import numpy as np

from spite_agents.ppo.kernels.inputs import write_inputs
from spite_agents.ppo.kernels.tables import (
    ENTRIES_PER_ACTION,
    NUM_ENTRIES,
    build_entries,
    discard_entries,
    malice_entries,
    source_rank,
)
from spite_agents.ppo.kernels.view import NO_RANK, OTHER, OWN, UNUSED, View, read_view
from spite_env.engine.actions import (
    FIRST_PILE,
    NUM_ACTIONS,
    PAYOFF,
    SOURCES,
    build_action,
    discard_action,
    malice_action,
)
from spite_env.engine.state import KING, PILES, STACKS
from spite_env.jit import jit


@jit
def _list_candidates(view: View, found: int, cells: np.ndarray, entries: np.ndarray) -> int:
    """The actions whose ranks fit. Under any switches, the legal ones are among them."""
    for source in range(SOURCES):
        rank = source_rank(view.sides[OWN], source)
        if rank == NO_RANK:
            continue
        for stack in range(STACKS):
            if view.heights[stack] != UNUSED and rank in (KING, view.heights[stack] + 1):
                cells[found] = build_action(source, stack)
                build_entries(view, source, rank, stack, entries[found])
                found += 1
        if PAYOFF < source < FIRST_PILE:
            for pile in range(PILES):
                cells[found] = discard_action(rank, pile)
                discard_entries(view, rank, pile, entries[found])
                found += 1
        if abs(rank - view.sides[OTHER].payoff) <= 1:
            cells[found] = malice_action(source)
            malice_entries(view, source, rank, entries[found])
            found += 1
    return found


@jit
def extract_rows(
    tensors: np.ndarray,
    views: np.ndarray,
    inputs: np.ndarray,
    cells: np.ndarray,
    entries: np.ndarray,
) -> int:
    """Tells how many candidates it listed. `views` is one record of scratch space."""
    found = 0
    for row in range(len(tensors)):
        read_view(tensors[row], views[0])
        write_inputs(tensors[row], views[0], inputs[row])
        first, found = found, _list_candidates(views[0], found, cells, entries)
        for candidate in range(first, found):
            cells[candidate] += row * NUM_ACTIONS
            for column in range(ENTRIES_PER_ACTION):
                entries[candidate, column] += row * NUM_ENTRIES
    return found
