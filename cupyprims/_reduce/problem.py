"""Checks a search for extremes, and reduces its arrays' layouts to a few kept and reduced axes."""

from math import prod
from typing import Any, NamedTuple

import numpy

from cupyprims._core import layout
from cupyprims._core.axes import Axes, reduced_axes, reduced_shape
from cupyprims._core.dtypes import (
    INT64,
    DType,
    Format,
    format_of,
    index_dtype_for,
    whole_numbers_in,
)
from cupyprims._core.layout import Axis, Placement, Shape
from cupyprims._core.specs import DeviceFacts
from cupyprims._core.tracing import choose, lesser
from cupyprims._reduce import tuning

MIN, ARGMIN, MAX, ARGMAX, PTP = range(5)
COUNTER_BYTES = 16  # scratch memory starts with a count of the blocks that have finished


class Request(NamedTuple):
    dtype: DType
    outputs: tuple[int, ...]
    axis: Axes = None
    keepdims: bool = False
    ignore_nan: bool = False
    index_dtype: Any = None  # as the caller spelled it
    cast_to: DType | None = None  # the dtype in which a single result is written, if not its own

    @property
    def finds_indices(self) -> bool:
        return ARGMIN in self.outputs or ARGMAX in self.outputs


def results_of(request: Request, shape: Shape) -> tuple[Shape, tuple[DType, ...]]:
    """Checks the request, and returns the shape of its results and the dtype of each."""
    dtype, outputs, axis, keepdims, ignore_nan, index_dtype, cast_to = request
    element = format_of(dtype, "a")
    if PTP in outputs and dtype.kind == "b":
        raise TypeError("a has dtype bool, which cannot be subtracted; pass a.view('uint8')")
    axes = reduced_axes(shape, axis)
    length = prod(shape[i] for i in axes)
    index_dtype = index_dtype_for(index_dtype, length, "index_dtype" if outputs[1:] else "dtype")
    if cast_to is not None:
        dtype = index_dtype = cast_to
        if request.finds_indices:
            _check_holds_indices(cast_to, -1 if ignore_nan and element.is_float else 0, length - 1)
    return (
        reduced_shape(shape, axes, keepdims),
        tuple(index_dtype if output in (ARGMIN, ARGMAX) else dtype for output in outputs),
    )


def _check_holds_indices(out_dtype: DType, first: int, last: int) -> None:
    held = whole_numbers_in(out_dtype)
    if first < held.start or last >= held.stop:
        raise ValueError(
            f"out must have a dtype that holds every index from {first} to {last}, "
            f"such as int64, not {out_dtype}"
        )


def exact_dtype(dtype: DType, outputs: tuple[int, ...], out_dtype: DType) -> DType:
    """Returns the dtype that a value has before it is cast into ``out``.

    As in CuPy, `ptp` subtracts in the common dtype, so a wider ``out`` keeps it from wrapping.
    """
    if PTP not in outputs:
        return dtype
    common = numpy.result_type(out_dtype, dtype)
    if not numpy.can_cast(common, out_dtype, "same_kind"):
        raise TypeError(f"out has dtype {out_dtype}, which cannot hold a difference of {dtype}")
    return common


def candidate_bytes(element: Format, position_bytes: int) -> int:
    """The size of ``Candidate`` in cuda/block/candidate.cuh. ``NoPosition`` takes no bytes."""
    key = max(element.size, 4)
    if position_bytes == 0 or (position_bytes == 2 and element.size <= 2):
        return key
    return 2 * max(key, position_bytes)


def scratch_limit(dtype: DType, shape: Shape, axis: Axes) -> int:
    """The most scratch memory that a plan takes, whatever the layout and the device."""
    element, axes = format_of(dtype, "a"), reduced_axes(shape, axis)
    outputs = prod(extent for i, extent in enumerate(shape) if i not in axes)
    for_most_parts = outputs * (tuning.MOST_SPLITS * 2 * candidate_bytes(element, 8))
    limit = prod(shape) * element.size // tuning.INPUT_BYTES_PER_SCRATCH_BYTE
    limit = lesser(lesser(limit, tuning.MOST_SCRATCH_BYTES), COUNTER_BYTES + for_most_parts)
    return choose(limit >= outputs * (2 * candidate_bytes(element, 0)), limit, 0)


