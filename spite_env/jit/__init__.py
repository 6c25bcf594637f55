"""All of the plumbing for Numba. Its private names are used here, and nowhere else."""

from spite_env.jit.bits import count, lowest
from spite_env.jit.cache import cache_apart
from spite_env.jit.decorator import compile_together, jit
from spite_env.jit.lanes import (
    CACHE_LINE,
    add_fused,
    add_pairs,
    add_scaled,
    aligned_zeros,
    as_floats,
    clamped,
    differing,
    exp,
    filled,
    larger,
    load2,
    load32,
    load64,
    max_of,
    minus,
    plus,
    put,
    rectified,
    small_square,
    sum_of,
    times,
    where_positive,
    where_set,
    zeros_like,
)
from spite_env.jit.records import as_bytes, prefetch
from spite_env.jit.threads import (
    LIGHT_CHUNK,
    Helpers,
    for_chunks,
    raise_if_stopped,
    scratch_record,
    shares,
    side_by_side,
)
