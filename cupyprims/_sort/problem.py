"""A sort as plain values: what is asked, and how its rows lie in memory."""

from collections.abc import Iterable, Sequence
from math import prod
from typing import NamedTuple

from cupyprims._core import layout
from cupyprims._core.dtypes import Format
from cupyprims._core.layout import Axis, Shape

# The arrays of a sort; `Array` in cuda/sort/on_chip.cuh. Payloads are indices or sorted values.
KEYS, VALUES, SORTED_KEYS, PAYLOADS = ARRAYS = range(4)


class Request(NamedTuple):
    """In what order to sort, and what to return."""

    key: Format
    begin_bit: int
    end_bit: int
    descending: bool = False
    stable: bool = True
    returns_keys: bool = True
    index_size: int = 0  # of the returned indices, if any
    value_size: int = 0  # of the values that follow the keys, if any
    overlaps: bool = False  # whether the sorted keys share memory with the keys
    in_place: bool = False  # whether they are the very same elements

    @property
    def sizes(self) -> tuple[int, ...]:
        """Of each array's elements, or 0 if there is no such array."""
        key_size, payload_size = self.key.size, self.index_size or self.value_size
        return key_size, self.value_size, key_size * self.returns_keys, payload_size

    @property
    def result(self) -> int:
        """One of the arrays that are written. If there are two, they have one layout."""
        return SORTED_KEYS if self.returns_keys else PAYLOADS

    @property
    def merges_ties(self) -> bool:
        """Whether all zeros get one key and all NaNs another. Complex keys need that for order."""
        return self.key.is_complex or (self.key.is_float and self.stable)

    @property
    def uses_all_bits(self) -> bool:
        return self.end_bit - self.begin_bit == 8 * self.key.size

    @property
    def is_bare(self) -> bool:
        """Whether nothing in the results shows the order of ties."""
        return self.uses_all_bits and not (self.merges_ties or self.index_size or self.value_size)

    @property
    def key_words(self) -> tuple[int, int]:
        """``flip`` and ``range_mask`` in the kernels, which extend their signs to 128 bits."""
        mask = (1 << self.end_bit) - (1 << self.begin_bit)
        return -self.descending, -1 if self.key.is_float else mask


class Rows(NamedTuple):
    """The rows to sort, whichever axis they lie on, with a stride in each of several arrays."""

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
        return bool(self.across) and 0 < abs(self.across[-1].strides[array]) < step

    def packed(self, sizes: Sequence[int]) -> "Rows":
        """The same rows, one after another without gaps, in arrays of these elements."""
        return self.with_strides(layout.c_strides(self.extents, size) for size in sizes)

    def with_strides(self, by_array: Iterable[Shape]) -> "Rows":
        """The same rows in other arrays, each of whose strides are in the order of `extents`."""
        *across, along = map(Axis, self.extents, zip(*by_array, strict=True))
        return Rows(along, tuple(across))

    def strides(self, array: int) -> Shape:
        return tuple(axis.strides[array] for axis in (*self.across, self.along))


def rows_of(shape: Shape, axis: int, strides: Sequence[Shape | None], sizes: Shape) -> Rows:
    """Takes each array's strides, or None if it is C-contiguous or absent."""
    known = (own or layout.c_strides(shape, size) for own, size in zip(strides, sizes, strict=True))
    axes = list(map(Axis, shape, zip(*known, strict=True)))
    return Rows(axes.pop(axis), tuple(axes))
