"""A window onto an extended array, as plain values, and how it boils down to a few axes."""

import itertools
import math
import operator
from collections.abc import Iterator
from typing import NamedTuple, TypeAlias

from cupyprims._border.borders import Border, period_of
from cupyprims._core import layout
from cupyprims._core.dtypes import INT64, DType
from cupyprims._core.layout import Axis, Placement, Shape
from cupyprims._core.specs import PACK_BYTES, ceil_div

Widths: TypeAlias = tuple[tuple[int, int], ...]

_WIDE_LIMIT = (1 << 63) - (1 << 20)
ARRAY, VALUES, COORDINATES = range(3)  # the maps of strides; each lookup has one from the last on


class Span(NamedTuple):
    """An axis of the result: evenly spaced coordinates along one of the array's axes, or none."""

    axis: int | None
    start: int
    extent: int
    step: int = 1


class Lookup(NamedTuple):
    """An array of coordinates for one axis, with a stride for each span."""

    axis: int
    strides: Shape


class Window(NamedTuple):
    """What to copy. The spans are in the result's memory order, and none is empty."""

    border: Border
    itemsize: int
    shape: Shape
    array: Placement
    spans: tuple[Span, ...]
    has_sides: bool = False  # whether each side of each axis has its own constant
    values: Placement | None = None  # if the fill is an array instead
    lookups: tuple[Lookup, ...] = ()
    coordinate_dtype: DType = INT64

    @property
    def strides(self) -> Shape:
        return self.array.strides_of(self.shape, self.itemsize)

    @property
    def value_strides(self) -> Shape:
        if self.values is None:
            return (0,) * len(self.shape)
        return self.values.strides_of(self.shape, self.itemsize)

    @property
    def reach(self) -> tuple[int, int]:
        """The bytes that the array spans, around its first element."""
        return layout.reach(layout.axes_of(self.shape, self.strides), self.itemsize)


def padding(shape: Shape, widths: Widths) -> tuple[Span, ...]:
    return tuple(
        Span(axis, -before, before + length + after)
        for axis, (length, (before, after)) in enumerate(zip(shape, widths, strict=True))
    )


class Course(NamedTuple):
    """A span with its strides. One that stays inside the array counts from 0 and has no axis."""

    span: Span
    length: int
    strides: tuple[int, ...]

    @property
    def is_inside(self) -> bool:
        return self.span.axis is None


class Walk(NamedTuple):
    """A window on the fewest axes, in the widest elements. Strides and origins are in bytes."""

    courses: list[Course]
    extents: Shape
    origins: list[int]  # in the array and in the values
    itemsize: int
    unit: int  # of the kernel's strides: an element, or a byte if elements are not aligned
    index_bits: int

    @property
    def is_aligned(self) -> bool:
        return self.unit == self.itemsize


def walk_of(window: Window, narrow_limit: int) -> Walk:
    """Numbers have 32 bits if they all stay below the limit."""
    origins, maps = [0, 0], COORDINATES + len(window.lookups)
    courses = _merged([_course(window, i, origins) for i in range(len(window.spans))], maps)

    *outer, last = courses
    offsets = origins + [placed.misalignment for placed in (window.array, window.values) if placed]
    offsets += [window.strides[lookup.axis] for lookup in window.lookups]
    offsets += [stride for course in outer for stride in course.strides[:COORDINATES]]
    size = window.itemsize
    unit = (
        size if layout.alignment(PACK_BYTES, *offsets, *last.strides[:COORDINATES]) >= size else 1
    )

    # The last axis may hold whole wider elements: the channels of a pixel, say.
    adjacent = (size, size if window.values else 0, *(0 for _ in window.lookups))
    count = layout.alignment(PACK_BYTES, *offsets, last.length * size) // size
    if last.is_inside and last.strides == adjacent and count > 1:
        wider = Axis(last.length // count, tuple(count * stride for stride in adjacent))
        courses = _merged([*outer, _inside(wider)], maps)
        size = unit = count * size

    extents = tuple(course.span.extent for course in courses)
    largest = max(math.prod(extents), *_magnitudes(window, courses, unit))
    if largest >= _WIDE_LIMIT:
        raise IndexError("the slice's steps span more than 2**63 coordinates; take it in parts")
    return Walk(courses, extents, origins, size, unit, 32 if largest < narrow_limit else 64)


def _magnitudes(window: Window, courses: list[Course], unit: int) -> Iterator[int]:
    """Of the coordinates and their differences, and of the offsets into every array."""
    for (_, start, extent, step), length, _ in courses:
        yield max(length, -start, max(start, 0) + (extent - 1) * step)
    low, high = window.reach
    yield (high - low) // unit
    if window.values:
        low, high = layout.reach(layout.axes_of(window.shape, window.value_strides), 0)
        yield (high - low) // unit
    for map_, (axis, _) in enumerate(window.lookups, COORDINATES):
        reach = sum(abs(course.strides[map_]) * (course.span.extent - 1) for course in courses)
        yield max(window.shape[axis], reach // window.coordinate_dtype.itemsize)


def _inside(axis: Axis) -> Course:
    return Course(Span(None, 0, axis.extent), axis.extent, axis.strides)


def _course(window: Window, number: int, origins: list[int]) -> Course:
    """The course of one span. Where it starts inside the array is added to ``origins``."""
    axis, start, extent, step = window.spans[number]
    looked_up = tuple(lookup.strides[number] for lookup in window.lookups)
    if axis is None:
        return _inside(Axis(extent, (0, 0, *looked_up)))

    length = window.shape[axis]
    stride = window.strides[axis] if length > 1 else 0
    value_stride = window.value_strides[axis]
    if step < 0:  # every border looks the same from the other end
        origins[ARRAY] += (length - 1) * stride
        origins[VALUES] += (length - 1) * value_stride
        start, step, stride, value_stride = length - 1 - start, -step, -stride, -value_stride
    start, step = _near_origin(window.border, length, start, extent, step if extent > 1 else 1)

    if start < 0 or start + (extent - 1) * step >= length:
        return Course(Span(axis, start, extent, step), length, (stride, 0, *looked_up))
    origins[ARRAY] += start * stride
    origins[VALUES] += start * value_stride
    return _inside(Axis(extent, (step * stride, step * value_stride, *looked_up)))


def _near_origin(border: Border, length: int, start: int, extent: int, step: int) -> Shape:
    """A small start and a positive step that meet the same elements, however far out those were."""
    if period := period_of(border, length):
        step = (step - 1) % period + 1
        middle = start + (extent - 1) * step // 2
        return start - middle // period * period, step
    on_the_left = min(max(ceil_div(-start, step), 0), extent)
    arrival = min(max(start + on_the_left * step, 0), length)
    step = min(step, length + 1)
    return arrival - on_the_left * step, step


def _merged(courses: list[Course], maps: int) -> list[Course]:
    """The fewest courses, but one at least."""
    kept: list[Course] = []
    for is_inside, adjacent in itertools.groupby(courses, operator.attrgetter("is_inside")):
        if is_inside:
            kept += map(_inside, layout.merged(Axis(c.length, c.strides) for c in adjacent))
        else:
            kept += adjacent
    return kept or [_inside(Axis(1, (0,) * maps))]
