"""The backward pass of the compiled `MoveScorer`, for one block of positions."""

from typing import NamedTuple

import numpy as np

from spite_agents.models.compiled.layers import LANES, TILE, add_product
from spite_agents.models.compiled.scorer import MOVES, SPAN, TABLE, Block, Scorer
from spite_env.engine import unsigned
from spite_env.jit import add_fused, jit, load32, lowest, plus, put, where_positive, zeros_like


class Gradients(NamedTuple):
    weights: np.ndarray  # Laid out as they are. Each block adds to them.
    outputs: np.ndarray  # By each layer's outputs, before its ReLU.
    transposed: np.ndarray  # The weights of the layers between hidden ones, as [outputs, inputs].


@jit
def transpose(scorer: Scorer, out: np.ndarray) -> None:
    layers, head = scorer.layers, scorer.policy_head
    for layer in range(MOVES + 1, len(layers) - 1):
        if layer not in (head, head + 1):
            fan_in, fan_out, start = layers[layer, 0], layers[layer, 1], layers[layer, 2]
            for unit in range(fan_out):
                for index in range(fan_in):
                    weight = scorer.weights[unsigned(start + index * fan_out + unit)]
                    out[unsigned(start + unit * fan_in + index)] = weight


@jit
def _add_layer(
    out: np.ndarray, layer: np.ndarray, inputs: np.ndarray, by_outputs: np.ndarray, rows: int
) -> None:
    """Add the gradients of a layer's weights and bias."""
    fan_in, fan_out, start = layer[0], layer[1], layer[2]
    add_product(out[start:], inputs, by_outputs, (fan_in, rows, fan_out), True)
    for unit in range(0, fan_out, LANES):
        total = load32(out, start + fan_in * fan_out + unit)
        for row in range(rows):
            total = plus(total, load32(by_outputs, row * fan_out + unit))
        put(out, start + fan_in * fan_out + unit, total)


@jit.small
def _through_head(scorer: Scorer, block: Block, gradients: Gradients, head: int, rows: int) -> None:
    units, start = scorer.layers[head, 0], scorer.layers[head, 2]
    hidden = block.outputs[head - 1]
    by_hidden = gradients.outputs[head - 1]
    by_output = gradients.outputs[head]
    for unit in range(0, units, LANES):
        weights = load32(scorer.weights, start + unit)
        total = load32(gradients.weights, start + unit)
        for row in range(rows):
            active, gradient = load32(hidden, row * units + unit), by_output[unsigned(row)]
            total = add_fused(total, gradient, active)
            passed = add_fused(zeros_like(weights), gradient, weights)
            put(by_hidden, row * units + unit, where_positive(active, passed))
        put(gradients.weights, start + unit, total)
    bias = np.float32(0)
    for row in range(rows):
        bias += by_output[unsigned(row)]
    gradients.weights[start + units] += bias


@jit
def _back_to(
    scorer: Scorer, block: Block, gradients: Gradients, first: int, head: int, rows: int
) -> None:
    """From the gradients by the `head`'s outputs to those by its `first` layer's."""
    _through_head(scorer, block, gradients, head, rows)
    for index in range(head - 1, first, -1):
        layer, inputs = scorer.layers[index], block.outputs[index - 1]
        by_inputs, by_outputs = gradients.outputs[index - 1], gradients.outputs[index]
        _add_layer(gradients.weights, layer, inputs, by_outputs, rows)
        for at in range(0, rows * layer[0], LANES):
            put(by_inputs, at, zeros_like(load32(inputs, at)))
        add_product(
            by_inputs,
            by_outputs,
            gradients.transposed[layer[2] :],
            (rows, layer[1], layer[0]),
            False,
        )
        for at in range(0, rows * layer[0], LANES):
            put(by_inputs, at, where_positive(load32(inputs, at), load32(by_inputs, at)))


@jit.small
def _through_moves(scorer: Scorer, block: Block, gradients: Gradients, positions: int) -> None:
    """The policy's first layer, which hands each position's sum on to the table's."""
    out = gradients.weights
    by_outputs = gradients.outputs[MOVES]
    by_context = gradients.outputs[TABLE]
    width, units, start = scorer.layers[MOVES, 0], scorer.layers[MOVES, 1], scorer.layers[MOVES, 2]
    moves, down, rows = block.moves, block.columns.shape[1] * SPAN, block.starts[positions]
    for unit in range(0, units, LANES):
        bias = load32(out, start + width * units + unit)
        for position in range(positions):
            total = zeros_like(bias)
            for row in range(block.starts[position], block.starts[position + 1]):
                total = plus(total, load32(by_outputs, row * units + unit))
            put(by_context, position * units + unit, total)
            bias = plus(bias, total)
        put(out, start + width * units + unit, bias)
        for row in range(rows, rows + -rows % TILE):
            put(by_outputs, row * units + unit, zeros_like(bias))
        for row in range(0, rows, TILE):
            at = row * units + unit
            a, b = load32(by_outputs, at), load32(by_outputs, at + units)
            c, d = load32(by_outputs, at + 2 * units), load32(by_outputs, at + 3 * units)
            for span in range(block.columns.shape[1]):
                bits = block.columns[unsigned(row) // unsigned(TILE), unsigned(span)]
                while bits:
                    column, bits = span * SPAN + lowest(bits), bits & bits - 1
                    at, place = start + column * units + unit, row * down + column
                    total = add_fused(load32(out, at), moves[unsigned(place)], a)
                    total = add_fused(total, moves[unsigned(place + down)], b)
                    total = add_fused(total, moves[unsigned(place + 2 * down)], c)
                    put(out, at, add_fused(total, moves[unsigned(place + 3 * down)], d))


@jit
def backward(scorer: Scorer, block: Block, gradients: Gradients, positions: int) -> None:
    """Once the gradients by the outputs of both heads are in place."""
    layers, head = scorer.layers, scorer.policy_head
    _back_to(scorer, block, gradients, MOVES, head, block.starts[positions])
    _through_moves(scorer, block, gradients, positions)
    _back_to(scorer, block, gradients, head + 1, len(layers) - 1, positions)
    for index in TABLE, head + 1:
        _add_layer(
            gradients.weights, layers[index], block.tables, gradients.outputs[index], positions
        )
