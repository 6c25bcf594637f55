"""The one `jit`."""

import contextlib
import gc
from collections.abc import Callable, Iterator
from typing import Any, TypeAlias, TypeVar, cast

from numba import typeof
from numba.core import config, sigutils, types
from numba.core.compiler_lock import global_compiler_lock
from numba.core.errors import NumbaError
from numba.core.registry import CPUDispatcher
from numba.core.typing import make_concrete_template

from spite_env.errors import InputError
from spite_env.jit.cache import KernelCache
from spite_env.jit.contexts import loading_only_basics, typing_context
from spite_env.jit.linking import link
from spite_env.jit.lowering import Lowered
from spite_env.jit.notice import count_compiled
from spite_env.jit.optimising import optimiser

F = TypeVar("F", bound=Callable[..., Any])
Types: TypeAlias = tuple[Any, ...]  # Those of a call's arguments.


class _Kernel(CPUDispatcher):
    """Python calls its machine code, which is cached. Other kernels link in its lowered form."""

    def __init__(self, function: Callable[..., Any], options: dict[str, Any]) -> None:
        super().__init__(function, locals={}, targetoptions=options)
        self._cache = KernelCache(self)
        self._lowered: dict[Any, Lowered] = {}

    def compile(self, sig: Any) -> Any:
        args = tuple(sigutils.normalize_signature(sig)[0])
        _provide([(self, args)])
        return self.overloads[args].entry_point

    def load(self, args: Types) -> bool:
        """Tells whether it has machine code for these types, here or in the cache."""
        if args not in self.overloads and (kept := self._cache.load_overload(args, self.targetctx)):
            self.add_overload(kept)
        return args in self.overloads

    def keep(self, args: Types, compiled: Any) -> None:
        self._cache_misses[args] += 1
        self._cache.save_overload(args, compiled)
        self.add_overload(compiled)

    def lowered(self, args: Types) -> Lowered:
        if args not in self._lowered:
            count_compiled()
            made = Lowered(self.py_func, args, self.targetoptions)
            self.targetctx.insert_user_function(self.get_overload(args), made.descriptor, [made])
            self._lowered[args] = made
            optimiser.offer(made)
        return self._lowered[args]

    def get_call_template(self, args: Any, kws: Any) -> Any:
        # Unless they are widened, every constant and every int8 field compiles its own copy.
        pysig, args = self._compiler.fold_argument_types(tuple(map(_widen, args)), kws)
        name, signature = self.py_func.__name__, self.lowered(tuple(args)).signature
        return make_concrete_template(name, name, [signature]), pysig, args, {}

    def get_overload(self, sig: Any) -> Any:
        return self, tuple(sig)


class _Abstract(_Kernel):
    """A call is compiled as one of the kernel of this name in its first argument's class."""

    def lowered(self, args: Types) -> Lowered:
        return self._method(args).lowered(args)

    def get_overload(self, sig: Any) -> Any:
        return self._method(sig).get_overload(sig)

    def _method(self, args: Any) -> _Kernel:
        return getattr(args[0].instance_class, self.py_func.__name__)


def compile_together(*calls: tuple[Any, ...]) -> None:
    """Get ready for these calls, each a kernel and its arguments, without making them.

    That is quicker than one by one, as LLVM works on one kernel while Python works on the next.
    """
    if new := [call for call in calls if not call[0].overloads]:  # Finding types takes long.
        _provide([(kernel, tuple(map(typeof, args))) for kernel, *args in new])


@global_compiler_lock
def _provide(wanted: list[tuple[_Kernel, Types]]) -> None:
    if config.DISABLE_JIT:
        raise InputError(
            "spite-env cannot run under NUMBA_DISABLE_JIT, as its rules rely on compiled "
            "integers; unset it. To step through the rules in a debugger, use "
            "tests/env/engine/plain_rules.py, which states them in plain Python"
        )
    if missing := [(kernel, args) for kernel, args in wanted if not kernel.load(args)]:
        with _without_collecting():
            with contextlib.suppress(NumbaError, NotImplementedError), loading_only_basics():
                _compile(missing)
                return
            typing_context.cache_clear()  # The rest of Numba may give other answers.
            _compile(missing)


def _compile(wanted: list[tuple[_Kernel, Types]]) -> None:
    with optimiser.working_ahead():
        lowered = [kernel.lowered(args) for kernel, args in wanted]
    for (kernel, args), each in zip(wanted, lowered, strict=True):
        if args not in kernel.overloads:
            kernel.keep(args, link(each))


@contextlib.contextmanager
def _without_collecting() -> Iterator[None]:
    """The compiler makes millions of objects, which the collector would keep going through."""
    was_enabled = gc.isenabled()
    try:
        gc.disable()
        yield
    finally:
        if was_enabled:
            gc.enable()


def _widen(argument: Any) -> Any:
    argument = types.unliteral(argument)
    return (
        types.int64
        if isinstance(argument, types.Integer) and argument != types.uint64
        else argument
    )


class _Jit:
    """Compiles a function when it is first called, and keeps it until what it uses changes.

    Compiled functions release the GIL and cannot allocate, which spares them reference counting:
    their callers hand them the arrays to write in.
    """

    def __call__(self, function: F, **options: Any) -> F:
        # What is left out, Numba would take from whichever caller is compiled first.
        options = {"nogil": True, "forceinline": False, "fastmath": False} | options
        options.update(nopython=True, error_model="numpy", _nrt=False)
        return cast(F, _Kernel(function, options))

    def small(self, function: F) -> F:
        """For a function on a hot path that should melt into its callers."""
        return self(function, forceinline=True)

    def atomic(self, function: F) -> F:
        """For a brief function that keeps the GIL, so that no thread can begin a step meanwhile."""
        return self(function, nogil=False)

    def abstract(self, function: F) -> F:
        """For a method of named tuples, which kernels call as `function(a_tuple, ...)`."""
        return cast(F, _Abstract(function, {"nopython": True}))

    def vectorised(self, function: F) -> F:
        """For float loops, whose sums may be reordered."""
        return self(function, fastmath={"reassoc", "contract", "nsz", "arcp"})


jit = _Jit()
