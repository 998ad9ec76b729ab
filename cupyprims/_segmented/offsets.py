"""Takes in an array and its offsets, and launches plans on them with the offsets checked."""

import itertools
from collections.abc import Callable, Iterable
from typing import Any

import cupy
import numpy

from cupyprims._core import arrays, casts, dtypes, graphs, uploads
from cupyprims._core.arrays import ArrayLike
from cupyprims._core.dtypes import FORMATS, INT32
from cupyprims._core.launcher import Launcher, load_together, prepare
from cupyprims._core.plans import Plan
from cupyprims._core.verdicts import blank_verdict


class Ragged:
    """A contiguous array and its offsets. Only the offsets' values are still to be checked."""

    __slots__ = ("array", "device", "dtype", "format", "needs_check", "offsets", "total")

    def __init__(self, a: ArrayLike, name: str, offsets: Any, validate: bool) -> None:
        a, self.device = arrays.take_in(a, name)
        self.dtype, self.format = a.dtype, dtypes.real_format_of(a.dtype, name)
        if a.ndim != 1:
            raise ValueError(f"{name} must have one dimension, not the shape {a.shape}")
        self.needs_check = bool(validate)  # until a launch has checked the offsets
        if validate:
            graphs.check_may_wait("for the check of the offsets; pass validate=False")
        offsets = uploads.integers_on_device(offsets, "offsets")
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
    ) -> tuple[Any, Launcher]:
        request = FORMATS[self.offsets.dtype], *request
        return prepare(planner, self.device, request, self.array.size, self.total, *numbers)

    def launch(
        self,
        launcher: Launcher,
        own: tuple[Any, ...],
        fill: bytes,
        survey: int = 0,
        *more: int,
        **options: Any,
    ) -> bytes | None:
        """``own`` are the plan's first four values; see `cupyprims._rows.segments` for the rest.

        If the offsets still need their check, this waits for the plan's first kernel, which does
        that, and returns whether each list has segments. The others keep the device busy meanwhile.
        """
        offsets = self.offsets.data.ptr
        if not self.needs_check:
            launcher(*own, offsets, 0, fill, survey, *more, **options)
            return None
        verdict = blank_verdict(self.device)
        launcher(
            *own, offsets, verdict.address, fill, survey, *more, **options, pause=verdict.record
        )
        if (found := verdict.wait())[0]:
            self._raise_for_first_bad()
        self.needs_check = False
        return found[1:]

    def launch_by_length(
        self,
        planner: Callable[..., Plan],
        request: tuple[Any, ...],
        numbers: tuple[int, ...],
        own: tuple[Any, ...],
        fill: bytes = b"",
        next_plans: tuple[Launcher, ...] = (),
    ) -> None:
        """Launches a planner's `first_plan`, and then that of each list that may have segments."""
        (survey_bytes, beyond), first = self.prepare(planner, (request, None), *numbers)

        def launchers_for(has_list: Iterable[Any]) -> list[Launcher]:
            wanted = itertools.compress(range(len(beyond)), has_list)
            return [self.prepare(planner, (request, number), *numbers)[1] for number in wanted]

        others = [] if self.needs_check else launchers_for(self.array.size > x for x in beyond)
        load_together(first, *others, *next_plans)
        survey = cupy.cuda.alloc(survey_bytes)
        if has_list := self.launch(first, own, fill, survey.ptr, scratch=survey):
            load_together(*(others := launchers_for(has_list)))
        for launcher in others:
            self.launch(launcher, own, fill, survey.ptr)

    def check_on_host(self) -> None:
        """Validates in a call that has nothing to launch."""
        if self.needs_check:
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
