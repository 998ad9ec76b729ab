"""Devices, compilation and launches: the one module that owns ``RawModule``."""

import functools
from array import array
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple, TypeAlias

import cupy
from cupy.cuda import alloc
from cupy.cuda.function import CPointer

from cupyprims._core import specs
from cupyprims._core.specs import DeviceFacts, KernelSpec, Launch
from cupyprims._core.stages import Plan, Pointer

Launcher: TypeAlias = Callable[[tuple[object, ...]], None]

current_device: Callable[[], int] = cupy.cuda.runtime.getDevice

# Two threads may load one kernel at once. Both results work, and CuPy keeps both modules alive.
_functions: dict[tuple[int, KernelSpec], Callable[..., None]] = {}


class Struct(CPointer):  # type: ignore[misc]
    """A by-value kernel argument made of 64-bit words, or of their bytes."""

    __slots__ = ("owners", "words")
    owners: object  # of the memory that the words point to, in an argument that users get

    def __init__(self, words: Iterable[int]) -> None:
        self.words = packed = array("Q", words)
        CPointer.__init__(self, packed.buffer_info()[0])  # quicker than through super()


def signed_struct(words: Iterable[int]) -> Struct:
    """For words that may be negative, as strides are."""
    return Struct(word % (1 << 64) for word in words)


NULL = Struct([0])  # quicker to pass than None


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


def _load(device: int, kernel: KernelSpec) -> Callable[..., None]:
    with cupy.cuda.Device(device):
        module = cupy.RawModule(code=specs.assemble(kernel), options=specs.COMPILE_OPTIONS)
        raw_kernel = module.get_function(kernel.entry_point)
        if kernel.shared_bytes:
            raw_kernel.max_dynamic_shared_size_bytes = kernel.shared_bytes
        # The function inside a RawKernel launches without looking the device up again.
        function: Callable[..., None] = raw_kernel.kernel.linear_launch
    _functions[device, kernel] = function
    return function


def load_all(device: int, kernels: Iterable[KernelSpec]) -> None:
    """Compiles those that are not loaded yet, side by side: NVRTC releases the GIL."""
    missing = [kernel for kernel in dict.fromkeys(kernels) if (device, kernel) not in _functions]
    if missing and not _functions:
        # Until one compile is done, each would ask NVRTC for its version: 20 ms, and one at a time.
        _load(device, missing.pop(0))
    with ThreadPoolExecutor(thread_name_prefix="cupyprims-compile") as pool:
        list(pool.map(functools.partial(_load, device), missing))


def loaded_count() -> int:
    return len(_functions)


def bind(device: int, launch: Launch) -> Launcher:
    """Loads the kernel, and returns a function that launches it on the current stream.

    That takes a tuple of arrays, memory pointers, `NULL` or None, and `Struct`s. Scalars belong in
    a `Struct`: CuPy spends most of a microsecond converting each.
    """
    kernel, blocks, threads, shared_bytes = launch
    function = _functions.get((device, kernel)) or _load(device, kernel)
    size, shared_bytes = blocks * threads, shared_bytes or kernel.shared_bytes
    return lambda arguments: function(size, arguments, shared_bytes, threads)


class _BoundStage(NamedTuple):
    memory: tuple[Pointer, ...]
    launches: tuple[tuple[Launcher, tuple[Struct, ...]], ...]
    cleared: range


class BoundPlan(NamedTuple):
    """A plan, with its kernels loaded and its constants packed."""

    stages: tuple[_BoundStage, ...]
    scratch_bytes: int


def bind_plan(device: int, plan: Plan) -> BoundPlan:
    stages = []
    for memory, steps, cleared in plan.stages:
        launches = tuple(
            (bind(device, launch), tuple(map(signed_struct, constants)))
            for launch, constants in steps
        )
        stages.append(_BoundStage(memory, launches, cleared))
    return BoundPlan(tuple(stages), plan.scratch_bytes)


def run_plan(plan: BoundPlan, bases: list[int]) -> None:
    """Launches it on the current stream. ``bases`` has the addresses of the caller's arrays."""
    stages, scratch_bytes = plan
    if scratch_bytes:
        # Scratch kept between calls would race between streams, threads and graph replays.
        scratch = alloc(scratch_bytes)
        bases.append(scratch.ptr)
    for pointers, launches, cleared in stages:
        if cleared:
            (scratch + cleared.start).memset_async(0, len(cleared))
        memory = (Struct([bases[base] + offset for base, offset in pointers]),)
        for launch, constants in launches:
            launch(memory + constants)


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
