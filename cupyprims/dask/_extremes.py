"""The public functions for extremes."""

import functools
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import cupy
import dask.array as da
from numpy.typing import DTypeLike

import cupyprims
from cupyprims import MinMax, MinMaxIndices, ValuesIndices
from cupyprims._core.arrays import Array
from cupyprims._core.axes import Axes, as_axes, reduced_axes
from cupyprims.dask._arguments import check_array, no_rows
from cupyprims.dask._graph import Fields, Graph, are_known
from cupyprims.dask._tree import Numbering, choose, interleaves, reduce_tree, reduced_chunks


def argmin(
    a: da.Array, axis: Axes = None, dtype: DTypeLike | None = None, keepdims: bool = False
) -> da.Array:
    """Return the index of the first minimum, or of the first NaN if there is one.

    Parameters
    ----------
    a : dask.array.Array
        With CuPy chunks of known sizes.
    axis, dtype, keepdims
        As for `cupyprims.argmin`. Indices count through the whole array.

    Examples
    --------
    >>> a = dask.array.from_array(cupy.asarray([3, 2, 1, 1]), chunks=1)
    >>> int(cupyprims.dask.argmin(a).compute())
    2
    """
    return _find(a, "min_with_indices", axis, keepdims, index_dtype=dtype)[1]


def argmax(
    a: da.Array, axis: Axes = None, dtype: DTypeLike | None = None, keepdims: bool = False
) -> da.Array:
    """Return the index of the first maximum, or NaN. The arguments are those of `argmin`."""
    return _find(a, "max_with_indices", axis, keepdims, index_dtype=dtype)[1]


def nanargmin(
    a: da.Array, axis: Axes = None, dtype: DTypeLike | None = None, keepdims: bool = False
) -> da.Array:
    """`argmin`, skipping NaNs. If there is nothing else, the index is -1."""
    return _find(a, "min_with_indices", axis, keepdims, True, dtype)[1]


def nanargmax(
    a: da.Array, axis: Axes = None, dtype: DTypeLike | None = None, keepdims: bool = False
) -> da.Array:
    """`argmax`, skipping NaNs. If there is nothing else, the index is -1."""
    return _find(a, "max_with_indices", axis, keepdims, True, dtype)[1]


def min(a: da.Array, axis: Axes = None, keepdims: bool = False) -> da.Array:
    """Return the minimum, or NaN if there is one.

    The arguments are those of `argmin`, but the chunks' sizes may be unknown.

    Examples
    --------
    >>> a = dask.array.from_array(cupy.asarray([3, 9, 7, 1]), chunks=1)
    >>> int(cupyprims.dask.min(a[a > 5]).compute())
    7
    """
    return _find(a, "min", axis, keepdims)[0]


def max(a: da.Array, axis: Axes = None, keepdims: bool = False) -> da.Array:
    """Return the maximum, or NaN if there is one. The arguments are those of `min`."""
    return _find(a, "max", axis, keepdims)[0]


def nanmin(a: da.Array, axis: Axes = None, keepdims: bool = False) -> da.Array:
    """`min`, skipping NaNs. If there is nothing else, the result is NaN."""
    return _find(a, "nanmin", axis, keepdims)[0]


def nanmax(a: da.Array, axis: Axes = None, keepdims: bool = False) -> da.Array:
    """`max`, skipping NaNs. If there is nothing else, the result is NaN."""
    return _find(a, "nanmax", axis, keepdims)[0]


def minmax(
    a: da.Array, axis: Axes = None, *, keepdims: bool = False, ignore_nan: bool = False
) -> MinMax:
    """Return ``(min, max)``. Computed together, they take one read of each chunk.

    Parameters
    ----------
    a, axis, keepdims
        As for `min`.
    ignore_nan : bool, optional
        Skip NaNs. If there is nothing else, values are NaN and indices are -1.

    Examples
    --------
    >>> a = dask.array.from_array(cupy.asarray([4, 9, 2, 9]), chunks=3)
    >>> [int(x) for x in dask.compute(*cupyprims.dask.minmax(a))]
    [2, 9]
    """
    return MinMax(*_find(a, "minmax", axis, keepdims, ignore_nan))


def minmax_with_indices(
    a: da.Array,
    axis: Axes = None,
    *,
    keepdims: bool = False,
    ignore_nan: bool = False,
    index_dtype: DTypeLike | None = None,
) -> MinMaxIndices:
    """Return ``(min, argmin, max, argmax)``, as `minmax` does, with indices of that dtype."""
    return MinMaxIndices(*_find(a, "minmax_with_indices", axis, keepdims, ignore_nan, index_dtype))


