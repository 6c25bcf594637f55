"""Spreads compiled work over ordinary threads, which unlike Numba's own survive a fork."""

import functools
import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait

from spite_env.limits import MAX_THREADS

LIGHT_CHUNK = 8192  # Rows for work of about 100 ns each.


@functools.cache
def _pool(_process: int) -> ThreadPoolExecutor:
    """One for each process: a forked child inherits the pool, but not its threads."""
    return ThreadPoolExecutor(MAX_THREADS, thread_name_prefix="spite")


def for_chunks(work: Callable[[slice], object], size: int, chunk: int, threads: int) -> None:
    """Call `work` on slices that cover `range(size)`.

    None is longer than `chunk`, since compiled code cannot be interrupted. Less than an eighth of
    a chunk is not worth handing to another thread.
    """
    threads = min(threads, 1 + 8 * size // chunk)
    if threads == 1 and size <= chunk:
        work(slice(0, size))
        return
    for first in range(0, size, chunk * threads):
        length = min(size - first, chunk * threads)
        edges = [first + length * share // threads for share in range(threads + 1)]
        own, *others = map(slice, edges[:-1], edges[1:])
        futures = [_pool(os.getpid()).submit(work, part) for part in others]
        try:
            work(own)
        finally:
            wait(futures)
        for future in futures:
            future.result()
