"""The public functions for medians and quantiles."""

import functools
import math
from typing import Any, get_args

import numpy

from cupyprims._core import arrays, dtypes, outputs
from cupyprims._core.arrays import Array, ArrayLike, allocate
from cupyprims._core.axes import Axes, as_axes
from cupyprims._core.dtypes import FLOAT64, FORMATS, INT64, DType
from cupyprims._core.graphs import capturable
from cupyprims._core.launcher import Launcher, load_together, prepare
from cupyprims._core.layout import Shape
from cupyprims._core.messages import brief
from cupyprims._core.runtime import current_device
from cupyprims._reduce.run import deliver
from cupyprims._select import ranks, tuning
from cupyprims._select.plan import plan_statistic
from cupyprims._select.problem import PICK, Goal
from cupyprims._select.ranks import Method
from cupyprims._sort.plan import plain_sort, plan_sort

_METHODS = get_args(Method)
# Only a short `q` is cached, so the cache holds at most 4 MB.
_MOST_CACHED_Q = 1024
_cached_picks = functools.lru_cache(maxsize=128)(ranks.picks_of)


@capturable
def median(
    a: ArrayLike,
    axis: Axes = None,
    out: Array | None = None,
    overwrite_input: bool = False,
    keepdims: bool = False,
) -> Array:
    """Return the middle element, or the mean of the middle two; NaN if there is one.

    Parameters
    ----------
    a : array on the GPU
        Of any layout, and a bool, integer, float or complex dtype.
    axis : int, sequence of ints or None, optional
        The axes to reduce; by default, all.
    out : cupy.ndarray, optional
        Any view of the result's shape. The result is cast to its dtype, which must hold it.
    overwrite_input : bool, optional
        Has no effect: the input is never changed.
    keepdims : bool, optional
        Keep the reduced axes, with length 1.

    Returns
    -------
    cupy.ndarray
        float64 for bools and integers, and otherwise of the input's dtype.

    Examples
    --------
    >>> cupyprims.median(cupy.asarray([[4, 1, 2], [9, 3, 8]]), axis=0).tolist()
    [6.5, 2.0, 5.0]
    """
    return _statistics(Goal.MEDIAN, _checked(a), axis, keepdims, out)


@capturable
def nanmedian(
    a: ArrayLike,
    axis: Axes = None,
    out: Array | None = None,
    overwrite_input: bool = False,
    keepdims: bool = False,
) -> Array:
    """Return the `median` of the elements that are not NaN, or NaN if there are none.

    The arguments are those of `median`.

    Examples
    --------
    >>> float(cupyprims.nanmedian(cupy.asarray([4, 1, 2, float("nan")])))
    2.0
    """
    goal = Goal.NANMEDIAN if FORMATS[(a := _checked(a)).dtype].is_float else Goal.MEDIAN
    return _statistics(goal, a, axis, keepdims, out)


@capturable
def quantile(
    a: ArrayLike,
    q: Any,
    axis: Axes = None,
    out: Array | None = None,
    overwrite_input: bool = False,
    method: Method = "linear",
    keepdims: bool = False,
) -> Array:
    """Return the value below which a fraction ``q`` of the elements lie; NaN if there is one.

    Parameters
    ----------
    a : array on the GPU
        Of any layout, and a real dtype.
    q : number or array of numbers
        From 0 to 1. If it is on the GPU, the call waits for it.
    axis, out, overwrite_input, keepdims
        As for `median`.
    method : str, optional
        Any of the thirteen of `numpy.quantile`.

    Returns
    -------
    cupy.ndarray
        With the axes of ``q`` first, and NumPy's dtype.

    Examples
    --------
    >>> cupyprims.quantile(cupy.asarray([4, 1, 2]), [0.25, 1]).tolist()
    [1.5, 4.0]
    """
    return _quantiles(_checked(a), q, 1, method, axis, keepdims, out)


@capturable
def percentile(
    a: ArrayLike,
    q: Any,
    axis: Axes = None,
    out: Array | None = None,
    overwrite_input: bool = False,
    method: Method = "linear",
    keepdims: bool = False,
) -> Array:
    """`quantile`, with ``q`` from 0 to 100.

    Examples
    --------
    >>> int(cupyprims.percentile(cupy.asarray([4, 1, 2]), 60, method="higher"))
    4
    """
    return _quantiles(_checked(a), q, 100, method, axis, keepdims, out)


def _checked(a: ArrayLike) -> Array:
    a, _ = arrays.take_in(a, "a")
    dtypes.format_of(a.dtype, "a")
    return a


