"""The second step of compiling a kernel: from typed statements to LLVM's text.

Each kernel is lowered once in a process, whether Python or another kernel calls it.
"""

import functools
import hashlib
from collections.abc import Callable
from typing import Any

import llvmlite.binding as llvm
from llvmlite import ir
from numba.core import funcdesc, types, typing
from numba.core.compiler import Flags
from numba.core.registry import cpu_target
from numba.core.runtime import rtsys
from numba.core.targetconfig import ConfigStack

from spite_env.jit.contexts import target_context
from spite_env.jit.inference import infer
from spite_env.jit.short_forms import ShortForms

# The instructions beyond which a function, unless it is `small`, is not put into its callers.
LARGE = 1500


class Source:
    """One function, and what it calls. To Numba it is a library."""

    _reload_init: frozenset[Any] = frozenset()

    def __init__(self, name: str = "") -> None:
        self.name, self.text, self.is_large = name, "", False
        self.callees: list[Any] = []  # Those that Numba has compiled are its own libraries.

    def parts(self, *, with_large: bool = True) -> list[Any]:
        """Itself and all that it calls, each after one of its callers."""
        parts: list[Any] = [self]
        for part in parts:
            for callee in getattr(part, "callees", ()):
                if callee not in parts and (with_large or not getattr(callee, "is_large", False)):
                    parts.append(callee)
        return parts

    def create_ir_module(self, name: str) -> ir.Module:
        module = ir.Module(name)
        module.triple, module.data_layout = _machine()
        return module

    def add_ir_module(self, module: ir.Module) -> None:
        self.text = str(module)

    def add_linking_library(self, library: Any) -> None:
        if library is not rtsys.library:  # The process has that already.
            self.callees.append(library)

    def _ensure_finalized(self) -> None:
        pass

    def _get_module_for_linking(self) -> llvm.ModuleRef:
        """For a caller that Numba compiles in its usual way."""
        set_linkage(module := link_together(self.parts()), "linkonce_odr")
        return module


class Lowered(Source):
    """A kernel, for one list of argument types."""

    def __init__(self, function: Callable[..., Any], args: Any, options: dict[str, Any]) -> None:
        super().__init__()
        flags = Flags()
        cpu_target.options.parse_as_flags(flags, options)
        self.releases_gil = flags.release_gil
        context = target_context(flags)
        with ConfigStack().enter(flags), context.push_code_library(self):
            code, variables, result, calls = infer(function, args)
            self.signature = typing.signature(result, *args)
            self.descriptor = funcdesc.PythonFunctionDescriptor.from_specialized_function(
                code, variables, result, calls, _mangle, flags.forceinline, False, ()
            )
            lower = _WithShortCalls(context, self, self.descriptor, code, metadata={})
            lower.lower()
        self.context, self.environment = lower.context, lower.env
        self.descriptor.typemap = self.descriptor.calltypes = None

    def add_ir_module(self, module: ir.Module) -> None:
        self.name = self.descriptor.mangled_name
        function = module.get_global(self.name)
        self.can_raise = any(_raises(block.terminator) for block in function.blocks)
        self.size: int = sum(len(block.instructions) for block in function.blocks)
        self.size += sum(x.size for x in self.callees if isinstance(x, Lowered) and not x.is_large)
        self.is_large = self.size > LARGE and not self.descriptor.inline
        super().add_ir_module(module)


@functools.cache
def _machine() -> tuple[str, str]:
    """LLVM is asked only once, as it may be busy in another thread."""
    module = cpu_target.target_context.create_module("")
    return module.triple, module.data_layout


def link_together(parts: list[Any]) -> llvm.ModuleRef:
    module = llvm.parse_assembly(parts[0].text)
    for part in parts[1:]:
        if isinstance(part, Source):
            module.link_in(llvm.parse_assembly(part.text))
        else:
            module.link_in(part._get_module_for_linking(), preserve=True)
    return module


def set_linkage(module: llvm.ModuleRef, linkage: str, *, but: str = "") -> None:
    for function in module.functions:
        if not function.is_declaration and function.name != but:
            function.linkage = linkage


def _mangle(name: str, args: Any, *, abi_tags: Any, uid: int) -> str:
    """Spelt out, the type of a record takes thousands of letters."""
    digest = hashlib.sha256(repr(args).encode()).hexdigest()[:16]
    return funcdesc.default_mangler(name, (), abi_tags=[digest], uid=uid)


def _raises(last: Any) -> bool:
    """A function returns a status, which is zero if all went well."""
    return last.opname == "ret" and getattr(last.return_value, "constant", None) != 0


class _WithShortCalls(ShortForms):
    """A call to a kernel looks for an error only if there can be one."""

    def _lower_call_normal(self, fnty: Any, expr: Any, signature: Any) -> Any:
        lowered = isinstance(fnty, types.Dispatcher) and getattr(fnty.dispatcher, "lowered", None)
        if not lowered or isinstance(signature.return_type, types.Optional):
            return super()._lower_call_normal(fnty, expr, signature)
        builder, context, callee = self.builder, self.context, lowered(signature.args)
        self.library.add_linking_library(callee)
        function = self.module.globals.get(callee.name)
        function = function or context.declare_function(self.module, callee.descriptor)
        args = self.fold_call_args(fnty, signature, expr.args, expr.vararg, expr.kws)
        args = context.get_arg_packer(signature.args).as_arguments(builder, args)
        with builder.goto_entry_block():
            result = builder.alloca(function.args[0].type.pointee)
        own_error = self.function.args[1]
        status = builder.call(function, [result, own_error, *args])
        if callee.can_raise:
            with builder.if_then(builder.icmp_signed("!=", status, status.type(0)), likely=False):
                builder.ret(status)
        return context.get_returned_value(builder, signature.return_type, builder.load(result))
