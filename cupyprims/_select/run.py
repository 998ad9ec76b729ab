"""Allocates the result of a median or of quantiles, and launches."""

from typing import Any

import numpy

from cupyprims._core import arrays, outputs
from cupyprims._core.arrays import Array, address_of, allocate
from cupyprims._core.axes import Axes, as_axes
from cupyprims._core.dtypes import FORMATS, mean_dtype
from cupyprims._core.launcher import Launcher, load_together, prepare
from cupyprims._core.layout import Shape
from cupyprims._core.runtime import current_device
from cupyprims._reduce.run import deliver
from cupyprims._select.plan import plan_statistic
from cupyprims._select.problem import PICK, Goal
from cupyprims._select.quantiles import Quantiles
from cupyprims._select.weights import find_weighted, take_weights
from cupyprims._sort.plan import plain_sort, plan_sort


def statistics(
    goal: Goal,
    a: Array,
    axis: Axes,
    keepdims: bool,
    out: Array | None,
    quantiles: Quantiles | None = None,
    weights: Any = None,
    takes_empty: bool = True,
) -> Array:
    """Returns the medians, or else those quantiles."""
    dtype = wanted_dtype = quantiles.dtype if quantiles else mean_dtype(a.dtype)
    if not FORMATS[dtype].is_float:  # whole numbers as `q` may ask for wider integers, by a cast
        dtype = a.dtype
    if axis is not None and type(axis) is not int:
        axis = as_axes(axis)
    q_shape, count = (quantiles.shape, quantiles.count) if quantiles else ((), 1)
    if quantiles and weights is not None:
        weights, count = take_weights(weights, a, as_axes(axis), quantiles.method), 0
    request = (goal, FORMATS[a.dtype], FORMATS[dtype]), axis, bool(keepdims), arrays.is_aligned(a)
    numbers = a.shape, None if a._c_contiguous else a.strides, count, a.data.ptr & 3
    notes, launch = prepare(plan_statistic, current_device(), request, *numbers)
    result_shape, rows_shape, rows_strides, copied_view, needs_sort = notes

    shape, length, within = q_shape + result_shape, rows_shape[-1], a.dtype
    if not length:
        if not takes_empty:
            raise ValueError(
                f"a of shape {a.shape} is empty along a reduced axis, so has no quantile"
            )
        dtype = wanted_dtype = within = mean_dtype(wanted_dtype)  # the result is NaN
    if out is not None:
        outputs.check_out(out, shape, None)
        outputs.check_cast(within, out.dtype)
    fits = out is not None and weights is None and out.dtype == dtype and arrays.is_contiguous(out)
    result: Array = out if fits and not arrays.overlap(out, a) else allocate(shape, dtype)

    if not length:
        result[...] = complex(numpy.nan, numpy.nan) if dtype.kind == "c" else numpy.nan
    elif result.size and quantiles and weights is not None:
        find_weighted(result, goal, a, as_axes(axis), quantiles, weights)
    elif result.size:
        if not quantiles:
            many_q, picks = None, PICK.pack((length - 1) // 2, 0 if length % 2 else 0.5, 0.5)
        elif needs_sort:
            many_q, picks = quantiles.for_sorted_rows()
        elif goal is Goal.NANQUANTILES:
            many_q, picks = None, quantiles.as_fractions()
        else:
            many_q, picks = None, quantiles.as_picks(length, dtype)
        if copied_view:
            a = arrays.copy_of(arrays.view_of(a, copied_view[0], a.dtype, copied_view[1]))
        if needs_sort:
            a = _sorted_rows(a, rows_shape, rows_strides, launch)
        launch(a.data.ptr, result.data.ptr, address_of(many_q), picks)

    if out is None:
        return result if dtype is wanted_dtype else result.astype(wanted_dtype, copy=False)
    if result is not out:
        deliver(out, result, within)
    return out


def _sorted_rows(a: Array, shape: Shape, strides: Shape | None, next_plan: Launcher) -> Array:
    request = plain_sort(FORMATS[a.dtype]), len(shape) - 1
    _, launch = prepare(plan_sort, current_device(), request, shape, (strides, None, None, None))
    load_together(launch, next_plan)
    result = allocate(shape, a.dtype)
    launch(a.data.ptr, 0, result.data.ptr, 0)
    return result
