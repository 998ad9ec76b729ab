"""Taking arrays in and handing results out."""

import functools
import math
import operator
from types import SimpleNamespace
from typing import Any, TypeAlias

import cupy
import numpy
from numpy.typing import NDArray

from cupyprims._core import layout, runtime
from cupyprims._core.dtypes import DType, format_of

Array: TypeAlias = cupy.ndarray
#: A CuPy array, or a GPU array with DLPack or ``__cuda_array_interface__``.
ArrayLike: TypeAlias = Any

_ADDRESSABLE_BYTES = 1 << 62
_DLPACK_GPU_TYPES = (2, 13)  # kDLCUDA, kDLCUDAManaged
_OVERLAP_WORK = 1000  # candidate solutions that NumPy may try
_new_array = super(cupy.ndarray, cupy.ndarray).__new__


def allocate(shape: tuple[int, ...], dtype: DType) -> Array:
    """`cupy.ndarray`, without the half microsecond that it spends on supporting subclasses."""
    array = _new_array(cupy.ndarray)
    array._init(shape, dtype)
    return array


def view_of(a: Array, shape: tuple[int, ...], dtype: DType, strides: tuple[int, ...]) -> Array:
    """Any view that starts at ``a``'s first element, made as `allocate` makes an array."""
    view = _new_array(cupy.ndarray)
    view._init(shape, dtype, a.data, strides)
    return view


def check_addressable(shape: tuple[int, ...], itemsize: int) -> None:
    """For a result that may dwarf the input: its size in bytes must not wrap in the allocator."""
    if math.prod(filter(None, shape)) * itemsize >= _ADDRESSABLE_BYTES:
        raise ValueError(f"a result of shape {shape} is too large to address; ask for less")


def take_in(a: ArrayLike, name: str) -> tuple[Array, int]:
    """Argument ``name`` as a CuPy array, without a copy, and the current device that holds it."""
    if not isinstance(a, cupy.ndarray):
        a = _wrap_foreign(a, name)
    device = runtime.current_device()
    if a.data.device_id != device and a.size:
        raise ValueError(
            f"{name} is on device {a.data.device_id} but the current device is {device}; "
            f"call inside `with cupy.cuda.Device({a.data.device_id}):` or copy it over"
        )
    return a, device


def is_on_gpu(a: Any) -> bool:
    """Whether it is an array that `take_in` takes."""
    return (
        isinstance(a, cupy.ndarray) or _has_gpu_dlpack(a) or hasattr(a, "__cuda_array_interface__")
    )


def _has_gpu_dlpack(a: Any) -> bool:
    return hasattr(a, "__dlpack_device__") and a.__dlpack_device__()[0] in _DLPACK_GPU_TYPES


def _wrap_foreign(a: ArrayLike, name: str) -> Array:
    runtime.require_gpu()
    if _has_gpu_dlpack(a):
        return cupy.from_dlpack(a)
    if hasattr(a, "__cuda_array_interface__"):
        return _wrap_cuda_array_interface(a, name)
    if hasattr(a, "__dask_graph__"):
        raise TypeError(
            f"{name} is a Dask collection; pass it to a function in cupyprims.dask, or compute it"
        )
    raise TypeError(
        f"{name} must be an array on the GPU, not {type(a).__module__}.{type(a).__qualname__}; "
        f"move it there with cupy.asarray({name})"
    )


def _wrap_cuda_array_interface(a: ArrayLike, name: str) -> Array:
    # cupy.asarray would block the host until the producer's stream is idle.
    interface = a.__cuda_array_interface__
    if interface.get("mask") is not None:
        raise TypeError(f"{name} is a masked array; fill it or select its valid elements first")
    address = interface["data"][0]
    device = -1 if address else runtime.current_device()  # -1 looks the address up
    memory = cupy.cuda.MemoryPointer(cupy.cuda.UnownedMemory(address, 0, a, device), 0)
    if interface.get("stream") is not None and memory.device_id == runtime.current_device():
        produced = cupy.cuda.Event(disable_timing=True)
        cupy.cuda.runtime.eventRecord(produced.ptr, interface["stream"])
        cupy.cuda.get_current_stream().wait_event(produced)
    dtype = numpy.dtype(interface["typestr"])
    return cupy.ndarray(interface["shape"], dtype, memory, interface.get("strides"))


