"""The loops over samples, a block at a time so that its activations stay in the cache."""

from typing import NamedTuple

import numpy as np

from spite_agents.models.compiled.layers import LANES
from spite_agents.models.compiled.scorer import (
    MOVES,
    Block,
    Scorer,
    put_position,
    score_moves,
    value_tables,
)
from spite_env.encodings import write_moves
from spite_env.jit import CACHE_LINE, jit, load32, prefetch, put
from spite_train.algorithms.ppo.compiled.backward import Gradients, backward
from spite_train.algorithms.ppo.loss import Minibatch, policy_loss, value_losses
from spite_train.algorithms.ppo.sampling import Softmax, read_packed, sample_move

BLOCK = 8  # Positions.


class Positions(NamedTuple):
    """The `moves` encoding as it is kept here: a row for each position, and no masks."""

    tables: np.ndarray
    moves: np.ndarray  # The int8 rows of the legal ones, end to end. The rest is never cleared.
    counts: np.ndarray


class Scratch(NamedTuple):
    block: Block
    by_outputs: np.ndarray  # Room for the gradients by the block's outputs.
    softmax: Softmax


@jit
def act(
    scorer: Scorer,
    scratch: Scratch,
    records: np.ndarray,
    slots: np.ndarray,
    seen: Positions,
    draws: np.ndarray,
    start: int,
    stop: int,
    actions: np.ndarray,
    log_probs: np.ndarray,
    values: np.ndarray,
) -> None:
    """Encode the games from `start` to `stop` for their learners, and sample a move in each."""
    block, room, logits = scratch.block, scratch.softmax, scratch.block.outputs[scorer.policy_head]
    for first in range(start, stop, BLOCK):
        count = min(BLOCK, stop - first)
        for row in range(first, first + count):
            record, table, moves = records[row], seen.tables[row], seen.moves[row]
            seen.counts[row] = write_moves(record.game, record.seat, slots[row], table, moves)
            put_position(scorer, block, row - first, table, moves, seen.counts[row])
        score_moves(scorer, block, count)
        value_tables(scorer, block, count)
        for row in range(first, first + count):
            actions[row], log_probs[row], values[row] = 0, 0, block.outputs[-1, row - first]
            legal = seen.counts[row]
            if legal:  # A game that was cut short in another's turn has none.
                read_packed(room, logits, block.starts[row - first], legal)
                actions[row], log_probs[row] = sample_move(room, legal, draws[row])


@jit.small
def _fetch(seen: Positions, index: int, width: int) -> None:
    """A rollout is too large for the nearest caches, and is read in a shuffled order."""
    for offset in range(0, seen.tables.strides[0] + CACHE_LINE, CACHE_LINE):
        prefetch(seen.tables, 0, index * seen.tables.strides[0] + offset)
    for offset in range(0, seen.counts[index] * width + CACHE_LINE, CACHE_LINE):
        prefetch(seen.moves, 0, index * seen.moves.strides[0] + offset)


@jit
def add_gradients(
    scorer: Scorer,
    scratch: Scratch,
    gradients: Gradients,
    seen: Positions,
    batch: Minibatch,
    start: int,
    stop: int,
    terms: np.ndarray,
) -> None:
    """Those of the minibatch's samples from `start` to `stop`."""
    block, room = scratch.block, scratch.softmax
    logits, by_logits = block.outputs[scorer.policy_head], gradients.outputs[scorer.policy_head]
    for first in range(start, stop, BLOCK):
        count = min(BLOCK, stop - first)
        for position in range(count):
            index = batch.indices[first + position]
            put_position(
                scorer, block, position, seen.tables[index], seen.moves[index], seen.counts[index]
            )
        score_moves(scorer, block, count)
        value_tables(scorer, block, count)
        for position in range(count):
            ahead = batch.indices[min(first + position + BLOCK, stop - 1)]
            _fetch(seen, ahead, scorer.layers[MOVES, 0])
            index, low = batch.indices[first + position], block.starts[position]
            read_packed(room, logits, low, seen.counts[index])
            policy_loss(batch, index, room, seen.counts[index], terms)
            for at in range(
                0, seen.counts[index], LANES
            ):  # The next position's overwrite the rest.
                put(by_logits, low + at, load32(room.weights, at))
        value_losses(batch, first, block.outputs[-1][:count], gradients.outputs[-1], terms)
        backward(scorer, block, gradients, count)
