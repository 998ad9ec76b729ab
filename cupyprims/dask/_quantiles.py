"""The public functions for medians and quantiles."""

import functools
import math
import secrets
from collections.abc import Callable
from typing import Any

import dask.array as da
from dask.task_spec import TaskRef

import cupyprims
from cupyprims._core import arrays
from cupyprims._core.arrays import Array
from cupyprims._core.axes import Axes, as_axes, reduced_axes
from cupyprims._core.specs import ceil_div
from cupyprims._select.quantiles import take_q
from cupyprims._select.ranks import Method
from cupyprims.dask._arguments import check_array, no_rows
from cupyprims.dask._brackets import NO_QUANTILE, Search
from cupyprims.dask._chunking import rechunked, task_size, with_most_slices
from cupyprims.dask._graph import ChunkIndex, Chunks, Fields, Graph, are_known, shape_of
from cupyprims.dask._tree import leaves, reduced_chunks

# At a shorter stride the samples and the candidates are over a quarter of the array, and with more
# groups of slices there are more tasks than in Dask's rechunking. Whole slices then move instead.
LEAST_STRIDE = 8
MOST_GROUPS = 64
# No input can be built to fool samples that each process draws anew. Results do not depend on them.
_SEED = secrets.randbits(64)


def median(a: da.Array, axis: Axes = None, keepdims: bool = False) -> da.Array:
    """Return the middle element, or the mean of the middle two; NaN if there is one.

    Parameters
    ----------
    a : dask.array.Array
        With CuPy chunks, cut along any axes. Their sizes may be unknown.
    axis, keepdims
        As for `cupyprims.median`.

    Examples
    --------
    >>> a = dask.array.from_array(cupy.asarray([9, 1, 2, 8, 4, 3]), chunks=2)
    >>> float(cupyprims.dask.median(a).compute())
    3.5
    """
    return _statistic("median", a, axis, keepdims)


def nanmedian(a: da.Array, axis: Axes = None, keepdims: bool = False) -> da.Array:
    """Return the `median` of the elements that are not NaN, or NaN if there are none."""
    return _statistic("nanmedian", a, axis, keepdims)


def quantile(
    a: da.Array, q: Any, axis: Axes = None, *, method: Method = "linear", keepdims: bool = False
) -> da.Array:
    """Return the exact value below which a fraction ``q`` of the elements lie; NaN if there is one.

    Parameters
    ----------
    a : dask.array.Array
        As for `median`.
    q, axis, method, keepdims
        As for `cupyprims.quantile`.

    Examples
    --------
    >>> a = dask.array.from_array(cupy.asarray([[9, 1], [2, 8], [4, 3]]), chunks=1)
    >>> cupyprims.dask.quantile(a, [0.25, 1], axis=0).compute().tolist()
    [[3.0, 2.0], [9.0, 8.0]]
    """
    return _statistic("quantile", a, axis, keepdims, q, method)


def percentile(
    a: da.Array, q: Any, axis: Axes = None, *, method: Method = "linear", keepdims: bool = False
) -> da.Array:
    """`quantile`, with ``q`` from 0 to 100."""
    return _statistic("percentile", a, axis, keepdims, q, method)


def nanquantile(
    a: da.Array, q: Any, axis: Axes = None, *, method: Method = "linear", keepdims: bool = False
) -> da.Array:
    """Return the `quantile` of the elements that are not NaN, or NaN if there are none."""
    return _statistic("nanquantile", a, axis, keepdims, q, method)


def nanpercentile(
    a: da.Array, q: Any, axis: Axes = None, *, method: Method = "linear", keepdims: bool = False
) -> da.Array:
    """`nanquantile`, with ``q`` from 0 to 100."""
    return _statistic("nanpercentile", a, axis, keepdims, q, method)


def _statistic(
    name: str, a: da.Array, axis: Axes, keepdims: bool, q: Any = None, method: Method = "linear"
) -> da.Array:
    check_array(a, needs_sizes=False)
    axes, keepdims = reduced_axes(a.shape, as_axes(axis), allow_empty=True), bool(keepdims)
    on_one_gpu, fractions = getattr(cupyprims, name), None
    if not name.endswith("median"):
        q = q if type(q) in (int, float) else arrays.on_host(q, "q").copy()
        on_one_gpu = functools.partial(on_one_gpu, q=q, method=method)
    of_no_rows = on_one_gpu(no_rows(a, axes), axis=-1)
    q_shape, dtype = of_no_rows.shape[:-1], of_no_rows.dtype
    if q is not None:
        fractions = take_q(a.dtype, q, 100 if "percentile" in name else 1, method).fractions()
    search = Search(axes, keepdims, fractions, q_shape, method, name.startswith("nan"), dtype)

    if are_known(a.shape) and a.size and search.picks:
        a = rechunked(a, _chunks_for(a, search))
    graph, roots = Graph(name, a, axes, keepdims, q, method, _SEED), []
    for first, *others in leaves(a.chunks, axes):
        if others and search.picks:
            roots.append(_in_two_reads(graph, search, [first, *others]))
        else:
            chunk = graph.chunk(first)
            roots.append(graph.add(f"{name}-chunk", _in_chunk, chunk, on_one_gpu, search))
    chunks = (*((n,) for n in q_shape), *reduced_chunks(a.chunks, axes, keepdims))
    return graph.array(roots, 0, chunks, dtype)


def _chunks_for(a: da.Array, search: Search) -> Chunks:
    """Limits the slices in a chunk, so that no task collects more than a chunk's worth."""
    indices = next(leaves(a.chunks, search.axes))
    if len(indices) == 1:
        return a.chunks  # type: ignore[no-any-return]
    sizes, room = search.sizes(*(shape_of(a, index) for index in indices)), task_size(a)
    slices = math.prod(max(x) for i, x in enumerate(a.chunks) if i not in search.axes)
    fitting = max(room * 9 // 10 // sizes.load(search.picks), 1)  # its sort takes a tenth more
    has_little_gain = sizes.stride < LEAST_STRIDE or ceil_div(slices, fitting) > MOST_GROUPS
    if has_little_gain and sizes.length <= room:
        whole = tuple((sum(x),) if i in search.axes else x for i, x in enumerate(a.chunks))
        return with_most_slices(whole, search.axes, room // sizes.length)
    return a.chunks if slices <= fitting else with_most_slices(a.chunks, search.axes, fitting)


def _in_chunk(chunk: Array, on_one_gpu: Callable[..., Array], search: Search) -> Fields:
    result = on_one_gpu(chunk, axis=search.axes, keepdims=search.keepdims)
    if result.dtype != search.dtype:  # a chunk of unknown size proved empty, and gave float NaNs
        raise ValueError(NO_QUANTILE)
    return (result,)


def _in_two_reads(graph: Graph, search: Search, indices: list[ChunkIndex]) -> TaskRef:
    name, chunks = graph.name, [graph.chunk(index) for index in indices]
    sizes = graph.evaluate(f"{name}-plan", search.sizes, *map(graph.shape, indices))
    samples = [
        graph.add(f"{name}-sample", search.sample, chunk, sizes, (_SEED, number))
        for number, chunk in enumerate(chunks)
    ]
    brackets = graph.add(f"{name}-bracket", search.brackets, sizes, *samples)
    sieved = [graph.add(f"{name}-sieve", search.sieve, x, sizes, brackets) for x in chunks]
    return graph.add(f"{name}-finish", search.finish, sizes, brackets, *sieved)