def _quantiles(
    a: Array, q: Any, whole: int, method: Method, axis: Axes, keepdims: bool, out: Array | None
) -> Array:
    if a.dtype.kind == "c":
        raise TypeError("a must be real to have quantiles; pass its real part or its magnitude")
    q, q_shape, dtype = take_q(a.dtype, q, whole, method)
    return _statistics(Goal.QUANTILES, a, axis, keepdims, out, dtype, q_shape, (q, whole, method))


def take_q(dtype: DType, q: Any, whole: int, method: Method) -> tuple[float | bytes, Shape, DType]:
    """Returns ``q`` as a number or as the bytes of float64s, its shape, and the result's dtype."""
    if not isinstance(method, str) or method not in _METHODS:
        raise ValueError(f"method must be one of {_METHODS}, not {brief(method)}")
    if is_weak := type(q) in (int, float):
        q_dtype, q_shape, listed = FLOAT64 if type(q) is float else INT64, (), [q]
    else:
        given = arrays.on_host(q, "q")
        if given.dtype.kind == "V" and given.dtype in FORMATS:  # bfloat16
            given = given.astype(numpy.float32)
        if given.dtype.kind not in "biuf" or given.itemsize > 8:
            raise TypeError(f"q must be a real number or an array of them, not {brief(q)}")
        if given.ndim > 2:
            raise ValueError(f"q must have at most two dimensions, not {given.ndim}; flatten it")
        q_dtype, q_shape, q = given.dtype, given.shape, given.astype(FLOAT64).tobytes()
        listed = given.ravel().tolist() if given.size <= 64 else [given.min(), given.max()]
    for x in listed:
        if not 0 <= x <= whole:
            raise ValueError(f"q must lie from 0 to {whole}, not {brief(x)}")
    return q, q_shape, ranks.quantile_dtype(dtype, q_dtype, whole, method, is_weak)


def _statistics(
    goal: Goal,
    a: Array,
    axis: Axes,
    keepdims: bool,
    out: Array | None,
    wanted_dtype: DType | None = None,
    q_shape: Shape = (),
    quantiles: tuple[Any, int, Method] | None = None,
) -> Array:
    dtype = wanted_dtype = ranks.mean_dtype(a.dtype) if wanted_dtype is None else wanted_dtype
    if not FORMATS[dtype].is_float:  # whole numbers as `q` may ask for wider integers, by a cast
        dtype = a.dtype
    if axis is not None and type(axis) is not int:
        axis = as_axes(axis)
    device, count, most = current_device(), math.prod(q_shape), tuning.PICKS_IN_LAUNCH
    request = (goal, FORMATS[a.dtype], FORMATS[dtype]), axis, bool(keepdims), arrays.is_aligned(a)
    numbers = a.shape, None if a._c_contiguous else a.strides, count
    notes, launch = prepare(
        plan_statistic, device, request, *numbers, count if count < most else most
    )
    result_shape, rows_shape, rows_strides, copied_view, needs_sort = notes
    shape, length = q_shape + result_shape, rows_shape[-1]
    if quantiles and not length:
        raise ValueError(f"a of shape {a.shape} is empty along a reduced axis, so has no quantile")

    within = a.dtype if length else dtype  # the median of nothing is NaN
    if out is not None:
        outputs.check_out(out, shape, None)
        outputs.check_cast(within, out.dtype)
    fits = out is not None and out.dtype == dtype and arrays.is_contiguous(out)
    result: Array = out if fits and not arrays.overlap(out, a) else allocate(shape, dtype)
    if not length:
        result[...] = complex(numpy.nan, numpy.nan) if dtype.kind == "c" else numpy.nan
    elif result.size:
        if quantiles:
            picks_of = _cached_picks if count <= _MOST_CACHED_Q else ranks.picks_of
            picks = picks_of(length, *quantiles, dtype)
        else:
            picks = PICK.pack((length - 1) // 2, 0 if length % 2 else 0.5, 0.5)
        if copied_view:
            a = arrays.copy_of(arrays.view_of(a, copied_view[0], a.dtype, copied_view[1]))
        if needs_sort:
            a = _sorted_rows(a, rows_shape, rows_strides, launch)
        launch(a.data.ptr, result.data.ptr, 0, picks)
        for first in range(most, count, most):  # a launch takes only so many picks
            _, launch = prepare(plan_statistic, device, request, *numbers, min(count - first, most))
            batch = picks[first * PICK.size : (first + most) * PICK.size]
            launch(a.data.ptr, result.data.ptr + result.nbytes // count * first, 0, batch)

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
