"""Taking arrays in, and allocating, viewing and copying them."""

import functools
import itertools
import math
import operator
from collections.abc import Sequence
from typing import Any, TypeAlias

import cupy
import numpy
from cupy import ndarray
from cupy.cuda import alloc
from numpy.typing import NDArray

from cupyprims._core import foreign, layout, runtime
from cupyprims._core.dtypes import DType, format_of
from cupyprims._core.messages import brief

Array: TypeAlias = cupy.ndarray
#: A CuPy array, or a GPU array with DLPack or ``__cuda_array_interface__``.
ArrayLike: TypeAlias = Any

_ADDRESSABLE_BYTES = 1 << 62
_MOST_AXES = 64
_new_array = super(cupy.ndarray, cupy.ndarray).__new__


def allocate(shape: tuple[int, ...], dtype: DType) -> Array:
    """`cupy.ndarray`, without the half microsecond that it spends on supporting subclasses."""
    array = _new_array(ndarray)
    array._init(shape, dtype)
    return array


def allocate_together(shape: tuple[int, ...], dtypes: Sequence[DType]) -> tuple[list[Array], Any]:
    """Returns arrays and their addresses. Scalars share one allocation, which is quicker."""
    if shape:
        several = [allocate(shape, dtype) for dtype in dtypes]
        return several, [array.data.ptr for array in several]
    memory, several = alloc(size := 16 * len(dtypes)), []
    for offset, dtype in enumerate(dtypes):
        several.append(array := _new_array(ndarray))
        array._init(shape, dtype, memory + 16 * offset)
    return several, range(memory.ptr, memory.ptr + size, 16)


def address_of(a: Array | None) -> int:
    return 0 if a is None else a.data.ptr


def view_of(a: Array, shape: tuple[int, ...], dtype: DType, strides: tuple[int, ...]) -> Array:
    """Any view that starts at ``a``'s first element, made as `allocate` makes an array."""
    view = _new_array(ndarray)
    view._init(shape, dtype, a.data, strides)
    return view


def check_addressable(shape: tuple[int, ...], itemsize: int) -> None:
    """A result may be far larger than the input, and its size must not wrap in the allocator."""
    if math.prod(filter(None, shape)) * itemsize >= _ADDRESSABLE_BYTES:
        raise ValueError(f"a result of shape {shape} is too large to address; ask for less")


def take_in(a: ArrayLike, name: str) -> tuple[Array, int]:
    """Returns argument ``name`` as a CuPy array, without a copy, and the device that holds it."""
    if not isinstance(a, cupy.ndarray):
        a = foreign.borrow(a, name)
    device = runtime.current_device()
    if a.data.device_id != device and a.size:
        raise ValueError(
            f"{name} is on device {a.data.device_id} but the current device is {device}; "
            f"call inside `with cupy.cuda.Device({a.data.device_id}):` or copy it over"
        )
    return a, device


def take_numbers(a: ArrayLike, name: str) -> Array:
    """`take_in` for an array that must have one of the library's dtypes."""
    a, _ = take_in(a, name)
    format_of(a.dtype, name)
    return a


def take_in_to_view(a: ArrayLike, name: str) -> Array:
    """`take_in` for a function that returns a view of the array, and so cannot work on a copy."""
    if foreign.is_lazy(a):
        raise ValueError(
            f"{name} is a lazily negated or conjugated tensor, whose memory holds other values; "
            f"pass {name}.resolve_conj().resolve_neg()"
        )
    return take_in(a, name)[0]


def is_on_gpu(a: Any) -> bool:
    """Whether it is an array for `take_in`."""
    return isinstance(a, cupy.ndarray) or foreign.is_gpu_array(a)


def on_host(value: Any, name: str) -> NDArray[Any]:
    """An argument as a NumPy array in native byte order. Device arrays in it are waited for."""
    fetched = _fetched(value, name)
    try:
        host = numpy.asarray(fetched)
    except ValueError:
        raise ValueError(f"{name} must not be ragged, as {brief(value)} is") from None
    return host if host.dtype.isnative else host.astype(host.dtype.newbyteorder("="))


def _fetched(value: Any, name: str) -> Any:
    if type(value) in (int, float):
        return value
    if isinstance(value, (tuple, list)):
        return [_fetched(item, name) for item in value]
    if not is_on_gpu(value):
        return value
    a, _ = take_in(value, name)
    if not a.dtype.isnative:  # CuPy copies no such array
        return _fetched(a.view(a.dtype.newbyteorder("=")), name).view(a.dtype)
    return (a if a._c_contiguous else copy_of(a)).get()


def is_aligned(a: Array) -> bool:
    """Whether an array's elements can be loaded whole.

    Only a view of bytes as a wider dtype can fail this, and loading from one kills the context.
    """
    offsets, size = a.data.ptr, a.itemsize
    if not a._c_contiguous:  # `a.flags` would build an object
        offsets = functools.reduce(operator.or_, a.strides, offsets)
    return not offsets & ((size & -size) - 1) & 15


def copy_of(a: Array) -> Array:
    """A contiguous and aligned copy."""
    copy = allocate(a.shape, a.dtype)
    copy_bits(copy, a)
    return copy


def aligned(a: Array) -> Array:
    return a if is_aligned(a) else copy_of(a)


def is_contiguous(a: Array) -> bool:
    """Whether it is C-contiguous, and aligned too."""
    return a._c_contiguous and is_aligned(a)


def contiguous(a: Array) -> Array:
    return a if is_contiguous(a) else copy_of(a)


def flattened(a: Array) -> Array:
    """The elements in C order: a view if they are evenly spaced, and otherwise a copy."""
    if not a._c_contiguous:
        axes = layout.merged(layout.axes_of(a.shape, a.strides))
        if len(axes) == 1:
            return view_of(a, (a.size,), a.dtype, axes[0].strides)
        a = copy_of(a)
    return a.reshape(a.size)


def overlap(a: Array, b: Array) -> bool:
    """Whether two arrays share bytes. If that is too hard to tell, it says that they do."""
    if not (a.size and b.size):
        return False
    if a is b:
        return True
    (a_low, a_high), (b_low, b_high) = _bounds(a), _bounds(b)
    if a_high <= b_low or b_high <= a_low:
        return False
    if a._c_contiguous and b._c_contiguous:
        return True
    return layout.share_bytes(*((x.data.ptr, x.shape, x.strides, x.itemsize) for x in (a, b)))


def lie_apart(several: Sequence[Array]) -> bool:
    """Whether each ends before the next begins: a quick proof that no two `overlap`."""
    return all(a[1] <= b[0] for a, b in itertools.pairwise(sorted(map(_bounds, several))))


def _bounds(a: Array) -> tuple[int, int]:
    address = a.data.ptr
    if a._c_contiguous:
        return address, address + a.nbytes
    low, high = layout.reach(layout.axes_of(a.shape, a.strides), a.itemsize)
    return address + low, address + high


def copy_bits(target: Array, source: Array) -> None:
    """Copies between separate arrays of one shape and dtype, at any strides and alignment."""
    if not target.size:
        return
    if target.ndim == _MOST_AXES:  # the views below take one more
        target, source = target.squeeze(), source.squeeze()
    placement = [x for a in (target, source) for x in (a.data.ptr, *a.strides)]
    unit = layout.alignment(8, source.itemsize, *placement)
    dtype = numpy.dtype(f"u{unit}")

    def as_units(a: Array) -> Array:
        return view_of(a, (*a.shape, a.itemsize // unit), dtype, (*a.strides, unit))

    as_units(target)[...] = as_units(source)  # `cupy.copyto` spends far longer on its checks
