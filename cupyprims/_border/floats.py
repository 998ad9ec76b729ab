"""NumPy's arithmetic on any float dtype, from CuPy's on float64.

CuPy flushes float32 subnormals, in casts too. But a sum, product or quotient of narrower floats is
exactly its float64 one, rounded.
"""

import functools
from typing import Any

import cupy
import numpy

from cupyprims._core import specs
from cupyprims._core.arrays import Array
from cupyprims._core.dtypes import FORMATS, DType, unsigned


@functools.cache
def _conversion(dtype: DType, function: str) -> Any:
    """`widen` or `narrow` in cuda/common/convert.cuh."""
    size, _, mantissa_bits, _ = FORMATS[dtype]
    conversion = f"Conversion<{unsigned(size)}, {mantissa_bits}>"
    source, target = f"uint{8 * size}", "float64"
    if function == "narrow":
        source, target = target, source
    return cupy.ElementwiseKernel(
        f"{source} x",
        f"{target} y",
        f"using namespace cupyprims::detail; y = {conversion}::{function}(x)",
        f"cupyprims_{function}_{dtype.name}",
        preamble=specs.inline_headers("common/convert.cuh"),
    )


def _parts(a: Array) -> Array:
    """Complex numbers as pairs of floats, along a new last axis."""
    return a[..., None].view(f"f{a.itemsize // 2}")


def _is_narrow(dtype: DType) -> bool:
    return FORMATS[dtype].is_float and FORMATS[dtype].alignment < 8


def widened(a: Array) -> Array:
    """As float64, or as complex128."""
    if not _is_narrow(a.dtype):
        return a if a.dtype.kind == "c" else a.astype(numpy.float64, copy=False)
    if a.dtype.kind == "c":
        return widened(_parts(a)).view(numpy.complex128)[..., 0]
    wide = cupy.empty(a.shape, numpy.float64)
    return _conversion(a.dtype, "widen")(a.view(f"u{a.itemsize}"), wide)


def narrowed(wide: Array, dtype: DType) -> Array:
    """A float64 or complex128 array, cast to any dtype."""
    if dtype.kind == "c":
        wide = wide.astype(numpy.complex128, copy=False)
    if dtype.kind == "u" and dtype.itemsize < 8:
        wide = wide.astype(numpy.int64)  # a negative number then wraps, where a GPU would clamp it
    if not _is_narrow(dtype):
        return wide.astype(dtype, copy=False)
    if dtype.kind == "c":
        return narrowed(_parts(wide), numpy.dtype(numpy.float32)).view(dtype)[..., 0]
    bits = cupy.empty(wide.shape, f"u{dtype.itemsize}")
    return _conversion(dtype, "narrow")(wide, bits).view(dtype)


def rounded(wide: Array, dtype: DType) -> Array:
    """Still wide, but no more precise than a float dtype."""
    return widened(narrowed(wide, dtype))
