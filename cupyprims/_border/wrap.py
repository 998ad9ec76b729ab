"""`BorderWrap`: an array that its border extends without end."""

import functools
import numbers
from array import array as Words
from typing import Any

import cupy
import numpy
from cupy.cuda import get_current_stream
from cupy.cuda.function import CPointer
from numpy.lib.array_utils import normalize_axis_tuple

from cupyprims._border import arguments, indexing
from cupyprims._border.borders import NUMPY_MODES, Border, cuda_name
from cupyprims._border.plan import plan_index
from cupyprims._core import arrays, casts, graphs
from cupyprims._core.arrays import Array, ArrayLike
from cupyprims._core.axes import Axes, as_axes
from cupyprims._core.dtypes import INT64, DType, format_of, integer
from cupyprims._core.graphs import capturable
from cupyprims._core.launcher import prepare
from cupyprims._core.layout import Shape
from cupyprims._core.loans import Loan
from cupyprims._core.messages import brief

_CUDA_TYPES = {
    "bool": "bool",
    "float16": "__half",
    "bfloat16": "__nv_bfloat16",
    "float32": "float",
    "float64": "double",
    "complex64": "complex<float>",
    "complex128": "complex<double>",
}


class BorderWrap:
    """A view of an array, without a copy, that can be read at any coordinate.

    On the active axes an index is a coordinate: -1 is left of the origin, and an omitted bound of
    a slice is the array's own edge. The other axes index as usual. Integers and slices, and
    integer arrays on adjacent active axes, give a new C-contiguous array.

    Parameters
    ----------
    array : array on the GPU
        Of any layout, and a bool, integer, float or complex dtype.
    border : Border, optional
        Or its number, or its name in `numpy.pad`.
    value : scalar or array, optional
        What lies outside a ``CONSTANT`` border. It broadcasts over the inactive axes, as a colour
        does. It may be on the GPU.
    axes : int or sequence of ints, optional
        The active axes. By default, all.

    Examples
    --------
    >>> w = cupyprims.BorderWrap(cupy.asarray([10, 20, 30]), cupyprims.Border.REFLECT101)
    >>> w[-2:5].tolist()
    [30, 20, 10, 20, 30, 20, 10]
    >>> w[cupy.asarray([-1, 10**18])].tolist()
    [20, 10]
    """

    __iter__ = None  # otherwise Python would iterate by index, for ever

    @capturable
    def __init__(
        self,
        array: ArrayLike,
        border: Border | int | str = Border.CONSTANT,
        *,
        value: Any = 0,
        axes: Axes = None,
    ) -> None:
        array = arrays.take_in_to_view(array, "array")
        format_of(array.dtype, "array")
        self._array, self._border = array, _as_border(border)
        listed = as_axes(axes)
        every = range(array.ndim)
        self._axes = tuple(
            sorted(normalize_axis_tuple(every if listed is None else listed, array.ndim, "axes"))
        )
        if self._border is not Border.CONSTANT and any(not array.shape[i] for i in self._axes):
            raise ValueError(
                f"array of shape {array.shape} has an empty axis, and so no edge for "
                f"{self._border!r} to extend; leave it out of `axes`, or use Border.CONSTANT"
            )

        inactive = {axis: array.shape[axis] for axis in every if axis not in self._axes}
        self._value = _as_value(value, array.dtype, tuple(inactive.values()))
        self._constant, self._values = bytes(16), None
        if isinstance(self._value, numpy.generic):
            self._constant = arguments.packed_constants((self._value,), array.dtype, "value")
        else:
            values = cupy.asarray(self._value)
            strides = iter(cupy.broadcast_to(values, tuple(inactive.values())).strides)
            spread = tuple(next(strides) if axis in inactive else 0 for axis in every)
            self._values = arrays.view_of(values, array.shape, array.dtype, spread)
        self._arrays = [x for x in (array, self._values) if x is not None]
        self._is_borrowed = any(type(x.data.mem) is cupy.cuda.UnownedMemory for x in self._arrays)

    @property
    def array(self) -> Array:
        """The array itself."""
        return self._array

    @property
    def border(self) -> Border:
        """What lies beyond its edges."""
        return self._border

    @property
    def value(self) -> Any:
        """The value in the array's dtype: a NumPy scalar or array, or a CuPy array if given one."""
        return self._value

    @property
    def axes(self) -> tuple[int, ...]:
        """The active axes, in rising order from 0."""
        return self._axes

    @property
    def cuda_type(self) -> str:
        """The C++ type of `kernel_arg`, to declare in a kernel's source.

        Examples
        --------
        >>> cupyprims.BorderWrap(cupy.empty((4, 3), "float32"), "wrap", axes=0).cuda_type
        'cupyprims::BorderWrap<float, cupyprims::Border::kWrap, true, false>'
        """
        dtype = self._array.dtype
        element = integer(dtype) if dtype.kind in "iu" else _CUDA_TYPES[dtype.name]
        flags = (str(axis in self._axes).lower() for axis in range(self._array.ndim))
        arguments = ", ".join((element, f"cupyprims::{cuda_name(self._border)}", *flags))
        return f"cupyprims::BorderWrap<{arguments}>"

    def __repr__(self) -> str:
        array = f"<{self._array.dtype} array of shape {self._array.shape}>"
        return f"BorderWrap({array}, Border.{self._border.name}, axes={self._axes})"

    def __getitem__(self, key: Any) -> Array:
        array, device = arrays.take_in(self._array, "array")
        if (stream := get_current_stream(device)).ptr and graphs.needs_memory(stream):
            return capturable(BorderWrap.__getitem__)(self, key)
        selection, coordinates = indexing.select(key, array.shape, self._axes, self._border)
        values, fill = None, self._constant
        if self._values is not None and self._border is Border.CONSTANT:
            values, fill = (self._values.strides, self._values.data.ptr & 15), self._values.data.ptr
        request = self._border, array.itemsize, coordinates[0].dtype if coordinates else INT64
        placement = None if array._c_contiguous else array.strides, array.data.ptr & 15
        _, launch = prepare(plan_index, device, request, array.shape, placement, values, selection)
        result = arrays.allocate(selection[0], array.dtype)
        launch(array.data.ptr, result.data.ptr, fill, *[x.data.ptr for x in coordinates])
        self._loan(stream)  # dropping it at once holds the arrays for the launch above
        return result

    def kernel_arg(self) -> object:
        """Return the by-value argument for a ``cupyprims::BorderWrap`` in your own kernel.

        It keeps the array and the value alive. Its type is `cuda_type`, which is defined in
        ``device_source("border_wrap")``.
        """
        arrays.take_in(self._array, "array")
        return _KernelArgument(self._words, self._arrays, self._loan(get_current_stream()))

    def _loan(self, stream: Any) -> Loan | None:
        """CuPy's own memory needs no loan outside a capture, because its pool protects it."""
        if self._is_borrowed or graphs.is_capturing(stream):
            return Loan(self._arrays, self._array.data.ptr, self._array.nbytes)
        return None

    @functools.cached_property
    def _words(self) -> "Words[int]":
        """``BorderWrap`` in cuda/border/border_wrap.cuh."""
        array, values = self._array, self._values
        if not arrays.is_aligned(array):
            raise ValueError("array is not aligned, so a kernel cannot read it; wrap a copy")
        words = Words("q", (array.data.ptr, 0 if values is None else values.data.ptr))
        words.frombytes(self._constant)
        value_strides = (0,) * array.ndim if values is None else values.strides
        for dimension in zip(array.shape, array.strides, value_strides, strict=True):
            words.extend(dimension)
        return words


