"""Problems along several axes, through `cupy.ElementwiseKernel` and the same device function."""

import functools
from collections.abc import Callable, Sequence
from typing import Any

import cupy
import numpy

from cupyprims._core import specs
from cupyprims._core.arrays import Array
from cupyprims._core.dtypes import DType
from cupyprims._elementwise import plan, vectors
from cupyprims._elementwise.function import Element, Overload
from cupyprims._elementwise.problem import Problem

_COMPLEX128 = numpy.dtype(numpy.complex128)


def _carrier(element: Element) -> DType:
    """`Carried` in function.cuh, reversed."""
    return _COMPLEX128 if element == vectors.VECTOR else element.dtype


@functools.cache
def _kernel(name: str, overload: Overload) -> Any:
    operands = {f"x{i}": _carrier(element) for i, element in enumerate(overload.operands)}
    return cupy.ElementwiseKernel(
        ", ".join(f"{dtype.name} {operand}" for operand, dtype in operands.items()),
        f"{_carrier(overload.result).name} result",
        f"cupyprims::detail::evaluate(result, {', '.join(operands)})",
        f"cupyprims_{name}",
        preamble=specs.inline_headers("elementwise/function.cuh", plan.declare(overload, {})),
    )


def bind(name: str, problem: Problem) -> Callable[[Array, Sequence[Any]], None]:
    """A function of the result and the operands, all of whose elements must be whole."""
    kernel, extents = _kernel(name, problem.overload), problem.extents
    views = [(_carrier(t.element), t.strides) for t in (*problem.operands, problem.target)]

    def launch(result: Array, operands: Sequence[Any]) -> None:
        kernel(
            *(
                cupy.ndarray(extents, dtype, x.data, strides) if strides else x
                for x, (dtype, strides) in zip((*operands, result), views, strict=True)
            )
        )

    return launch
