"""Spreads compiled work over ordinary threads, which unlike Numba's own survive a fork."""

import functools
import os
import threading
from collections.abc import Callable
from concurrent.futures import CancelledError, Executor, Future, ThreadPoolExecutor
from typing import Any

import numpy as np

from spite_env.inputs.limits import MAX_THREADS
from spite_env.jit.lanes import aligned_zeros

LIGHT_CHUNK = 8192  # Rows for work of about 100 ns each.
SMALLEST_SHARE = 128  # Rows for work of about a microsecond each.


class _ThisThread(threading.local):
    def __init__(self) -> None:
        self.helpers: Helpers | None = None
        self.scratch: dict[int, np.ndarray] = {}


_this_thread = _ThisThread()


class Helpers(Executor):
    """Hands work to a pool of threads. None of it outlives the `with` block, however that ends."""

    def __init__(self, pool: Executor) -> None:
        self.is_stopped = False
        self._pool = pool
        self._locks: list[threading.Lock] = []  # One for each task, held while it runs.

    def submit(self, work: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Future:
        self._locks.append(threading.Lock())
        return self._pool.submit(self._run, self._locks[-1], work, args, kwargs)

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        self.is_stopped = True
        try:
            while self._locks:
                with self._locks[-1]:
                    self._locks.pop()
        except KeyboardInterrupt:  # A task that ran on would write into the caller's next games.
            self.shutdown()
            raise

    def _run(self, lock: threading.Lock, work: Callable[..., Any], args: Any, kwargs: Any) -> Any:
        with lock:
            _this_thread.helpers = self
            raise_if_stopped()
            return work(*args, **kwargs)


def raise_if_stopped() -> None:
    """Long work calls this often, since Ctrl-C reaches only the main thread."""
    if _this_thread.helpers is not None and _this_thread.helpers.is_stopped:
        raise CancelledError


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
    with Helpers(_pool(os.getpid())) as helpers:
        for first in range(0, size, chunk * threads):
            length = min(size - first, chunk * threads)
            edges = [first + length * share // threads for share in range(threads + 1)]
            own, *others = map(slice, edges[:-1], edges[1:])
            futures = [helpers.submit(work, part) for part in others]
            work(own)
            for future in futures:
                future.result()


def shares(size: int, threads: int) -> list[slice]:
    """Slices that cover `range(size)`: one for each thread, unless that would make them tiny."""
    count = max(1, min(threads, size // SMALLEST_SHARE))
    return [slice(size * each // count, size * (each + 1) // count) for each in range(count)]


def side_by_side(work: Callable[[int, slice], object], parts: list[slice]) -> None:
    """Call `work` with each part and its number, in a thread each."""
    for_chunks(lambda own: work(own.start, parts[own.start]), len(parts), 1, len(parts))


def scratch_record(dtype: np.dtype) -> np.ndarray:
    """An array of one record, which this thread gets whenever it asks."""
    if id(dtype) not in _this_thread.scratch:
        _this_thread.scratch[id(dtype)] = aligned_zeros(1, dtype)
    return _this_thread.scratch[id(dtype)]
