"""The public functions for sorting."""

import itertools
import math

import cupy
import dask.array as da
import numpy
from dask.task_spec import TaskRef
from numpy.typing import DTypeLike

import cupyprims
from cupyprims._core.arrays import Array
from cupyprims._core.dtypes import INT64, DType
from cupyprims._sort.api import Kind, is_stable
from cupyprims.dask._arguments import check_array, check_sizes, checked_axis, no_rows
from cupyprims.dask._chunking import for_flattening, for_rows, rechunked
from cupyprims.dask._graph import Chunks, Fields, Graph, are_known
from cupyprims.dask._merge import Run, merge_runs, merge_unknown_runs, needs_dealing
from cupyprims.dask._runs import Order, consecutive, sort_chunk, sort_run


def sort(
    a: da.Array,
    axis: int | None = -1,
    kind: Kind | None = None,
    *,
    stable: bool | None = None,
    descending: bool = False,
    begin_bit: int = 0,
    end_bit: int | None = None,
) -> da.Array:
    """Return the elements in order, bit for bit, with NaNs last in either direction.

    Parameters
    ----------
    a : dask.array.Array
        With CuPy chunks. Their sizes may be unknown, if it has one dimension or the axis one chunk.
    axis, kind, stable, descending, begin_bit, end_bit
        As for `cupyprims.sort`.

    Returns
    -------
    dask.array.Array
        With the chunks of `a`, if that has one dimension.

    Examples
    --------
    >>> a = dask.array.from_array(cupy.asarray([3, 1, 3, 2, 3]), chunks=2)
    >>> result = cupyprims.dask.sort(a)
    >>> result.chunks, result.compute().tolist()
    (((2, 2, 1),), [1, 2, 3, 3, 3])
    """
    check_array(a, needs_sizes=False)
    axis, order = checked_axis(a, axis), Order(bool(descending), begin_bit, end_bit)
    cupyprims.sort(no_rows(a, axis), -1, kind, stable=stable, **order._asdict())
    if not are_known(a.shape):
        return _sort_of_unknown_sizes(a, axis, order)
    if a.dtype.kind in "biu":
        ties_show = begin_bit > 0 or end_bit not in (None, 8 * a.itemsize)
    else:
        ties_show = a.dtype.kind == "c" or is_stable(kind, stable)
    return sorted_arrays(a, axis, order, ties_show=ties_show)[0]


def argsort(
    a: da.Array,
    axis: int | None = -1,
    kind: Kind | None = None,
    *,
    stable: bool | None = None,
    descending: bool = False,
    index_dtype: DTypeLike | None = None,
    begin_bit: int = 0,
    end_bit: int | None = None,
) -> da.Array:
    """Return the indices that sort the array along an axis. Always stable.

    The arguments are those of `sort`, and the ``index_dtype`` of `cupyprims.argsort`.

    Examples
    --------
    >>> a = dask.array.from_array(cupy.asarray([5, 7, 5, 7]), chunks=2)
    >>> cupyprims.dask.argsort(a, descending=True).compute().tolist()
    [1, 3, 0, 2]
    """
    check_array(a, needs_sizes=True)
    if not a.ndim:
        a = _flattened(a)  # NumPy's argsort takes a scalar, though its sort does not
    axis, order = checked_axis(a, axis), Order(bool(descending), begin_bit, end_bit)
    indices = cupyprims.argsort(
        no_rows(a, axis), -1, kind, stable=stable, index_dtype=index_dtype, **order._asdict()
    )
    return sorted_arrays(a, axis, order, with_indices=True, index_dtype=indices.dtype)[1]


def sorted_arrays(
    a: da.Array,
    axis: int | None,
    order: Order,
    *,
    with_indices: bool = False,
    index_dtype: DType = INT64,
    ties_show: bool = False,
) -> list[da.Array]:
    """Returns the sorted keys, and then their indices if those are asked for."""
    if axis is None:
        a, axis = _flattened(a), 0
    dtypes = [a.dtype, index_dtype] if with_indices else [a.dtype]
    if not a.size:
        return [_empty(a.chunks, dtype) for dtype in dtypes]

    rows = rechunked(a, for_rows(a, axis))
    spans = consecutive(rows.chunks[axis])
    # Dealing mixes the runs, so only indices can then bring ties back into order.
    with_indices |= ties_show and needs_dealing(len(spans))
    graph = Graph("argsort" if with_indices else "sort", rows, axis, order, dtypes)

    results: dict[tuple[int, ...], TaskRef] = {}
    for index in numpy.ndindex(*rows.numblocks[:axis], 1, *rows.numblocks[axis + 1 :]):
        along = [(*index[:axis], i, *index[axis + 1 :]) for i in range(len(spans))]
        chunks = [graph.chunk(index) for index in along]
        if len(chunks) == 1:
            wanted = index_dtype if with_indices else None
            tasks = [graph.add(f"{graph.name}-chunk", sort_chunk, *chunks, order, axis, wanted)]
        else:
            tasks = _sort_row(graph, chunks, spans, order, with_indices)
        results |= zip(along, tasks, strict=True)
    in_order = [results[index] for index in sorted(results)]
    arrays = [graph.array(in_order, i, rows.chunks, dtype) for i, dtype in enumerate(dtypes)]
    return [rechunked(x, a.chunks) for x in arrays] if a.ndim == 1 else arrays


def _sort_row(
    graph: Graph, chunks: list[TaskRef], spans: list[range], order: Order, with_indices: bool
) -> list[TaskRef]:
    """Each chunk gets the ranks that are its own positions."""
    runs = []
    for chunk, span in zip(chunks, spans, strict=True):
        task = graph.add(f"{graph.name}-chunk", sort_run, chunk, order, with_indices)
        runs.append(Run(task, len(span), span.start))
    return merge_runs(graph, order, runs, spans)


def _sort_of_unknown_sizes(a: da.Array, axis: int | None, order: Order) -> da.Array:
    is_in_chunks = axis is not None and a.numblocks[axis] == 1
    if not is_in_chunks and a.ndim > 1:
        check_sizes(a.shape, "a")
    graph, indices = Graph("sort", a, axis, order), list(numpy.ndindex(*a.numblocks))
    tasks = [
        graph.add("sort-chunk", sort_chunk, graph.chunk(i), order, axis, None) for i in indices
    ]
    if not is_in_chunks:
        tasks = merge_unknown_runs(graph, order, tasks, list(map(graph.shape, indices)))
    return graph.array(tasks, 0, a.chunks, a.dtype)


def _flattened(a: da.Array) -> da.Array:
    """`ravel`, which would choose its own method of rechunking, and let chunks grow."""
    if a.ndim == 1:
        return a
    if not a.size:
        return _empty(((0,),), a.dtype)
    graph = Graph("flatten", rechunked(a, for_flattening(a)))
    indices, shapes = (
        numpy.ndindex(*graph.source.numblocks),
        itertools.product(*graph.source.chunks),
    )
    results = [graph.add("flatten-chunk", _ravel, graph.chunk(index)) for index in indices]
    return graph.array(results, 0, (tuple(map(math.prod, shapes)),), a.dtype)


def _ravel(chunk: Array) -> Fields:
    return (chunk.ravel(),)


def _empty(chunks: Chunks, dtype: DType) -> da.Array:
    return da.from_array(cupy.empty(tuple(map(sum, chunks)), dtype), chunks, name=False)
