"""The arguments ``q`` and ``method``, and the forms in which the kernels take them."""

import functools
import math
from dataclasses import dataclass
from typing import Any, get_args

import numpy
from numpy.typing import NDArray

from cupyprims._core import arrays, uploads
from cupyprims._core.arrays import Array
from cupyprims._core.axes import check_choice
from cupyprims._core.dtypes import FLOAT64, FORMATS, INT64, DType
from cupyprims._core.layout import Shape
from cupyprims._core.messages import brief
from cupyprims._select import ranks, tuning
from cupyprims._select.problem import FRACTION
from cupyprims._select.ranks import Method

_METHODS = get_args(Method)
_cached_picks = functools.lru_cache(maxsize=128)(ranks.picks_of)


@dataclass(slots=True)
class Quantiles:
    q: float | bytes  # one number, or the bytes of float64s
    whole: int  # the ``q`` of the maximum
    method: Method
    shape: Shape
    count: int
    dtype: DType  # of the results

    def fractions(self) -> NDArray[numpy.float64]:
        q = (
            numpy.frombuffer(self.q)
            if isinstance(self.q, bytes)
            else numpy.array([self.q], FLOAT64)
        )
        return q / self.whole

    def as_picks(self, length: int, dtype: DType) -> bytes:
        """For the few that a launch takes, in rows whose length the host knows."""
        return _cached_picks(length, self.q, self.whole, self.method, dtype)

    def as_fractions(self) -> bytes:
        """For the few that a launch takes, where only the device knows how many elements count."""
        listed = memoryview(self.q).cast("d") if isinstance(self.q, bytes) else (self.q,)
        method = _METHODS.index(self.method)
        return b"".join([FRACTION.pack(x / self.whole, method) for x in listed])

    def for_sorted_rows(self) -> tuple[Array | None, bytes]:
        """The upload, if they need one, and ``ListedFractions`` of cuda/select/pick.cu."""
        q, method = self.fractions(), _METHODS.index(self.method).to_bytes(8, "little")
        return (
            (uploads.upload(q), method)
            if q.size > tuning.MOST_LISTED_Q
            else (None, method + q.tobytes())
        )


def take_q(dtype: DType, q: Any, whole: int, method: Method) -> Quantiles:
    check_choice(method, _METHODS, "method")
    if is_weak := type(q) in (int, float):
        q_dtype, shape, listed = FLOAT64 if type(q) is float else INT64, (), [q]
    else:
        given = arrays.on_host(q, "q")
        if given.dtype.kind == "V" and given.dtype in FORMATS:  # bfloat16
            given = given.astype(numpy.float32)
        if given.dtype.kind not in "biuf" or given.itemsize > 8:
            raise TypeError(f"q must be a real number or an array of them, not {brief(q)}")
        if given.ndim > 2:
            raise ValueError(f"q must have at most two dimensions, not {given.ndim}; flatten it")
        q_dtype, shape, q = given.dtype, given.shape, given.astype(FLOAT64, copy=False).tobytes()
        listed = given.ravel().tolist() if given.size <= 64 else [given.min(), given.max()]
    for x in listed:
        if not 0 <= x <= whole:
            raise ValueError(f"q must lie from 0 to {whole}, not {brief(x)}")
    result_dtype = ranks.quantile_dtype(dtype, q_dtype, whole, method, is_weak)
    return Quantiles(q, whole, method, shape, math.prod(shape), result_dtype)
