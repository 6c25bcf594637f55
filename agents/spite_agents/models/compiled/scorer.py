"""The forward pass of a `MoveScorer` with ReLU, on the int8 rows of the legal moves alone."""

from collections.abc import Mapping
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from spite_agents.models.architecture import layer_sizes, options_of, split_widths
from spite_agents.models.compiled.layers import (
    LANES,
    TILE,
    forward_head,
    forward_layer,
    rectify,
)
from spite_agents.models.format import Model
from spite_env.engine import unsigned
from spite_env.jit import (
    add_fused,
    aligned_zeros,
    as_floats,
    differing,
    jit,
    load32,
    load64,
    lowest,
    plus,
    put,
    rectified,
    zeros_like,
)

# The layers are the table's, then the policy's, of which the first reads the moves, and then the
# value's.
TABLE, MOVES = 0, 1
SPAN = 64  # Columns that are read at once. An array of moves needs so many bytes to spare.


class Scorer(NamedTuple):
    weights: np.ndarray
    layers: np.ndarray
    policy_head: int


class Block(NamedTuple):
    """Some positions on their way through the layers."""

    tables: np.ndarray  # A padded row for each.
    starts: np.ndarray  # Where its moves start among the block's, and then where those end.
    moves: np.ndarray  # As floats, each row in whole spans.
    columns: np.ndarray  # For each tile of moves and each span: a bit for each column in use.
    outputs: np.ndarray  # A row for each layer.


class Layout:
    """Where each of torch's named weights lies in one flat array."""

    def __init__(self, model: Model) -> None:
        sizes, self._shapes, layers, self.size = layer_sizes(model), {}, [], 0
        for part in "table", "policy", "value":
            widths = sizes[part]
            padded = [_round_up(width, LANES) for width in widths]
            padded[0] = widths[0] if part == "policy" else _round_up(widths[0], TILE)
            padded[-1] = padded[-1] if part == "table" else 1
            for index, (fan_in, fan_out) in enumerate(pairwise(padded)):
                self._shapes[f"{part}.{2 * index}"] = widths[index : index + 2]
                layers.append((fan_in, fan_out, self.size))
                self.size += _round_up((fan_in + 1) * fan_out, LANES)
        self._layers, self._policy_head = np.array(layers, np.int64), len(sizes["policy"]) - 1

    def named(self, flat: np.ndarray) -> dict[str, np.ndarray]:
        """Views, in torch's shapes."""
        views: dict[str, np.ndarray] = {}
        for name, (fan_in, fan_out, start) in zip(self._shapes, self._layers, strict=True):
            inputs, outputs = self._shapes[name]
            both = flat[start : start + (fan_in + 1) * fan_out].reshape(-1, fan_out)[:, :outputs]
            views |= {f"{name}.weight": both[:inputs].T, f"{name}.bias": both[-1]}
        return views

    def flat(self, named: Mapping[str, np.ndarray]) -> np.ndarray:
        flat = aligned_zeros(self.size, np.float32)
        for name, view in self.named(flat).items():
            view[:] = named[name]
        return flat

    def scorer(self, weights: Mapping[str, np.ndarray]) -> Scorer:
        return Scorer(self.flat(weights), self._layers, self._policy_head)


def fits(model: Model) -> bool:
    """Whether its network is one that these kernels run."""
    if model.architecture.get("network") != "MoveScorer" or model.encoding.name != "moves":
        return False
    options = options_of(model)
    return options.get("activation", "ReLU") == "ReLU" and all(split_widths(options["net_arch"]))


