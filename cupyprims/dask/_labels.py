"""The public functions for the extremes of labelled regions."""

import functools
import math
from dataclasses import dataclass
from typing import Any

import cupy
import dask.array as da
import numpy

import cupyprims
from cupyprims._core import arrays, dtypes, runtime, uploads
from cupyprims._core.arrays import Array
from cupyprims._core.dtypes import BOOL, INT64
from cupyprims._core.layout import Shape
from cupyprims._label.run import Regions, common_shape
from cupyprims.dask import _extremes
from cupyprims.dask._arguments import check_array
from cupyprims.dask._chunking import rechunked
from cupyprims.dask._graph import ChunkIndex, Chunks, Fields, Graph, are_known
from cupyprims.dask._tree import Numbering, choose, combined, fan_in, leaves

_NOWHERE = numpy.iinfo(INT64).max
_NOT_CUT_ALIKE = (
    "input and labels have unknown chunk sizes, and are not cut alike; "
    "find the sizes with compute_chunk_sizes()"
)


def minimum(input: da.Array, labels: da.Array | None = None, index: Any = None) -> da.Array:
    """Return the minimum of each region: NaN if it has one, and 0 if its label is absent.

    Parameters
    ----------
    input, labels : dask.array.Array
        With CuPy chunks, and otherwise as for `cupyprims.ndimage.minimum`. The labels are cut as
        the input is. If the chunks' sizes are unknown, they must be cut so already.
    index : int, or array or sequence of ints, optional
        As for `cupyprims.ndimage.minimum`. It may also be a Dask array of one chunk, as from
        `cupyprims.dask.unique`.

    Returns
    -------
    dask.array.Array
        One chunk, of the index's shape.

    Examples
    --------
    >>> image = dask.array.from_array(cupy.asarray([[4, 1], [9, 2]]), chunks=1)
    >>> labels = dask.array.from_array(cupy.asarray([[1, 1], [7, 7]]), chunks=1)
    >>> cupyprims.dask.ndimage.minimum(image, labels, [7, 1, 3]).compute().tolist()
    [2, 1, 0]
    """
    return _find("minimum", input, labels, index, _Search(True, False, False))[0]


def maximum(input: da.Array, labels: da.Array | None = None, index: Any = None) -> da.Array:
    """Return the maximum of each region. The arguments are those of `minimum`."""
    return _find("maximum", input, labels, index, _Search(False, True, False))[0]


def minimum_position(
    input: da.Array, labels: da.Array | None = None, index: Any = None
) -> da.Array:
    """Return where each region's first minimum or first NaN is, or zeros if its label is absent.

    The arguments are those of `minimum`, and the chunks' sizes must be known.

    Returns
    -------
    dask.array.Array
        int64, of the index's shape with one more axis for the coordinates.

    Examples
    --------
    >>> image = dask.array.from_array(cupy.asarray([[4, 1], [9, 2]]), chunks=1)
    >>> labels = dask.array.from_array(cupy.asarray([[1, 1], [7, 7]]), chunks=1)
    >>> cupyprims.dask.ndimage.minimum_position(image, labels, [7, 1]).compute().tolist()
    [[1, 1], [0, 1]]
    """
    return _find("minimum_position", input, labels, index, _Search(True, False, True))[1]


def maximum_position(
    input: da.Array, labels: da.Array | None = None, index: Any = None
) -> da.Array:
    """Return where each region's first maximum or first NaN is, as `minimum_position` does."""
    return _find("maximum_position", input, labels, index, _Search(False, True, True))[1]


def extrema(
    input: da.Array, labels: da.Array | None = None, index: Any = None
) -> tuple[da.Array, da.Array, da.Array, da.Array]:
    """Return `minimum`, `maximum`, `minimum_position` and `maximum_position` together."""
    least, greatest, at_least, at_greatest = _find(
        "extrema", input, labels, index, _Search(True, True, True)
    )
    return least, greatest, at_least, at_greatest


@dataclass(frozen=True)
class _Search:
    """The tasks of a tree. Their fields are whether each label is present, each side's values, and
    any positions of those. An absent label has a value and a position that lose to any other.
    """

    finds_min: bool
    finds_max: bool
    finds_positions: bool

    @property
    def sides(self) -> list[str]:
        return ["min"] * self.finds_min + ["max"] * self.finds_max

    def in_chunk(self, chunk: Array, labels: Array, index: Any, numbering: Numbering) -> Fields:
        if not are_known(numbering.extents) and chunk.shape != labels.shape:
            raise ValueError(_NOT_CUT_ALIKE)  # they might broadcast, and pair the wrong elements
        regions = Regions(chunk, labels, index, runtime.current_device())
        is_present = arrays.allocate(regions.result_shape, BOOL)
        values, positions = regions.extremes(
            self.finds_min, self.finds_max, self.finds_positions, is_present
        )
        least, greatest = dtypes.least_and_greatest(chunk.dtype)
        losers = [greatest] * self.finds_min + [least] * self.finds_max
        fields = [_filled(x, is_present, loser) for x, loser in zip(values, losers, strict=True)]
        if positions is not None:
            moved = numbering.in_array(positions) if regions.size else positions
            fields += [_filled(moved[i], is_present, _NOWHERE) for i in range(len(values))]
        return is_present, *fields

    def combine(self, *found: Fields) -> Fields:
        is_present, *fields = (cupy.stack(field) for field in zip(*found, strict=True))
        for i, side in enumerate(self.sides):
            if self.finds_positions:
                select = getattr(cupyprims, f"{side}_with_indices")
                select, j = functools.partial(select, axis=0, keepdims=True), i + len(self.sides)
                fields[i], fields[j] = choose(select, fields[i], fields[j], 0, interleaved=True)
            else:
                fields[i] = getattr(cupyprims, side)(fields[i], 0, keepdims=True)
        return cupyprims.max(is_present, 0), *(x[0] for x in fields)

    def finish(self, shape: Shape, found: Fields) -> Fields:
        fields, sides = [_filled(x, found[0], 0) for x in found[1:]], len(self.sides)
        return *fields[:sides], *(_coordinates(x, shape) for x in fields[sides:])


