"""The public `top_k`."""

import functools
import math
from dataclasses import dataclass

import cupy
import dask.array as da
from numpy.typing import DTypeLike

import cupyprims
from cupyprims import ValuesIndices
from cupyprims._core.arrays import Array
from cupyprims._select.api import Mode
from cupyprims.dask._arguments import check_array, checked_axis, no_rows
from cupyprims.dask._chunking import task_size
from cupyprims.dask._graph import Fields, Graph
from cupyprims.dask._runs import Order
from cupyprims.dask._sort import sorted_arrays
from cupyprims.dask._tree import Numbering, choose, interleaves, reduce_tree


def top_k(
    a: da.Array,
    k: int,
    /,
    *,
    axis: int | None = -1,
    mode: Mode = "largest",
    sorted: bool = True,
    index_dtype: DTypeLike | None = None,
) -> ValuesIndices:
    """Return ``(values, indices)`` of the k largest or smallest elements along an axis.

    Parameters
    ----------
    a : dask.array.Array
        With CuPy chunks of known sizes.
    k, axis, mode, sorted, index_dtype
        As for `cupyprims.top_k`, but the result is sorted either way.

    Examples
    --------
    >>> a = dask.array.from_array(cupy.asarray([5, 5, 8, 5]), chunks=2)
    >>> [x.tolist() for x in dask.compute(*cupyprims.dask.top_k(a, 2))]
    [[8, 5], [2, 0]]
    """
    check_array(a, needs_sizes=True)
    axis = checked_axis(a, axis)
    _, of_no_rows = cupyprims.top_k(no_rows(a, axis), k, mode=mode, index_dtype=index_dtype)
    k, index = of_no_rows.shape[-1], of_no_rows.dtype
    axes = tuple(range(a.ndim)) if axis is None else (axis,)
    chunks = ((k,),) if axis is None else (*a.chunks[:axis], (k,), *a.chunks[axis + 1 :])

    if math.prod(map(max, chunks)) > task_size(a):  # too many for the root of a tree
        first_k = (*[slice(None)] * (axis or 0), slice(k))
        everything = sorted_arrays(
            a, axis, Order(descending=mode == "largest"), with_indices=True, index_dtype=index
        )
        return ValuesIndices(*(x[first_k] for x in everything))

    graph, search = (
        Graph("top_k", a, k, axis, mode, index),
        _Search(k, axis, mode, interleaves(a.chunks, axes)),
    )
    roots = reduce_tree(graph, axes, k, search.in_chunk, search.combine)
    return ValuesIndices(
        graph.array(roots, 0, chunks, a.dtype), graph.array(roots, 1, chunks, index)
    )


@dataclass(frozen=True)
class _Search:
    """The tasks of a tree. Candidates stay sorted, which keeps ties in the order of indices."""

    k: int
    axis: int | None
    mode: Mode
    interleaved: bool

    def in_chunk(self, chunk: Array, numbering: Numbering) -> Fields:
        values, indices = self._top(chunk, self.axis)
        return values, numbering.in_array(indices)

    def combine(self, *found: Fields) -> Fields:
        axis = self.axis or 0
        values, indices = (cupy.concatenate(field, axis) for field in zip(*found, strict=True))
        select = functools.partial(self._top, axis=axis)
        return choose(select, values, indices, axis, self.interleaved)

    def _top(self, a: Array, axis: int | None) -> ValuesIndices:
        length = a.size if axis is None else a.shape[axis]
        return cupyprims.top_k(a, min(self.k, length), axis=axis, mode=self.mode)
