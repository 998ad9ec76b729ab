"""The emulated device: its memory, its modules and their launches."""

import ctypes
import dataclasses
import itertools
import weakref

import numpy
from cupy import _compiler

# PyDLL holds the GIL, which keeps Python threads out of the single-threaded emulator.
_native = ctypes.PyDLL(_compiler.build_emulator(), ctypes.RTLD_GLOBAL)
_native.run_grid.restype = ctypes.c_char_p
_native.add_allocation.argtypes = _native.remove_allocation.argtypes = (ctypes.c_size_t,) * 2

_ALIGNMENT = 512  # as in CuPy's pool; also the unowned gap around each allocation
_DEFAULT_SHARED_BYTES = 48 << 10

ATTRIBUTES = {
    "MultiProcessorCount": 3,
    "MaxThreadsPerMultiProcessor": 2048,
    "MaxSharedMemoryPerMultiprocessor": 228 << 10,
    "MaxSharedMemoryPerBlockOptin": 227 << 10,
    "MaxBlocksPerMultiprocessor": 32,
}


@dataclasses.dataclass
class State:
    """What tests may set and read, as `cupy.emulated`."""

    seed: int = 0
    resident_blocks: int = 4
    shuffles_lanes: bool = False
    device: int = 0
    launches: int = 0
    allocations: int = 0
    ballots: int = 0


state = State()


class KernelFault(RuntimeError):
    pass


class Memory:
    """An allocation that kernels may touch, filled with a pattern that shows if they rely on it."""

    def __init__(self, size):
        self._bytes = numpy.full(size + 2 * _ALIGNMENT, 0xCD, numpy.uint8)
        self.ptr = (self._bytes.ctypes.data // _ALIGNMENT + 1) * _ALIGNMENT
        self.size, self.device_id = size, state.device
        _native.add_allocation(self.ptr, size)
        weakref.finalize(self, _native.remove_allocation, self.ptr, size)


class MemoryPointer:
    def __init__(self, mem, offset):
        self.mem, self.ptr, self.device_id = mem, mem.ptr + offset, mem.device_id

    def __add__(self, offset):
        return MemoryPointer(self.mem, self.ptr - self.mem.ptr + offset)

    def memset_async(self, value, size):
        assert self.ptr + size <= self.mem.ptr + self.mem.size
        ctypes.memset(self.ptr, value, size)


class _Launch(ctypes.Structure):
    _fields_ = (
        *((name, ctypes.c_void_p) for name in ("entry", "arguments")),
        *((name, ctypes.c_uint) for name in ("blocks", "threads", "shared_bytes")),
        *((name, ctypes.c_uint) for name in ("seed", "resident_blocks", "shuffles_lanes")),
        ("ballots", ctypes.c_uint64),
    )


class CPointer:
    def __init__(self, ptr):
        self.ptr = ptr


def _copy_argument(argument, slot):
    if isinstance(argument, CPointer):
        ctypes.memmove(slot.ptr, argument.ptr, slot.size)
    elif isinstance(argument, int | numpy.generic):
        scalar = numpy.asarray(argument)
        assert slot.size == scalar.nbytes
        ctypes.memmove(slot.ptr, scalar.ctypes.data, slot.size)
    else:
        assert slot.size == ctypes.sizeof(ctypes.c_void_p)
        pointer = getattr(argument, "data", argument)
        ctypes.c_void_p.from_address(slot.ptr).value = pointer and pointer.ptr


class RawKernel:
    max_dynamic_shared_size_bytes = _DEFAULT_SHARED_BYTES

    def __init__(self, code, name):
        library = ctypes.PyDLL(_compiler.build_kernels(code))
        self._entry = ctypes.cast(library[f"call_{name}"], ctypes.c_void_p)
        sizes = library[f"sizes_{name}"]
        sizes.restype = ctypes.POINTER(ctypes.c_int)
        self._sizes = list(itertools.takewhile(bool, sizes()))
        self.kernel = self

    def __call__(self, grid, block, args):
        (blocks,), (threads,) = grid, block
        self.linear_launch(blocks * threads, args, 0, threads)

    def linear_launch(self, size, args, shared_mem=0, block_max_size=128):
        blocks, threads = -(-size // block_max_size), min(size, block_max_size)
        limit = min(self.max_dynamic_shared_size_bytes, ATTRIBUTES["MaxSharedMemoryPerBlockOptin"])
        if threads not in range(32, 1025, 32) or shared_mem > limit:
            raise KernelFault(f"invalid launch: {threads} threads, {shared_mem} shared bytes")

        # The kernel may read only device memory, so its arguments move there.
        slots = [Memory(size) for size in self._sizes]
        for slot, argument in zip(slots, args, strict=True):
            _copy_argument(argument, slot)
        table = Memory(8 * len(slots))
        (ctypes.c_void_p * len(slots)).from_address(table.ptr)[:] = [slot.ptr for slot in slots]

        state.launches += 1
        launch = _Launch(self._entry, table.ptr, blocks, threads, shared_mem)
        launch.seed = state.seed + state.launches
        launch.resident_blocks, launch.shuffles_lanes = state.resident_blocks, state.shuffles_lanes
        if failure := _native.run_grid(ctypes.byref(launch)):
            raise KernelFault(failure.decode())
        state.ballots += launch.ballots


class RawModule:
    def __init__(self, *, code, options=()):
        self._code = code

    def compile(self):
        assert not self._code  # only the library's warm-up calls this

    def get_function(self, name):
        return RawKernel(self._code, name)
