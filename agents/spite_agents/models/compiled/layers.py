"""Linear layers over flat arrays, a row for each sample, with vector instructions.

A layer is a row of three numbers: its inputs, its outputs, and where its weights start. They lie
as [inputs + 1, outputs], with the bias last. Hidden layers are padded to whole vectors with units
that are always zero.
"""

import numpy as np

from spite_env.engine import unsigned
from spite_env.jit import (
    add_fused,
    jit,
    load32,
    plus,
    put,
    rectified,
    sum_of,
    times,
    zeros_like,
)

LANES = 32
TILE = 4  # Rows that share each load of a weight. Every array has room for whole tiles.


@jit
def add_product(
    out: np.ndarray,
    left: np.ndarray,
    right: np.ndarray,
    shape: tuple[int, int, int],
    is_transposed: bool,
) -> None:
    """`out += left @ right`, or with `left.T`. The shape is rows, inner size and columns."""
    rows, inner, columns = shape
    down, across = (1, rows) if is_transposed else (inner, 1)
    for row in range(0, rows, TILE):
        for column in range(0, columns, LANES):
            at = row * columns + column
            a, b = load32(out, at), load32(out, at + columns)
            c, d = load32(out, at + 2 * columns), load32(out, at + 3 * columns)
            for index in range(inner):
                vector, place = load32(right, index * columns + column), row * down + index * across
                a = add_fused(a, left[unsigned(place)], vector)
                b = add_fused(b, left[unsigned(place + down)], vector)
                c = add_fused(c, left[unsigned(place + 2 * down)], vector)
                d = add_fused(d, left[unsigned(place + 3 * down)], vector)
            put(out, at, a)
            put(out, at + columns, b)
            put(out, at + 2 * columns, c)
            put(out, at + 3 * columns, d)


@jit
def forward_layer(
    weights: np.ndarray, layer: np.ndarray, inputs: np.ndarray, out: np.ndarray, rows: int
) -> None:
    fan_in, fan_out, start = layer[0], layer[1], layer[2]
    for row in range(rows):
        for unit in range(0, fan_out, LANES):
            put(out, row * fan_out + unit, load32(weights, start + fan_in * fan_out + unit))
    add_product(out, inputs, weights[start:], (rows, fan_in, fan_out), False)


@jit
def forward_head(
    weights: np.ndarray, layer: np.ndarray, inputs: np.ndarray, out: np.ndarray, rows: int
) -> None:
    """For a layer with one output."""
    fan_in, start = layer[0], layer[2]
    for row in range(rows):
        total = zeros_like(load32(weights, start))
        for unit in range(0, fan_in, LANES):
            products = times(load32(inputs, row * fan_in + unit), load32(weights, start + unit))
            total = plus(total, products)
        out[unsigned(row)] = sum_of(total) + weights[unsigned(start + fan_in)]


@jit.small
def rectify(units: np.ndarray, size: int) -> None:
    for at in range(0, size, LANES):
        put(units, at, rectified(load32(units, at)))
