"""Checks a search for extremes, and chooses its kernel and grid."""

from collections.abc import Iterator
from dataclasses import dataclass
from math import prod
from typing import NamedTuple, TypeAlias

from numpy.lib.array_utils import normalize_axis_tuple
from numpy.typing import DTypeLike

from cupyprims._core.dtypes import DType, Format, format_of, index_dtype_for
from cupyprims._core.specs import DeviceFacts, KernelSpec, Launch, ceil_div, parameters

Axes: TypeAlias = int | tuple[int, ...] | None

# `Output` in cuda/reduce/extremes.cu.
MIN, ARGMIN, MAX, ARGMAX = range(4)
MAX_OUTPUTS = 4
# `Scratch` there: a counter to clear, then at most two candidates for each block.
COUNTER_BYTES = 16
_BYTES_PER_BLOCK = 32


@dataclass(frozen=True)
class Tuning:
    """Measured on an H100."""

    # Any shape with 64 KB in flight on each multiprocessor streams at the same speed. With 2048
    # threads, narrow dtypes lose 13%.
    threads: int = 512
    packs: int = 4
    threads_per_sm: int = 1024
    # One block streams about 80 KB a microsecond, and saves the host an allocation and a memset.
    one_block_bytes: int = 256 << 10


TUNING = Tuning()


class Search(NamedTuple):
    """What a public function asks for."""

    outputs: tuple[int, ...]
    axis: Axes = None
    keepdims: bool = False
    ignore_nan: bool = False
    index_dtype: DTypeLike | None = None


class Plan(NamedTuple):
    launch: Launch | None  # None if the results are empty
    scratch_bytes: int
    settings: tuple[int, ...]  # `Settings` in the kernel
    shape: tuple[int, ...]  # of each result
    dtypes: tuple[DType, ...]  # of the results, in the search's order


def plan_search(
    dtype: DType, shape: tuple[int, ...], search: Search, device: DeviceFacts, tuning: Tuning
) -> Plan:
    element = format_of(dtype, "a")
    result_shape = _reduced_shape(shape, search.axis, search.keepdims)
    length = prod(shape)
    index_dtype = index_dtype_for(search.index_dtype, length, "dtype")
    dtypes = tuple(dtype if output in (MIN, MAX) else index_dtype for output in search.outputs)

    size = length * element.size
    blocks, scratch_bytes = 1, 0
    if size > tuning.one_block_bytes:
        tiles = ceil_div(size, tuning.threads * tuning.packs * 16)
        blocks = min(tiles, device.multiprocessors * _blocks_per_sm(device, tuning))
        scratch_bytes = COUNTER_BYTES + blocks * _BYTES_PER_BLOCK
    launch = Launch(_kernel(element, search, device, tuning), blocks, tuning.threads)
    unused = (0,) * (MAX_OUTPUTS - len(search.outputs))
    settings = (length, index_dtype.itemsize, *search.outputs, *unused)
    return Plan(launch if length else None, scratch_bytes, settings, result_shape, dtypes)


def _reduced_shape(shape: tuple[int, ...], axis: Axes, keepdims: bool) -> tuple[int, ...]:
    if axis is None or (not shape and axis in ((0,), (-1,))):  # NumPy lets a scalar have an axis
        axis = tuple(range(len(shape)))
    axes = normalize_axis_tuple(axis, len(shape), "axis")
    if any(shape[i] == 0 for i in axes):
        raise ValueError(f"a of shape {shape} is empty along a reduced axis, so it has no extreme")
    kept = tuple(extent for i, extent in enumerate(shape) if i not in axes)
    if prod(kept) > 1:
        raise NotImplementedError(
            "axis: only whole arrays are supported yet; use axis=None or CuPy's function"
        )
    return tuple(1 if i in axes else extent for i, extent in enumerate(shape)) if keepdims else kept


def _blocks_per_sm(device: DeviceFacts, tuning: Tuning) -> int:
    return min(tuning.threads_per_sm, device.threads_per_sm) // tuning.threads


def _kernel(element: Format, search: Search, device: DeviceFacts, tuning: Tuning) -> KernelSpec:
    return KernelSpec(
        "reduce/extremes.cu",
        parameters(
            {"Dtype": element.cuda},
            kFindsMin=MIN in search.outputs or ARGMIN in search.outputs,
            kFindsMax=MAX in search.outputs or ARGMAX in search.outputs,
            kNans="Nans::kLast" if search.ignore_nan and element.is_float else "Nans::kFirst",
            kThreads=tuning.threads,
            kPacks=tuning.packs,
            kBlocksPerSm=_blocks_per_sm(device, tuning),
        ),
    )


def kernels(element: Format, device: DeviceFacts) -> Iterator[KernelSpec]:
    """Every kernel for one dtype, the default first."""
    for ignore_nan in (False, True):
        for outputs in ((MIN,), (MAX,), (MIN, MAX)):
            yield _kernel(element, Search(outputs, ignore_nan=ignore_nan), device, TUNING)
