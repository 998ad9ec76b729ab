"""Strided layouts as plain values, and as the kernels take them (cuda/common/axes.cuh)."""

import itertools
import math
from collections.abc import Iterable, Sequence
from types import SimpleNamespace
from typing import Any, NamedTuple, TypeAlias

import numpy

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
    """By falling stride. A broadcast axis comes first: it makes no neighbours in memory."""
    return sorted(axes, key=lambda axis: (axis.strides[map_] != 0, -abs(axis.strides[map_])))


def ascending(axes: Iterable[Axis], maps: int) -> tuple[list[Axis], tuple[int, ...]]:
    """The axes, turned to run up through memory, and where that moves each map's origin."""
    axes = list(axes)
    backward = [axis for axis in axes if axis.stride < 0]
    origins = (sum((a.extent - 1) * a.strides[i] for a in backward) for i in range(maps))
    return [axis.flipped() if axis.stride < 0 else axis for axis in axes], tuple(origins)


def reach(axes: Iterable[Axis], itemsize: int) -> tuple[int, int]:
    """The bytes that the elements span, as a half-open range around the first element."""
    spans = [(axis.extent - 1) * axis.stride for axis in axes]
    return sum(s for s in spans if s < 0), sum(s for s in spans if s > 0) + itemsize


def share_bytes(a: Region, b: Region) -> bool:
    """If that is too hard to tell, it says that they do."""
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
            if share_bytes(first, others):
                return True
        inner.append(Axis(extent, (step,)))
    return False


def broadcast_shapes(shapes: Iterable[Shape]) -> Shape | None:
    """None if they do not broadcast. `numpy.broadcast_shapes` stops at 32 axes."""
    lined_up = itertools.zip_longest(*(shape[::-1] for shape in shapes), fillvalue=1)
    extents = [set(axis) - {1} or {1} for axis in lined_up]
    if any(len(choices) > 1 for choices in extents):
        return None
    return tuple(choices.pop() for choices in reversed(extents))


def alignment(*numbers: int) -> int:
    """The largest power of two that divides them all: the widest unit that such offsets allow."""
    divisor = math.gcd(*numbers)
    return divisor & -divisor


def divisor_words(value: int, bits: int = 32) -> tuple[int, ...]:
    """``Divisor``, for a ``Count`` of that many bits."""
    shift = bits_to_cover(value)
    return value, (((1 << shift) - value) << bits) // value + 1, shift


def axes_words(axes: Sequence[Axis], rank: int, maps: int, bits: int) -> tuple[int, ...]:
    """``Axes``, of the first ``maps`` strides, with leading axes of length 1 up to the rank."""
    padded = [Axis(1, (0,) * maps)] * (rank - len(axes)) + list(axes)
    return tuple(
        word
        for axis in padded
        for word in (*divisor_words(axis.extent, bits), *axis.strides[:maps])
    )
