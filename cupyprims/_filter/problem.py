"""A filter as plain values: what it finds, in which window, along which axes of memory."""

import itertools
import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy
from numpy.typing import NDArray

from cupyprims._border.borders import Border
from cupyprims._core import layout
from cupyprims._core.dtypes import DType
from cupyprims._core.layout import Shape
from cupyprims._core.specs import WORD_BYTES


class Statistic(NamedTuple):
    """A rank for each count of numbers: ``percent`` of the count, plus ``shift``."""

    percent: float
    shift: int = 0

    def rank_among(self, numbers: int) -> int:
        return max(min(int(numbers * self.percent / 100) + self.shift, numbers - 1), 0)


MINIMUM, MEDIAN, MAXIMUM = Statistic(0), Statistic(50), Statistic(100)


class Span(NamedTuple):
    """A window along one axis."""

    size: int = 1
    before: int = 0  # how many of those elements lie below the output's
    border: Border = Border.REPLICATE


class Window(NamedTuple):
    spans: tuple[Span, ...]  # for each axis of the array
    area: int
    footprint: bytes | None = None  # as packed bits in C order; None for a box

    @property
    def has_fill(self) -> bool:
        return any(span.size > 1 and span.border is Border.CONSTANT for span in self.spans)


class Request(NamedTuple):
    dtype: DType
    result: DType
    window: Window
    statistic: Statistic

    @property
    def rank(self) -> int:
        return self.statistic.rank_among(self.window.area)

    @property
    def is_extreme(self) -> bool:
        """The first or the last rank of a whole window stays so, however many NaNs it has."""
        return self.rank in (0, self.window.area - 1)

    @property
    def is_separable(self) -> bool:
        return self.is_extreme and self.window.footprint is None

    @property
    def kernel_rank(self) -> int:
        """The kernels find a maximum as the minimum of keys that descend."""
        return 0 if self.is_extreme else self.rank


class Axis(NamedTuple):
    number: int  # in the array; it orders the footprint, so it matters only if the axis is filtered
    length: int
    strides: tuple[int, ...]  # of the input and of the output
    span: Span


class Problem(NamedTuple):
    """What one launch does. Its ``request`` has the dtypes that it reads and writes."""

    request: Request
    axes: tuple[Axis, ...]
    misalignments: tuple[int, ...]  # of the input and of the output, past 16 bytes

    @property
    def sizes(self) -> Shape:
        return tuple(axis.span.size for axis in self.axes)

    @property
    def lengths(self) -> Shape:
        return tuple(axis.length for axis in self.axes)

    @property
    def words(self) -> tuple[int, int]:
        """The size of a word and how many keys it holds, for the kernels that only compare."""
        size = self.request.dtype.itemsize
        return (WORD_BYTES, 2) if size <= 2 else (size, 1)

    @property
    def is_aligned(self) -> bool:
        """Whether the elements of both arrays can be accessed whole."""
        dtypes = self.request.dtype, self.request.result
        return all(
            layout.is_multiple(dtypes[i].itemsize, start, *(axis.strides[i] for axis in self.axes))
            for i, start in enumerate(self.misalignments)
        )

    @property
    def has_rows_of_words(self) -> bool:
        """Whether both arrays hold the same kind of bytes, in rows that are whole aligned words."""
        (*outer, last), (dtype, result, *_) = self.axes, self.request
        offsets = *self.misalignments, last.length, *(x for axis in outer for x in axis.strides)
        are_bytes = dtype.itemsize == 1 and result == dtype and last.strides == (1, 1)
        return bool(are_bytes and layout.is_multiple(WORD_BYTES, *offsets))

    def footprint(self) -> NDArray[numpy.bool_]:
        """In the order of these axes."""
        window = self.request.window
        if window.footprint is None:
            return numpy.ones(self.sizes, bool)
        filtered = [axis for axis in self.axes if axis.span.size > 1]
        stored = sorted(filtered, key=lambda axis: axis.number)
        bits = numpy.unpackbits(numpy.frombuffer(window.footprint, "u1"))[: math.prod(self.sizes)]
        bools = bits.view(bool).reshape([axis.span.size for axis in stored])
        numbers = [axis.number for axis in stored]
        return bools.transpose([numbers.index(x.number) for x in filtered]).reshape(self.sizes)

    def along_widest_axis(self) -> "Problem":
        """Moves the window's widest axis to the end, for a kernel whose lanes lie along it."""
        widest = max(reversed(self.axes), key=lambda axis: axis.span.size)
        return self._replace(axes=(*(axis for axis in self.axes if axis is not widest), widest))


def merged(axes: Iterable[Axis]) -> tuple[Axis, ...]:
    """Joins the neighbours that are not filtered, where memory allows. One axis always remains."""
    kept: list[Axis] = []
    for is_filtered, neighbours in itertools.groupby(axes, lambda axis: axis.span.size > 1):
        if is_filtered:
            kept += neighbours
        else:
            joined = layout.merged(layout.Axis(axis.length, axis.strides) for axis in neighbours)
            kept += (Axis(0, length, strides, Span()) for length, strides in joined)
    return tuple(kept) or (Axis(0, 1, (0, 0), Span()),)
