"""Sorts an array, and finds its runs of equal elements."""

import enum
from collections.abc import Collection

import cupy

from cupyprims._core.arrays import Array, address_of, allocate
from cupyprims._core.dtypes import INT64
from cupyprims._core.launcher import prepare
from cupyprims._core.specs import ceil_div
from cupyprims._rows.intake import Keys
from cupyprims._rows.layout import narrow_index_dtype
from cupyprims._sort.run import sort_into
from cupyprims._unique.plan import TILE, plan_marking, plan_writing


class NanRuns(enum.IntEnum):
    """When two NaNs are in one run; ``NanRuns`` in cuda/unique/mark_runs.cu."""

    NEVER = 0
    ALWAYS = 1
    IF_TIED = 2  # if the sort ties them; it orders complex NaNs by their other parts


class Output(enum.Enum):
    """These are in the order of `unique`'s results, and of ``Results`` in write_runs.cu."""

    VALUES = enum.auto()
    INDEX = enum.auto()
    INVERSE = enum.auto()
    COUNTS = enum.auto()


def find_runs(
    a: Array, nans: NanRuns, wanted: Collection[Output]
) -> tuple[int, dict[Output, Array]]:
    """Returns how many runs there are, and the outputs. It waits for the device."""
    keys, tiles = Keys(a, "ar", None), ceil_div(a.size, TILE)
    ordered = allocate(keys.shape, a.dtype)
    has_order = Output.INDEX in wanted or Output.INVERSE in wanted
    order = allocate(keys.shape, narrow_index_dtype(a.size)) if has_order else None
    count = 0
    if tiles:
        _, marking = prepare(plan_marking, keys.device, (keys.format, nans), tiles)
        sizes = a.itemsize, 4 if order is None else order.itemsize
        _, writing = prepare(plan_writing, keys.device, sizes, tiles)
        sort_into(keys, ordered, order, stable=has_order, next_plans=(marking, writing))
        # These are the arrivals, the runs before each tile and after the last, and then the heads.
        words = allocate((tiles + 2 + tiles * TILE // 64,), INT64)
        marks = ordered.data.ptr, a.size, words.data.ptr + 8 * (tiles + 2), words.data.ptr + 8
        words.data.memset_async(0, 8)
        marking(*marks, words.data.ptr)
        count = int(words[tiles + 1].get())

    shapes = {Output.INVERSE: a.shape, Output.COUNTS: (count + 1,)}  # counts start as bounds
    found = {
        x: allocate(shapes.get(x, (count,)), a.dtype if x is Output.VALUES else INT64)
        for x in wanted
    }
    if tiles:
        writing(*marks, *map(address_of, (order, *map(found.get, Output))))
    if (bounds := found.get(Output.COUNTS)) is not None:
        found[Output.COUNTS] = cupy.subtract(bounds[1:], bounds[:-1])
    return count, found
