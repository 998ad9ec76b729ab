"""Turns a filter into launches: one, or for the extremes of a box one for each group of axes.

A plan takes the addresses of the input and of the output, and then the bytes of the fill.
"""

import struct
from collections.abc import Callable, Iterator, Sequence
from math import prod
from typing import NamedTuple

from cupyprims._border.borders import Border
from cupyprims._core import layout
from cupyprims._core.dtypes import FORMATS, DType
from cupyprims._core.layout import Shape
from cupyprims._core.plans import Given, Launch, Plan, Pointer, Scratch
from cupyprims._core.specs import RESERVED_SHARED_BYTES, DeviceFacts, ceil_div, kernel
from cupyprims._filter.problem import MAXIMUM, MEDIAN, Axis, Problem, Request, Span, Window, merged
from cupyprims._filter.regimes import chords, network, separable, sorting
from cupyprims._filter.regimes.regime import Regime, ints


class _Buffer(NamedTuple):
    pointer: Pointer
    dtype: DType
    strides: Shape
    misalignment: int = 0


def plan_filter(
    device: DeviceFacts,
    request: Request,
    overlaps: bool,
    shape: Shape,
    strides: tuple[Shape | None, Shape | None] = (None, None),
    misalignments: tuple[int, int] = (0, 0),
) -> Plan:
    """The pairs are for the input and the output. ``overlaps`` says that the two share memory."""
    dtype, spans, scratch = request.dtype, request.window.spans, Scratch()
    source, output = (
        _Buffer(Given(i), x, strides[i] or layout.c_strides(shape, x.itemsize), misalignments[i])
        for i, x in enumerate((dtype, request.result))
    )
    # Scattered writes cost more than scattered reads, so the output gives the order of the axes.
    order = list(range(len(shape)))
    if strides[1]:
        order.sort(key=lambda axis: abs(output.strides[axis]), reverse=True)

    def problem_of(group: set[int], *buffers: _Buffer) -> Problem:
        axes = (
            Axis(
                i,
                shape[i],
                tuple(x.strides[i] for x in buffers),
                spans[i] if i in group else Span(),
            )
            for i in order
        )
        starts = tuple(x.misalignment for x in buffers)
        return Problem(request._replace(result=buffers[1].dtype), merged(axes), starts)

    def new_buffer() -> _Buffer:
        packed = layout.c_strides([shape[i] for i in order], dtype.itemsize)
        by_axis = tuple(packed[order.index(i)] for i in range(len(shape)))
        return _Buffer(scratch.allot(prod(shape) * dtype.itemsize), dtype, by_axis)

    filtered = [axis for axis in order if spans[axis].size > 1]
    groups = [set(filtered)]
    if request.is_separable:
        groups = _grouped(device, filtered, lambda group: problem_of(group, source, output))
    if overlaps and len(groups) % 2:  # the first pass must not write the output, so the last copies
        groups.append(set())

    # The passes before the last take turns at two buffers. One is the output, if it is wide enough.
    buffers = [new_buffer() for _ in groups[1:2]]
    if len(groups) > 2:
        is_wide = output.dtype.itemsize >= dtype.itemsize
        buffers.append(output._replace(dtype=dtype) if is_wide else new_buffer())
    targets = [buffers[i % 2] for i in reversed(range(len(groups) - 1))] + [output]

    launches = []
    for group, target in zip(groups, targets, strict=True):
        regime = _regime_for(device, problem_of(group, source, target))
        launches.append(_launch(device, regime, source.pointer, target.pointer))
        source = target
    return Plan(tuple(launches), scratch)


def _grouped(
    device: DeviceFacts, axes: Sequence[int], problem_of: Callable[[set[int]], Problem]
) -> list[set[int]]:
    """From the innermost on, axes share a pass for as long as that pays."""
    groups = [set(axes[-1:])]
    for axis in reversed(axes[:-1]):
        options = groups[-1] | {axis}, groups[-1], {axis}
        if separable.pays_to_fuse(device, *map(problem_of, options)):
            groups[-1].add(axis)
        else:
            groups.append({axis})
    return groups


def _regime_for(device: DeviceFacts, problem: Problem) -> Regime:
    if problem.request.is_separable or max(problem.sizes) == 1:
        return separable.regime(device, problem)
    if regime := network.regime(device, problem):
        return regime
    return chords.regime(problem) if problem.request.is_extreme else sorting.regime(device, problem)


def _launch(device: DeviceFacts, regime: Regime, source: Pointer, target: Pointer) -> Launch:
    problem, tiling = regime.problem, regime.tiling
    request, axes, _ = problem
    blocks_per_sm = min(
        device.resident_threads(regime.registers) // regime.threads,
        device.shared_per_sm // (regime.shared_bytes + RESERVED_SHARED_BYTES),
    )
    spec = kernel(
        f"filter/{regime.kernel}.cu",
        regime.shared_bytes,
        Dtype=FORMATS[request.dtype].cuda,
        Result=FORMATS[request.result].cuda,
        kDescends=request.kernel_rank != request.rank,
        kKeysPerWord=tiling.keys_per_word,
        kWindow=ints(problem.sizes),
        kPiece=ints(tiling.piece),
        kTile=ints(tiling.tile),
        kPitches=ints(tiling.pitches),
        kRegionSlots=tiling.slots,
        kRowAxes=tiling.row_axes,
        kColumnWidth=tiling.column_width,
        kAligned=problem.is_aligned,
        kHasFill=any(axis.span.border is Border.CONSTANT for axis in axes),
        kThreads=regime.threads,
        kBlocksPerSm=blocks_per_sm or 1,
        kSharedBytes=regime.shared_bytes,
        **regime.parameters,
    )
    tiles = [ceil_div(axis.length, n) for axis, n in zip(axes, tiling.extents, strict=True)]
    (percent_bits,) = struct.unpack("q", struct.pack("d", request.statistic.percent))
    job = dict(
        axes=[
            dict(
                length=axis.length,
                before=axis.span.before,
                border=int(axis.span.border),
                input_stride=axis.strides[0],
                output_stride=axis.strides[1],
                tiles=layout.divisor(count),
            )
            for axis, count in zip(axes, tiles, strict=True)
        ],
        statistic=dict(percent=percent_bits, shift=request.statistic.shift),
        rank=request.kernel_rank,
        one=1,
    )
    memory = dict(input=source, output=target, fill=Given(2, 8))
    return Launch(spec, prod(tiles), regime.threads, (memory, job))


def common_plans(device: DeviceFacts, dtype: DType) -> Iterator[Plan]:
    """Each window has kernels of its own. So this is just one use of each file, for float32."""
    if dtype != "f4":
        return
    squares = {n: Window((Span(n, n // 2),) * 2, n * n) for n in (3, 15, 999)}
    notched = Window((Span(16, 8),) * 2, 255, b"\x7f" + b"\xff" * 31)
    samples = [(x, MEDIAN) for x in squares.values()] + [(squares[3], MAXIMUM), (notched, MAXIMUM)]
    for window, statistic in samples:
        yield plan_filter(device, Request(dtype, dtype, window, statistic), False, (4096, 4096))
