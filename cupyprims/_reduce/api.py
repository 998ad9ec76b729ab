"""The public functions for extremes."""

import operator
from collections.abc import Iterable
from typing import Any

import numpy
from numpy.typing import DTypeLike

from cupyprims._core.arrays import Array, ArrayLike
from cupyprims._core.axes import Axes, as_axes
from cupyprims._core.dtypes import format_of
from cupyprims._core.messages import brief
from cupyprims._reduce.initial import find_from
from cupyprims._reduce.plan import plan_buffer
from cupyprims._reduce.problem import ARGMAX, ARGMIN, MAX, MIN, PTP
from cupyprims._reduce.run import find
from cupyprims._results import MinMax, MinMaxIndices, ValuesIndices


def argmin(
    a: ArrayLike,
    axis: Axes = None,
    dtype: DTypeLike | None = None,
    out: Array | None = None,
    keepdims: bool = False,
) -> Array:
    """Return the index of the first minimum, or of the first NaN if there is one.

    Parameters
    ----------
    a : array on the GPU
        Any view of a bool, integer, float or complex dtype.
    axis : int or sequence of ints, optional
        The axes to reduce, by default all. None of them may be empty.
    dtype : dtype, optional
        A signed integer dtype that holds the length; int64 by default.
    out : cupy.ndarray, optional
        Receives the result, cast to its dtype, which must hold it.
    keepdims : bool, optional
        Keep the reduced axes, with length 1.

    Returns
    -------
    cupy.ndarray
        Indices along the axis. Several axes count together in C order, as if they were flattened.

    Examples
    --------
    >>> int(cupyprims.argmin(cupy.asarray([3, 1, 2, 1])))
    1
    >>> cupyprims.argmin(cupy.asarray([[3, 1], [2, 1]]), axis=0).tolist()
    [1, 0]
    """
    return find(a, (ARGMIN,), axis, keepdims, False, dtype, out)[0]


def argmax(
    a: ArrayLike,
    axis: Axes = None,
    dtype: DTypeLike | None = None,
    out: Array | None = None,
    keepdims: bool = False,
) -> Array:
    """Return the index of the first maximum, or of the first NaN if there is one.

    The arguments are those of `argmin`.

    Examples
    --------
    >>> int(cupyprims.argmax(cupy.asarray([1.0, float("nan"), float("inf")])))
    1
    """
    return find(a, (ARGMAX,), axis, keepdims, False, dtype, out)[0]


def nanargmin(
    a: ArrayLike,
    axis: Axes = None,
    dtype: DTypeLike | None = None,
    out: Array | None = None,
    keepdims: bool = False,
) -> Array:
    """Return the index of the first minimum, skipping NaNs, or -1 if there is nothing else.

    The arguments are those of `argmin`.

    Examples
    --------
    >>> nan = float("nan")
    >>> cupyprims.nanargmin(cupy.asarray([[nan, 4, 2], [nan, nan, nan]]), axis=1).tolist()
    [2, -1]
    """
    return find(a, (ARGMIN,), axis, keepdims, True, dtype, out)[0]


def nanargmax(
    a: ArrayLike,
    axis: Axes = None,
    dtype: DTypeLike | None = None,
    out: Array | None = None,
    keepdims: bool = False,
) -> Array:
    """Return the index of the first maximum, skipping NaNs, or -1 if there is nothing else.

    The arguments are those of `argmin`.

    Examples
    --------
    >>> nan = float("nan")
    >>> cupyprims.nanargmax(cupy.asarray([[nan, 4, 2], [nan, nan, nan]]), axis=1).tolist()
    [1, -1]
    """
    return find(a, (ARGMAX,), axis, keepdims, True, dtype, out)[0]


