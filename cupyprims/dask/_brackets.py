"""The tasks that find exact quantiles of slices that lie in several chunks, in two reads.

The first read samples each chunk, and the samples give a bracket around each quantile. The second
counts the elements below each bracket and keeps those inside, among which the quantile then is.
See docs/architecture.md.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import cupy
import numpy
from numpy.typing import NDArray

import cupyprims
from cupyprims._core import arrays, uploads
from cupyprims._core.arrays import Array
from cupyprims._core.axes import reduced_shape
from cupyprims._core.dtypes import FORMATS, DType, least_and_greatest
from cupyprims._core.layout import Shape
from cupyprims._rows.copies import join_pieces, packed, take_along_axis
from cupyprims._select import chunks, ranks
from cupyprims._select.chunks import Counts
from cupyprims._select.problem import Goal
from cupyprims._select.ranks import Method

# Among m random samples, a rank is off by so many times the root of m with a chance below 2**-100
# (Hoeffding's bound).
DEVIATIONS = 6
# Random samples spare the sort of each chunk, but many more are needed. They are taken if they, and
# the candidates, fit in this share of a chunk.
MOST_RANDOM_SHARE = 0.5
# The sieve takes about 0.2 ms for each pick and GiB. For more picks, it is quicker to sort again.
MOST_SIEVED_PICKS = 16

NO_QUANTILE = "a is empty along a reduced axis, so has no quantile"

#: A chunk's candidates, by row and then by pick, and its `Counts` as one array on the host.
Sieved = tuple[Array, NDArray[Any]]


class Sizes(NamedTuple):
    """How the slices of some chunks are sampled. The numbers are for one slice."""

    result_shape: Shape  # of one quantile
    length: int
    stride: int  # a sample stands for so many elements
    margin: int  # how many samples a bracket reaches to each side
    capacity: int  # the most elements inside a bracket
    is_random: bool

    def load(self, picks: int) -> int:
        """The most elements that a task collects from all chunks."""
        return max(self.length // self.stride, picks * self.capacity)


@dataclass(frozen=True)
class Search:
    """The tasks, in their order. A slice is a row here, and a pick is one of its quantiles."""

    axes: tuple[int, ...]
    keepdims: bool
    q: NDArray[numpy.float64] | None  # flat, from 0 to 1; None for a median
    q_shape: Shape
    method: Method
    skips_nans: bool
    dtype: DType  # of the results, if they are floats

    @property
    def picks(self) -> int:
        return math.prod(self.q_shape)

    def sizes(self, *shapes: Shape) -> Sizes:
        """The stride is the one that leaves about as many candidates as samples."""
        lengths = [math.prod(shape[i] for i in self.axes) for shape in shapes]
        result_shape, length = reduced_shape(shapes[0], self.axes, self.keepdims), sum(lengths)
        # Each chunk leaves a rank in doubt by one sample, and the methods differ by two elements.
        margin = len(shapes) + 3

        # A random bracket may hold twice what it spans, if the sample is off at both of its ends.
        stride = int(math.cbrt(length / (4 * DEVIATIONS * self.picks) ** 2)) + 1
        wide = margin + math.ceil(DEVIATIONS * math.sqrt(length // stride))
        random = Sizes(result_shape, length, stride, wide, 4 * wide * stride, True)
        fits = random.load(self.picks) <= MOST_RANDOM_SHARE * max(lengths)
        if fits and self.picks <= MOST_SIEVED_PICKS:
            return random
        stride = max(math.isqrt(length // (3 * margin * self.picks)), 1)
        return Sizes(result_shape, length, stride, margin, 3 * margin * stride, False)

    def sample(self, chunk: Array, sizes: Sizes, seed: tuple[int, ...]) -> Array:
        """Takes one element of each stride: a random one, or the last once the rows are sorted."""
        stride = sizes.stride
        if not sizes.is_random:
            return arrays.copy_of(self._sorted_rows(chunk)[:, stride - 1 :: stride])
        rows = self._rows(chunk)
        if not (count := rows.shape[1] // stride):
            return arrays.allocate((rows.shape[0], 0), rows.dtype)
        steps = cupy.random.Generator(cupy.random.Philox4x3210(seed)).integers(0, stride, count)
        positions = cupy.arange(0, count * stride, stride) + steps
        return take_along_axis(rows, cupy.broadcast_to(positions, (rows.shape[0], count)), 1)

    def brackets(self, sizes: Sizes, *samples: Array) -> Array:
        """Returns the low and the high end for each row and pick."""
        total, dtype = samples[0].shape[0], samples[0].dtype
        ends = uploads.upload(numpy.tile(least_and_greatest(dtype), (total, 1)))
        rows = cupy.concatenate([ends, *samples], 1)
        cupyprims.sort(rows, out=rows)
        last = _count_numbers(rows) - 1
        centres = 1 + (last - 1) * (0.5 if self.q is None else self.q)
        reaches = [numpy.floor(centres - sizes.margin), numpy.ceil(centres + sizes.margin)]
        places = numpy.stack(reaches, -1).reshape(total, 2 * self.picks).clip(0, last)
        brackets = take_along_axis(rows, uploads.upload(places.astype(numpy.int64)), 1)
        return brackets.reshape(total, self.picks, 2)

    def sieve(self, chunk: Array, sizes: Sizes, brackets: Array) -> Sieved:
        tasks = brackets.shape[:2]
        if not chunk.size:
            zeros = numpy.zeros((len(Counts._fields), *tasks), numpy.int64)
            return arrays.allocate((0,), chunk.dtype), zeros
        if self.picks <= MOST_SIEVED_PICKS:
            rows = self._rows(chunk)
            capacity = min(sizes.capacity, rows.shape[1])
            source, counts = chunks.sieve(rows, brackets, capacity)
            _check_sample(counts.inside <= capacity)
            firsts = capacity * numpy.arange(math.prod(tasks)).reshape(tasks)
        else:
            source = self._sorted_rows(chunk)
            counts = _count_in_sorted(source, brackets)
            starts = source.shape[1] * numpy.arange(tasks[0])[:, None]
            firsts = starts + counts.below + counts.at_low
        return join_pieces(source, firsts, counts.inside, counts.inside), numpy.stack(counts)

    def finish(self, sizes: Sizes, brackets: Array, *sieved: Sieved) -> tuple[Array]:
        shape = self.q_shape + sizes.result_shape
        if not (brackets.size and sizes.length):
            return (self._of_nothing(shape, sizes.length),)
        candidates, counts = zip(*sieved, strict=True)
        below, at_low, inside, at_high, nans = numpy.sum(counts, 0)
        numbers = sizes.length - nans
        is_nan = (numbers == 0) | ((nans > 0) & (not self.skips_nans))
        rank, weight, rounded = ranks.picks_among(numbers, self.q, self.method, self.dtype)
        weight = weight * ~is_nan
        following = rank + (weight != 0)
        _check_sample(is_nan | ((below <= rank) & (following < below + at_low + inside + at_high)))

        by_chunk = numpy.stack([Counts(*x).inside.ravel() for x in counts])
        lists = _sorted_candidates(brackets, candidates, by_chunk, is_nan.ravel())
        starts = lists.shape[1] * numpy.arange(is_nan.size).reshape(is_nan.shape)
        # A list begins with the low end and finishes with the high one, which stand for their ties.
        at_rank, at_next = (
            starts + (x - below - at_low + 1).clip(0, inside + 1) * ~is_nan
            for x in (rank, following)
        )
        goal = Goal.MEDIAN if self.q is None else Goal.QUANTILES
        dtype = self.dtype if FORMATS[self.dtype].is_float else lists.dtype
        located = (x.T for x in (at_rank, weight, rounded, at_next))
        return (chunks.interpolate(lists, goal, dtype, *located).reshape(shape),)

    def _of_nothing(self, shape: Shape, length: int) -> Array:
        """Chunks of unknown size can all prove empty, when the result's dtype is already fixed."""
        may_be_nan = (self.q is None or self.skips_nans) and FORMATS[self.dtype].is_float
        if not (length or may_be_nan):
            raise ValueError(NO_QUANTILE)
        return uploads.upload(numpy.full(shape, numpy.nan if may_be_nan else 0, self.dtype))

    def _as_slices(self, chunk: Array) -> tuple[Array, Shape]:
        """Moves the reduced axes last, in memory's order. Also returns the shape as rows."""
        kept = [i for i in range(chunk.ndim) if i not in self.axes]
        reduced = sorted(self.axes, key=lambda i: -chunk.strides[i])
        shape = tuple(math.prod(chunk.shape[i] for i in axes) for axes in (kept, reduced))
        return arrays.aligned(chunk).transpose(kept + reduced), shape

    def _rows(self, chunk: Array) -> Array:
        slices, shape = self._as_slices(chunk)
        return slices.reshape(shape)

    def _sorted_rows(self, chunk: Array) -> Array:
        slices, shape = self._as_slices(chunk)
        if slices._c_contiguous:
            return cupyprims.sort(slices.reshape(shape))
        rows = packed(slices).reshape(shape)  # the sort's own copy would be one more
        return cupyprims.sort(rows, out=rows)


