"""What a sort's tasks do on the GPU.

A run is `Fields`: sorted keys, and then their indices if those are needed. A chunk's own indices
stay narrow, and count from its origin, until they are merged.

Every sort here is stable, so tasks that see the same ties put them in the same order. No task
changes its input, which Dask may use again.
"""

import itertools
from collections.abc import Sequence
from typing import NamedTuple

import cupy

import cupyprims
from cupyprims._core.arrays import Array
from cupyprims._core.dtypes import INT64, DType
from cupyprims.dask._graph import Fields


class Order(NamedTuple):
    """Keywords of the single-GPU sorts."""

    descending: bool = False
    begin_bit: int = 0
    end_bit: int | None = None


def sort_chunk(chunk: Array, order: Order, axis: int | None, index_dtype: DType | None) -> Fields:
    if index_dtype is None:
        return (cupyprims.sort(chunk, axis, stable=True, **order._asdict()),)
    return (*cupyprims.sort_with_indices(chunk, axis, index_dtype=index_dtype, **order._asdict()),)


def piece(run: Fields, part: slice) -> Fields:
    """Returns a copy: a view would keep the whole run in memory, where Dask does not count it."""
    return tuple(field[part].copy() for field in run)


def merge(order: Order, origins: Sequence[int], part: slice, *pieces: Fields) -> Fields:
    """Sorts the pieces together, and returns a part of that. Ties go to the earlier piece."""
    return _sorted(_concatenated(pieces, origins), order, part)


def merge_columns(order: Order, part: slice, *pieces: Fields) -> Fields:
    """`merge`, for pieces that were dealt in turn, so that each holds a share of any tie."""
    origins = [0] * len(pieces)
    if len(pieces[0]) == 1:  # back in turn, which every task that sees a tie agrees on
        turns = [slice(i, None, len(pieces)) for i in range(len(pieces))]
        return _sorted(_assembled(pieces, origins, turns), order, part)
    by_index = cupyprims.sort_by_key(*reversed(_concatenated(pieces, origins)))
    return _sorted(by_index[::-1], order, part)


def _concatenated(pieces: Sequence[Fields], origins: Sequence[int]) -> Fields:
    starts = itertools.accumulate((keys.size for keys, *_ in pieces), initial=0)
    return _assembled(pieces, origins, [slice(*ends) for ends in itertools.pairwise(starts)])


def _assembled(pieces: Sequence[Fields], origins: Sequence[int], slots: list[slice]) -> Fields:
    length, has_indices = sum(keys.size for keys, *_ in pieces), len(pieces[0]) > 1
    whole = cupy.empty(length, pieces[0][0].dtype), cupy.empty(length * has_indices, INT64)
    for fields, origin, slot in zip(pieces, origins, slots, strict=True):
        cupy.copyto(whole[0][slot], fields[0])
        if has_indices:
            cupy.add(fields[1], INT64.type(origin), out=whole[1][slot])
    return whole if has_indices else whole[:1]


def _sorted(own: Fields, order: Order, part: slice) -> Fields:
    """Bare keys are sorted in place. The part is nearly all, so it can stay a view."""
    if len(own) == 1:
        cupyprims.sort(own[0], stable=True, out=own[0], **order._asdict())
    else:
        own = cupyprims.sort_by_key(*own, **order._asdict())
    return tuple(field[part] for field in own)
