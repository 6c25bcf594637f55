"""The one `jit`."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

from numba.core import config, types
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Flags, compile_extra
from numba.core.registry import CPUDispatcher
from numba.core.typing import make_concrete_template

from spite_env.errors import InputError
from spite_env.jit.cache import KernelCache

F = TypeVar("F", bound=Callable[..., Any])


class _LinkedOnly(JITCodeLibrary):
    """Code that is only ever linked into a caller, so it needs no machine code of its own."""

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout

    def _finalize_final_module(self) -> None:
        self._finalized = True


class _Kernel(CPUDispatcher):
    """Python calls the cached form. Other kernels link in a bare one, which is quicker to make."""

    def __init__(self, function: Callable[..., Any], options: dict[str, Any]) -> None:
        super().__init__(function, locals={}, targetoptions=options)
        self._cache = KernelCache(self)
        self._linked: dict[Any, Any] = {}  # Signatures, by their arguments.

    def compile(self, sig: Any) -> Any:
        if config.DISABLE_JIT:
            raise InputError(
                "spite-env cannot run under NUMBA_DISABLE_JIT, as its rules rely on compiled "
                "integers; unset it. To step through the rules in a debugger, use "
                "tests/env/engine/plain_rules.py, which states them in plain Python"
            )
        return super().compile(sig)

    def get_call_template(self, args: Any, kws: Any) -> Any:
        # Unless they are widened, every constant and every int8 field compiles its own copy.
        pysig, args = self._compiler.fold_argument_types(tuple(map(_widen, args)), kws)
        if (args := tuple(args)) not in self._linked:
            self._linked[args] = self._compile_to_link(args)
        name = self.py_func.__name__
        return make_concrete_template(name, name, [self._linked[args]]), pysig, args, {}

    def get_overload(self, sig: Any) -> Any:
        return self, tuple(sig)

    def _compile_to_link(self, args: Any) -> Any:
        flags, context = Flags(), self.targetdescr.target_context
        self.targetdescr.options.parse_as_flags(flags, self.targetoptions)
        flags.no_cpython_wrapper = flags.no_compile = True
        library = _LinkedOnly(context.codegen(), self.py_func.__name__)
        done = compile_extra(self.typingctx, context, self.py_func, args, None, flags, {}, library)
        context.insert_user_function(self.get_overload(args), done.fndesc, [library])
        return done.signature


class _Abstract(_Kernel):
    """A call is compiled as one of the kernel of this name in its first argument's class."""

    def get_call_template(self, args: Any, kws: Any) -> Any:
        return self._method(args).get_call_template(args, kws)

    def get_overload(self, sig: Any) -> Any:
        return self._method(sig).get_overload(sig)

    def _method(self, args: Any) -> _Kernel:
        return getattr(args[0].instance_class, self.py_func.__name__)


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
        options.setdefault("nogil", True)
        options.update(nopython=True, error_model="numpy", no_cfunc_wrapper=True, _nrt=False)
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
