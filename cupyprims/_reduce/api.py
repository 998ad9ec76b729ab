"""The public functions for extremes."""

from numpy.typing import DTypeLike

from cupyprims._core.arrays import Array, ArrayLike
from cupyprims._reduce.plan import ARGMAX, ARGMIN, MAX, MIN, Axes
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
        C-contiguous, of a bool, integer or float dtype, and not empty.
    axis : int or tuple of ints, optional
        The axes to reduce, by default all. They must span the whole array.
    dtype : dtype, optional
        A signed integer dtype that holds the length; int64 by default.
    out : cupy.ndarray, optional
        Receives the result, cast to its dtype.
    keepdims : bool, optional
        Keep the reduced axes, with length 1.

    Returns
    -------
    cupy.ndarray
        The index into the flattened array.

    Examples
    --------
    >>> int(cupyprims.argmin(cupy.asarray([3, 1, 2, 1])))
    1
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


def min(a: ArrayLike, axis: Axes = None, out: Array | None = None, keepdims: bool = False) -> Array:
    """Return the minimum, or NaN if there is one.

    The arguments are those of `argmin`.

    Examples
    --------
    >>> int(cupyprims.min(cupy.asarray([3, 1, 2])))
    1
    """
    return find(a, (MIN,), axis, keepdims, False, None, out)[0]


def max(a: ArrayLike, axis: Axes = None, out: Array | None = None, keepdims: bool = False) -> Array:
    """Return the maximum, or NaN if there is one.

    The arguments are those of `argmin`.

    Examples
    --------
    >>> int(cupyprims.max(cupy.asarray([3, 1, 2])))
    3
    """
    return find(a, (MAX,), axis, keepdims, False, None, out)[0]


def minmax(
    a: ArrayLike,
    axis: Axes = None,
    *,
    keepdims: bool = False,
    ignore_nan: bool = False,
    out: tuple[Array, Array] | None = None,
) -> MinMax:
    """Return the minimum and the maximum, from one read of the array.

    Parameters
    ----------
    a, axis, keepdims
        As for `argmin`.
    ignore_nan : bool, optional
        Skip NaNs. If there is nothing else, values are NaN and indices are -1.
    out : tuple of cupy.ndarray, optional
        An array for each result, of the result's shape and dtype.

    Returns
    -------
    MinMax
        ``(min, max)``.

    Examples
    --------
    >>> [float(x) for x in cupyprims.minmax(cupy.asarray([2, float("nan"), 5]), ignore_nan=True)]
    [2.0, 5.0]
    """
    return MinMax(*find(a, (MIN, MAX), axis, keepdims, ignore_nan, None, out))


def minmax_with_indices(
    a: ArrayLike,
    axis: Axes = None,
    *,
    keepdims: bool = False,
    ignore_nan: bool = False,
    out: tuple[Array, Array, Array, Array] | None = None,
) -> MinMaxIndices:
    """Return ``(min, argmin, max, argmax)``, from one read of the array.

    The arguments are those of `minmax`. Each value is the element at its int64 index.

    Examples
    --------
    >>> [int(x) for x in cupyprims.minmax_with_indices(cupy.asarray([4, 9, 2, 9]))]
    [2, 2, 9, 1]
    """
    outputs = (MIN, ARGMIN, MAX, ARGMAX)
    return MinMaxIndices(*find(a, outputs, axis, keepdims, ignore_nan, None, out))


def min_with_indices(
    a: ArrayLike,
    axis: Axes = None,
    *,
    keepdims: bool = False,
    ignore_nan: bool = False,
    out: tuple[Array, Array] | None = None,
) -> ValuesIndices:
    """Return ``(min, argmin)``, from one read of the array.

    The arguments are those of `minmax`.

    Examples
    --------
    >>> [int(x) for x in cupyprims.min_with_indices(cupy.asarray([4, 9, 1, 9]))]
    [1, 2]
    """
    return ValuesIndices(*find(a, (MIN, ARGMIN), axis, keepdims, ignore_nan, None, out))


def max_with_indices(
    a: ArrayLike,
    axis: Axes = None,
    *,
    keepdims: bool = False,
    ignore_nan: bool = False,
    out: tuple[Array, Array] | None = None,
) -> ValuesIndices:
    """Return ``(max, argmax)``, from one read of the array.

    The arguments are those of `minmax`.

    Examples
    --------
    >>> [int(x) for x in cupyprims.max_with_indices(cupy.asarray([4, 9, 1, 9]))]
    [9, 1]
    """
    return ValuesIndices(*find(a, (MAX, ARGMAX), axis, keepdims, ignore_nan, None, out))
