"""Checks results that are too large for NumPy, on one real GPU. The benchmark uses them too."""

import contextlib
import math

import cupy
from dask.callbacks import Callback

from tests.dask.chunks import device_bytes


def assert_is_sort_of(ordered, chunks):
    """Both are float32 chunks without NaNs: the bit patterns are the same, and never descend."""
    tally = cupy.ElementwiseKernel(
        "uint32 bits, int32 step", "raw int32 counts", "atomicAdd(&counts[bits], step)"
    )
    counts, last = cupy.zeros(2**32, "i4"), -cupy.inf
    for chunk in chunks:
        tally(chunk.view("u4"), 1, counts)
    for chunk in ordered:
        tally(chunk.view("u4"), -1, counts)
        assert last <= float(chunk[0])
        assert (chunk[:-1] <= chunk[1:]).all()
        last = float(chunk[-1])
    assert not any(part.any() for part in cupy.split(counts, 16))


def assert_has_ranks(a, values, ranks):
    below = through = 0
    for block in a.to_delayed():
        chunk = cupy.sort(block.compute())
        below, through = (
            below + chunk.searchsorted(values),
            through + chunk.searchsorted(values, "right"),
        )
    assert ((below.get() <= ranks) & (ranks < through.get())).all()


class Peak(cupy.cuda.MemoryHook):
    """The most bytes that one task had: its inputs, and all it took from the pool at one time."""

    bytes, _others = 0, math.inf  # nothing counts before the first task

    def start_task(self, key, graph, state):
        inputs = sum(device_bytes(state["cache"][x]) for x in state["dependencies"][key])
        self._others = cupy.get_default_memory_pool().used_bytes() - inputs

    def malloc_postprocess(self, **details):
        used = cupy.get_default_memory_pool().used_bytes()
        self.bytes = max(self.bytes, used - self._others)


@contextlib.contextmanager
def watching_tasks():
    """They must run in this thread."""
    peak = Peak()
    with peak, Callback(pretask=peak.start_task):
        yield peak
