"""The public function `pad`. The class `BorderWrap` is in wrap.py."""

import functools
import itertools
import math
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy
from cupy import ndarray
from cupy.cuda import get_current_stream

from cupyprims._border import arguments, computed
from cupyprims._border.borders import NUMPY_MODES, Border
from cupyprims._border.plan import FillKind, check_edges, plan_pad
from cupyprims._core import arrays, casts
from cupyprims._core.arrays import Array, ArrayLike, allocate
from cupyprims._core.dtypes import DType, format_of
from cupyprims._core.graphs import capturable, needs_memory
from cupyprims._core.launcher import prepare
from cupyprims._core.messages import brief, shortened
from cupyprims._core.runtime import current_device

Mode: TypeAlias = str | Border | Callable[[Array, tuple[int, int], int, dict[str, Any]], object]

_MODE_OF_BORDER = {border: mode for mode, border in NUMPY_MODES.items()}
_KEYWORDS = {
    "constant": "constant_values",
    **dict.fromkeys(("edge", "wrap", "empty")),
    **dict.fromkeys(("reflect", "symmetric"), "reflect_type"),
    "linear_ramp": "end_values",
    **dict.fromkeys(computed.STATISTICS, "stat_length"),
}


def pad(array: ArrayLike, pad_width: Any, mode: Mode = "constant", **kwargs: Any) -> Array:
    """Return the array with a border around it, as `numpy.pad` does.

    Parameters
    ----------
    array : array on the GPU
        Of any layout, and a bool, integer, float or complex dtype.
    pad_width : int, sequence or dict
        One width, a ``(before, after)`` pair, one of those for each axis, or a dict of them by
        axis. A width may be many times the axis's length.
    mode : str, Border or callable, optional
        "constant", "edge", "reflect", "symmetric" and "wrap" take one launch, as a `Border` does.
        Strings are NumPy's, so "reflect" is ``Border.REFLECT101``. "linear_ramp", "maximum",
        "minimum", "mean", "median" and "empty" are NumPy's too. A callable is given
        ``(vector, (before, after), axis, kwargs)`` for each vector along each axis in turn, on the
        GPU and padded with zeros, and fills its ends in place.
    constant_values : scalar or sequence, optional
        For "constant", in the forms of ``pad_width`` but a dict. A corner takes the value of its
        highest-numbered outside axis. The default is 0.
    end_values : scalar or sequence, optional
        For "linear_ramp": where the ramps end. The default is 0.
    stat_length : int or sequence, optional
        For the four statistics: how many elements at each end count. By default all do.
    reflect_type : {"even", "odd"}, optional
        For "reflect" and "symmetric". "odd" also mirrors the values, about the edge's.

    Returns
    -------
    cupy.ndarray
        In F order if the input is, and otherwise in C order.

    Examples
    --------
    >>> cupyprims.pad(cupy.asarray([1, 2]), (1, 3), "wrap").tolist()
    [2, 1, 2, 1, 2, 1]
    >>> cupyprims.pad(cupy.asarray([[5]]), {1: (2, 1)}, constant_values=9).tolist()
    [[9, 9, 5, 9]]
    """
    if type(array) is not ndarray or (device := current_device()) != (data := array.data).device_id:
        array, device = arrays.take_in(array, "array")
        data = array.data
    if (stream := get_current_stream(device)).ptr and needs_memory(stream):
        return capturable(pad)(array, pad_width, mode, **kwargs)
    if type(pad_width) is not int:
        pad_width = arguments.plain_widths(pad_width, array.ndim)

    fill: Any = b""  # the launcher pads it with zeros
    fill_kind: FillKind = None
    if kwargs or not (mode in NUMPY_MODES if type(mode) is str else type(mode) is Border):
        if callable(mode):
            return _pad_by_function(array, pad_width, mode, kwargs)
        mode = _checked_name(mode, kwargs)
        if mode not in NUMPY_MODES or kwargs.get("reflect_type") == "odd":
            return _pad_by_computing(array, pad_width, mode, kwargs.get(_KEYWORDS[mode] or ""))
        if "constant_values" in kwargs:
            constants, fill_kind = _constants(array, kwargs["constant_values"])
            fill = constants.data.ptr if fill_kind == "device" else constants

    dtype, address, strides = array.dtype, data.ptr, None if array._c_contiguous else array.strides
    (shape, is_f_order), launch = prepare(
        plan_pad, device, (dtype, mode, fill_kind), array.shape, strides, address & 15, pad_width
    )
    result = ndarray(shape, dtype, order="F") if is_f_order else allocate(shape, dtype)
    launch(address, result.data.ptr, fill)
    return result


def _checked_name(mode: Any, keywords: dict[str, Any]) -> str:
    name = _MODE_OF_BORDER[mode] if isinstance(mode, Border) else mode
    if not (isinstance(name, str) and name in _KEYWORDS):
        names = ", ".join(map(repr, _KEYWORDS))
        raise ValueError(
            f"mode {brief(mode)} is not supported; use a Border, a callable, or {names}"
        )
    if unknown := keywords.keys() - {_KEYWORDS[name]}:
        raise ValueError(
            f"unsupported keyword arguments for mode {name!r}: "
            f"{shortened(', '.join(sorted(unknown)))}; "
            f"it takes {_KEYWORDS[name] or 'none'}"
        )
    if keywords.get("reflect_type", "even") not in ("even", "odd"):
        raise ValueError(
            f"reflect_type must be 'even' or 'odd', not {brief(keywords['reflect_type'])}"
        )
    return name


def _constants(array: Array, values: Any) -> tuple[Any, FillKind]:
    """Returns the kernel's fill: packed constants, or one value on the device."""
    name, dtype = "constant_values", array.dtype
    format_of(dtype, "array")
    if type(values) in (int, float):
        return _number(dtype, values, not values and math.copysign(1, values) < 0), None
    if arrays.is_on_gpu(values):
        values, _ = arrays.take_in(values, name)
        format_of(values.dtype, name)
        if values.size == 1 and not casts.may_not_fit(values.dtype, dtype):
            return casts.cast(values, dtype), "device"
        if values.size == 1:  # it is checked as one number on the host is
            values = values.reshape(())
    host = arrays.on_host(values, name)
    pairs = arguments.as_pairs(host, array.ndim, name)
    if host.ndim == 0 or not pairs:
        return arguments.packed_constants(pairs[0][:1] if pairs else [0], dtype, name), None
    return arguments.packed_constants(itertools.chain(*pairs), dtype, name), "sides"


@functools.lru_cache(maxsize=256, typed=True)
def _number(dtype: DType, value: float, is_negative_zero: bool) -> bytes:
    """The flag keeps the two zeros apart in the cache, which takes them for equal."""
    return arguments.packed_constants((numpy.asarray(value)[()],), dtype, "constant_values")


def _pad_by_function(array: Array, pad_width: Any, function: Any, options: dict[str, Any]) -> Array:
    padded = pad(array, pad_width)
    computed.apply(padded, arguments.widths_of(pad_width, array.ndim), function, options)
    return padded


def _pad_by_computing(array: Array, pad_width: Any, mode: str, option: Any) -> Array:
    if mode == "empty":
        return pad(array, pad_width)
    format_of(array.dtype, "array")
    widths = arguments.widths_of(pad_width, array.ndim)
    check_edges(array.shape, widths)
    extenders = computed.extenders(mode, option, array) if array.size else []
    padded = pad(array, pad_width)
    if padded.dtype.kind == "b":
        arrays.copy_bits(padded, casts.canonical(padded))
    computed.extend(padded, widths, extenders)
    return padded
