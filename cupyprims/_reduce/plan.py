"""Chooses the kernels for a search for extremes."""

import itertools
from collections.abc import Iterator
from math import prod
from typing import NamedTuple

from cupyprims._core.dtypes import DType, format_of
from cupyprims._core.specs import DeviceFacts, KernelSpec
from cupyprims._reduce import tuning
from cupyprims._reduce.problem import (
    ARGMAX,
    ARGMIN,
    MAX,
    MIN,
    PTP,
    Axes,
    Placement,
    Problem,
    Search,
    Shape,
    candidate_bytes,
    pose,
    reduced_axes,
)
from cupyprims._reduce.regimes import columns, combine, flat, rows, slabs, strided
from cupyprims._reduce.regimes.common import Means, Step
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
    limit = min(size // tuned.input_bytes_per_scratch_byte, tuned.most_scratch_bytes, most_partials)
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
    step = _first_step(problem, Means(device, tuned, scratch_limit(dtype, shape, search.axis, tuned)))
    steps = (step, combine.step(problem, step.splits, tuned)) if step.splits > 1 else (step,)
    return Plan(problem.words(step.splits), steps)


_EVERY_FUNCTIONS_OUTPUTS = (
    *((output,) for output in (ARGMIN, ARGMAX, MIN, MAX, PTP)),
    *((MIN, MAX), (MIN, ARGMIN), (MAX, ARGMAX), (MIN, ARGMIN, MAX, ARGMAX)),
)
# A shape, strides in elements and an axis for each kernel, and for each variant of it that one axis
# of a contiguous array can reach.
_SAMPLES: tuple[tuple[Shape, Shape | None, Axes], ...] = (
    ((1 << 10,), None, None),
    ((1 << 10, 1 << 10), None, 1),
    ((1 << 10, 2), None, 1),
    ((1 << 10, 5), None, 1),
    ((1 << 10, 5, 3), None, 1),
    ((1 << 24, 8), None, 0),
    ((1 << 10, 1001), None, 0),
    ((1 << 20,), (2,), None),
)


def kernels(dtype: DType, device: DeviceFacts) -> Iterator[KernelSpec]:
    """The kernels for one dtype's contiguous arrays, argmin's first. They may repeat."""
    for outputs, ignore_nan in itertools.product(_EVERY_FUNCTIONS_OUTPUTS, (False, True)):
        if outputs == (PTP,) and (ignore_nan or dtype.kind == "b"):
            continue
        targets = (Placement(),) * len(outputs)
        for shape, steps, axis in _SAMPLES:
            placement = Placement(steps and tuple(step * dtype.itemsize for step in steps))
            search = Search(outputs, axis, ignore_nan=ignore_nan)
            plan = plan_search(dtype, shape, placement, search, targets, device, tuning.TUNING)
            yield from (step.launch.kernel for step in plan.steps)
