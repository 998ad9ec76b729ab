"""The public `unique`."""

import math
from dataclasses import dataclass
from typing import Any

import cupy
import dask.array as da
import numpy

import cupyprims
from cupyprims._core.arrays import Array
from cupyprims._core.dtypes import FORMATS, INT64
from cupyprims.dask._arguments import check_array, check_sizes
from cupyprims.dask._graph import Fields, Graph
from cupyprims.dask._tree import Numbering, combined, interleaves, leaves

_INPUTS = 4  # few, since each may be as large as the result


def unique(
    ar: da.Array,
    return_index: bool = False,
    return_inverse: bool = False,
    return_counts: bool = False,
    *,
    equal_nan: bool = True,
) -> da.Array | tuple[da.Array, ...]:
    """Return the distinct elements in order, as one chunk of unknown size.

    Parameters
    ----------
    ar : dask.array.Array
        With CuPy chunks. Their sizes must be known for the indices, and for the inverse of floats
        without `equal_nan`.
    return_index, return_inverse, return_counts, equal_nan
        As for `cupyprims.unique`. The inverse has the chunks of `ar`.

    Examples
    --------
    >>> a = dask.array.from_array(cupy.asarray([7, 3, 7, 7]), chunks=3)
    >>> [x.tolist() for x in dask.compute(*cupyprims.dask.unique(a, return_counts=True))]
    [[3, 7], [1, 3]]
    """
    check_array(ar, "ar", needs_sizes=False)
    equal_nan = bool(equal_nan) or not FORMATS[ar.dtype].is_float
    # Only its position tells which of several distinct NaNs an element is.
    has_indices = bool(return_index or (return_inverse and not equal_nan))
    if has_indices:
        check_sizes(ar.shape, "ar")
    axes = tuple(range(ar.ndim))
    search = _Search(has_indices, bool(return_counts), equal_nan, interleaves(ar.chunks, axes))

    graph = Graph("unique", ar, search, bool(return_inverse))
    (numberings,) = leaves(ar.chunks, axes)
    found = [
        graph.add("unique-chunk", search.in_chunk, graph.chunk(i), x) for i, x in numberings.items()
    ]
    root = combined(graph, found, search.combine, _INPUTS)
    inverses = [
        graph.add("unique-inverse", search.inverse, graph.chunk(i), numberings.get(i), root)
        for i in (numpy.ndindex(*ar.numblocks) if return_inverse else ())
    ]

    unknown: Any = ((math.nan,),)
    results = [graph.array([root], 0, unknown, ar.dtype)]
    if return_index:
        results.append(graph.array([root], 1, unknown, INT64))
    if return_inverse:
        results.append(graph.array(inverses, -1, ar.chunks, INT64))
    if return_counts:
        results.append(graph.array([root], 1 + has_indices, unknown, INT64))
    return tuple(results) if len(results) > 1 else results[0]


@dataclass(frozen=True)
class _Search:
    """The tasks of a tree. Their fields are the values, and then any indices and counts."""

    has_indices: bool
    has_counts: bool
    equal_nan: bool
    interleaved: bool

    def in_chunk(self, chunk: Array, numbering: Numbering) -> Fields:
        values, *others = self._unique(chunk, self.has_indices, False, self.has_counts)
        if self.has_indices and chunk.size:
            others[0] = numbering.in_array(others[0])
        return values, *others

    def combine(self, *found: Fields) -> Fields:
        fields = [cupy.concatenate(field) for field in zip(*found, strict=True)]
        if self.has_indices and self.interleaved:
            order = cupyprims.argsort(fields[1])
            fields = [field[order] for field in fields]
        values, *others = self._unique(fields[0], self.has_indices, self.has_counts, False)
        if self.has_indices:
            others[0] = fields[1][others[0]]
        if self.has_counts:
            inverse, others[-1] = others[-1], cupy.zeros(values.size, INT64)
            cupy.add.at(others[-1], inverse, fields[-1])
        return values, *others

    def inverse(self, chunk: Array, numbering: Numbering | None, found: Fields) -> Fields:
        values = found[0]
        if self.equal_nan or numbering is None or not chunk.size:
            # Complex NaNs differ in a search, but only the least is kept, and it is last.
            places = cupyprims.searchsorted(values, chunk)
            return (cupy.minimum(places, values.size - 1) if chunk.dtype.kind == "c" else places,)
        own, firsts, inverse = self._unique(chunk, True, True, False)
        order = cupyprims.argsort(found[1])
        by_position = cupyprims.searchsorted(found[1], numbering.in_array(firsts), sorter=order)
        of_nans = order[cupy.minimum(by_position, values.size - 1)]
        return (cupy.where(cupy.isnan(own), of_nans, cupyprims.searchsorted(values, own))[inverse],)

    def _unique(self, a: Array, *wanted: bool) -> Fields:
        found = cupyprims.unique(a, *wanted, equal_nan=self.equal_nan)
        return found if isinstance(found, tuple) else (found,)
