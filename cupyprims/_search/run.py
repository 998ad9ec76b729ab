"""Allocates the results of a search whose arguments are checked, and launches."""

import math

from cupyprims._core import arrays
from cupyprims._core.arrays import Array, address_of, allocate
from cupyprims._core.dtypes import BOOL, FORMATS, INT64, DType
from cupyprims._core.launcher import Launcher, prepare
from cupyprims._core.runtime import current_device
from cupyprims._core.verdicts import blank_verdict
from cupyprims._reduce.api import minmax
from cupyprims._rows.intake import Keys
from cupyprims._search.plan import plan_check, plan_lookup, plan_set, repay_a_set
from cupyprims._search.problem import Request, dtypes_of
from cupyprims._sort.run import sort_into


def _prepare(request: Request, a: Array, queries: int, sorter: Array | None = None) -> Launcher:
    strides = (None if x is None or x._c_contiguous else x.strides for x in (a, sorter))
    return prepare(plan_lookup, current_device(), (request,), queries, a.shape, *strides)[1]


def positions(a: Array, queries: Array, passes_ties: bool, sorter: Array | None) -> Array:
    result = _blank_result(queries, INT64, a, 0)
    if a.size and result.size:
        a, queries = arrays.aligned(a), arrays.contiguous(queries)
        sorter = None if sorter is None else arrays.aligned(sorter)
        sorter_size = 0 if sorter is None else sorter.itemsize
        request = Request(dtypes_of(a.dtype, queries.dtype, False), passes_ties, sorter_size)
        launch = _prepare(request, a, math.prod(queries.shape[a.ndim - 1 :]), sorter)
        launch(a.data.ptr, address_of(sorter), queries.data.ptr, result.data.ptr)
    return result


def bin_numbers(x: Array, bins: Array, right: bool, checks_order: bool) -> Array:
    result, bins, verdict = _blank_result(x, INT64, bins, 0), arrays.aligned(bins), None
    if checks_order and bins.size > 2:
        numbers = bins.size, bins.strides[0]
        _, check = prepare(plan_check, current_device(), (FORMATS[bins.dtype],), *numbers)
        verdict = blank_verdict(current_device())
        check(bins.data.ptr, verdict.address)
        verdict.record()
    try:
        if bins.size and result.size:
            request = Request(dtypes_of(bins.dtype, x.dtype, False), not right, may_fall=True)
            x = arrays.contiguous(x)
            _prepare(request, bins, x.size)(bins.data.ptr, 0, x.data.ptr, result.data.ptr)
    finally:  # the next call must not find this kernel's verdict
        is_out_of_order = verdict and verdict.wait()[0]
    if is_out_of_order:
        raise ValueError("bins must be in ascending or descending order, with NaNs as the greatest")
    return result


def membership(queries: Array, members: Array, inverts: bool) -> Array:
    result = _blank_result(queries, BOOL, members, inverts)
    if not (members.size and result.size):
        return result
    queries, dtypes = arrays.contiguous(queries), dtypes_of(members.dtype, queries.dtype, True)
    if repay_a_set(dtypes, members.size, queries.size):
        members = arrays.contiguous(members)
        _, launch = prepare(
            plan_set, current_device(), (dtypes, inverts), members.size, queries.size
        )
        extremes = minmax(members, ignore_nan=True)
        launch(*(x.data.ptr for x in (members, *extremes, queries, result)))
    else:
        ordered = allocate((members.size,), members.dtype)
        launch = _prepare(
            Request(dtypes, finds_members=True, inverts=inverts), ordered, queries.size
        )
        sort_into(Keys(members, "test_elements", None), ordered, stable=False, next_plans=(launch,))
        launch(ordered.data.ptr, 0, queries.data.ptr, result.data.ptr)
    return result


def _blank_result(queries: Array, dtype: DType, searched: Array, answer_if_empty: int) -> Array:
    """Only if there is nothing to search is it filled in."""
    arrays.check_addressable(queries.shape, dtype.itemsize)
    result = allocate(queries.shape, dtype)
    if not searched.size:
        result[...] = answer_if_empty
    return result
