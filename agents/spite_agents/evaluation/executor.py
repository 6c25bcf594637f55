"""Where sweeps and tournaments run their tasks: in local processes, or on a Ray cluster.

A task is a picklable function with picklable arguments. It shares no disk with its caller, and it
may be run again if its machine dies. Leaving the `with` block by an exception stops every task.
"""

import contextlib
import functools
import multiprocessing
import os
import pickle
import re
import signal
import socket
import sys
import threading
from collections.abc import Callable
from concurrent import futures
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from typing import Any

import cloudpickle
import loky
from loky.backend.context import LokyContext
from loky.backend.process import LokyProcess

from spite_agents.user_code.folders import modules_to_upload
from spite_env import InputError
from spite_env.inputs import brief, check_integer

MAX_WORKERS = 1024
_CONNECT_SECONDS = 10
_THREAD_VARIABLES = "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"


class WorkerLost(OSError):
    """A task's process or machine died, or could not be started."""


def make_executor(*, workers: int = 1, address: str | None = None, cpus: int = 1) -> Executor:
    """`workers` local processes, or all of the Ray cluster at `address`. A task takes `cpus`."""
    workers = check_workers(workers, address)
    return _LocalExecutor(workers, cpus) if address is None else _RayExecutor(address, cpus)


def check_workers(workers: int, address: str | None) -> int:
    workers = check_integer("workers", workers, 1, MAX_WORKERS)
    if workers > 1 and address is not None:
        raise InputError("give workers or an address, not both: Ray uses all of the cluster")
    return workers


def pickled(thing: object) -> bytes:
    """A script's things go by name, as not all can go by value. A notebook's have no file."""
    is_script = hasattr(sys.modules["__main__"], "__file__")
    return (pickle if is_script else cloudpickle).dumps(thing)


class _ImportsTheScript(LokyContext):
    """As `loky_init_main` does, which however drops `env`."""

    Process = staticmethod(functools.partial(LokyProcess, init_main_module=True))


class _LocalExecutor(Executor):
    """Each thread has a pool of one process: in a shared pool, one crash fails every task."""

    def __init__(self, workers: int, cpus: int) -> None:
        self._threads = ThreadPoolExecutor(workers)
        self._pools: dict[int, Executor] = {}
        self._lifeline, self._held_end = multiprocessing.Pipe(duplex=False)
        self._options = {
            "context": _ImportsTheScript(),
            "env": {name: os.environ.get(name, str(cpus)) for name in _THREAD_VARIABLES},
            "initializer": functools.partial(_follow_driver, self._lifeline),
        }

    def submit(self, task: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Future:
        return self._threads.submit(self._run, functools.partial(task, *args, **kwargs))

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        self._threads.shutdown(wait, cancel_futures=cancel_futures)
        if wait:
            for pool in self._pools.values():
                pool.shutdown()
            self._held_end.close()
            self._lifeline.close()

    def __exit__(self, kind: Any, error: Any, trace: Any) -> None:
        if error is not None:
            self.shutdown(wait=False, cancel_futures=True)
            self._held_end.close()
        self.shutdown()

    def _run(self, call: Callable[[], Any]) -> Any:
        thread = threading.get_ident()
        if thread not in self._pools:
            self._pools[thread] = loky.ProcessPoolExecutor(1, **self._options)
        try:
            return self._pools[thread].submit(_call, pickled(call)).result()
        except loky.BrokenProcessPool as error:
            self._pools.pop(thread).shutdown()
            raise WorkerLost(
                "a worker process died: it ran out of memory, crashed or was killed, or the "
                "script that started it lacks an `if __name__ == '__main__':` guard"
            ) from error


def _call(content: bytes) -> Any:
    try:
        call = pickle.loads(content)
    except AttributeError as error:
        raise InputError(
            f"a worker cannot find an agent ({error}): define it outside `if __name__ == "
            "'__main__':`, or give it as module:name"
        ) from None
    return call()


def _follow_driver(lifeline: Any) -> None:
    """Leave Ctrl-C to the driver, and end as soon as it lets go of the pipe, or dies."""

    def watch() -> None:
        with contextlib.suppress(EOFError, OSError):
            lifeline.recv()
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()


class _RayExecutor(Executor):
    """Ray schedules the tasks, and retries those whose node has died."""

    def __init__(self, address: str, cpus: int) -> None:
        if not isinstance(address, str) or not address.strip():
            raise InputError(f"address must be a Ray address such as 'auto', not {brief(address)}")
        os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
        try:
            import ray
        except ImportError:
            raise InputError('an address needs Ray: pip install "spite-env[ray]"') from None
        self._ray: Any = ray
        self._owns_connection = not ray.is_initialized()
        if self._owns_connection:
            _connect(ray, address.strip())
        self._call = self._ray.remote(num_cpus=cpus)(lambda call: call())
        self._running: dict[Future, Any] = {}

    def submit(self, task: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Future:
        reference = self._call.remote(functools.partial(task, *args, **kwargs))
        future: Future = Future()
        future.set_running_or_notify_cancel()  # Only Ray knows whether it is still queued.
        self._running[future] = reference
        reference.future().add_done_callback(lambda done: self._settle(future, done))
        return future

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        if cancel_futures:
            for reference in list(self._running.values()):
                self._ray.cancel(reference, force=True)
        elif wait:
            futures.wait(list(self._running))
        if self._owns_connection and (wait or cancel_futures):
            self._owns_connection = False
            self._ray.shutdown()

    def __exit__(self, kind: Any, error: Any, trace: Any) -> None:
        self.shutdown(cancel_futures=error is not None)

    def _settle(self, future: Future, done: Future) -> None:
        self._running.pop(future)
        error = done.exception()
        if error is None:
            future.set_result(done.result())
        elif isinstance(error, self._ray.exceptions.RayTaskError):
            future.set_exception(error.cause)  # As a local worker would have raised it.
        else:
            future.set_exception(WorkerLost(f"Ray could not finish a task: {error}"))


def _connect(ray: Any, address: str) -> None:
    try:
        # Ray itself would keep trying a dead address for minutes.
        if target := re.fullmatch(r"(?:ray://)?\[?(.+?)\]?:(\d{1,5})", address):
            socket.create_connection((target[1], int(target[2])), _CONNECT_SECONDS).close()
        options: dict[str, Any] = {"include_dashboard": False} if address == "local" else {}
        if modules := modules_to_upload():
            options["runtime_env"] = {"py_modules": modules}
        ray.init(address=address, logging_level="warning", **options)
    except RuntimeError as error:  # As for another version of Ray or Python, which it explains.
        ray.shutdown()
        raise InputError(f"cannot use the Ray cluster at {address!r}: {error}") from None
    except (OSError, OverflowError, ValueError, ray.exceptions.RayError) as error:
        raise InputError(
            f"cannot reach a Ray cluster at {address!r} ({error}); give the HOST:PORT that "
            "`ray start --head` printed, or 'auto' on one of its machines"
        ) from None
