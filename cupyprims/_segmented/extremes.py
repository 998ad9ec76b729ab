"""The public functions for the extremes of segments."""

from typing import Any

from numpy.typing import DTypeLike

from cupyprims._core.arrays import Array, ArrayLike
from cupyprims._core.graphs import capturable
from cupyprims._reduce.problem import ARGMAX, ARGMIN, MAX, MIN
from cupyprims._results import MinMax, MinMaxIndices, ValuesIndices
from cupyprims._segmented.offsets import Ragged
from cupyprims._segmented.run import extremes


@capturable
def min(
    a: ArrayLike, offsets: Any, *, ignore_nan: bool = False, fill: Any = None, validate: bool = True
) -> Array:
    """Return the minimum of each segment, or NaN if it has one.

    Parameters
    ----------
    a : array on the GPU
        Of one dimension, and a bool, integer or float dtype.
    offsets : array or sequence of integers
        Segment i is ``a[offsets[i]:offsets[i + 1]]``.
    ignore_nan : bool, optional
        Skip NaNs. If there is nothing else, values are NaN and indices are -1.
    fill : number, optional
        The value of an empty segment: by default NaN, or 0 for integers. Its index is -1.
    validate : bool, optional
        Wait for the check of the offsets, and raise if they fall or leave the array. Without it a
        graph can capture the call, and bad offsets give undefined values.

    Examples
    --------
    >>> a = cupy.asarray([4, 1, 9, 9, 2])
    >>> cupyprims.segmented.min(a, [0, 2, 2, 5]).tolist()
    [1, 0, 2]
    """
    return extremes(Ragged(a, "a", offsets, validate), (MIN,), ignore_nan, fill)[0]


@capturable
def max(
    a: ArrayLike, offsets: Any, *, ignore_nan: bool = False, fill: Any = None, validate: bool = True
) -> Array:
    """Return the maximum of each segment, or NaN if it has one.

    The arguments are those of `min`.

    Examples
    --------
    >>> a = cupy.asarray([4, 1, 9, 9, 2])
    >>> cupyprims.segmented.max(a, [0, 2, 2, 5]).tolist()
    [4, 0, 9]
    """
    return extremes(Ragged(a, "a", offsets, validate), (MAX,), ignore_nan, fill)[0]


@capturable
def argmin(
    a: ArrayLike,
    offsets: Any,
    *,
    ignore_nan: bool = False,
    fill: Any = None,
    index_dtype: DTypeLike | None = None,
    validate: bool = True,
) -> Array:
    """Return the index in each segment of its first minimum, or of its first NaN.

    The arguments are those of `min`, and the ``index_dtype`` of `argsort`.

    Examples
    --------
    >>> a = cupy.asarray([4, 1, 9, 9, 2])
    >>> cupyprims.segmented.argmin(a, [0, 2, 2, 5]).tolist()
    [1, -1, 2]
    """
    return extremes(Ragged(a, "a", offsets, validate), (ARGMIN,), ignore_nan, fill, index_dtype)[0]


@capturable
def argmax(
    a: ArrayLike,
    offsets: Any,
    *,
    ignore_nan: bool = False,
    fill: Any = None,
    index_dtype: DTypeLike | None = None,
    validate: bool = True,
) -> Array:
    """Return the index in each segment of its first maximum, or of its first NaN.

    The arguments are those of `min`, and the ``index_dtype`` of `argsort`.

    Examples
    --------
    >>> a = cupy.asarray([4, 1, 9, 9, 2])
    >>> cupyprims.segmented.argmax(a, [0, 2, 2, 5]).tolist()
    [0, -1, 0]
    """
    return extremes(Ragged(a, "a", offsets, validate), (ARGMAX,), ignore_nan, fill, index_dtype)[0]


@capturable
def minmax(
    a: ArrayLike, offsets: Any, *, ignore_nan: bool = False, fill: Any = None, validate: bool = True
) -> MinMax:
    """Return ``(min, max)`` of each segment, from one read of the array.

    The arguments are those of `min`.

    Examples
    --------
    >>> a = cupy.asarray([4, 1, 9, 9, 2])
    >>> [x.tolist() for x in cupyprims.segmented.minmax(a, [0, 2, 2, 5])]
    [[1, 0, 2], [4, 0, 9]]
    """
    return MinMax(*extremes(Ragged(a, "a", offsets, validate), (MIN, MAX), ignore_nan, fill))


@capturable
def min_with_indices(
    a: ArrayLike,
    offsets: Any,
    *,
    ignore_nan: bool = False,
    fill: Any = None,
    index_dtype: DTypeLike | None = None,
    validate: bool = True,
) -> ValuesIndices:
    """Return ``(min, argmin)`` of each segment, from one read of the array.

    The arguments are those of `min`, and the ``index_dtype`` of `argsort`.

    Examples
    --------
    >>> a = cupy.asarray([4, 1, 9, 9, 2])
    >>> [x.tolist() for x in cupyprims.segmented.min_with_indices(a, [0, 2, 2, 5])]
    [[1, 0, 2], [1, -1, 2]]
    """
    return ValuesIndices(
        *extremes(Ragged(a, "a", offsets, validate), (MIN, ARGMIN), ignore_nan, fill, index_dtype)
    )


@capturable
def max_with_indices(
    a: ArrayLike,
    offsets: Any,
    *,
    ignore_nan: bool = False,
    fill: Any = None,
    index_dtype: DTypeLike | None = None,
    validate: bool = True,
) -> ValuesIndices:
    """Return ``(max, argmax)`` of each segment, from one read of the array.

    The arguments are those of `min`, and the ``index_dtype`` of `argsort`.

    Examples
    --------
    >>> a = cupy.asarray([4, 1, 9, 9, 2])
    >>> [x.tolist() for x in cupyprims.segmented.max_with_indices(a, [0, 2, 2, 5])]
    [[4, 0, 9], [0, -1, 0]]
    """
    return ValuesIndices(
        *extremes(Ragged(a, "a", offsets, validate), (MAX, ARGMAX), ignore_nan, fill, index_dtype)
    )


@capturable
def minmax_with_indices(
    a: ArrayLike,
    offsets: Any,
    *,
    ignore_nan: bool = False,
    fill: Any = None,
    index_dtype: DTypeLike | None = None,
    validate: bool = True,
) -> MinMaxIndices:
    """Return ``(min, argmin, max, argmax)`` of each segment, from one read of the array.

    The arguments are those of `min`, and the ``index_dtype`` of `argsort`.

    Examples
    --------
    >>> a = cupy.asarray([4, 1, 9, 9, 2])
    >>> [x.tolist() for x in cupyprims.segmented.minmax_with_indices(a, [0, 2, 2, 5])]
    [[1, 0, 2], [1, -1, 2], [4, 0, 9], [0, -1, 0]]
    """
    return MinMaxIndices(
        *extremes(
            Ragged(a, "a", offsets, validate),
            (MIN, ARGMIN, MAX, ARGMAX),
            ignore_nan,
            fill,
            index_dtype,
        )
    )
