"""The part of `cupy.cuda` that the library uses.

Work is synchronous. A stream only pretends otherwise, while a test sets its `is_busy`.
"""

import contextlib
import os
import threading
from types import SimpleNamespace

from cupy._machine import ATTRIBUTES, Memory, MemoryPointer, state

_local = threading.local()


def _allocate(size):
    state.allocations += 1
    return MemoryPointer(Memory(size), 0)


def get_allocator():
    return getattr(_local, "allocator", _allocate)


def alloc(size):
    return get_allocator()(size)


def alloc_pinned_memory(size):
    return Memory(size)


@contextlib.contextmanager
def using_allocator(allocator):
    previous, _local.allocator = get_allocator(), allocator
    try:
        yield
    finally:
        _local.allocator = previous


class Event:
    def __init__(self, disable_timing):
        self.ptr, self.stream = self, None

    def record(self):
        get_current_stream().record(self)

    def synchronize(self):
        pass


class Stream:
    is_busy = False

    def __init__(self, non_blocking=False):
        self.ptr = id(self)

    def __enter__(self):
        self._previous, _local.stream = get_current_stream(), self
        return self

    def __exit__(self, *exception):
        _local.stream = self._previous

    def is_capturing(self):
        return False

    def record(self, event):
        event.stream = self
        return event


Stream.null = Stream()
Stream.null.ptr = 0


def get_current_stream(device=-1):
    _device_count()
    return getattr(_local, "stream", Stream.null)


class MemoryAsync:
    """Only to be told from other memory."""


class UnownedMemory:
    def __init__(self, ptr, size, owner, device_id=-1):
        self.ptr, self.size, self.owner, self.device_id = ptr, size, owner, max(device_id, 0)


class MemoryHook:
    """Only to be subclassed."""


class Device:
    attributes = ATTRIBUTES
    mem_info = (1 << 30, 1 << 30)

    def __init__(self, device):
        self.id = device

    def __enter__(self):
        self._previous, state.device = state.device, self.id

    def __exit__(self, *exception):
        state.device = self._previous


def _device_count():
    if os.environ.get("CUDA_VISIBLE_DEVICES") == "":
        raise RuntimeError("cudaErrorNoDevice: no CUDA-capable device is detected")
    return 1


runtime = SimpleNamespace(
    getDevice=lambda: _device_count() and state.device,
    setDevice=lambda device: None,
    eventQuery=lambda event: 600 * event.stream.is_busy,
    getDeviceCount=_device_count,
    getDeviceProperties=lambda device: {"name": b"CPU emulator", "major": 0, "minor": 0},
    driverGetVersion=lambda: 0,
)
nvrtc = SimpleNamespace(getVersion=lambda: (0, 0))
