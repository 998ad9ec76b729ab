"""NVRTC through ctypes: unlike ``RawModule.compile``, it needs no GPU."""

import ctypes
import functools
import sys
from pathlib import Path

from cupyprims._core import specs

# What CuPy adds to our options.
CUPY_OPTIONS = ("-ftz=true", "--device-as-default-execution-space")


@functools.cache
def find(major):
    """The library from NVIDIA's wheel, where `make test` puts it or on the import path."""
    for root in (Path(sys.prefix, "nvrtc"), *map(Path, sys.path)):
        for path in root.glob(f"nvidia/*/lib/libnvrtc.so.{major}"):
            for builtins in path.parent.glob(f"libnvrtc-builtins.so.{major}*"):
                ctypes.CDLL(builtins)  # NVRTC opens it by name
            return ctypes.CDLL(path)
    return None


def compile_kernel(library, kernel, architecture):
    return compile_source(library, specs.assemble(kernel), architecture, specs.COMPILE_OPTIONS)


def compile_source(library, source, architecture, options):
    """Returns the binary and the log, which has the assembler's resource report."""
    options = [*options, *CUPY_OPTIONS, f"-arch={architecture}", "--ptxas-options=-v"]
    options.append("--no-cache")  # beside a driver, a source that was compiled before has no log
    program = ctypes.c_void_p()
    assert not library.nvrtcCreateProgram(
        ctypes.byref(program), source.encode(), b"kernel.cu", 0, None, None
    )

    def fetch(what):
        size = ctypes.c_size_t()
        assert not library[f"nvrtcGet{what}Size"](program, ctypes.byref(size))
        data = ctypes.create_string_buffer(size.value)
        assert not library[f"nvrtcGet{what}"](program, data)
        return data

    try:
        argv = (ctypes.c_char_p * len(options))(*(option.encode() for option in options))
        failed = library.nvrtcCompileProgram(program, len(options), argv)
        log = fetch("ProgramLog").value.decode()
        assert not failed, log
        return fetch("CUBIN").raw, log
    finally:
        library.nvrtcDestroyProgram(ctypes.byref(program))
