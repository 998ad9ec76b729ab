"""Dask sends a CuPy array with the dtype of its CUDA array interface, which has no bfloat16.

Such an array then arrives as raw pairs of bytes. So our tasks put the dtype back on what they are
given, and make their worker send it by name.
"""

import contextlib
import functools
from collections.abc import Callable
from typing import Any

import cupy
import dask.array as da
import numpy
from distributed.protocol.cuda import cuda_serialize
from distributed.protocol.serialize import dask_serialize

from cupyprims._core.arrays import Array
from cupyprims._core.dtypes import DType

BITS = numpy.dtype(numpy.uint16)


def is_bfloat16(dtype: DType) -> bool:
    return dtype.name == "bfloat16"


def keeping_dtype(dtype: DType, function: Callable[..., Any], *args: Any) -> Any:
    """Runs a task that takes or gives that dtype."""
    _send_dtype_by_name()
    return function(*(x.view(dtype) if _is_raw(x) else x for x in args))


def viewed(a: da.Array, dtype: DType) -> da.Array:
    """Dask's own tasks can move the elements safely as `BITS`."""
    return a.map_blocks(_view, dtype, meta=cupy.empty((0,) * a.ndim, dtype))


def _view(chunk: Array, dtype: DType) -> Array:
    _send_dtype_by_name()
    return chunk.view(dtype)


def _is_raw(value: object) -> bool:
    return isinstance(value, cupy.ndarray) and value.dtype.kind == "V"


@functools.cache
def _send_dtype_by_name() -> None:
    # Without numba-cuda or RMM, Dask has no serializers for CuPy. Local schedulers need none.
    with contextlib.suppress(ImportError):
        for serializers in (cuda_serialize, dask_serialize):
            stock = serializers.dispatch(cupy.ndarray)
            serializers.register(cupy.ndarray, functools.partial(_serialize, stock))


def _serialize(stock: Callable[[Array], Any], array: Array) -> Any:
    header, frames = stock(array)
    return header | {"typestr": array.dtype.name} if is_bfloat16(array.dtype) else header, frames
