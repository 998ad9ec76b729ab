"""The chunks that a sort or a quantile works in. Dask's own rechunking moves the data there."""

import math

import dask.array as da

from cupyprims._core.specs import ceil_div
from cupyprims.dask._bfloat16 import BITS, is_bfloat16, viewed
from cupyprims.dask._graph import Chunks


def rechunked(a: da.Array, chunks: Chunks) -> da.Array:
    if chunks == a.chunks:
        return a
    if is_bfloat16(a.dtype):
        return viewed(rechunked(viewed(a, BITS), chunks), a.dtype)
    # The other method, which Dask prefers on a cluster, passes chunks through the host's disks.
    # The limit keeps intermediate chunks no larger than those before and after.
    return a.rechunk(chunks, block_size_limit=1, method="tasks")


def task_size(a: da.Array) -> int:
    """How many elements a task should work on: a chunk's worth, unless the chunks are tiny.

    Among n runs, dealing leaves a key up to n ** 1.5 from its place, and that has to fit in a run.
    """
    return max(math.prod(map(max, a.chunks)), math.ceil(math.pow(a.size, 0.6)))


def for_rows(a: da.Array, axis: int) -> Chunks:
    """Chooses chunks that hold whole rows, or else a part of one row."""
    size = task_size(a)
    chunks = (*a.chunks[:axis], _joined(a.chunks[axis], size), *a.chunks[axis + 1 :])
    return with_most_slices(chunks, (axis,), size // a.shape[axis])


def with_most_slices(chunks: Chunks, axes: tuple[int, ...], most: int) -> Chunks:
    """Cuts the other axes, until no chunk has a part of more than so many slices along these."""
    split, room = list(chunks), max(most, 1)
    for i in reversed(range(len(chunks))):
        if i not in axes:
            split[i] = _split(chunks[i], room)
            room //= max(split[i])
    return tuple(split)


def for_flattening(a: da.Array) -> Chunks:
    """Chunks that are stretches of the array in C order."""
    chunks, room = [], task_size(a)
    for sizes in reversed(a.chunks):
        chunks.append(_joined(_split(sizes, room), room))
        room = max(room // sum(sizes), 1)
    return tuple(reversed(chunks))


def _split(sizes: tuple[int, ...], limit: int) -> tuple[int, ...]:
    """Cuts each chunk into as few equal parts as fit the limit. Empty chunks are dropped."""
    counts = (ceil_div(size, limit) for size in sizes)
    return tuple((size + i) // n for size, n in zip(sizes, counts, strict=True) for i in range(n))


def _joined(sizes: tuple[int, ...], limit: int) -> tuple[int, ...]:
    """Joins neighbouring chunks for as long as they fit the limit."""
    joined = [0]
    for size in sizes:
        if joined[-1] + size > limit:
            joined.append(0)
        joined[-1] += size
    return tuple(joined)
