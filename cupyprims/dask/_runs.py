"""What a sort's tasks do on the GPU.

A run is `Fields`: sorted keys, and then their indices if those are needed. A chunk's own indices
stay narrow, and count from its origin, until they are merged.

Every sort here is stable, so tasks that see the same ties put them in the same order. No task
changes its input, which Dask may use again.
"""

import functools
import itertools
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import cupy

import cupyprims
from cupyprims._core.arrays import Array
from cupyprims._core.dtypes import INT64, DType
from cupyprims._core.specs import ceil_div
from cupyprims._rows.layout import narrow_index_dtype
from cupyprims.dask._graph import Fields
from cupyprims.dask._sampling import Sampling

# A merge with indices takes so many steps, each of at least so many ranks.
STEPS = 10
LEAST_STEP = 1 << 18


class Order(NamedTuple):
    """Keywords of the single-GPU sorts."""

    descending: bool = False
    begin_bit: int = 0
    end_bit: int | None = None


def sort_chunk(chunk: Array, order: Order, axis: int | None, index_dtype: DType | None) -> Fields:
    if index_dtype is None:
        return (cupyprims.sort(chunk, axis, stable=True, **order._asdict()),)
    return (*cupyprims.sort_with_indices(chunk, axis, index_dtype=index_dtype, **order._asdict()),)


def sort_run(chunk: Array, order: Order, with_indices: bool) -> Fields:
    """Narrows the indices afterwards: as int64 they serve the sort as one of its two buffers."""
    keys, *indices = sort_chunk(chunk, order, None, INT64 if with_indices else None)
    return keys, *(x.astype(narrow_index_dtype(keys.size), copy=False) for x in indices)


def piece(run: Fields, part: slice) -> Fields:
    """Returns a copy: a view would keep the whole run in memory, where Dask does not count it."""
    return tuple(field[part].copy() for field in run)


def consecutive(lengths: Iterable[int]) -> list[range]:
    starts = itertools.accumulate(lengths, initial=0)
    return [range(*ends) for ends in itertools.pairwise(starts)]


def merge(order: Order, origins: Sequence[int], part: slice, *pieces: Fields) -> Fields:
    """Sorts the pieces together, and returns a part of that. Ties go to the earlier piece."""
    if len(pieces[0]) == 1:
        return _sorted_in_place(_joined([keys for (keys,) in pieces]), order, part)
    return _merge_in_steps(functools.partial(_by_key, order), origins, part, pieces)


def merge_columns(order: Order, part: slice, *pieces: Fields) -> Fields:
    """`merge`, for pieces that were dealt in turn, so that each holds a share of any tie."""
    if len(pieces[0]) == 2:
        by_both = functools.partial(_by_key_and_index, order)
        return _merge_in_steps(by_both, [0] * len(pieces), part, pieces)
    whole = cupy.empty(sum(keys.size for (keys,) in pieces), pieces[0][0].dtype)
    for turn, (keys,) in enumerate(pieces):  # every task that sees a tie agrees on this order
        cupy.copyto(whole[turn :: len(pieces)], keys)
    return _sorted_in_place(whole, order, part)


def _sorted_in_place(keys: Array, order: Order, part: slice) -> Fields:
    """The part is nearly all, so it can stay a view."""
    return (cupyprims.sort(keys, stable=True, out=keys, **order._asdict())[part],)


def _merge_in_steps(
    sort: Callable[[Array, Array], Fields],
    origins: Sequence[int],
    part: slice,
    pieces: Sequence[Fields],
) -> Fields:
    """Merges keys with indices, for a few ranks at a time, cutting the pieces as runs are cut.

    Sorting them all at once would take twice the memory that the pieces and the result do.
    ``sort(keys, indices)`` returns the sorted keys and the order that they were taken in.
    """
    lengths = [keys.size for keys, _ in pieces]
    ranks = range(sum(lengths))[part]
    step = max(ceil_div(len(ranks), STEPS), LEAST_STEP)
    sampling = Sampling.of(lengths, [ranks[i : i + step] for i in range(0, len(ranks), step)])
    samples = [sampling.samples] * len(pieces)
    _, ranked = sort(*_concatenated(pieces, origins, samples))
    cuts = sampling.cuts(ranked, [length // sampling.stride for length in lengths])

    result = cupy.empty(len(ranks), pieces[0][0].dtype), cupy.empty(len(ranks), INT64)
    for number, (ends, wanted) in enumerate(zip(cuts.tolist(), sampling.parts, strict=True)):
        keys, indices = _concatenated(pieces, origins, [slice(*x) for x in ends])
        keys, taken = sort(keys, indices)
        slots = slice(number * step, (number + 1) * step)
        cupy.copyto(result[0][slots], keys[wanted])
        cupy.take(indices, taken[wanted], out=result[1][slots])
        del keys, indices, taken
    return result


def _by_key(order: Order, keys: Array, indices: Array) -> Fields:
    return sort_chunk(keys, order, None, INT64)


def _by_key_and_index(order: Order, keys: Array, indices: Array) -> Fields:
    by_index = cupyprims.argsort(indices)
    return (*cupyprims.sort_by_key(keys[by_index], by_index, **order._asdict()),)


def _concatenated(pieces: Sequence[Fields], origins: Sequence[int], parts: list[slice]) -> Fields:
    """Joins a part of each piece. The indices then count through the whole row."""
    keys = [keys[part] for (keys, _), part in zip(pieces, parts, strict=True)]
    slots = consecutive(x.size for x in keys)
    indices = cupy.empty(slots[-1].stop, INT64)
    for (_, own), origin, part, slot in zip(pieces, origins, parts, slots, strict=True):
        cupy.add(own[part], INT64.type(origin), out=indices[slot.start : slot.stop])
    return _joined(keys), indices


def _joined(parts: list[Array]) -> Array:
    """For many long arrays, these copies are faster than `cupy.concatenate`."""
    slots = consecutive(x.size for x in parts)
    whole = cupy.empty(slots[-1].stop, parts[0].dtype)
    for part, slot in zip(parts, slots, strict=True):
        cupy.copyto(whole[slot.start : slot.stop], part)
    return whole
