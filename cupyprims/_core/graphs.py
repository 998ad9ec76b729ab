"""Memory for calls that are captured in a CUDA graph.

A graph uses the same addresses at every replay. So whatever a captured call allocates stays out of
the allocator's hands until the graph is destroyed, and only later calls in that graph reuse it.
"""

import functools
import weakref
from collections.abc import Callable
from typing import Any, NamedTuple, ParamSpec, TypeVar

import cupy
from cupy.cuda import MemoryPointer, UnownedMemory, get_current_stream

from cupyprims._core import driver, runtime
from cupyprims._core.keeper import Keeper

P = ParamSpec("P")
R = TypeVar("R")

_SECONDS_BETWEEN_LOOKS = 0.05


def capturable(function: Callable[P, R]) -> Callable[P, R]:
    """Decorates a function that allocates and launches.

    That costs a call 0.4 microseconds. The quickest functions therefore ask `needs_memory`
    themselves, with the device that they know, and only then call themselves through this.
    """

    @functools.wraps(function)
    def call(*args: P.args, **kwargs: P.kwargs) -> R:
        try:
            stream = get_current_stream()
        except RuntimeError:
            runtime.require_gpu()
            raise
        if not (stream.ptr and needs_memory(stream)):
            return function(*args, **kwargs)
        with cupy.cuda.using_allocator(_Allocator(memory_of(stream), cupy.cuda.get_allocator())):
            return function(*args, **kwargs)

    return call


def needs_memory(stream: Any) -> bool:
    """Whether a stream other than the default is capturing, and no outer call has handled that."""
    return bool(stream.is_capturing() and type(cupy.cuda.get_allocator()) is not _Allocator)


def check_may_wait(purpose: str) -> None:
    """Refuses a capture of a call that would wait for the device."""
    if is_capturing(cupy.cuda.get_current_stream()):
        raise RuntimeError(f"a graph cannot wait {purpose}")


def is_capturing(stream: Any) -> bool:
    return bool(stream.ptr and stream.is_capturing())  # the default stream never is


class _Block(NamedTuple):
    pointer: MemoryPointer
    size: int
    stream: int


class GraphMemory:
    """What lives as long as one graph."""

    def __init__(self) -> None:
        self.kept: list[object] = []
        self.spare_blocks: list[_Block] = []  # those of the kept blocks that no array is using


class _Lease:
    """Owns a block for an array, which may outlive the graph."""

    def __init__(self, block: _Block, memory: GraphMemory) -> None:
        self._block, self._memory = block, weakref.ref(memory)

    def __del__(self) -> None:
        if memory := self._memory():
            memory.spare_blocks.append(self._block)


class _Allocator(NamedTuple):
    memory: GraphMemory
    callers_allocator: Callable[[int], MemoryPointer]

    def __call__(self, size: int) -> MemoryPointer:
        stream, spare = get_current_stream().ptr, self.memory.spare_blocks
        if fitting := [x for x in spare if x.stream == stream and size <= x.size <= 2 * size]:
            block = min(fitting, key=lambda block: block.size)
            spare.remove(block)
        else:
            block = _Block(self.callers_allocator(size), size, stream)
            if isinstance(block.pointer.mem, cupy.cuda.MemoryAsync):
                return block.pointer  # the graph itself allocates and frees that
            self.memory.kept.append(block)
        pointer, lease = block.pointer, _Lease(block, self.memory)
        return MemoryPointer(UnownedMemory(pointer.ptr, size, lease, pointer.device_id), 0)


_by_capture: weakref.WeakValueDictionary[int, GraphMemory] = weakref.WeakValueDictionary()


def memory_of(stream: Any) -> GraphMemory:
    """Returns the memory of the graph that this stream is capturing."""
    number, graph = driver.capture_on(stream.ptr)
    if not (memory := _by_capture.get(number)):
        memory = _by_capture[number] = GraphMemory()
        _keeper(runtime.current_device()).keep(memory, driver.watch_graph(graph), number)
    return memory


@functools.cache
def _keeper(device: int) -> Keeper[GraphMemory]:
    return Keeper(device, _SECONDS_BETWEEN_LOOKS)
