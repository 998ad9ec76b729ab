"""Turns a search for extremes into launches."""

import itertools
from collections.abc import Iterator
from typing import Any

from cupyprims._core.axes import Axes
from cupyprims._core.dtypes import FORMATS, DType, unsigned
from cupyprims._core.layout import Axis, Placement, Shape, axes_struct, divisor
from cupyprims._core.plans import Given, InScratch, Launch, Plan, Scratch
from cupyprims._core.specs import DeviceFacts, kernel
from cupyprims._core.tracing import choose
from cupyprims._reduce import regimes, tuning
from cupyprims._reduce.problem import (
    ARGMAX,
    ARGMIN,
    COUNTER_BYTES,
    MAX,
    MIN,
    PTP,
    Problem,
    Request,
    Results,
    exact_dtype,
    problem_of,
    results_of,
    scratch_limit,
)
from cupyprims._reduce.regimes import Tiling

SCRATCH_ALIGNMENT = 16


def plan_search(
    device: DeviceFacts,
    fields: tuple[Any, ...],
    shape: Shape,
    strides: Shape | None = None,
    misalignment: int = 0,
    targets: tuple[tuple[Shape, int], ...] | None = None,
) -> Plan:
    """Takes the input's address and then each result's. Its notes are `results_of`.

    ``fields`` are a `Request`'s, and ``targets`` has a `Placement` for each result, if any is not
    contiguous and aligned.
    """
    request = Request(*fields)
    notes = results_of(request, shape)
    if 0 in shape:
        return Plan(notes=notes)
    placed = [Placement(*target) for target in targets or [()] * len(request.outputs)]
    problem, results = problem_of(device, request, shape, Placement(strides, misalignment), placed)
    is_aligned = problem.is_aligned(problem.element.alignment, problem.kept + problem.reduced)
    if problem.element.is_complex or not is_aligned:
        tiling = regimes.strided(problem)
    else:
        tiling = (
            regimes.flat(problem)
            or regimes.rows(problem, tuning.SHORT_ROW_LENGTH * problem.element.size)
            or regimes.slabs(problem)
            or regimes.columns(problem)
            or regimes.rows(problem, tuning.LEAST_RUN_BYTES)
            or regimes.strided(problem)
        )

    tilings, scratch, splits = [tiling], Scratch(), tiling.splits
    if splits > 1:
        is_flat = tiling.kernel == "flat"
        part_bytes = regimes.FLAT_PART_BYTES if is_flat else problem.found_bytes(problem.count_size)
        scratch.bytes = COUNTER_BYTES + splits * problem.outputs * part_bytes
        if is_flat or regimes.suits_last_block(problem, splits):
            scratch.cleared, scratch.ends_cleared = (0, COUNTER_BYTES), True
        else:
            tilings.append(regimes.combine(problem, splits))
    else:
        tilings = [tiling._replace(splits=1)]  # as a constant, which a template need not compute
    return Plan(_launches(request, problem, results, is_aligned, tilings, scratch), scratch, notes)


