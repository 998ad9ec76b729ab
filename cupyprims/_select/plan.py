"""Turns a selection into launches, or leaves it to the sort where that is faster."""

import math
from collections.abc import Iterator
from typing import NamedTuple

from cupyprims._core.dtypes import FORMATS, DType
from cupyprims._core.layout import Shape
from cupyprims._core.specs import DeviceFacts, KernelSpec, Launch, ceil_div
from cupyprims._core.stages import Plan, Scratch, Stage
from cupyprims._select import ranks
from cupyprims._select import tuning as tuned
from cupyprims._select.problem import ARRAYS, INDICES, KEYS, VALUES, Goal, Pick, Request, rows_for
from cupyprims._select.regimes import block_rows, long_rows, short_rows
from cupyprims._select.regimes.common import CALLERS_ARRAYS, Job, Means
from cupyprims._sort import tuning as sort_tuned
from cupyprims._sort.problem import Rows
from cupyprims._sort.regimes import copy_rows


class Selection(NamedTuple):
    plan: Plan
    leaves_unordered: bool = False  # the top k, although their order is wanted


def job_of(
    request: Request, shape: Shape, strides: Shape | None, axis: int, device: DeviceFacts
) -> Job:
    means = Means(device, tuned.TUNING, sort_tuned.TUNING)
    return Job(request, rows_for(request, shape, strides, axis), means)


def plan_selection(job: Job) -> Selection | None:
    """For checked, aligned arrays that are not empty. None leaves it to the sort."""
    if job.request.key.is_complex:
        return None
    if stages := short_rows.stages(job):
        return Selection(Plan(stages))
    if _sort_is_faster(job):
        return None
    return Selection(_plan_on_contiguous_rows(job), job.request.wants_order and not job.sorts_top)


def plan_picks(job: Job) -> Plan:
    """Reads statistics off rows that are sorted."""
    threads = job.means.tuning.pick_threads
    kernel, tiles = job.kernel("pick", kThreads=threads), ceil_div(job.rows.total, threads)
    return Plan(job.stages(lambda picks: Launch(kernel, tiles * picks, threads)))


def _sort_is_faster(job: Job) -> bool:
    request, rows, (_, tuning, sort_tuning) = job
    size, length = request.key.size, rows.length
    if length < tuning.least_block_length or len(request.picks) > tuning.limits[size].most_picks:
        return True
    if request.goal is Goal.TOP:
        is_many = request.k > tuning.most_top_share * length
        return request.wants_order and not job.sorts_top and is_many

    # The sort counts one row of narrow keys at the speed of a copy.
    is_counted = rows.total == 1 and length >= sort_tuning.least_counted_lengths.get(size, math.inf)
    if request.goal.is_statistic:
        return is_counted and size == 1
    if request.goal is Goal.ARGPARTITION:
        size = min(2 * size, 8)  # indices slow a sort about as wider keys do
    elif is_counted:
        return True
    is_short_column = _strided_arrays(job) and length < tuning.least_partition_column_length
    return bool(is_short_column) or length < tuning.limits[size].least_partition_length


def _strided_arrays(job: Job) -> list[int]:
    """Those that a block would read or write whole, and that are not contiguous along the rows."""
    whole = (KEYS, VALUES, INDICES) if job.request.goal.is_partition else (KEYS,)
    return [array for array in whole if job.rows.along.strides[array] != job.request.sizes[array]]


def _plan_on_contiguous_rows(job: Job) -> Plan:
    """Works on packed copies of the arrays whose rows are strided."""
    rows, sizes = job.rows, job.request.sizes
    scratch, places, copied = Scratch(), list(CALLERS_ARRAYS), _strided_arrays(job)
    for array in copied:
        places[array] = scratch.allot(rows.size * sizes[array])
    packed = _with_packed(rows, copied, sizes)
    packing = copy_rows.Packing(rows, packed, places, sizes, job.means.sort_tuning)
    before = (packing.pack(array) for array in copied if array == KEYS)
    after = (packing.unpack(array) for array in copied if array != KEYS)

    job = job._replace(rows=packed)
    if in_blocks := block_rows.step(job):
        selection = Stage(tuple(places), (in_blocks,))
    else:
        selection = long_rows.stage(job, tuple(places), scratch)
    return Plan((*before, selection, *after), scratch.bytes)


def _with_packed(rows: Rows, arrays: list[int], sizes: Shape) -> Rows:
    packed = rows.packed(sizes)
    return rows.with_strides((packed if i in arrays else rows).strides(i) for i in ARRAYS)


def request_for(goal: Goal, dtype: DType, rank: int) -> Request:
    """At the default arguments."""
    result = ranks.mean_dtype(dtype) if goal.is_statistic else dtype
    picks = (Pick(rank),)
    return Request(goal, FORMATS[dtype], FORMATS[result], picks, wants_order=goal is Goal.TOP)


def kernels_of(request: Request, shape: Shape, device: DeviceFacts) -> list[KernelSpec]:
    """Those that select along the last axis of a contiguous array, less the sort's."""
    job = job_of(request, shape, None, len(shape) - 1, device)
    if selection := plan_selection(job):
        return selection.plan.kernels
    return plan_picks(job).kernels if request.goal.is_statistic else []


def default_kernels(dtype: DType, device: DeviceFacts) -> Iterator[KernelSpec]:
    """One from each file."""
    request = request_for(Goal.MEDIAN, dtype, 0)
    for length in (1 << 5, 1 << 13, 1 << 26):
        yield from kernels_of(request, (length,), device)
    yield from plan_picks(job_of(request, (1,), None, 0, device)).kernels


def kernels(dtype: DType, device: DeviceFacts) -> Iterator[KernelSpec]:
    """For contiguous rows beyond the networks, which are too many: one for each length and k."""
    for goal in Goal:
        if goal is Goal.QUANTILES and dtype.kind in "bc":
            continue
        for length in (1025, *(1 << bits for bits in range(11, 21))):
            yield from kernels_of(request_for(goal, dtype, 0), (2, length), device)
