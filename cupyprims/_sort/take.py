"""Gathers along an axis by the indices that a sort gave."""

import functools
import math

from cupyprims._core import arrays, layout, runtime
from cupyprims._core.arrays import Array
from cupyprims._core.dtypes import unsigned
from cupyprims._core.layout import Axis, Shape
from cupyprims._core.runtime import Struct
from cupyprims._core.specs import KernelSpec, Launch, ceil_div, parameters
from cupyprims._sort import tuning as tuned


def take_along_axis(source: Array, indices: Array, axis: int) -> Array:
    """Both are on the current device, and the result has the shape of ``indices``."""
    result = arrays.allocate(indices.shape, source.dtype)
    if result.size:
        source = arrays.aligned(source)
        sizes, strides = (source.itemsize, indices.itemsize), (source.strides, indices.strides)
        launch, job = prepare(runtime.current_device(), indices.shape, axis, sizes, strides)
        launch((Struct([a.data.ptr for a in (source, indices, result)]), job))
    return result


def kernel_for(
    element_size: int, index_size: int, count_size: int = 4, rank: int = 1
) -> KernelSpec:
    types = {"Element": element_size, "Index": index_size, "Count": count_size}
    declared = parameters(
        {name: unsigned(size) for name, size in types.items()},
        kRank=rank,
        kThreads=tuned.TUNING.take_threads,
        kItems=tuned.TUNING.take_items,
    )
    return KernelSpec("sort/take.cu", declared)


@functools.lru_cache(maxsize=1024)
def prepare(
    device: int, shape: Shape, axis: int, sizes: tuple[int, int], strides: tuple[Shape, Shape]
) -> tuple[runtime.Launcher, Struct]:
    tuning, size = tuned.TUNING, math.prod(shape)
    source_strides = list(strides[0])
    step, source_strides[axis] = source_strides[axis], 0
    axes = layout.merged(map(Axis, shape, zip(source_strides, strides[1], strict=True)))
    count_size, rank = 4 if size < tuning.narrow_count_limit else 8, max(len(axes), 1)
    blocks = ceil_div(size, tuning.take_threads * tuning.take_items)
    launch = Launch(kernel_for(*sizes, count_size, rank), blocks, tuning.take_threads)
    job = (size, step, *layout.axes_words(axes, rank, 2, 8 * count_size))
    return runtime.bind(device, launch), runtime.signed_struct(job)