def min(
    a: ArrayLike,
    axis: Axes = None,
    out: Array | None = None,
    keepdims: bool = False,
    initial: Any = None,
    where: Any = True,
) -> Array:
    """Return the minimum, or NaN if there is one.

    Parameters
    ----------
    a, axis, out, keepdims
        As for `argmin`.
    initial : number, optional
        It takes part in every minimum, as an element would. An axis may then be empty.
    where : array of bools, optional
        Which elements take part. It broadcasts against ``a``, and needs an ``initial``.

    Examples
    --------
    >>> int(cupyprims.min(a := cupy.asarray([3, 1, 2])))
    1
    >>> int(cupyprims.min(a, initial=9, where=a > 1))
    2
    """
    if initial is not None or where is not True:
        return find_from(initial, where, a, MIN, axis, keepdims, False, out)
    return find(a, (MIN,), axis, keepdims, False, None, out)[0]


def max(
    a: ArrayLike,
    axis: Axes = None,
    out: Array | None = None,
    keepdims: bool = False,
    initial: Any = None,
    where: Any = True,
) -> Array:
    """Return the maximum, or NaN if there is one.

    The arguments are those of `min`.

    Examples
    --------
    >>> int(cupyprims.max(cupy.asarray([3, 1, 2])))
    3
    """
    if initial is not None or where is not True:
        return find_from(initial, where, a, MAX, axis, keepdims, False, out)
    return find(a, (MAX,), axis, keepdims, False, None, out)[0]


amin, amax = min, max


def nanmin(
    a: ArrayLike,
    axis: Axes = None,
    out: Array | None = None,
    keepdims: bool = False,
    initial: Any = None,
    where: Any = True,
) -> Array:
    """Return the minimum, skipping NaNs, or NaN if there is nothing else.

    The arguments are those of `min`.

    Examples
    --------
    >>> float(cupyprims.nanmin(cupy.asarray([float("nan"), 4, 2])))
    2.0
    """
    if initial is not None or where is not True:
        return find_from(initial, where, a, MIN, axis, keepdims, True, out)
    return find(a, (MIN,), axis, keepdims, True, None, out)[0]


def nanmax(
    a: ArrayLike,
    axis: Axes = None,
    out: Array | None = None,
    keepdims: bool = False,
    initial: Any = None,
    where: Any = True,
) -> Array:
    """Return the maximum, skipping NaNs, or NaN if there is nothing else.

    The arguments are those of `min`.

    Examples
    --------
    >>> float(cupyprims.nanmax(cupy.asarray([float("nan"), 4, 2])))
    4.0
    """
    if initial is not None or where is not True:
        return find_from(initial, where, a, MAX, axis, keepdims, True, out)
    return find(a, (MAX,), axis, keepdims, True, None, out)[0]


def ptp(a: ArrayLike, axis: Axes = None, out: Array | None = None, keepdims: bool = False) -> Array:
    """Return the maximum less the minimum, from one read of the array.

    The arguments are those of `argmin`, but bool is refused. Integers wrap, as NumPy's do, unless
    `out` has a wider dtype.

    Examples
    --------
    >>> cupyprims.ptp(cupy.asarray([[4, 9, 2], [6, 6, 7]]), axis=1).tolist()
    [7, 1]
    """
    return find(a, (PTP,), axis, keepdims, False, None, out)[0]


def minmax(
    a: ArrayLike,
    axis: Axes = None,
    *,
    keepdims: bool = False,
    ignore_nan: bool = False,
    out: tuple[Array, Array] | None = None,
    buffer: Array | None = None,
) -> MinMax:
    """Return the minimum and the maximum, from one read of the array.

    Parameters
    ----------
    a, axis, keepdims
        As for `argmin`.
    ignore_nan : bool, optional
        Skip NaNs. If there is nothing else, values are NaN and indices are -1.
    out : tuple of cupy.ndarray, optional
        An array for each result, of the result's shape and dtype. No two may overlap.
    buffer : cupy.ndarray, optional
        Scratch memory: contiguous uint8 with any contents, of at least `minmax_buffer_size` bytes.
        With both `buffer` and an `out` that does not overlap `a`, the call allocates nothing.

    Returns
    -------
    MinMax
        ``(min, max)``.

    Examples
    --------
    >>> [float(x) for x in cupyprims.minmax(cupy.asarray([2, float("nan"), 5]), ignore_nan=True)]
    [2.0, 5.0]
    """
    return MinMax(*find(a, (MIN, MAX), axis, keepdims, ignore_nan, None, out, buffer))


