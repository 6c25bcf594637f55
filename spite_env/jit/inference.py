"""The first step of compiling a kernel: from its bytecode to Numba's typed statements.

These are Numba's own stages, without those for what no kernel holds: closures, generators,
comprehensions and array expressions.
"""

from collections.abc import Callable
from types import BuiltinFunctionType
from typing import Any, NamedTuple

from numba.core import analysis, bytecode, interpreter, ssa, transforms, typeinfer, types, typing
from numba.core.compiler import StateDict
from numba.core.errors import NumbaWarning, TypingError, WarningsFixer
from numba.core.ir_utils import build_definitions
from numba.core.registry import cpu_target
from numba.core.rewrites import rewrite_registry
from numba.core.typed_passes import PreLowerStripPhis

from spite_env.jit.contexts import typing_context


class Typed(NamedTuple):
    code: Any
    variables: dict[str, Any]  # Their types.
    result: Any
    calls: dict[Any, Any]  # Their signatures.


def infer(function: Callable[..., Any], args: tuple[Any, ...]) -> Typed:
    context, code = typing_context(), _statements(function, args)
    inferer = _Inferer(context, code, WarningsFixer(NumbaWarning))
    inferer.constraints = _Constraints()
    with context.callstack.register(cpu_target.target_context.target, inferer, code.func_id, args):
        for index, (name, kind) in enumerate(zip(code.arg_names, args, strict=True)):
            inferer.seed_argument(name, index, kind)
        inferer.build_constraint()
        inferer.propagate()
        found = inferer.unify()
    return Typed(PreLowerStripPhis()._strip_phi_nodes(code), *found)


def _statements(function: Callable[..., Any], args: tuple[Any, ...]) -> Any:
    if function.__code__.co_exceptiontable:
        raise TypeError(f"a kernel cannot use `try` or `with`, and {function.__name__} does")
    identity = bytecode.FunctionIdentity.from_function(function)
    code = _Interpreter(identity).interpret(bytecode.ByteCode(identity))
    code.blocks = transforms.canonicalize_cfg(code.blocks)
    analysis.rewrite_semantic_constants(code, args)
    analysis.dead_branch_prune(code, args)
    for kind in rewrite_registry.rewrites["before-inference"]:
        rewrite = kind(StateDict(func_ir=code))
        for label in code.blocks:
            while rewrite.match(code, code.blocks[label], None, None):
                code.blocks[label] = rewrite.apply()
    code = ssa.reconstruct_ssa(code)
    code._definitions = build_definitions(code.blocks)
    return code


def python_function(kind: Any) -> Any:
    """The function that has this type, if it is one that Numba knows."""
    return getattr(kind, "typing_key", None)


def are_numbers(kinds: Any) -> bool:
    return all(isinstance(each, types.Number | types.Boolean) for each in kinds)


def is_simple_built_in(function: Any, args: Any) -> bool:
    """`min` or `max` of two numbers, or `int` of an integer. Numba compiles a function for each."""
    if python_function(function) is int:
        return len(args) == 1 and isinstance(args[0], types.Integer | types.Boolean)
    are_real = all(isinstance(each, types.Integer | types.Float) for each in args)
    return python_function(function) in (min, max) and len(args) == 2 and are_real


def signature_of(function: Any, args: tuple[Any, ...]) -> Any:
    if not is_simple_built_in(function, args):
        return typing_context().signature_of(function, args)
    result = types.int64 if args == (types.boolean,) else typing_context().unify_types(*args)
    return typing.signature(result, *[result] * len(args))


class _Interpreter(interpreter.Interpreter):
    def post_process(self, peepholes: list[Any], func_ir: Any) -> Any:
        """The one for `with` would look at every variable."""
        needed = [each for each in peepholes if each is not interpreter.peep_hole_delete_with_exit]
        return super().post_process(needed, func_ir)


class _Inferer(typeinfer.TypeInferer):
    def resolve_call(self, fnty: Any, pos_args: Any, kw_args: Any) -> Any:
        if kw_args:
            return super().resolve_call(fnty, pos_args, kw_args)
        is_built_in = isinstance(python_function(fnty), BuiltinFunctionType | type)
        if isinstance(fnty, types.Dispatcher) or (is_built_in and are_numbers(pos_args)):
            pos_args = map(types.unliteral, pos_args)  # Or each constant is a new question.
        return signature_of(fnty, tuple(pos_args))


class _Constraints(typeinfer.ConstraintNetwork):
    def propagate(self, typeinfer: Any) -> list[Exception]:
        """Numba's, without setting up the filters for warnings anew at each statement."""
        errors: list[Exception] = []
        for constraint in self.constraints:
            try:
                constraint(typeinfer)
            except TypingError as error:
                errors.append(error)
        return errors
