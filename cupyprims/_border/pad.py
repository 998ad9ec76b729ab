"""`pad`: checks its arguments, and launches the one kernel that the five borders need.

A small pad takes as long as this module does, so whatever follows from the dtype, the layout and
the widths is checked once and cached.
"""

import functools
from collections.abc import Callable
from typing import Any, TypeAlias

from cupy import ndarray

from cupyprims._border import arguments, computed
from cupyprims._border.arguments import ZEROS
from cupyprims._border.borders import NUMPY_MODES, Border
from cupyprims._border.run import Copy
from cupyprims._border.window import Placement, Widths, Window, padding
from cupyprims._core import arrays, layout
from cupyprims._core.arrays import Array, ArrayLike, allocate
from cupyprims._core.dtypes import DType, format_of
from cupyprims._core.layout import Shape
from cupyprims._core.runtime import NULL, current_device

Mode: TypeAlias = str | Border | Callable[[Array, tuple[int, int], int, dict[str, Any]], object]

_CONSTANT = Border.CONSTANT  # looking a member up is slow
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
    if type(pad_width) is not int:
        pad_width = arguments.hashable_widths(pad_width, array.ndim)

    border = NUMPY_MODES.get(mode) if type(mode) is str else mode
    fill, has_sides = ZEROS if border is _CONSTANT else NULL, False
    if kwargs or type(border) is not Border:
        if callable(mode):
            return _pad_by_function(array, pad_width, mode, kwargs)
        name = _checked_name(mode, kwargs)
        if name not in NUMPY_MODES or kwargs.get("reflect_type") == "odd":
            return _pad_by_computing(array, pad_width, name, kwargs.get(_KEYWORDS[name] or ""))
        border = NUMPY_MODES[name]
        if border is _CONSTANT:
            fill, has_sides = _constants(array, kwargs.get("constant_values", 0))

    copy = prepare(
        device,
        array.dtype,
        array.shape,
        None if array._c_contiguous else array.strides,
        array.data.ptr & 15,
        pad_width,
        border,
        has_sides,
        fill.data.ptr & 15 if type(fill) is ndarray else None,
    )
    if copy.order == "C":
        result = allocate(copy.shape, array.dtype)
    else:
        result = ndarray(copy.shape, array.dtype, order="F")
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
    border: Border,
    has_sides: bool,
    value_misalignment: int | None,
) -> Copy:
    format_of(dtype, "array")
    widths = arguments.widths_of(pad_width, len(shape))
    if border is not _CONSTANT:
        _check_edges(shape, widths)
    spans = padding(shape, widths)
    result_shape = tuple(span.extent for span in spans)
    is_f_order = strides is not None and _is_f_contiguous(shape, strides, dtype.itemsize)
    array = Placement(strides or layout.c_strides(shape, dtype.itemsize), misalignment)
    value = None if value_misalignment is None else Placement((0,) * len(shape), value_misalignment)
    spans = spans[::-1] if is_f_order else spans
    window = Window(border, dtype.itemsize, shape, array, spans, has_sides, value)
    return Copy(device, window, result_shape, "F" if is_f_order else "C")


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
        raise ValueError(f"mode {mode!r} is not supported; use a Border, a callable, or {names}")
    if unknown := keywords.keys() - {_KEYWORDS[name]}:
        raise ValueError(
            f"unsupported keyword arguments for mode {name!r}: {', '.join(sorted(unknown))}; "
            f"it takes {_KEYWORDS[name] or 'none'}"
        )
    if keywords.get("reflect_type", "even") not in ("even", "odd"):
        raise ValueError(f"reflect_type must be 'even' or 'odd', not {keywords['reflect_type']!r}")
    return name


def _constants(array: Array, values: Any) -> tuple[Any, bool]:
    """The kernel's fill, and whether it has a constant for each side."""
    name = "constant_values"
    format_of(array.dtype, "array")
    if arguments.is_on_device(values) and arrays.take_in(values, name)[0].size == 1:
        return arguments.device_values(values, array.dtype, name), False
    host = arguments.on_host(values, name)
    if host.ndim == 0:
        return arguments.packed_constants((host[()],), array.dtype, name), False
    sides = [value for pair in arguments.as_pairs(host, array.ndim, name) for value in pair]
    return arguments.packed_constants(sides or (0,), array.dtype, name), bool(sides)


def _pad_by_function(array: Array, pad_width: Any, function: Any, options: dict[str, Any]) -> Array:
    padded = pad(array, pad_width)
    computed.apply(padded, arguments.widths_of(pad_width, array.ndim), function, options)
    return padded


def _pad_by_computing(array: Array, pad_width: Any, mode: str, option: Any) -> Array:
    format_of(array.dtype, "array")
    widths = arguments.widths_of(pad_width, array.ndim)
    if mode == "empty":
        return pad(array, pad_width)
    _check_edges(array.shape, widths)
    extenders = computed.extenders(mode, option, array) if array.size else []
    padded = pad(array, pad_width)
    computed.extend(padded, widths, extenders)
    return padded
