"""Devices, and compiling for them: the one module that owns ``RawModule``."""

import collections
import contextlib
import functools
import os
import threading
from collections.abc import Callable, Sequence

import cupy

from cupyprims._core import specs
from cupyprims._core.specs import DeviceFacts, KernelSpec

current_device: Callable[[], int] = cupy.cuda.runtime.getDevice

_functions: dict[tuple[int, KernelSpec], Callable[..., None]] = {}
_locks: dict[tuple[int, KernelSpec], threading.Lock] = {}


def missing_gpu() -> str | None:
    """Why no GPU can be used, if none can."""
    try:
        return None if cupy.cuda.runtime.getDeviceCount() else "no CUDA device is visible"
    except RuntimeError as error:
        return str(error)


def require_gpu() -> None:
    if reason := missing_gpu():
        raise RuntimeError(f"cupyprims needs an NVIDIA GPU and its driver, and has none: {reason}")


@functools.cache
def device_facts(device: int) -> DeviceFacts:
    attributes = cupy.cuda.Device(device).attributes
    return DeviceFacts(
        multiprocessors=attributes["MultiProcessorCount"],
        threads_per_sm=attributes["MaxThreadsPerMultiProcessor"],
        shared_per_sm=attributes["MaxSharedMemoryPerMultiprocessor"],
        shared_per_block=attributes["MaxSharedMemoryPerBlockOptin"],
        blocks_per_sm=attributes["MaxBlocksPerMultiprocessor"],
    )


def load_all(device: int, kernels: Sequence[KernelSpec]) -> list[Callable[..., None]]:
    """Returns a function that launches each. Missing ones compile in parallel, without the GIL."""
    waiting = collections.deque(k for k in dict.fromkeys(kernels) if (device, k) not in _functions)

    def compile_waiting() -> None:
        # This ends when none is left, or at an error, which the caller then meets itself.
        with contextlib.suppress(Exception):
            while True:
                _load_once(device, waiting.pop())

    if len(waiting) > 1:
        _warm_up_compiler()
    with contextlib.suppress(RuntimeError):  # Python starts no thread while it exits
        for _ in range(min(len(waiting), os.cpu_count() or 1) - 1):
            threading.Thread(target=compile_waiting, name="cupyprims-compile").start()
    try:
        return [_load_once(device, kernel) for kernel in kernels]
    finally:
        waiting.clear()


def _load_once(device: int, kernel: KernelSpec) -> Callable[..., None]:
    with _locks.setdefault(key := (device, kernel), threading.Lock()):
        if key not in _functions:
            _functions[key] = _load(device, kernel)
        return _functions[key]


def _load(device: int, kernel: KernelSpec) -> Callable[..., None]:
    with cupy.cuda.Device(device):
        module = cupy.RawModule(code=specs.assemble(kernel), options=specs.COMPILE_OPTIONS)
        raw_kernel = module.get_function(kernel.entry_point)
        if kernel.shared_bytes:
            raw_kernel.max_dynamic_shared_size_bytes = kernel.shared_bytes
        # The function inside a RawKernel launches without looking the device up again.
        return raw_kernel.kernel.linear_launch  # type: ignore[no-any-return]


@functools.cache
def _warm_up_compiler() -> None:
    """Until one compile is done, each asks NVRTC for its version: 20 ms, and one at a time."""
    cupy.RawModule(code="", options=specs.COMPILE_OPTIONS).compile()


def loaded_count() -> int:
    return len(_functions)


def describe_device() -> dict[str, str]:
    device = current_device()
    card = cupy.cuda.runtime.getDeviceProperties(device)
    driver = cupy.cuda.runtime.driverGetVersion()
    try:
        nvrtc = "{}.{}".format(*cupy.cuda.nvrtc.getVersion())
    except (ImportError, RuntimeError):
        nvrtc = "not found; install cupyprims with its cuda12 or cuda13 extra"
    return {
        "Device": f"{device}, {card['name'].decode()}, sm_{card['major']}{card['minor']}",
        "CUDA driver": f"{driver // 1000}.{driver % 1000 // 10}",
        "NVRTC": nvrtc,
    }
