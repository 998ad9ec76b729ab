"""The graph that merges the sorted runs of one long row. See docs/architecture.md.

Runs are cut by counting, never by comparing keys, so ties spread out as other keys do. A task gets
a little more than its ranks, and trims that off after sorting. So the sizes of the results are
exact, and known before anything runs.
"""

import functools
import itertools
import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import cupy
import numpy
from dask.task_spec import TaskRef
from numpy.typing import NDArray

import cupyprims
from cupyprims._core.specs import ceil_div
from cupyprims.dask import _runs
from cupyprims.dask._graph import Fields, Graph
from cupyprims.dask._runs import Order

# One exchange among n runs is n * n tasks. Dealing makes it three smaller ones, with about
# 3 * n ** 1.5 tasks in all, but moves the keys three times.
MOST_EXCHANGED = 64
# Dask's configuration knows this name as a quick task, which stays where its input is.
_PIECE_STEP = "split-stage"


class Run(NamedTuple):
    task: TaskRef
    length: int
    origin: int = 0  # of its indices


def needs_dealing(runs: int) -> bool:
    return runs > MOST_EXCHANGED


def merge_runs(graph: Graph, order: Order, runs: list[Run], wanted: list[range]) -> list[TaskRef]:
    """Adds a task for each range of ranks. The ranges may overlap."""
    method = _by_dealing if needs_dealing(len(runs)) else _by_sampling
    return method(graph, order, runs, wanted)


def _by_sampling(graph: Graph, order: Order, runs: list[Run], wanted: list[range]) -> list[TaskRef]:
    """The last key of every stride is a sample, and the samples are sorted.

    The first t of them cover t strides, and each run has less than a stride more keys before the
    last of them. That is as close as ranks need to be known.
    """
    total = sum(run.length for run in runs)
    stride = max(math.isqrt(total // len(runs) // 2), 1)  # as many samples as keys to trim
    doubt = len(runs) * (stride - 1)
    below = [max(ranks.start - doubt, 0) // stride for ranks in wanted]
    through = [ceil_div(ranks.stop, stride) for ranks in wanted]

    every_last = slice(stride - 1, None, stride)
    samples = [graph.add(f"{graph.name}-sample", _sample, run.task, every_last) for run in runs]
    cuts = graph.add(f"{graph.name}-cut", _cuts, order, stride, below, through, *samples)
    pieces = [
        [graph.add(_PIECE_STEP, _cut_piece, run.task, cuts, j, i) for j in range(len(wanted))]
        for i, run in enumerate(runs)
    ]
    parts = [_part(ranks, skipped * stride) for ranks, skipped in zip(wanted, below, strict=True)]
    return _exchange(graph, pieces, _merges(order, runs, parts))


def _sample(run: Fields, part: slice) -> Fields:
    return _runs.piece(run[:1], part)


def _cuts(
    order: Order, stride: int, below: list[int], through: list[int], *samples: Fields
) -> NDArray[Any]:
    """Returns the start and the stop of the piece that each run gives to each result."""
    keys = [keys for (keys,) in samples]
    ranked = cupyprims.argsort(cupy.concatenate(keys), **order._asdict()).get()
    owners = numpy.repeat(range(len(keys)), [x.size for x in keys])[ranked]
    marks, which = numpy.unique(below + through, return_inverse=True)
    between = [numpy.bincount(x, minlength=len(keys)) for x in numpy.split(owners, marks)]
    starts, stops = numpy.split(numpy.cumsum(between, axis=0)[which] * stride, 2)
    return numpy.stack([starts, stops + stride - 1], axis=-1)


def _cut_piece(run: Fields, cuts: NDArray[Any], result: int, number: int) -> Fields:
    return _runs.piece(run, slice(*cuts[result, number].tolist()))


def _by_dealing(graph: Graph, order: Order, runs: list[Run], wanted: list[range]) -> list[TaskRef]:
    """The runs are dealt into columns like cards, and each column is merged on its own.

    A column has its share of the keys below any bound, to within one for each run. So with the
    columns side by side, every key is near its place. This is Leighton's columnsort.
    """
    width = min(max(math.isqrt(len(runs) // 2), 2), MOST_EXCHANGED)
    columns = _deal(graph, order, runs, width)

    def rows_around(ranks: range) -> range:
        return range(max(ranks.start // width - len(runs), 0), ranks.stop // width + len(runs) + 1)

    groups = [wanted[i : i + width] for i in range(0, len(wanted), width)]
    bands = [rows_around(range(group[0].start, group[-1].stop)) for group in groups]
    merged_columns = [merge_runs(graph, order, column, bands) for column in columns]

    results = []
    for group, band, *sources in zip(groups, bands, *merged_columns, strict=True):
        windows = [rows_around(ranks) for ranks in group]
        pieces = [
            [graph.add(_PIECE_STEP, _runs.piece, task, _part(rows, band.start)) for rows in windows]
            for task in sources
        ]
        merges = [
            functools.partial(_runs.merge_columns, order, _part(ranks, rows.start * width))
            for ranks, rows in zip(group, windows, strict=True)
        ]
        results += _exchange(graph, pieces, merges)
    return results


def _deal(graph: Graph, order: Order, runs: list[Run], width: int) -> list[list[Run]]:
    """Every ``width`` runs give each column one new run. Dealing goes on across the runs."""
    starts = list(itertools.accumulate((run.length for run in runs), initial=0))
    columns: list[list[Run]] = [[] for _ in range(width)]
    for first in range(0, len(runs), width):
        group = range(first, min(first + width, len(runs)))
        pieces = [
            [
                graph.add(_PIECE_STEP, _runs.piece, runs[i].task, slice(turn % width, None, width))
                for turn in range(-starts[i], width - starts[i])
            ]
            for i in group
        ]
        merges = _merges(order, runs[first : group.stop], [slice(None)] * width)
        for turn, task in enumerate(_exchange(graph, pieces, merges)):
            dealt = range(turn, starts[group.stop], width), range(turn, starts[first], width)
            columns[turn].append(Run(task, len(dealt[0]) - len(dealt[1])))
    return columns


def _merges(order: Order, runs: list[Run], parts: list[slice]) -> list[Callable[..., Fields]]:
    origins = [run.origin for run in runs]
    return [functools.partial(_runs.merge, order, origins, part) for part in parts]


def _part(ranks: range, origin: int) -> slice:
    return slice(ranks.start - origin, ranks.stop - origin)


def _exchange(
    graph: Graph, pieces: list[list[TaskRef]], merges: Sequence[Callable[..., Fields]]
) -> list[TaskRef]:
    """``pieces[i][j]`` is what run i gives to merge j.

    Left alone, Dask would cut a piece from every run for the first merge, and again for each
    other, with all runs kept or fetched back from the host each time. Behind a barrier it cuts up
    one run after the other, and frees each.
    """
    each = [graph.add(f"{graph.name}-spent", _nothing, *of_run) for of_run in pieces]
    spent = graph.add(f"{graph.name}-barrier", _nothing, *each)
    return [
        graph.add(f"{graph.name}-merge", _after, spent, merge, *inputs)
        for merge, *inputs in zip(merges, *pieces, strict=True)
    ]


def _nothing(*inputs: object) -> None:
    pass


def _after(signal: object, function: Callable[..., Fields], *inputs: Fields) -> Fields:
    return function(*inputs)
