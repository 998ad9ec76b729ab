"""`pad`: checks its arguments, and launches the one kernel that the five borders need.

A small pad takes as long as this module does, so whatever follows from the dtype, the layout and
the widths is checked once and cached.
"""

import functools
import itertools
import math
from collections.abc import Callable
from typing import Any, Literal, TypeAlias

import numpy
from cupy import ndarray
from cupy.cuda import get_current_stream

from cupyprims._border import arguments, computed
from cupyprims._border.arguments import ZEROS
from cupyprims._border.borders import NUMPY_MODES, Border
from cupyprims._border.run import Copy
from cupyprims._border.window import Widths, Window, padding
from cupyprims._core import arrays, casts, layout
from cupyprims._core.arrays import Array, ArrayLike, allocate
from cupyprims._core.dtypes import DType, format_of
from cupyprims._core.graphs import capturable, needs_memory
from cupyprims._core.layout import Placement, Shape
from cupyprims._core.messages import brief, shortened
from cupyprims._core.runtime import Struct, current_device

Mode: TypeAlias = str | Border | Callable[[Array, tuple[int, int], int, dict[str, Any]], object]
FillKind: TypeAlias = Literal["sides", "device"] | None  # None is one constant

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
    if type(array) is not ndarray or (device := current_device()) != array.data.device_id:
        array, device = arrays.take_in(array, "array")
    if (stream := get_current_stream(device)).ptr and needs_memory(stream):
        return capturable(pad)(array, pad_width, mode, **kwargs)
    if type(pad_width) is not int:
        pad_width = arguments.hashable_widths(pad_width, array.ndim)

    fill, fill_kind = ZEROS, None
    if kwargs or not (mode in NUMPY_MODES if type(mode) is str else type(mode) is Border):
        if callable(mode):
            return _pad_by_function(array, pad_width, mode, kwargs)
        mode = _checked_name(mode, kwargs)
        if mode not in NUMPY_MODES or kwargs.get("reflect_type") == "odd":
            return _pad_by_computing(array, pad_width, mode, kwargs.get(_KEYWORDS[mode] or ""))
        if "constant_values" in kwargs:
            fill, fill_kind = _constants(array, kwargs["constant_values"])

    dtype, strides = array.dtype, None if array._c_contiguous else array.strides
    copy = prepare(
        device, dtype, array.shape, strides, array.data.ptr & 15, pad_width, mode, fill_kind
    )
    if copy.is_f_order:
        result = ndarray(copy.shape, dtype, order="F")
    else:
        result = allocate(copy.shape, dtype)
    copy.launch((array, result, copy.job, fill))
    return result


@functools.lru_cache(maxsize=1024)
def prepare(
    device: int,
    dtype: DType,
    shape: Shape,
    strides: Shape | None,
    misalignment: int,
    pad_width: Any,
    mode: str | Border,
    fill_kind: FillKind,
) -> Copy:
    format_of(dtype, "array")
    border = mode if isinstance(mode, Border) else NUMPY_MODES[mode]
    widths = arguments.widths_of(pad_width, len(shape))
    if border is not Border.CONSTANT:
        _check_edges(shape, widths)
    spans = padding(shape, widths)
    is_f_order = strides is not None and _is_f_contiguous(shape, strides, dtype.itemsize)
    window = Window(
        border,
        dtype.itemsize,
        shape,
        Placement(strides, misalignment),
        spans[::-1] if is_f_order else spans,
        has_sides=fill_kind == "sides",
        values=Placement((0,) * len(shape)) if fill_kind == "device" else None,
    )
    return Copy(device, window, tuple(span.extent for span in spans), is_f_order)


def _is_f_contiguous(shape: Shape, strides: Shape, itemsize: int) -> bool:
    axes = layout.merged(layout.axes_of(shape, strides)[::-1])
    return [axis.stride for axis in axes] == [itemsize]


def _check_edges(shape: Shape, widths: Widths) -> None:
    for axis, (length, pair) in enumerate(zip(shape, widths, strict=True)):
        if not length and any(pair):
            raise ValueError(
                f"axis {axis} of array is empty, so it has no edge to extend; "
                "give it a pad_width of 0, or use the mode 'constant' or 'empty'"
            )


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
    """The kernel's fill."""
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
def _number(dtype: DType, value: float, is_negative_zero: bool) -> Struct:
    """The flag is for the cache, to which both zeros are equal."""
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
    _check_edges(array.shape, widths)
    extenders = computed.extenders(mode, option, array) if array.size else []
    padded = pad(array, pad_width)
    if padded.dtype.kind == "b":
        arrays.copy_bits(padded, casts.canonical(padded))
    computed.extend(padded, widths, extenders)
    return padded
