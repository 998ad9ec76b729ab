"""Checks that come before any task is made."""

import math

import cupy
import dask.array as da
from dask.highlevelgraph import HighLevelGraph
from dask.utils import typename
from numpy.lib.array_utils import normalize_axis_index

from cupyprims._core.arrays import Array
from cupyprims._core.axes import as_axis
from cupyprims._core.dtypes import format_of
from cupyprims.dask._graph import are_known


def check_array(a: object, name: str = "a", *, needs_sizes: bool) -> None:
    if not isinstance(a, da.Array):
        raise TypeError(
            f"{name} must be a Dask array, not {typename(type(a))}; wrap a CuPy array with "
            "dask.array.from_array, or pass it to the same function in cupyprims"
        )
    if da.array_expr_enabled():
        raise RuntimeError(
            "cupyprims.dask builds graphs, not expressions; turn Dask's array.query-planning off"
        )
    if not (isinstance(a._meta, cupy.ndarray) or _is_masked_on_gpu(a.dask, a.name)):
        raise TypeError(
            f"{name} must have CuPy chunks, and says that it has {typename(type(a._meta))}; "
            f"pass {name}.map_blocks(cupy.asarray), which copies only those that are on the host"
        )
    if needs_sizes:
        check_sizes(a.shape, name)
    format_of(a.dtype, name)


def check_sizes(extents: tuple[int, ...], name: str) -> None:
    if not are_known(extents):
        raise ValueError(
            f"{name} has unknown chunk sizes; find them with {name}.compute_chunk_sizes()"
        )


def _is_masked_on_gpu(graph: HighLevelGraph, name: str) -> bool:
    """After a boolean mask Dask says that any chunks are NumPy's, so ask the arrays before it."""
    layers, seen, found = [name], {name}, False
    for layer in layers:
        notes = getattr(graph.layers.get(layer), "collection_annotations", None) or {}
        if notes.get("chunk_type") == typename(cupy.ndarray):
            found = True
        elif are_known(notes.get("shape", ())) and not layer.startswith("getitem-"):
            return False
        else:
            layers += graph.dependencies[layer] - seen
            seen |= graph.dependencies[layer]
    return found


def checked_axis(a: da.Array, axis: int | None) -> int | None:
    return None if axis is None else normalize_axis_index(as_axis(axis), a.ndim, "axis")


def no_rows(a: da.Array, axes: tuple[int, ...] | int | None) -> Array:
    """An empty matrix whose rows are like the slices of ``a`` along the axes.

    Given this, a single-GPU function raises its own errors for the other arguments, or returns
    results of the right dtypes, and launches nothing.
    """
    axes = (axes,) if isinstance(axes, int) else tuple(range(a.ndim)) if axes is None else axes
    extents = (a.shape[i] for i in axes)
    return cupy.empty((0, math.prod(1 if math.isnan(n) else n for n in extents)), a.dtype)