def minmax_with_indices(
    a: ArrayLike,
    axis: Axes = None,
    *,
    keepdims: bool = False,
    ignore_nan: bool = False,
    out: tuple[Array, Array, Array, Array] | None = None,
    buffer: Array | None = None,
    index_dtype: DTypeLike | None = None,
) -> MinMaxIndices:
    """Return ``(min, argmin, max, argmax)``, from one read of the array.

    The arguments are those of `minmax`, and ``index_dtype`` is the ``dtype`` of `argmin`. Each
    value is the element at its index.

    Examples
    --------
    >>> [int(x) for x in cupyprims.minmax_with_indices(cupy.asarray([4, 9, 2, 9]))]
    [2, 2, 9, 1]
    """
    outputs = (MIN, ARGMIN, MAX, ARGMAX)
    return MinMaxIndices._make(
        find(a, outputs, axis, keepdims, ignore_nan, index_dtype, out, buffer)
    )


def min_with_indices(
    a: ArrayLike,
    axis: Axes = None,
    *,
    keepdims: bool = False,
    ignore_nan: bool = False,
    out: tuple[Array, Array] | None = None,
    buffer: Array | None = None,
    index_dtype: DTypeLike | None = None,
) -> ValuesIndices:
    """Return ``(min, argmin)``, from one read of the array.

    The arguments are those of `minmax_with_indices`.

    Examples
    --------
    >>> [int(x) for x in cupyprims.min_with_indices(cupy.asarray([4, 9, 1, 9]))]
    [1, 2]
    """
    return ValuesIndices(
        *find(a, (MIN, ARGMIN), axis, keepdims, ignore_nan, index_dtype, out, buffer)
    )


def max_with_indices(
    a: ArrayLike,
    axis: Axes = None,
    *,
    keepdims: bool = False,
    ignore_nan: bool = False,
    out: tuple[Array, Array] | None = None,
    buffer: Array | None = None,
    index_dtype: DTypeLike | None = None,
) -> ValuesIndices:
    """Return ``(max, argmax)``, from one read of the array.

    The arguments are those of `minmax_with_indices`.

    Examples
    --------
    >>> [int(x) for x in cupyprims.max_with_indices(cupy.asarray([4, 9, 1, 9]))]
    [9, 1]
    """
    return ValuesIndices(
        *find(a, (MAX, ARGMAX), axis, keepdims, ignore_nan, index_dtype, out, buffer)
    )


def minmax_buffer_size(shape: int | Iterable[int], dtype: DTypeLike, axis: Axes = None) -> int:
    """Return how many bytes a `buffer` needs, for `minmax` and the `_with_indices` functions.

    The size serves every layout of that shape on every device, and may be zero.

    Examples
    --------
    >>> a = cupy.asarray([[4, 9], [2, 9]])
    >>> buffer = cupy.empty(cupyprims.minmax_buffer_size(a.shape, a.dtype, axis=0), "uint8")
    >>> cupyprims.minmax(a, axis=0, buffer=buffer).min.tolist()
    [2, 9]
    """
    try:
        extents = tuple(map(operator.index, shape if isinstance(shape, Iterable) else [shape]))
    except TypeError:
        raise TypeError(
            f"shape must be an integer or a sequence of them, not {brief(shape)}"
        ) from None
    if any(extent < 0 for extent in extents):
        raise ValueError(f"shape must have no negative extent, not {brief(extents)}")
    format_of(numpy.dtype(dtype), "dtype")
    return int(plan_buffer(None, numpy.dtype(dtype), as_axes(axis), extents).notes)
