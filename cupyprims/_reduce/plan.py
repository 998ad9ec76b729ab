"""Chooses the kernels for a search for extremes."""

from collections.abc import Iterator
from math import prod
from typing import NamedTuple

from cupyprims._core.dtypes import DType, format_of
from cupyprims._core.specs import DeviceFacts, KernelSpec
from cupyprims._reduce import regimes, tuning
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
    partial_bytes,
    pose,
    reduced_axes,
)
from cupyprims._reduce.regimes import Means, Step
from cupyprims._reduce.tuning import Tuning


class Plan(NamedTuple):
    problem: tuple[int, ...]  # `Problem` in the kernels
    steps: tuple[Step, ...]


def scratch_limit(dtype: DType, shape: Shape, axis: Axes, tuned: Tuning) -> int:
    """The most scratch memory that a plan takes, whatever the layout and the device."""
    element = format_of(dtype, "a")
    length = prod(shape[i] for i in reduced_axes(shape, axis))
    size, outputs = prod(shape) * element.size, prod(shape) // length
    least_partials = 2 * outputs * partial_bytes(element, place_bytes=0, sides=1)
    most_partials = tuned.most_splits * outputs * partial_bytes(element, place_bytes=8, sides=2)
    limit = min(size // tuned.input_bytes_per_scratch_byte, tuned.most_scratch_bytes, most_partials)
    return limit if limit >= least_partials else 0


def _first_step(problem: Problem, means: Means) -> Step:
    if problem.element.is_complex or not problem.aligned_input:
        return regimes.strided(problem, means)
    return (
        regimes.flat(problem, means)
        or regimes.rows(problem, means, means.tuning.short_row_bytes)
        or regimes.slabs(problem, means)
        or regimes.columns(problem, means)
        or regimes.rows(problem, means, means.tuning.least_run_bytes)
        or regimes.strided(problem, means)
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
    steps = (step, regimes.combine(problem, step.splits, tuned)) if step.splits > 1 else (step,)
    return Plan(problem.words(step.splits), steps)


_EVERY_FUNCTIONS_OUTPUTS = (
    *((output,) for output in (ARGMIN, ARGMAX, MIN, MAX, PTP)),
    *((MIN, MAX), (MIN, ARGMIN), (MAX, ARGMAX), (MIN, ARGMIN, MAX, ARGMAX)),
)
# A shape and an axis for each kernel that a contiguous array can reach, and for each variant of it.
_SAMPLES: tuple[tuple[Shape, Axes], ...] = (
    ((1 << 10,), None),
    ((1 << 10, 1 << 10), 1),
    ((1 << 10, 5), 1),
    ((1 << 10, 5, 3), 1),
    ((1 << 20, 8), 0),
    ((1 << 10, 1001), 0),
    ((1 << 10, 1 << 10, 2), (0, 2)),
)


def kernels(dtype: DType, device: DeviceFacts) -> Iterator[KernelSpec]:
    """The kernels for one dtype's contiguous arrays, argmin's first. They may repeat."""
    for outputs in _EVERY_FUNCTIONS_OUTPUTS:
        if outputs == (PTP,) and dtype.kind == "b":
            continue
        for ignore_nan in (False,) if outputs == (PTP,) else (False, True):
            for shape, axis in _SAMPLES:
                search, targets = Search(outputs, axis, False, ignore_nan), (Placement(),) * len(outputs)
                plan = plan_search(dtype, shape, Placement(), search, targets, device, tuning.TUNING)
                yield from (step.launch.kernel for step in plan.steps)
