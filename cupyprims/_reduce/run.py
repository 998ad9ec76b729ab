"""Allocates for a search for extremes, and launches it.

Up to a few megabytes, a search takes as long as this module does. So whatever follows from the
dtype and the shape is checked once and cached, and the common path calls no helper.
"""

import functools
from typing import Any, NamedTuple

from cupy import ndarray
from cupy.cuda import alloc

from cupyprims._core import arrays, dtypes, runtime
from cupyprims._core.arrays import Array, ArrayLike
from cupyprims._core.axes import as_axes
from cupyprims._core.dtypes import DType
from cupyprims._core.runtime import current_device
from cupyprims._reduce import plan
from cupyprims._reduce.plan import COUNTER_BYTES, Axes


class _Prepared(NamedTuple):
    """A plan, with its kernel loaded and its constants packed."""

    launch: runtime.Launcher | None
    settings: runtime.Struct
    scratch_bytes: int
    shape: tuple[int, ...]
    dtypes: tuple[DType, ...]
    unused_results: tuple[None, ...]


@functools.lru_cache(maxsize=1024)
def prepare(device: int, dtype: DType, shape: tuple[int, ...], *search: Any) -> _Prepared:
    facts = runtime.device_facts(device)
    steps = plan.plan_search(dtype, shape, plan.Search(*search), facts, plan.TUNING)
    return _Prepared(
        runtime.bind(device, steps.launch) if steps.launch else None,
        runtime.Struct(steps.settings),
        steps.scratch_bytes,
        steps.shape,
        steps.dtypes,
        (None,) * (plan.MAX_OUTPUTS - len(steps.dtypes)),
    )


def find(
    a: ArrayLike,
    outputs: tuple[int, ...],
    axis: Axes,
    keepdims: bool,
    ignore_nan: bool,
    index_dtype: Any,
    out: Any,
) -> tuple[Array, ...]:
    """Returns the ``outputs``. ``out`` is an array for one output, and a tuple for several."""
    if type(a) is not ndarray or (device := current_device()) != a.data.device_id:
        a, device = arrays.take_in(a, "a")
    if axis is not None:
        axis = as_axes(axis)
    dtype = a.dtype
    launch, settings, scratch_bytes, shape, result_dtypes, unused_results = prepare(
        device, dtype, a.shape, outputs, axis, keepdims, ignore_nan, index_dtype
    )
    if not a._c_contiguous:
        arrays.require_contiguous(a, "a")

    if out is not None:
        out = _checked_out(out, shape, result_dtypes)
        results = tuple(
            array if array.dtype == wanted else ndarray(shape, wanted)
            for array, wanted in zip(out, result_dtypes, strict=True)
        )
    elif len(outputs) == 1:
        results = (ndarray(shape, result_dtypes[0]),)
    else:
        results = tuple([ndarray(shape, wanted) for wanted in result_dtypes])

    if launch:
        if a.data.ptr % dtype.itemsize:
            a = arrays.aligned(a)
        scratch = None
        if scratch_bytes:
            # Scratch kept between calls would race between streams, threads and graph replays.
            scratch = alloc(scratch_bytes)
            scratch.memset_async(0, COUNTER_BYTES)
        launch((a, settings, scratch) + results + unused_results)

    if out is None:
        return results
    for array, result in zip(out, results, strict=True):
        if array is not result:
            arrays.copy_bits(array, result.astype(array.dtype))
    return tuple(out)


def _checked_out(
    out: Any, shape: tuple[int, ...], result_dtypes: tuple[DType, ...]
) -> tuple[Array, ...]:
    count = len(result_dtypes)
    if count == 1:  # one of CuPy's functions, which cast
        arrays.check_out(out, shape, None)
        if out.dtype.kind != "c":
            dtypes.format_of(out.dtype, "out")
        return (out,)
    if not isinstance(out, tuple):
        raise TypeError(f"out must be a tuple of {count} arrays, one for each result")
    if len(out) != count:
        raise ValueError(f"out must hold {count} arrays, one for each result, not {len(out)}")
    for position, (array, dtype) in enumerate(zip(out, result_dtypes, strict=True)):
        arrays.check_out(array, shape, dtype, f"out[{position}]")
    return out
