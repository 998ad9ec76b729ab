"""The few calls about graph capture that CuPy does not wrap, made to the CUDA driver itself."""

import contextlib
import ctypes
import functools
import os
from collections.abc import Callable, Iterator
from ctypes import byref, c_int, c_uint64, c_void_p
from typing import NamedTuple

_CAPTURE_MODE_RELAXED = 2
_NO_DESTRUCTOR_SYNC = _MOVE_REFERENCE = 1

# The interpreter's own locks, which any thread can release without the GIL.
_new_lock = ctypes.PYFUNCTYPE(c_void_p)(("PyThread_allocate_lock", ctypes.pythonapi))
_acquire = ctypes.PYFUNCTYPE(c_int, c_void_p, c_int)(("PyThread_acquire_lock", ctypes.pythonapi))
_release = ctypes.PYFUNCTYPE(None, c_void_p)(("PyThread_release_lock", ctypes.pythonapi))
_free_lock = ctypes.PYFUNCTYPE(None, c_void_p)(("PyThread_free_lock", ctypes.pythonapi))


class Capture(NamedTuple):
    number: int  # never used again in this process
    graph: int


@functools.cache
def _library() -> ctypes.CDLL:
    return ctypes.CDLL("nvcuda.dll" if os.name == "nt" else "libcuda.so.1")


def _call(name: str, *arguments: object) -> None:
    if status := getattr(_library(), name)(*arguments):
        raise RuntimeError(f"{name} failed with CUDA driver error {status}")


def capture_on(stream: int) -> Capture:
    """The capture that this stream takes part in."""
    status, number, graph = c_int(), c_uint64(), c_void_p()
    results = byref(status), byref(number), byref(graph), None, None
    _call("cuStreamGetCaptureInfo_v2", c_void_p(stream), *results)
    return Capture(number.value, graph.value or 0)


def watch_graph(graph: int) -> Callable[[], bool]:
    """Returns a test of whether the graph and its instances are destroyed, and have finished.

    Once the test has returned True, it must not be called again.
    """
    # The driver calls the destructor on a thread of its own, where waiting for the GIL could
    # deadlock. So the destructor is a C function, which releases a lock.
    lock, user_object = c_void_p(_new_lock()), c_void_p()
    _acquire(lock, False)
    _call("cuUserObjectCreate", byref(user_object), lock, _release, 1, _NO_DESTRUCTOR_SYNC)
    _call("cuGraphRetainUserObject", c_void_p(graph), user_object, 1, _MOVE_REFERENCE)

    def is_destroyed() -> bool:
        if not _acquire(lock, False):
            return False
        _release(lock)
        _free_lock(lock)
        return True

    return is_destroyed


@contextlib.contextmanager
def relaxed_capture_mode() -> Iterator[None]:
    """Lets this thread query events while another captures a graph.

    In CUDA's default mode, which PyTorch uses, such a query makes that capture fail.
    """
    mode = byref(c_int(_CAPTURE_MODE_RELAXED))
    _call("cuThreadExchangeStreamCaptureMode", mode)
    try:
        yield
    finally:
        _call("cuThreadExchangeStreamCaptureMode", mode)
