"""Turns a selection into launches, or leaves it to the sort where that is faster."""

import itertools
import math
from collections.abc import Iterator
from typing import Any

from numpy.lib.array_utils import normalize_axis_tuple

from cupyprims._core import layout
from cupyprims._core.axes import reduced_shape
from cupyprims._core.dtypes import FORMATS, DType, Format, mean_dtype
from cupyprims._core.layout import Axis, Shape
from cupyprims._core.plans import Given, Launch, Plan, Pointer, Scratch
from cupyprims._core.specs import DeviceFacts, bits_to_cover, ceil_div, kernel
from cupyprims._core.tracing import fixed, greater
from cupyprims._rows.copies import copy_rows
from cupyprims._rows.on_chip import are_few
from cupyprims._select import regimes, tuning
from cupyprims._select.problem import ARRAYS, KEYS, Goal, Problem, Request, rows_for
from cupyprims._sort.plan import is_counted, plain_sort, plan_sort

_GIVEN: tuple[Pointer, ...] = tuple(map(Given, ARRAYS))


def plan_selection(
    device: DeviceFacts,
    fields: tuple[Any, ...],
    axis: int,
    shape: Shape,
    strides: Shape | None = None,
    k: int = 0,
) -> Plan:
    """Plans a partition or a top k of an aligned array that is not empty.

    Its notes are None if the sort is to do it instead. Otherwise they are the requests for any
    sorts that must then put the top k in order.
    """
    request = Request(*fields)
    problem = Problem(device, request, rows_for(request, shape, strides, axis, k), k, 1)
    if (plan := _plan(problem)) is None:
        return Plan()
    if not request.wants_order or plan.launches[0].name == "select_short" or problem.sorts_top:
        return plan._replace(notes=())
    # By index first, so that the stable sort by value breaks ties as it should.
    key, index_size, index_bits = request.key, request.index_size, fixed(shape[axis].bit_length())
    by_index = plain_sort(
        Format(index_size, signed=True), end_bit=index_bits, stable=True, value_size=key.size
    )
    by_value = plain_sort(key, descending=request.descending, stable=True, value_size=index_size)
    return plan._replace(notes=(by_index, by_value))


def plan_statistic(
    device: DeviceFacts,
    fields: tuple[Any, ...],
    axis: int | Shape | None,
    keepdims: bool,
    is_aligned: bool,
    shape: Shape,
    strides: Shape | None = None,
    picks: int = 1,
    misalignment: int = 0,
) -> Plan:
    """Plans ``picks`` statistics of each slice. The slices become rows.

    ``misalignment`` is how far the array starts past a word.

    Its notes are the shape of one statistic's result, the rows' shape and strides, the shape and
    strides of a view that must first be copied (or None), and whether to sort the rows first.
    """
    request, numbers = Request(*fields), range(len(shape))
    reduced = normalize_axis_tuple(tuple(numbers) if axis is None else axis, len(shape), "axis")
    result_shape = reduced_shape(shape, reduced, keepdims)
    # The order within a slice does not matter, so take memory's. Dropping the kept axes of length 1
    # leaves room for one more axis.
    axes = layout.axes_of(shape, strides or layout.c_strides(shape, request.key.size))
    kept = [axes[i] for i in numbers if i not in reduced and shape[i] != 1]
    along = layout.merged(layout.in_memory_order(axes[i] for i in reduced)) or [
        Axis(1, (request.key.size,))
    ]
    view = tuple(x.extent for x in kept + along), tuple(x.stride for x in kept + along)
    needs_copy = len(along) > 1 or not is_aligned
    shape = (*view[0][: len(kept)], math.prod(shape[i] for i in reduced))
    strides = None if needs_copy else view[1]

    def problem_at(strides: Shape | None) -> Problem:
        return Problem(device, request, rows_for(request, shape, strides, len(kept), 0), 0, picks)

    plan = Plan() if 0 in shape or not picks else _plan(problem_at(strides), misalignment)
    notes = result_shape, shape, strides, view if needs_copy else None, plan is None
    return (plan or Plan((regimes.from_sorted(problem_at(None), _GIVEN),)))._replace(notes=notes)


