"""Where to cut sorted runs, so that the pieces hold given ranks of them all."""

import math
from typing import Any, NamedTuple

import numpy
from numpy.typing import NDArray

from cupyprims._core.arrays import Array
from cupyprims._core.specs import ceil_div


class Sampling(NamedTuple):
    """The last key of every stride is a sample, and the samples are sorted.

    The first t of them cover t strides, and each run has less than a stride more keys before the
    last of them. That is as close as ranks need to be known.
    """

    stride: int
    below: list[int]  # for each result, how many samples come before its pieces
    through: list[int]  # and how many before their ends
    parts: list[slice]  # where its ranks are, once its pieces are sorted together

    @classmethod
    def of(cls, lengths: list[int], wanted: list[range]) -> "Sampling":
        stride = max(math.isqrt(sum(lengths) // len(lengths) // 2), 1)  # as many samples as to trim
        doubt = len(lengths) * (stride - 1)
        below = [max(ranks.start - doubt, 0) // stride for ranks in wanted]
        through = [ceil_div(ranks.stop, stride) for ranks in wanted]
        parts = [counted_from(ranks, n * stride) for ranks, n in zip(wanted, below, strict=True)]
        return cls(stride, below, through, parts)

    @property
    def samples(self) -> slice:
        return slice(self.stride - 1, None, self.stride)

    def cuts(self, ranked: Array, counts: list[int]) -> NDArray[Any]:
        """Returns the start and the stop of the piece that each run gives to each result.

        ``ranked`` is the order of all the samples, of which each run has so many.
        """
        owners = numpy.repeat(range(len(counts)), counts)[ranked.get()]
        marks, which = numpy.unique(
            numpy.array(self.below + self.through, int), return_inverse=True
        )
        between = [numpy.bincount(x, minlength=len(counts)) for x in numpy.split(owners, marks)]
        starts, stops = numpy.split(numpy.cumsum(between, axis=0)[which] * self.stride, 2)
        return numpy.stack([starts, stops + self.stride - 1], axis=-1)


def counted_from(ranks: range, origin: int) -> slice:
    return slice(ranks.start - origin, ranks.stop - origin)
