"""The part of `cupy.cuda` that the library uses. Work is synchronous, so streams do nothing."""

import os
from types import SimpleNamespace

from cupy._machine import ATTRIBUTES, Memory, MemoryPointer, state


def alloc(size):
    state.allocations += 1
    return MemoryPointer(Memory(size), 0)


class UnownedMemory:
    def __init__(self, ptr, size, owner, device_id=-1):
        self.ptr, self.size, self.owner, self.device_id = ptr, size, owner, max(device_id, 0)


class MemoryHook:
    """Only to be subclassed."""


class Device:
    attributes = ATTRIBUTES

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
    getDeviceCount=_device_count,
    getDeviceProperties=lambda device: {"name": b"CPU emulator", "major": 0, "minor": 0},
    driverGetVersion=lambda: 0,
)
nvrtc = SimpleNamespace(getVersion=lambda: (0, 0))
