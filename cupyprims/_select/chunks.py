"""The kernels' part in a statistic of rows that are cut into chunks; see dask/_brackets.py."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy
from numpy.typing import NDArray

from cupyprims._core import uploads
from cupyprims._core.arrays import Array, allocate
from cupyprims._core.dtypes import FORMATS, INT64, DType, Format
from cupyprims._core.launcher import prepare
from cupyprims._core.layout import Shape, divisor
from cupyprims._core.plans import Given, Launch, Plan
from cupyprims._core.runtime import current_device
from cupyprims._core.specs import DeviceFacts, ceil_div, kernel
from cupyprims._rows.copies import plan_join
from cupyprims._select import tuning
from cupyprims._select.problem import Goal, Problem, Request, rows_for
from cupyprims._select.regimes import sieve_items

_LOCATED = numpy.dtype("u8,f8,f8,u8")  # see cuda/select/interpolate.cu


class Counts(NamedTuple):
    """How many elements lie in each part of a bracket, for each row and pick.

    If the two ends are equal, their ties are all ``at_low``.
    """

    below: NDArray[Any]
    at_low: NDArray[Any]
    inside: NDArray[Any]
    at_high: NDArray[Any]
    nans: NDArray[Any]


def sieve(rows: Array, brackets: Array, capacity: int) -> tuple[Array, Counts]:
    """Returns up to so many elements inside each bracket, and the counts, for which it waits.

    ``rows`` is an aligned matrix of any strides, and not empty. ``brackets`` is contiguous, with
    the shape (rows, picks, 2).
    """
    tasks = brackets.shape[:2]
    candidates = allocate((*tasks, capacity), rows.dtype)
    counts = allocate((*tasks, len(Counts._fields)), INT64)
    counts.data.memset_async(0, counts.nbytes)
    numbers = rows.shape, rows.strides, tasks[1], capacity
    _, launch = prepare(plan_sieve, current_device(), (FORMATS[rows.dtype],), *numbers)
    launch(*(x.data.ptr for x in (rows, brackets, counts, candidates)))
    return candidates, Counts(*numpy.moveaxis(counts.get(), -1, 0))


def plan_sieve(
    device: DeviceFacts, key: Format, shape: Shape, strides: Shape, picks: int, capacity: int
) -> Plan:
    threads, items = tuning.SIEVE_THREADS, sieve_items(key.size)
    spec = kernel("select/sieve_chunk.cu", Dtype=key.cuda, kThreads=threads, kItems=items)
    memory = dict(elements=Given(0), brackets=Given(1), counts=Given(2), candidates=Given(3))
    job = dict(rows=divisor(shape[0]), length=shape[1], row_stride=strides[0], step=strides[1])
    job |= dict(picks=picks, capacity=capacity)
    blocks = shape[0] * ceil_div(shape[1], threads * items)
    return Plan((Launch(spec, blocks, threads, (memory, job)),))


def interpolate(elements: Array, goal: Goal, dtype: DType, *located: NDArray[Any]) -> Array:
    """Returns a median or a quantile for each entry of the four arrays in ``located``.

    They hold the position of an element, a pick's two weights, and the position of the next.
    """
    table = numpy.rec.fromarrays(numpy.broadcast_arrays(*located), _LOCATED)
    result, uploaded = (
        allocate(table.shape, dtype),
        uploads.upload(table.ravel().view(numpy.uint64)),
    )
    request = goal, FORMATS[elements.dtype], FORMATS[dtype]
    _, launch = prepare(plan_interpolation, current_device(), (request,), result.size)
    launch(elements.data.ptr, uploaded.data.ptr, result.data.ptr)
    return result


def plan_interpolation(device: DeviceFacts, fields: tuple[Any, ...], count: int) -> Plan:
    request, threads = Request(*fields), tuning.PICK_THREADS
    problem = Problem(device, request, rows_for(request, (1, 2), None, 1, 0), 0, 1)
    memory = dict(elements=Given(0), located=Given(1), results=Given(2), count=count)
    spec = problem.kernel("interpolate", kThreads=threads)
    return Plan((Launch(spec, ceil_div(count, threads), threads, (memory,)),))


def common_plans(device: DeviceFacts, dtype: DType) -> Iterator[Plan]:
    """A sample for float32, which reaches each kernel."""
    if dtype == "f4":
        key = FORMATS[dtype]
        yield plan_sieve(device, key, (1, 1), (key.size, key.size), 1, 1)
        yield plan_join(device, key.size, 1, 1)
        yield plan_interpolation(device, (Goal.MEDIAN, key, key), 1)
