"""CUB as a peer, on preallocated buffers. Built with nvcc on first use."""

import ctypes
import functools
import hashlib
import shutil
import subprocess
from pathlib import Path

import cupy

_SOURCE = Path(__file__).with_suffix(".cu")


@functools.cache
def library():
    """None without nvcc."""
    if not shutil.which("nvcc"):
        return None
    architecture = f"sm_{cupy.cuda.Device().compute_capability}"
    digest = hashlib.sha256(_SOURCE.read_bytes()).hexdigest()[:12]
    built = _SOURCE.parents[1] / "build" / "cub" / f"{architecture}-{digest}.so"
    if not built.exists():
        built.parent.mkdir(parents=True, exist_ok=True)
        flags = ["-O3", "-std=c++17", f"-arch={architecture}", "-shared", "-Xcompiler=-fPIC"]
        subprocess.run(["nvcc", *flags, _SOURCE, "-o", built], check=True)
    return ctypes.CDLL(built)


def version():
    number = library().cub_version()
    return f"{number // 100_000}.{number // 100 % 1000}"


def _bind(operation, array, *buffers):
    """A call that returns the last buffer, or None if CUB is not built for this case."""
    function = getattr(library(), f"{operation}_{array.dtype}", None)
    if function is None:
        return None
    size = ctypes.c_size_t()
    pointers = [ctypes.c_void_p(a.data.ptr) for a in (array, *buffers)]
    arguments = (ctypes.byref(size), ctypes.c_uint32(array.size), *pointers)
    assert not function(None, *arguments)
    scratch = cupy.cuda.alloc(size.value)

    def call():
        assert not function(ctypes.c_void_p(scratch.ptr), *arguments)
        return buffers[-1]

    return call


def sort(array):
    return _bind("sort", array, cupy.empty_like(array))


def argsort(array):
    positions = cupy.arange(array.size, dtype="u4")
    return _bind("argsort", array, cupy.empty_like(array), positions, cupy.empty_like(positions))


def argmin(array):
    return _bind("argmin", array, cupy.empty((), array.dtype), cupy.empty((), "i8"))
