"""An array as rows along one axis, whichever that is, as plain values; see cuda/block/tile.cuh."""

from collections.abc import Iterable, Sequence
from math import prod
from typing import Any, NamedTuple

from cupyprims._core import layout
from cupyprims._core.dtypes import INT32, INT64, DType, unsigned
from cupyprims._core.layout import Axis, Shape
from cupyprims._core.plans import Struct
from cupyprims._rows import tuning


class Rows(NamedTuple):
    """The same rows in several arrays. Each axis has a stride for each array."""

    along: Axis
    across: tuple[Axis, ...]  # the axes that number the rows

    @property
    def length(self) -> int:
        return self.along.extent

    @property
    def extents(self) -> Shape:
        return tuple(axis.extent for axis in (*self.across, self.along))

    @property
    def total(self) -> int:
        return prod(axis.extent for axis in self.across)

    @property
    def size(self) -> int:
        return self.total * self.length

    def numbered_as_in(self, array: int) -> "Rows":
        """The same rows, numbered in the order in which they lie in one array."""
        return Rows(self.along, tuple(layout.merged(layout.in_memory_order(self.across, array))))

    def lie_across(self, array: int) -> bool:
        """Whether the next row is nearer in memory than the next element of a row."""
        step = abs(self.along.strides[array])
        return bool(self.across and 0 < abs(self.across[-1].strides[array]) < step)

    def packed(self, sizes: Sequence[int]) -> "Rows":
        """The same rows, one after another without gaps, in arrays of these elements."""
        return self.with_strides(layout.c_strides(self.extents, size) for size in sizes)

    def with_strides(self, by_array: Iterable[Shape]) -> "Rows":
        """The same rows in other arrays, each of whose strides are in the order of `extents`."""
        *across, along = map(Axis, self.extents, zip(*by_array, strict=True))
        return Rows(along, tuple(across))

    def strides(self, array: int) -> Shape:
        return tuple(axis.strides[array] for axis in (*self.across, self.along))

    def for_kernel(self) -> tuple[dict[str, Any], Struct]:
        """The parameters that specialise ``Rows``, and its fields."""
        count_size, rank, steps = (
            count_size_for(self.total),
            len(self.across) or 1,
            self.along.strides,
        )
        starts = layout.axes_struct(self.across, rank, len(steps), 8 * count_size)
        struct = dict(count=self.total, length=self.length, steps=steps, starts=starts)
        return dict(Count=unsigned(count_size), kRank=rank), struct


def rows_of(shape: Shape, axis: int, strides: Sequence[Shape | None], sizes: Shape) -> Rows:
    """Takes each array's strides, or None if it is C-contiguous or absent."""
    known = (own or layout.c_strides(shape, size) for own, size in zip(strides, sizes, strict=True))
    axes = list(map(Axis, shape, zip(*known, strict=True)))
    return Rows(axes.pop(axis), tuple(axes))


def count_size_for(count: int) -> int:
    return 4 if count < tuning.NARROW_COUNT_LIMIT else 8


def narrow_index_dtype(length: int) -> DType:
    """The narrowest dtype for indices that only our own kernels will read."""
    return INT32 if count_size_for(length) == 4 else INT64


def walk(is_across: bool, is_contiguous: bool) -> str:
    """Names a ``Walk``: the way in which a block's threads step through a tile."""
    return f"Walk::k{'Across' if is_across else 'Contiguous' if is_contiguous else 'Along'}"


def piece_size(size: int, most: int) -> int:
    """The widest unit, up to ``most`` bytes, in which an aligned element can move."""
    return min(size & -size, most)
