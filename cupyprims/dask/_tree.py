"""Tree reductions: each chunk gives candidates, and a few sets of those are combined at a time."""

import itertools
import math
from collections.abc import Callable
from typing import NamedTuple

import cupy
import dask.array as da
from dask.task_spec import TaskRef

import cupyprims
from cupyprims._core.arrays import Array
from cupyprims.dask._graph import Fields, Graph

# A level of the tree waits for the scheduler, which takes longer than most of its tasks.
MOST_INPUTS = 32


class Place(NamedTuple):
    """Where a chunk lies along the reduced axes, which count together in C order."""

    origin: int
    extents: tuple[int, ...]
    strides: tuple[int, ...]

    def in_array(self, indices: Array) -> Array:
        """Turns indices into the chunk into indices into the whole array."""
        found, stride = self.origin, 1
        for i in reversed(range(1, len(self.extents))):
            found = found + indices % self.extents[i] * stride
            indices, stride = indices // self.extents[i], self.strides[i - 1]
        return found + (indices if stride == 1 else indices * stride)


def reduce_tree(
    graph: Graph,
    axes: tuple[int, ...],
    candidates: int,
    search: Callable[[Array, Place], Fields],
    combine: Callable[..., Fields],
) -> list[TaskRef]:
    """Returns a root for each chunk of the other axes. ``candidates`` is how many a slice keeps."""
    a = graph.source
    kept = [i for i in range(a.ndim) if i not in axes]
    places = _places(a, axes)
    # Together, the candidates that a task combines should not outnumber a chunk's elements.
    longest = math.prod(max(a.chunks[i]) for i in axes)
    inputs = min(max(longest // max(candidates, 1), 2), MOST_INPUTS)

    roots = []
    for kept_index in itertools.product(*(range(a.numblocks[i]) for i in kept)):
        level = []
        for reduced_index, place in places.items():
            by_axis = sorted(zip((*kept, *axes), kept_index + reduced_index, strict=True))
            chunk = graph.chunk([number for _, number in by_axis])
            level.append(graph.add(f"{graph.name}-chunk", search, chunk, place))
        while len(level) > 1:
            groups = (level[i : i + inputs] for i in range(0, len(level), inputs))
            level = [
                graph.add(f"{graph.name}-combine", combine, *group) if group[1:] else group[0]
                for group in groups
            ]
        roots.append(level[0])
    return roots


def _places(a: da.Array, axes: tuple[int, ...]) -> dict[tuple[int, ...], Place]:
    """Keyed by each chunk's numbers along the axes. Empty chunks are left out, unless all are."""
    strides = tuple(math.prod(a.shape[j] for j in axes if j > i) for i in axes)
    starts = [list(itertools.accumulate(a.chunks[i], initial=0)) for i in axes]
    filled = [[n for n, extent in enumerate(a.chunks[i]) if extent] or [0] for i in axes]
    return {
        index: Place(
            sum(start[n] * stride for start, n, stride in zip(starts, index, strides, strict=True)),
            tuple(a.chunks[i][n] for i, n in zip(axes, index, strict=True)),
            strides,
        )
        for index in itertools.product(*filled)
    }


def interleaves(a: da.Array, axes: tuple[int, ...]) -> bool:
    """Whether a later chunk can hold an earlier index, as when chunks lie side by side."""
    return any(a.numblocks[i] > 1 for i in axes[1:])


def choose(
    select: Callable[[Array], tuple[Array, Array]],
    values: Array,
    indices: Array,
    axis: int,
    interleaved: bool,
) -> Fields:
    """What ``select`` takes of the candidates, with ties going to the lowest of their indices."""
    if interleaved:
        indices, values = cupyprims.sort_by_key(indices, values, axis)
    values, chosen = select(values)
    return values, cupy.take_along_axis(indices, chosen, axis)
