"""The modes of `numpy.pad` whose borders are computed, composed from array operations.

Each starts from the array padded with zeros, and extends one axis after another, so that a corner
is computed from the borders before it. The steps and their precision are NumPy's, because its
roundings are part of its answers. They are taken in float64, where CuPy keeps subnormals: a sum,
product or quotient of narrower floats is exactly its float64 one, rounded.
"""

import functools
from collections.abc import Callable
from typing import Any, TypeAlias

import cupy
import numpy

from cupyprims._border import arguments
from cupyprims._border.problem import Widths
from cupyprims._core import arrays
from cupyprims._core.arrays import Array
from cupyprims._core.casts import cast, widened
from cupyprims._core.dtypes import FORMATS, DType, whole_numbers_in
from cupyprims._core.messages import brief
from cupyprims._core.specs import bits_to_cover
from cupyprims._reduce import api as extremes
from cupyprims._select.statistics import median

#: Fills that many elements at the start and at the end of an array's first axis.
Extender: TypeAlias = Callable[[Array, int, int], None]


def extenders(mode: str, option: Any, array: Array) -> list[Extender]:
    """Returns one for each axis. It checks ``option``, the value of the mode's keyword."""
    if mode == "linear_ramp":
        return [functools.partial(_ramps, pair) for pair in _end_values(option, array)]
    if mode in STATISTICS:
        pairs = _stat_lengths(option, mode, array)
        return [functools.partial(_statistics, STATISTICS[mode], pair) for pair in pairs]
    return [functools.partial(_odd_reflections, mode == "reflect")] * array.ndim


def extend(padded: Array, widths: Widths, by_axis: list[Extender]) -> None:
    inside = [slice(a, n - b) for n, (a, b) in zip(padded.shape, widths, strict=True)]
    for axis, extender in enumerate(by_axis):
        inside[axis] = slice(None)
        if any(widths[axis]):
            extender(cupy.moveaxis(padded[tuple(inside)], axis, 0), *widths[axis])


def apply(padded: Array, widths: Widths, function: Any, options: dict[str, Any]) -> None:
    """Calls a user's function on every vector along every axis."""
    for axis, pair in enumerate(widths):
        vectors = cupy.moveaxis(padded, axis, -1)
        for index in numpy.ndindex(vectors.shape[:-1]):
            function(vectors[index], pair, axis, options)


def _assign(target: Array, source: Array) -> None:
    arrays.copy_bits(target, cupy.broadcast_to(source, target.shape))


def _rounded(wide: Array, dtype: DType) -> Array:
    """Rounds to a float dtype's precision, but keeps the result in float64."""
    return widened(cast(wide, dtype))


def _divided(wide: Array, count: int, dtype: DType) -> Array:
    """Divides as NumPy does in that dtype. It multiplies a complex number by the reciprocal."""
    if dtype.kind == "c":
        real = numpy.finfo(dtype).dtype.type
        return _rounded(wide * float(real(1) / real(count)), dtype)
    return _rounded(wide / float(dtype.type(count)), dtype)


def _end_values(option: Any, array: Array) -> tuple[tuple[Any, Any], ...]:
    values = arrays.on_host(0 if option is None else option, "end_values")
    kind = values.dtype.kind
    if values.dtype not in FORMATS or (kind == "c" and array.dtype.kind != "c"):
        raise TypeError(f"end_values must be numbers that suit {array.dtype}, not {brief(option)}")
    values = values.astype("f4") if kind == "V" else values
    if array.dtype.kind in "iu":  # NumPy's ramp would wrap on the way to an end that does not fit
        held = whole_numbers_in(array.dtype)
        if not all(held.start <= end < held.stop for end in values.ravel().tolist()):
            raise OverflowError(f"end_values must fit {array.dtype}, not {brief(option)}")
    return arguments.as_pairs(values, array.ndim, "end_values")


def _ramps(end_values: tuple[Any, Any], lines: Array, before: int, after: int) -> None:
    for view, width, end in zip((lines, lines[::-1]), (before, after), end_values, strict=True):
        if width:
            _assign(view[:width], _ramp(end, view[width : width + 1], width))


