"""Turns a pad, or an index into a `BorderWrap`, into one launch.

Each plan takes the addresses of the array and of the result, then the fill, and then the address of
each array of coordinates. The fill is the bytes of the constants, or the address of the values.
"""

import itertools
from collections.abc import Iterator
from typing import Any, Literal, TypeAlias

from cupyprims._border import regimes
from cupyprims._border.arguments import widths_of
from cupyprims._border.borders import NUMPY_MODES, Border, cuda_name
from cupyprims._border.problem import Lookup, Span, Widths, Window, padding, problem_of
from cupyprims._core import arrays, layout
from cupyprims._core.dtypes import INT64, DType, format_of, unsigned
from cupyprims._core.layout import Placement, Shape
from cupyprims._core.plans import Given, Launch, Plan
from cupyprims._core.specs import PACK_BYTES, DeviceFacts, ceil_div, kernel
from cupyprims._core.tracing import call, fixed

FillKind: TypeAlias = Literal["sides", "device"] | None  # None is one constant


def plan_pad(
    device: DeviceFacts,
    dtype: DType,
    mode: str | Border,
    fill_kind: FillKind,
    shape: Shape,
    strides: Shape | None,
    misalignment: int,
    pad_width: Any,
) -> Plan:
    """``pad_width`` is one integer or `Widths`. The notes are the result's shape and order."""
    format_of(dtype, "array")
    border = mode if isinstance(mode, Border) else NUMPY_MODES[mode]
    is_one = not isinstance(pad_width, tuple)
    for width in [pad_width] if is_one else itertools.chain(*pad_width):
        if not 0 <= width < 1 << 63:
            call(widths_of, pad_width, len(shape))  # which raises the error
    widths = ((pad_width, pad_width),) * len(shape) if is_one else pad_width
    if border is not Border.CONSTANT:
        check_edges(shape, widths)
    spans, is_f_order = padding(shape, widths), False
    if strides is not None:
        axes = layout.merged(layout.axes_of(shape, strides)[::-1])
        is_f_order = [axis.stride for axis in axes] == [dtype.itemsize]
    window = Window(
        border,
        dtype.itemsize,
        shape,
        Placement(strides, misalignment),
        spans[::-1] if is_f_order else spans,
        has_sides=fill_kind == "sides",
        values=Placement((0,) * len(shape)) if fill_kind == "device" else None,
    )
    result_shape = tuple(span.extent for span in spans)
    return plan_window(window, result_shape)._replace(notes=(result_shape, is_f_order))


def check_edges(shape: Shape, widths: Widths) -> None:
    for axis, (length, pair) in enumerate(zip(shape, widths, strict=True)):
        if not length and any(pair):
            raise ValueError(
                f"axis {axis} of array is empty, so it has no edge to extend; "
                "give it a pad_width of 0, or use the mode 'constant' or 'empty'"
            )


def plan_index(
    device: DeviceFacts,
    border: Border,
    itemsize: int,
    coordinate_dtype: DType,
    shape: Shape,
    array: tuple[Shape | None, int],
    values: tuple[Shape, int] | None,
    selection: tuple[Any, ...],
) -> Plan:
    """The last three are the fields of two `Placement`s and of a `Selection`, as plain tuples."""
    result_shape, spans, lookups = selection
    window = Window(
        border,
        itemsize,
        shape,
        Placement(*array),
        tuple(Span(fixed(axis), *coordinates) for axis, *coordinates in spans),
        values=values and Placement(*values),
        lookups=tuple(Lookup(fixed(axis), strides) for axis, strides in lookups),
        coordinate_dtype=coordinate_dtype,
    )
    return plan_window(window, result_shape)


def plan_window(window: Window, result_shape: Shape) -> Plan:
    arrays.check_addressable(result_shape, window.itemsize)
    if 0 in result_shape:
        return Plan()
    problem = problem_of(window)
    if window.lookups:
        tiling = regimes.gather(window, problem)
    else:
        tiling = regimes.packs(window, problem) or regimes.elements(problem)

    has_constants = window.border is Border.CONSTANT and not window.values
    constants = has_constants * (2 * len(window.shape) if window.has_sides else 1)
    spec = kernel(
        f"border/{tiling.kernel}.cu",
        Element=unsigned(problem.itemsize),
        Index="int" if problem.index_bits == 32 else "i64",
        kAligned=problem.is_aligned,
        kRank=len(problem.axes),
        kBorder=cuda_name(window.border),
        kConstants=constants,
        kThreads=tiling.threads,
        **tiling.parameters,
    )
    fill: dict[str, Any] = dict(values=Given(2) if window.values else 0)
    if constants:
        fill = dict(constants=Given(2, constants * PACK_BYTES))
    arguments = [dict(array=Given(0), result=Given(1)), tiling.job, fill]
    if window.lookups:
        arguments.append(dict(arrays=[Given(3 + i) for i in range(len(window.lookups))]))
    blocks = ceil_div(tiling.total_threads, tiling.threads)
    return Plan((Launch(spec, blocks, tiling.threads, tuple(arguments)),))


def common_plans(device: DeviceFacts, dtype: DType) -> Iterator[Plan]:
    """Pads of signals, images and volumes, alone or in batches. float32 also gets a gather."""
    points = (9,), ((None, 0, 9, 1),), ((0, (8,)), (1, (8,)))
    if dtype == "f4":
        yield plan_index(
            device, Border.CONSTANT, dtype.itemsize, INT64, (9, 9), (None, 0), None, points
        )
    samples = itertools.product(((), (1 << 12,)), (1, 2, 3), ((), (3,), (4,)), (1024, 32))
    for (batch, rank, channels, length), border in itertools.product(samples, Border):
        widths = ((0, 0),) * len(batch) + ((1, 1),) * rank + ((0, 0),) * len(channels)
        if not batch or rank < 3:
            yield plan_pad(
                device, dtype, border, None, batch + (length,) * rank + channels, None, 0, widths
            )
