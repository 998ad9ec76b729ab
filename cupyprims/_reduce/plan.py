"""Chooses the kernels for a search for extremes."""

import itertools
from collections.abc import Iterator
from math import prod
from typing import NamedTuple

from cupyprims._core.axes import Axes, reduced_axes
from cupyprims._core.dtypes import DType, format_of
from cupyprims._core.layout import Placement, Shape
from cupyprims._core.specs import DeviceFacts, KernelSpec
from cupyprims._reduce import tuning
from cupyprims._reduce.problem import (
    ARGMAX,
    ARGMIN,
    MAX,
    MIN,
    PTP,
    Problem,
    Search,
    candidate_bytes,
    pose,
)
from cupyprims._reduce.regimes import columns, combine, flat, rows, slabs, strided
from cupyprims._reduce.regimes.common import COUNTER_BYTES, Means, Step
from cupyprims._reduce.tuning import Tuning


class Plan(NamedTuple):
    problem: tuple[int, ...]  # `Problem` in the kernels
    steps: tuple[Step, ...]


def scratch_limit(dtype: DType, shape: Shape, axis: Axes, tuned: Tuning) -> int:
    """The most scratch memory that a plan takes, whatever the layout and the device."""
    element = format_of(dtype, "a")
    length = prod(shape[i] for i in reduced_axes(shape, axis))
    size, outputs = prod(shape) * element.size, prod(shape) // length
    least_partials = 2 * outputs * candidate_bytes(element, place_bytes=0)
    most_partials = tuned.most_splits * outputs * 2 * candidate_bytes(element, place_bytes=8)
    limit = min(
        size // tuned.input_bytes_per_scratch_byte,
        tuned.most_scratch_bytes,
        COUNTER_BYTES + most_partials,
    )
    return limit if limit >= least_partials else 0


def _first_step(problem: Problem, means: Means) -> Step:
    if problem.element.is_complex or not problem.aligned_input:
        return strided.step(problem, means)
    return (
        flat.step(problem, means)
        or rows.step(problem, means, means.tuning.short_row_length * problem.element.size)
        or slabs.step(problem, means)
        or columns.step(problem, means)
        or rows.step(problem, means, means.tuning.least_run_bytes)
        or strided.step(problem, means)
    )


def plan_search(
    dtype: DType,
    shape: Shape,
    placement: Placement,
    search: Search,
    targets: tuple[Placement, ...],
    device: DeviceFacts,
    tuned: Tuning,
) -> Plan:
    """The plan of a checked search whose results are not empty."""
    problem = pose(dtype, shape, placement, search, targets, tuned)
    step = _first_step(
        problem, Means(device, tuned, scratch_limit(dtype, shape, search.axis, tuned))
    )
    words = problem.words(step.splits, step.last_block_combines)
    if step.splits == 1 or step.last_block_combines:
        return Plan(words, (step,))
    return Plan(words, (step, combine.step(problem, step.splits, tuned)))


_EVERY_FUNCTIONS_OUTPUTS = (
    *((output,) for output in (ARGMIN, ARGMAX, MIN, MAX, PTP)),
    *((MIN, MAX), (MIN, ARGMIN), (MAX, ARGMAX), (MIN, ARGMIN, MAX, ARGMAX)),
)


def _samples(itemsize: int) -> Iterator[tuple[Shape, Placement, Axes]]:
    """An input for each kernel, and for each variant that a contiguous array's axes reach."""
    yield (1 << 10,), Placement(), None
    for inner_shape in ((1 << 10,), (1,), (2,), (5,), (5, 3), (160 // itemsize, 128)):
        yield (1 << 10, *inner_shape), Placement(), 1
    for width in (128, 1001):
        yield (1 << 20, width), Placement(), 0
    yield (1 << 20,), Placement((2 * itemsize,)), None


def kernels_of(dtype: DType, search: Search, device: DeviceFacts) -> Iterator[KernelSpec]:
    """One function's kernels for a contiguous array, whole or along one axis. They may repeat."""
    targets = (Placement(),) * len(search.outputs)
    for shape, placement, axis in _samples(dtype.itemsize):
        along = search._replace(axis=axis)
        plan = plan_search(dtype, shape, placement, along, targets, device, tuning.TUNING)
        yield from (step.launch.kernel for step in plan.steps)


def kernels(dtype: DType, device: DeviceFacts) -> Iterator[KernelSpec]:
    """Those of every function."""
    for outputs, ignore_nan in itertools.product(_EVERY_FUNCTIONS_OUTPUTS, (False, True)):
        if outputs != (PTP,) or not (ignore_nan or dtype.kind == "b"):
            yield from kernels_of(dtype, Search(outputs, ignore_nan=ignore_nan), device)
