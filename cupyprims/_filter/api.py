"""The public filters."""

from collections.abc import Sequence
from typing import Any, TypeAlias

from numpy.typing import DTypeLike

from cupyprims._border.borders import Border
from cupyprims._core.arrays import Array, ArrayLike
from cupyprims._core.axes import Axes
from cupyprims._filter.arguments import (
    line_of,
    statistic_of_percentile,
    statistic_of_rank,
    window_of,
)
from cupyprims._filter.problem import MAXIMUM, MEDIAN, MINIMUM
from cupyprims._filter.run import run_filter, take_input

Integers: TypeAlias = int | Sequence[int]
Mode: TypeAlias = str | Border
Output: TypeAlias = Array | DTypeLike | None


def median_filter(
    input: ArrayLike,
    size: Integers | None = None,
    footprint: Any = None,
    output: Output = None,
    mode: Mode | Sequence[Mode] = "reflect",
    cval: float = 0.0,
    origin: Integers = 0,
    axes: Axes = None,
) -> Array:
    """Replace each element with the median of the window around it.

    NaNs are skipped. The median of n numbers is the one of rank ``n // 2``, and of none it is NaN.

    Parameters
    ----------
    input : array
        Of any real dtype, with any number of axes.
    size : int or sequence of ints, optional
        The window's length along every filtered axis, or along each.
    footprint : array_like, optional
        In place of `size`: a window of any shape, whose true elements count. If it is on the GPU,
        the call waits for it.
    output : cupy.ndarray or dtype, optional
        The array to write, which may be `input`, or the dtype of a new one.
    mode : str, Border, or a sequence of them, optional
        What lies beyond the edges, by SciPy's names: "reflect", "constant", "nearest", "mirror",
        "wrap", or their "grid-" forms.
    cval : scalar, optional
        The value beyond a "constant" edge, which the input's dtype must hold. NaN shrinks the
        window there.
    origin : int or sequence of ints, optional
        Moves the window by so many elements towards lower indices.
    axes : int or sequence of ints, optional
        The axes to filter; by default, all.

    Examples
    --------
    >>> from cupyprims import ndimage
    >>> ndimage.median_filter(cupy.asarray([1, 9, 2, 3, 0, 4]), 3).tolist()
    [1, 2, 3, 2, 3, 4]
    """
    image = take_input(input)
    window = window_of(image.ndim, size, footprint, mode, origin, axes, finds_extremes=False)
    return run_filter(image, window, MEDIAN, output, cval)


def rank_filter(
    input: ArrayLike,
    rank: int,
    size: Integers | None = None,
    footprint: Any = None,
    output: Output = None,
    mode: Mode | Sequence[Mode] = "reflect",
    cval: float = 0.0,
    origin: Integers = 0,
    axes: Axes = None,
) -> Array:
    """Replace each element with the one of a given rank in the window around it.

    Parameters
    ----------
    rank : int
        0 is the least, and -1 the greatest. NaNs are skipped, and where that leaves too few numbers
        the nearest rank serves.
    input, size, footprint, output, mode, cval, origin, axes
        As in `median_filter`.

    Examples
    --------
    >>> from cupyprims import ndimage
    >>> ndimage.rank_filter(cupy.asarray([1, 9, 2, 3, 0, 4]), -2, 5).tolist()
    [9, 3, 3, 4, 4, 4]
    """
    image = take_input(input)
    window = window_of(image.ndim, size, footprint, mode, origin, axes, finds_extremes=False)
    return run_filter(image, window, statistic_of_rank(rank, window.area), output, cval)


def percentile_filter(
    input: ArrayLike,
    percentile: float,
    size: Integers | None = None,
    footprint: Any = None,
    output: Output = None,
    mode: Mode | Sequence[Mode] = "reflect",
    cval: float = 0.0,
    origin: Integers = 0,
    axes: Axes = None,
) -> Array:
    """Replace each element with a percentile of the window around it.

    Parameters
    ----------
    percentile : float
        From 0 to 100, or negative to count down from 100. It picks the rank
        ``int(n * percentile / 100)`` among the window's n numbers, and never interpolates.
    input, size, footprint, output, mode, cval, origin, axes
        As in `median_filter`.

    Examples
    --------
    >>> from cupyprims import ndimage
    >>> ndimage.percentile_filter(cupy.asarray([1, 9, 2, 3, 0, 4]), 20, 5).tolist()
    [1, 1, 1, 2, 2, 0]
    """
    image = take_input(input)
    window = window_of(image.ndim, size, footprint, mode, origin, axes, finds_extremes=False)
    return run_filter(image, window, statistic_of_percentile(percentile), output, cval)


def minimum_filter(
    input: ArrayLike,
    size: Integers | None = None,
    footprint: Any = None,
    output: Output = None,
    mode: Mode | Sequence[Mode] = "reflect",
    cval: float = 0.0,
    origin: Integers = 0,
    axes: Axes = None,
) -> Array:
    """Replace each element with the least number in the window around it.

    The arguments are those of `median_filter`.

    Examples
    --------
    >>> from cupyprims import ndimage
    >>> ndimage.minimum_filter(cupy.asarray([[5, 9, 2], [3, 7, 4]]), 2).tolist()
    [[5, 5, 2], [3, 3, 2]]
    """
    image = take_input(input)
    window = window_of(image.ndim, size, footprint, mode, origin, axes, finds_extremes=True)
    return run_filter(image, window, MINIMUM, output, cval)


def maximum_filter(
    input: ArrayLike,
    size: Integers | None = None,
    footprint: Any = None,
    output: Output = None,
    mode: Mode | Sequence[Mode] = "reflect",
    cval: float = 0.0,
    origin: Integers = 0,
    axes: Axes = None,
) -> Array:
    """Replace each element with the greatest number in the window around it.

    The arguments are those of `median_filter`.

    Examples
    --------
    >>> from cupyprims import ndimage
    >>> ndimage.maximum_filter(cupy.asarray([1.0, 5.0, float("nan"), 2.0, 0.0]), 3).tolist()
    [5.0, 5.0, 5.0, 2.0, 2.0]
    """
    image = take_input(input)
    window = window_of(image.ndim, size, footprint, mode, origin, axes, finds_extremes=True)
    return run_filter(image, window, MAXIMUM, output, cval)


def minimum_filter1d(
    input: ArrayLike,
    size: int,
    axis: int = -1,
    output: Output = None,
    mode: Mode = "reflect",
    cval: float = 0.0,
    origin: int = 0,
) -> Array:
    """`minimum_filter` along one axis.

    Examples
    --------
    >>> from cupyprims import ndimage
    >>> ndimage.minimum_filter1d(cupy.asarray([[5, 9, 2], [3, 7, 4]]), 2, axis=0).tolist()
    [[5, 9, 2], [3, 7, 2]]
    """
    image = take_input(input)
    return run_filter(image, line_of(image.ndim, size, axis, mode, origin), MINIMUM, output, cval)


def maximum_filter1d(
    input: ArrayLike,
    size: int,
    axis: int = -1,
    output: Output = None,
    mode: Mode = "reflect",
    cval: float = 0.0,
    origin: int = 0,
) -> Array:
    """`maximum_filter` along one axis.

    Examples
    --------
    >>> from cupyprims import ndimage
    >>> ndimage.maximum_filter1d(cupy.asarray([1, 9, 2, 3, 0, 4]), 3, origin=1).tolist()
    [9, 9, 9, 9, 3, 4]
    """
    image = take_input(input)
    return run_filter(image, line_of(image.ndim, size, axis, mode, origin), MAXIMUM, output, cval)
