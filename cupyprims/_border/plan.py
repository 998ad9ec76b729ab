"""Turns a window into one launch."""

import itertools
from collections.abc import Iterator
from typing import NamedTuple

from cupyprims._border import regimes
from cupyprims._border import tuning as tuned
from cupyprims._border.borders import Border, cuda_name
from cupyprims._border.tuning import Tuning
from cupyprims._border.window import Lookup, Span, Window, padding, walk_of
from cupyprims._core.dtypes import DType, integer, unsigned
from cupyprims._core.layout import Placement, Shape
from cupyprims._core.specs import DeviceFacts, KernelSpec, Launch, ceil_div, parameters


class Plan(NamedTuple):
    launch: Launch
    job: tuple[int, ...]  # the kernel's third argument


def plan_window(window: Window, tuning: Tuning) -> Plan:
    walk = walk_of(window, tuning.narrow_limit)
    types = {"Element": unsigned(walk.itemsize), "Index": "int" if walk.index_bits == 32 else "i64"}
    if window.lookups:
        tiling = regimes.gather(window, walk, tuning)
        types["Coordinate"] = integer(window.coordinate_dtype)
    else:
        tiling = regimes.packs(window, walk, tuning) or regimes.elements(walk, tuning)

    has_constants = window.border is Border.CONSTANT and not window.values
    declared = parameters(
        types,
        kAligned=walk.is_aligned,
        kRank=len(walk.courses),
        kBorder=cuda_name(window.border),
        kConstants=has_constants * (2 * len(window.shape) if window.has_sides else 1),
        kThreads=tiling.threads,
        **tiling.constants,
    )
    kernel = KernelSpec(f"border/{tiling.kernel}.cu", declared)
    blocks = ceil_div(tiling.total_threads, tiling.threads)
    return Plan(Launch(kernel, blocks, tiling.threads), tiling.job)


def padded(dtype: DType, shape: Shape, widths: Shape, border: Border) -> Window:
    """A contiguous array, with the same width on both sides of each axis."""
    spans = padding(shape, tuple((width, width) for width in widths))
    return Window(border, dtype.itemsize, shape, Placement(), spans)


def kernel_of(window: Window) -> KernelSpec:
    return plan_window(window, tuned.TUNING).launch.kernel


def default_kernels(dtype: DType) -> Iterator[KernelSpec]:
    """One from each file."""
    wide, narrow = (padded(dtype, (9, width), (1, 1), Border.CONSTANT) for width in (999, 9))
    points = wide._replace(spans=(Span(None, 0, 9),), lookups=(Lookup(0, (8,)), Lookup(1, (8,))))
    return map(kernel_of, (wide, narrow, points))


def kernels(dtype: DType, device: DeviceFacts) -> Iterator[KernelSpec]:
    """Those that pad signals, images and volumes, alone or in batches. They may repeat."""
    samples = itertools.product(((), (1 << 12,)), (1, 2, 3), (32, 1024), ((), (3,), (4,)))
    for (batch, rank, length, channels), border in itertools.product(samples, Border):
        widths = (0,) * len(batch) + (1,) * rank + (0,) * len(channels)
        if not batch or rank < 3:
            yield kernel_of(padded(dtype, batch + (length,) * rank + channels, widths, border))
