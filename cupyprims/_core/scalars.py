"""Arguments that are one real number."""

import contextlib
import functools
import math
import numbers
from typing import Any

import numpy

from cupyprims._core import arrays
from cupyprims._core.dtypes import FORMATS, DType, whole_numbers_in
from cupyprims._core.messages import brief


def bits_of(value: Any, dtype: DType, name: str) -> bytes:
    """Its bits as an element. A float may round, but no other change of value is allowed."""
    number = as_number(value, name)
    return _bits_of(number, math.copysign(1, number) if number == 0 else 0, dtype, name)


@functools.lru_cache(maxsize=256)
def _bits_of(number: float, sign_of_zero: float, dtype: DType, name: str) -> bytes:
    if FORMATS[dtype].is_float:
        with numpy.errstate(over="ignore"), contextlib.suppress(OverflowError):
            element = numpy.asarray(float(number)).astype(dtype)
            if numpy.isfinite(element) == math.isfinite(number):
                return element.tobytes()
    elif (held := whole_numbers_in(dtype)).start <= number < held.stop and number == int(number):
        return numpy.asarray(int(number), dtype).tobytes()
    raise ValueError(f"{name} must be a number that {dtype} holds, not {brief(number)}")


def as_number(value: Any, name: str) -> float:
    """A real scalar as a Python number. An integer stays exact."""
    if type(value) in (int, float):
        return value  # type: ignore[no-any-return]
    if (host := arrays.on_host(value, name)).ndim == 0 and isinstance(host.item(), numbers.Real):
        return host.item()  # type: ignore[no-any-return]
    raise TypeError(f"{name} must be a real number, not {brief(value)}")
