"""The public functions that select elements: `top_k` and the partitions."""

from typing import Any, Literal, TypeAlias, get_args

from cupyprims._core import arrays
from cupyprims._core.arrays import Array, ArrayLike
from cupyprims._core.axes import as_integer
from cupyprims._core.dtypes import INT64
from cupyprims._core.graphs import capturable
from cupyprims._core.messages import brief
from cupyprims._results import ValuesIndices
from cupyprims._select.problem import Goal, Pick, with_extent
from cupyprims._select.run import Prepared, prepare
from cupyprims._sort.api import sort_by_key
from cupyprims._sort.run import Sorting

Mode: TypeAlias = Literal["largest", "smallest"]
_MODES = get_args(Mode)


@capturable
def top_k(
    a: ArrayLike, k: int, /, *, axis: int | None = -1, mode: Mode = "largest", sorted: bool = True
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

    Examples
    --------
    >>> [x.tolist() for x in cupyprims.top_k(cupy.asarray([5, 8, 5, 5]), 2)]
    [[8, 5], [1, 0]]
    """
    if not isinstance(mode, str) or mode not in _MODES:
        raise ValueError(f"mode must be one of {_MODES}, not {brief(mode)}")
    sorting = Sorting(a, "a", axis, descending=mode == "largest")
    k = _checked_k(k, sorting.shape[sorting.axis])
    shape, dtype = with_extent(sorting.shape, sorting.axis, k), sorting.keys.dtype
    top = ValuesIndices(arrays.allocate(shape, dtype), arrays.allocate(shape, INT64))
    if 0 in shape:
        return top

    selection = _prepared(sorting, Goal.TOP, k - 1, bool(sorted))
    if selection is None:
        return _top_by_sorting(sorting, top)
    selection.run(sorting.keys, *top)
    return _put_in_order(top, sorting) if selection.leaves_unordered else top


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
    sorting = Sorting(a, "a", axis, descending)
    selection = _prepared_partition(sorting, Goal.PARTITION, kth)
    result = sorting.empty(sorting.keys.dtype)
    if selection:
        selection.run(sorting.keys, result)
    else:
        sorting.run(result, stable=False)
    return result


@capturable
def argpartition(
    a: ArrayLike, kth: Any, axis: int | None = -1, *, descending: bool = False
) -> Array:
    """Return the indices that partition the array along an axis.

    The arguments are those of `partition`.

    Examples
    --------
    >>> cupyprims.argpartition(cupy.asarray([30, 10, 20]), 1).tolist()
    [1, 2, 0]
    """
    a, _ = arrays.take_in(a, "a")
    sorting = Sorting(a if a.ndim else a.reshape(1), "a", axis, descending)  # as for `argsort`
    selection = _prepared_partition(sorting, Goal.ARGPARTITION, kth)
    indices = sorting.empty(INT64)
    if selection:
        selection.run(sorting.keys, None, indices)
    else:
        sorting.run(None, indices)
    return indices


def _prepared(sorting: Sorting, goal: Goal, rank: int, wants_order: bool) -> Prepared | None:
    keys = sorting.keys = sorting.readable(sorting.keys)
    return prepare(
        sorting.device,
        sorting.shape,
        None if keys._c_contiguous else keys.strides,
        sorting.axis,
        goal,
        sorting.format,
        sorting.format,
        (Pick(rank),),
        sorting.descending,
        wants_order,
    )


def _prepared_partition(sorting: Sorting, goal: Goal, kth: Any) -> Prepared | None:
    """Several ranks are left to the sort."""
    ranks, length = _listed(kth), sorting.shape[sorting.axis]
    if 0 in sorting.shape:  # NumPy then takes any
        return None
    for rank in ranks:
        if not -length <= rank < length:
            raise ValueError(
                f"kth must lie from {-length} to {length - 1} on this axis, not {rank}"
            )
    distinct = {rank % length for rank in ranks}
    return _prepared(sorting, goal, distinct.pop(), False) if len(distinct) == 1 else None


def _listed(kth: Any) -> list[int]:
    if type(kth) is int:
        return [kth]
    ranks = arrays.on_host(kth, "kth")
    if ranks.dtype.kind not in "iu":
        raise TypeError(f"kth must be an integer or a sequence of integers, not {brief(kth)}")
    if ranks.ndim > 1:
        raise ValueError(f"kth must have at most one dimension, not {ranks.ndim}; flatten it")
    return list(ranks.reshape(-1).tolist())


def _checked_k(k: int, length: int) -> int:
    k = as_integer(k, "k")
    if not 0 <= k <= length:
        raise ValueError(f"k must lie from 0 to the length of the axis, {length}, not {k}")
    return k


def _top_by_sorting(sorting: Sorting, top: ValuesIndices) -> ValuesIndices:
    if top.values.shape == sorting.shape:
        sorting.run(*top)
        return top
    everything = sorting.empty(sorting.keys.dtype), sorting.empty(INT64)
    sorting.run(*everything)
    for part, whole in zip(top, everything, strict=True):
        arrays.copy_bits(part, arrays.view_of(whole, part.shape, whole.dtype, whole.strides))
    return top


def _put_in_order(top: ValuesIndices, sorting: Sorting) -> ValuesIndices:
    """By index first, so that the stable sort by value breaks ties as it should."""
    axis, index_bits = sorting.axis, sorting.shape[sorting.axis].bit_length()
    indices, values = sort_by_key(top.indices, top.values, axis, end_bit=index_bits)
    return ValuesIndices(*sort_by_key(values, indices, axis, descending=sorting.descending))
