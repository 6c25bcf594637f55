"""Seeds from users, and seeds derived from them."""

import secrets
from typing import Any

import numpy as np

from spite_env.engine.generator import derive, derive_many
from spite_env.inputs.checks import check_integer
from spite_env.inputs.limits import MAX_SEED


def resolve_seed(seed: Any) -> int:
    """The seed once checked, or fresh entropy for None."""
    return secrets.randbits(63) if seed is None else check_integer("seed", seed, 0, MAX_SEED)


def derive_seed(seed: int, purpose: int, index: int = 0) -> int:
    """A seed for one of the purposes in `engine.generator`, unrelated to any other."""
    return int(derive(np.uint64(seed), purpose, index))


def derive_seeds(seed: int, purpose: int, indices: np.ndarray) -> np.ndarray:
    seeds = np.empty(len(indices), np.uint64)
    derive_many(np.uint64(seed), purpose, indices.astype(np.int64), seeds)
    return seeds
