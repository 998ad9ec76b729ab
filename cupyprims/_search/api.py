"""The public functions that search."""

from typing import Any, Literal, TypeAlias, get_args

import cupy

from cupyprims._core import arrays, dtypes, graphs, uploads
from cupyprims._core.arrays import Array, ArrayLike
from cupyprims._core.axes import check_choice
from cupyprims._core.graphs import capturable
from cupyprims._search import run

Side: TypeAlias = Literal["left", "right"]
_SIDES = get_args(Side)


@capturable
def searchsorted(a: ArrayLike, v: Any, side: Side = "left", sorter: Any = None) -> Array:
    """Return where each of ``v`` would have to be inserted in ``a`` to keep it sorted.

    Parameters
    ----------
    a : array on the GPU
        In the order of `sort`, so with any NaNs last. With several axes, it has a sorted row along
        the last for each index of the others.
    v : number, or array of numbers
        Of any shape and dtype. If ``a`` has several rows, ``v`` starts with the same leading axes.
    side : {"left", "right"}, optional
        Whether a value goes before the elements that equal it, or after them.
    sorter : array of integers, optional
        The indices that sort ``a``, if it is not sorted itself.

    Returns
    -------
    cupy.ndarray
        int64, of the shape of ``v``.

    Examples
    --------
    >>> cupyprims.searchsorted(cupy.asarray([1, 3, 3, 7]), [3, 4.5]).tolist()
    [1, 3]
    >>> cupyprims.searchsorted(cupy.asarray([[1, 3], [5, 7]]), [[3], [3]], "right").tolist()
    [[2], [0]]
    """
    check_choice(side, _SIDES, "side")
    a, v = arrays.take_numbers(a, "a"), uploads.numbers_on_device(v, "v")
    if not a.ndim:
        raise ValueError("a must have at least one dimension, along which it is sorted")
    if v.shape[: a.ndim - 1] != a.shape[:-1]:
        raise ValueError(
            f"v must start with the leading axes of a, {a.shape[:-1]}, but has the shape {v.shape}"
        )
    if sorter is not None:
        sorter = uploads.integers_on_device(sorter, "sorter")
        if sorter.shape != a.shape:
            raise ValueError(f"sorter must have the shape of a, {a.shape}, not {sorter.shape}")
    return run.positions(a, v, side == "right", sorter)


@capturable
def digitize(x: ArrayLike, bins: Any, right: bool = False) -> Array:
    """Return the number of the bin that each element falls in.

    The call waits until the device has checked the order of ``bins``, except in a graph.

    Parameters
    ----------
    x : array on the GPU
        Of any shape and layout, and a real dtype.
    bins : array of numbers
        The edges, in ascending or descending order. Bin 0 lies before the first.
    right : bool, optional
        Whether a bin includes its greater edge, and not its lesser.

    Examples
    --------
    >>> cupyprims.digitize(cupy.asarray([0.2, 1.0, 6.4]), [0, 1, 5]).tolist()
    [1, 2, 3]
    """
    x, bins = checked_bins(x, bins)
    checks_order = not graphs.is_capturing(cupy.cuda.get_current_stream())
    return run.bin_numbers(x, bins, bool(right), checks_order)


def checked_bins(x: ArrayLike, bins: Any) -> tuple[Array, Array]:
    x, bins = arrays.take_in(x, "x")[0], uploads.numbers_on_device(bins, "bins")
    dtypes.real_format_of(x.dtype, "x")
    dtypes.real_format_of(bins.dtype, "bins")
    if bins.ndim != 1:
        raise ValueError(f"bins must have one dimension, not the shape {bins.shape}")
    return x, bins


@capturable
def isin(
    element: ArrayLike, test_elements: Any, assume_unique: bool = False, invert: bool = False
) -> Array:
    """Return whether each element equals any of ``test_elements``. A NaN equals nothing.

    Parameters
    ----------
    element : array on the GPU
        Of any shape, layout and dtype.
    test_elements : number, or array of numbers
        Of any shape and dtype, in any order.
    assume_unique : bool, optional
        Has no effect: repeats cost nothing.
    invert : bool, optional
        Return whether each equals none of them.

    Examples
    --------
    >>> cupyprims.isin(cupy.asarray([[0, 2], [4, 6]]), [1, 2, 4, 8]).tolist()
    [[False, True], [True, False]]
    """
    element = arrays.take_numbers(element, "element")
    members = uploads.numbers_on_device(test_elements, "test_elements")
    return run.membership(element, members, bool(invert))
