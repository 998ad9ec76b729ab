"""Checks the caller's ``out`` and ``buffer``, allocates what is missing, and launches."""

import functools
import itertools
from typing import Any

from cupy import ndarray
from cupy.cuda import MemoryPointer, get_current_stream

from cupyprims._core import arrays, casts, outputs
from cupyprims._core.arrays import Array, ArrayLike, allocate
from cupyprims._core.axes import Axes, as_axes
from cupyprims._core.dtypes import DType, whole_numbers_in
from cupyprims._core.graphs import capturable, needs_memory
from cupyprims._core.launcher import prepare
from cupyprims._core.layout import Shape
from cupyprims._core.runtime import current_device
from cupyprims._reduce.plan import SCRATCH_ALIGNMENT, plan_buffer, plan_search
from cupyprims._reduce.problem import MAX, MIN, Request, exact_dtype


def find(
    a: ArrayLike,
    wanted: tuple[int, ...],
    axis: Axes,
    keepdims: bool,
    ignore_nan: bool,
    index_dtype: Any,
    out: Any,
    buffer: Any = None,
    may_wrap: bool = False,
) -> list[Array]:
    """Returns the ``wanted`` outputs. ``out`` is an array for one, and a tuple for several.

    With ``may_wrap``, a value goes into an integer ``out`` unchecked, as it does in CuPy.
    """
    if type(a) is not ndarray or (device := current_device()) != (data := a.data).device_id:
        a, device = arrays.take_in(a, "a")
        data = a.data
    if (stream := get_current_stream(device)).ptr and needs_memory(stream):
        options = axis, keepdims, ignore_nan, index_dtype
        return capturable(find)(a, wanted, *options, out, buffer, may_wrap)
    if axis is not None and type(axis) is not int:
        axis = as_axes(axis)
    if keepdims is not False or ignore_nan is not False:  # they may be arrays, which have no hash
        keepdims, ignore_nan = bool(keepdims), bool(ignore_nan)
    request: tuple[Any, ...] = a.dtype, wanted, axis, keepdims, ignore_nan, index_dtype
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

    out = () if out is None else _checked_out(out, shape, dtypes)
    if out and out[0].dtype != dtypes[0]:
        request += (_dtype_to_write(a.dtype, wanted, out[0].dtype, may_wrap),)
        (_, dtypes), launch = prepare(
            plan_search, device, (request,), a.shape, strides, address & 15
        )
        outputs.check_cast(dtypes[0], out[0].dtype)
    suspects = _may_overlap(a, out, buffer)
    scratch = None if buffer is None else _scratch_in(buffer, a, axis, suspects)
    # The kernels write a temporary instead of an `out` that needs a check or overlaps the input.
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
            deliver(array, result, result.dtype)
    return list(out or results)


def deliver(out: Array, result: Array, within: DType, name: str = "out") -> None:
    """Casts into ``out`` a result that lies in the range of the dtype ``within``.

    If ``out`` has a smaller range, this waits for the device to see whether the result fits.
    """
    if result.size and casts.may_not_fit(within, out.dtype):
        held = whole_numbers_in(out.dtype)
        for extreme in find(result, (MIN, MAX), None, False, False, None, None):
            if not held.start - 1 < (value := extreme.get().item()) < held.stop:
                raise ValueError(
                    f"{name} has dtype {out.dtype}, which cannot hold the result {value}"
                )
    casts.cast_into(out, result)


@functools.cache
def _dtype_to_write(dtype: DType, wanted: tuple[int, ...], out: DType, may_wrap: bool) -> DType:
    """The kernels cast into ``out`` themselves, unless the values must be checked first."""
    if Request(dtype, wanted).finds_indices:  # the plan refuses an `out` that may not hold them
        return out
    if dtype.kind == "c":  # a real `out` is refused even with `may_wrap`
        outputs.check_cast(dtype, out)
    exact = exact_dtype(dtype, wanted, out)
    return exact if casts.may_not_fit(exact, out) and not may_wrap else out


def _checked_out(out: Any, shape: Shape, dtypes: tuple[DType, ...]) -> tuple[Array, ...]:
    if (count := len(dtypes)) == 1:  # one of CuPy's functions, which cast
        outputs.check_out(out, shape, None)
        return (out,)
    if not isinstance(out, tuple):
        raise TypeError(f"out must be a tuple of {count} arrays, one for each result")
    if len(out) != count:
        raise ValueError(f"out must hold {count} arrays, one for each result, not {len(out)}")
    for position, (array, dtype) in enumerate(zip(out, dtypes, strict=True)):
        outputs.check_out(array, shape, dtype, f"out[{position}]")
    return out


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
