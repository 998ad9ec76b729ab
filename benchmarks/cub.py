"""CUB as a peer, on preallocated buffers. Built with nvcc on first use."""

import ctypes
import functools
import hashlib
import os
import shutil
import subprocess
from pathlib import Path

import cupy
from cupyx.profiler import benchmark

_SOURCE = Path(__file__).with_suffix(".cu")


@functools.cache
def library():
    """None without nvcc."""
    if not shutil.which("nvcc"):
        return None
    architecture = f"sm_{cupy.cuda.Device().compute_capability}"
    # The flags may name other headers, and so another version of CUB.
    inputs = _SOURCE.read_bytes() + os.environ.get("NVCC_PREPEND_FLAGS", "").encode()
    digest = hashlib.sha256(inputs).hexdigest()[:12]
    built = _SOURCE.parents[1] / "build" / "cub" / f"{architecture}-{digest}.so"
    if not built.exists():
        built.parent.mkdir(parents=True, exist_ok=True)
        flags = ["-O3", "-std=c++17", f"-arch={architecture}", "-shared", "-Xcompiler=-fPIC"]
        subprocess.run(["nvcc", *flags, _SOURCE, "-o", built], check=True)
    return ctypes.CDLL(built)


def version():
    number = library().cub_version()
    return f"{number // 100_000}.{number // 100 % 1000}"


def _bind(operation, array, *buffers, counts=()):
    """A call that returns the last buffer, or None if CUB is not built for this case."""
    function = getattr(library(), f"{operation}_{array.dtype}", None)
    if function is None:
        return None
    size = ctypes.c_size_t()
    pointers = [ctypes.c_void_p(a.data.ptr) for a in (array, *buffers)]
    arguments = (ctypes.byref(size), ctypes.c_uint32(array.size), *pointers, *counts)
    assert not function(None, *arguments)
    scratch = cupy.cuda.alloc(size.value)

    def call():
        assert not function(ctypes.c_void_p(scratch.ptr), *arguments)
        return buffers[-1]

    return call


def _fastest(calls):
    def seconds(call):
        return benchmark(call, n_repeat=2, n_warmup=1).gpu_times.min()

    return min(filter(None, calls), key=seconds, default=None)


def sort(array, descending=False):
    return _bind("descending_sort" if descending else "sort", array, cupy.empty_like(array))


def sort_segments(array, offsets):
    """The faster of CUB's two segmented sorts."""
    buffers, count = (offsets.astype("i4"), cupy.empty_like(array)), len(offsets) - 1
    names = "segmented_sort", "segmented_radix_sort"
    if array.size < 10 * count:  # the second has a block for each segment, and would take seconds
        names = names[:1]
    return _fastest(_bind(name, array, *buffers, counts=[count]) for name in names)


def sort_rows(array):
    return sort_segments(array, cupy.arange(0, array.size + 1, array.shape[1]))


def argmax_segments(array, offsets):
    count = len(offsets) - 1
    pairs = cupy.empty((count, 2), "i4")
    call = _bind("segmented_argmax", array, offsets.astype("i4"), pairs, counts=[count])
    indices = pairs[:, 0]
    return lambda: (call(), indices)[1]


def sort_tiles(array):
    """`BlockRadixSort`, at the fastest of its usual digit widths."""
    result = cupy.empty_like(array)
    return _fastest(_bind(f"tiles_{bits}", array, result) for bits in (4, 5, 6))


def argsort(array):
    positions = cupy.arange(array.size, dtype="u4")
    return _bind("argsort", array, cupy.empty_like(array), positions, cupy.empty_like(positions))


def sort_by_key(keys, values):
    """The values have 32 bits."""
    return _bind("argsort", keys, cupy.empty_like(keys), values, cupy.empty_like(values))


def top_k(array, k):
    """From CUB 3.2 on."""
    return _bind("top_k", array, cupy.empty(k, "u4"), cupy.empty(k, array.dtype), counts=[k])


def argmin(array):
    return _bind("argmin", array, cupy.empty((), array.dtype), cupy.empty((), "i8"))
