"""Strided layouts as plain values, and as the kernels take them (cuda/common/axes.cuh)."""

import functools
import itertools
import operator
from collections.abc import Iterable, Sequence
from types import SimpleNamespace
from typing import Any, NamedTuple, TypeAlias

import numpy

from cupyprims._core import tracing
from cupyprims._core.plans import Struct, as_signed
from cupyprims._core.specs import bits_to_cover

Shape: TypeAlias = tuple[int, ...]
#: An address, a shape, strides and an element's size.
Region: TypeAlias = tuple[int, Shape, Shape, int]

_OVERLAP_WORK = 1000  # candidate solutions that NumPy may try


class Axis(NamedTuple):
    """An extent, with a stride in each of several maps: one for each array, say."""

    extent: int
    strides: tuple[int, ...]

    @property
    def stride(self) -> int:
        return self.strides[0]

    def flipped(self) -> "Axis":
        return Axis(self.extent, tuple(-stride for stride in self.strides))


class Placement(NamedTuple):
    """Where an array's elements lie."""

    strides: Shape | None = None  # None if it is C-contiguous
    misalignment: int = 0  # bytes past a 16-byte boundary

    def strides_of(self, shape: Shape, itemsize: int) -> Shape:
        return c_strides(shape, itemsize) if self.strides is None else self.strides


def with_extent(shape: Shape, axis: int, extent: int) -> Shape:
    return (*shape[:axis], extent, *shape[axis + 1 :])


def c_strides(shape: Sequence[int], itemsize: int) -> tuple[int, ...]:
    strides = []
    for extent in reversed(shape):
        strides.append(itemsize)
        itemsize *= extent
    return tuple(reversed(strides))


def axes_of(shape: Shape, strides: Shape) -> list[Axis]:
    return [Axis(extent, (stride,)) for extent, stride in zip(shape, strides, strict=True)]


def merged(axes: Iterable[Axis]) -> list[Axis]:
    """The fewest axes that give the same offsets in the same order."""
    kept: list[Axis] = []
    for axis in axes:
        if axis.extent == 1:
            continue
        if kept and kept[-1].strides == tuple(axis.extent * stride for stride in axis.strides):
            axis = Axis(kept.pop().extent * axis.extent, axis.strides)
        kept.append(axis)
    return kept


def in_memory_order(axes: Iterable[Axis], map_: int = 0) -> list[Axis]:
    """Sorts by falling stride. Broadcast axes come first, because they do not move in memory."""
    broadcast: list[Axis] = []
    moving: list[Axis] = []
    for axis in axes:
        (moving if axis.strides[map_] else broadcast).append(axis)
    return broadcast + sorted(moving, key=lambda axis: abs(axis.strides[map_]), reverse=True)


def ascending(axes: Iterable[Axis], maps: int) -> tuple[list[Axis], tuple[int, ...]]:
    """Turns the axes to run up through memory. Also returns each map's offset to the new start."""
    axes = list(axes)
    backward = [axis for axis in axes if axis.stride < 0]
    offsets = (sum((a.extent - 1) * a.strides[i] for a in backward) for i in range(maps))
    return [axis.flipped() if axis.stride < 0 else axis for axis in axes], tuple(offsets)


def reach(axes: Iterable[Axis], itemsize: int) -> tuple[int, int]:
    """The bytes that the elements span, as a half-open range around the first element."""
    low, high = 0, itemsize
    for extent, (stride, *_) in axes:
        if stride < 0:
            low += (extent - 1) * stride
        else:
            high += (extent - 1) * stride
    return low, high


def share_bytes(a: Region, b: Region) -> bool:
    """Whether two regions overlap. If that is too hard to tell, it says that they do."""
    try:
        return numpy.shares_memory(_addresses(*a), _addresses(*b), max_work=_OVERLAP_WORK)  # type: ignore[arg-type]
    except numpy.exceptions.TooHardError:
        return True


def _addresses(address: int, shape: Shape, strides: Shape, itemsize: int) -> Any:
    """A NumPy array at those addresses, which must never be read."""
    interface = {
        "shape": shape,
        "strides": strides,
        "typestr": f"V{itemsize}",
        "data": (address, True),
    }
    return numpy.asarray(SimpleNamespace(__array_interface__=interface))


def overlaps_itself(shape: Shape, strides: Shape, itemsize: int) -> bool:
    """Whether two elements share bytes."""
    if 0 in shape:
        return False
    # From the smallest stride up, each axis must keep its copies of the axes before it apart.
    inner: list[Axis] = []
    for step, extent in sorted((abs(x), n) for x, n in zip(strides, shape, strict=True) if n > 1):
        if step < reach(inner, itemsize)[1]:
            extents, steps = tuple(x.extent for x in inner), tuple(x.stride for x in inner)
            first = itemsize, extents, steps, itemsize  # any address but null will do
            others = itemsize + step, (extent - 1, *extents), (step, *steps), itemsize
            if tracing.call(share_bytes, first, others):
                return True
        inner.append(Axis(extent, (step,)))
    return False


def broadcast_shapes(shapes: Iterable[Shape]) -> Shape | None:
    """Returns None if they do not broadcast. `numpy.broadcast_shapes` stops at 32 axes."""
    common = []
    for extents in itertools.zip_longest(*(shape[::-1] for shape in shapes), fillvalue=1):
        first, *others = [extent for extent in extents if extent != 1] or [1]
        if any(extent != first for extent in others):
            return None
        common.append(first)
    return tuple(reversed(common))


def alignment(*numbers: int) -> int:
    """The largest power of two that divides them all: the widest unit that such offsets allow."""
    bits = functools.reduce(operator.or_, numbers)
    return bits & -bits


def is_multiple(boundary: int, *numbers: int) -> bool:
    """Whether they are all multiples of a power of two."""
    return boundary == 1 or functools.reduce(operator.or_, numbers) & boundary - 1 == 0


def divisor(value: int, bits: int = 32) -> Struct:
    """``Divisor``, for a ``Count`` of that many bits."""
    shift = bits_to_cover(value)
    multiplier = (1 << bits << shift) // value - ((1 << bits) - 1)
    return dict(
        value=value, multiplier=as_signed(multiplier) if bits == 64 else multiplier, shift=shift
    )


def axes_struct(axes: Sequence[Axis], rank: int, maps: int, bits: int) -> Struct:
    """``Axes``, with trailing axes of length 1 up to the rank. The first extent is never read."""
    first, *others = list(axes) + [Axis(1, (0,) * maps)] * (rank - len(axes))
    padded = Axis(1, first.strides), *others
    return dict(axes=[dict(extent=divisor(n, bits), strides=strides) for n, strides in padded])
