"""Finds the distinct elements of an array: in a table if they allow it, and else by a sort."""

import enum
from collections.abc import Collection

import cupy

from cupyprims._core import arrays
from cupyprims._core.arrays import Array, address_of, allocate
from cupyprims._core.dtypes import FORMATS, INT64
from cupyprims._core.launcher import load_together, prepare
from cupyprims._core.runtime import current_device
from cupyprims._reduce.api import minmax
from cupyprims._rows.intake import Keys
from cupyprims._rows.layout import count_size_for
from cupyprims._rows.rank_rule import RankRule
from cupyprims._unique import plan, tuning
from cupyprims._unique.marks import Marks, NanRuns, Runs


class Output(enum.Enum):
    """These are in the order of `unique`'s results."""

    VALUES = enum.auto()
    INDEX = enum.auto()
    INVERSE = enum.auto()
    COUNTS = enum.auto()


Found = tuple[int, dict[Output, Array]]


def find_runs(a: Array, nans: NanRuns, wanted: Collection[Output]) -> Found:
    """Returns how many distinct elements there are, and the outputs. It waits for the device."""
    if not a.size:
        return 0, _allocated(a, wanted, 0)
    # Only the inverse makes a sort slow enough to be worth a look at the range.
    may_suit_a_table = (
        a.dtype.kind in "biu" and Output.INVERSE in wanted and Output.INDEX not in wanted
    )
    if may_suit_a_table and tuning.LEAST_TABLE_ELEMENTS <= a.size < 1 << 32:
        extremes = allocate((2,), a.dtype)
        minmax(a, out=(extremes[0], extremes[1]))
        least, greatest = map(int, extremes.get())
        most = tuning.MOST_COUNTED_SLOTS if Output.COUNTS in wanted else tuning.MOST_SLOTS
        if greatest - least < min(most, a.size * tuning.MOST_SLOTS_PER_ELEMENT):
            return _by_table(arrays.contiguous(a), least, greatest - least + 1, wanted)
    return _by_sorting(a, nans, wanted)


def _allocated(a: Array, wanted: Collection[Output], count: int) -> dict[Output, Array]:
    return {
        x: allocate(
            a.shape if x is Output.INVERSE else (count,), a.dtype if x is Output.VALUES else INT64
        )
        for x in wanted
    }


def _by_table(a: Array, least: int, slots: int, wanted: Collection[Output]) -> Found:
    tiles = plan.tiles_in(slots)
    marking, listing = (
        prepare(planner, current_device(), (FORMATS[a.dtype],), a.size, tiles)[1]
        for planner in (plan.plan_slots, plan.plan_listing)
    )
    load_together(marking, listing)
    marks, directory = (
        Marks(0, 1, slots, clears_heads=True),
        cupy.cuda.alloc(plan.directory_size(tiles)),
    )
    fields = *marks.fields, a.data.ptr, a.size, least % 2**64, directory.ptr
    marking(*fields)
    found = _allocated(a, wanted, count := marks.count())
    listing(
        *fields, *(address_of(found.get(x)) for x in (Output.VALUES, Output.COUNTS, Output.INVERSE))
    )
    return count, found


def _by_sorting(a: Array, nans: NanRuns, wanted: Collection[Output]) -> Found:
    keys, has_inverse = Keys(a, "ar", None), Output.INVERSE in wanted
    sizes = a.itemsize, count_size_for(a.size)
    _, writing = prepare(plan.plan_writing, keys.device, sizes, plan.tiles_in(a.size))
    has_origins = has_inverse or Output.INDEX in wanted
    runs = Runs(keys, nans, has_origins, RankRule() if has_inverse else None, (writing,))

    found = _allocated(
        a, [x for x in wanted if x is not Output.COUNTS], count := runs.marks.count()
    )
    bounds = allocate((count + 1,), INT64) if Output.COUNTS in wanted else None
    results = runs.origins, found.get(Output.VALUES), found.get(Output.INDEX), bounds
    writing(*runs.marks.fields, *map(address_of, results))
    if bounds is not None:
        found[Output.COUNTS] = cupy.subtract(bounds[1:], bounds[:-1])
    if has_inverse:
        runs.write_ranks(found[Output.INVERSE])
    return count, found
