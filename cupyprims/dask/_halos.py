"""Filters each chunk with its halo: the elements of other chunks that its windows reach.

Joining a whole chunk to its halo would take as long as a small filter does. So a large chunk is
filtered as it is, and only its rims are then filtered again with their halos.
"""

import bisect
import functools
import itertools
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple, TypeAlias

import numpy

from cupyprims._border.borders import Border
from cupyprims._core import arrays
from cupyprims._core.arrays import Array
from cupyprims._filter.problem import Span
from cupyprims.dask._graph import Call, ChunkIndex, Graph, shape_of

# If the rims would read more than this share of a chunk, it is filtered once, with its whole halo.
MOST_RIM_SHARE = 0.25

Box: TypeAlias = tuple[slice, ...]
_ALL = slice(None)


class _Stretch(NamedTuple):
    """Along one axis, the inputs that some outputs of a chunk need."""

    outputs: slice  # in the chunk
    in_region: slice  # where those lie in the region
    length: int | None  # of the region; None if it is the chunk's
    pieces: list[tuple[int, slice, slice]]  # a chunk's number, a part of it, and that in the region


Region: TypeAlias = tuple[_Stretch, ...]


class _Along(NamedTuple):
    """A chunk's stretches along one axis."""

    whole: _Stretch
    rims: list[_Stretch]
    rest: _Stretch  # between the rims
    rim_share: float  # how much of the chunk two rims read


def _along(sizes: tuple[int, ...], span: Span) -> Iterator[_Along]:
    # The same on both sides, since a reflection turns one into the other.
    reach = max(span.before, span.size - 1 - span.before) if is_cut(sizes) else 0
    starts, wraps = list(itertools.accumulate(sizes, initial=0)), span.border is Border.WRAP
    for number, (start, size) in enumerate(zip(starts, sizes, strict=False)):
        if not (reach and size):
            whole = _Stretch(_ALL, _ALL, None, [(number, _ALL, _ALL)])
            yield _Along(whole, [], whole, 0)
            continue
        # There is no rim where the array ends, as the chunk's own border is right there.
        low = reach * (wraps or start > 0)
        high = size - reach * (wraps or start + size < starts[-1])
        stretch = functools.partial(_stretch, starts, reach, wraps, start)
        # Each of the two rims reads three times its width.
        whole, share = stretch(0, size), 6 * reach / size
        if share > MOST_RIM_SHARE:
            yield _Along(whole, [], whole, share)
        else:
            rims = [stretch(*ends) for ends in ((0, low), (high, size)) if ends[0] < ends[1]]
            yield _Along(whole, rims, stretch(low, high), share)


def _stretch(
    starts: list[int], reach: int, wraps: bool, chunk_start: int, start: int, stop: int
) -> _Stretch:
    """A region stops where the array does, so that the filter's border is the array's."""
    first, length = chunk_start + start, starts[-1]
    low, high = first - reach, chunk_start + stop + reach
    if not wraps:
        low, high = max(low, 0), min(high, length)
    elif high - low >= length:
        low, high = 0, length

    pieces, at = [], low
    while at < high:
        source = bisect.bisect_right(starts, at % length) - 1
        skipped = at % length - starts[source]
        count = min(starts[source + 1] - at % length, high - at)
        pieces.append((source, slice(skipped, skipped + count), slice(at - low, at - low + count)))
        at += count
    return _Stretch(
        slice(start, stop), slice(first - low, first - low + stop - start), high - low, pieces
    )


def is_cut(sizes: tuple[int, ...]) -> bool:
    return sum(map(bool, sizes)) > 1


def filtered_chunks(
    graph: Graph, spans: tuple[Span, ...], function: Callable[[Array], Array]
) -> list[Call]:
    """Returns a call for each chunk, in C order. ``function`` filters an array by those spans."""
    indices = numpy.ndindex(*graph.source.numblocks)
    alongs = itertools.product(*map(_along, graph.source.chunks, spans))
    given: dict[ChunkIndex, list[Box]] = {}  # the parts of each chunk that others need
    plans = []
    for index, along in zip(indices, alongs, strict=True):
        by_rims, regions = _regions(along) if 0 not in shape_of(graph.source, index) else (True, [])
        sources = {index: None}
        for source, part, _ in itertools.chain(*map(_pieces, regions)):
            sources[source] = None
            if source != index and part not in (parts := given.setdefault(source, [])):
                parts.append(part)
        plans.append((by_rims, regions, list(sources)))

    # Chunks that are in this process anyway are read in place, which halves the number of tasks.
    halos = {i: graph.chunk(i) for i in given}
    if not graph.holds_chunks:
        halos = {i: graph.add(f"{graph.name}-halo", _cut, x, given[i]) for i, x in halos.items()}
    return [
        (_filter, function, by_rims, regions, sources, graph.chunk(sources[0]))
        + tuple(halos[i] for i in sources[1:])
        for by_rims, regions, sources in plans
    ]


def _regions(along: tuple[_Along, ...]) -> tuple[bool, list[Region]]:
    """Returns whether the chunk is first filtered as it is, and what is filtered with a halo."""
    region, regions = [x.whole for x in along], []
    if sum(x.rim_share for x in along) > MOST_RIM_SHARE:
        return False, [tuple(region)]
    for axis, (_, rims, rest, _) in enumerate(along):
        regions += [(*region[:axis], rim, *region[axis + 1 :]) for rim in rims]
        region[axis] = rest
    return True, regions


def _pieces(region: Region) -> Iterator[tuple[Any, ...]]:
    """Yields the index of a chunk, a part of it, and where that goes in the region."""
    for along_each in itertools.product(*(stretch.pieces for stretch in region)):
        yield tuple(zip(*along_each, strict=True))


def _cut(chunk: Array, parts: list[Box]) -> tuple[Any, ...]:
    """Returns copies of the parts, and then their list."""
    chunk = arrays.aligned(chunk)
    return *(chunk[part].copy() for part in parts), parts


def _part_of(source: Array | tuple[Any, ...], part: Box) -> Array:
    if isinstance(source, tuple):
        return source[source[-1].index(part)]
    return arrays.aligned(source[part])


def _filter(
    function: Callable[[Array], Array],
    by_rims: bool,
    regions: list[Region],
    indices: list[ChunkIndex],
    *sources: Array | tuple[Any, ...],
) -> Array:
    """Each source is a chunk or what `_cut` gave. The first is the chunk to filter."""
    chunk: Array = sources[0]
    by_index = dict(zip(indices, sources, strict=True))

    def outputs_of(region: Region) -> Array:
        shape = tuple(x.length or n for x, n in zip(region, chunk.shape, strict=True))
        inputs = arrays.allocate(shape, chunk.dtype)
        for source, part, target in _pieces(region):
            inputs[target] = _part_of(by_index[source], part)
        return function(inputs)[tuple(x.in_region for x in region)]

    if not by_rims:
        return outputs_of(*regions).copy()
    result = function(chunk)
    for region in regions:
        result[tuple(x.outputs for x in region)] = outputs_of(region)
    return result