def on_host(value: Any, name: str) -> NDArray[Any]:
    """An argument as a NumPy array. Device arrays in it are waited for."""
    fetched = _fetched(value, name)
    try:
        return numpy.asarray(fetched)
    except ValueError:
        raise ValueError(f"{name} must not be ragged, as {value!r} is") from None


def _fetched(value: Any, name: str) -> Any:
    if isinstance(value, (tuple, list)):
        return [_fetched(item, name) for item in value]
    return aligned(take_in(value, name)[0]).get() if is_on_gpu(value) else value


def check_out(out: Any, shape: tuple[int, ...], dtype: DType | None, name: str = "out") -> None:
    """Checks an output argument; a ``dtype`` of None admits any that a result can be cast to."""
    take_out(out, name)
    check_fit(out, shape, dtype, name)
    if dtype is None:
        format_of(out.dtype, name)


def take_out(out: Any, name: str = "out") -> None:
    if not isinstance(out, cupy.ndarray):
        raise TypeError(f"{name} must be a cupy.ndarray; make one with cupy.empty or cupy.asarray")
    take_in(out, name)


def check_fit(out: Any, shape: tuple[int, ...], dtype: DType | None, name: str = "out") -> None:
    """The checks of `check_out` that a plan can cache: ``out`` has a shape, a dtype and strides."""
    if out.shape != shape:
        raise ValueError(f"{name} must have the result's shape {shape}, not {out.shape}")
    if dtype is not None and out.dtype != dtype:
        raise ValueError(f"{name} must have the result's dtype {dtype}, not {out.dtype}")
    if 0 in out.strides and 0 not in shape:
        axes = zip(out.strides, shape, strict=True)
        if any(stride == 0 and extent > 1 for stride, extent in axes):
            raise ValueError(f"{name} is a broadcast view, whose elements overlap; pass a copy")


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
    try:
        return numpy.shares_memory(_addresses(a), _addresses(b), max_work=_OVERLAP_WORK)  # type: ignore[arg-type]
    except numpy.exceptions.TooHardError:
        return True


def _bounds(a: Array) -> tuple[int, int]:
    address = a.data.ptr
    if a._c_contiguous:
        return address, address + a.nbytes
    low, high = layout.reach(layout.axes_of(a.shape, a.strides), a.itemsize)
    return address + low, address + high


def _addresses(a: Array) -> Any:
    """A NumPy array at the same addresses, which must never be read."""
    interface = {
        "shape": a.shape,
        "strides": a.strides,
        "typestr": f"V{a.itemsize}",
        "data": (a.data.ptr, True),
    }
    return numpy.asarray(SimpleNamespace(__array_interface__=interface))


def copy_bits(target: Array, source: Array) -> None:
    """Copies between separate arrays of one shape and dtype, at any strides and alignment."""
    placement = [x for a in (target, source) for x in (a.data.ptr, *a.strides)]
    unit = layout.alignment(8, source.itemsize, *placement)
    dtype = numpy.dtype(f"u{unit}")

    def as_units(a: Array) -> Array:
        return view_of(a, (*a.shape, a.itemsize // unit), dtype, (*a.strides, unit))

    as_units(target)[...] = as_units(source)  # `cupy.copyto` spends far longer on its checks


def cast_into(target: Array, source: Array) -> None:
    """`copy_bits`, from an aligned array of any dtype."""
    if is_aligned(target):
        target[...] = source
    elif target.size:
        copy_bits(target, source.astype(target.dtype, copy=False))
