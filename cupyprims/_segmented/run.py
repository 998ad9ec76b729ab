"""Allocates the results of a call on segments, and launches."""

import math
from typing import Any

from cupyprims._core import arrays, scalars
from cupyprims._core.arrays import Array, address_of, allocate
from cupyprims._core.dtypes import FORMATS, DType, index_dtype_for
from cupyprims._core.launcher import Launcher
from cupyprims._reduce.problem import ARGMAX, ARGMIN, MAX, MIN
from cupyprims._reduce.segments import plan_extremes
from cupyprims._results import ValuesIndices
from cupyprims._rows.layout import narrow_index_dtype
from cupyprims._segmented.offsets import Ragged
from cupyprims._select import segments as selection
from cupyprims._select.problem import PICK, Goal, Request
from cupyprims._select.quantiles import Quantiles
from cupyprims._sort.segments import plan_sort


def fill_bits(fill: Any, dtype: DType) -> bytes:
    if fill is None:
        fill = math.nan if FORMATS[dtype].is_float else 0
    return scalars.bits_of(fill, dtype, "fill")


def extremes(
    ragged: Ragged, outputs: tuple[int, ...], ignore_nan: bool, fill: Any, index_dtype: Any = None
) -> list[Array]:
    bits = fill_bits(fill, ragged.dtype)
    index = index_dtype_for(index_dtype, ragged.array.size, "index_dtype")
    results = {
        x: allocate((ragged.total,), ragged.dtype if x in (MIN, MAX) else index) for x in outputs
    }
    least, greatest = (
        [address_of(results.get(x)) for x in side] for side in ((MIN, ARGMIN), (MAX, ARGMAX))
    )
    finds_min, finds_max = outputs[0] in (MIN, ARGMIN), outputs[-1] in (MAX, ARGMAX)
    request = (
        ragged.format,
        index.itemsize,
        finds_min,
        finds_max,
        bool(ignore_nan),
        ragged.needs_check,
    )
    _, launcher = ragged.prepare(plan_extremes, request)
    own = ragged.array.data.ptr, *(least if finds_min else greatest), 0
    ragged.launch(launcher, own, bits, 0, *greatest)
    return list(results.values())


def sort_into(
    ragged: Ragged,
    sorted_keys: Array | None,
    payloads: Array | None = None,
    descending: bool = False,
    bits: tuple[int, int] | None = None,
    stable: bool = True,
    values: Array | None = None,
    next_plans: tuple[Launcher, ...] = (),
) -> None:
    """As `cupyprims._sort.run.sort_into`, for contiguous arrays that do not overlap."""
    value_size = 0 if values is None else values.itemsize
    index_size = 0 if payloads is None or values is not None else payloads.itemsize
    order = ragged.format, *(bits or (0, 8 * ragged.format.size)), bool(descending), stable
    request = *order, sorted_keys is not None, index_size, value_size
    own = tuple(map(address_of, (ragged.array, values, sorted_keys, payloads)))
    ragged.launch_by_length(plan_sort, request, (), own, next_plans=next_plans)


def top(ragged: Ragged, k: int, descending: bool, fill: Any, index_dtype: Any) -> ValuesIndices:
    a, bits, shape = ragged.array, fill_bits(fill, ragged.dtype), (ragged.total, k)
    arrays.check_addressable(shape, 8)
    index = index_dtype_for(index_dtype, a.size, "index_dtype")
    found = ValuesIndices(allocate(shape, a.dtype), allocate(shape, index))
    request = Request(Goal.TOP, ragged.format, ragged.format, descending, True, index.itemsize)
    if 0 in shape:
        ragged.check_on_host()
    elif selection.sort_is_faster(request, a.size, ragged.total, k):
        order_dtype = narrow_index_dtype(a.size)
        ordered = allocate(a.shape, a.dtype), allocate(a.shape, order_dtype)
        _, launcher = ragged.prepare(
            selection.plan_top_of_sorted, (a.itemsize, order_dtype.itemsize, index.itemsize), k
        )
        sort_into(ragged, *ordered, descending, next_plans=(launcher,))
        ragged.launch(launcher, tuple(map(address_of, (*ordered, *found))), bits)
    else:
        own = *map(address_of, (a, *found)), PICK.pack(k - 1, 0, 0)
        ragged.launch_by_length(selection.plan_selection, request, (k,), own, bits)
    return found


def statistics(
    ragged: Ragged, goal: Goal, dtype: DType, quantiles: Quantiles | None = None, fill: Any = None
) -> Array:
    """Returns a row of results for each quantile, or one of medians."""
    a, count = ragged.array, quantiles.count if quantiles else 1
    result, bits = allocate((count, ragged.total), dtype), fill_bits(fill, dtype)
    request = Request(goal, ragged.format, FORMATS[dtype])
    if not result.size:
        ragged.check_on_host()
    elif selection.sort_is_faster(request, a.size, ragged.total, count):
        many_q, picks = quantiles.for_sorted_rows() if quantiles else (None, b"")
        _, launcher = ragged.prepare(selection.plan_picks, (request,), count)
        sort_into(ragged, a := allocate(a.shape, a.dtype), stable=False, next_plans=(launcher,))
        ragged.launch(launcher, (a.data.ptr, result.data.ptr, address_of(many_q), picks), bits)
    else:
        own = a.data.ptr, result.data.ptr, 0, quantiles.as_fractions() if quantiles else b""
        ragged.launch_by_length(selection.plan_selection, request, (count,), own, bits)
    return result


def medians(ragged: Ragged, dtype: DType, ignore_nan: bool = False, fill: Any = None) -> Array:
    goal = Goal.NANMEDIAN if ignore_nan and ragged.format.is_float else Goal.MEDIAN
    return statistics(ragged, goal, dtype, fill=fill).reshape(ragged.total)
