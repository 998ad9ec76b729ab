"""The public functions that select elements: `top_k` and the partitions."""

from typing import Any, Literal, TypeAlias, get_args

from numpy.typing import DTypeLike

from cupyprims._core import arrays
from cupyprims._core.arrays import Array, ArrayLike, allocate
from cupyprims._core.axes import as_integer, check_choice
from cupyprims._core.dtypes import index_dtype_for
from cupyprims._core.graphs import capturable
from cupyprims._core.launcher import Launcher, load_together, prepare
from cupyprims._core.layout import with_extent
from cupyprims._core.messages import brief
from cupyprims._results import ValuesIndices
from cupyprims._rows.intake import Keys
from cupyprims._select.plan import plan_selection
from cupyprims._select.problem import PICK, Goal
from cupyprims._sort.plan import plan_sort
from cupyprims._sort.run import sort_into

Mode: TypeAlias = Literal["largest", "smallest"]
_MODES = get_args(Mode)


@capturable
def top_k(
    a: ArrayLike,
    k: int,
    /,
    *,
    axis: int | None = -1,
    mode: Mode = "largest",
    sorted: bool = True,
    index_dtype: DTypeLike | None = None,
) -> ValuesIndices:
    """Return ``(values, indices)`` of the k largest or smallest elements along an axis.

    They are the first k of the stable sort in that direction: among ties the lowest indices, and
    NaNs only when nothing else is left.

    Parameters
    ----------
    a : array on the GPU
        Of any layout, and a bool, integer, float or complex dtype.
    k : int
        From 0 to the length of the axis.
    axis : int or None, optional
        None flattens.
    mode : {"largest", "smallest"}, optional
    sorted : bool, optional
        If False, the same elements come in any order, which is faster for a large k.
    index_dtype : dtype, optional
        A signed integer dtype that holds the length of the axis; int64 by default.

    Examples
    --------
    >>> [x.tolist() for x in cupyprims.top_k(cupy.asarray([5, 8, 5, 5]), 2)]
    [[8, 5], [1, 0]]
    """
    descending, keys, k = is_largest(mode), Keys(a, "a", axis), as_integer(k, "k")
    length = keys.shape[keys.axis]
    if not 0 <= k <= length:
        raise ValueError(f"k must lie from 0 to the length of the axis, {length}, not {k}")
    shape, index = (
        with_extent(keys.shape, keys.axis, k),
        index_dtype_for(index_dtype, length, "index_dtype"),
    )
    top = values, indices = allocate(shape, keys.dtype), allocate(shape, index)
    if 0 in shape:
        return ValuesIndices(*top)

    sorts, selection = _prepare(keys, Goal.TOP, descending, bool(sorted), k, index.itemsize)
    if sorts is None:
        return _top_by_sorting(keys, ValuesIndices(*top), descending)
    if sorts:
        by_index, by_value = (
            prepare(plan_sort, keys.device, (x, keys.axis), shape)[1] for x in sorts
        )
        load_together(selection, by_index, by_value)
    selection(keys.array.data.ptr, values.data.ptr, indices.data.ptr, PICK.pack(k - 1, 0, 0))
    if sorts:
        between = allocate(shape, keys.dtype), allocate(shape, index)
        addresses = [x.data.ptr for x in (indices, values, *between[::-1])]
        by_index(*addresses)
        by_value(*addresses[::-1])
    return ValuesIndices(*top)


@capturable
def partition(a: ArrayLike, kth: Any, axis: int | None = -1, *, descending: bool = False) -> Array:
    """Return a copy with each ``kth`` where a sort would put it, and the rest on its sides.

    NaNs go last in either direction. The order within a side may differ from call to call.

    Parameters
    ----------
    a : array on the GPU
        Of any layout, and a bool, integer, float or complex dtype.
    kth : int or sequence of ints
        Positions along the axis. Negative ones count from its end.
    axis : int or None, optional
        None flattens.
    descending : bool, optional
        Put the greatest first.

    Examples
    --------
    >>> cupyprims.partition(cupy.asarray([30, 10, 20]), 1).tolist()
    [10, 20, 30]
    """
    return _partitioned(Keys(a, "a", axis), Goal.PARTITION, kth, descending)


@capturable
def argpartition(
    a: ArrayLike,
    kth: Any,
    axis: int | None = -1,
    *,
    descending: bool = False,
    index_dtype: DTypeLike | None = None,
) -> Array:
    """Return the indices that partition the array along an axis.

    The arguments are those of `partition`, and the ``index_dtype`` of `top_k`.

    Examples
    --------
    >>> cupyprims.argpartition(cupy.asarray([30, 10, 20]), 1).tolist()
    [1, 2, 0]
    """
    a, _ = arrays.take_in(a, "a")
    keys = Keys(a if a.ndim else a.reshape(1), "a", axis)  # NumPy takes a scalar here
    return _partitioned(keys, Goal.ARGPARTITION, kth, descending, index_dtype)


def is_largest(mode: Mode) -> bool:
    check_choice(mode, _MODES, "mode")
    return mode == "largest"


def _prepare(
    keys: Keys, goal: Goal, descending: bool, wants_order: bool, k: int, index_size: int
) -> tuple[Any, Launcher]:
    array = keys.array = keys.readable(keys.array)
    request = (goal, keys.format, keys.format, descending, wants_order, index_size), keys.axis
    strides = None if array._c_contiguous else array.strides
    return prepare(plan_selection, keys.device, request, keys.shape, strides, k)


def _partitioned(
    keys: Keys, goal: Goal, kth: Any, descending: bool, index_dtype: DTypeLike | None = None
) -> Array:
    ranks, length = _listed(kth), keys.shape[keys.axis]
    for rank in ranks if keys.array.size else ():  # NumPy takes any for an empty array
        if not -length <= rank < length:
            raise ValueError(
                f"kth must lie from {-length} to {length - 1} on this axis, not {rank}"
            )
    wants_values = goal is Goal.PARTITION
    index = index_dtype_for(index_dtype, length, "index_dtype")
    result = allocate(keys.shape, keys.dtype if wants_values else index)
    # Several ranks are left to the sort.
    if result.size and len(distinct := {rank % length for rank in ranks}) == 1:
        sorts, selection = _prepare(keys, goal, bool(descending), False, 0, index.itemsize)
        if sorts is not None:
            addresses = (result.data.ptr, 0) if wants_values else (0, result.data.ptr)
            selection(keys.array.data.ptr, *addresses, PICK.pack(distinct.pop(), 0, 0))
            return result
    values, indices = (result, None) if wants_values else (None, result)
    sort_into(keys, values, indices, descending, stable=not wants_values)
    return result


def _listed(kth: Any) -> list[int]:
    if type(kth) is int:
        return [kth]
    ranks = arrays.on_host(kth, "kth")
    if ranks.dtype.kind not in "iu":
        raise TypeError(f"kth must be an integer or a sequence of integers, not {brief(kth)}")
    if ranks.ndim > 1:
        raise ValueError(f"kth must have at most one dimension, not {ranks.ndim}; flatten it")
    return list(ranks.reshape(-1).tolist())


def _top_by_sorting(keys: Keys, top: ValuesIndices, descending: bool) -> ValuesIndices:
    if top.values.shape == keys.shape:
        sort_into(keys, top.values, top.indices, descending)
        return top
    everything = tuple(allocate(keys.shape, x.dtype) for x in top)
    sort_into(keys, everything[0], everything[1], descending)
    for part, whole in zip(top, everything, strict=True):
        arrays.copy_bits(part, arrays.view_of(whole, part.shape, whole.dtype, whole.strides))
    return top
