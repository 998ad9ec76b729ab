"""Checks the caller's ``out`` and ``buffer``, allocates what is missing, and launches."""

import itertools
import math
from typing import Any

import numpy
from cupy import ndarray
from cupy.cuda import MemoryPointer, get_current_stream

from cupyprims._core import arrays, casts, outputs
from cupyprims._core.arrays import Array, ArrayLike, allocate
from cupyprims._core.axes import Axes, as_axes, reduced_axes
from cupyprims._core.dtypes import FORMATS, DType, whole_numbers_in
from cupyprims._core.graphs import capturable, needs_memory
from cupyprims._core.launcher import prepare
from cupyprims._core.layout import Shape
from cupyprims._core.runtime import current_device
from cupyprims._reduce.plan import SCRATCH_ALIGNMENT, plan_buffer, plan_search
from cupyprims._reduce.problem import MAX, MIN, PTP, Request, results_of


def find(
    a: ArrayLike,
    wanted: tuple[int, ...],
    axis: Axes,
    keepdims: bool,
    ignore_nan: bool,
    index_dtype: Any,
    out: Any,
    buffer: Any = None,
) -> list[Array]:
    """Returns the ``wanted`` outputs. ``out`` is an array for one, and a tuple for several."""
    if type(a) is not ndarray or (device := current_device()) != (data := a.data).device_id:
        a, device = arrays.take_in(a, "a")
        data = a.data
    if (stream := get_current_stream(device)).ptr and needs_memory(stream):
        return capturable(find)(a, wanted, axis, keepdims, ignore_nan, index_dtype, out, buffer)
    if axis is not None and type(axis) is not int:
        axis = as_axes(axis)
    if keepdims is not False or ignore_nan is not False:  # they may be arrays, which have no hash
        keepdims, ignore_nan = bool(keepdims), bool(ignore_nan)
    request = a.dtype, wanted, axis, keepdims, ignore_nan, index_dtype
    address, strides = data.ptr, None if a._c_contiguous else a.strides
    (shape, dtypes), launch = prepare(
        plan_search, device, (request,), a.shape, strides, address & 15
    )
    if out is None and buffer is None:
        if len(dtypes) == 1:
            result = allocate(shape, dtypes[0])
            launch(address, result.data.ptr)
            return [result]
        results, addresses = arrays.allocate_together(shape, dtypes)
        launch(address, *addresses)
        return results

    out = () if out is None else _checked_out(out, a, request, shape, dtypes)
    suspects = _may_overlap(a, out, buffer)
    scratch = None if buffer is None else _scratch_in(buffer, a, axis, suspects)
    # The kernels write a temporary instead of an `out` that needs a cast or overlaps the input.
    results = [
        x
        if x is not None and x.dtype == dtype and not (suspects and arrays.overlap(x, a))
        else allocate(shape, dtype)
        for x, dtype in itertools.zip_longest(out, dtypes)
    ]
    addresses = [result.data.ptr for result in results]
    if any(not x._c_contiguous or x.data.ptr % x.itemsize for x in results):
        targets = tuple([(x.strides, x.data.ptr & 15) for x in results])
        _, launch = prepare(
            plan_search, device, (request,), a.shape, strides, address & 15, targets
        )
    launch(address, *addresses, scratch=scratch)
    for array, result in zip(out, results, strict=False):
        if array is not result:
            # Indices need no check here: `out` was refused unless it holds them all.
            deliver(array, result, array.dtype if Request(*request).finds_indices else a.dtype)
    return list(out or results)


def deliver(out: Array, result: Array, within: DType) -> None:
    """Casts into ``out`` a result that lies in the range of the dtype ``within``.

    If ``out`` has a smaller range, this waits for the device to see whether the result fits.
    """
    if result.size and casts.may_not_fit(within, out.dtype):
        held = whole_numbers_in(out.dtype)
        for extreme in find(result, (MIN, MAX), None, False, False, None, None):
            if not held.start - 1 < (value := extreme.get().item()) < held.stop:
                raise ValueError(f"out has dtype {out.dtype}, which cannot hold the result {value}")
    casts.cast_into(out, result)


