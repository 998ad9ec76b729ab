"""A window, a statistic and a fill, from the forms that `scipy.ndimage` takes."""

import math
import warnings
from collections.abc import Sequence
from typing import Any

import numpy
from numpy.lib.array_utils import normalize_axis_index, normalize_axis_tuple

from cupyprims._border.borders import SCIPY_MODES, Border
from cupyprims._core import arrays
from cupyprims._core.axes import as_axes, as_axis, as_integer
from cupyprims._core.dtypes import FORMATS
from cupyprims._core.messages import brief
from cupyprims._core.scalars import as_number
from cupyprims._filter.problem import Span, Statistic, Window

_UNFILTERED = Span()
_SIZE_LIMIT = 1 << 31


def window_of(
    ndim: int, size: Any, footprint: Any, mode: Any, origin: Any, axes: Any, finds_extremes: bool
) -> Window:
    axes = range(ndim) if axes is None else normalize_axis_tuple(as_axes(axes) or (), ndim, "axes")
    borders = [_border_of(x) for x in _for_each(mode, len(axes), "mode")]
    origins = [as_integer(x, "origin") for x in _for_each(origin, len(axes), "origin")]
    sizes, area, bits = _shape_of(size, footprint, len(axes))

    # SciPy pairs its arguments with axes that are out of order only for the extremes of a box.
    if not (finds_extremes and bits is None) and type(axes) is not range:
        ascending = sorted(axes)
        if len(axes) < ndim:
            borders, origins = ([x[axes.index(i)] for i in ascending] for x in (borders, origins))
        axes = ascending

    spans = [_UNFILTERED] * ndim
    for axis, width, shift, border in zip(axes, sizes, origins, borders, strict=True):
        if not 0 <= (before := width // 2 + shift) < width:
            raise ValueError(
                f"origin {brief(shift)} lies outside a window of {width}; "
                f"it must be from {-(width // 2)} to {(width - 1) // 2}"
            )
        if width > 1:
            spans[axis] = Span(width, before, border)
    return Window(tuple(spans), area, bits)


def line_of(ndim: int, size: Any, axis: Any, mode: Any, origin: Any) -> Window:
    axis = normalize_axis_index(as_axis(axis, "an integer"), ndim)
    return window_of(ndim, as_integer(size, "size"), None, mode, origin, axis, finds_extremes=True)


def _for_each(value: Any, count: int, name: str) -> Sequence[Any]:
    if type(value) in (int, str):
        return (value,) * count
    if arrays.is_on_gpu(value) or isinstance(value, numpy.ndarray):
        value = arrays.on_host(value, name).tolist()
    if isinstance(value, str) or not numpy.iterable(value):
        return (value,) * count
    if len(listed := tuple(value)) != count:
        raise ValueError(
            f"{name} must be one value, or one for each of the {count} filtered axes, "
            f"not {brief(value)}"
        )
    return listed


def _border_of(mode: Any) -> Border:
    if isinstance(mode, Border):
        return mode
    if isinstance(mode, str) and mode in SCIPY_MODES:
        return SCIPY_MODES[mode]
    names = ", ".join(map(repr, SCIPY_MODES))
    raise ValueError(f"mode {brief(mode)} is not supported; use a Border, or {names}")


def _shape_of(size: Any, footprint: Any, ndim: int) -> tuple[Sequence[int], int, bytes | None]:
    """Returns the window's sizes and its area, and unless it is a box its bits."""
    if footprint is None:
        if size is None:
            raise ValueError("the window is missing; pass a size or a footprint")
        sizes = [as_integer(x, "size") for x in _for_each(size, ndim, "size")]
        if not all(0 < x < _SIZE_LIMIT for x in sizes):
            raise ValueError(f"size must be at least 1 and below 2**31, not {brief(size)}")
        return sizes, math.prod(sizes), None

    if size is not None:
        warnings.warn("ignoring size because footprint is set", stacklevel=4)
    given = arrays.on_host(footprint, "footprint")
    if given.dtype not in FORMATS:
        raise TypeError(f"footprint must hold bools or numbers, not {brief(footprint)}")
    if given.ndim != ndim:
        raise ValueError(
            f"footprint must have one axis for each of the {ndim} that are filtered; "
            f"its shape is {given.shape}"
        )
    members = given.astype(bool)
    if not (area := int(numpy.count_nonzero(members))):
        raise ValueError("footprint is empty; at least one of its elements must be true")
    return members.shape, area, numpy.packbits(members).tobytes() if area < members.size else None


def statistic_of_rank(rank: Any, area: int) -> Statistic:
    if not -area <= (rank := as_integer(rank, "rank")) < area:
        raise ValueError(
            f"rank {brief(rank)} is out of range for a window of {area}; "
            f"it must be from {-area} to {area - 1}"
        )
    return Statistic(100 if rank < 0 else 0, rank)


def statistic_of_percentile(percentile: Any) -> Statistic:
    if not -100 <= (percent := as_number(percentile, "percentile")) <= 100:
        raise ValueError(f"percentile must be from -100 to 100, not {brief(percentile)}")
    return Statistic(float(percent) + 100 * (percent < 0))
