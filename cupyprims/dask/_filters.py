"""The public window filters."""

import functools
from collections.abc import Callable, Sequence
from typing import Any

import cupy
import dask.array as da
from numpy.typing import DTypeLike

from cupyprims._core import arrays, casts
from cupyprims._core.arrays import Array
from cupyprims._core.axes import Axes
from cupyprims._core.dtypes import DType
from cupyprims._core.scalars import as_number
from cupyprims._filter.api import Integers, Mode
from cupyprims._filter.arguments import (
    line_of,
    statistic_of_percentile,
    statistic_of_rank,
    window_of,
)
from cupyprims._filter.problem import MAXIMUM, MEDIAN, MINIMUM, Statistic, Window
from cupyprims._filter.run import run_filter, take_input
from cupyprims._reduce.run import deliver
from cupyprims.dask._arguments import check_array, check_sizes
from cupyprims.dask._graph import Graph
from cupyprims.dask._halos import filtered_chunks, is_cut


def median_filter(
    input: da.Array,
    size: Integers | None = None,
    footprint: Any = None,
    output: DTypeLike | None = None,
    mode: Mode | Sequence[Mode] = "reflect",
    cval: float = 0.0,
    origin: Integers = 0,
    axes: Axes = None,
) -> da.Array:
    """Replace each element with the median of the window around it.

    Parameters
    ----------
    input : dask.array.Array
        With CuPy chunks of any sizes, which the result keeps.
    output : dtype, optional
        That of the result.
    size, footprint, mode, cval, origin, axes
        As for `cupyprims.ndimage.median_filter`. The border is that of the whole array.

    Examples
    --------
    >>> a = dask.array.from_array(cupy.asarray([1, 9, 2, 3, 0, 4]), chunks=1)
    >>> cupyprims.dask.ndimage.median_filter(a, 3).compute().tolist()
    [1, 2, 3, 2, 3, 4]
    """
    check_array(input, "input", needs_sizes=False)
    window = window_of(input.ndim, size, footprint, mode, origin, axes, finds_extremes=False)
    return _filtered("median_filter", input, window, MEDIAN, output, cval)


def rank_filter(
    input: da.Array,
    rank: int,
    size: Integers | None = None,
    footprint: Any = None,
    output: DTypeLike | None = None,
    mode: Mode | Sequence[Mode] = "reflect",
    cval: float = 0.0,
    origin: Integers = 0,
    axes: Axes = None,
) -> da.Array:
    """`cupyprims.ndimage.rank_filter`, with `input` and `output` as in `median_filter`."""
    check_array(input, "input", needs_sizes=False)
    window = window_of(input.ndim, size, footprint, mode, origin, axes, finds_extremes=False)
    return _filtered(
        "rank_filter", input, window, statistic_of_rank(rank, window.area), output, cval
    )


def percentile_filter(
    input: da.Array,
    percentile: float,
    size: Integers | None = None,
    footprint: Any = None,
    output: DTypeLike | None = None,
    mode: Mode | Sequence[Mode] = "reflect",
    cval: float = 0.0,
    origin: Integers = 0,
    axes: Axes = None,
) -> da.Array:
    """`cupyprims.ndimage.percentile_filter`, with `input` and `output` as in `median_filter`."""
    check_array(input, "input", needs_sizes=False)
    window = window_of(input.ndim, size, footprint, mode, origin, axes, finds_extremes=False)
    return _filtered(
        "percentile_filter", input, window, statistic_of_percentile(percentile), output, cval
    )


def minimum_filter(
    input: da.Array,
    size: Integers | None = None,
    footprint: Any = None,
    output: DTypeLike | None = None,
    mode: Mode | Sequence[Mode] = "reflect",
    cval: float = 0.0,
    origin: Integers = 0,
    axes: Axes = None,
) -> da.Array:
    """`cupyprims.ndimage.minimum_filter`, with `input` and `output` as in `median_filter`."""
    check_array(input, "input", needs_sizes=False)
    window = window_of(input.ndim, size, footprint, mode, origin, axes, finds_extremes=True)
    return _filtered("minimum_filter", input, window, MINIMUM, output, cval)


def maximum_filter(
    input: da.Array,
    size: Integers | None = None,
    footprint: Any = None,
    output: DTypeLike | None = None,
    mode: Mode | Sequence[Mode] = "reflect",
    cval: float = 0.0,
    origin: Integers = 0,
    axes: Axes = None,
) -> da.Array:
    """`cupyprims.ndimage.maximum_filter`, with `input` and `output` as in `median_filter`."""
    check_array(input, "input", needs_sizes=False)
    window = window_of(input.ndim, size, footprint, mode, origin, axes, finds_extremes=True)
    return _filtered("maximum_filter", input, window, MAXIMUM, output, cval)


def minimum_filter1d(
    input: da.Array,
    size: int,
    axis: int = -1,
    output: DTypeLike | None = None,
    mode: Mode = "reflect",
    cval: float = 0.0,
    origin: int = 0,
) -> da.Array:
    """`cupyprims.ndimage.minimum_filter1d`, with `input` and `output` as in `median_filter`."""
    check_array(input, "input", needs_sizes=False)
    window = line_of(input.ndim, size, axis, mode, origin)
    return _filtered("minimum_filter1d", input, window, MINIMUM, output, cval)


def maximum_filter1d(
    input: da.Array,
    size: int,
    axis: int = -1,
    output: DTypeLike | None = None,
    mode: Mode = "reflect",
    cval: float = 0.0,
    origin: int = 0,
) -> da.Array:
    """`cupyprims.ndimage.maximum_filter1d`, with `input` and `output` as in `median_filter`."""
    check_array(input, "input", needs_sizes=False)
    window = line_of(input.ndim, size, axis, mode, origin)
    return _filtered("maximum_filter1d", input, window, MAXIMUM, output, cval)


def _filtered(
    name: str, input: da.Array, window: Window, statistic: Statistic, output: Any, cval: Any
) -> da.Array:
    if isinstance(output, da.Array) or arrays.is_on_gpu(output):
        raise TypeError("output must be a dtype, since a Dask array cannot be written to")
    for extent, sizes, span in zip(input.shape, input.chunks, window.spans, strict=True):
        if span.size > 1 and is_cut(sizes):
            check_sizes((extent,), "input")
    cval = as_number(cval, "cval") if window.has_fill else 0
    nothing = take_input(cupy.empty(0, input.dtype))
    dtype = run_filter(nothing, window, statistic, output, cval).dtype

    # A chunk's rims are wrong at first, so whether the values fit can only be checked afterwards.
    output = None if casts.may_not_fit(input.dtype, dtype) else dtype
    options = dict(window=window, statistic=statistic, output=output, cval=cval)
    graph = Graph(name, input, window, statistic, dtype, cval)
    calls = filtered_chunks(graph, window.spans, functools.partial(run_filter, **options))
    return graph.array_by([(_cast, dtype, *call) for call in calls], input.chunks, dtype)


def _cast(dtype: DType, function: Callable[..., Array], *args: Any) -> Array:
    if (chunk := function(*args)).dtype == dtype:
        return chunk
    deliver(result := arrays.allocate(chunk.shape, dtype), chunk, chunk.dtype, "output")
    return result
