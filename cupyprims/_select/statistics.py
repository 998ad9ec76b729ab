"""The public functions for medians and quantiles."""

import functools
from typing import Any, get_args

import numpy

from cupyprims._core import arrays, dtypes, outputs
from cupyprims._core.arrays import Array, ArrayLike
from cupyprims._core.axes import Axes, as_axes
from cupyprims._core.dtypes import FORMATS, DType
from cupyprims._core.graphs import capturable
from cupyprims._core.layout import Shape
from cupyprims._core.messages import brief
from cupyprims._reduce.run import deliver
from cupyprims._select import ranks
from cupyprims._select.problem import Goal
from cupyprims._select.ranks import Method, Picks
from cupyprims._select.run import prepare, prepare_picks
from cupyprims._select.slices import slices_of
from cupyprims._sort.api import sort

_METHODS = get_args(Method)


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
    reduction = _Reduction(a, axis, keepdims)
    return reduction.run(Goal.MEDIAN, ranks.of_median(reduction.length, reduction.dtype), (), out)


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
    reduction = _Reduction(a, axis, keepdims)
    goal = Goal.NANMEDIAN if reduction.format.is_float else Goal.MEDIAN
    return reduction.run(goal, ranks.of_median(reduction.length, reduction.dtype), (), out)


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
    return _quantiles(_Reduction(a, axis, keepdims), q, 1, method, out)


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
    return _quantiles(_Reduction(a, axis, keepdims), q, 100, method, out)


class _Reduction:
    """A checked array, and the slices of it that each give one statistic."""

    __slots__ = ("array", "device", "dtype", "format", "length", "slices")

    def __init__(self, a: ArrayLike, axis: Axes, keepdims: bool) -> None:
        self.array, self.device = arrays.take_in(a, "a")
        self.dtype = self.array.dtype
        self.format = dtypes.format_of(self.dtype, "a")
        if axis is not None and type(axis) is not int:
            axis = as_axes(axis)
        self.slices = slices_of(self.array.shape, self.array.strides, axis, bool(keepdims))
        self.length = self.slices.shape[-1]

    def run(self, goal: Goal, picks: Picks, q_shape: Shape, out: Array | None) -> Array:
        shape = q_shape + self.slices.result_shape
        # Only whole numbers as `q` can ask for other integers than the input's.
        dtype = picks.dtype if FORMATS[picks.dtype].is_float else self.dtype
        within = self.dtype if self.length else dtype  # the median of nothing is NaN
        if out is not None:
            outputs.check_out(out, shape, None)
            outputs.check_cast(within, out.dtype)
        result = self._destination(out, shape, dtype)
        if self.length and 0 not in shape:
            self._select(result, goal, self.format, FORMATS[dtype], picks.picks)
        elif not self.length:
            result[...] = complex(numpy.nan, numpy.nan) if dtype.kind == "c" else numpy.nan

        if out is None:
            return result if dtype == picks.dtype else result.astype(picks.dtype)
        if result is not out:
            deliver(out, result, within)
        return out

    def _destination(self, out: Array | None, shape: Shape, dtype: DType) -> Array:
        fits = out is not None and out.dtype == dtype and out._c_contiguous
        if fits and arrays.is_aligned(out) and not arrays.overlap(out, self.array):
            return out
        return arrays.allocate(shape, dtype)

    def _select(self, result: Array, *request: Any) -> None:
        shape, rows = self.slices.shape, self.slices.rows_in(self.array)
        strides = None if rows._c_contiguous else rows.strides
        selection = prepare(self.device, shape, strides, len(shape) - 1, *request)
        if selection is None:
            selection = prepare_picks(self.device, shape, *request)
            rows = sort(rows if strides else rows.reshape(shape))
        selection.run(rows, result)


def _quantiles(
    reduction: _Reduction, q: Any, whole: int, method: Method, out: Array | None
) -> Array:
    if reduction.format.is_complex:
        raise TypeError("a must be real to have quantiles; pass its real part or its magnitude")
    if not isinstance(method, str) or method not in _METHODS:
        raise ValueError(f"method must be one of {_METHODS}, not {brief(method)}")
    given = arrays.on_host(q, "q")
    if given.dtype.kind == "V" and given.dtype in FORMATS:  # bfloat16
        given = given.astype(numpy.float32)
    if given.dtype.kind not in "biuf" or given.itemsize > 8:
        raise TypeError(f"q must be a real number or an array of them, not {brief(q)}")
    if given.ndim > 2:
        raise ValueError(f"q must have at most two dimensions, not {given.ndim}; flatten it")
    if not reduction.length:
        shape = reduction.array.shape
        raise ValueError(f"a of shape {shape} is empty along a reduced axis, so has no quantile")
    is_weak = type(q) in (int, float)
    picks = _picks(
        reduction.length, reduction.dtype, given.tobytes(), given.dtype, whole, method, is_weak
    )
    return reduction.run(Goal.QUANTILES, picks, given.shape, out)


@functools.lru_cache(maxsize=256)
def _picks(
    length: int, dtype: DType, q: bytes, q_dtype: DType, whole: int, method: Method, is_weak: bool
) -> Picks:
    given = numpy.frombuffer(q, q_dtype)
    if (outside := given[~((given >= 0) & (given <= whole))]).size:
        raise ValueError(f"q must lie from 0 to {whole}, not {outside[0]}")
    return ranks.of_quantiles(length, dtype, given, whole, method, is_weak)
