"""Allocates for a search for extremes, and launches it.

Up to a few megabytes, a search takes as long as this module does. So whatever follows from the
dtype and the layout is checked once and cached, and the common path makes few calls.
"""

import functools
from typing import Any, NamedTuple

import numpy
from cupy import ndarray
from cupy.cuda import alloc, get_current_stream

from cupyprims._core import arrays, casts, runtime
from cupyprims._core.arrays import Array, ArrayLike, allocate
from cupyprims._core.axes import Axes, as_axes
from cupyprims._core.dtypes import DType, whole_numbers_in
from cupyprims._core.graphs import capturable, needs_memory
from cupyprims._core.layout import Placement, Shape
from cupyprims._core.runtime import NULL, current_device, signed_struct
from cupyprims._reduce import destinations, plan, tuning
from cupyprims._reduce.problem import MAX, MAX_OUTPUTS, MIN, PTP, Search, results_of
from cupyprims._reduce.regimes.common import COUNTER_BYTES


class _Prepared(NamedTuple):
    """A plan, with its kernels loaded and its constants packed."""

    launches: tuple[tuple[runtime.Launcher, runtime.Struct], ...]  # each with its tiling
    problem: runtime.Struct | None
    scratch_bytes: int
    counts_arrivals: bool
    shape: Shape
    dtypes: tuple[DType, ...]
    unused_results: tuple[runtime.Struct, ...]


@functools.lru_cache(maxsize=1024)
def prepare(
    device: int,
    dtype: DType,
    shape: Shape,
    strides: Shape | None,
    misalignment: int,
    targets: tuple[Placement, ...] | None,
    *arguments: Any,
) -> _Prepared:
    search = Search(*arguments)
    results = results_of(dtype, shape, search)
    unused = (NULL,) * (MAX_OUTPUTS - len(search.outputs))
    if 0 in shape:
        return _Prepared((), None, 0, False, *results, unused)
    problem, steps = plan.plan_search(
        dtype,
        shape,
        Placement(strides, misalignment),
        search,
        targets or (Placement(),) * len(search.outputs),
        runtime.device_facts(device),
        tuning.TUNING,
    )
    launches = tuple((runtime.bind(device, s.launch), signed_struct(s.tiling)) for s in steps)
    scratch = steps[0].scratch_bytes, steps[0].last_block_combines
    return _Prepared(launches, signed_struct(problem), *scratch, *results, unused)


def find(
    a: ArrayLike,
    outputs: tuple[int, ...],
    axis: Axes,
    keepdims: bool,
    ignore_nan: bool,
    index_dtype: Any,
    out: Any,
    buffer: Any = None,
) -> tuple[Array, ...]:
    """Returns the ``outputs``. ``out`` is an array for one output, and a tuple for several."""
    if type(a) is not ndarray or (device := current_device()) != a.data.device_id:
        a, device = arrays.take_in(a, "a")
    if (stream := get_current_stream(device)).ptr and needs_memory(stream):
        return capturable(find)(a, outputs, axis, keepdims, ignore_nan, index_dtype, out, buffer)
    if axis is not None and type(axis) is not int:
        axis = as_axes(axis)
    if keepdims is not False or ignore_nan is not False:  # they may be arrays, which have no hash
        keepdims, ignore_nan = bool(keepdims), bool(ignore_nan)
    targets = scratch = None
    if out is not None or buffer is not None:
        search = Search(outputs, axis, keepdims, ignore_nan, index_dtype)
        out, results, targets, scratch = destinations.arrange(a, search, out, buffer)

    launches, problem, scratch_bytes, counts_arrivals, shape, dtypes, unused_results = prepare(
        device,
        a.dtype,
        a.shape,
        None if a._c_contiguous else a.strides,
        a.data.ptr & 15,
        targets,
        outputs,
        axis,
        keepdims,
        ignore_nan,
        index_dtype,
    )
    if out is None:
        if len(outputs) == 1:
            results = (allocate(shape, dtypes[0]),)
        else:
            results = tuple([allocate(shape, dtype) for dtype in dtypes])
    if scratch_bytes:
        if scratch is None:
            # Scratch kept between calls would race between streams, threads and graph replays.
            scratch = alloc(scratch_bytes)
        if counts_arrivals:
            scratch.memset_async(0, COUNTER_BYTES)
    else:
        scratch = NULL
    for launch, tiling in launches:
        launch((a, problem, tiling, scratch) + results + unused_results)
    if out is None:
        return results
    for array, result in zip(out, results, strict=True):
        if array is not result:
            # Indices need no check here: `out` was refused unless it holds them all.
            deliver(array, result, array.dtype if search.finds_indices else a.dtype)
    return tuple(out)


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
    search = Search((PTP,), as_axes(axis), bool(keepdims))
    destinations.checked_out(out, a, search, results_of(a.dtype, a.shape, search))
    common = numpy.result_type(out.dtype, a.dtype)
    if not numpy.can_cast(common, out.dtype, "same_kind"):
        raise TypeError(f"out has dtype {out.dtype}, which cannot hold a difference of {a.dtype}")
    extremes = allocate((2, out.size), a.dtype)
    halves = tuple(half.reshape(out.shape) for half in (extremes[0], extremes[1]))
    find(a, (MIN, MAX), axis, keepdims, False, None, halves)
    (difference,) = find(casts.cast(extremes, common), (PTP,), 0, False, False, None, None)
    deliver(out, difference.reshape(out.shape), common)
    return out
