"""The public functions for distinct elements."""

import itertools
import math

import cupy
from numpy.lib.array_utils import normalize_axis_index

from cupyprims._core import arrays, casts
from cupyprims._core.arrays import Array, ArrayLike
from cupyprims._core.axes import as_axis
from cupyprims._results import UniqueAll, UniqueCounts, UniqueInverse
from cupyprims._rows.copies import take_along_axis
from cupyprims._unique.marks import NanRuns
from cupyprims._unique.run import Output, find_runs
from cupyprims._unique.slices import row_numbers


def unique(
    ar: ArrayLike,
    return_index: bool = False,
    return_inverse: bool = False,
    return_counts: bool = False,
    axis: int | None = None,
    *,
    equal_nan: bool = True,
    sorted: bool = True,
) -> Array | tuple[Array, ...]:
    """Return the distinct elements in order. It waits for the device, to learn how many there are.

    Parameters
    ----------
    ar : array on the GPU
        Of any layout, and a bool, integer, float or complex dtype.
    return_index : bool, optional
        Also return where each first occurs.
    return_inverse : bool, optional
        Also return each input element's place in the result.
    return_counts : bool, optional
        Also return how often each occurs.
    axis : int or None, optional
        Compare whole slices along this axis, in lexicographic order. None flattens.
    equal_nan : bool, optional
        Count all NaNs as one element. As in NumPy, slices with NaNs never equal each other.
    sorted : bool, optional
        If False, any order is allowed. None is faster than the sorted one, so it changes nothing.

    Returns
    -------
    cupy.ndarray or tuple of cupy.ndarray
        The elements, and then whatever else was asked for.

    Examples
    --------
    >>> [x.tolist() for x in cupyprims.unique(cupy.asarray([7, 3, 7]), return_counts=True)]
    [[3, 7], [1, 2]]
    >>> cupyprims.unique(cupy.asarray([[1, 5], [0, 9], [1, 5]]), axis=0).tolist()
    [[0, 9], [1, 5]]
    """
    ar = arrays.take_numbers(ar, "ar")
    wanted = list(itertools.compress(Output, (True, return_index, return_inverse, return_counts)))
    if axis is not None:
        axis = normalize_axis_index(as_axis(axis), ar.ndim, "axis")
    if axis is None or ar.ndim == 1:
        _, found = find_runs(ar, NanRuns.ALWAYS if equal_nan else NanRuns.NEVER, wanted)
    else:
        found = _distinct_slices(casts.canonical(ar), axis, wanted)
    results = tuple(found[output] for output in wanted)
    return results if len(results) > 1 else results[0]


def unique_values(x: ArrayLike, /) -> Array:
    """Return the distinct elements in order. As in the array API, each NaN is distinct.

    Examples
    --------
    >>> cupyprims.unique_values(cupy.asarray([7, float("nan"), 7, float("nan")])).tolist()
    [7.0, nan, nan]
    """
    return _of_array_api(x)[0]


def unique_counts(x: ArrayLike, /) -> UniqueCounts:
    """Return `unique_values`, and how often each occurs.

    Examples
    --------
    >>> cupyprims.unique_counts(cupy.asarray([7, 3, 7])).counts.tolist()
    [1, 2]
    """
    return UniqueCounts(*_of_array_api(x, Output.COUNTS))


def unique_inverse(x: ArrayLike, /) -> UniqueInverse:
    """Return `unique_values`, and each element's place among them, in the shape of ``x``.

    Examples
    --------
    >>> cupyprims.unique_inverse(cupy.asarray([7, 3, 7])).inverse_indices.tolist()
    [1, 0, 1]
    """
    return UniqueInverse(*_of_array_api(x, Output.INVERSE))


def unique_all(x: ArrayLike, /) -> UniqueAll:
    """Return `unique_values`, where each first occurs, the inverse and the counts.

    Examples
    --------
    >>> [x.tolist() for x in cupyprims.unique_all(cupy.asarray([7, 3, 7]))]
    [[3, 7], [1, 0], [1, 0, 1], [1, 2]]
    """
    return UniqueAll(*_of_array_api(x, Output.INDEX, Output.INVERSE, Output.COUNTS))


def _of_array_api(x: ArrayLike, *others: Output) -> list[Array]:
    wanted = Output.VALUES, *others
    _, found = find_runs(arrays.take_numbers(x, "x"), NanRuns.NEVER, wanted)
    return [found[output] for output in wanted]


def _distinct_slices(ar: Array, axis: int, wanted: list[Output]) -> dict[Output, Array]:
    slices = cupy.moveaxis(ar, axis, 0)
    slices = arrays.aligned(slices) if slices._c_contiguous else arrays.copy_of(slices)
    rows = slices.reshape(slices.shape[0], math.prod(slices.shape[1:]))
    count, found = find_runs(row_numbers(rows), NanRuns.NEVER, (Output.INDEX, *wanted[1:]))

    firsts = found[Output.INDEX]
    shape = tuple(count if i == axis else extent for i, extent in enumerate(ar.shape))
    strides = tuple(firsts.itemsize * (i == axis) for i in range(ar.ndim))
    everywhere = arrays.view_of(firsts, shape, firsts.dtype, strides)
    return found | {Output.VALUES: take_along_axis(ar, everywhere, axis)}
