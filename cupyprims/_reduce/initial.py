"""NumPy's ``initial`` and ``where``, around a plain search for an extreme."""

import math
from typing import Any

import cupy
import numpy

from cupyprims._core import arrays, layout, outputs, uploads
from cupyprims._core.arrays import Array, ArrayLike, allocate
from cupyprims._core.axes import Axes, as_axes, reduced_axes, reduced_shape
from cupyprims._core.dtypes import DType
from cupyprims._core.graphs import capturable
from cupyprims._core.messages import brief
from cupyprims._reduce.run import deliver, find


@capturable
def find_from(
    initial: Any,
    where: Any,
    a: ArrayLike,
    wanted: int,
    axis: Axes,
    keepdims: bool,
    ignore_nan: bool,
    out: Array | None,
) -> Array:
    """``initial`` replaces what ``where`` leaves out, and then competes with each extreme."""
    a = arrays.take_numbers(a, "a")
    axes = reduced_axes(a.shape, as_axes(axis), allow_empty=True)
    shape = reduced_shape(a.shape, axes, keepdims)
    if initial is None:
        raise ValueError("where needs an initial value, for a slice that it leaves empty")
    if out is not None:
        outputs.check_out(out, shape, None)
        outputs.check_cast(a.dtype, out.dtype)
    start = _as_bits(_as_element(initial, a.dtype))[()]

    if where is not True:
        kept = cupy.where(_mask_for(a, where), _as_bits(arrays.aligned(a)), start)
        a = kept.view(a.dtype)
    rivals = allocate((2, math.prod(shape)), a.dtype)
    _as_bits(rivals)[...] = start
    if a.size:
        find(a, (wanted,), axes, keepdims, ignore_nan, None, rivals[1].reshape(shape))
    result = find(rivals, (wanted,), 0, False, ignore_nan, None, None)[0].reshape(shape)
    if out is None:
        return result
    deliver(out, result, result.dtype)
    return out


def _as_element(initial: Any, dtype: DType) -> Any:
    given = arrays.on_host(initial, "initial")
    if given.ndim or not isinstance(given.item(), int | float | complex):
        raise TypeError(f"initial must be a number, not {brief(initial)}")
    try:
        return numpy.array(given.item(), dtype)
    except (OverflowError, TypeError, ValueError) as error:
        raise type(error)(
            f"initial must be a number that {dtype} holds, not {brief(initial)}"
        ) from None


def _as_bits(a: Any) -> Any:
    """CuPy moves these unchanged, whatever it would do to a subnormal or a bfloat16."""
    return a if a.itemsize == 16 else a.view(f"u{a.itemsize}")


def _mask_for(a: Array, where: Any) -> Array:
    mask = uploads.numbers_on_device(where, "where")
    if mask.dtype.kind != "b":
        raise TypeError(f"where must hold bools, not {mask.dtype}; pass where != 0")
    if layout.broadcast_shapes((mask.shape, a.shape)) != a.shape:
        raise ValueError(f"where of shape {mask.shape} must broadcast to the shape of a, {a.shape}")
    return mask