def new_block(scorer: Scorer, positions: int, slots: int) -> Block:
    layers, rows = scorer.layers, _round_up(positions * slots, TILE)
    spans = _round_up(layers[MOVES, 0], SPAN) // SPAN
    return Block(
        tables=aligned_zeros(_round_up(positions, TILE) * layers[TABLE, 0], np.float32),
        starts=np.zeros(positions + 1, np.int64),
        moves=aligned_zeros(rows * spans * SPAN, np.float32),
        columns=np.zeros((rows // TILE, spans), np.int64),
        outputs=aligned_zeros(len(layers) * rows * layers[:, 1].max(), np.float32).reshape(
            len(layers), -1
        ),
    )


def _round_up(number: int, step: int) -> int:
    return number + -number % step


@jit
def put_position(
    scorer: Scorer, block: Block, position: int, table: np.ndarray, moves: np.ndarray, count: int
) -> None:
    """After those before it. `moves` has its int8 rows end to end."""
    for column in range(len(table)):
        block.tables[unsigned(position * scorer.layers[TABLE, 0] + column)] = table[
            unsigned(column)
        ]
    first, width, spans = block.starts[position], scorer.layers[MOVES, 0], block.columns.shape[1]
    block.starts[position + 1] = first + count
    for span in range(spans):
        left = width - span * SPAN
        within = (1 << left) - 1 if left < SPAN else -1
        for row in range(first, first + count):
            numbers = load64(moves, (row - first) * width + span * SPAN)
            put(block.moves, (row * spans + span) * SPAN, as_floats(numbers))
            at = unsigned(row) // unsigned(TILE), unsigned(span)
            others = block.columns[at] * (row & TILE - 1 > 0)
            block.columns[at] = others | differing(numbers, zeros_like(numbers)) & within


@jit.small
def _read_moves(scorer: Scorer, block: Block, positions: int) -> None:
    """The policy's first layer. Most columns are zero in a whole tile of rows, and are skipped."""
    weights, context, out = scorer.weights, block.outputs[TABLE], block.outputs[MOVES]
    width, units, start = scorer.layers[MOVES, 0], scorer.layers[MOVES, 1], scorer.layers[MOVES, 2]
    moves, down = block.moves, block.columns.shape[1] * SPAN
    for unit in range(0, units, LANES):
        bias = load32(weights, start + width * units + unit)
        for position in range(positions):
            both = plus(bias, load32(context, position * units + unit))
            for row in range(block.starts[position], block.starts[position + 1]):
                put(out, row * units + unit, both)
        for row in range(0, block.starts[positions], TILE):
            at = row * units + unit
            a, b = load32(out, at), load32(out, at + units)
            c, d = load32(out, at + 2 * units), load32(out, at + 3 * units)
            for span in range(block.columns.shape[1]):
                bits = block.columns[unsigned(row) // unsigned(TILE), unsigned(span)]
                while bits:
                    column, bits = span * SPAN + lowest(bits), bits & bits - 1
                    vector = load32(weights, start + column * units + unit)
                    place = row * down + column
                    a = add_fused(a, moves[unsigned(place)], vector)
                    b = add_fused(b, moves[unsigned(place + down)], vector)
                    c = add_fused(c, moves[unsigned(place + 2 * down)], vector)
                    d = add_fused(d, moves[unsigned(place + 3 * down)], vector)
            put(out, at, rectified(a))
            put(out, at + units, rectified(b))
            put(out, at + 2 * units, rectified(c))
            put(out, at + 3 * units, rectified(d))


@jit
def _finish(scorer: Scorer, outputs: np.ndarray, first: int, head: int, rows: int) -> None:
    """From the outputs of the layer `first` to those of its `head`."""
    weights, layers = scorer.weights, scorer.layers
    for layer in range(first + 1, head):
        forward_layer(weights, layers[layer], outputs[layer - 1], outputs[layer], rows)
        rectify(outputs[layer], rows * layers[layer, 1])
    forward_head(weights, layers[head], outputs[head - 1], outputs[head], rows)


@jit
def score_moves(scorer: Scorer, block: Block, positions: int) -> None:
    """The outputs of the policy's head become the logits of the block's moves, end to end."""
    table = scorer.layers[TABLE]
    forward_layer(scorer.weights, table, block.tables, block.outputs[TABLE], positions)
    _read_moves(scorer, block, positions)
    _finish(scorer, block.outputs, MOVES, scorer.policy_head, block.starts[positions])


@jit
def value_tables(scorer: Scorer, block: Block, positions: int) -> None:
    """The outputs of the last layer become the positions' values."""
    first, layers = scorer.policy_head + 1, scorer.layers
    forward_layer(scorer.weights, layers[first], block.tables, block.outputs[first], positions)
    rectify(block.outputs[first], positions * layers[first, 1])
    _finish(scorer, block.outputs, first, len(layers) - 1, positions)
