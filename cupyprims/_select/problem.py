"""A selection as plain values, and what every kernel is given; see cuda/select/job.cuh."""

import enum
import struct
from typing import Any, NamedTuple

from cupyprims._core import layout
from cupyprims._core.dtypes import Format, unsigned
from cupyprims._core.layout import Shape, divisor
from cupyprims._core.plans import Given, Struct
from cupyprims._core.specs import DeviceFacts, KernelSpec, kernel
from cupyprims._rows.layout import Rows, rows_of
from cupyprims._rows.segments import FILL, NOT_LISTED
from cupyprims._select import tuning

# A call passes the address of each of these arrays, and then the bytes of its picks.
KEYS, VALUES, INDICES = ARRAYS = range(3)
PICK = struct.Struct("=Qdd")  # the rank, the weight and the rounded weight
FRACTION = struct.Struct("=dQ")  # q and the method, where the device works out the pick


class Goal(enum.StrEnum):
    TOP = "kTop"
    PARTITION = "kPartition"
    ARGPARTITION = "kArgpartition"
    QUANTILES = "kQuantiles"
    NANQUANTILES = "kNanQuantiles"
    MEDIAN = "kMedian"
    NANMEDIAN = "kNanMedian"

    @property
    def is_partition(self) -> bool:
        return self in (Goal.PARTITION, Goal.ARGPARTITION)

    @property
    def has_indices(self) -> bool:
        return self in (Goal.TOP, Goal.ARGPARTITION)

    @property
    def is_quantile(self) -> bool:
        return self in (Goal.QUANTILES, Goal.NANQUANTILES)

    @property
    def is_statistic(self) -> bool:
        return self is not Goal.TOP and not self.is_partition


class Request(NamedTuple):
    goal: Goal
    key: Format
    result: Format
    descending: bool = False
    wants_order: bool = False  # among the top k
    index_size: int = 8

    @property
    def sizes(self) -> tuple[int, ...]:
        """The size of each array's elements, or 0 if there is no such array."""
        has_values = self.goal is not Goal.ARGPARTITION
        return self.key.size, self.result.size * has_values, self.index_size * self.goal.has_indices


class Problem(NamedTuple):
    device: DeviceFacts
    request: Request
    rows: Rows
    k: int  # for the top k
    picks: int  # in each row; only quantiles have several
    listed: Struct = NOT_LISTED
    is_sorted: bool = False

    @property
    def takes_segments(self) -> bool:
        return self.listed is not NOT_LISTED

    @property
    def position_size(self) -> int:
        return 4 if self.rows.length < tuning.NARROW_POSITION_LIMIT else 8

    @property
    def entry_size(self) -> int:
        return 8 if self.request.key.size + self.position_size <= 8 else 16

    @property
    def sorts_top(self) -> bool:
        """Whether the kernel puts the top k in order, by comparing all pairs."""
        # A block gathers up to half the most with fewer rounds than it can split them off.
        most = tuning.MOST_SORTED if self.request.wants_order else tuning.MOST_SORTED // 2
        is_cheap = self.k * self.k <= tuning.MOST_PAIRS_PER_KEY * self.rows.length
        return self.request.goal is Goal.TOP and (self.k <= most) & is_cheap

    @property
    def _most_picks(self) -> int:
        return tuning.PICKS_IN_LAUNCH if self.request.goal.is_quantile and not self.is_sorted else 1

    @property
    def _takes_fractions(self) -> bool:
        goal = self.request.goal
        return goal is Goal.NANQUANTILES or (goal.is_quantile and self.takes_segments)

    def kernel(self, name: str, shared_bytes: int = 0, **shape: Any) -> KernelSpec:
        goal, key, result, *_ = self.request
        if name == "bracket" and goal.is_partition:  # the two need the same bracket
            goal = Goal.PARTITION
        dtype = key.cuda if goal.is_statistic else key.order(False)[0]
        computes = goal.is_statistic and name not in ("bracket", "sieve")
        types = dict(Dtype=dtype, ResultDtype=result.cuda if computes else dtype)
        shape |= dict(
            Position=unsigned(self.position_size),
            Index=unsigned(8 if name == "bracket" else self.request.index_size),
            kGoal=f"Goal::{goal}",
            kMostPicks=self._most_picks,
            kTakesFractions=self._takes_fractions,
            kTakesSegments=self.takes_segments,
        )
        return kernel(
            f"select/{name}.cu", shared_bytes, **types, **self.rows.for_kernel()[0], **shape
        )

    def job(self) -> Struct:
        wanted = FRACTION if self._takes_fractions else PICK
        return dict(
            rows=self.rows.for_kernel()[1],
            order=self.request.key.order(self.request.descending)[1],
            sorts_top=self.sorts_top,
            pick_count=divisor(1 if self.is_sorted else self.picks),
            listed=self.listed,
            fill=FILL if self.takes_segments else 0,
            picks=Given(len(ARRAYS), wanted.size * self._most_picks),
        )


def rows_for(request: Request, shape: Shape, strides: Shape | None, axis: int, k: int) -> Rows:
    """The results are contiguous. A statistic's are for the last axis, and have the picks first."""

    def result_strides(size: int) -> Shape:
        if request.goal.is_statistic:
            between_picks, *between_rows = layout.c_strides((1, *shape[:-1]), size)
            return (*between_rows, between_picks)
        is_top = request.goal is Goal.TOP
        return layout.c_strides(layout.with_extent(shape, axis, k) if is_top else shape, size)

    all_strides = (strides, *map(result_strides, request.sizes[VALUES:]))
    return rows_of(shape, axis, all_strides, request.sizes).numbered_as_in(KEYS)
