"""Runs the real CUDA sources on the CPU, behind a stand-in for CuPy. See docs/testing.md."""

import ctypes
import os
import sys
from pathlib import Path

STANDIN = Path(__file__).parent / "standin"


def has_gpu():
    try:
        driver = ctypes.CDLL("nvcuda.dll" if os.name == "nt" else "libcuda.so.1")
    except OSError:
        return False
    count = ctypes.c_int()
    return (
        not driver.cuInit(0)
        and not driver.cuDeviceGetCount(ctypes.byref(count))
        and count.value > 0
    )


def install_unless_gpu():
    """Makes `import cupy` find the stand-in, unless there is a GPU. Returns whether it did."""
    if has_gpu() and not os.environ.get("CUPYPRIMS_EMULATE"):
        return False
    sys.path.insert(0, str(STANDIN))
    return True
