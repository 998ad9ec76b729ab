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
from dask.task_spec import TaskRef
from numpy.typing import NDArray

import cupyprims
from cupyprims.dask import _runs
from cupyprims.dask._graph import Fields, Graph
from cupyprims.dask._runs import Order
from cupyprims.dask._sampling import Sampling, counted_from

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


def merge_unknown_runs(
    graph: Graph, order: Order, runs: list[TaskRef], shapes: list[Any]
) -> list[TaskRef]:
    """Adds a task for each run of bare keys, with as many ranks. ``shapes`` may be tasks.

    Dealing needs the lengths in advance, so this is one exchange however many runs there are.
    """
    sampling = graph.evaluate(f"{graph.name}-plan", _sampling_for_own_ranks, *shapes)
    return _cut_and_merge(graph, order, [Run(task, 0) for task in runs], sampling, len(runs))


def _sampling_for_own_ranks(*shapes: tuple[int]) -> Sampling:
    lengths = [length for (length,) in shapes]
    return Sampling.of(lengths, _runs.consecutive(lengths))


def _by_sampling(graph: Graph, order: Order, runs: list[Run], wanted: list[range]) -> list[TaskRef]:
    sampling = Sampling.of([run.length for run in runs], wanted)
    return _cut_and_merge(graph, order, runs, sampling, len(wanted))


def _cut_and_merge(
    graph: Graph, order: Order, runs: list[Run], sampling: Sampling | TaskRef, results: int
) -> list[TaskRef]:
    samples = [graph.add_light(f"{graph.name}-sample", _sample, run.task, sampling) for run in runs]
    cuts = graph.add(f"{graph.name}-cut", _cuts, order, sampling, *samples)
    pieces = [
        [graph.add_light(_PIECE_STEP, _cut_piece, run.task, cuts, j, i) for j in range(results)]
        for i, run in enumerate(runs)
    ]
    origins, step = [run.origin for run in runs], f"{graph.name}-plan"
    merges = [graph.evaluate(step, _merge_of, order, origins, sampling, j) for j in range(results)]
    return _exchange(graph, pieces, merges)


def _sample(run: Fields, sampling: Sampling) -> Fields:
    return _runs.piece(run[:1], sampling.samples)


def _cuts(order: Order, sampling: Sampling, *samples: Fields) -> NDArray[Any]:
    ranked = cupyprims.argsort(cupy.concatenate([keys for (keys,) in samples]), **order._asdict())
    return sampling.cuts(ranked, [keys.size for (keys,) in samples])


def _cut_piece(run: Fields, cuts: NDArray[Any], result: int, number: int) -> Fields:
    return _runs.piece(run, slice(*cuts[result, number].tolist()))


def _merge_of(
    order: Order, origins: list[int], sampling: Sampling, result: int
) -> Callable[..., Fields]:
    return functools.partial(_runs.merge, order, origins, sampling.parts[result])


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
            [
                graph.add_light(_PIECE_STEP, _runs.piece, task, counted_from(rows, band.start))
                for rows in windows
            ]
            for task in sources
        ]
        merges = [
            functools.partial(_runs.merge_columns, order, counted_from(ranks, rows.start * width))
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
                graph.add_light(
                    _PIECE_STEP, _runs.piece, runs[i].task, slice(turn % width, None, width)
                )
                for turn in range(-starts[i], width - starts[i])
            ]
            for i in group
        ]
        origins = [runs[i].origin for i in group]
        merges = [functools.partial(_runs.merge, order, origins, slice(None))] * width
        for turn, task in enumerate(_exchange(graph, pieces, merges)):
            dealt = range(turn, starts[group.stop], width), range(turn, starts[first], width)
            columns[turn].append(Run(task, len(dealt[0]) - len(dealt[1])))
    return columns


def _exchange(
    graph: Graph, pieces: list[list[TaskRef]], merges: Sequence[Callable[..., Fields] | TaskRef]
) -> list[TaskRef]:
    """``pieces[i][j]`` is what run i gives to merge j.

    Left alone, Dask would cut a piece from every run for the first merge, and again for each
    other, with all runs kept or fetched back from the host each time. Behind a barrier it cuts up
    one run after the other, and frees each.
    """
    each = [graph.add_light(f"{graph.name}-spent", _nothing, *of_run) for of_run in pieces]
    spent = graph.add_light(f"{graph.name}-barrier", _nothing, *each)
    return [
        graph.add(f"{graph.name}-merge", _after, spent, merge, *inputs)
        for merge, *inputs in zip(merges, *pieces, strict=True)
    ]


def _nothing(*inputs: object) -> None:
    pass


def _after(signal: object, function: Callable[..., Fields], *inputs: Fields) -> Fields:
    return function(*inputs)
