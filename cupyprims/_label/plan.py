"""Turns a statistic by label into launches; see cuda/label."""

from collections.abc import Iterator
from typing import Any

from cupyprims._core import dtypes
from cupyprims._core.dtypes import FORMATS, INT32, DType, unsigned
from cupyprims._core.plans import Given, Launch, Plan, Pointer, Scratch, Struct
from cupyprims._core.specs import DeviceFacts, KernelSpec, bits_to_cover, ceil_div, kernel
from cupyprims._core.tracing import greater, lesser
from cupyprims._label import tuning
from cupyprims._label.problem import Request
from cupyprims._rows.layout import count_size_for

# Each plan takes these values, and then those of its own.
_ELEMENTS, _LABELS, _INDEX, _FIRST = Given(0), Given(1), Given(2), Given(3, 8)


class _Planner:
    """The tables of one call, which are all cleared, and the launches that use them."""

    def __init__(self, device: DeviceFacts, request: Request, size: int, count: int) -> None:
        self.device, self.request, self.size, self.count = device, request, size, count
        self.scratch, self.position_size = Scratch(), count_size_for(size)
        table_bits = bits_to_cover(count) + 1
        self.index = dict(
            labels=_INDEX,
            first=_FIRST,
            count=count,
            takes_positive=request.takes_positive,
            has_gaps=self.allot(4),
            table=self.allot(4 << table_bits) if request.has_index_array else 0,
            table_bits=table_bits,
        )
        tables = ("keys", "is_present", "numbers", "offsets", "grouped")
        self.memory: Struct = dict(elements=_ELEMENTS, labels=_LABELS) | dict.fromkeys(tables, 0)
        self.job = dict(index=self.index, size=size, flip=0)

    def allot(self, size: int) -> Pointer:
        address = self.scratch.allot(size)
        self.scratch.clear_from(0)
        return address

    def kernel(self, name: str, goal: str, dtype: str, sides: int, **shape: int) -> KernelSpec:
        # The last kernel reads no labels, so one serves all their dtypes.
        label = INT32 if name == "write_regions" else self.request.label_dtype
        types = dict(
            Dtype=dtype, Label=dtypes.integer(label), Position=unsigned(self.position_size)
        )
        return kernel(
            f"label/{name}.cu",
            **types,
            kGoal=f"Goal::{goal}",
            kSides=sides,
            kLabelsAreBools=label.kind == "b",
            **shape,
        )

    def hashing(self) -> list[Launch]:
        threads = tuning.INDEX_THREADS
        spec = kernel("label/hash_index.cu", kThreads=threads)
        launch = Launch(spec, ceil_div(self.count, threads), threads, (self.index,))
        return [launch] if self.request.has_index_array else []

    def fold(self, goal: str, dtype: str, sides: int = 1) -> Launch:
        threads, items = tuning.FOLD_THREADS, tuning.FOLD_ITEMS
        per_sm = min(tuning.FOLD_BLOCKS_PER_SM, self.device.threads_per_sm // threads)
        shape = dict(kThreads=threads, kItems=items, kLines=tuning.LINES, kBlocksPerSm=per_sm)
        blocks = lesser(ceil_div(self.size, threads * items), self.device.multiprocessors * per_sm)
        spec = self.kernel("fold_regions", goal, dtype, sides, **shape)
        return Launch(spec, greater(blocks, 1), threads, (self.memory, self.job))

    def write(
        self,
        goal: str,
        dtype: str,
        sides: int,
        values: Any,
        positions: Any = 0,
        is_present: Any = 0,
    ) -> Launch:
        threads = tuning.INDEX_THREADS
        results = dict(values=values, positions=positions, is_present=is_present)
        results["signs_differ"] = self.request.signs_differ
        spec = self.kernel("write_regions", goal, dtype, sides, kThreads=threads)
        return Launch(
            spec, ceil_div(self.count, threads), threads, (self.memory, self.job, results)
        )


def plan_extremes(
    device: DeviceFacts,
    request: Request,
    finds_min: bool,
    finds_max: bool,
    finds_positions: bool,
    size: int,
    count: int,
) -> Plan:
    """Its own values are the addresses of each side's extremes, of all their positions, and of
    whether each label is present.
    """
    planner, sides = _Planner(device, request, size, count), finds_min + finds_max
    dtype, planner.job["flip"] = FORMATS[request.dtype].for_ranking(descending=not finds_min)
    planner.memory |= dict(
        keys=planner.allot(count * sides * max(request.dtype.itemsize, 4)),
        is_present=planner.allot(count),
        numbers=planner.allot(count * sides * planner.position_size * finds_positions),
    )
    goals = ("kTiedKeys", "kPositions") if finds_positions else ("kValues",)
    launches = (
        *planner.hashing(),
        *(planner.fold(goal, dtype, sides) for goal in goals),
        planner.write(goals[-1], dtype, sides, (Given(4), Given(5)), Given(6), Given(7)),
    )
    return Plan(launches, planner.scratch)


def plan_grouping(device: DeviceFacts, request: Request, size: int, count: int) -> Plan:
    """Its own values are the addresses of the slots' offsets and of the grouped elements. The
    caller zeroes the first offset.

    Its notes are the size of its scratch memory, whose hash table `plan_medians` reads afterwards.
    """
    planner = _Planner(device, request, size, count)
    sizes, offsets = planner.allot(count * planner.position_size), Given(4)
    planner.memory |= dict(numbers=sizes, offsets=offsets, grouped=Given(5))

    threads, items = tuning.PLACE_THREADS, tuning.PLACE_ITEMS
    share = ceil_div(count, threads * items * tuning.MOST_PLACING_BLOCKS) * threads * items
    position = unsigned(planner.position_size)
    place = kernel("label/place_regions.cu", Position=position, kThreads=threads, kItems=items)
    job = dict(sizes=sizes, offsets=offsets, count=count, share=share)
    launches = [
        *planner.hashing(),
        planner.fold("kMedians", "Unsigned<u32>"),
        Launch(place, ceil_div(count, share), threads, (job,)),
    ]
    if size:
        threads, items = tuning.GROUP_THREADS, tuning.GROUP_ITEMS
        shape = dict(kThreads=threads, kItems=items, kLines=tuning.LINES)
        group = planner.kernel("group_regions", "kMedians", _bits(request.dtype), 1, **shape)
        launches.append(
            Launch(group, ceil_div(size, threads * items), threads, (planner.memory, planner.job))
        )
    return Plan(tuple(launches), planner.scratch, notes=planner.scratch.bytes)


def plan_medians(device: DeviceFacts, request: Request, count: int) -> Plan:
    """Takes the slots' medians as its elements. Its own value is the address of the results."""
    planner = _Planner(device, request, 0, count)
    launch = planner.write("kMedians", _bits(request.dtype), 1, (Given(4), 0))
    return Plan((launch,))  # it clears nothing, so the hash table is the grouping's


def _bits(dtype: DType) -> str:
    return f"Unsigned<{unsigned(dtype.itemsize)}>"


def common_plans(device: DeviceFacts, dtype: DType) -> Iterator[Plan]:
    """A sample for float32, which reaches each kernel."""
    if dtype == "f4":
        request = Request(dtype, INT32, True, False, False)
        yield plan_extremes(device, request, False, True, False, 1, 1)
        yield plan_grouping(device, request, 1, 1)
