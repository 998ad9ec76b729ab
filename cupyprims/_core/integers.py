"""Arguments that are arrays of integers, and may still be on the host."""

from typing import Any

import cupy

from cupyprims._core import arrays, dtypes, graphs
from cupyprims._core.arrays import Array
from cupyprims._core.dtypes import INT64, DType
from cupyprims._core.messages import shortened


def on_device(value: Any, name: str, kinds: str = "iu") -> Array:
    """A GPU array is taken as it is, and anything else is uploaded."""
    if arrays.is_on_gpu(value):
        array, _ = arrays.take_in(value, name)
        check_kind(array.dtype, name, kinds)
        return array
    host = arrays.on_host(value, name)
    if not host.size:  # an empty list has no dtype of its own
        host = host.astype(INT64)
    check_kind(host.dtype, name, kinds)
    if graphs.is_capturing(cupy.cuda.get_current_stream()):
        raise TypeError(f"a graph cannot capture the upload of {name}; pass a GPU array")
    return cupy.asarray(host)


def check_kind(dtype: DType, name: str, kinds: str) -> None:
    if dtype.kind not in kinds:
        raise TypeError(f"{name} must hold integers of up to 64 bits, not {shortened(str(dtype))}")
    dtypes.check_byte_order(dtype, name)
