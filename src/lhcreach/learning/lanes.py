"""Sixteen single-precision numbers as one value in numba, which the processor keeps in its vector registers.

A layer is a few such values wide. On loops that short, the compiler's own vectoriser spends most of its time on
checks and remainders. Values take ``+``, ``-`` and ``*``. Nothing here checks bounds.
"""

import operator
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

LANES = 16
VECTOR, INDEX = ir.VectorType(ir.FloatType(), LANES), ir.IntType(32)
MATRIX = types.Array(types.float32, 2, "C")
Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    compiler = numba.njit(cache=True, fastmath={"contract", "nsz", "arcp"}, error_model="numpy")
    return cast(Function, compiler(function))


class Lanes(types.Type):
    pass


VALUE = Lanes("lanes")
register_model(Lanes)(lambda manager, kind: models.PrimitiveModel(manager, kind, VECTOR))
primitive: Callable[[Callable[..., Any]], Callable[..., Any]] = intrinsic


def _arithmetic(operation: Callable[..., Any], instruction: str) -> None:
    type_callable(operation)(lambda _: lambda left, right: VALUE if left == right == VALUE else None)
    lower_builtin(operation, Lanes, Lanes)(lambda _, code, __, pair: getattr(code, instruction)(*pair))


_arithmetic(operator.add, "fadd")
_arithmetic(operator.iadd, "fadd")
_arithmetic(operator.sub, "fsub")
_arithmetic(operator.mul, "fmul")


def _address(context: Any, code: Any, matrix: Any, *place: Any) -> Any:
    array = context.make_array(MATRIX)(context, code, matrix)
    return code.bitcast(cgutils.get_item_pointer(context, code, MATRIX, array, place), VECTOR.as_pointer())


def _picked(code: Any, value: Any, lanes: list[int]) -> Any:
    return code.shuffle_vector(value, value, ir.Constant(ir.VectorType(INDEX, len(lanes)), lanes))


@primitive
def load(_: Any, matrix: Any, row: Any, column: Any) -> Any:
    """``matrix[row, column:column + LANES]``"""

    def write(context: Any, code: Any, _: Any, arguments: Any) -> Any:
        return code.load(_address(context, code, *arguments), align=4)

    return VALUE(MATRIX, types.intp, types.intp), write


@primitive
def store(_: Any, matrix: Any, row: Any, column: Any, value: Any) -> Any:
    """``matrix[row, column:column + LANES] = value``"""

    def write(context: Any, code: Any, _: Any, arguments: Any) -> None:
        code.store(arguments[3], _address(context, code, *arguments[:3]), align=4)

    return types.void(MATRIX, types.intp, types.intp, VALUE), write


@primitive
def add(_: Any, matrix: Any, row: Any, column: Any, value: Any) -> Any:
    """``matrix[row, column:column + LANES] += value``"""

    def write(context: Any, code: Any, _: Any, arguments: Any) -> None:
        address = _address(context, code, *arguments[:3])
        code.store(code.fadd(code.load(address, align=4), arguments[3]), address, align=4)

    return types.void(MATRIX, types.intp, types.intp, VALUE), write


@primitive
def spread(_: Any, number: Any) -> Any:
    """The number in every lane."""

    def write(_: Any, code: Any, __: Any, arguments: Any) -> Any:
        return _picked(code, code.insert_element(VECTOR(None), arguments[0], INDEX(0)), [0] * LANES)

    return VALUE(types.float32), write


@primitive
def total(_: Any, value: Any) -> Any:
    """The sum of the lanes."""

    def write(_: Any, code: Any, __: Any, arguments: Any) -> Any:
        sums, lanes = arguments[0], list(range(LANES))
        while half := len(lanes) // 2:
            sums = code.fadd(_picked(code, sums, lanes[:half]), _picked(code, sums, lanes[half:]))
            lanes = lanes[:half]
        return code.extract_element(sums, INDEX(0))

    return types.float32(VALUE), write


@primitive
def if_above(_: Any, value: Any, threshold: Any, then: Any, otherwise: Any) -> Any:
    """``np.where(value > threshold, then, otherwise)``"""

    def write(_: Any, code: Any, __: Any, arguments: Any) -> Any:
        return code.select(code.fcmp_ordered(">", *arguments[:2]), *arguments[2:])

    return VALUE(VALUE, VALUE, VALUE, VALUE), write
