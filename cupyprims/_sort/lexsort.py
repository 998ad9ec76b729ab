"""Sorting by several keys: a stable sort by each in turn."""

from collections.abc import Sequence
from typing import Any

from cupyprims._core import arrays, dtypes
from cupyprims._core.arrays import Array, ArrayLike, allocate
from cupyprims._core.axes import as_axis
from cupyprims._core.dtypes import FORMATS, INT64
from cupyprims._core.graphs import capturable
from cupyprims._core.launcher import Launcher, load_together, prepare
from cupyprims._rows.copies import plan_take
from cupyprims._rows.intake import Keys
from cupyprims._rows.layout import narrow_index_dtype
from cupyprims._sort.plan import plan_sort
from cupyprims._sort.problem import Request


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
        order = allocate((), INT64)
        order[...] = 0
        return order

    checked = Keys(first, "keys", axis)
    shape, axis, device = checked.shape, checked.axis, checked.device
    order = allocate(shape, narrow_index_dtype(shape[axis]) if others else INT64)
    first, *others = map(arrays.aligned, (first, *others))

    def sort_by(key: Array, strides: Any, **payload: Any) -> Launcher:
        request = Request(FORMATS[key.dtype], 0, 8 * key.itemsize, returns_keys=False, **payload)
        return prepare(plan_sort, device, (request, axis), shape, strides)[1]

    # Each later key is gathered in the order so far, which then travels with it as the values.
    plans = [sort_by(first, (first.strides, None, None, None), index_size=order.itemsize)]
    for key in others:
        request = axis, key.itemsize, order.itemsize
        plans.append(prepare(plan_take, device, request, shape, key.strides, order.strides)[1])
        plans.append(sort_by(key, None, value_size=order.itemsize))
    load_together(*plans)

    plans[0](first.data.ptr, 0, 0, order.data.ptr)
    for key, take, sort in zip(others, plans[1::2], plans[2::2], strict=True):
        previous, order, taken = order, allocate(shape, order.dtype), allocate(shape, key.dtype)
        take(key.data.ptr, previous.data.ptr, taken.data.ptr)
        sort(taken.data.ptr, previous.data.ptr, 0, order.data.ptr)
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
