"""What a sort's tasks do on the GPU.

A run is `Fields`: sorted keys, and then their indices in the whole row if those are needed. Every
sort here is stable, so tasks that see the same ties put them in the same order. No task changes
its input, which Dask may use again.
"""

import itertools
from collections.abc import Sequence
from typing import NamedTuple

import cupy

import cupyprims
from cupyprims._core.arrays import Array
from cupyprims.dask._graph import Fields


class Order(NamedTuple):
    """Keywords of the single-GPU sorts."""

    descending: bool = False
    begin_bit: int = 0
    end_bit: int | None = None


def sort_chunk(chunk: Array, order: Order, axis: int | None, origin: int | None) -> Fields:
    """With indices that count from ``origin``, if there is one."""
    if origin is None:
        return (cupyprims.sort(chunk, axis, stable=True, **order._asdict()),)
    keys, indices = cupyprims.sort_with_indices(chunk, axis, **order._asdict())
    if origin:
        indices += origin
    return keys, indices


def piece(run: Fields, part: slice) -> Fields:
    """A copy: a view would keep the whole run in memory, where Dask does not count it."""
    return tuple(field[part].copy() for field in run)


def merge(order: Order, part: slice, *pieces: Fields) -> Fields:
    """A part of the pieces' sorted keys. Ties go to the earlier piece."""
    return _sorted(_concatenated(pieces), order, part)


def merge_columns(order: Order, part: slice, *pieces: Fields) -> Fields:
    """`merge`, for pieces that were dealt in turn, so that each holds a share of any tie."""
    if len(pieces[0]) == 1:  # back in turn, which every task that sees a tie agrees on
        turns = [slice(i, None, len(pieces)) for i in range(len(pieces))]
        return _sorted(_assembled(pieces, turns), order, part)
    by_index = cupyprims.sort_by_key(*reversed(_concatenated(pieces)))
    return _sorted(by_index[::-1], order, part)


def _concatenated(pieces: Sequence[Fields]) -> Fields:
    starts = itertools.accumulate((keys.size for keys, *_ in pieces), initial=0)
    return _assembled(pieces, list(itertools.starmap(slice, itertools.pairwise(starts))))


def _assembled(pieces: Sequence[Fields], slots: Sequence[slice]) -> Fields:
    length = sum(keys.size for keys, *_ in pieces)
    whole = tuple(cupy.empty(length, field.dtype) for field in pieces[0])
    for fields, slot in zip(pieces, slots, strict=True):
        for target, field in zip(whole, fields, strict=True):
            cupy.copyto(target[slot], field)
    return whole


def _sorted(own: Fields, order: Order, part: slice) -> Fields:
    """Bare keys are sorted in place. The part is nearly all, so it can stay a view."""
    if len(own) == 1:
        cupyprims.sort(own[0], stable=True, out=own[0], **order._asdict())
    else:
        own = cupyprims.sort_by_key(*own, **order._asdict())
    return tuple(field[part] for field in own)
