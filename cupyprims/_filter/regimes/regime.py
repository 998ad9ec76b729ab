"""What every regime returns, and how it spells its kernel's parameters."""

from collections.abc import Iterable
from typing import NamedTuple

from cupyprims._filter.problem import Problem
from cupyprims._filter.tiling import Tiling


class Regime(NamedTuple):
    kernel: str
    problem: Problem  # with its axes in the kernel's order
    tiling: Tiling
    threads: int
    registers: int  # that a thread should get
    shared_bytes: int  # at least the size of the kernel's `Shared`, which asserts that
    parameters: dict[str, int | str]


def ints(values: Iterable[int]) -> str:
    return f"Ints<{', '.join(map(str, values))}>()"


def table(word: str, values: Iterable[int]) -> str:
    listed = list(map(hex, values))
    return f"Table<{word}, {len(listed)}>{{{{{','.join(listed)}}}}}"
