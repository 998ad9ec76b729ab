"""Builds the emulator and CUDA sources into shared libraries, with g++."""

import functools
import hashlib
import os
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

_NATIVE = Path(__file__).parents[2] / "native"
_CACHE = Path(__file__).parents[4] / "build" / "emulator"

_COMMON = ("-std=c++17", "-fPIC", "-U_FORTIFY_SOURCE")  # a fortified longjmp refuses other stacks
# The suite builds thousands of kernels and runs each briefly, so these passes of -O1 do not pay.
_SKIPPED_PASSES = (
    *("cprop-registers", "dse", "forward-propagate", "guess-branch-probability", "if-conversion"),
    *("if-conversion2", "move-loop-invariants", "thread-jumps", "tree-bit-ccp"),
    *("tree-dominator-opts", "tree-loop-optimize", "tree-pta", "shrink-wrap", "compare-elim"),
    *("split-wide-types", "combine-stack-adjustments"),
)
_SKIPPED_RTL_PASSES = ("combine", "cse1", "postreload")  # these have no -fno- switch
_KERNEL = (
    *("-O1", "-fno-strict-aliasing", "-fno-gnu-unique", "-include", _NATIVE / "device.h"),
    *(f"-fno-{name}" for name in ("exceptions", "asynchronous-unwind-tables", *_SKIPPED_PASSES)),
    *(f"-fdisable-rtl-{name}" for name in _SKIPPED_RTL_PASSES),
    "-fira-region=one",
    *("-fsanitize=thread", "--param=tsan-distinguish-volatile=1"),
    "--param=tsan-instrument-func-entry-exit=0",
)

# Growing its heap in large steps saves each short run of the compiler some page faults.
_ALLOCATOR = {"GLIBC_TUNABLES": "glibc.malloc.top_pad=0x4000000:glibc.malloc.hugetlb=1"}

_DYNAMIC_SHARED = re.compile(r"extern __shared__ ([^;]+) (\w+)\[\];")
_STATIC_SHARED = re.compile(r"__shared__ ([^;\[]+ (\w+)(?:\[[^;]+)?);")
_KERNEL_NAME = re.compile(r'extern "C" __global__ void\s+(?:__launch_bounds__\(.*?\)\s+)?(\w+)\(')


class CompileException(Exception):
    pass


def _gxx(*arguments, source=""):
    if not shutil.which("g++"):
        raise CompileException("without a GPU the emulator is used, and it needs g++")
    done = subprocess.run(
        ["g++", *arguments],
        input=source,
        capture_output=True,
        text=True,
        env=_ALLOCATOR | os.environ,
    )
    if done.returncode:
        raise CompileException(done.stderr)


@functools.cache
def _emulator_text():
    return "".join(path.read_text() for path in (Path(__file__), *sorted(_NATIVE.iterdir())))


def _cached(source, build):
    library = _CACHE / f"{hashlib.sha256((_emulator_text() + source).encode()).hexdigest()}.so"
    if not library.exists():
        _CACHE.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=_CACHE) as folder:
            build(Path(folder, "new.so"))
            os.replace(Path(folder, "new.so"), library)  # other workers may be building it too
    return library


def build_emulator():
    flags = (
        "-O2",
        "-shared",
        "-fno-semantic-interposition",
        "-fno-plt",
        "-Wl,-soname,libcuda.so.1",
    )
    return _cached("", lambda out: _gxx(*_COMMON, *flags, *_NATIVE.glob("*.cpp"), "-o", out))


def build_kernels(source):
    source = _DYNAMIC_SHARED.sub(
        r"auto* \2 = static_cast<\1*>(emulator::dynamic_shared());", source
    )
    source = _STATIC_SHARED.sub(
        r"struct Shared_\2 { \1; }; auto& \2 = emulator::shared_variable<Shared_\2>().\2;", source
    )
    source += "\nnamespace cupyprims::detail {\n"
    source += "".join(f"EMULATOR_EXPORT({name})\n" for name in _KERNEL_NAME.findall(source)) + "}\n"

    def build(out):
        # Two steps, so that the sanitizer's own library stays out. The process has the C library,
        # and linking without that is three times as fast.
        compiled = out.with_suffix(".o")
        _gxx(*_COMMON, *_KERNEL, "-xc++", "-c", "-", "-o", compiled, source=source)
        _gxx("-shared", "-nostdlib", "-Wl,-Bsymbolic", compiled, "-lgcc", "-o", out)

    return _cached(source, build)
