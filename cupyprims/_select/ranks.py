"""Where in a sorted row a median or a quantile lies, and what dtype NumPy gives it.

The formulas are Hyndman and Fan's. They are evaluated in NumPy's order, because a rounding can
decide which element is taken. But they are evaluated in float64 even for a narrower ``q``, with
which NumPy's ranks can be off by many elements.
"""

import functools
from collections.abc import Callable
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy
from numpy.typing import NDArray

from cupyprims._core.dtypes import FLOAT64, FORMATS, DType
from cupyprims._select.problem import Pick

Method: TypeAlias = Literal[
    "inverted_cdf",
    "averaged_inverted_cdf",
    "closest_observation",
    "interpolated_inverted_cdf",
    "hazen",
    "weibull",
    "linear",
    "median_unbiased",
    "normal_unbiased",
    "lower",
    "higher",
    "midpoint",
    "nearest",
]
Numbers: TypeAlias = NDArray[Any]
#: The rank of each fraction of so many elements. It may lie between two, or beyond an end.
Formula: TypeAlias = Callable[[int, Numbers], Numbers]

_HALF = int(numpy.float64(0.5).view(numpy.int64))


def _plotting_position(alpha: float, beta: float) -> Formula:
    return lambda n, q: n * q + (alpha + q * (1 - alpha - beta)) - 1


def _closest_observation(n: int, q: Numbers) -> Numbers:
    rank = n * q - 1 - 0.5
    closest: Numbers = numpy.where(rank % 2 == 1, rank, numpy.floor(rank) + 1)
    return closest


_DISCRETE: dict[str, Formula] = {
    "inverted_cdf": lambda n, q: numpy.ceil(n * q - 1),
    "closest_observation": _closest_observation,
    "lower": lambda n, q: numpy.floor((n - 1) * q),
    "higher": lambda n, q: numpy.ceil((n - 1) * q),
    "nearest": lambda n, q: numpy.around((n - 1) * q),
}
_INTERPOLATING: dict[str, Formula] = {
    "averaged_inverted_cdf": lambda n, q: n * q - 1,
    "interpolated_inverted_cdf": _plotting_position(0, 1),
    "hazen": _plotting_position(0.5, 0.5),
    "weibull": _plotting_position(0, 0),
    "linear": lambda n, q: (n - 1) * q,
    "median_unbiased": _plotting_position(1 / 3, 1 / 3),
    "normal_unbiased": _plotting_position(3 / 8, 3 / 8),
    "midpoint": lambda n, q: 0.5 * (numpy.floor((n - 1) * q) + numpy.ceil((n - 1) * q)),
}


class Picks(NamedTuple):
    picks: tuple[Pick, ...]
    dtype: DType  # of the results


def mean_dtype(dtype: DType) -> DType:
    return dtype if FORMATS[dtype].is_float else FLOAT64


@functools.lru_cache(maxsize=1024)
def of_median(length: int, dtype: DType) -> Picks:
    return Picks((Pick((length - 1) // 2, 0 if length % 2 else _HALF),), mean_dtype(dtype))


def of_quantiles(
    length: int, dtype: DType, q: Numbers, whole: int, method: Method, is_weak: bool
) -> Picks:
    """``q`` is flat, from 0 to ``whole``. A weak one was a Python number, and sets no dtype."""
    q_dtype = q.dtype
    has_integer_fractions = q_dtype.kind != "f" and whole == 1
    q = q.astype(numpy.int64) if has_integer_fractions else q.astype(FLOAT64) / whole

    ranks = (_DISCRETE.get(method) or _INTERPOLATING[method])(length, q)
    floors = numpy.floor(ranks).astype(numpy.int64)
    if method in _DISCRETE or (method == "linear" and has_integer_fractions):
        return Picks(tuple(map(Pick, floors.clip(0, length - 1).tolist())), dtype)
    if dtype.kind == "b":
        raise TypeError(
            f"method {method!r} cannot interpolate between bools; "
            f"convert a to a number, or use one of {tuple(_DISCRETE)}"
        )

    shares = (ranks - floors).astype(ranks.dtype)
    if method == "averaged_inverted_cdf":
        shares = numpy.where(shares == 0, 0.5, 1).astype(ranks.dtype)
    shares[(ranks < 0) | (ranks >= length - 1)] = 0
    floors[ranks >= length - 1] = length - 1
    factor = 0.5 if is_weak else numpy.zeros(1, q_dtype if q_dtype.kind == "f" else ranks.dtype)
    dtype = (numpy.zeros(1, dtype) * factor).dtype

    # From the nearer of the two elements, as NumPy goes.
    is_nearer_next = shares >= 0.5
    weights = numpy.where(is_nearer_next, shares - 1, shares).astype(FLOAT64)
    floors = floors.clip(0, length - 1) + (is_nearer_next & (weights == 0))
    # NumPy rounds a weight to the result's dtype. Where that underflows, it is left as it is.
    rounded = weights.astype(dtype).astype(FLOAT64)
    is_close = abs(rounded - weights) <= abs(weights) / (2 << FORMATS[dtype].mantissa_bits)
    rounded = numpy.where(is_close, rounded, weights)
    bits = (x.view(numpy.int64).tolist() for x in (weights, rounded))
    return Picks(tuple(map(Pick, floors.tolist(), *bits)), dtype)
