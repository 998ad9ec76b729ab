"""The public functions for the statistics of labelled regions."""

import struct
from typing import Any, TypeAlias

import numpy

from cupyprims._core import arrays, dtypes, graphs
from cupyprims._core.arrays import Array, ArrayLike
from cupyprims._core.graphs import capturable
from cupyprims._core.layout import Shape
from cupyprims._label.run import Regions
from cupyprims._reduce import api as reduce
from cupyprims._select import statistics

#: The coordinates of one element, or a list of them if the index has axes.
Positions: TypeAlias = tuple[int, ...] | list[tuple[int, ...]]


@capturable
def minimum(input: ArrayLike, labels: ArrayLike | None = None, index: Any = None) -> Array:
    """Return the minimum of each region: NaN if it has one, and 0 if its label is absent.

    Parameters
    ----------
    input : array on the GPU
        Of any layout, and a bool, integer or float dtype.
    labels : array on the GPU, optional
        Integers or bools, which broadcast against the input. By default the whole input is one
        region.
    index : int, or array or sequence of ints, optional
        The labels whose regions are wanted, in any order. By default all positive labels together
        are one region.

    Returns
    -------
    cupy.ndarray
        Of the index's shape.

    Examples
    --------
    >>> image, labels = cupy.asarray([[4, 1], [9, 2]]), cupy.asarray([[1, 1], [7, 7]])
    >>> cupyprims.ndimage.minimum(image, labels, [7, 1, 3]).tolist()
    [2, 1, 0]
    """
    a, regions = _take_in(input, labels, index)
    return reduce.min(a) if regions is None else regions.extremes(True, False, False)[0][0]


@capturable
def maximum(input: ArrayLike, labels: ArrayLike | None = None, index: Any = None) -> Array:
    """Return the maximum of each region: NaN if it has one, and 0 if its label is absent.

    The arguments are those of `minimum`.

    Examples
    --------
    >>> image, labels = cupy.asarray([[4, 1], [9, 2]]), cupy.asarray([[1, 1], [7, 7]])
    >>> cupyprims.ndimage.maximum(image, labels, [7, 1, 3]).tolist()
    [9, 4, 0]
    """
    a, regions = _take_in(input, labels, index)
    return reduce.max(a) if regions is None else regions.extremes(False, True, False)[0][0]


@capturable
def median(input: ArrayLike, labels: ArrayLike | None = None, index: Any = None) -> Array:
    """Return the `cupyprims.median` of each region, or 0 if its label is absent.

    The arguments are those of `minimum`.

    Examples
    --------
    >>> image, labels = cupy.asarray([[4, 1], [9, 2]]), cupy.asarray([[1, 1], [7, 7]])
    >>> cupyprims.ndimage.median(image, labels, [7, 1, 3]).tolist()
    [5.5, 2.5, 0.0]
    """
    a, regions = _take_in(input, labels, index)
    return statistics.median(a) if regions is None else regions.medians()


def minimum_position(
    input: ArrayLike, labels: ArrayLike | None = None, index: Any = None
) -> Positions:
    """Return where each region's first minimum or first NaN is, or zeros if its label is absent.

    The arguments are those of `minimum`. The result is on the host, so the call waits.

    Examples
    --------
    >>> image, labels = cupy.asarray([[4, 1], [9, 2]]), cupy.asarray([[1, 1], [7, 7]])
    >>> cupyprims.ndimage.minimum_position(image, labels, [7, 1])
    [(1, 1), (0, 1)]
    """
    return _with_positions(input, labels, index, True, False)[1][0]


def maximum_position(
    input: ArrayLike, labels: ArrayLike | None = None, index: Any = None
) -> Positions:
    """Return where each region's first maximum or first NaN is, or zeros if its label is absent.

    The arguments are those of `minimum`. The result is on the host, so the call waits.

    Examples
    --------
    >>> image, labels = cupy.asarray([[4, 1], [9, 2]]), cupy.asarray([[1, 1], [7, 7]])
    >>> cupyprims.ndimage.maximum_position(image, labels, 7)
    (1, 0)
    """
    return _with_positions(input, labels, index, False, True)[1][0]


def extrema(
    input: ArrayLike, labels: ArrayLike | None = None, index: Any = None
) -> tuple[Array, Array, Positions, Positions]:
    """Return `minimum`, `maximum`, `minimum_position` and `maximum_position` together.

    Examples
    --------
    >>> low, high, *positions = cupyprims.ndimage.extrema(cupy.asarray([[4, 1], [9, 2]]))
    >>> int(low), int(high), positions
    (1, 9, [(0, 1), (1, 0)])
    """
    (least, greatest), (at_least, at_greatest) = _with_positions(input, labels, index, True, True)
    return least, greatest, at_least, at_greatest


def _take_in(
    input: ArrayLike, labels: ArrayLike | None, index: Any
) -> tuple[Array, Regions | None]:
    """There are no regions if the whole array is one, which the top-level functions do faster."""
    a, device = arrays.take_in(input, "input")
    dtypes.real_format_of(a.dtype, "input")
    if labels is None and not a.size:
        raise ValueError(f"input of shape {a.shape} is empty, and without labels has no statistic")
    return a, None if labels is None else Regions(a, labels, index, device)


@capturable
def _with_positions(
    input: ArrayLike, labels: ArrayLike | None, index: Any, finds_min: bool, finds_max: bool
) -> tuple[list[Array], list[Positions]]:
    graphs.check_may_wait("for positions, which are returned on the host")
    a, regions = _take_in(input, labels, index)
    if regions is None:
        found = reduce.minmax_with_indices(a)
        sides = [found[:2]] * finds_min + [found[2:]] * finds_max
        return [x for x, _ in sides], [
            _coordinates(x.get().reshape(1), a.shape)[0] for _, x in sides
        ]
    values, positions = regions.extremes(finds_min, finds_max, True)
    assert positions is not None
    listed = [_coordinates(flat, regions.shape) for flat in positions.get()]
    return values, [x if regions.result_shape else x[0] for x in listed]


def _coordinates(flat: Any, shape: Shape) -> list[tuple[int, ...]]:
    if not shape or 0 in shape:
        return [(0,) * len(shape)] * len(flat)
    coordinates = numpy.stack(numpy.unravel_index(flat, shape), 1)
    # The tuples take most of a call's time, and this is the quickest way to make them.
    return list(struct.iter_unpack(f"{len(shape)}n", coordinates.data))
