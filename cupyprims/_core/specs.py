"""Kernels and devices as plain values, and the source that a kernel is compiled from."""

import functools
import re
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from cupyprims._core.tracing import fixed

# One tuple for every kernel: CuPy spends 20 to 40 ms on each distinct one.
COMPILE_OPTIONS = ("--std=c++17", "--device-int128")

LANES = 32
WORD_BYTES = 4
PACK_BYTES = 16  # the widest load or store
SECTOR_BYTES = 32  # the least that memory delivers
RESERVED_SHARED_BYTES = 1024  # what the driver keeps for each block

_PACKAGE = Path(__file__).parents[1]
# A wheel carries the sources inside the package, a checkout beside it.
SOURCE_ROOT = _PACKAGE / "_cuda" if (_PACKAGE / "_cuda").is_dir() else _PACKAGE.parent / "cuda"

_INCLUDE = re.compile(r'#include "(.+)"')


class DeviceFacts(NamedTuple):
    multiprocessors: int
    threads_per_sm: int
    shared_per_sm: int
    shared_per_block: int
    blocks_per_sm: int

    def resident_threads(self, registers_per_thread: int) -> int:
        return min((1 << 16) // registers_per_thread, self.threads_per_sm)


class KernelSpec(NamedTuple):
    """A ``.cu`` file at one specialisation. Its entry point is named after the file."""

    path: str
    parameters: str
    shared_bytes: int = 0
    checks: str = ""  # assertions about its arguments, which `Launch` adds

    @property
    def entry_point(self) -> str:
        return PurePosixPath(self.path).stem


def kernel(path: str, shared_bytes: int = 0, /, **named: int | str) -> KernelSpec:
    return KernelSpec(path, parameters(**named), fixed(shared_bytes))


def parameters(**named: int | str) -> str:
    """Declares constants such as kItems, Types and MACROS. A string is C++ of our own."""
    lines = []
    for name, value in zip(named, map(fixed, named.values()), strict=True):
        literal = str(value).lower() if isinstance(value, bool) else value
        if name.isupper() and len(name) > 1:  # X is a type
            lines.append(f"#define {name} {literal}\n")
        else:
            lines.append(f"{'constexpr auto' if name[0] == 'k' else 'using'} {name} = {literal};\n")
    return "".join(lines)


@functools.cache
def read_source(path: str) -> str:
    return (SOURCE_ROOT / path).read_text(encoding="utf-8")


def inline_headers(path: str, declared: str = "") -> str:
    """Returns a source that needs no other. ``#include "parameters"`` stands for ``declared``.

    Headers are inlined because CuPy's disk cache ignores included files, and would serve the old
    binary after one changed. They get guards, so that such sources can be joined.
    """
    included: set[str] = set()

    def inline(path: str) -> list[str]:
        if path in included:
            return []
        included.add(path)
        if path == "parameters":
            return ["namespace cupyprims::detail {", declared, "}"]
        guard = "CUPYPRIMS_" + re.sub(r"\W", "_", path).upper()
        lines = [f"#ifndef {guard}", f"#define {guard}", f'#line 1 "{path}"']
        for number, line in enumerate(read_source(path).splitlines(), start=1):
            if header := _INCLUDE.match(line):
                lines += [*inline(header[1]), f'#line {number + 1} "{path}"']
            else:
                lines.append("" if line == "#pragma once" else line)
        return [*lines, "#endif"]

    return "\n".join(inline(path)) + "\n"


def assemble(kernel: KernelSpec) -> str:
    return (
        inline_headers(kernel.path, kernel.parameters)
        + inline_headers("common/arguments.cuh")
        + f"namespace cupyprims::detail {{\n{kernel.checks}}}\n"
        # CuPy has one function for one source, and a function has one limit on its shared memory.
        + f"// {kernel.shared_bytes} bytes of dynamic shared memory\n"
    )


def ceil_div(numerator: int, denominator: int) -> int:
    return (numerator + (denominator - 1)) // denominator


def registers_for(size: int) -> int:
    return ceil_div(size, WORD_BYTES)


def bits_to_cover(count: int) -> int:
    """The exponent of the least power of two that is not below ``count``."""
    return (count - 1).bit_length()


def bits_within(count: int) -> int:
    """The exponent of the greatest power of two that is not above ``count``, or 0."""
    return (count | 1).bit_length() - 1
