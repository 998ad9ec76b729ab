"""For each kernel in cuda/border: when it fits a window, and how it tiles the result."""

import math
from typing import NamedTuple

from cupyprims._border.borders import Border, period_of
from cupyprims._border.tuning import Tuning
from cupyprims._border.window import ARRAY, COORDINATES, VALUES, Course, Walk, Window
from cupyprims._core import layout
from cupyprims._core.layout import Shape
from cupyprims._core.specs import PACK_BYTES, WORD_BYTES, bits_to_cover, ceil_div


class Tiling(NamedTuple):
    kernel: str
    constants: dict[str, int]  # its parameters beside the window's and kThreads
    threads: int
    total_threads: int
    job: tuple[int, ...]


def packs(window: Window, walk: Walk, tuning: Tuning) -> Tiling | None:
    """Fits long rows that are contiguous in the array, of elements smaller than a pack."""
    last, size = walk.courses[-1], walk.itemsize
    stride = last.strides[ARRAY]
    if not walk.is_aligned or size == PACK_BYTES or last.span.step != 1 or abs(stride) != size:
        return None
    columns, channels = last, 1
    if last.is_inside and stride > 0 and len(walk.courses) > 1:
        outer = walk.courses[-2]
        if outer.span.step == 1 and outer.strides == (last.length * size, 0):
            columns, channels = outer, last.length
    row_bytes = columns.span.extent * channels * size
    if _mixed_bytes(window.border, columns, channels, size) > tuning.most_mixed_share * row_bytes:
        return None

    # An UnalignedPack of narrow elements loads up to a word more on either side.
    low, high = window.reach
    first_run = ceil_div(low + WORD_BYTES - 1, size)
    last_run = (high - PACK_BYTES - WORD_BYTES) // size
    job = (*_window_words(walk, walk.extents), first_run, max(last_run + 1 - first_run, 0))
    constants: dict[str, int] = {"kHasChannels": columns is not last, "kFlipped": stride < 0}
    count = ceil_div(math.prod(walk.extents) * size, PACK_BYTES)
    return Tiling("packs", constants, tuning.pack_threads, count, job)


def _mixed_bytes(border: Border, columns: Course, channels: int, size: int) -> int:
    """About how much of a row lies in packs that straddle an edge, or the row's end."""
    (_, start, extent, _), length, _ = columns
    outside = extent - max(min(start + extent, length) - max(start, 0), 0)
    if channels > 1 and border in (Border.REPLICATE, Border.REFLECT, Border.REFLECT101):
        edges = outside  # pixels there do not follow one another in memory
    else:
        edges = outside // length + 2 if period_of(border, length) else 2
    return PACK_BYTES + min(outside * channels * size, edges * PACK_BYTES)


def elements(walk: Walk, tuning: Tuning) -> Tiling:
    """Fits every window without lookups."""
    extents, threads = walk.extents, tuning.strand_threads
    if (size := math.prod(extents)) < tuning.least_stranded_size:
        job = (*_window_words(walk, extents), extents[0], 1, 0)
        return Tiling("elements", {"kStrands": 1, "kItems": 1, "kAlong": 0}, threads, size, job)
    strands, items = max(WORD_BYTES // walk.itemsize, 1), tuning.strand_items[walk.itemsize]
    axes, steps = range(len(extents)), layout.c_strides(extents, 1)
    run = tuning.adjacent_blocks * threads * strands
    spacings = [1 << bits_to_cover(ceil_div(run, step)) for step in steps]

    def keeps_words_aligned(axis: int) -> bool:
        return axis == 0 or extents[axis] * steps[axis] % strands == 0

    def merit(axis: int) -> float:
        lengths = min(extents[axis] / (items * spacings[axis]), tuning.enough_strand_lengths)
        return lengths if keeps_words_aligned(axis) else lengths / 2

    # A transposed array is read along its own rows. Otherwise the innermost of the best axes keeps
    # a block's elements closest together.
    strides = [abs(course.strides[ARRAY]) for course in walk.courses]
    along = min(reversed(axes), key=lambda axis: strides[axis] or math.inf)
    if 0 < strides[along] < strides[-1] and extents[along] > 1:
        items = min(items, extents[along])
    else:
        along = max(reversed(axes), key=merit)

    # No more strands interleave than the axis needs, so there are never more than elements.
    extent, step = extents[along], steps[along]
    widest = 1 << bits_to_cover(ceil_div(extent, items)) if items > 1 else 1
    whole_words = strands // math.gcd(strands, step)  # the least spacing that steps by those
    if whole_words > widest or not keeps_words_aligned(along):
        strands = whole_words = 1
    spacing = max(min(spacings[along], widest), whole_words)
    places = (*extents[:along], ceil_div(extent, items * spacing) * spacing, *extents[along + 1 :])
    job = (*_window_words(walk, places), extent, spacing, spacing * step)
    constants = {"kStrands": strands, "kItems": items, "kAlong": along}
    return Tiling("elements", constants, threads, math.prod(places) // strands, job)


def gather(window: Window, walk: Walk, tuning: Tuning) -> Tiling:
    job = _window_words(walk, walk.extents)
    for map_, (axis, _) in enumerate(window.lookups, COORDINATES):
        job += (window.shape[axis], window.strides[axis] // walk.unit)
        job += (c.strides[map_] // window.coordinate_dtype.itemsize for c in walk.courses)
    constants = {"kItems": tuning.gather_items, "kLookups": len(window.lookups)}
    count = ceil_div(math.prod(walk.extents), tuning.gather_items)
    return Tiling("gather", constants, tuning.gather_threads, count, tuple(job))


def _window_words(walk: Walk, extents: Shape) -> list[int]:
    """``Window`` in cuda/border/window.cuh."""
    unit = walk.unit
    words = [math.prod(extents), walk.origins[ARRAY] // unit, walk.origins[VALUES] // unit]
    for extent, ((axis, start, _, step), length, strides) in zip(
        extents, walk.courses, strict=True
    ):
        words += layout.divisor_words(extent, walk.index_bits)
        words += (start, step, length, strides[ARRAY] // unit, 2 * (axis or 0))
        words.append(strides[VALUES] // unit)
    return words
