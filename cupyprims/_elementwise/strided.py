"""Problems along several axes, through `cupy.ElementwiseKernel` and the same device function."""

import functools
from collections.abc import Callable, Sequence
from typing import Any

import cupy

from cupyprims._core import arrays, specs
from cupyprims._core.arrays import Array
from cupyprims._core.dtypes import COMPLEX128, DType
from cupyprims._elementwise import integers, plan, vectors
from cupyprims._elementwise.function import Argument, Element, Overload
from cupyprims._elementwise.problem import Problem
from cupyprims._elementwise.tuning import THREADS


def _carrier(element: Element) -> DType:
    """`Carried` in function.cuh, reversed."""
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
        preamble=specs.inline_headers("elementwise/function.cuh", plan.declare(overload, {})),
    )


def bind(
    name: str, problem: Problem, arguments: Sequence[Argument]
) -> Callable[[Array, Sequence[Any]], None]:
    """A function of the result and the operands, all of whose elements must be whole."""
    overload, extents = problem.overload, problem.extents
    carriers = tuple(map(_carrier, overload.operands))

    # A view costs the host a microsecond, so integers that are in order go as they are.
    has_carriers = overload.result == vectors.VECTOR or integers.BOOL in overload.operands
    if not (has_carriers or problem.is_reordered):
        pairs = zip(arguments, carriers, strict=True)
        dtypes = tuple(carrier if x.strides is None else x.dtype for x, carrier in pairs)
        kernel = _kernel(name, overload, dtypes)
        return lambda result, operands: kernel(*operands, result, block_size=THREADS)

    kernel = _kernel(name, overload, carriers)
    layouts = [(_carrier(t.element), t.strides) for t in (*problem.operands, problem.target)]

    def launch(result: Array, operands: Sequence[Any]) -> None:
        views = [
            arrays.view_of(x, extents, dtype, strides) if strides else x
            for x, (dtype, strides) in zip((*operands, result), layouts, strict=True)
        ]
        kernel(*views, block_size=THREADS)

    return launch
