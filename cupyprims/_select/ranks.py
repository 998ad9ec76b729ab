"""Where in a sorted row a median or a quantile lies, and what dtype NumPy gives it.

The formulas are Hyndman and Fan's. They are evaluated in NumPy's order, because a rounding can
decide which element is taken. But they are evaluated in float64 even for a narrower ``q``, with
which NumPy's ranks can be off by many elements.
"""

import functools
from collections.abc import Callable
from typing import Any, Literal, TypeAlias

import numpy
from numpy.typing import NDArray

from cupyprims._core.dtypes import FLOAT64, FORMATS, DType
from cupyprims._select.problem import PICK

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
#: A Python float or an array of float64. All that follows serves both, so it uses only operators.
Numbers: TypeAlias = Any
#: The rank of a fraction ``q`` of ``n`` elements. It may lie between two, or beyond an end.
Formula: TypeAlias = Callable[[int, Numbers], Numbers]

_MOST_TAKEN_SINGLY = 12  # NumPy is quicker for more
_PICKS = numpy.dtype("u8,f8,f8")


def _plotting_position(alpha: float, beta: float) -> Formula:
    return lambda n, q: n * q + (alpha + q * (1 - alpha - beta)) - 1


def _closest_observation(n: int, q: Numbers) -> Numbers:
    rank = n * q - 1 - 0.5
    return rank // 1 + (rank % 2 != 1)


def _ceiling(x: Numbers) -> Numbers:
    return -(-x // 1)


_DISCRETE: dict[str, Formula] = {
    "inverted_cdf": lambda n, q: _ceiling(n * q - 1),
    "closest_observation": _closest_observation,
    "lower": lambda n, q: (n - 1) * q // 1,
    "higher": lambda n, q: _ceiling((n - 1) * q),
    "nearest": lambda n, q: (n - 1) * q + 2.0**52 - 2.0**52,  # the sum rounds a half to even
}
_FORMULAS: dict[str, Formula] = _DISCRETE | {
    "averaged_inverted_cdf": lambda n, q: n * q - 1,
    "interpolated_inverted_cdf": _plotting_position(0, 1),
    "hazen": _plotting_position(0.5, 0.5),
    "weibull": _plotting_position(0, 0),
    "linear": lambda n, q: (n - 1) * q,
    "median_unbiased": _plotting_position(1 / 3, 1 / 3),
    "normal_unbiased": _plotting_position(3 / 8, 3 / 8),
    "midpoint": lambda n, q: 0.5 * ((n - 1) * q // 1 + _ceiling((n - 1) * q)),
}


@functools.cache
def quantile_dtype(
    dtype: DType, q_dtype: DType, whole: int, method: Method, is_weak: bool
) -> DType:
    """``q`` runs from 0 to ``whole``. A weak one was a Python number, and sets no dtype."""
    has_integer_fractions = q_dtype.kind != "f" and whole == 1
    if method in _DISCRETE or (method == "linear" and has_integer_fractions):
        return dtype
    if dtype.kind == "b":
        raise TypeError(
            f"method {method!r} cannot interpolate between bools; "
            f"convert a to a number, or use one of {tuple(_DISCRETE)}"
        )
    ranks = _FORMULAS[method](1, numpy.zeros(1, numpy.int64 if has_integer_fractions else FLOAT64))
    factor = 0.5 if is_weak else numpy.zeros(1, q_dtype if q_dtype.kind == "f" else ranks.dtype)
    return (numpy.zeros(1, dtype) * factor).dtype


def picks_of(length: int, q: float | bytes, whole: int, method: Method, dtype: DType) -> bytes:
    """Packs a pick for one number, or for each float64 in some bytes. ``dtype`` is the result's."""
    if not isinstance(q, bytes):
        rank, weight, rounded = _pick(length, q / whole, method, dtype, float)
        return PICK.pack(int(rank), weight, rounded)
    if len(q) <= 8 * _MOST_TAKEN_SINGLY:
        return b"".join(
            [picks_of(length, x, whole, method, dtype) for x in memoryview(q).cast("d")]
        )
    columns = _pick(length, numpy.frombuffer(q) / whole, method, dtype, numpy.float64)
    return numpy.rec.fromarrays(columns, _PICKS).tobytes()


def picks_among(
    counts: NDArray[Any], q: NDArray[Any] | None, method: Method, dtype: DType
) -> tuple[NDArray[Any], ...]:
    """The ranks and both kinds of weights, for arrays that broadcast. None is a median."""
    if q is None:
        weights = 0.5 * (counts % 2 == 0)
        return (counts - 1) // 2, weights, weights
    ranks, *weights = _pick(counts, q, method, dtype, numpy.float64)
    return ranks.astype(numpy.int64), *weights


def _pick(n: Numbers, q: Numbers, method: Method, dtype: DType, widen: Any) -> tuple[Numbers, ...]:
    rank = _FORMULAS[method](n, q)
    floor, is_last = rank // 1, rank >= n - 1
    is_inside = (rank >= 0) > is_last
    share = 1 - 0.5 * (rank == floor) if method == "averaged_inverted_cdf" else rank - floor
    share = share * is_inside

    # NumPy interpolates from the nearer of the two elements.
    rounded = weight = share - (share >= 0.5)
    floor = floor * is_inside + (n - 1) * is_last + (share == 1)
    if dtype.itemsize < 8 and (bits := FORMATS[dtype].mantissa_bits):
        # It also rounds the weight to the result's dtype. Where that underflows, we do not.
        error = widen(dtype.type(weight)) - weight
        rounded = weight + error * (abs(error) * (2 << bits) <= abs(weight))
    return floor, weight, rounded