def plan_weighted(
    device: DeviceFacts, fields: tuple[Any, ...], total: int, length: int, picks: int
) -> Plan:
    """Quantiles of sorted, packed rows. It also takes the addresses of weights and a verdict."""
    request, threads = Request(*fields), tuning.ACCUMULATE_THREADS
    chunk_bits = greater(bits_to_cover(length) // 2, tuning.LEAST_CHUNK_BITS)
    sums, verdict, chunk = Given(len(ARRAYS) + 1), Given(len(ARRAYS) + 2), 1 << chunk_bits
    spec = kernel("select/accumulate.cu", kThreads=threads, kItems=tuning.ACCUMULATE_ITEMS)

    def accumulate(first: int, step: int, terms: int, chunk_size: int) -> Launch:
        job = dict(
            weights=sums, has_negative=verdict, rows=total, length=length, first=first, step=step
        )
        chunks = ceil_div(terms, chunk_size)
        job |= dict(terms=terms, chunk_size=chunk_size, chunks=layout.divisor(chunks, 64))
        return Launch(spec, ceil_div(total * chunks, threads), threads, (job,))

    launches = [accumulate(0, 1, length, chunk)]
    if length >= 2 * chunk:
        launches.append(accumulate(chunk - 1, chunk, length // chunk, length))
    problem = Problem(device, request, rows_for(request, (total, length), None, 1, 0), 0, picks)
    weights = dict(sums=sums, chunk_bits=chunk_bits, findings=verdict)
    return Plan((*launches, regimes.from_sorted(problem, _GIVEN, weights)))


def _plan(problem: Problem, misalignment: int = 0) -> Plan | None:
    request, rows = problem.request, problem.rows
    if request.key.is_complex or problem.picks > tuning.PICKS_IN_LAUNCH:
        return None
    # A block would read or write these whole, so it works on packed copies if they are strided.
    whole = ARRAYS if request.goal.is_partition else (KEYS,)
    copied = [i for i in whole if rows.along.strides[i] != request.sizes[i]]
    has_many_picks = problem.picks > tuning.LIMITS[request.key.size].most_picks
    # A block takes any length, where networks need a kernel for each.
    prefers_blocks = not (copied or has_many_picks) and are_few(rows, problem.device)
    if not prefers_blocks:
        in_words = regimes.short_columns(problem, _GIVEN, misalignment)
        if launch := in_words or regimes.short_rows(problem, _GIVEN):
            return Plan((launch,))
        if has_many_picks or rows.length < tuning.LEAST_BLOCK_LENGTH:
            return None
    if _sort_is_faster(problem, bool(copied)):
        return None

    if request.goal is Goal.MEDIAN and not request.key.is_float:  # it is their quantile of a half
        problem = problem._replace(request=request._replace(goal=Goal.QUANTILES))
    scratch, pointers, sizes = Scratch(), list(_GIVEN), request.sizes
    for i in copied:
        pointers[i] = scratch.allot(rows.size * sizes[i])
    packed = rows.packed(sizes)
    strides = ((packed if i in copied else rows).strides(i) for i in ARRAYS)
    problem = problem._replace(rows=rows.with_strides(strides))
    in_blocks = regimes.block_rows(problem, pointers)
    launches = (
        *(
            copy_rows(_GIVEN[i], rows, pointers[i], packed, i, sizes[i])
            for i in copied
            if i == KEYS
        ),
        *([in_blocks] if in_blocks else regimes.long_rows(problem, pointers, scratch)),
        *(
            copy_rows(pointers[i], packed, _GIVEN[i], rows, i, sizes[i])
            for i in copied
            if i != KEYS
        ),
    )
    return Plan(launches, scratch)


def _sort_is_faster(problem: Problem, is_strided: bool) -> bool:
    goal, key, _, _, wants_order, _ = problem.request
    size, length = key.size, problem.rows.length
    if goal is Goal.TOP:
        return wants_order and not problem.sorts_top and problem.k > tuning.MOST_TOP_SHARE * length
    is_counting = is_counted(key, length) and problem.rows.total == 1
    if goal.is_statistic:
        return size == 1 and is_counting and length > tuning.MOST_UNCOUNTED_LENGTH
    if goal is Goal.ARGPARTITION:
        size = min(2 * size, 8)  # indices slow a sort about as wider keys do
    elif is_counting:
        return True
    is_short_column = is_strided and length < tuning.LEAST_PARTITION_COLUMN_LENGTH
    return is_short_column or length < tuning.LIMITS[size].least_partition_length


def request_for(goal: Goal, dtype: DType) -> Request:
    """A request at the function's default arguments."""
    result = mean_dtype(dtype) if goal.is_statistic else dtype
    return Request(goal, FORMATS[dtype], FORMATS[result], wants_order=goal is Goal.TOP)


def plans_along_last_axis(
    device: DeviceFacts, request: Request, shape: Shape, k: int = 1
) -> Iterator[Plan]:
    """The plan for a contiguous array, and those of the sorts that put a top k in order."""
    axis = len(shape) - 1
    if request.goal.is_statistic:
        yield plan_statistic(device, request, axis, False, True, shape)
        return
    yield (plan := plan_selection(device, request, axis, shape, None, k))
    yield from (plan_sort(device, sort, axis, (*shape[:-1], k)) for sort in plan.notes or ())


def common_plans(device: DeviceFacts, dtype: DType) -> Iterator[Plan]:
    """Selections in one row of any length, and in many rows that are too long for a network."""
    # The networks are too many, one for each length and k, so only float32 gets one.
    for shape in ((1 << 10,), (1 << 26,), *[(1 << 10, 25)] * (dtype == "f4")):
        yield from plans_along_last_axis(device, request_for(Goal.MEDIAN, dtype), shape)
    if dtype == "u1":  # a sample, for the kernels that these alone have
        yield plan_statistic(device, request_for(Goal.MEDIAN, dtype), 0, False, True, (25, 1 << 10))
        weighted = plan_weighted(device, request_for(Goal.QUANTILES, dtype), 1, 1, 1)
        yield Plan(weighted.launches[:1])  # the sums; other plans already reach pick.cu
    goals = [goal for goal in Goal if goal is not Goal.NANQUANTILES]
    for goal, base, shift in itertools.product(goals, (2, 3), range(8, 22)):
        is_refused, length = goal is Goal.QUANTILES and dtype.kind in "bc", base << shift
        if not is_refused and (goal is not Goal.NANMEDIAN or FORMATS[dtype].is_float):
            for shape, k in (((length,), 1), ((length,), length // 4), ((256, length + 1024), 1)):
                yield from plans_along_last_axis(device, request_for(goal, dtype), shape, k)