def _count_numbers(rows: Array) -> NDArray[Any]:
    """Returns a column with the count for each sorted row."""
    greatest = numpy.tile(least_and_greatest(rows.dtype)[1], (rows.shape[0], 1))
    return cupyprims.searchsorted(rows, greatest, "right").get()  # type: ignore[no-any-return]


def _count_in_sorted(rows: Array, brackets: Array) -> Counts:
    (below, below_high), (up_to_low, up_to_high) = (
        numpy.moveaxis(cupyprims.searchsorted(rows, brackets, side).get(), -1, 0)
        for side in ("left", "right")
    )
    inside = numpy.maximum(below_high - up_to_low, 0)
    nans = numpy.broadcast_to(rows.shape[1] - _count_numbers(rows), inside.shape)
    return Counts(below, up_to_low - below, inside, up_to_high - up_to_low - inside, nans)


def _sorted_candidates(
    brackets: Array, candidates: Sequence[Array], counts: NDArray[Any], is_nan: NDArray[Any]
) -> Array:
    """Returns a row for each bracket: its low end, its candidates, and copies of its high end.

    Where the result is NaN, so is the whole row. ``counts`` has a row for each chunk.
    """
    nan = numpy.full(int(is_nan.any()), numpy.nan).astype(brackets.dtype)
    source = cupy.concatenate([*candidates, brackets.ravel(), uploads.upload(nan)])
    firsts = counts.cumsum().reshape(counts.shape) - counts
    ends = counts.sum() + numpy.arange(brackets.size).reshape(-1, 2).T
    (low, high), counts = numpy.where(is_nan, source.size - 1, ends), counts * ~is_nan

    totals, ones = counts.sum(0), numpy.ones_like(low)
    pieces = (low, firsts, high), (ones, counts, ones), (ones, counts, totals.max() - totals + 1)
    rows = join_pieces(source, *(numpy.vstack(x).T for x in pieces)).reshape(is_nan.size, -1)
    del source
    return cupyprims.sort(rows, out=rows)


def _check_sample(holds: NDArray[numpy.bool_]) -> None:
    if not holds.all():
        raise RuntimeError(
            "a quantile is not where the first read of the chunks put it; a chunk must have the "
            "same elements each time that Dask computes it, so seed or persist a random one"
        )
