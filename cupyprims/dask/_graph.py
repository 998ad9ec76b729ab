"""Adds tasks to the graphs of Dask arrays, and makes arrays of their results."""

import itertools
import math
import threading
from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeAlias

import cupy
import dask.array as da
import numpy
from dask.base import tokenize
from dask.highlevelgraph import HighLevelGraph, MaterializedLayer
from dask.task_spec import Task, TaskRef

from cupyprims._core.arrays import Array
from cupyprims._core.dtypes import DType
from cupyprims.dask._bfloat16 import is_bfloat16, keeping_dtype

#: A size that Dask does not know is NaN.
Chunks: TypeAlias = tuple[tuple[int, ...], ...]
#: A chunk's number along each axis.
ChunkIndex: TypeAlias = Sequence[int]
#: What tasks pass on. Dask weighs, spills and sends the arrays in a plain tuple, but it would
#: pickle a named one through the host.
Fields: TypeAlias = tuple[Array, ...]
#: A function and its arguments, of which a `TaskRef` stands for that task's result.
Call: TypeAlias = tuple[Any, ...]

_TURN = threading.Lock()


def are_known(sizes: Iterable[float]) -> bool:
    return not math.isnan(sum(sizes))


def shape_of(a: da.Array, index: ChunkIndex) -> tuple[int, ...]:
    return tuple(sizes[i] for sizes, i in zip(a.chunks, index, strict=True))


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
    """The tasks of one call. Equal calls give equal keys, so Dask runs them once.

    The tasks may read the chunks of ``source``, and of any Dask array among the arguments.
    """

    def __init__(self, name: str, source: da.Array, *arguments: object) -> None:
        self.name, self.source = name, source
        self._inputs = [x for x in (source, *arguments) if isinstance(x, da.Array)]
        # Finding an array's chunk sizes keeps its name, but changes the tasks.
        known = [are_known(x.shape) for x in self._inputs]
        self._token = tokenize(name, source.name, known, *arguments)
        self._tasks: dict[Any, Task] = {}
        self.holds_chunks = _holds_its_chunks(source)
        self._task_type = _UnfusedTask if self.holds_chunks else Task
        self._wrapper = _wrapper_for(source.dtype)

    def chunk(self, index: ChunkIndex, of: da.Array | None = None) -> TaskRef:
        return TaskRef(((self.source if of is None else of).name, *index))

    def shape(self, index: ChunkIndex) -> Any:
        """A chunk's shape, or if that is unknown a task that finds it."""
        shape = shape_of(self.source, index)
        return shape if are_known(shape) else self.add("shape", _shape, self.chunk(index))

    def add(self, step: str, function: Callable[..., Any], *args: Any) -> TaskRef:
        """Adds a task that runs `_in_turn`. ``step`` is its name on Dask's dashboard."""
        return self.add_light(step, _in_turn, function, *args)

    def add_light(self, step: str, function: Callable[..., Any], *args: Any) -> TaskRef:
        """`add` without the wait, for a function that needs no scratch memory or waits itself."""
        key = (f"{step}-{self._token}", len(self._tasks))
        self._tasks[key] = self._task_type(key, *self._wrapper, function, *args)
        return TaskRef(key)

    def evaluate(self, step: str, function: Callable[..., Any], *args: Any) -> Any:
        """Calls the function now, unless an argument is the result of a task."""
        must_wait = any(isinstance(x, TaskRef) for x in args)
        return self.add(step, function, *args) if must_wait else function(*args)

    def array(self, results: list[TaskRef], field: int, chunks: Chunks, dtype: DType) -> da.Array:
        """Makes an array of one field of the tasks' results, which are its chunks in C order.

        A field is reshaped to its chunk's shape, if that is known.
        """
        shapes = itertools.product(*chunks)
        calls = [(_field, x, field, shape, dtype) for x, shape in zip(results, shapes, strict=True)]
        return self.array_by(calls, chunks, dtype, field)

    def array_by(
        self, calls: list[Call], chunks: Chunks, dtype: DType, number: int = 0
    ) -> da.Array:
        """Makes an array whose chunks these calls return. ``number`` tells it from any others."""
        name, shared = f"{self.name}-{number}-{self._token}", f"{self.name}-tasks-{self._token}"
        keys = ((name, *index) for index in numpy.ndindex(*map(len, chunks)))
        wrapper = _wrapper_for(self.source.dtype, dtype)
        layer = {key: Task(key, _in_turn, *wrapper, *x) for key, x in zip(keys, calls, strict=True)}
        below = HighLevelGraph.from_collections(shared, self._tasks, dependencies=self._inputs)
        needed = {shared} | below.dependencies[shared]
        graph = HighLevelGraph({**below.layers, name: layer}, {**below.dependencies, name: needed})
        return da.Array(graph, name, chunks, meta=cupy.empty((0,) * len(chunks), dtype))


def _wrapper_for(*dtypes: DType) -> Call:
    """Returns what goes before a task's own function, if it takes or gives those dtypes."""
    bfloat16 = next(filter(is_bfloat16, dtypes), None)
    return () if bfloat16 is None else (keeping_dtype, bfloat16)


def _in_turn(function: Callable[..., Any], *args: Any) -> Any:
    """Dask's threads share one GPU and its stream, so their kernels run one at a time anyway.

    Tasks that ran together would all hold their scratch memory at once.
    """
    with _TURN:
        return function(*args)


def _shape(chunk: Array) -> tuple[int, ...]:
    return tuple(chunk.shape)


def _field(fields: Fields, field: int, shape: tuple[int, ...], dtype: DType) -> Array:
    chunk = fields[field].reshape(shape) if are_known(shape) else fields[field]
    return chunk.astype(dtype, copy=False)
