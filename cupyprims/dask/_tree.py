"""Tree reductions: each chunk gives candidates, and a few sets of those are combined at a time."""

import itertools
import math
from collections.abc import Callable, Iterator
from typing import NamedTuple

import cupy
from dask.task_spec import TaskRef

import cupyprims
from cupyprims._core.arrays import Array
from cupyprims.dask._graph import ChunkIndex, Chunks, Fields, Graph

# A level of the tree waits for the scheduler, which takes longer than most of its tasks.
MOST_INPUTS = 32


class Numbering(NamedTuple):
    """A chunk's positions along the reduced axes, which count together in C order."""

    first: int
    extents: tuple[int, ...]
    strides: tuple[int, ...]

    def in_array(self, indices: Array) -> Array:
        """Turns indices into the chunk into indices into the whole array."""
        found, stride = self.first, 1
        for i in reversed(range(1, len(self.extents))):
            found = found + indices % self.extents[i] * stride
            indices, stride = indices // self.extents[i], self.strides[i - 1]
        return found + (indices if stride == 1 else indices * stride)


def leaves(chunks: Chunks, axes: tuple[int, ...]) -> Iterator[dict[ChunkIndex, Numbering]]:
    """For each chunk of the other axes, the chunks that are reduced into it.

    Those that are known to be empty along an axis are left out, unless all are.
    """
    kept = [i for i in range(len(chunks)) if i not in axes]
    strides = tuple(math.prod(sum(chunks[j]) for j in axes if j > i) for i in axes)
    starts = [list(itertools.accumulate(chunks[i], initial=0)) for i in axes]
    filled = [[n for n, extent in enumerate(chunks[i]) if extent] or [0] for i in axes]
    numberings = {
        index: Numbering(
            sum(start[n] * stride for start, n, stride in zip(starts, index, strides, strict=True)),
            tuple(chunks[i][n] for i, n in zip(axes, index, strict=True)),
            strides,
        )
        for index in itertools.product(*filled)
    }
    for outer in itertools.product(*(range(len(chunks[i])) for i in kept)):
        yield {
            tuple(n for _, n in sorted(zip((*kept, *axes), outer + inner, strict=True))): numbering
            for inner, numbering in numberings.items()
        }


def reduced_chunks(chunks: Chunks, axes: tuple[int, ...], keepdims: bool) -> Chunks:
    return tuple(
        (1,) if i in axes else x for i, x in enumerate(chunks) if keepdims or i not in axes
    )


def reduce_tree(
    graph: Graph,
    axes: tuple[int, ...],
    candidates: int,
    search: Callable[[Array, Numbering], Fields],
    combine: Callable[..., Fields],
) -> list[TaskRef]:
    """Returns a root for each chunk of the other axes. ``candidates`` is how many a slice keeps."""
    inputs, roots = fan_in(graph.source.chunks, axes, candidates), []
    for chunks in leaves(graph.source.chunks, axes):
        found = [
            graph.add(f"{graph.name}-chunk", search, graph.chunk(i), chunks[i]) for i in chunks
        ]
        roots.append(combined(graph, found, combine, inputs))
    return roots


def fan_in(chunks: Chunks, axes: tuple[int, ...], candidates: float) -> int:
    """Together, the candidates that a task combines should not outnumber a chunk's elements."""
    fitting = math.prod(max(chunks[i]) for i in axes) / max(candidates, 1)
    return max(int(fitting), 2) if fitting < MOST_INPUTS else MOST_INPUTS  # also if it is unknown


def combined(
    graph: Graph, level: list[TaskRef], combine: Callable[..., Fields], inputs: int
) -> TaskRef:
    while len(level) > 1:
        groups = (level[i : i + inputs] for i in range(0, len(level), inputs))
        level = [
            graph.add(f"{graph.name}-combine", combine, *group) if group[1:] else group[0]
            for group in groups
        ]
    return level[0]


def interleaves(chunks: Chunks, axes: tuple[int, ...]) -> bool:
    """Whether a later chunk can hold an earlier index, as when chunks lie side by side."""
    return any(len(chunks[i]) > 1 for i in axes[1:])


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
