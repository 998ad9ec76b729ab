"""Takes in an array and its offsets, and launches plans on them with the offsets checked."""

import ctypes
import threading
from collections.abc import Callable
from typing import Any

import cupy
import numpy

from cupyprims._core import arrays, casts, dtypes, graphs, integers
from cupyprims._core.arrays import Array, ArrayLike
from cupyprims._core.dtypes import FORMATS, INT32
from cupyprims._core.launcher import Launcher, prepare
from cupyprims._core.plans import Plan

NO_FILL = bytes(8)


class _Verdict:
    """A word in pinned memory that the check sets if the offsets are bad, and an event after it."""

    def __init__(self) -> None:
        self._memory = cupy.cuda.alloc_pinned_memory(4)
        self.address = self._memory.ptr
        self.word = ctypes.c_uint32.from_address(self.address)
        self.event = cupy.cuda.Event(disable_timing=True)


class _Verdicts(threading.local):
    def __init__(self) -> None:
        self.by_device: dict[int, _Verdict] = {}


_verdicts = _Verdicts()


class Ragged:
    """A contiguous array and its offsets. Only the offsets' values are still to be checked."""

    __slots__ = ("array", "device", "dtype", "format", "offsets", "total", "validates")

    def __init__(self, a: ArrayLike, name: str, offsets: Any, validate: bool) -> None:
        a, self.device = arrays.take_in(a, name)
        self.dtype, self.format = a.dtype, dtypes.real_format_of(a.dtype, name)
        if a.ndim != 1:
            raise ValueError(f"{name} must have one dimension, not the shape {a.shape}")
        self.validates = bool(validate)
        if validate and graphs.is_capturing(cupy.cuda.get_current_stream()):
            raise RuntimeError(
                "a graph cannot wait for the check of the offsets; pass validate=False"
            )
        offsets = integers.on_device(offsets, "offsets")
        if offsets.ndim != 1 or not offsets.size:
            raise ValueError(
                "offsets must have one dimension, and one element more than there are segments; "
                f"its shape is {offsets.shape}"
            )
        if offsets.itemsize < 4:
            offsets = casts.cast(offsets, INT32)
        self.array, self.offsets = arrays.contiguous(a), arrays.contiguous(offsets)
        self.total = offsets.size - 1

    def prepare(
        self, planner: Callable[..., Plan], request: tuple[Any, ...], *numbers: int
    ) -> Launcher:
        request = FORMATS[self.offsets.dtype], *request
        return prepare(planner, self.device, request, self.array.size, self.total, *numbers)[1]

    def launch(
        self, launcher: Launcher, own: tuple[Any, ...], fill: bytes = NO_FILL, *more: int
    ) -> None:
        """``own`` are the plan's four values, and the first plan of a call validates.

        The host waits only for the first kernel, which is the check. The others are queued by then,
        so the device is never idle, and they do nothing if the offsets are bad.
        """
        offsets = self.offsets.data.ptr
        if not self.validates:
            launcher(*own, offsets, 0, fill, *more)
            return
        if (verdict := _verdicts.by_device.get(self.device)) is None:
            verdict = _verdicts.by_device[self.device] = _Verdict()
        verdict.word.value, self.validates = 0, False
        launcher(*own, offsets, verdict.address, fill, *more, pause=verdict.event.record)
        verdict.event.synchronize()
        if verdict.word.value:
            self._raise_for_first_bad()

    def check(self) -> None:
        """Validates in a call that has nothing to launch."""
        if self.validates:
            self._raise_for_first_bad()

    def _raise_for_first_bad(self) -> None:
        offsets, size = self.offsets.get(), self.array.size
        is_outside = (offsets < 0) | (offsets > size)
        is_bad = is_outside | numpy.append(False, offsets[1:] < offsets[:-1])
        if not is_bad[i := int(is_bad.argmax())]:
            return
        if is_outside[i]:
            raise ValueError(
                f"offsets[{i}] is {offsets[i]}, but must lie from 0 to the length, {size}"
            )
        raise ValueError(
            f"offsets must not fall, but offsets[{i}] is {offsets[i]} after {offsets[i - 1]}"
        )


def address_of(array: Array | None) -> int:
    return 0 if array is None else array.data.ptr
