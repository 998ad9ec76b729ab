"""Sorts an array, and finds its runs of equal elements."""

import enum
from collections.abc import Collection

import cupy

from cupyprims._core import arrays, runtime
from cupyprims._core.arrays import Array
from cupyprims._core.dtypes import INT64
from cupyprims._core.runtime import Struct
from cupyprims._core.specs import KernelSpec, Launch, ceil_div
from cupyprims._sort.run import Sorting
from cupyprims._unique import plan


class NanRuns(enum.IntEnum):
    """When two NaNs are in one run; ``NanRuns`` in cuda/unique/mark_runs.cu."""

    NEVER = 0
    ALWAYS = 1
    IF_TIED = 2  # in the sort, which orders complex ones by the parts that are numbers


class Output(enum.Enum):
    """In the order of `unique`'s results, and of ``Results`` in cuda/unique/write_runs.cu."""

    VALUES = enum.auto()
    INDEX = enum.auto()
    INVERSE = enum.auto()
    COUNTS = enum.auto()


def find_runs(
    a: Array, nans: NanRuns, wanted: Collection[Output]
) -> tuple[int, dict[Output, Array]]:
    """How many there are, and the outputs. It waits for the device."""
    sorting = Sorting(a, "ar", None, descending=False)
    ordered = sorting.empty(a.dtype)
    has_order = Output.INDEX in wanted or Output.INVERSE in wanted
    order = sorting.empty_narrow_indices() if has_order else None
    sorting.run(ordered, order, stable=has_order)

    tiles = ceil_div(a.size, plan.TILE)

    def launch(kernel: KernelSpec, argument: list[int]) -> None:
        runtime.bind(sorting.device, Launch(kernel, tiles, plan.THREADS))((marks, Struct(argument)))

    # The arrivals, the runs before each tile and after the last, and then the heads.
    words = arrays.allocate((tiles + 2 + tiles * plan.TILE // 64,), INT64)
    marks = Struct([ordered.data.ptr, a.size, words.data.ptr + 8 * (tiles + 2), words.data.ptr + 8])
    count = 0
    if tiles:
        words.data.memset_async(0, 8)
        launch(plan.mark_runs(sorting.format), [words.data.ptr, nans])
        count = int(words[tiles + 1].get())

    shapes = {Output.INVERSE: a.shape, Output.COUNTS: (count + 1,)}  # as the runs' bounds
    found = {
        output: arrays.allocate(
            shapes.get(output, (count,)), a.dtype if output is Output.VALUES else INT64
        )
        for output in Output
        if output in wanted
    }
    if tiles:
        addresses = [0 if x is None else x.data.ptr for x in (order, *map(found.get, Output))]
        launch(plan.write_runs(a.itemsize, 4 if order is None else order.itemsize), addresses)
    if (bounds := found.get(Output.COUNTS)) is not None:
        found[Output.COUNTS] = cupy.subtract(bounds[1:], bounds[:-1])
    return count, found
