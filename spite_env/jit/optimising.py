"""The third step of compiling a kernel: LLVM optimises it, on another core where it can.

Numba would optimise each function, and then again in each of its callers. Here a large function is
optimised once in a process, together with the smaller ones that melt into it.
"""

import contextlib
import threading
from collections import deque
from collections.abc import Callable, Iterator
from typing import Any

from llvmlite.binding import ModuleRef
from numba.core.registry import cpu_target

from spite_env.jit.lowering import Source, link_together, set_linkage


class _Optimiser:
    """It is used only under the compiler's lock."""

    def __init__(self) -> None:
        self._done: dict[Source, ModuleRef] = {}
        self._waiting: deque[Source] | None = None
        self._thread = threading.Thread()

    def optimised(self, source: Source) -> ModuleRef:
        """The large functions that it calls are only declared."""
        if source not in self._done:
            self._task(source)()
        return self._done[source] if source.is_large else self._done.pop(source)

    @contextlib.contextmanager
    def working_ahead(self) -> Iterator[None]:
        """Within it, what is offered is optimised while Python goes on. No thread outlives it."""
        try:
            self._waiting = deque()
            yield
        finally:
            self._waiting = None
            if self._thread.is_alive():
                self._thread.join()

    def offer(self, source: Source) -> None:
        """LLVM serves one thread at a time, so nothing is even read while it is busy."""
        if self._waiting is None:
            return
        if source.is_large:
            self._waiting.append(source)
        if self._waiting and not self._thread.is_alive():
            task = self._task(self._waiting.popleft())
            self._thread = threading.Thread(target=task, name="spite-compiler")
            with contextlib.suppress(RuntimeError):  # With no thread to be had, it is done later.
                self._thread.start()

    def _task(self, source: Source) -> Callable[[], None]:
        """Only the one long call is left to it, as after each call a thread waits for the GIL."""
        codegen = cpu_target.target_context.codegen()
        codegen._check_llvm_bugs()
        module = link_together(source.parts(with_large=False))
        set_linkage(module, "internal", but=source.name)
        module.verify()
        made: Any = codegen._module_pass_manager()
        passes, *builder = made if isinstance(made, tuple) else [made]  # Older Numbas have none.

        def optimise() -> None:
            passes.run(module, *builder)
            self._done[source] = module

        return optimise


optimiser = _Optimiser()
