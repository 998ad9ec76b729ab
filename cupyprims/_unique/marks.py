"""The heads of the runs in sorted rows, and the ranks that follow from them."""

import enum

from cupyprims._core.arrays import Array, allocate
from cupyprims._core.dtypes import FORMATS, INT64
from cupyprims._core.launcher import Launcher, prepare
from cupyprims._rows.intake import Keys
from cupyprims._rows.layout import narrow_index_dtype
from cupyprims._rows.rank_rule import RankRule
from cupyprims._sort.plan import plain_sort, plan_sort
from cupyprims._sort.run import sort_into
from cupyprims._unique import tuning
from cupyprims._unique.plan import plan_coding, plan_marking, plan_placing, tiles_in


class NanRuns(enum.IntEnum):
    """When two NaNs are in one run; ``NanRuns`` in cuda/unique/mark_runs.cu."""

    NEVER = 0
    ALWAYS = 1
    IF_TIED = 2  # if the sort ties them; it orders complex NaNs by their other parts


class Marks:
    """The memory of ``Marks`` in cuda/unique/job.cuh, for keys at an address."""

    def __init__(self, address: int, rows: int, length: int, clears_heads: bool = False) -> None:
        tiles = self._tiles = rows * tiles_in(length)
        self._words = allocate((2 + tiles * (2 + tuning.THREADS // 2),), INT64)
        self._words.data.memset_async(0, self._words.nbytes if clears_heads else 8)
        arrivals = self._words.data.ptr
        starts, ends = arrivals + 8, arrivals + 8 * (tiles + 2)
        self.fields = address, length, arrivals, starts, ends, ends + 8 * tiles

    def count(self) -> int:
        """Waits for the device, and returns how many heads it has marked."""
        return int(self._words[self._tiles + 1].get())


class Runs:
    """Sorts the rows along the last axis, which are not empty, and marks their runs.

    With a rule, it can then write their ranks: one row after another, or through ``unpacking``.
    All the kernels are compiled together, with those of ``next_plans``.
    """

    def __init__(
        self,
        keys: Keys,
        nans: NanRuns,
        has_origins: bool,
        rule: RankRule | None,
        next_plans: tuple[Launcher, ...] = (),
        unpacking: "Launcher | None" = None,
    ) -> None:
        length = keys.shape[-1]
        rows, tiles, index = keys.array.size // length, tiles_in(length), narrow_index_dtype(length)
        self._sorted = allocate(keys.shape, keys.dtype)
        self.origins: Array = allocate(keys.shape, index) if has_origins else None

        _, marking = prepare(plan_marking, device := keys.device, (keys.format, nans), rows, tiles)
        self._ranking: list[Launcher] = []
        if rule:
            _, coding = prepare(
                plan_coding, device, (keys.format, index.itemsize, rule), rows, tiles
            )
            self._ranking.append(coding)
        if rule and (unpacking or rows * length > tuning.MOST_SCATTERED_RANKS):
            bits, placing = prepare(plan_placing, device, (index.itemsize, rule), rows, length)
            if bits:
                grouping = plain_sort(
                    FORMATS[index],
                    begin_bit=bits[0],
                    end_bit=bits[1],
                    stable=True,
                    value_size=index.itemsize,
                )
                self._ranking.append(prepare(plan_sort, device, (grouping, 1), (rows, length))[1])
            self._ranking.append(placing)

        self._unpacking = unpacking
        next_plans = marking, *self._ranking, *filter(None, [unpacking]), *next_plans
        sort_into(keys, self._sorted, self.origins, stable=has_origins, next_plans=next_plans)
        self.marks = Marks(self._sorted.data.ptr, rows, length)
        marking(*self.marks.fields)

    def write_ranks(self, ranks: Array) -> None:
        """Afterwards the marks can only be counted."""
        (coding, *others), origins = self._ranking, self.origins
        if not others:
            coding(*self.marks.fields, 0, origins.data.ptr, ranks.data.ptr)
            return
        *grouping, placing = others
        # The codes can wait in the ranks' memory, unless the launch that reads them writes there.
        codes = ranks if grouping or self._unpacking else allocate(origins.shape, origins.dtype)
        coding(*self.marks.fields, codes.data.ptr, 0, 0)
        del self._sorted
        for sort in grouping:
            ungrouped = origins.data.ptr, codes.data.ptr
            origins, codes = (allocate(origins.shape, origins.dtype) for _ in range(2))
            sort(*ungrouped, origins.data.ptr, codes.data.ptr)
        if self._unpacking:
            placed = allocate(origins.shape, origins.dtype)
            placing(origins.data.ptr, codes.data.ptr, 0, placed.data.ptr)
            self._unpacking(placed.data.ptr, ranks.data.ptr)
        else:
            placing(origins.data.ptr, codes.data.ptr, ranks.data.ptr, 0)
