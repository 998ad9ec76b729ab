"""Sorting by several keys: by all at once if they are short, and else by each in turn."""

from collections.abc import Sequence
from typing import Any

import numpy
from numpy.lib.array_utils import normalize_axis_index
from numpy.typing import DTypeLike

from cupyprims._core import arrays
from cupyprims._core.arrays import Array, ArrayLike, allocate
from cupyprims._core.axes import as_axis
from cupyprims._core.dtypes import FORMATS, DType, index_dtype_for
from cupyprims._core.graphs import capturable
from cupyprims._core.launcher import Launcher, load_together, prepare
from cupyprims._core.messages import brief
from cupyprims._core.runtime import current_device
from cupyprims._rows.copies import plan_take
from cupyprims._rows.layout import narrow_index_dtype
from cupyprims._sort import tuning
from cupyprims._sort.plan import plan_sort
from cupyprims._sort.problem import Request
from cupyprims._sort.regimes.merging import MOST_STACKS, plan_merging


@capturable
def lexsort(
    keys: ArrayLike | Sequence[ArrayLike],
    axis: int = -1,
    *,
    descending: bool | Sequence[bool] = False,
    index_dtype: DTypeLike | None = None,
) -> Array:
    """Return the indices that sort by the last key, breaking ties by the ones before it.

    Parameters
    ----------
    keys : array on the GPU, or a sequence of them
        The keys have one shape, and each may have its own dtype and layout. Those of an array lie
        along its first axis.
    axis : int, optional
        Of each key.
    descending : bool, or a sequence with one for each key, optional
        Put the greatest first. NaNs still come last, and ties keep their order.
    index_dtype : dtype, optional
        As for `argsort`.

    Examples
    --------
    >>> surnames, ages = cupy.asarray([2, 1, 2]), cupy.asarray([40.0, 35.0, 20.0])
    >>> cupyprims.lexsort((ages, surnames)).tolist()
    [1, 2, 0]
    >>> cupyprims.lexsort((ages, surnames), descending=(True, False)).tolist()
    [1, 0, 2]
    """
    stacked, listed = _checked(keys)
    count, shape = (
        (stacked.shape[0], stacked.shape[1:]) if listed is None else (len(listed), listed[0].shape)
    )
    directions, axis = _directions(descending, count), as_axis(axis, "an integer")
    if not shape and axis in (0, -1):
        order = allocate((), index_dtype_for(index_dtype, 1, "index_dtype"))
        order[...] = 0
        return order
    axis = normalize_axis_index(axis, len(shape), "axis")
    index = index_dtype_for(index_dtype, shape[axis], "index_dtype")

    longest = min((count - 1) * tuning.MERGED_LENGTH_PER_KEY, tuning.MOST_MERGED_LENGTH)
    is_short = len(shape) == 1 and 0 < shape[0] <= longest
    if listed is None:
        if is_short and stacked.dtype.kind != "c" and len(set(directions)) == 1:
            return _by_merging([arrays.aligned(stacked)], directions[:1], index)
        listed = [stacked[i] for i in range(count)]
    listed = list(map(arrays.aligned, listed))
    if is_short and count <= MOST_STACKS and all(key.dtype.kind != "c" for key in listed):
        return _by_merging(listed, directions, index)
    return _by_each_key(listed, directions, axis, index)


def _by_merging(stacks: list[Array], directions: list[bool], index: DType) -> Array:
    """A stack is one key, or a matrix of them."""
    orders, layouts, addresses = [], [], []
    for stack, descends in zip(reversed(stacks), reversed(directions), strict=True):
        count, between = (stack.shape[0], stack.strides[0]) if stack.ndim > 1 else (1, 0)
        orders.append((FORMATS[stack.dtype], descends))
        layouts.append((count, -between, stack.strides[-1]))
        addresses.append(stack.data.ptr + (count - 1) * between)
    order, request = allocate(stacks[0].shape[-1:], index), (tuple(orders), index.itemsize)
    _, launch = prepare(plan_merging, current_device(), request, order.size, *layouts)
    launch(order.data.ptr, *addresses)
    return order


def _by_each_key(keys: list[Array], directions: list[bool], axis: int, index: DType) -> Array:
    (first, *others), shape, device = keys, keys[0].shape, current_device()
    order = allocate(shape, narrow_index_dtype(shape[axis]) if others else index)

    def sort_by(key: Array, descends: bool, strides: Any, **payload: Any) -> Launcher:
        request = Request(
            FORMATS[key.dtype], 0, 8 * key.itemsize, descends, returns_keys=False, **payload
        )
        return prepare(plan_sort, device, (request, axis), shape, strides)[1]

    # Each later key is gathered in the order so far, which then travels with it as the values.
    plans = [
        sort_by(first, directions[0], (first.strides, None, None, None), index_size=order.itemsize)
    ]
    for key, descends in zip(others, directions[1:], strict=True):
        request = axis, key.itemsize, order.itemsize
        plans.append(prepare(plan_take, device, request, shape, key.strides, order.strides)[1])
        plans.append(sort_by(key, descends, None, value_size=order.itemsize))
    load_together(*plans)

    plans[0](first.data.ptr, 0, 0, order.data.ptr)
    for key, take, sort in zip(others, plans[1::2], plans[2::2], strict=True):
        previous, order, taken = order, allocate(shape, order.dtype), allocate(shape, key.dtype)
        take(key.data.ptr, previous.data.ptr, taken.data.ptr)
        sort(taken.data.ptr, previous.data.ptr, 0, order.data.ptr)
    return order.astype(index, copy=False)


def _checked(keys: ArrayLike | Sequence[ArrayLike]) -> tuple[Array, list[Array] | None]:
    """Returns the one array that holds the keys, or else a list of them."""
    if not isinstance(keys, Sequence):
        if (stacked := arrays.take_numbers(keys, "keys")).ndim and stacked.shape[0]:
            return stacked, None
    elif listed := [arrays.take_numbers(key, f"keys[{i}]") for i, key in enumerate(keys)]:
        for i, key in enumerate(listed):
            if key.shape != listed[0].shape:
                raise ValueError(
                    f"keys[{i}] must have the shape of keys[0], {listed[0].shape}, not {key.shape}"
                )
        return None, listed
    raise TypeError("keys must hold at least one key; pass a sequence of arrays")


def _directions(descending: Any, count: int) -> list[bool]:
    if type(descending) is bool:
        return [descending] * count
    given = arrays.on_host(descending, "descending")
    if given.dtype.kind not in "biu":
        raise TypeError(f"descending must be a bool or a sequence of them, not {brief(descending)}")
    if given.shape not in ((), (count,)):
        raise ValueError(
            f"descending must be a bool, or one for each of {count} keys, not {brief(descending)}"
        )
    return list(numpy.broadcast_to(given != 0, count).tolist())
