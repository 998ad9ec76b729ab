"""Allocates a filter's output, and launches."""

from typing import Any

import numpy

from cupyprims._core import arrays, casts, outputs
from cupyprims._core.arrays import Array, ArrayLike, allocate
from cupyprims._core.dtypes import DType, format_of
from cupyprims._core.graphs import capturable
from cupyprims._core.launcher import prepare
from cupyprims._core.runtime import current_device
from cupyprims._core.scalars import bits_of
from cupyprims._filter.plan import plan_filter
from cupyprims._filter.problem import Request, Statistic, Window
from cupyprims._reduce.run import deliver


def take_input(input: ArrayLike) -> Array:
    image, _ = arrays.take_in(input, "input")
    if format_of(image.dtype, "input").is_complex:
        raise TypeError("input is complex; filter its real and imaginary parts, or its magnitude")
    return image


@capturable
def run_filter(image: Array, window: Window, statistic: Statistic, output: Any, cval: Any) -> Array:
    dtype = image.dtype
    fill = bits_of(cval, dtype, "cval") if window.has_fill else b""
    is_new = output is None or isinstance(output, type | str | numpy.dtype)
    if is_new:
        output = allocate(image.shape, dtype if output is None else _dtype_of(output))
    else:
        outputs.check_out(output, image.shape, None, "output")
    if not image.size:
        return output

    # The kernels cast as they write, unless the values must be checked first.
    result = output
    if output.dtype != dtype and casts.may_not_fit(dtype, output.dtype):
        outputs.check_cast(dtype, output.dtype, "output")
        result, is_new = allocate(image.shape, dtype), True
    request = Request(dtype, result.dtype, window, statistic)
    addresses = image.data.ptr, result.data.ptr
    overlaps = not is_new and arrays.overlap(image, result)
    strides = (
        None if image._c_contiguous else image.strides,
        None if result._c_contiguous else result.strides,
    )
    misalignments = addresses[0] & 15, addresses[1] & 15
    _, launch = prepare(
        plan_filter, current_device(), (request, overlaps), image.shape, strides, misalignments
    )
    launch(*addresses, fill)
    if result is not output:
        deliver(output, result, dtype, "output")
    return output


def _dtype_of(output: Any) -> DType:
    dtype: DType = numpy.dtype(output)
    format_of(dtype, "output")
    return dtype
