"""A selection as plain values: what is asked, and how its rows lie in memory."""

import enum
from typing import NamedTuple

from cupyprims._core import layout
from cupyprims._core.dtypes import Format
from cupyprims._core.layout import Shape
from cupyprims._sort.problem import Rows, rows_of

# `Array` in cuda/select/job.cuh.
KEYS, VALUES, INDICES = ARRAYS = range(3)


class Goal(enum.StrEnum):
    TOP = "kTop"
    PARTITION = "kPartition"
    ARGPARTITION = "kArgpartition"
    QUANTILES = "kQuantiles"
    MEDIAN = "kMedian"
    NANMEDIAN = "kNanMedian"

    @property
    def is_partition(self) -> bool:
        return self in (Goal.PARTITION, Goal.ARGPARTITION)

    @property
    def has_indices(self) -> bool:
        return self in (Goal.TOP, Goal.ARGPARTITION)

    @property
    def is_statistic(self) -> bool:
        return self is not Goal.TOP and not self.is_partition


class Pick(NamedTuple):
    """``Pick`` in cuda/select/job.cuh."""

    rank: int
    weight_bits: int = 0  # of a float64
    rounded_weight_bits: int = 0  # of a float64 too


class Request(NamedTuple):
    goal: Goal
    key: Format
    result: Format
    picks: tuple[Pick, ...]  # only quantiles may have several
    descending: bool = False
    wants_order: bool = False  # among the top k

    @property
    def k(self) -> int:
        return self.picks[0].rank + 1

    @property
    def sizes(self) -> tuple[int, ...]:
        """Of each array's elements, or 0 if there is no such array."""
        has_values = self.goal is not Goal.ARGPARTITION
        return self.key.size, self.result.size * has_values, 8 * self.goal.has_indices


def with_extent(shape: Shape, axis: int, extent: int) -> Shape:
    return (*shape[:axis], extent, *shape[axis + 1 :])


def rows_for(request: Request, shape: Shape, strides: Shape | None, axis: int) -> Rows:
    """The results are contiguous. A statistic's are for the last axis, and have the picks first."""

    def result_strides(size: int) -> Shape:
        if request.goal.is_statistic:
            between_picks, *between_rows = layout.c_strides((1, *shape[:-1]), size)
            return (*between_rows, between_picks)
        extent = shape[axis] if request.goal.is_partition else request.k
        return layout.c_strides(with_extent(shape, axis, extent), size)

    all_strides = (strides, *map(result_strides, request.sizes[VALUES:]))
    return rows_of(shape, axis, all_strides, request.sizes).numbered_as_in(KEYS)
