"""Widths and constants, in the forms that `numpy.pad` takes."""

import numbers
from collections.abc import Iterable
from typing import Any

import numpy
from numpy.lib.array_utils import normalize_axis_index
from numpy.typing import NDArray

from cupyprims._border.problem import Widths
from cupyprims._core import arrays
from cupyprims._core.dtypes import FORMATS, DType
from cupyprims._core.messages import brief, shortened
from cupyprims._core.specs import PACK_BYTES


def as_pairs(values: NDArray[Any], ndim: int, name: str) -> tuple[tuple[Any, Any], ...]:
    """Returns a value for before and a value for after each axis.

    Those given for all axes at once stay NumPy scalars, and others become Python's. NumPy does
    the same, and it decides how they are cast and promoted.
    """
    if values.ndim <= 2 and values.size in (1, 2) and values.shape != (2, 1):
        return ((values.flat[0], values.flat[-1]),) * ndim
    try:
        return tuple(map(tuple, numpy.broadcast_to(values, (ndim, 2)).tolist()))
    except ValueError:
        raise ValueError(
            f"{name} must be one value, a (before, after) pair, or one of those for each of the "
            f"{ndim} axes; its shape is {values.shape}"
        ) from None


def plain_widths(pad_width: Any, ndim: int) -> Widths | int:
    """Returns a pair of Python's integers for each axis, or 0. Their range is not checked."""
    if ndim and type(pad_width) in (tuple, list):  # the usual forms need no NumPy, which is slow
        is_one_pair = len(pad_width) == 2 and type(pad_width[0]) is int
        pairs = (pad_width,) * ndim if is_one_pair else pad_width
        for pair in pairs:
            if type(pair) not in (tuple, list) or len(pair) != 2:
                break
            if type(pair[0]) is not int or type(pair[1]) is not int:
                break
        else:
            if len(pairs) == ndim:
                return tuple(map(tuple, pairs))
    if isinstance(pad_width, dict):
        by_axis = [(0, 0)] * ndim
        for axis, width in pad_width.items():
            if not isinstance(axis, numbers.Integral):
                raise TypeError(f"pad_width must have integers for keys, not {brief(axis)}")
            number = normalize_axis_index(int(axis), ndim, "pad_width")
            (by_axis[number],) = widths_of(width, 1)
        return tuple(by_axis) or 0
    return widths_of(pad_width, ndim) or 0


def widths_of(pad_width: Any, ndim: int) -> Widths:
    widths = arrays.on_host(pad_width, "pad_width")
    if widths.dtype.kind != "i":
        if any(type(width) is int and abs(width) >> 63 for width in widths.ravel().tolist()):
            raise ValueError(f"pad_width {brief(pad_width)} is too large to address; ask for less")
        raise TypeError(
            f"pad_width must hold signed integers, not {widths.dtype}: {brief(pad_width)}"
        )
    if (widths < 0).any():
        raise ValueError(
            f"pad_width must not be negative, as in {brief(pad_width)}; crop with a slice"
        )
    return tuple((int(before), int(after)) for before, after in as_pairs(widths, ndim, "pad_width"))


def assign(target: NDArray[Any], value: Any, name: str) -> None:
    """Casts as NumPy's assignment does, unless bits are lost. An error names the argument."""
    try:
        if target.dtype.kind == "u" and isinstance(value, numpy.generic) and value.dtype in FORMATS:
            _check_width(int(value.real), 8 * target.itemsize)
        target[:] = value
    except (OverflowError, TypeError, ValueError) as error:
        raise type(error)(
            f"{name} must be something that {target.dtype} holds, not {brief(value)}: "
            + shortened(str(error))
        ) from None


def _check_width(number: int, bits: int) -> None:
    """NumPy would drop a scalar's high bits. A negative one, as -1 for all ones, may still fit."""
    if not -1 << bits - 1 <= number < 1 << bits:
        raise OverflowError(f"it does not fit {bits} bits, signed or unsigned")


def packed_constants(values: Iterable[Any], dtype: DType, name: str) -> bytes:
    """Returns the constants of ``Fill`` in cuda/border/job.cuh: each repeated to fill a pack."""
    packs = b""
    pack = numpy.empty(PACK_BYTES // dtype.itemsize, dtype)
    for value in values:
        assign(pack, value, name)
        packs += pack.tobytes()
    return packs
