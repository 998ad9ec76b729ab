"""Quantiles with weights: a sort that carries them, their running sums, and a search of those."""

import math
from typing import Any

from numpy.lib.array_utils import normalize_axis_tuple

from cupyprims._core import arrays, casts, dtypes, graphs, layout, uploads
from cupyprims._core.arrays import Array, address_of, allocate
from cupyprims._core.dtypes import FLOAT64, FORMATS
from cupyprims._core.launcher import prepare
from cupyprims._core.layout import Shape
from cupyprims._core.verdicts import blank_verdict
from cupyprims._rows.intake import Keys
from cupyprims._select.plan import plan_weighted
from cupyprims._select.problem import Goal
from cupyprims._select.quantiles import Quantiles
from cupyprims._sort.run import sort_into


def take_weights(weights: Any, a: Array, axes: Shape | None, method: str) -> Array:
    """Returns them as float64, in a view of the shape of ``a``."""
    if method != "inverted_cdf":
        raise ValueError(f'weights need method="inverted_cdf", not {method!r}')
    graphs.check_may_wait("for the check of the weights")
    weights = uploads.numbers_on_device(weights, "weights")
    dtypes.real_format_of(weights.dtype, "weights")
    if weights.shape == a.shape:
        return casts.cast(weights, FLOAT64)
    if axes is None:
        raise TypeError(f"weights must have the shape of a, {a.shape}, unless an axis is given")
    axes = normalize_axis_tuple(axes, a.ndim, "axis")
    if weights.shape != (along := tuple(a.shape[i] for i in axes)):
        raise ValueError(
            f"weights must have the shape of a, {a.shape}, or of its reduced axes, {along}, "
            f"not {weights.shape}"
        )
    weights = casts.cast(weights, FLOAT64)
    strides = tuple(weights.strides[axes.index(i)] if i in axes else 0 for i in range(a.ndim))
    return arrays.view_of(weights, a.shape, FLOAT64, strides)


def find_weighted(
    result: Array, goal: Goal, a: Array, axes: Shape | None, quantiles: Quantiles, weights: Array
) -> None:
    """Nothing is empty. It waits for the device, which checks the weights as it sums them."""
    axes = normalize_axis_tuple(tuple(range(a.ndim)) if axes is None else axes, a.ndim, "axis")
    keys = Keys(_as_rows(a, axes), "a", -1)
    request = (goal, FORMATS[a.dtype], FORMATS[a.dtype])
    numbers = math.prod(keys.shape[:-1]), keys.shape[-1], quantiles.count
    _, launch = prepare(plan_weighted, keys.device, (request,), *numbers)
    ordered, sums = allocate(keys.shape, a.dtype), allocate(keys.shape, FLOAT64)
    sort_into(keys, ordered, sums, values=_as_rows(weights, axes), next_plans=(launch,))

    (many_q, fractions), verdict = quantiles.for_sorted_rows(), blank_verdict(keys.device)
    addresses = map(address_of, (ordered, result, many_q))
    launch(*addresses, fractions, sums.data.ptr, verdict.address)
    verdict.record()
    has_negative, lacks_total, *_ = verdict.wait()
    if has_negative:
        raise ValueError("weights must not be negative")
    if lacks_total:
        raise ValueError("weights must be finite, and not all zero along the reduced axes")


def _as_rows(a: Array, axes: Shape) -> Array:
    """The reduced axes become the last, in a copy unless they are evenly spaced together."""
    every = layout.axes_of(a.shape, a.strides)
    kept = [x for i, x in enumerate(every) if i not in axes and x.extent != 1]
    along = layout.merged(every[i] for i in sorted(axes)) or [layout.Axis(1, (a.itemsize,))]
    shape, strides = zip(*((x.extent, x.stride) for x in kept + along), strict=True)
    view = arrays.view_of(a, shape, a.dtype, strides)
    return view if len(along) == 1 else arrays.copy_of(view).reshape(*shape[: len(kept)], -1)
