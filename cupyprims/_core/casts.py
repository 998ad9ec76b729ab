"""Casts with NumPy's results.

CuPy's own flush float32 subnormals to zero, and may read a true bool as the number in its byte.
"""

import functools
from typing import Any

import cupy
import numpy

from cupyprims._core import arrays, specs
from cupyprims._core.arrays import Array
from cupyprims._core.dtypes import FORMATS, DType, unsigned


def may_not_fit(source: DType, target: DType) -> bool:
    """Whether a cast can wrap an integer or drop an imaginary part, and not merely round."""
    if target.kind in "iu":
        return not numpy.can_cast(source, target)
    return source.kind == "c" and target.kind not in "bc"


def cast(a: Array, dtype: DType) -> Array:
    """An aligned array of that dtype: ``a`` itself, if it is one."""
    a = arrays.aligned(a)
    if a.dtype == dtype:
        return a
    if FORMATS[a.dtype].is_float:
        return narrowed(widened(a), dtype)
    return canonical(a).astype(dtype)


def cast_into(target: Array, source: Array) -> None:
    """Between separate arrays of one shape, at any strides and alignment."""
    if FORMATS[source.dtype].is_float or source.dtype.kind == "b" or not arrays.is_aligned(target):
        arrays.copy_bits(target, cast(source, target.dtype))
    else:
        target[...] = arrays.aligned(source)


def canonical(a: Array) -> Array:
    """Bools become a copy that holds 1 for every true byte. Other arrays stay as they are."""
    return a.view(numpy.uint8) != 0 if a.dtype.kind == "b" else a


def widened(a: Array) -> Array:
    """As float64, or as complex128."""
    dtype = numpy.dtype(numpy.complex128 if a.dtype.kind == "c" else numpy.float64)
    if not _is_narrow_float(a.dtype):
        return canonical(a).astype(dtype, copy=False)
    wide = arrays.allocate(a.shape, dtype)
    for source, target in zip(_parts(a), _parts(wide), strict=True):
        _conversion(source.dtype, "widen")(source.view(f"u{source.itemsize}"), target)
    return wide


def narrowed(wide: Array, dtype: DType) -> Array:
    """A float64 or complex128 array, cast to any dtype."""
    if dtype.kind == "c":
        wide = wide.astype(numpy.complex128, copy=False)
    if dtype.kind == "u" and dtype.itemsize < 8:
        wide = wide.astype(numpy.int64)  # a negative number then wraps, where a GPU would clamp it
    if not _is_narrow_float(dtype):
        return wide.astype(dtype, copy=False)
    narrow = arrays.allocate(wide.shape, dtype)
    for source, target in zip(_parts(wide), _parts(narrow), strict=True):
        _conversion(target.dtype, "narrow")(source, target.view(f"u{target.itemsize}"))
    return narrow


def _is_narrow_float(dtype: DType) -> bool:
    return FORMATS[dtype].is_float and FORMATS[dtype].alignment < 8


def _parts(a: Array) -> tuple[Array, ...]:
    return (a.real, a.imag) if a.dtype.kind == "c" else (a,)


@functools.cache
def _conversion(dtype: DType, function: str) -> Any:
    """`widen` or `narrow` in cuda/common/convert.cuh."""
    conversion = f"Conversion<{unsigned(dtype.itemsize)}, {FORMATS[dtype].mantissa_bits}>"
    source, target = f"uint{8 * dtype.itemsize}", "float64"
    if function == "narrow":
        source, target = target, source
    return cupy.ElementwiseKernel(
        f"{source} x",
        f"{target} y",
        f"using namespace cupyprims::detail; y = {conversion}::{function}(x)",
        f"cupyprims_{function}_{dtype.name}",
        preamble=specs.inline_headers("common/convert.cuh"),
    )
