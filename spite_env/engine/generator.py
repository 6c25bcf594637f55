"""Random numbers, from SplitMix64. The deal for each seed depends on every constant here."""

import numpy as np

from spite_env.engine.state import GameState
from spite_env.jit import jit

_STRIDE = np.uint64(0x9E3779B97F4A7C15)

# What a derived seed is for. Seeds for different purposes are unrelated.
DEAL, NEXT_GAME, ROW, SEAT, AGENT, RESAMPLE, EVALUATION, VALIDATION, TRAINING, POOL = range(10)
DEMONSTRATION, LUCK, CONFIRMATION, COSTING, FAIR = range(10, 15)


@jit.small
def scramble(bits: np.uint64) -> np.uint64:
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


@jit.small
def derive(seed: np.uint64, purpose: int, index: int) -> np.uint64:
    """The index-th seed for a purpose. It has 63 bits, so that it fits any signed column."""
    stream = scramble(scramble(seed + _STRIDE) + np.uint64(purpose))
    return scramble(stream + np.uint64(index) * _STRIDE) >> np.uint64(1)


@jit
def derive_many(seed: np.uint64, purpose: int, indices: np.ndarray, seeds: np.ndarray) -> None:
    for place in range(len(indices)):
        seeds[place] = derive(seed, purpose, indices[place])


@jit.small
def pick(noise: np.uint64, choices: int) -> int:
    """One of `range(choices)`, from 48 bits of noise: the bias is below 1e-12."""
    return np.int64(noise & np.uint64((1 << 48) - 1)) * choices >> 48  # type: ignore[return-value]


@jit.small
def random_below(game: GameState, choices: int) -> int:
    game.generator += _STRIDE
    return pick(scramble(game.generator), choices)


@jit
def shuffle_stock(game: GameState) -> None:
    stock, generator = game.stock, game.generator  # A local stays in a register.
    for last in range(game.stock_size - 1, 0, -1):
        generator += _STRIDE
        other = pick(scramble(generator), last + 1)
        stock[last], stock[other] = stock[other], stock[last]
    game.generator = generator
