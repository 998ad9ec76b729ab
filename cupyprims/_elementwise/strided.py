"""Problems along several axes, through `cupy.ElementwiseKernel` and the same device function."""

import functools
from collections.abc import Sequence
from typing import Any

import cupy

from cupyprims._core import arrays, specs
from cupyprims._core.dtypes import COMPLEX128, DType
from cupyprims._elementwise import integers, vectors
from cupyprims._elementwise.function import Argument, Element, Overload
from cupyprims._elementwise.problem import Problem
from cupyprims._elementwise.tuning import THREADS


def _carrier(element: Element) -> DType:
    """The dtype as which an element is passed; `Carried` in function.cuh turns it back."""
    return COMPLEX128 if element == vectors.VECTOR else element.dtype


@functools.cache
def _kernel(name: str, overload: Overload, dtypes: tuple[DType, ...]) -> Any:
    operands = {f"x{i}": dtype for i, dtype in enumerate(dtypes)}
    pairs = zip(operands, overload.operands, strict=True)
    values = (f"{x} != 0" if element == integers.BOOL else x for x, element in pairs)
    return cupy.ElementwiseKernel(
        ", ".join(f"{dtype.name} {operand}" for operand, dtype in operands.items()),
        f"{_carrier(overload.result).name} result",
        f"cupyprims::detail::evaluate(result, {', '.join(values)})",
        f"cupyprims_{name}",
        preamble=specs.inline_headers(
            "elementwise/function.cuh", specs.parameters(**overload.parameters)
        ),
    )


def prepare(name: str, problem: Problem, arguments: Sequence[Argument]) -> tuple[Any, ...]:
    """Returns the numbers of the arrays to copy first, the kernel, and any views for `launch`.

    The kernel accesses only whole elements, so any other operand goes through a copy. So does such
    a result, whose number follows the operands'.
    """
    accesses, overload = (*problem.operands, problem.target), problem.overload
    copied = tuple(i for i, access in enumerate(accesses) if not access.is_whole)
    carriers = tuple(map(_carrier, overload.operands))
    # A view costs the host a microsecond, so integers that are in order go as they are.
    if (
        overload.result == vectors.VECTOR
        or integers.BOOL in overload.operands
        or problem.is_reordered
    ):
        views = tuple((_carrier(access.element), access.strides) for access in accesses)
        return copied, _kernel(name, overload, carriers), problem.extents, views
    pairs = zip(arguments, carriers, strict=True)
    dtypes = tuple(carrier if x.strides is None else x.dtype for x, carrier in pairs)
    return copied, _kernel(name, overload, dtypes), None, None


def launch(prepared: tuple[Any, ...], operands: Sequence[Any], result: Any) -> None:
    _, kernel, extents, views = prepared
    if views:
        *operands, result = [
            arrays.view_of(x, extents, dtype, strides) if strides else x
            for x, (dtype, strides) in zip((*operands, result), views, strict=True)
        ]
    kernel(*operands, result, block_size=THREADS)