def _ramp(end: Any, edge: Array, width: int) -> Array:
    """`numpy.linspace` from the end to the edge, which is left out."""
    # NumPy works on bfloat16, whose kind is V, in float32, and on integers in float64.
    dtype = numpy.result_type(numpy.float32 if edge.dtype.kind == "V" else edge.dtype, end)
    dtype = dtype if dtype.kind in "fc" else numpy.dtype(numpy.float64)
    start = (complex if dtype.kind == "c" else float)(dtype.type(end))
    rise = _rounded(widened(edge) - start, dtype)
    step = _divided(rise, width, dtype)
    counts = cupy.arange(width, dtype=numpy.float64).reshape((width,) + (1,) * (edge.ndim - 1))
    counts = _rounded(counts, dtype)
    # If any step is zero, perhaps by underflow, NumPy divides first and multiplies afterwards.
    risen = cupy.where((step == 0).any(), _divided(counts, width, dtype) * rise, counts * step)
    ramp = _rounded(_rounded(risen, dtype) + start, dtype)
    return cast(cupy.floor(ramp) if edge.dtype.kind in "iu" else ramp, edge.dtype)


def _mean(lines: Array) -> Array:
    dtype = lines.dtype
    sum_dtype = numpy.result_type(dtype, "f4" if FORMATS[dtype].is_float else "f8")
    wide, count = widened(lines), lines.shape[0]
    total = _rounded(wide.sum(0, keepdims=True), sum_dtype)
    mean = _divided(total, count, sum_dtype)
    if FORMATS[dtype].is_float and count:  # a sum may overflow, and a mean cannot
        scale = 0.5 ** bits_to_cover(count)
        of_scaled = (wide * scale).sum(0, keepdims=True) / (count * scale)
        mean = cupy.where(cupy.isfinite(total), mean, of_scaled)
    return _as_elements(mean, dtype)


def _median(lines: Array) -> Array:
    middle = median(lines, 0)
    return middle if middle.dtype == lines.dtype else _as_elements(middle, lines.dtype)


def _as_elements(wide: Array, dtype: DType) -> Array:
    return cast(cupy.rint(wide) if dtype.kind in "iu" else wide, dtype)


STATISTICS: dict[str, Callable[[Array], Array]] = {
    "maximum": functools.partial(extremes.max, axis=0),
    "minimum": functools.partial(extremes.min, axis=0),
    "mean": _mean,
    "median": _median,
}


def _stat_lengths(option: Any, mode: str, array: Array) -> list[tuple[int, int]]:
    if option is None:
        return [(length, length) for length in array.shape]
    lengths = arrays.on_host(option, "stat_length")
    if lengths.dtype.kind not in "iuf":
        raise TypeError(f"stat_length must hold numbers, not {brief(option)}")
    lengths = lengths.round()
    least = 0 if mode in ("mean", "median") and FORMATS[array.dtype].is_float else 1
    if not (lengths >= least).all():
        raise ValueError(
            f"stat_length must be at least {least} for the {mode} of {array.dtype}, "
            f"not {brief(option)}"
        )
    pairs = zip(arguments.as_pairs(lengths, array.ndim, "stat_length"), array.shape, strict=True)
    return [(int(min(float(a), length)), int(min(float(b), length))) for (a, b), length in pairs]


def _statistics(
    statistic: Callable[[Array], Array],
    counts: tuple[int, int],
    lines: Array,
    before: int,
    after: int,
) -> None:
    end = lines.shape[0] - after
    of_part = functools.cache(lambda start, stop: statistic(lines[start:stop]))  # often the same
    if before:
        _assign(lines[:before], of_part(before, before + counts[0]))
    if after:
        _assign(lines[end:], of_part(end - counts[1], end))


def _odd_reflections(skips_edge: bool, lines: Array, before: int, after: int) -> None:
    """Reflects as many whole copies of the array as there are by then, until both ends are full."""
    sides, missing = (lines, lines[::-1]), [before, after]
    length = lines.shape[0] - before - after
    if length == 1:
        for view, width in zip(sides, missing, strict=True):
            _assign(view[:width], view[width : width + 1])
        return
    copy_length = length - skips_edge
    while any(missing):
        available = (lines.shape[0] - sum(missing) - skips_edge) // copy_length * copy_length
        for side, view in enumerate(sides):
            edge = missing[side]
            if count := min(available, edge):
                mirrored = view[edge + skips_edge :][:count][::-1]
                _assign(view[edge - count : edge], _opposite(mirrored, view[edge : edge + 1]))
                missing[side] -= count


def _opposite(values: Array, centre: Array) -> Array:
    """``2 * centre - values``."""
    dtype = values.dtype
    if dtype.kind == "b":
        return centre | values
    if dtype.kind in "iu":
        return centre + centre - values
    return cast(_rounded(widened(centre) * 2.0, dtype) - widened(values), dtype)
