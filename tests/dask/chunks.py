"""Chunked inputs, and a record of what tasks took and gave."""

import cupy
import dask.array as da
import numpy as np
from dask.callbacks import Callback
from dask.sizeof import sizeof
from dask.utils import key_split
from hypothesis import strategies as st


def chunked(host, chunks):
    return da.from_array(cupy.asarray(host), chunks, name=False)


def of_unknown_sizes(a, axes=None):
    """The same chunks, in an array that does not know their sizes along those axes."""
    axes = range(a.ndim) if axes is None else axes
    chunks = tuple((np.nan,) * len(x) if i in axes else x for i, x in enumerate(a.chunks))
    return a.map_blocks(_same, chunks=chunks, meta=a._meta)


def _same(chunk):
    return chunk


def steps_of(a):
    """The names of the tasks, as Dask's dashboard has them."""
    return {key_split(key) for key in a.dask}


def never_computed(shape, chunks, dtype="f4"):
    """Of any size."""
    meta = cupy.empty((0,) * len(shape), dtype)
    return da.empty(shape, chunks=chunks, dtype=dtype).map_blocks(cupy.asarray, meta=meta)


@st.composite
def chunkings(draw, shape, most_cuts=4):
    """Uneven, and with an empty chunk wherever two cuts fall together."""
    cuts = (draw(st.lists(st.integers(0, extent), max_size=most_cuts)) for extent in shape)
    return tuple(
        tuple(np.diff([0, *sorted(x), extent]).tolist())
        for x, extent in zip(cuts, shape, strict=True)
    )


def computed(*arrays):
    """Also checks that each chunk is what its array said it would be."""
    blocks = da.compute(*(list(a.to_delayed(optimize_graph=False).flat) for a in arrays))
    results = []
    for a, chunks in zip(arrays, blocks, strict=True):
        assert isinstance(a._meta, cupy.ndarray)
        whole = np.empty(a.shape, a.dtype)
        for chunk, where in zip(chunks, da.core.slices_from_chunks(a.chunks), strict=True):
            assert (chunk.shape, chunk.dtype) == (whole[where].shape, a.dtype)
            whole[where] = chunk.get()
        results.append(cupy.asarray(whole))
    return results


class Traffic(Callback):
    """The most bytes that a task took or gave, and that all results held at one time."""

    most_in_a_task = most_held = 0

    def _pretask(self, key, graph, state):
        taken = sum(device_bytes(state["cache"][x]) for x in state["dependencies"][key])
        self.most_in_a_task = max(self.most_in_a_task, taken)

    def _posttask(self, key, result, graph, state, worker):
        self.most_in_a_task = max(self.most_in_a_task, device_bytes(result))
        self.most_held = max(self.most_held, sum(map(device_bytes, state["cache"].values())))


def device_bytes(value):
    if isinstance(value, tuple):
        return sum(map(device_bytes, value))
    return sizeof(value) if isinstance(value, cupy.ndarray) else 0


def uploaded_by_chunk(host, chunks):
    """No task, and nothing in the graph, holds the whole array on the device."""
    meta = cupy.empty((0,) * host.ndim, host.dtype)
    return da.from_array(host, chunks).map_blocks(cupy.asarray, meta=meta)
