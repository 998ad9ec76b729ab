"""The caller's own memory in a search for extremes: ``out`` and ``buffer``."""

import functools
import itertools
import math
from typing import Any, NamedTuple

import cupy

from cupyprims._core import arrays, outputs
from cupyprims._core.arrays import Array
from cupyprims._core.axes import Axes, reduced_axes
from cupyprims._core.dtypes import FORMATS, DType, whole_numbers_in
from cupyprims._core.layout import Placement, Shape
from cupyprims._reduce import plan, tuning
from cupyprims._reduce.problem import Results, Search, results_of

_SCRATCH_ALIGNMENT = 16


class Destinations(NamedTuple):
    out: tuple[Array, ...] | None
    results: tuple[Array, ...]  # what the kernels write: those of `out`, or stand-ins for them
    targets: tuple[Placement, ...] | None
    scratch: cupy.cuda.MemoryPointer | None


@functools.lru_cache(maxsize=1024)
def buffer_size(dtype: DType, shape: Shape, axis: Axes) -> int:
    limit = plan.scratch_limit(dtype, shape, axis, tuning.TUNING)
    return limit and limit + _SCRATCH_ALIGNMENT - 1  # a buffer may start anywhere


def arrange(a: Array, search: Search, out: Any, buffer: Any) -> Destinations:
    """Checks ``out`` and ``buffer``, either of which may be None."""
    expected = results_of(a.dtype, a.shape, search)
    out = () if out is None else checked_out(out, a, search, expected)
    suspects = [a, *out]  # of overlapping one another, or the buffer
    if len(out) > 1:
        if arrays.lie_apart([*suspects, buffer] if isinstance(buffer, cupy.ndarray) else suspects):
            suspects = []
        else:
            _check_no_two_overlap(out)
    scratch = None if buffer is None else _scratch_in(buffer, a, search.axis, suspects)

    results, targets = [], []
    for result, dtype in zip(out, expected.dtypes, strict=False):
        if result.dtype != dtype or (suspects and arrays.overlap(result, a)):
            result = arrays.allocate(result.shape, dtype)
        results.append(result)
        targets.append(Placement(result.strides, result.data.ptr & 15))
    return Destinations(out or None, tuple(results), tuple(targets) or None, scratch)


def _check_no_two_overlap(out: tuple[Array, ...]) -> None:
    for (i, first), (j, second) in itertools.combinations(enumerate(out), 2):
        if arrays.overlap(first, second):
            raise ValueError(f"out[{i}] and out[{j}] share memory; pass an array for each result")


def checked_out(out: Any, a: Array, search: Search, expected: Results) -> tuple[Array, ...]:
    count = len(expected.dtypes)
    if count == 1:  # one of CuPy's functions, which cast
        outputs.check_out(out, expected.shape, None)
        if out.dtype != expected.dtypes[0]:
            if search.finds_indices:
                _check_holds_indices(out.dtype, a, search)
            else:
                outputs.check_cast(a.dtype, out.dtype)
        return (out,)
    if not isinstance(out, tuple):
        raise TypeError(f"out must be a tuple of {count} arrays, one for each result")
    if len(out) != count:
        raise ValueError(f"out must hold {count} arrays, one for each result, not {len(out)}")
    for position, (array, dtype) in enumerate(zip(out, expected.dtypes, strict=True)):
        outputs.check_out(array, expected.shape, dtype, f"out[{position}]")
    return out


def _check_holds_indices(dtype: DType, a: Array, search: Search) -> None:
    first = -1 if search.ignore_nan and FORMATS[a.dtype].is_float else 0
    last = math.prod(a.shape[i] for i in reduced_axes(a.shape, search.axis)) - 1
    if not (first in whole_numbers_in(dtype) and last in whole_numbers_in(dtype)):
        raise ValueError(
            f"out must have a dtype that holds every index from {first} to {last}, "
            f"such as int64, not {dtype}"
        )


def _scratch_in(
    buffer: Any, a: Array, axis: Axes, suspects: list[Array]
) -> cupy.cuda.MemoryPointer:
    size = buffer_size(a.dtype, a.shape, axis)
    remedy = f"make one with cupy.empty({size}, 'uint8'), the size from minmax_buffer_size"
    if not isinstance(buffer, cupy.ndarray) or buffer.dtype != "uint8":
        raise TypeError(f"buffer must be a cupy.ndarray of uint8; {remedy}")
    arrays.take_in(buffer, "buffer")
    if not buffer._c_contiguous:
        raise ValueError(f"buffer must be C-contiguous; {remedy}")
    if buffer.size < size:
        raise ValueError(f"buffer holds only {buffer.size} bytes; {remedy}")
    if any(arrays.overlap(buffer, array) for array in suspects):
        raise ValueError(f"buffer must share no memory with a or out; {remedy}")
    return buffer.data + -buffer.data.ptr % _SCRATCH_ALIGNMENT if size else None
