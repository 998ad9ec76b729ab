"""Filters each chunk with its halo: the elements of other chunks that its windows reach.

Joining a whole chunk to its halo would take as long as a small filter does. So a large chunk is
filtered as it is, and only its rims are then filtered again with their halos.
"""

import bisect
import itertools
from collections.abc import Callable
from typing import NamedTuple, TypeAlias

import numpy
from dask.task_spec import TaskRef

from cupyprims._border.borders import Border
from cupyprims._core import arrays
from cupyprims._core.arrays import Array
from cupyprims._filter.problem import Span
from cupyprims.dask._graph import ChunkIndex, Fields, Graph

# If the rims would read more than this share of a chunk, it is filtered once, with its whole halo.
MOST_RIM_SHARE = 0.25

Box: TypeAlias = tuple[slice, ...]
_ALL = slice(None)


class _Stretch(NamedTuple):
    """Along one axis, the inputs that some outputs of a chunk need. Together they are a region."""

    outputs: slice  # in the chunk
    in_region: slice  # where those lie in the region
    length: int | None  # of the region; None if it is the chunk's
    pieces: list[tuple[int, slice, slice]]  # a chunk's number, a part of it, and that in the region


class _Axis:
    def __init__(self, sizes: tuple[int, ...], span: Span) -> None:
        self.sizes, self.starts = sizes, list(itertools.accumulate(sizes, initial=0))
        self.wraps = span.border is Border.WRAP
        # The same on both sides, since a reflection turns one into the other.
        self.reach = max(span.before, span.size - 1 - span.before) if is_cut(sizes) else 0

    def whole(self, number: int) -> _Stretch:
        if self.reach:
            return self.stretch(number, 0, self.sizes[number])
        return _Stretch(_ALL, _ALL, None, [(number, _ALL, _ALL)])

    def rims_and_rest(self, number: int) -> tuple[list[_Stretch], _Stretch]:
        """A rim is left out where the array ends, as the chunk's own border is right there."""
        if not self.reach:
            return [], self.whole(number)
        size = self.sizes[number]
        low = self.reach * (self.wraps or self.starts[number] > 0)
        high = size - self.reach * (self.wraps or self.starts[number + 1] < self.starts[-1])
        rims = [self.stretch(number, *x) for x in ((0, low), (high, size)) if x[0] < x[1]]
        return rims, self.stretch(number, low, high)

    def stretch(self, number: int, start: int, stop: int) -> _Stretch:
        """A region stops where the array does, so that the filter's border is the array's."""
        first, length = self.starts[number] + start, self.starts[-1]
        low, high = first - self.reach, first + stop - start + self.reach
        if not self.wraps:
            low, high = max(low, 0), min(high, length)
        elif high - low >= length:
            low, high = 0, length

        pieces, at = [], low
        while at < high:
            source = bisect.bisect_right(self.starts, at % length) - 1
            skipped = at % length - self.starts[source]
            count = min(self.sizes[source] - skipped, high - at)
            pieces.append(
                (source, slice(skipped, skipped + count), slice(at - low, at - low + count))
            )
            at += count
        in_region = slice(first - low, first - low + stop - start)
        return _Stretch(slice(start, stop), in_region, high - low, pieces)


def is_cut(sizes: tuple[int, ...]) -> bool:
    return sum(map(bool, sizes)) > 1


class _Region(NamedTuple):
    outputs: Box
    in_region: Box
    shape: tuple[int | None, ...]
    own: list[tuple[Box, Box]]  # a part of the chunk, and that in the region
    others: list[
        tuple[int, int, Box]
    ]  # which neighbour, which of its fields, and that in the region


def filtered_chunks(
    graph: Graph, spans: tuple[Span, ...], function: Callable[[Array], Array]
) -> list[TaskRef]:
    """Adds a task for each chunk, in C order. ``function`` filters an array by those spans."""
    axes = list(map(_Axis, graph.source.chunks, spans))
    given: dict[ChunkIndex, list[Box]] = {}  # the parts of each chunk that others need
    plans = []
    for index in numpy.ndindex(*graph.source.numblocks):
        by_rims, boxes = _boxes(axes, index)
        neighbours: dict[ChunkIndex, int] = {}
        regions = [_region(box, index, neighbours, given) for box in boxes]
        plans.append((index, by_rims, regions, neighbours))

    halos = {i: graph.add(f"{graph.name}-halo", _parts, graph.chunk(i), given[i]) for i in given}
    return [
        graph.add(
            f"{graph.name}-chunk",
            _filter,
            function,
            by_rims,
            regions,
            graph.chunk(index),
            *(halos[i] for i in neighbours),
        )
        for index, by_rims, regions, neighbours in plans
    ]


def _boxes(axes: list[_Axis], index: ChunkIndex) -> tuple[bool, list[tuple[_Stretch, ...]]]:
    """Returns whether the chunk is first filtered as it is, and the boxes that need a halo."""
    located = list(zip(axes, index, strict=True))
    if any(axis.sizes[i] == 0 for axis, i in located):
        return True, []
    box, boxes = [axis.whole(i) for axis, i in located], []
    if sum(6 * axis.reach / axis.sizes[i] for axis, i in located if axis.reach) > MOST_RIM_SHARE:
        return False, [tuple(box)]
    for number, (axis, i) in enumerate(located):
        rims, box[number] = axis.rims_and_rest(i)
        boxes += [(*box[:number], rim, *box[number + 1 :]) for rim in rims]
    return True, boxes


def _region(
    box: tuple[_Stretch, ...],
    index: ChunkIndex,
    neighbours: dict[ChunkIndex, int],
    given: dict[ChunkIndex, list[Box]],
) -> _Region:
    """Also adds what the region needs to the chunk's ``neighbours``, and to what those give."""
    outputs, in_region, shape, pieces = zip(*box, strict=True)
    region = _Region(outputs, in_region, shape, [], [])
    for along_each in itertools.product(*pieces):
        source, part, target = zip(*along_each, strict=True)
        if source == index:
            region.own.append((part, target))
            continue
        if part not in (parts := given.setdefault(source, [])):
            parts.append(part)
        neighbour = neighbours.setdefault(source, len(neighbours))
        region.others.append((neighbour, parts.index(part), target))
    return region


def _parts(chunk: Array, parts: list[Box]) -> Fields:
    return tuple(arrays.copy_of(chunk[part]) for part in parts)


def _filter(
    function: Callable[[Array], Array],
    by_rims: bool,
    regions: list[_Region],
    chunk: Array,
    *halos: Fields,
) -> Fields:
    def outputs_of(region: _Region) -> Array:
        shape = tuple(x or n for x, n in zip(region.shape, chunk.shape, strict=True))
        inputs = arrays.allocate(shape, chunk.dtype)
        for part, target in region.own:
            arrays.copy_bits(inputs[target], chunk[part])
        for neighbour, field, target in region.others:
            arrays.copy_bits(inputs[target], halos[neighbour][field])
        return function(inputs)[region.in_region]

    if not by_rims:
        return (arrays.copy_of(outputs_of(*regions)),)
    result = function(chunk)
    for region in regions:
        arrays.copy_bits(result[region.outputs], outputs_of(region))
    return (result,)
