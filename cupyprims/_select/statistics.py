"""The public functions for medians and quantiles."""

from typing import Any

from cupyprims._core.arrays import Array, ArrayLike, take_numbers
from cupyprims._core.axes import Axes
from cupyprims._core.dtypes import FORMATS
from cupyprims._core.graphs import capturable
from cupyprims._select.problem import Goal
from cupyprims._select.quantiles import take_q
from cupyprims._select.ranks import Method
from cupyprims._select.run import statistics


@capturable
def median(
    a: ArrayLike,
    axis: Axes = None,
    out: Array | None = None,
    overwrite_input: bool = False,
    keepdims: bool = False,
) -> Array:
    """Return the middle element, or the mean of the middle two; NaN if there is one.

    Parameters
    ----------
    a : array on the GPU
        Of any layout, and a bool, integer, float or complex dtype.
    axis : int, sequence of ints or None, optional
        The axes to reduce; by default, all.
    out : cupy.ndarray, optional
        Any view of the result's shape. The result is cast to its dtype, which must hold it.
    overwrite_input : bool, optional
        Has no effect: the input is never changed.
    keepdims : bool, optional
        Keep the reduced axes, with length 1.

    Returns
    -------
    cupy.ndarray
        float64 for bools and integers, and otherwise of the input's dtype.

    Examples
    --------
    >>> cupyprims.median(cupy.asarray([[4, 1, 2], [9, 3, 8]]), axis=0).tolist()
    [6.5, 2.0, 5.0]
    """
    return statistics(Goal.MEDIAN, take_numbers(a, "a"), axis, keepdims, out)


@capturable
def nanmedian(
    a: ArrayLike,
    axis: Axes = None,
    out: Array | None = None,
    overwrite_input: bool = False,
    keepdims: bool = False,
) -> Array:
    """Return the `median` of the elements that are not NaN, or NaN if there are none.

    The arguments are those of `median`.

    Examples
    --------
    >>> float(cupyprims.nanmedian(cupy.asarray([4, 1, 2, float("nan")])))
    2.0
    """
    goal = Goal.NANMEDIAN if FORMATS[(a := take_numbers(a, "a")).dtype].is_float else Goal.MEDIAN
    return statistics(goal, a, axis, keepdims, out)


@capturable
def quantile(
    a: ArrayLike,
    q: Any,
    axis: Axes = None,
    out: Array | None = None,
    overwrite_input: bool = False,
    method: Method = "linear",
    keepdims: bool = False,
    *,
    weights: Any = None,
) -> Array:
    """Return the value below which a fraction ``q`` of the elements lie; NaN if there is one.

    Parameters
    ----------
    a : array on the GPU
        Of any layout, and a real dtype.
    q : number or array of numbers
        From 0 to 1. If it is on the GPU, the call waits for it.
    axis, out, overwrite_input, keepdims
        As for `median`.
    method : str, optional
        Any of the thirteen of `numpy.quantile`.
    weights : array of numbers, optional
        How much each element counts, for the method "inverted_cdf". They have the shape of ``a``,
        or of its reduced axes. The call waits until the device has checked them.

    Returns
    -------
    cupy.ndarray
        With the axes of ``q`` first, and NumPy's dtype.

    Examples
    --------
    >>> cupyprims.quantile(cupy.asarray([4, 1, 2]), [0.25, 1]).tolist()
    [1.5, 4.0]
    >>> a = cupy.asarray([4, 1, 2])
    >>> int(cupyprims.quantile(a, 0.5, method="inverted_cdf", weights=[5, 1, 1]))
    4
    """
    return _quantiles(a, q, 1, method, axis, keepdims, out, weights)


@capturable
def percentile(
    a: ArrayLike,
    q: Any,
    axis: Axes = None,
    out: Array | None = None,
    overwrite_input: bool = False,
    method: Method = "linear",
    keepdims: bool = False,
    *,
    weights: Any = None,
) -> Array:
    """`quantile`, with ``q`` from 0 to 100.

    Examples
    --------
    >>> int(cupyprims.percentile(cupy.asarray([4, 1, 2]), 60, method="higher"))
    4
    """
    return _quantiles(a, q, 100, method, axis, keepdims, out, weights)


@capturable
def nanquantile(
    a: ArrayLike,
    q: Any,
    axis: Axes = None,
    out: Array | None = None,
    overwrite_input: bool = False,
    method: Method = "linear",
    keepdims: bool = False,
    *,
    weights: Any = None,
) -> Array:
    """Return the `quantile` of the elements that are not NaN, or NaN if there are none.

    The arguments are those of `quantile`.

    Examples
    --------
    >>> cupyprims.nanquantile(cupy.asarray([4, float("nan"), 1, 2]), [0.25, 1]).tolist()
    [1.5, 4.0]
    """
    return _quantiles(a, q, 1, method, axis, keepdims, out, weights, skips_nans=True)


@capturable
def nanpercentile(
    a: ArrayLike,
    q: Any,
    axis: Axes = None,
    out: Array | None = None,
    overwrite_input: bool = False,
    method: Method = "linear",
    keepdims: bool = False,
    *,
    weights: Any = None,
) -> Array:
    """`nanquantile`, with ``q`` from 0 to 100.

    Examples
    --------
    >>> float(cupyprims.nanpercentile(cupy.asarray([4, float("nan"), 1, 2]), 75))
    3.0
    """
    return _quantiles(a, q, 100, method, axis, keepdims, out, weights, skips_nans=True)


def _quantiles(
    a: ArrayLike,
    q: Any,
    whole: int,
    method: Method,
    axis: Axes,
    keepdims: bool,
    out: Array | None,
    weights: Any,
    skips_nans: bool = False,
) -> Array:
    if (a := take_numbers(a, "a")).dtype.kind == "c":
        raise TypeError("a must be real to have quantiles; pass its real part or its magnitude")
    goal = Goal.NANQUANTILES if skips_nans and FORMATS[a.dtype].is_float else Goal.QUANTILES
    return statistics(
        goal, a, axis, keepdims, out, take_q(a.dtype, q, whole, method), weights, skips_nans
    )
