"""Short forms of the statements that kernels are full of.

Numba spends dozens of instructions on a field, an index or a turn of a loop, which LLVM must then
read and remove. These mean the same. Whatever has no short form is left to Numba.
"""

import operator
from typing import Any

from llvmlite import ir
from numba.core import cgutils, types
from numba.core.ir import Assign, FreeVar, Global, StaticSetItem
from numba.core.lowering import Lower

from spite_env.jit.inference import are_numbers, is_simple_built_in, python_function, signature_of

INT64 = ir.IntType(64)
_RANGE = types.RangeIteratorType(types.int64)
_WITHOUT_DATA = types.Dispatcher, types.Function, types.Module


class ShortForms(Lower):
    def emit_environment_object(self) -> None:
        """Only the wrapper for Python needs one, and it declares its own."""

    def lower_block(self, block: Any) -> None:
        for statement in block.body:
            self.loc = statement.loc
            try:
                self._lower_statement(statement)
            except Exception as error:
                error.add_note(f"While compiling {self.loc}")
                raise

    def _lower_statement(self, statement: Any) -> None:
        if isinstance(statement, Assign):
            name, kind = statement.target.name, self.typeof(statement.target.name)
            if isinstance(statement.value, Global | FreeVar) and isinstance(kind, _WITHOUT_DATA):
                self.storevar(self.context.get_dummy_value(), name)
            else:
                self.storevar(self.lower_assign(kind, statement), name)
        elif isinstance(statement, StaticSetItem) and self._picks_an_item(
            statement.target, statement.index_var
        ):
            signature = self.fndesc.calltypes[statement]
            self.lower_setitem(statement.target, statement.index_var, statement.value, signature)
        else:
            self.lower_inst(statement)

    def storevar(self, value: Any, name: str, argidx: Any = None) -> None:
        """No reference to the old value needs to be given up."""
        if name in self._singly_assigned_vars:
            self._blk_local_varmap[name] = value
        else:
            self.builder.store(value, self.getvar(name))

    def alloca(self, name: str, type: Any) -> Any:
        """Numba would ask LLVM for its size, and so wait for the optimiser."""
        return cgutils.alloca_once(self.builder, self.context.get_value_type(type))

    def lower_expr(self, resty: Any, expr: Any) -> Any:
        match expr.op:
            case "getattr" if isinstance(self.typeof(expr.value.name), types.Record):
                return self._field(expr.value, expr.attr, resty)
            case "static_getitem" if self._picks_an_item(expr.value, expr.index_var):
                return self.lower_getitem(resty, expr, expr.value, expr.index_var, None)
            case "getiter" if resty == _RANGE and self._counts_by_one(expr.value):
                return self._start_counting(self.loadvar(expr.value.name))
            case "iternext" if self.typeof(expr.value.name) == _RANGE:
                return self._count_on(self.loadvar(expr.value.name), resty)
            case "pair_first":
                return self.builder.extract_value(self.loadvar(expr.value.name), 0)
            case "pair_second":
                return self.builder.extract_value(self.loadvar(expr.value.name), 1)
        return super().lower_expr(resty, expr)

    def lower_binop(self, resty: Any, expr: Any, op: Any) -> Any:
        """Numba first looks three times for a form with constants, which only a power has."""
        args = self.fndesc.calltypes[expr].args
        if op in (operator.pow, operator.ipow) or not are_numbers(args):
            return super().lower_binop(resty, expr, op)
        return self._operate(op, args, [*map(self._cast_var, (expr.lhs, expr.rhs), args)], resty)

    def _operate(self, operation: Any, args: Any, values: list[Any], wanted: Any) -> Any:
        function = self.context.typing_context.resolve_value_type(operation)
        signature = signature_of(function, args)
        result = self.context.get_function(function, signature)(self.builder, values)
        return self.context.cast(self.builder, result, signature.return_type, wanted)

    def _lower_call_normal(self, fnty: Any, expr: Any, signature: Any) -> Any:
        if self._is_range_by_one(expr):
            ends = self.fold_call_args(fnty, signature, expr.args, None, ())
            start, stop = [ends[0].type(0), *ends][-2:]
            return self._struct(signature.return_type, start, stop, stop.type(1))
        if is_simple_built_in(fnty, signature.args):
            first, *others = self.fold_call_args(fnty, signature, expr.args, expr.vararg, ())
            beats = operator.lt if python_function(fnty) is min else operator.gt
            for other in others:
                is_other = self._operate(beats, signature.args, [other, first], types.boolean)
                first = self.builder.select(is_other, other, first)
            return first
        return super()._lower_call_normal(fnty, expr, signature)

    def _struct(self, kind: Any, *members: Any) -> Any:
        known = [each if isinstance(each, ir.Constant) else each.type(None) for each in members]
        struct = self.context.get_value_type(kind)(known)
        for place, member in enumerate(members):
            if not isinstance(member, ir.Constant):
                struct = self.builder.insert_value(struct, member, place)
        return struct

    # Records and arrays.

    def _field(self, variable: Any, name: str, wanted: Any) -> Any:
        builder, context, record = self.builder, self.context, self.typeof(variable.name)
        kind = record.typeof(name)
        is_array = isinstance(kind, types.NestedArray)
        item = context.get_data_type(kind.dtype if is_array else kind)
        at = cgutils.get_record_member(
            builder, self.loadvar(variable.name), record.offset(name), item
        )
        if is_array:
            no_owner, sizes = cgutils.voidptr_t(None), ir.ArrayType(INT64, kind.ndim)
            header = no_owner, no_owner, INT64(kind.nitems), INT64(kind.size)
            value = self._struct(kind, *header, at, sizes(kind.shape), sizes(kind.strides))
        else:
            value = context.unpack_value(builder, kind, at, None if record.aligned else 1)
        return context.cast(builder, value, kind, wanted)

    def _picks_an_item(self, array: Any, index: Any) -> bool:
        """With an integer for each axis, from an array without gaps."""
        kind = self.typeof(array.name)
        if index is None or not isinstance(kind, types.Array) or kind.layout != "C":
            return False
        given = self.typeof(index.name)
        indices = given if isinstance(given, types.BaseTuple) else [given]
        return 0 < kind.ndim == len(indices) and all(isinstance(x, types.Integer) for x in indices)

    def lower_getitem(self, resty: Any, expr: Any, value: Any, index: Any, signature: Any) -> Any:
        if not self._picks_an_item(value, index):
            return super().lower_getitem(resty, expr, value, index, signature)
        array, at = self.typeof(value.name), self._address(value, index)
        item = self.context.unpack_value(self.builder, array.dtype, at, _alignment(array))
        return self.context.cast(self.builder, item, array.dtype, resty)

    def lower_setitem(self, target_var: Any, index_var: Any, value_var: Any, signature: Any) -> Any:
        if not self._picks_an_item(target_var, index_var):
            return super().lower_setitem(target_var, index_var, value_var, signature)
        array, given = self.typeof(target_var.name), signature.args[2]
        at, item = self._address(target_var, index_var), self._cast_var(value_var, given)
        item = self.context.cast(self.builder, item, given, array.dtype)
        return self.context.pack_value(self.builder, array.dtype, item, at, _alignment(array))

    def _address(self, array_variable: Any, index_variable: Any) -> Any:
        builder, context = self.builder, self.context
        array, kind = self.loadvar(array_variable.name), self.typeof(array_variable.name)
        indices, kinds = [self.loadvar(index_variable.name)], [self.typeof(index_variable.name)]
        if isinstance(kinds[0], types.BaseTuple):
            indices, kinds = cgutils.unpack_tuple(builder, indices[0]), kinds[0]
        place_of, offset = context.data_model_manager[kind].get_field_position, None
        for axis, (given, integer) in enumerate(zip(indices, kinds, strict=True)):
            index = context.cast(builder, given, integer, types.int64)
            if isinstance(kind, types.NestedArray):
                size = INT64(kind.shape[axis])
            else:
                size = builder.extract_value(array, [place_of("shape"), axis])
            if integer.signed and getattr(integer, "literal_value", -1) < 0:
                is_from_end = builder.icmp_signed("<", index, INT64(0))
                index = builder.select(is_from_end, builder.add(index, size), index)
            if context.enable_boundscheck:
                cgutils.do_boundscheck(context, builder, index, size, axis)
            offset = index if offset is None else builder.add(builder.mul(offset, size), index)
        return builder.gep(builder.extract_value(array, place_of("data")), [offset])

    # Loops. A range's iterator points to its next value, and to how many values are left.

    def _is_range_by_one(self, expr: Any) -> bool:
        is_call = getattr(expr, "op", None) == "call" and not expr.vararg and len(expr.args) < 3
        return is_call and python_function(self.typeof(expr.func.name)) is range

    def _counts_by_one(self, variable: Any) -> bool:
        return all(map(self._is_range_by_one, self.func_ir._definitions[variable.name]))

    def _start_counting(self, numbers: Any) -> Any:
        builder = self.builder
        start, stop = (builder.extract_value(numbers, place) for place in (0, 1))
        with builder.goto_entry_block():
            value, count = builder.alloca(INT64), builder.alloca(INT64)
        builder.store(start, value)
        builder.store(builder.sub(stop, start), count)
        return self._struct(_RANGE, value, stop, INT64(1), count)

    def _count_on(self, iterator: Any, pair: Any) -> Any:
        builder = self.builder
        value, step, count = (builder.extract_value(iterator, place) for place in (0, 2, 3))
        now, left = builder.load(value), builder.load(count)
        builder.store(builder.add(now, step), value)
        builder.store(builder.sub(left, INT64(1), flags=["nsw"]), count)
        return self._struct(pair, now, builder.icmp_signed(">", left, INT64(0)))


def _alignment(array: Any) -> int | None:
    return None if array.aligned else 1
