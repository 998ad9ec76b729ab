"""The float4 functions, and the operands they take."""

import functools
from collections.abc import Sequence

import numpy

from cupyprims._core.dtypes import FORMATS, check_byte_order
from cupyprims._elementwise.function import Argument, Element, Function, Overload

FLOAT32 = numpy.dtype(numpy.float32)
VECTOR = Element("float4", FLOAT32, (4,))
SCALAR = Element("float", FLOAT32)


def check_float32(name: str, operand: Argument) -> None:
    """A real number on the host will be rounded to float32, and an array must be that already."""
    dtype = operand.dtype
    if dtype is not None and operand.strides is not None:
        check_byte_order(dtype, name)
        if dtype != FLOAT32:
            raise TypeError(f"{name} must be float32, not {dtype}; use {name}.astype('float32')")
    elif dtype is not None and (dtype not in FORMATS or dtype.kind == "c"):
        raise TypeError(f"{name} must be a real number or a float32 array, not a {dtype}")


def _arithmetic(symbol: str, function: Function, operands: Sequence[Argument]) -> Overload:
    elements = []
    for name, operand in zip(function.operand_names, operands, strict=True):
        check_float32(name, operand)
        last = operand.shape[-1:]
        if last not in ((), (1,), VECTOR.shape):
            raise ValueError(
                f"{name} must have a last axis of length 4, or of 1 for scalars, not the shape "
                f"{operand.shape}; use {name}.reshape(-1, 4) or {name}[..., None]"
            )
        elements.append(VECTOR if last == VECTOR.shape else SCALAR._replace(shape=last))
    if VECTOR not in elements:
        raise ValueError("a or b must have a last axis of length 4, but both are scalars")
    types = tuple(element.cuda for element in elements)
    return Overload(f"::operator{symbol}", types, tuple(elements), VECTOR)


def _packing(function: Function, operands: Sequence[Argument]) -> Overload:
    for name, operand in zip(function.operand_names, operands, strict=True):
        check_float32(name, operand)
    return Overload("pack", (SCALAR.cuda,) * 4, (SCALAR,) * 4, VECTOR)


ARITHMETIC = {
    symbol: Function(name, ("a", "b"), functools.partial(_arithmetic, symbol))
    for symbol, name in zip("+-*/", ("add", "subtract", "multiply", "divide"), strict=True)
}
PACK = Function("pack", ("x", "y", "z", "w"), _packing)
