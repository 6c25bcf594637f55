"""What the network is given for a batch of observations, and the shapes of its weights."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from spite_agents.models.action_features.entries import (
    ENTRIES_PER_ACTION,
    NUM_ENTRIES,
    build_entries,
    discard_entries,
    malice_entries,
    source_rank,
)
from spite_agents.models.action_features.inputs import NUM_INPUTS, write_inputs
from spite_agents.models.action_features.view import (
    NO_RANK,
    OTHER,
    OWN,
    UNUSED,
    VIEW,
    View,
    read_view,
)
from spite_agents.models.format import Model
from spite_env import ENCODINGS, NUM_ACTIONS, InputError
from spite_env.engine import (
    FIRST_PILE,
    KING,
    PAYOFF,
    PILES,
    SOURCES,
    STACKS,
    build_action,
    discard_action,
    malice_action,
)
from spite_env.inputs import brief, check_integer, is_sequence
from spite_env.jit import jit
from spite_env.play import check_observations

FEATURES_VERSION = 1  # Of the inputs and the tables, which saved weights depend on.
DEFAULT_NET_ARCH = (64, 64)
MAX_LAYERS, MAX_WIDTH = 8, 4096
# Adam moves every weight at about one pace, so this makes the entries' offsets learn faster.
OFFSET_GAIN = 10.0
UNFIT_LOGIT = -50.0  # For an action that the ranks alone rule out.


class Features(NamedTuple):
    """A candidate's logit is the sum of its entries. Both index arrays count through all rows."""

    inputs: np.ndarray  # [rows, NUM_INPUTS]
    cells: np.ndarray  # [candidates], into [rows, NUM_ACTIONS]
    entries: np.ndarray  # [candidates, ENTRIES_PER_ACTION], into [rows, NUM_ENTRIES]


def extract(observations: Any) -> Features:
    tensors = check_observations(ENCODINGS["tensor"], observations, any_table=True)
    inputs = np.empty((len(tensors), NUM_INPUTS), np.float32)
    cells = np.empty(len(tensors) * NUM_ACTIONS, np.int64)
    entries = np.empty((len(cells), ENTRIES_PER_ACTION), np.int64)
    found = extract_rows(tensors, np.zeros(1, VIEW), inputs, cells, entries)
    return Features(inputs, cells[:found], entries[:found])


def check_net_arch(net_arch: Any) -> list[int]:
    if not is_sequence(net_arch) or not 1 <= len(net_arch) <= MAX_LAYERS:
        raise InputError(
            f"net_arch must list the widths of 1 to {MAX_LAYERS} layers, not {brief(net_arch)}"
        )
    return [check_integer("a layer's width", width, 1, MAX_WIDTH) for width in net_arch]


def architecture(net_arch: Sequence[int]) -> dict[str, Any]:
    return {"features": FEATURES_VERSION, "net_arch": list(net_arch)}


def net_arch_of(model: Model) -> list[int]:
    """The widths of a model's layers, once its weights are known to fit them."""
    if model.kind != "ppo":
        raise InputError(f"this is a {model.kind} model, and a ppo model is needed")
    if model.encoding.name != "tensor":
        raise InputError(f"only a model for the tensor converts, not one for {model.encoding.name}")
    if name := model.architecture.get("network"):
        raise InputError(f"only ActionFeatureNetwork converts, and this model has {brief(name)}")
    if model.architecture.get("features") != FEATURES_VERSION:
        raise InputError(
            f"the model uses features of version {brief(model.architecture.get('features'))}, and "
            f"this release has version {FEATURES_VERSION}"
        )
    widths = check_net_arch(model.architecture.get("net_arch"))
    model.check_weights(weight_shapes(widths))
    return widths


def weight_shapes(widths: Sequence[int]) -> dict[str, tuple[int, ...]]:
    layers = {f"hidden.{index}": ends for index, ends in enumerate(pairwise([NUM_INPUTS, *widths]))}
    layers |= {"tables": (widths[-1], NUM_ENTRIES), "value": (widths[-1], 1)}
    shapes: dict[str, tuple[int, ...]] = {}
    for name, (inputs, outputs) in layers.items():
        shapes |= {f"{name}.weight": (outputs, inputs), f"{name}.bias": (outputs,)}
    return shapes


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
