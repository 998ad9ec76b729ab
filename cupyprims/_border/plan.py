"""Turns a window into one launch."""

import functools
import math
from collections.abc import Iterator
from typing import NamedTuple

from cupyprims._border import tuning as tuned
from cupyprims._border.borders import Border
from cupyprims._border.tuning import Tuning
from cupyprims._border.window import (
    ARRAY,
    COORDINATES,
    PACK_BYTES,
    VALUES,
    Lookup,
    Placement,
    Span,
    Walk,
    Window,
    walk_of,
)
from cupyprims._core import layout
from cupyprims._core.dtypes import DType, integer, unsigned
from cupyprims._core.layout import Axis, Shape
from cupyprims._core.specs import DeviceFacts, KernelSpec, Launch, ceil_div, parameters

_WORD = 4  # an UnalignedPack of narrower elements loads up to this much more on either side


class Plan(NamedTuple):
    launch: Launch
    job: tuple[int, ...]  # the kernel's third argument


class _Row(NamedTuple):
    """How the result's rows lie in the array, if they are contiguous there."""

    length: int
    has_channels: bool
    is_flipped: bool


def plan_window(window: Window, tuning: Tuning) -> Plan:
    walk = walk_of(window)
    size = math.prod(course.span.extent for course in walk.courses)
    unit = walk.itemsize if walk.is_aligned else 1
    low, high = layout.reach(layout.axes_of(window.shape, window.array.strides), window.itemsize)
    largest = max(size, (high - low) // unit, *_magnitudes(window, walk, unit))
    if largest >= (1 << 63) - (1 << 16):
        raise IndexError("the slice's steps span more than 2**63 coordinates; take it in parts")
    index_bits = 32 if largest < tuning.narrow_limit else 64

    job = _window_words(walk, size, unit, index_bits)
    has_constants = window.border is Border.CONSTANT and not window.values
    constants = has_constants * (2 * len(window.shape) if window.has_sides else 1)
    kernel = functools.partial(
        _kernel, window.border, walk.itemsize, walk.is_aligned, index_bits, len(walk.courses), constants
    )
    row = _contiguous_row(walk)
    threads, items = tuning.element_threads, tuning.elements
    if window.lookups:
        job += _lookup_words(window, walk, unit)
        coordinate, lookups = integer(window.coordinate_dtype), len(window.lookups)
        spec = kernel("gather", coordinate, kLookups=lookups, kThreads=threads, kItems=items)
    elif row and walk.itemsize <= tuning.most_packed_size and row.length * walk.itemsize >= tuning.least_row_bytes:
        first_run, last_run = ceil_div(low + _WORD - 1, unit), (high - PACK_BYTES - _WORD) // unit
        job += (first_run, max(last_run + 1 - first_run, 0))
        threads, items = tuning.pack_threads, tuning.packs * PACK_BYTES // walk.itemsize
        spec = kernel(
            "packs",
            kHasChannels=row.has_channels,
            kFlipped=row.is_flipped,
            kThreads=threads,
            kPacks=tuning.packs,
            kBatch=tuning.batch,
        )
    else:
        spec = kernel("elements", kThreads=threads, kItems=items)
    return Plan(Launch(spec, ceil_div(size, threads * items), threads), job)


def _magnitudes(window: Window, walk: Walk, unit: int) -> Iterator[int]:
    """Of the coordinates, and of the offsets into values and into arrays of coordinates."""
    for (_, start, extent, step), length, _ in walk.courses:
        yield max(-start, start + (extent - 1) * step, length)
    for map_ in range(VALUES, COORDINATES + len(window.lookups)):
        reach = sum(abs(c.strides[map_]) * (c.span.extent - 1) for c in walk.courses)
        yield (abs(walk.origins[VALUES]) + reach) // unit if map_ == VALUES else reach
    yield from (window.shape[lookup.axis] for lookup in window.lookups)


def _contiguous_row(walk: Walk) -> _Row | None:
    *outer, last = walk.courses
    stride = last.strides[ARRAY]
    if not walk.is_aligned or last.span.step != 1 or abs(stride) != walk.itemsize:
        return None
    if last.is_inside and stride > 0 and outer:
        columns = outer[-1]
        if columns.span.step == 1 and columns.strides == (last.length * stride, 0):
            return _Row(columns.span.extent * last.length, has_channels=True, is_flipped=False)
    return _Row(last.span.extent, has_channels=False, is_flipped=stride < 0)


def _window_words(walk: Walk, size: int, unit: int, index_bits: int) -> tuple[int, ...]:
    """``Window`` in cuda/border/window.cuh."""
    words = [size, *(origin // unit for origin in walk.origins)]
    for (axis, start, extent, step), length, strides in walk.courses:
        words += layout.divisor_words(extent, index_bits)
        words += (start, step, length, strides[ARRAY] // unit, 2 * (axis or 0))
        words.append(strides[VALUES] // unit)
    return tuple(words)


def _lookup_words(window: Window, walk: Walk, unit: int) -> tuple[int, ...]:
    """``Job::lookups`` in cuda/border/gather.cu."""
    words: list[int] = []
    for map_, (axis, _) in enumerate(window.lookups, COORDINATES):
        words += (window.shape[axis], window.array.strides[axis] // unit)
        words += (c.strides[map_] // window.coordinate_dtype.itemsize for c in walk.courses)
    return tuple(words)


@functools.cache
def _kernel(
    border: Border,
    itemsize: int,
    is_aligned: bool,
    index_bits: int,
    rank: int,
    constants: int,
    name: str,
    coordinate: str | None = None,
    **own: int,
) -> KernelSpec:
    types = {"Element": unsigned(itemsize), "Index": "int" if index_bits == 32 else "i64"}
    declared = parameters(
        types | ({"Coordinate": coordinate} if coordinate else {}),
        kAligned=is_aligned,
        kRank=rank,
        kBorder=f"Border::k{border.name.title()}",
        kConstants=constants,
        **own,
    )
    return KernelSpec(f"border/{name}.cu", declared)


def padding(shape: Shape, widths: tuple[tuple[int, int], ...]) -> tuple[Span, ...]:
    return tuple(
        Span(axis, -before, before + length + after)
        for axis, (length, (before, after)) in enumerate(zip(shape, widths, strict=True))
    )


def padded(dtype: DType, shape: Shape, widths: Shape, border: Border) -> Window:
    """A contiguous array, with the same width on both sides of each axis."""
    array = Placement(layout.c_strides(shape, dtype.itemsize))
    spans = padding(shape, tuple((width, width) for width in widths))
    return Window(border, dtype.itemsize, shape, array, spans)


def default_kernels(dtype: DType) -> Iterator[KernelSpec]:
    """One from each file."""
    image, narrow = (padded(dtype, (99, n), (1, 1), Border.CONSTANT) for n in (99, 1))
    points = image._replace(spans=(Span(None, 0, 9),), lookups=(Lookup(0, (8,)), Lookup(1, (8,))))
    for window in (image, narrow, points):
        yield plan_window(window, tuned.TUNING).launch.kernel


def kernels(dtype: DType, device: DeviceFacts) -> Iterator[KernelSpec]:
    """Those that pad up to three adjacent axes of a contiguous array, or of a batch of them."""
    for border in Border:
        for rank in range(1, 5):
            for channels in ((), (3,), (4,)):
                shape, widths = (99,) * rank + channels, (1,) * rank + (0,) * len(channels)
                yield plan_window(padded(dtype, shape, widths, border), tuned.TUNING).launch.kernel
