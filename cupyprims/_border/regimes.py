"""For each kernel in cuda/border: whether it fits a window, and how it tiles the result."""

import math
from typing import Any, NamedTuple

from cupyprims._border import tuning
from cupyprims._border.borders import Border
from cupyprims._border.problem import ARRAY, COORDINATES, VALUES, Problem, Window, WindowAxis
from cupyprims._core import layout
from cupyprims._core.dtypes import integer
from cupyprims._core.layout import Shape
from cupyprims._core.plans import Struct
from cupyprims._core.specs import PACK_BYTES, WORD_BYTES, bits_to_cover, ceil_div
from cupyprims._core.tracing import fixed, greater, lesser


class Tiling(NamedTuple):
    kernel: str
    parameters: dict[str, Any]  # beside the window's and kThreads
    threads: int
    total_threads: int
    job: Struct


def packs(window: Window, problem: Problem) -> Tiling | None:
    """Fits long rows that are contiguous in the array, of elements smaller than a pack."""
    last, size = problem.axes[-1], problem.itemsize
    stride = last.strides[ARRAY]
    if not problem.is_aligned or size == PACK_BYTES or last.span.step != 1 or abs(stride) != size:
        return None
    columns, channels = last, 1
    if last.is_inside and stride > 0 and len(problem.axes) > 1:
        outer = problem.axes[-2]
        if outer.span.step == 1 and outer.strides == (last.length * size, 0):
            columns, channels = outer, last.length
    row_bytes = columns.span.extent * channels * size
    if _mixed_bytes(window.border, columns, channels, size) > tuning.MOST_MIXED_SHARE * row_bytes:
        return None

    # An UnalignedPack of narrow elements loads up to a word more on either side.
    low, high = window.reach
    first_run = ceil_div(low + WORD_BYTES - 1, size)
    runs = greater((high - (PACK_BYTES + WORD_BYTES)) // size + (1 - first_run), 0)
    job = dict(window=_window(problem, problem.extents), first_run=first_run, runs=runs)
    parameters = dict(kHasChannels=columns is not last, kFlipped=stride < 0)
    count = ceil_div(math.prod(problem.extents), PACK_BYTES // size)
    return Tiling("packs", parameters, tuning.PACK_THREADS, count, job)


def _mixed_bytes(border: Border, columns: WindowAxis, channels: int, size: int) -> int:
    """About how much of a row lies in packs that straddle an edge, or the row's end."""
    (_, start, extent, _), length, _ = columns
    outside = extent - greater(lesser(start + extent, length) - greater(start, 0), 0)
    if channels > 1 and border in (Border.REPLICATE, Border.REFLECT, Border.REFLECT101):
        edges = outside  # pixels there do not follow one another in memory
    else:
        edges = 2 if border in (Border.CONSTANT, Border.REPLICATE) else outside // length + 2
    return PACK_BYTES + lesser(outside * channels * size, edges * PACK_BYTES)


def elements(problem: Problem) -> Tiling:
    """Fits every window without lookups."""
    extents, threads = problem.extents, tuning.STRAND_THREADS
    if (size := math.prod(extents)) < tuning.LEAST_STRANDED_SIZE:
        job = dict(strands=_window(problem, extents), extent=extents[0], spacing=1, result_step=0)
        return Tiling("elements", dict(kStrands=1, kItems=1, kAlong=0), threads, size, job)
    strands, items = max(WORD_BYTES // problem.itemsize, 1), tuning.STRAND_ITEMS[problem.itemsize]
    axes, steps = range(len(extents)), layout.c_strides(extents, 1)
    run = tuning.ADJACENT_BLOCKS * threads * strands
    spacings = [1 << bits_to_cover(ceil_div(run, step)) for step in steps]

    def keeps_words_aligned(axis: int) -> bool:
        return axis == 0 or layout.is_multiple(strands, extents[axis] * steps[axis])

    def merit(axis: int) -> float:
        lengths = extents[axis] / (items * spacings[axis])
        return lesser(lengths, 1.0 * tuning.ENOUGH_STRAND_LENGTHS) * (1 + keeps_words_aligned(axis))

    # A transposed array is read along its own rows. Otherwise the innermost of the best axes keeps
    # a block's elements closest together.
    strides = [abs(axis.strides[ARRAY]) for axis in problem.axes]
    along = min(reversed(axes), key=lambda axis: strides[axis] or math.inf)
    if 0 < strides[along] < strides[-1] and extents[along] > 1:
        items = fixed(lesser(items, extents[along]))
    else:
        along = max(reversed(axes), key=merit)

    # No more strands interleave than the axis needs, so there are never more than elements.
    extent, step = extents[along], steps[along]
    widest = 1 << bits_to_cover(ceil_div(extent, items)) if items > 1 else 1
    whole_words = strands // layout.alignment(
        strands, step
    )  # the least spacing that steps by those
    if whole_words > widest or not keeps_words_aligned(along):
        strands = whole_words = 1
    spacing = greater(lesser(spacings[along], widest), whole_words)
    counts = layout.with_extent(extents, along, ceil_div(extent, items * spacing) * spacing)
    job = dict(
        strands=_window(problem, counts), extent=extent, spacing=spacing, result_step=spacing * step
    )
    parameters = dict(kStrands=strands, kItems=items, kAlong=along)
    return Tiling("elements", parameters, threads, math.prod(counts) // strands, job)


def gather(window: Window, problem: Problem) -> Tiling:
    dtype, items = window.coordinate_dtype, tuning.GATHER_ITEMS
    lookups = [
        dict(
            length=window.shape[lookup.axis],
            stride=window.strides[lookup.axis] // problem.unit,
            strides=[axis.strides[map_] // dtype.itemsize for axis in problem.axes],
        )
        for map_, lookup in enumerate(window.lookups, COORDINATES)
    ]
    job = dict(window=_window(problem, problem.extents), lookups=lookups)
    parameters = dict(Coordinate=integer(dtype), kItems=items, kLookups=len(lookups))
    count = ceil_div(math.prod(problem.extents), items)
    return Tiling("gather", parameters, tuning.GATHER_THREADS, count, job)


def _window(problem: Problem, extents: Shape) -> Struct:
    unit, (offset, value_offset) = problem.unit, problem.offsets
    first_extent = dict(layout.divisor(1), value=extents[0])  # nothing is divided by it
    axes = [
        dict(
            extent=layout.divisor(extents[i], problem.index_bits) if i else first_extent,
            start=span.start,
            step=span.step,
            length=length,
            stride=strides[ARRAY] // unit,
            left_side=2 * (span.axis or 0),
            value_stride=strides[VALUES] // unit,
        )
        for i, (span, length, strides) in enumerate(problem.axes)
    ]
    offsets = dict(first_offset=offset // unit, first_value_offset=value_offset // unit)
    return dict(size=math.prod(extents), **offsets, axes=axes)