class _KernelArgument(CPointer):  # type: ignore[misc]
    """CuPy passes the bytes that it points to by value. It keeps what they point to alive."""

    __slots__ = ("_kept",)

    def __init__(self, words: "Words[int]", *owners: object) -> None:
        self._kept = words, owners
        CPointer.__init__(self, words.buffer_info()[0])


def _as_border(border: Any) -> Border:
    if isinstance(border, str) and border in NUMPY_MODES:
        return NUMPY_MODES[border]
    if (
        isinstance(border, numbers.Integral)
        and not isinstance(border, bool)
        and border in list(Border)
    ):
        return Border(int(border))
    names = ", ".join(map(repr, NUMPY_MODES))
    raise ValueError(f"border must be a Border, its number, or one of {names}, not {brief(border)}")


def _as_value(value: Any, dtype: DType, inactive_shape: Shape) -> Any:
    """Casts the value to the array's dtype. It stays on the host or the device, as it was given."""
    is_on_device = arrays.is_on_gpu(value)
    given = arrays.take_in(value, "value")[0] if is_on_device else arrays.on_host(value, "value")
    extents = zip(reversed(given.shape), reversed(inactive_shape), strict=False)
    if given.ndim > len(inactive_shape) or any(own not in (1, other) for own, other in extents):
        raise ValueError(
            f"value of shape {given.shape} must broadcast to the inactive axes' {inactive_shape}; "
            "for a colour, leave the channels out of `axes`"
        )
    if is_on_device:
        format_of(given.dtype, "value")
        if casts.may_not_fit(given.dtype, dtype):
            return cupy.asarray(_as_value(arrays.on_host(given, "value"), dtype, inactive_shape))
        return casts.cast(given, dtype)
    # A scalar is cast as in `pad`, and so is a sequence: as Python's numbers.
    cast = numpy.empty(given.size, dtype)
    arguments.assign(cast, given.ravel().tolist() if given.ndim else given[()], "value")
    cast.flags.writeable = False
    return cast.reshape(given.shape)[()]
