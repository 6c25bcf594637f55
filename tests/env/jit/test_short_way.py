"""Kernels mean what Numba's usual way of compiling makes of the same code."""

import gc
import itertools
import threading

import numba
import numpy as np
import pytest
from numba.core.errors import TypingError

from env.support import output_of, start_python
from spite_env.jit import decorator, jit, lowering
from spite_env.jit.cache import KernelCache

pytestmark = pytest.mark.slow

PART = np.dtype([("flag", np.bool_), ("size", np.int16)])
RECORD = np.dtype([("tag", np.int8), ("grid", np.int32, (2, 3)), ("parts", PART, (3,))])


@pytest.fixture(autouse=True)
def without_cache(monkeypatch):
    monkeypatch.setattr(KernelCache, "_paths", lambda *_: [])


def loops(first, end, step, out):
    for value in range(first):
        out[0] = out[0] * 3 + value
    for value in range(first, end):
        if value == 4:
            break
        out[1] = out[1] * 3 + value
    for value in range(first, end, step):
        out[2] = out[2] * 3 + value
    numbers = range(end) if first > 0 else range(end, first, -2)
    for value in numbers:
        out[3] = out[3] * 3 + value
    for place, value in enumerate(range(first, end)):
        out[4] += place * value
    for value in out[:3]:
        out[5] ^= value
    return len(range(first, end))


def items(grid, row, column):
    grid[row, column] += 300.7
    grid[0, -1], grid[-1][1] = row, column < 0
    return grid[row, column], grid[-2, 0], grid[row][column], grid[np.uint8(1), np.uint64(2)]


def fields(records, index):
    record = records[index]
    record.grid[index, index] -= record.tag
    record.parts[index].size += len(record.parts) * record.grid.shape[1]
    record.parts[0] = record.parts[-1]
    record.parts[1].flag = not record.parts[1].flag
    records[0] = record
    return record.grid[1][2], record.parts[1:][0].size, record.grid.size, record.parts[1].flag


def arithmetic(a, b):
    pair = a, b
    return min(a, b), max(*pair), max(a, 3), int(a), int(a < b), a + 1, a * b, b**2, a // 2, a / b


def grids():
    grid = np.arange(24, dtype=np.int16).reshape(4, 6)
    return grid, grid.T, grid[:, ::2], grid.astype(np.float32), grid.astype(np.uint8)


def records():
    made = np.zeros(2, RECORD)
    made["tag"], made["grid"] = [3, -4], np.arange(12).reshape(2, 2, 3)
    made["parts"]["size"] = [[1, 2, 3], [4, 5, 6]]
    return made


def cases():
    for ends in itertools.product([-3, 0, 2], [-4, 0, 7], [-2, 1, 3]):
        yield loops, (*ends, np.zeros(6, np.int64))
    for row, column in (1, 2), (-1, -3):
        yield from ((items, (grid, row, column)) for grid in grids())
    yield from ((fields, (records(), index)) for index in (0, 1, -1, np.uint8(1)))
    for pair in (
        *((np.int8(-7), np.uint8(200)), (np.uint64(2**63 + 5), -2), (np.uint32(9), np.uint32(4))),
        *((np.float32(1.5), 2), (-0.0, 0.0), (0.0, -0.0), (2.5, np.nan)),
    ):
        yield arithmetic, pair


@pytest.mark.parametrize("function", [loops, items, fields, arithmetic])
def test_a_kernel_gives_numbas_values_and_types(function):
    def outcomes(compiled):
        calls = [args for each, args in cases() if each is function]
        results = [repr((compiled(*args), args)) for args in calls]
        return results, [each.return_type for each in compiled.nopython_signatures]

    assert outcomes(jit(function)) == outcomes(numba.njit(function, error_model="numpy"))


@pytest.mark.parametrize("large", [0, lowering.LARGE])
def test_an_error_passes_through_every_caller(large, monkeypatch):
    monkeypatch.setattr(lowering, "LARGE", large)

    @jit
    def checked(number):
        if number < 0:
            raise ValueError("too low")
        return number + 1

    between = jit.small(lambda number: 2 * checked(number))
    outer = jit(lambda number: between(number) + checked(number))
    for caller in outer, numba.njit(lambda number: outer(number)):
        assert caller(4) == 15
        with pytest.raises(ValueError, match="too low"):
            caller(-1)


def test_a_result_of_none_is_no_error():
    positive = jit(lambda number: number if number > 0 else None)
    is_none = jit(lambda number: positive(number) is None)
    assert [is_none(1), is_none(0)] == [False, True]


def test_a_branch_for_other_types_is_not_compiled():
    first = jit(lambda values: 0 if values is None else values[0])
    assert [first(None), first(np.array([5]))] == [0, 5]


def test_what_cannot_be_compiled_is_named():
    def guarded(values):
        try:
            return values[0]
        except Exception:
            return 0

    with pytest.raises(TypeError, match="cannot use `try`"):
        jit(guarded)(np.zeros(1))
    callee = jit(lambda values: values.nothing)
    with pytest.raises(TypingError, match=r"(?s)Unknown attribute 'nothing'.*test_short_way\.py"):
        jit(lambda values: callee(values))(np.zeros(1))


@pytest.mark.parametrize("last", [1, 2, 3])
def test_ctrl_c_leaves_nothing_behind_and_compiling_can_start_again(last, monkeypatch):
    def count_compiled():
        if next(counter) == last:
            raise KeyboardInterrupt

    counter = itertools.count(1)
    monkeypatch.setattr(decorator, "count_compiled", count_compiled)
    monkeypatch.setattr(lowering, "LARGE", 0)
    first, second = jit(lambda number: number + 1), jit(lambda number: number * 2)
    both = jit(lambda number: second(first(number)))
    with pytest.raises(KeyboardInterrupt):
        both(1)
    assert gc.isenabled() and "spite-compiler" not in [each.name for each in threading.enumerate()]
    assert both(1) == 4


def test_the_rest_of_numba_is_loaded_only_for_code_that_needs_it(tmp_path):
    code = """
import sys, numba, numpy as np
from spite_env.jit import jit
values = np.array([3, 9, 4])
print(jit(lambda values: values[0] + 1)(values), "numba.np.arraymath" in sys.modules)
"""
    kernel = "top = jit(lambda x: np.argmax(x)); print(jit(lambda x: top(x) + 1)(values))"
    other = "print(numba.njit(lambda x: np.argmax(x) + 1)(values))"
    for name, then in ("kernel", kernel), ("other", other):
        process = start_python(code + then, NUMBA_CACHE_DIR=tmp_path / name)
        assert output_of(process).split() == ["4", "False", "2"]
