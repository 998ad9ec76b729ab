"""The kernels behind `unique`."""

from collections.abc import Iterator

from cupyprims._core.dtypes import FORMATS, DType, Format, unsigned
from cupyprims._core.specs import LANES, DeviceFacts, KernelSpec, parameters

THREADS = 256
TILE = THREADS * LANES  # `kTile` in cuda/unique/runs.cuh


def mark_runs(key: Format) -> KernelSpec:
    return KernelSpec("unique/mark_runs.cu", parameters({"Dtype": key.cuda}, kThreads=THREADS))


def write_runs(key_size: int, index_size: int) -> KernelSpec:
    types = {"Key": unsigned(key_size), "Index": unsigned(index_size)}
    return KernelSpec("unique/write_runs.cu", parameters(types, kThreads=THREADS))


def pack_columns(key: Format) -> KernelSpec:
    return KernelSpec("unique/pack_columns.cu", parameters({"Dtype": key.cuda}, kThreads=THREADS))


def kernels(dtype: DType, device: DeviceFacts) -> Iterator[KernelSpec]:
    key = FORMATS[dtype]
    yield from (mark_runs(key), write_runs(key.size, 4))
    if key.size <= 4:
        yield pack_columns(key)
