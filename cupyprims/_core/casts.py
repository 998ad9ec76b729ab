"""Casts with NumPy's results.

CuPy's own flush float32 subnormals to zero, and may read a true bool as the number in its byte.
"""

import functools
from typing import Any

import cupy
import numpy

from cupyprims._core import arrays, specs
from cupyprims._core.arrays import Array
from cupyprims._core.dtypes import COMPLEX128, FLOAT64, FORMATS, DType


@functools.cache
def may_not_fit(source: DType, target: DType) -> bool:
    """Whether a cast can wrap an integer or drop an imaginary part, and not merely round."""
    if target.kind in "iu":
        return not numpy.can_cast(source, target)
    return source.kind == "c" and target.kind not in "bc"


def cast(a: Array, dtype: DType) -> Array:
    """An aligned array of that dtype: ``a`` itself, if it is one."""
    if a.dtype == dtype:
        return arrays.aligned(a)
    result = arrays.allocate(a.shape, dtype)
    cast_into(result, a)
    return result


def cast_into(target: Array, source: Array) -> None:
    """Between separate arrays of one shape, at any strides and alignment."""
    if not arrays.is_aligned(target):
        arrays.copy_bits(target, cast(source, target.dtype))
        return
    source = canonical(arrays.aligned(source))
    if source.dtype == target.dtype or not FORMATS[source.dtype].is_float:
        target[...] = source
    elif FORMATS[target.dtype].is_float:
        _convert_floats(target, source)
    else:
        wide = widened(source)
        if target.dtype.kind == "u" and target.itemsize < 8:
            wide = wide.astype(numpy.int64)  # a negative number then wraps, where a GPU clamps it
        target[...] = wide


def canonical(a: Array) -> Array:
    """Bools become a copy that holds 1 for every true byte. Other arrays stay as they are."""
    return a.view(numpy.uint8) != 0 if a.dtype.kind == "b" else a


def widened(a: Array) -> Array:
    """Casts to float64, or to complex128."""
    return cast(a, COMPLEX128 if a.dtype.kind == "c" else FLOAT64)


def _convert_floats(target: Array, source: Array) -> None:
    if target.dtype.kind != "c":
        kernel, source_bits, target_bits = _conversion(source.dtype, target.dtype)
        kernel(source.view(source_bits), target.view(target_bits))
    elif source.dtype.kind == "c":
        _convert_floats(target.real, source.real)
        _convert_floats(target.imag, source.imag)
    else:
        _convert_floats(target.real, source)
        target.imag[...] = 0


@functools.cache
def _conversion(source: DType, target: DType) -> tuple[Any, DType, DType]:
    """A kernel between real floats, and the unsigned dtypes as which it takes them."""
    source_bits, target_bits = (numpy.dtype(f"u{x.itemsize}") for x in (source, target))
    number = f"number_of({FORMATS[source].cuda}(), x)"
    kernel = cupy.ElementwiseKernel(
        f"{source_bits.name} x",
        f"{target_bits.name} y",
        f"using namespace cupyprims::detail; y = nearest({FORMATS[target].cuda}(), {number})",
        f"cupyprims_{source.name}_to_{target.name}",
        preamble=specs.inline_headers("common/convert.cuh"),
    )
    return kernel, source_bits, target_bits
