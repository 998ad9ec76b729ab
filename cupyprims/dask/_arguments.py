"""Checks that come before any task is made."""

import math

import cupy
import dask.array as da
from numpy.lib.array_utils import normalize_axis_index

from cupyprims._core.arrays import Array
from cupyprims._core.axes import as_axis
from cupyprims._core.dtypes import format_of


def check_array(a: object) -> None:
    if not isinstance(a, da.Array):
        raise TypeError(
            f"a must be a Dask array, not {_type_name(a)}; wrap a CuPy array with "
            "dask.array.from_array, or pass it to the same function in cupyprims"
        )
    if da.array_expr_enabled():
        raise RuntimeError(
            "cupyprims.dask builds graphs, not expressions; turn Dask's array.query-planning off"
        )
    if any(math.isnan(extent) for extent in a.shape):
        raise ValueError("a has unknown chunk sizes; find them with a.compute_chunk_sizes()")
    if not isinstance(a._meta, cupy.ndarray):
        raise TypeError(
            f"a must have CuPy chunks, and says that it has {_type_name(a._meta)}; "
            "pass a.map_blocks(cupy.asarray), which copies only those that are on the host"
        )
    format_of(a.dtype, "a")


def _type_name(value: object) -> str:
    return f"{type(value).__module__}.{type(value).__qualname__}"


def checked_axis(a: da.Array, axis: int | None) -> int | None:
    return None if axis is None else normalize_axis_index(as_axis(axis), a.ndim, "axis")


def no_rows(a: da.Array, axes: tuple[int, ...] | int | None) -> Array:
    """An empty matrix whose rows are like the slices of ``a`` along the axes.

    Given this, a single-GPU function raises its own errors for the other arguments, or returns
    results of the right dtypes, and launches nothing.
    """
    axes = (axes,) if isinstance(axes, int) else tuple(range(a.ndim)) if axes is None else axes
    return cupy.empty((0, math.prod(a.shape[i] for i in axes)), a.dtype)
