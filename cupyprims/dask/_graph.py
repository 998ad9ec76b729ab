"""Adds tasks to a Dask array's graph, and makes arrays of their results."""

import itertools
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import cupy
import dask.array as da
import numpy
from dask.base import tokenize
from dask.highlevelgraph import HighLevelGraph, MaterializedLayer
from dask.task_spec import Task, TaskRef

from cupyprims._core.arrays import Array
from cupyprims._core.dtypes import DType

Chunks: TypeAlias = tuple[tuple[int, ...], ...]
#: What tasks pass on. Dask weighs, spills and sends the arrays in a plain tuple, but it would
#: pickle a named one through the host.
Fields: TypeAlias = tuple[Array, ...]


class _UnfusedTask(Task):  # type: ignore[misc]
    """Dask would fuse a task with the chunk that it reads, even if that is computed already, and
    then takes about as long to unwrap the pair as the GPU takes to read 1 GB.
    """

    __slots__ = ()
    block_fusion = True


def _holds_its_chunks(a: da.Array) -> bool:
    """A graph holds its chunks themselves after `persist` without a cluster."""
    layer = a.dask.layers.get(a.name)
    first = (a.name, *[0] * a.ndim)
    return isinstance(layer, MaterializedLayer) and isinstance(layer.get(first), cupy.ndarray)


class Graph:
    """The tasks of one call. Equal calls give equal keys, so Dask runs them once."""

    def __init__(self, name: str, source: da.Array, *arguments: object) -> None:
        self.name, self.source = name, source
        self._token = tokenize(name, source.name, *arguments)
        self._tasks: dict[Any, Task] = {}
        self._task_type = _UnfusedTask if _holds_its_chunks(source) else Task

    def chunk(self, index: Sequence[int]) -> TaskRef:
        return TaskRef((self.source.name, *index))

    def add(self, step: str, function: Callable[..., Any], *args: Any) -> TaskRef:
        """``step`` is the task's name on Dask's dashboard."""
        key = (f"{step}-{self._token}", len(self._tasks))
        self._tasks[key] = self._task_type(key, function, *args)
        return TaskRef(key)

    def array(self, results: list[TaskRef], field: int, chunks: Chunks, dtype: DType) -> da.Array:
        """Makes an array of one field of the tasks' results, which are its chunks in C order."""
        name, shared = f"{self.name}-{field}-{self._token}", f"{self.name}-tasks-{self._token}"
        indices, shapes = numpy.ndindex(*map(len, chunks)), itertools.product(*chunks)
        layer = {
            (name, *index): Task((name, *index), _field, result, field, shape, dtype)
            for index, shape, result in zip(indices, shapes, results, strict=True)
        }
        below = HighLevelGraph.from_collections(shared, self._tasks, dependencies=[self.source])
        graph = HighLevelGraph(
            {**below.layers, name: layer}, {**below.dependencies, name: {shared}}
        )
        return da.Array(graph, name, chunks, meta=cupy.empty((0,) * len(chunks), dtype))


def _field(fields: Fields, field: int, shape: tuple[int, ...], dtype: DType) -> Array:
    return fields[field].reshape(shape).astype(dtype, copy=False)