def _filled(a: Array, is_present: Array, fill: Any) -> Array:
    """Chooses among bits, which keeps subnormals and NaNs as they are."""
    bits = numpy.dtype(f"u{a.itemsize}")
    kept = a.reshape(is_present.shape).view(bits)
    return cupy.where(is_present, kept, numpy.array(fill, a.dtype).view(bits)[()]).view(a.dtype)


def _coordinates(positions: Array, shape: Shape) -> Array:
    extents = numpy.maximum(numpy.array(shape, INT64), 1)
    strides = extents[::-1].cumprod()[::-1] // extents
    return positions[..., None] // uploads.upload(strides) % uploads.upload(extents)


def _find(
    name: str, input: da.Array, labels: da.Array | None, index: Any, search: _Search
) -> list[da.Array]:
    check_array(input, "input", needs_sizes=search.finds_positions)
    dtypes.real_format_of(input.dtype, "input")
    if labels is None:
        return _of_whole(input, search)
    check_array(labels, "labels", needs_sizes=search.finds_positions)
    uploads.check_integers(labels.dtype, "labels", "biu")
    index, index_shape = _take_index(index)
    chunks = _common_chunks(input, labels)
    input, labels = _cut(input, chunks), _cut(labels, chunks)

    graph, axes = Graph(name, input, labels, index), tuple(range(len(chunks)))
    if isinstance(index, da.Array):
        index = graph.chunk((0,) * index.ndim, of=index)
    elif isinstance(index, numpy.ndarray):
        index = graph.add(f"{name}-index", uploads.upload, index)
    found = []
    for i, numbering in next(leaves(chunks, axes)).items():
        pair = (graph.chunk(_broadcast_index(x, i), of=x) for x in (input, labels))
        found.append(graph.add(f"{name}-chunk", search.in_chunk, *pair, index, numbering))
    root = combined(graph, found, search.combine, fan_in(chunks, axes, math.prod(index_shape)))
    root = graph.add(f"{name}-finish", search.finish, tuple(map(sum, chunks)), root)

    sides, of_values = len(search.sides), tuple((n,) for n in index_shape)
    results = [(of_values, input.dtype)] * sides
    results += [((*of_values, (len(chunks),)), INT64)] * (sides * search.finds_positions)
    return [graph.array([root], i, *result) for i, result in enumerate(results)]


def _of_whole(input: da.Array, search: _Search) -> list[da.Array]:
    if not search.finds_positions:
        return [_extremes.min(input) if search.finds_min else _extremes.max(input)]
    found = _extremes.minmax_with_indices(input)
    sides = [found[:2]] * search.finds_min + [found[2:]] * search.finds_max
    options = dict(new_axis=0, chunks=((input.ndim,),), meta=cupy.empty(0, INT64))
    return [x for x, _ in sides] + [
        x.map_blocks(_coordinates, input.shape, **options) for _, x in sides
    ]


def _take_index(index: Any) -> tuple[Any, Shape]:
    if index is None or isinstance(index, int | numpy.integer | numpy.bool_):
        return index, ()
    if isinstance(index, range):
        return index, (len(index),)
    if isinstance(index, da.Array):
        uploads.check_integers(index.dtype, "index", "biu")
        if index.npartitions > 1:
            raise ValueError("index must have one chunk; join them with index.rechunk(-1)")
        return index, index.shape
    host = uploads.integers_on_host(index, "index", "biu").copy()
    return host, host.shape


def _common_chunks(input: da.Array, labels: da.Array) -> Chunks:
    """Those of the input, but on the axes along which it is broadcast."""
    if not are_known(input.shape + labels.shape):
        differ = (
            x != y and are_known(x + y) for x, y in zip(input.chunks, labels.chunks, strict=True)
        )
        if input.numblocks != labels.numblocks or any(differ):
            raise ValueError(_NOT_CUT_ALIKE)
        unknown: Any = math.nan
        return tuple((unknown,) * n for n in input.numblocks)
    shape = common_shape(input.shape, labels.shape)
    return tuple(
        (input if -i <= input.ndim and input.shape[i] == shape[i] else labels).chunks[i]
        for i in range(-len(shape), 0)
    )


def _cut(a: da.Array, chunks: Chunks) -> da.Array:
    if not are_known(map(sum, chunks)):
        return a
    own = zip(a.shape, chunks[len(chunks) - a.ndim :], strict=True)
    return rechunked(a, tuple(sizes if sum(sizes) == n else (1,) for n, sizes in own))


def _broadcast_index(a: da.Array, index: ChunkIndex) -> ChunkIndex:
    return [i % n for i, n in zip(index[len(index) - a.ndim :], a.numblocks, strict=True)]