def _launches(
    request: Request,
    problem: Problem,
    results: Results,
    is_aligned: bool,
    tilings: list[Tiling],
    scratch: Scratch,
) -> tuple[Launch, ...]:
    element, outputs, bits = problem.element, request.outputs, 8 * problem.count_size
    finds_min = bool({MIN, ARGMIN, PTP} & set(outputs))
    sides = (MIN, MAX) if problem.sides == 2 else (MIN if finds_min else MAX,)
    wanted = [*sides, *(side + ARGMIN for side in sides if problem.tracks_positions)]
    if PTP in outputs:
        wanted[:2] = PTP, PTP
    # For each of the kernel's results, its number among the request's, if it has one.
    numbers = [outputs.index(output) if output in outputs else None for output in wanted]

    def by_result(values: Any) -> tuple[Any, ...]:
        return tuple(0 if number is None else values[number] for number in numbers)

    dtype, flip = element.for_ranking(descending=not finds_min)
    # One kernel serves every axis of a contiguous array, with kept axes on one side or on both.
    ranks = max(len(problem.kept), 2), len(problem.reduced), max(len(results.axes), 1)
    result_axes = [Axis(axis.extent, by_result(axis.strides)) for axis in results.axes]
    splits = tilings[0].splits
    memory = dict(
        input=Given(0),
        scratch=InScratch(0) if splits > 1 else 0,
        results=by_result([Given(1 + i) for i in range(len(outputs))]),
    )
    job = dict(
        input_offset=problem.offset,
        outputs=problem.outputs,
        length=problem.length,
        flip=flip,
        subtracts=PTP in outputs,
        splits=divisor(splits),
        last_block_combines=scratch.ends_cleared,
        kept=axes_struct(problem.kept, ranks[0], 1, bits),
        reduced=axes_struct(problem.reduced, ranks[1], 2, bits),
        results=axes_struct(result_axes, ranks[2], len(wanted), bits),
        result_offsets=by_result(results.offsets),
    )
    common: dict[str, Any] = dict(
        Dtype=dtype,
        Count=unsigned(problem.count_size),
        Index=results.index_format.cuda,
        **_casts(request, dtype),
        kSides=problem.sides,
        kNans="Nans::kLast" if request.ignore_nan and element.is_float else "Nans::kFirst",
        kTracksPositions=problem.tracks_positions,
        **dict(zip(("kKeptRank", "kReducedRank", "kResultRank"), ranks, strict=True)),
        kAlignedInput=is_aligned,
        kAlignedResults=results.is_aligned,
        kPartialBytes=problem.found_bytes(problem.count_size),
    )

    def launch(tiling: Tiling) -> Launch:
        # A run-time flip lets functions share a kernel. It costs up to 15% where instructions limit
        # the speed, as in rows.cu, and where bytes would otherwise need no instruction for a key.
        is_fixed = tiling.kernel == "rows" or (
            problem.sides == 2 and (element.is_float or element.is_bool)
        )
        is_fixed |= tiling.kernel in ("slabs", "columns") and dtype == "Unsigned<u8>" and not flip
        flips: dict[str, Any] = dict(
            kReadsFlip=not is_fixed, kFlip=f"{flip % 2**64 if is_fixed else 0}ull"
        )
        spec = kernel(
            f"reduce/{tiling.kernel}.cu",
            tiling.shared_bytes,
            **common,
            **flips,
            **tiling.parameters,
        )
        arguments = (memory, job, tiling.struct) if tiling.struct else (memory, job)
        return Launch(spec, tiling.blocks * tiling.splits, tiling.threads, arguments)

    return tuple(map(launch, tilings))


def _casts(request: Request, signless: str) -> dict[str, str]:
    """The dtypes that a value goes through. Without a cast, both signs can share a kernel."""
    names = "Source", "Difference", "Value"
    if request.cast_to is None or request.finds_indices:
        return dict.fromkeys(names, signless)
    steps = (
        request.dtype,
        exact_dtype(request.dtype, request.outputs, request.cast_to),
        request.cast_to,
    )
    return {name: FORMATS[dtype].cuda for name, dtype in zip(names, steps, strict=True)}


def plan_buffer(_: Any, dtype: DType, axis: Axes, shape: Shape) -> Plan:
    """Its notes are the size of a caller's ``buffer``, which may start at any address."""
    limit = scratch_limit(dtype, shape, axis)
    return Plan(notes=choose(limit, limit + (SCRATCH_ALIGNMENT - 1), 0))


def sample_plans(device: DeviceFacts, request: Request) -> Iterator[Plan]:
    """One function's plans for each kernel, and each variant, that a contiguous array reaches."""
    inner_shapes = (1 << 10,), (1,), (2,), (5,), (5, 3), (160 // request.dtype.itemsize, 128)
    for shape, axis in (
        ((1 << 10,), None),
        *(((1 << 10, *inner_shape), 1) for inner_shape in inner_shapes),
        *(((1 << 20, width), 0) for width in (128, 1001)),
    ):
        yield plan_search(device, request._replace(axis=axis), shape)
    yield plan_search(device, request, (1 << 20,), (2 * request.dtype.itemsize,))


def common_plans(device: DeviceFacts, dtype: DType) -> Iterator[Plan]:
    """`ptp` and the extremes with one index share the kernels of these."""
    every_outputs = (ARGMIN,), (ARGMAX,), (MIN,), (MAX,), (MIN, MAX), (MIN, ARGMIN, MAX, ARGMAX)
    for outputs, ignore_nan in itertools.product(every_outputs, (False, True)):
        yield from sample_plans(device, Request(dtype, outputs, ignore_nan=ignore_nan))
