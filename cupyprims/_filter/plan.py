"""Turns a filter into launches: one, or for a box's extremes one for each group of axes.

A plan takes the addresses of the input and of the output, and then the bytes of the fill.
"""

import struct
from collections.abc import Iterator
from math import prod
from typing import NamedTuple

from cupyprims._border.borders import Border
from cupyprims._core import layout
from cupyprims._core.dtypes import FORMATS, DType
from cupyprims._core.layout import Shape
from cupyprims._core.plans import Given, Launch, Plan, Pointer, Scratch
from cupyprims._core.specs import RESERVED_SHARED_BYTES, DeviceFacts, ceil_div, kernel
from cupyprims._filter import regimes
from cupyprims._filter.problem import MAXIMUM, MEDIAN, Axis, Pass, Request, Span, Window, merged
from cupyprims._filter.regimes import Regime, ints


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
    strides: Shape | None,
    output_strides: Shape | None,
    misalignments: tuple[int, int] = (0, 0),
) -> Plan:
    """Strides are None for C order. ``overlaps`` says that the output shares the input's memory."""
    dtype, spans, scratch = request.dtype, request.window.spans, Scratch()
    source = _Buffer(Given(0), dtype, strides or layout.c_strides(shape, dtype.itemsize), misalignments[0])
    output = _Buffer(
        Given(1), request.result, output_strides or layout.c_strides(shape, request.result.itemsize), misalignments[1]
    )
    # Scattered writes cost more than scattered reads, so the output gives the order of the axes.
    order = list(range(len(shape)))
    if output_strides:
        order.sort(key=lambda axis: abs(output_strides[axis]), reverse=True)

    def pass_of(filtered: set[int], source: _Buffer, target: _Buffer) -> Pass:
        axes = (
            Axis(
                i,
                shape[i],
                (source.strides[i], target.strides[i]),
                spans[i] if i in filtered else Span(),
            )
            for i in order
        )
        return Pass(request._replace(result=target.dtype), merged(axes), (source.misalignment, target.misalignment))

    def new_buffer() -> _Buffer:
        packed = layout.c_strides([shape[i] for i in order], dtype.itemsize)
        strides = tuple(packed[order.index(i)] for i in range(len(shape)))
        return _Buffer(scratch.allot(prod(shape) * dtype.itemsize), dtype, strides)

    # A box's axes share a pass for as long as that pays. Each pass merges its other axes no worse
    # than this trial does.
    filtered = [axis for axis in order if spans[axis].size > 1]
    is_separable = request.is_extreme and request.window.footprint is None
    groups: list[set[int]] = [set() if is_separable else set(filtered)]
    for axis in reversed(filtered if is_separable else ()):
        if not groups[-1] or regimes.pays_to_fuse(
            device, pass_of({*groups[-1], axis}, source, output)
        ):
            groups[-1].add(axis)
        else:
            groups.append({axis})
    if overlaps and len(groups) % 2:  # the first pass must not write the output, so the last copies
        groups.append(set())

    # The passes before the last take turns at two buffers. One is the output, if it is wide enough.
    buffers = [new_buffer() for _ in groups[1:2]]
    if len(groups) > 2:
        is_wide = FORMATS[output.dtype].alignment >= dtype.itemsize
        buffers.append(output._replace(dtype=dtype) if is_wide else new_buffer())
    targets = [buffers[i % 2] for i in reversed(range(len(groups) - 1))] + [output]

    launches = []
    for group, target in zip(groups, targets, strict=True):
        regime = _regime_for(device, pass_of(group, source, target), is_separable or not group)
        launches.append(_launch(device, regime, source.pointer, target.pointer))
        source = target
    return Plan(tuple(launches), scratch)


def _regime_for(device: DeviceFacts, launch: Pass, is_separable: bool) -> Regime:
    if is_separable:
        return regimes.separable(device, launch)
    if regime := regimes.network(device, launch):
        return regime
    if launch.request.is_extreme:
        return regimes.chord_minima(device, launch)
    return regimes.sorted_region(device, launch) or regimes.radix_select(device, launch)


def _launch(device: DeviceFacts, regime: Regime, source: Pointer, target: Pointer) -> Launch:
    (request, axes, _), tiling = regime.launch, regime.tiling
    blocks_per_sm = min(
        device.resident_threads(regime.registers) // regime.threads,
        device.shared_per_sm // (regime.shared_bytes + RESERVED_SHARED_BYTES),
    )
    spec = kernel(
        f"filter/{regime.kernel}.cu",
        regime.shared_bytes,
        Dtype=FORMATS[request.dtype].cuda,
        Result=FORMATS[request.result].cuda,
        kDescends=request.is_extreme and request.rank > 0,
        kKeysPerWord=tiling.keys_per_word,
        kWindow=ints(regime.launch.sizes),
        kPiece=ints(tiling.piece),
        kTile=ints(tiling.tile),
        kPitches=ints(tiling.pitches),
        kRegionSlots=tiling.slots,
        kRowAxes=tiling.row_axes,
        kAligned=regime.launch.is_aligned,
        kHasFill=any(axis.span.border is Border.CONSTANT for axis in axes),
        kColumnWidth=tiling.column_width,
        kThreads=regime.threads,
        kBlocksPerSm=blocks_per_sm or 1,
        kSharedBytes=regime.shared_bytes,
        **regime.parameters,
    )
    tiles = [ceil_div(axis.length, n) for axis, n in zip(axes, tiling.extents, strict=True)]
    percent, shift = request.statistic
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
        statistic=dict(percent=struct.unpack("q", struct.pack("d", percent))[0], shift=shift),
        rank=0 if request.is_extreme else request.rank,
        one=1,
    )
    memory = dict(input=source, output=target, fill=Given(2, 8))
    return Launch(spec, prod(tiles), regime.threads, (memory, job))


def common_plans(device: DeviceFacts, dtype: DType) -> Iterator[Plan]:
    """A window has kernels of its own. So this is just one use of each file, for float32."""
    if dtype != "f4":
        return
    ring = Window((Span(3, 1), Span(99, 49)), 296, b"\x7f" + b"\xff" * 37)
    for statistic, window in (
        *((MEDIAN, Window((Span(n, n // 2),) * 2, n * n)) for n in (3, 15, 999)),
        (MAXIMUM, Window((Span(3, 1),) * 2, 9)),
        (MAXIMUM, ring),
    ):
        request = Request(dtype, dtype, window, statistic)
        yield plan_filter(device, request, False, (4096, 4096), None, None)