class Problem(NamedTuple):
    """A search whose results are not empty, as the regimes see it."""

    device: DeviceFacts
    element: Format
    sides: int  # 1 for one extreme, and 2 for both
    tracks_positions: bool
    outputs: int
    length: int
    count_size: int  # of the integer that holds both of those
    scratch_limit: int
    offset: int  # of the first element of output zero, in bytes
    misalignment: int  # of that element
    kept: list[Axis]  # in memory order and ascending, with the input's strides
    reduced: list[Axis]  # in logical order, and at least one; strides in bytes, then in indices

    @property
    def bytes(self) -> int:
        return self.outputs * self.length * self.element.size

    def found_bytes(self, position_bytes: int) -> int:
        """The size of ``Found`` in cuda/reduce/found.cuh."""
        return self.sides * candidate_bytes(self.element, position_bytes * self.tracks_positions)

    def walk(self) -> list[Axis]:
        """The reduced axes in memory order, with strides in bytes and in positions."""
        steps = layout.c_strides([axis.extent for axis in self.reduced], 1)
        pairs = zip(self.reduced, steps, strict=True)
        return layout.in_memory_order(Axis(a.extent, (a.stride, step)) for a, step in pairs)

    def is_aligned(self, boundary: int, axes: list[Axis]) -> bool:
        """Whether every step along ``axes`` from the first element lands on such a boundary."""
        return layout.is_multiple(boundary, self.misalignment, *(axis.stride for axis in axes))

    def blocks_per_sm(self, threads_per_sm: int, threads: int) -> int:
        return min(threads_per_sm, self.device.threads_per_sm) // threads or 1


class Results(NamedTuple):
    """Where each result lies, in the order of the request's outputs."""

    axes: list[Axis]  # the kept axes, with a stride for each result
    offsets: tuple[int, ...]
    is_aligned: bool
    index_format: Format


def problem_of(
    device: DeviceFacts, request: Request, shape: Shape, array: Placement, targets: list[Placement]
) -> tuple[Problem, Results]:
    element, outputs = format_of(request.dtype, "a"), request.outputs
    axes = reduced_axes(shape, request.axis)
    strides = array.strides_of(shape, element.size)
    tracks_positions = element.is_complex or request.finds_indices

    # A broadcast axis repeats one element, whose first copy wins.
    steps = layout.c_strides([shape[i] for i in axes], int(tracks_positions))
    reduced = [Axis(shape[i], (strides[i], s)) for i, s in zip(axes, steps, strict=True)]
    reduced, offset = [axis for axis in reduced if axis.stride], 0
    if not tracks_positions:  # any order will do, so take memory's
        reduced, (offset, _) = layout.ascending(layout.in_memory_order(reduced), 2)
    reduced = layout.merged(reduced) or [Axis(1, (0, 0))]

    result_shape, dtypes = results_of(request, shape)
    by_result = [
        t.strides_of(result_shape, d.itemsize) for t, d in zip(targets, dtypes, strict=True)
    ]
    kept = [
        Axis(shape[i], (strides[i], *(s[i if request.keepdims else n] for s in by_result)))
        for n, i in enumerate(i for i in range(len(shape)) if i not in axes)
        if shape[i] != 1
    ]
    kept, (kept_offset, *offsets) = layout.ascending(layout.in_memory_order(kept), 1 + len(targets))
    result_axes = layout.merged(Axis(axis.extent, axis.strides[1:]) for axis in kept)
    is_aligned = all(
        layout.is_multiple(
            format_of(dtype, "out").alignment, target.misalignment, *target.strides or ()
        )
        for dtype, target in zip(dtypes, targets, strict=True)
    )
    dtype_of = dict(zip(outputs, dtypes, strict=True))
    index = format_of(dtype_of.get(ARGMIN, dtype_of.get(ARGMAX, INT64)), "out")

    counts = [prod(axis.extent for axis in group) for group in (kept, reduced)]
    problem = Problem(
        device,
        element,
        2 if PTP in outputs or {MIN, MAX} <= set(outputs) else 1,
        tracks_positions,
        outputs=counts[0],
        length=counts[1],
        count_size=4 if all(count < tuning.COUNT_LIMIT for count in counts) else 8,
        scratch_limit=scratch_limit(request.dtype, shape, request.axis),
        offset=offset + kept_offset,
        misalignment=array.misalignment + offset + kept_offset,
        kept=layout.merged(Axis(axis.extent, axis.strides[:1]) for axis in kept),
        reduced=reduced,
    )
    return problem, Results(result_axes, tuple(offsets), is_aligned, index)
