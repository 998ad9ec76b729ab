"""A window onto an extended array, as plain values, and how it reduces to a few axes."""

import itertools
import math
import operator
from collections.abc import Iterator
from typing import NamedTuple, TypeAlias

from cupyprims._border import tuning
from cupyprims._border.borders import Border, period_of
from cupyprims._core import layout
from cupyprims._core.dtypes import INT64, DType
from cupyprims._core.layout import Axis, Placement, Shape
from cupyprims._core.specs import PACK_BYTES, ceil_div
from cupyprims._core.tracing import fixed, greater, lesser

Widths: TypeAlias = tuple[tuple[int, int], ...]

_WIDE_LIMIT = (1 << 63) - (1 << 20)
ARRAY, VALUES, COORDINATES = range(3)  # which stride of an axis; each lookup has one of its own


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


class WindowAxis(NamedTuple):
    """A span with its strides. One that stays inside the array counts from 0 and has no axis."""

    span: Span
    length: int
    strides: tuple[int, ...]

    @property
    def is_inside(self) -> bool:
        return self.span.axis is None


class Problem(NamedTuple):
    """A window on the fewest axes, in the widest elements. Strides and offsets are in bytes."""

    axes: list[WindowAxis]
    extents: Shape
    offsets: list[int]  # where index 0 of every axis lies, in the array and in the values
    itemsize: int
    unit: int  # of the kernel's strides: an element, or a byte if elements are not aligned
    index_bits: int

    @property
    def is_aligned(self) -> bool:
        return self.unit == self.itemsize


def problem_of(window: Window) -> Problem:
    offsets, maps = [0, 0], COORDINATES + len(window.lookups)
    axes = _merged([_axis_of(window, i, offsets) for i in range(len(window.spans))], maps)

    *outer, last = axes
    steps = offsets + [placed.misalignment for placed in (window.array, window.values) if placed]
    steps += [window.strides[lookup.axis] for lookup in window.lookups]
    steps += [stride for axis in outer for stride in axis.strides[:COORDINATES]]
    size = window.itemsize
    unit = size if layout.is_multiple(size, *steps, *last.strides[:COORDINATES]) else 1

    # The last axis may hold whole wider elements: the channels of a pixel, say.
    adjacent = (size, size if window.values else 0, *(0 for _ in window.lookups))
    if last.is_inside and last.strides == adjacent:
        count = fixed(layout.alignment(PACK_BYTES, *steps, last.length * size) // size)
        if count > 1:
            wider = Axis(last.length // count, tuple(count * stride for stride in adjacent))
            axes, size, unit = _merged([*outer, _inside(wider)], maps), count * size, count * size

    extents = tuple(axis.span.extent for axis in axes)
    magnitudes = [math.prod(extents), *_magnitudes(window, axes, unit)]
    is_narrow = all(x < tuning.NARROW_LIMIT for x in magnitudes)
    if not is_narrow and any(x >= _WIDE_LIMIT for x in magnitudes):
        raise IndexError("the slice's steps span more than 2**63 coordinates; take it in parts")
    return Problem(axes, extents, offsets, size, unit, 32 if is_narrow else 64)


def _magnitudes(window: Window, axes: list[WindowAxis], unit: int) -> Iterator[int]:
    """Yields bounds on the coordinates, on their differences and on the offsets into arrays."""
    for (_, start, extent, step), length, _ in axes:
        yield from (length, -start, greater(start, 0) + (extent - 1) * step)
    low, high = window.reach
    yield (high - low) // unit
    if window.values:
        low, high = layout.reach(layout.axes_of(window.shape, window.value_strides), 0)
        yield (high - low) // unit
    for map_, lookup in enumerate(window.lookups, COORDINATES):
        reach = sum(abs(axis.strides[map_]) * (axis.span.extent - 1) for axis in axes)
        yield from (window.shape[lookup.axis], reach // window.coordinate_dtype.itemsize)


def _inside(axis: Axis) -> WindowAxis:
    return WindowAxis(Span(None, 0, axis.extent), axis.extent, axis.strides)


def _axis_of(window: Window, number: int, offsets: list[int]) -> WindowAxis:
    """If the span stays inside the array, this adds where it starts to ``offsets``."""
    axis, start, extent, step = window.spans[number]
    looked_up = tuple(lookup.strides[number] for lookup in window.lookups)
    if axis is None:
        return _inside(Axis(extent, (0, 0, *looked_up)))

    length = window.shape[axis]
    stride = window.strides[axis] if length > 1 else 0
    value_stride = window.value_strides[axis]
    if step < 0:  # every border looks the same from the other end
        offsets[ARRAY] += (length - 1) * stride
        offsets[VALUES] += (length - 1) * value_stride
        start, step, stride, value_stride = length - 1 - start, -step, -stride, -value_stride
    start, step = _near_origin(window.border, length, start, extent, step if extent > 1 else 1)

    if start < 0 or start + (extent - 1) * step >= length:
        return WindowAxis(Span(axis, start, extent, step), length, (stride, 0, *looked_up))
    offsets[ARRAY] += start * stride
    offsets[VALUES] += start * value_stride
    return _inside(Axis(extent, (step * stride, step * value_stride, *looked_up)))


def _near_origin(border: Border, length: int, start: int, extent: int, step: int) -> Shape:
    """Returns a small start and step that meet the same elements, however far out those were."""
    if step == 1 and -length <= start <= length:
        return start, 1
    if period := period_of(border, length):
        step = (step - 1) % period + 1
        middle = start + (extent - 1) * step // 2
        return start - middle // period * period, step
    on_the_left = lesser(greater(ceil_div(-start, step), 0), extent)
    arrival = lesser(greater(start + on_the_left * step, 0), length)
    step = lesser(step, length + 1)
    return arrival - on_the_left * step, step


def _merged(axes: list[WindowAxis], maps: int) -> list[WindowAxis]:
    """Returns the fewest axes, but at least one."""
    kept: list[WindowAxis] = []
    for is_inside, adjacent in itertools.groupby(axes, operator.attrgetter("is_inside")):
        if is_inside:
            kept += map(_inside, layout.merged(Axis(c.length, c.strides) for c in adjacent))
        else:
            kept += adjacent
    return kept or [_inside(Axis(1, (0,) * maps))]