@capturable
def find_range(a: ArrayLike, axis: Axes, keepdims: bool, out: Any) -> Array:
    """`ptp` into ``out``. As in CuPy, a wider ``out`` keeps the difference from wrapping."""
    a, _ = arrays.take_in(a, "a")
    if isinstance(out, ndarray) and out.dtype == a.dtype:
        return find(a, (PTP,), axis, keepdims, False, None, out)[0]
    request = Request(a.dtype, (PTP,), as_axes(axis), bool(keepdims))
    _checked_out(out, a, request, *results_of(request, a.shape))
    common = numpy.result_type(out.dtype, a.dtype)
    if not numpy.can_cast(common, out.dtype, "same_kind"):
        raise TypeError(f"out has dtype {out.dtype}, which cannot hold a difference of {a.dtype}")
    extremes = allocate((2, out.size), a.dtype)
    halves = tuple(half.reshape(out.shape) for half in (extremes[0], extremes[1]))
    find(a, (MIN, MAX), axis, keepdims, False, None, halves)
    (difference,) = find(casts.cast(extremes, common), (PTP,), 0, False, False, None, None)
    deliver(out, difference.reshape(out.shape), common)
    return out


def _checked_out(
    out: Any, a: Array, request: tuple[Any, ...], shape: Shape, dtypes: tuple[DType, ...]
) -> tuple[Array, ...]:
    if (count := len(dtypes)) == 1:  # one of CuPy's functions, which cast
        outputs.check_out(out, shape, None)
        if out.dtype != dtypes[0]:
            _check_cast(Request(*request), a.shape, out.dtype)
        return (out,)
    if not isinstance(out, tuple):
        raise TypeError(f"out must be a tuple of {count} arrays, one for each result")
    if len(out) != count:
        raise ValueError(f"out must hold {count} arrays, one for each result, not {len(out)}")
    for position, (array, dtype) in enumerate(zip(out, dtypes, strict=True)):
        outputs.check_out(array, shape, dtype, f"out[{position}]")
    return out


def _check_cast(request: Request, shape: Shape, dtype: DType) -> None:
    if not request.finds_indices:
        return outputs.check_cast(request.dtype, dtype)
    first = -1 if request.ignore_nan and FORMATS[request.dtype].is_float else 0
    last = math.prod(shape[i] for i in reduced_axes(shape, request.axis)) - 1
    if not (first in whole_numbers_in(dtype) and last in whole_numbers_in(dtype)):
        raise ValueError(
            f"out must have a dtype that holds every index from {first} to {last}, "
            f"such as int64, not {dtype}"
        )


def _may_overlap(a: Array, out: tuple[Array, ...], buffer: Any) -> list[Array]:
    """Refuses results that overlap each other. Returns the arrays that still need a closer look."""
    if len(out) > 1:
        if arrays.lie_apart([a, *out, buffer] if isinstance(buffer, ndarray) else [a, *out]):
            return []
        for (i, first), (j, second) in itertools.combinations(enumerate(out), 2):
            if arrays.overlap(first, second):
                raise ValueError(
                    f"out[{i}] and out[{j}] share memory; pass an array for each result"
                )
    return [a, *out]


def _scratch_in(buffer: Any, a: Array, axis: Axes, suspects: list[Array]) -> MemoryPointer:
    size, _ = prepare(plan_buffer, current_device(), (a.dtype, axis), a.shape)
    remedy = f"make one with cupy.empty({size}, 'uint8'), the size from minmax_buffer_size"
    if not isinstance(buffer, ndarray) or buffer.dtype != "uint8":
        raise TypeError(f"buffer must be a cupy.ndarray of uint8; {remedy}")
    arrays.take_in(buffer, "buffer")
    if not buffer._c_contiguous:
        raise ValueError(f"buffer must be C-contiguous; {remedy}")
    if buffer.size < size:
        raise ValueError(f"buffer holds only {buffer.size} bytes; {remedy}")
    if any(arrays.overlap(buffer, array) for array in suspects):
        raise ValueError(f"buffer must share no memory with a or out; {remedy}")
    return buffer.data + -buffer.data.ptr % SCRATCH_ALIGNMENT if size else None
