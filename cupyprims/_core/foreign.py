"""Other libraries' GPU arrays, as CuPy arrays on the same memory."""

from typing import Any

import cupy
import numpy
from numpy.lib.format import descr_to_dtype

from cupyprims._core import runtime
from cupyprims._core.dtypes import DType
from cupyprims._core.loans import Loan

_DLPACK_GPU_TYPES = (2, 13)  # kDLCUDA, kDLCUDAManaged


def is_gpu_array(a: Any) -> bool:
    """Whether it is another library's GPU array, even one that `borrow` will refuse."""
    return _is_deleted(a) or _has_gpu_dlpack(a) or hasattr(a, "__cuda_array_interface__")


def is_lazy(a: Any) -> bool:
    """Whether it is a PyTorch view whose elements are the negatives or conjugates of its memory."""
    return hasattr(a, "resolve_neg") and bool(a.is_neg() or a.is_conj())


def borrow(a: Any, name: str) -> cupy.ndarray:
    """Argument ``name`` as a CuPy array, whose memory outlives the work that is queued on it."""
    runtime.require_gpu()
    if _is_deleted(a):
        raise ValueError(f"{name} was deleted, or donated to a JAX function; compute it again")
    if is_lazy(a):
        a = a.resolve_conj().resolve_neg()
    if _has_gpu_dlpack(a) and not _is_sparse(a):
        array = cupy.from_dlpack(a)
    elif (interface := getattr(a, "__cuda_array_interface__", None)) is not None:
        array = _from_interface(a, interface, name)
    else:
        raise TypeError(f"{name} {_objection_to(a, name)}")
    address, device = array.data.ptr, array.data.device_id
    memory = cupy.cuda.UnownedMemory(address, 0, Loan(array, address, array.nbytes), device)
    return cupy.ndarray(array.shape, array.dtype, cupy.cuda.MemoryPointer(memory, 0), array.strides)


def _is_deleted(a: Any) -> bool:
    return hasattr(a, "is_deleted") and a.is_deleted() is True


def _is_sparse(a: Any) -> bool:
    """PyTorch's flags, and the method that SciPy's, CuPy's and JAX's sparse arrays have."""
    flags = getattr(a, "is_sparse", False), getattr(a, "is_sparse_csr", False)
    return True in flags or hasattr(a, "todense")


def _has_gpu_dlpack(a: Any) -> bool:
    return hasattr(a, "__dlpack_device__") and a.__dlpack_device__()[0] in _DLPACK_GPU_TYPES


def _objection_to(a: Any, name: str) -> str:
    if hasattr(a, "__dask_graph__"):
        return "is a Dask collection; pass it to a function in cupyprims.dask, or compute it"
    if _is_sparse(a):
        return "is a sparse matrix; make it a dense array on the GPU, or pass its stored values"
    if hasattr(a, "kernel_arg"):
        return f"is a BorderWrap, which has no end; pass a slice of it, or {name}.array"
    return (
        f"must be an array on the GPU, not {type(a).__module__}.{type(a).__qualname__}; "
        f"move it there with cupy.asarray({name})"
    )


def _from_interface(a: Any, interface: dict[str, Any], name: str) -> cupy.ndarray:
    # cupy.asarray would block the host until the producer's stream is idle.
    if interface.get("mask") is not None:
        raise TypeError(f"{name} is a masked array; fill it or select its valid elements first")
    address = interface["data"][0]
    device = -1 if address else runtime.current_device()  # -1 looks the address up
    memory = cupy.cuda.MemoryPointer(cupy.cuda.UnownedMemory(address, 0, a, device), 0)
    if interface.get("stream") is not None and memory.device_id == runtime.current_device():
        produced = cupy.cuda.Event(disable_timing=True)
        cupy.cuda.runtime.eventRecord(produced.ptr, interface["stream"])
        cupy.cuda.get_current_stream().wait_event(produced)
    return cupy.ndarray(interface["shape"], _dtype_in(interface), memory, interface.get("strides"))


def _dtype_in(interface: dict[str, Any]) -> DType:
    """As in NumPy, ``descr`` gives the fields of what ``typestr`` calls raw bytes."""
    dtype: DType = numpy.dtype(interface["typestr"])
    fields = interface.get("descr") or []
    if dtype.kind == "V" and any(field[0] for field in fields):
        described: DType = descr_to_dtype(fields)
        return described if described.itemsize == dtype.itemsize else dtype
    return dtype
