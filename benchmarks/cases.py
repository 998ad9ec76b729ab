"""What a benchmark case is: an operation, an input and a target."""

import functools
import math
from collections.abc import Callable
from dataclasses import dataclass, field

import cupy
import numpy as np

from benchmarks import distributions

OURS = "ours"
ACCEL = "accel"  # CuPy's call, under cupyprims.accel
SCALED = "scaled"  # our time for a smaller case, times the ratio of the sizes
PEERS = ("CuPy", "PyTorch", "CUB")
BEST_PEER = "best peer"
NOISE = 1.02
PATCH_SECONDS = 1.5e-6  # what accel may add to a call
VIEWS = {
    "": lambda a: a,
    "[1:]": lambda a: a[1:],
    ".T": lambda a: a.T,
    "[1:-1,1:-1]": lambda a: a[1:-1, 1:-1],
    "[:,::2]": lambda a: a[:, ::2],
    "[...,:3]": lambda a: a[..., :3],
    "[...,::-1]": lambda a: a[..., ::-1],
}


@dataclass(frozen=True)
class Operation:
    """Functions of an array and an axis if the case has one. But `torch` takes a tensor, and `cub`
    takes no axis and returns a call to time: it serves whole arrays, and `cub_rows` the last axis.
    With `torch_batches`, the tensor and PyTorch's result have a leading axis of length 1.
    `operands` makes several arguments of the one array, before the timing. An operation that
    is `routed` also runs under accel, so its `cupy` must look CuPy's function up in each call.
    Where contenders may differ, `essence(array, *results)` must agree, within `tolerance`.
    """

    name: str
    ours: Callable | None
    cupy: Callable | None
    torch: Callable | None = None
    cub: Callable | None = None
    cub_rows: Callable | None = None
    torch_batches: bool = False
    operands: Callable = lambda array: (array,)
    routed: bool = False
    essence: Callable | None = None
    tolerance: float = 0


@dataclass(frozen=True)
class Faster:
    """At least `factor` times as fast as a peer, or as the best of them."""

    peer: str
    factor: float = 1

    def __str__(self):
        return f"≥ {self.factor} x {self.peer}"

    def is_met(self, times, floor):
        peers = [t for name, t in times.items() if name in PEERS and self.peer in (name, BEST_PEER)]
        return min(peers) / times[OURS] >= self.factor if peers else None


@dataclass(frozen=True)
class NearFloor:
    """Within `factor` of the floor, and no slower than any peer, give or take noise."""

    factor: float

    def __str__(self):
        return f"≤ {self.factor} x floor"

    def is_met(self, times, floor):
        peers = (NOISE * t for name, t in times.items() if name in PEERS)
        return times[OURS] <= min([self.factor * floor, *peers])


@dataclass(frozen=True)
class Scales:
    """Within `factor` of our time for each element of a smaller case."""

    smaller: "Case"
    factor: float

    def __str__(self):
        return f"≤ {self.factor} x the time per key at {_spelled(self.smaller.shape)}"

    def is_met(self, times, floor):
        return times[OURS] <= self.factor * times[SCALED] if SCALED in times else None


@dataclass(frozen=True)
class NoSlowerThan(Scales):
    """Than another operation of ours, on the same input, give or take noise."""

    factor: float = NOISE

    def __str__(self):
        factor = "" if self.factor == NOISE else f"{self.factor} x "
        return f"≤ {factor}our {self.smaller.operation.name}"


@dataclass(frozen=True)
class Within:
    """At most so many microseconds behind a peer."""

    peer: str
    microseconds: float

    def __str__(self):
        return f"≤ {self.peer} + {self.microseconds} µs"

    def is_met(self, times, floor):
        return times[OURS] <= times[self.peer] + self.microseconds / 1e6


@dataclass(frozen=True)
class CheapPatch:
    """Under accel, CuPy's call takes hardly longer than ours."""

    def __str__(self):
        return f"≤ ours + {PATCH_SECONDS * 1e6} µs"

    def is_met(self, times, floor):
        return times[ACCEL] <= times[OURS] + PATCH_SECONDS if ACCEL in times else None


@dataclass(frozen=True)
class SpedUp:
    """At least `factor` times as fast under accel as without it."""

    factor: float

    def __str__(self):
        return f"≥ {self.factor} x CuPy"

    def is_met(self, times, floor):
        return times["CuPy"] / times[ACCEL] >= self.factor


def is_slowed_by_accel(times):
    """No case may be, whatever its own target."""
    return times[ACCEL] > NOISE * times["CuPy"] + PATCH_SECONDS


@dataclass(frozen=True)
class Case:
    """The cases of one `sweep` are timed more briefly, and reported by their worst."""

    operation: Operation
    dtype: str
    shape: int | tuple[int, ...]
    target: Faster | NearFloor | Scales | Within | CheapPatch | SpedUp | None = None
    values: str = field(default="", kw_only=True)
    axis: int | None = field(default=None, kw_only=True)
    view: str = field(default="", kw_only=True)
    sweep: str = field(default="", kw_only=True)

    def __str__(self):
        shape = "x".join(map(_spelled, np.atleast_1d(self.shape).tolist())) + self.view
        axis = "" if self.axis is None else f"axis={self.axis}"
        return " ".join(filter(None, (self.operation.name, axis, self.dtype, shape, self.values)))

    @property
    def cub(self):
        return (
            None
            if self.view
            else {None: self.operation.cub, -1: self.operation.cub_rows}.get(self.axis)
        )

    def input(self):
        size = math.prod(np.atleast_1d(self.shape).tolist())
        array = _generate(np.dtype(self.dtype), size, self.values).reshape(self.shape)
        return VIEWS[self.view](array)


def _spelled(extent):
    return (
        f"2^{extent.bit_length() - 1}" if extent > 8192 and extent.bit_count() == 1 else str(extent)
    )


@functools.lru_cache(maxsize=1)
def _generate(dtype, size, values):
    return distributions.draw(cupy, dtype, size, values)