def min_with_indices(
    a: da.Array,
    axis: Axes = None,
    *,
    keepdims: bool = False,
    ignore_nan: bool = False,
    index_dtype: DTypeLike | None = None,
) -> ValuesIndices:
    """Return ``(min, argmin)``, as `minmax` does, with indices of that dtype."""
    return ValuesIndices(*_find(a, "min_with_indices", axis, keepdims, ignore_nan, index_dtype))


def max_with_indices(
    a: da.Array,
    axis: Axes = None,
    *,
    keepdims: bool = False,
    ignore_nan: bool = False,
    index_dtype: DTypeLike | None = None,
) -> ValuesIndices:
    """Return ``(max, argmax)``, as `minmax` does, with indices of that dtype."""
    return ValuesIndices(*_find(a, "max_with_indices", axis, keepdims, ignore_nan, index_dtype))


# Each function that reads a chunk, with the functions that then choose among the chunks' results.
_SIDES: dict[str, tuple[Callable[..., Any], ...]] = {
    "min": (cupyprims.min,),
    "max": (cupyprims.max,),
    "nanmin": (cupyprims.nanmin,),
    "nanmax": (cupyprims.nanmax,),
    "minmax": (cupyprims.min, cupyprims.max),
    "min_with_indices": (cupyprims.min_with_indices,),
    "max_with_indices": (cupyprims.max_with_indices,),
    "minmax_with_indices": (cupyprims.min_with_indices, cupyprims.max_with_indices),
}


@dataclass(frozen=True)
class _Search:
    """The tasks of a tree. Their fields are those of the function's result, or none if a chunk of
    unknown size proves to be empty.
    """

    function: str
    axes: tuple[int, ...]
    keepdims: bool
    ignore_nan: bool
    interleaved: bool

    @property
    def has_indices(self) -> bool:
        return self.function.endswith("indices")

    def in_chunk(self, chunk: Array, numbering: Numbering) -> Fields:
        if any(chunk.shape[i] == 0 for i in self.axes):
            return ()
        options = {"ignore_nan": True} if self.ignore_nan else {}
        found = getattr(cupyprims, self.function)(
            chunk, self.axes, keepdims=self.keepdims, **options
        )
        fields = list(found) if isinstance(found, tuple) else [found]
        if self.has_indices:
            fields[1::2] = [self._in_array(indices, numbering) for indices in fields[1::2]]
        return tuple(fields)

    def _in_array(self, indices: Array, numbering: Numbering) -> Array:
        moved = numbering.in_array(indices)
        return cupy.where(indices < 0, indices, moved) if self.ignore_nan else moved

    def combine(self, *found: Fields) -> Fields:
        if not (found := tuple(filter(None, found))):
            return ()
        fields = [cupy.stack(field) for field in zip(*found, strict=True)]
        sides = _SIDES[self.function]
        if not self.has_indices:
            sides = (cupyprims.nanmin, cupyprims.nanmax) if self.ignore_nan else sides
            return tuple(side(values, 0) for side, values in zip(sides, fields, strict=True))
        winners: Fields = ()
        for side, values, indices in zip(sides, fields[::2], fields[1::2], strict=True):
            # Among nothing but NaNs this chooses -1: the last candidate, whose index is -1 too.
            select = functools.partial(side, axis=0, keepdims=True, ignore_nan=self.ignore_nan)
            winners += choose(select, values, indices, 0, self.interleaved)
        return tuple(winner[0] for winner in winners)


def _not_empty(found: Fields) -> Fields:
    if not found:
        raise ValueError("a is empty along a reduced axis, so it has no extreme")
    return found


def _find(
    a: da.Array,
    function: str,
    axis: Axes,
    keepdims: bool,
    ignore_nan: bool = False,
    index_dtype: DTypeLike | None = None,
) -> list[da.Array]:
    check_array(a, needs_sizes=function.endswith("indices"))
    axes = reduced_axes(a.shape, as_axes(axis))
    index = cupyprims.argmin(no_rows(a, axes), -1, index_dtype).dtype
    search = _Search(function, axes, bool(keepdims), bool(ignore_nan), interleaves(a.chunks, axes))

    graph = Graph(function, a, axes, search.keepdims, search.ignore_nan, index)
    roots = reduce_tree(graph, axes, 1, search.in_chunk, search.combine)
    if not are_known(a.shape):
        roots = [graph.add(f"{function}-check", _not_empty, root) for root in roots]
    chunks = reduced_chunks(a.chunks, axes, keepdims)
    dtypes = ([a.dtype, index] if search.has_indices else [a.dtype]) * len(_SIDES[function])
    return [graph.array(roots, field, chunks, dtype) for field, dtype in enumerate(dtypes)]
