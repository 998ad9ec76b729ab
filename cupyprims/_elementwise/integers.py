"""The integer functions, read from cuda/elementwise/intrinsics.cuh, and the operands they take."""

import functools
import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy

from cupyprims._core import specs
from cupyprims._core.dtypes import FORMATS, DType, check_byte_order, integer
from cupyprims._elementwise.function import Argument, Element, Function, Overload

_DEFINITION = re.compile(r"^__device__ (\w+) (\w+)\((.*?)\)", re.MULTILINE)

BOOL = Element("BoolByte", numpy.dtype(numpy.uint8))


class Prototype(NamedTuple):
    result: DType
    parameters: dict[str, DType]

    @property
    def first(self) -> DType:
        return next(iter(self.parameters.values()))


def _dtype(cuda: str) -> DType:
    return numpy.dtype(f"{cuda[0]}{int(cuda[1:]) // 8}")


@functools.cache
def prototypes() -> dict[str, list[Prototype]]:
    """Each function's overloads, narrowest first."""
    found: dict[str, list[Prototype]] = {}
    for result, name, listed in _DEFINITION.findall(
        specs.read_source("elementwise/intrinsics.cuh")
    ):
        parameters = {operand: _dtype(cuda) for cuda, operand in map(str.split, listed.split(","))}
        found.setdefault(name, []).append(Prototype(_dtype(result), parameters))
    return found


@functools.cache
def function(name: str) -> Function:
    return Function(name, tuple(prototypes()[name][0].parameters), _resolve)


def _resolve(function: Function, operands: Sequence[Argument]) -> Overload:
    result, parameters = _choose(prototypes()[function.name], operands)
    elements = (
        _element(function.name, *parameter, operand)
        for parameter, operand in zip(parameters.items(), operands, strict=True)
    )
    return Overload(
        f"intrinsics::{function.name}",
        tuple(map(integer, parameters.values())),
        tuple(elements),
        Element(integer(result), result),
    )


def _choose(overloads: list[Prototype], operands: Sequence[Argument]) -> Prototype:
    """Chooses the first overload that is wide enough and has the operands' sign.

    A dot product's two factors decide that sign, or its addend if they are both Python ints.
    """
    deciding = _dtypes(operands[:2]) or _dtypes(operands)
    width = max((dtype.itemsize for dtype in deciding), default=0)
    kind = "u" if deciding and all(dtype.kind != "i" for dtype in deciding) else "i"
    return min(overloads, key=lambda p: (p.first.itemsize < width, p.first.kind != kind))


def _dtypes(operands: Sequence[Argument]) -> list[DType]:
    return [operand.dtype for operand in operands if operand.dtype is not None]


def _element(function: str, name: str, parameter: DType, operand: Argument) -> Element:
    dtype = parameter if operand.dtype is None else operand.dtype
    check_byte_order(dtype, name)
    if dtype not in FORMATS or dtype.kind not in "biu" or dtype.itemsize > parameter.itemsize:
        raise TypeError(_refusal(function, name, parameter, dtype))
    if dtype.kind == "b" and operand.strides is not None:
        return BOOL
    # Only a signed array that must widen needs its sign. All else shares the unsigned kernels.
    size = parameter.itemsize if operand.strides is None else dtype.itemsize
    stored = dtype if dtype.kind == "i" and size < parameter.itemsize else numpy.dtype(f"u{size}")
    return Element(integer(stored), stored)


def _refusal(function: str, name: str, parameter: DType, given: DType) -> str:
    wide = function.replace("mulhi", "mul64hi") if "mulhi" in function else f"{function}ll"
    bits = 8 * max(parameter.itemsize, prototypes()[function][-1].first.itemsize)
    remedy = f"use {wide} for 64 bits, or convert it" if wide in prototypes() else "convert it"
    return (
        f"{name} must be an integer of at most {bits} bits for {function}, not {given}; "
        f"{remedy} with astype or view"
    )
