"""Arguments that the kernels read as arrays, but that may be given on the host."""

from typing import Any

import cupy
import numpy
from numpy.typing import NDArray

from cupyprims._core import arrays, dtypes, graphs
from cupyprims._core.arrays import Array
from cupyprims._core.dtypes import INT64, DType
from cupyprims._core.messages import shortened


def upload(host: NDArray[Any]) -> Array:
    """Returns a contiguous copy on the device. A graph keeps the values for its replays."""
    stream = cupy.cuda.get_current_stream()
    if not graphs.is_capturing(stream):
        return cupy.asarray(host, order="C")
    graphs.memory_of(stream).kept.append(kept := numpy.array(host, order="C"))
    array, runtime = arrays.allocate(kept.shape, kept.dtype), cupy.cuda.runtime
    if kept.size:  # CuPy's own copies refuse to be captured
        to_device = runtime.memcpyHostToDevice
        runtime.memcpyAsync(array.data.ptr, kept.ctypes.data, kept.nbytes, to_device, stream.ptr)
    return array


def numbers_on_device(value: Any, name: str) -> Array:
    """A GPU array is taken as it is, and anything else is uploaded."""
    is_on_gpu = arrays.is_on_gpu(value)
    array = arrays.take_in(value, name)[0] if is_on_gpu else arrays.on_host(value, name)
    dtypes.format_of(array.dtype, name)
    return array if is_on_gpu else upload(array)


def integers_on_device(value: Any, name: str, kinds: str = "iu") -> Array:
    if arrays.is_on_gpu(value):
        array, _ = arrays.take_in(value, name)
        check_integers(array.dtype, name, kinds)
        return array
    return upload(integers_on_host(value, name, kinds))


def integers_on_host(value: Any, name: str, kinds: str) -> NDArray[Any]:
    host = arrays.on_host(value, name)
    if not host.size:  # an empty list has no dtype of its own
        host = host.astype(INT64)
    check_integers(host.dtype, name, kinds)
    return host


def check_integers(dtype: DType, name: str, kinds: str) -> None:
    if dtype.kind not in kinds:
        raise TypeError(f"{name} must hold integers of up to 64 bits, not {shortened(str(dtype))}")
    dtypes.check_byte_order(dtype, name)
