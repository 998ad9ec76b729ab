"""Sorting by several keys: a stable sort by each in turn."""

from collections.abc import Sequence

from cupyprims._core import arrays, dtypes
from cupyprims._core.arrays import Array, ArrayLike
from cupyprims._core.axes import as_axis
from cupyprims._core.dtypes import INT64
from cupyprims._core.graphs import capturable
from cupyprims._sort.run import Sorting
from cupyprims._sort.take import take_along_axis


@capturable
def lexsort(keys: ArrayLike | Sequence[ArrayLike], axis: int = -1) -> Array:
    """Return the indices that sort by the last key, breaking ties by the ones before it.

    Parameters
    ----------
    keys : array on the GPU, or a sequence of them
        The keys have one shape, and each may have its own dtype and layout. Those of an array lie
        along its first axis.
    axis : int, optional
        Of each key.

    Examples
    --------
    >>> surnames, ages = cupy.asarray([2, 1, 2]), cupy.asarray([40.0, 35.0, 20.0])
    >>> cupyprims.lexsort((ages, surnames)).tolist()
    [1, 2, 0]
    """
    first, *others = _checked(keys)
    axis = as_axis(axis, "an integer")
    if not first.ndim and axis in (0, -1):
        order = arrays.allocate((), INT64)
        order[...] = 0
        return order

    sorting = Sorting(first, "keys", axis, descending=False)
    order = sorting.empty_narrow_indices() if others else sorting.empty(INT64)
    sorting.run(None, order)
    for key in others:
        previous, order = order, sorting.empty(order.dtype)
        taken = take_along_axis(key, previous, sorting.axis)
        Sorting(taken, "keys", axis, descending=False).run(None, order, previous)
    return order.astype(INT64, copy=False)


def _checked(keys: ArrayLike | Sequence[ArrayLike]) -> list[Array]:
    if isinstance(keys, Sequence):
        listed = [arrays.take_in(key, f"keys[{i}]")[0] for i, key in enumerate(keys)]
    else:
        stacked, _ = arrays.take_in(keys, "keys")
        listed = [stacked[i] for i in range(stacked.shape[0] if stacked.ndim else 0)]
    if not listed:
        raise TypeError("keys must hold at least one key; pass a sequence of arrays")
    for i, key in enumerate(listed):
        dtypes.format_of(key.dtype, f"keys[{i}]")
        if key.shape != listed[0].shape:
            raise ValueError(
                f"keys[{i}] must have the shape of keys[0], {listed[0].shape}, not {key.shape}"
            )
    return listed
