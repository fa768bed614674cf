"""A numba type that holds sixteen float32 values in vector registers.

numba's automatic vectoriser will not keep sums in registers across a loop, which scoring Gaussians
needs. LLVM maps these operations onto whatever vectors the processor has.
"""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from llvmlite import ir
from numba import extending
from numba.core import cgutils, types
from numba.extending import models, register_model

LANES = 16
intrinsic: Any = extending.intrinsic  # its declared type does not hide the typing context from callers

_FLOATS = ir.VectorType(ir.FloatType(), LANES)
_INTS = ir.VectorType(ir.IntType(32), LANES)


class _LanesType(types.Type):
    def __init__(self) -> None:
        super().__init__(name="Lanes")


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, _FLOATS)


_lanes = _LanesType()


def _floats(value: float) -> Any:
    return ir.Constant(_FLOATS, [float(np.float32(value))] * LANES)


def _ints(value: int) -> Any:
    return ir.Constant(_INTS, [value] * LANES)


def _fma(builder: Any, *operands: Any) -> Any:
    signature = ir.FunctionType(_FLOATS, [_FLOATS] * 3)
    function = cgutils.get_or_insert_function(builder.module, signature, f"llvm.fmuladd.v{LANES}f32")
    return builder.call(function, operands)


def _max(builder: Any, a: Any, b: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", a, b), a, b)


def _polynomial(builder: Any, x: Any, coefficients: Sequence[float]) -> Any:
    total = _floats(coefficients[-1])
    for coefficient in reversed(coefficients[:-1]):
        total = _fma(builder, total, x, _floats(coefficient))
    return total


def _exp2(builder: Any, x: Any) -> Any:
    """2^x for x <= 0, as 2^n times a Taylor series in the remainder; relative error under 3e-6."""
    x = _max(builder, x, _floats(-60.0))
    whole = builder.fptosi(builder.fsub(x, _floats(0.5)), _INTS)
    rest = builder.fsub(x, builder.sitofp(whole, _FLOATS))
    series = _polynomial(builder, rest, [math.log(2) ** k / math.factorial(k) for k in range(6)])
    bits = builder.add(builder.bitcast(series, _INTS), builder.shl(whole, _ints(23)))
    return builder.bitcast(bits, _FLOATS)


def _log2(builder: Any, x: Any) -> Any:
    """log2 x for x > 0, as its exponent plus the artanh series of its mantissa; error under 3e-6."""
    bits = builder.bitcast(x, _INTS)
    whole = builder.ashr(builder.sub(bits, _ints(int(np.float32(0.5**0.5).view(np.int32)))), _ints(23))
    mantissa = builder.bitcast(builder.sub(bits, builder.shl(whole, _ints(23))), _FLOATS)
    z = builder.fdiv(builder.fsub(mantissa, _floats(1)), builder.fadd(mantissa, _floats(1)))
    series = _polynomial(builder, builder.fmul(z, z), [2 / k / math.log(2) for k in (1, 3, 5)])
    return _fma(builder, series, z, builder.sitofp(whole, _FLOATS))


def _operation(emit: Callable[..., Any], arity: int) -> tuple[Any, Any]:
    return _lanes(*[_lanes] * arity), lambda context, builder, signature, args: emit(builder, *args)


def _address(context: Any, builder: Any, signature: Any, args: Sequence[Any]) -> Any:
    data = context.make_array(signature.args[0])(context, builder, args[0]).data
    row = context.cast(builder, args[1], signature.args[1], types.intp)
    return builder.gep(builder.bitcast(data, _FLOATS.as_pointer()), [row])


@intrinsic
def load(typing: Any, table: Any, row: Any) -> Any:
    """A row of a C-contiguous (N, LANES) float32 array."""
    return _lanes(table, row), lambda c, b, s, args: b.load(_address(c, b, s, args), align=4)


@intrinsic
def store(typing: Any, table: Any, row: Any, value: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Sequence[Any]) -> Any:
        builder.store(args[2], _address(context, builder, signature, args), align=4)
        return context.get_dummy_value()

    return types.void(table, row, _lanes), emit


@intrinsic
def splat(typing: Any, value: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Sequence[Any]) -> Any:
        scalar = context.cast(builder, args[0], signature.args[0], types.float32)
        first = builder.insert_element(_floats(0), scalar, ir.IntType(32)(0))
        return builder.shuffle_vector(first, first, _ints(0))

    return _lanes(value), emit


@intrinsic
def fma(typing: Any, a: Any, b: Any, c: Any) -> Any:
    """a * b + c."""
    return _operation(_fma, 3)


@intrinsic
def add(typing: Any, a: Any, b: Any) -> Any:
    return _operation(ir.IRBuilder.fadd, 2)


@intrinsic
def subtract(typing: Any, a: Any, b: Any) -> Any:
    return _operation(ir.IRBuilder.fsub, 2)


@intrinsic
def multiply(typing: Any, a: Any, b: Any) -> Any:
    return _operation(ir.IRBuilder.fmul, 2)


@intrinsic
def divide(typing: Any, a: Any, b: Any) -> Any:
    return _operation(ir.IRBuilder.fdiv, 2)


@intrinsic
def zero_below(typing: Any, x: Any, least: Any) -> Any:
    return _operation(lambda b, x, least: b.select(b.fcmp_ordered(">=", x, least), x, _floats(0)), 2)


@intrinsic
def maximum(typing: Any, a: Any, b: Any) -> Any:
    return _operation(_max, 2)


@intrinsic
def exp2(typing: Any, x: Any) -> Any:
    return _operation(_exp2, 1)


@intrinsic
def log2(typing: Any, x: Any) -> Any:
    return _operation(_log2, 1)
