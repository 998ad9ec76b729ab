"""`bitwise_count`, the one elementwise function that NumPy has too."""

import numpy
from cupy import ndarray

from cupyprims._core import arrays, casts, outputs
from cupyprims._core.arrays import Array
from cupyprims._core.graphs import capturable
from cupyprims._core.messages import brief
from cupyprims._elementwise import integers
from cupyprims._elementwise.function import Function
from cupyprims._elementwise.run import Operand, apply

_UINT8 = numpy.dtype(numpy.uint8)


def bitwise_count(x: Operand, /, out: Array | None = None) -> Array:
    """Count the set bits in the absolute value of each element, as `numpy.bitwise_count` does.

    `cupyprims.intrinsics.popc` counts those of the two's complement instead.

    Parameters
    ----------
    x : array on the GPU, or integer
        Of bool or any integer dtype.
    out : cupy.ndarray, optional
        Any view of the same shape, ``x`` included, and of any dtype but bool.

    Returns
    -------
    cupy.ndarray
        Of uint8, or ``out``.

    Examples
    --------
    >>> cupyprims.bitwise_count(cupy.asarray([0, 7, -1, -128], "int8")).tolist()
    [0, 3, 1, 1]
    """
    function = integers.function("bitwise_count")
    if isinstance(x, int):
        if x.bit_length() > 64:
            raise OverflowError(
                f"x must have a magnitude that fits 64 bits, and {brief(x)} does not"
            )
        x = numpy.uint64(abs(x))
    if not isinstance(out, ndarray) or out.dtype == _UINT8:
        return apply(function, (x,), out)
    return _count_and_cast(function, x, out)


@capturable
def _count_and_cast(function: Function, x: Operand, out: Array) -> Array:
    if out.dtype.kind == "b":
        raise TypeError("out has dtype bool, which cannot hold a count; pass uint8 or a wider one")
    outputs.check_out(out, out.shape, None)
    counts = apply(function, (x,), arrays.allocate(out.shape, _UINT8))
    casts.cast_into(out, counts)
    return out
