"""Launches a selection whose arguments are checked and whose results are allocated."""

import functools
from typing import Any, NamedTuple

from cupyprims._core import runtime
from cupyprims._core.arrays import Array
from cupyprims._core.layout import Shape
from cupyprims._select import plan
from cupyprims._select.problem import Request


class Prepared(NamedTuple):
    plan: runtime.BoundPlan
    leaves_unordered: bool = False

    def run(self, keys: Array, values: Array | None, indices: Array | None = None) -> None:
        runtime.run_plan(
            self.plan, [0 if a is None else a.data.ptr for a in (keys, values, indices)]
        )


@functools.lru_cache(maxsize=1024)
def prepare(
    device: int, shape: Shape, strides: Shape | None, axis: int, *request: Any
) -> Prepared | None:
    """None if the sort is to do it."""
    job = plan.job_of(Request(*request), shape, strides, axis, runtime.device_facts(device))
    if selection := plan.plan_selection(job):
        return Prepared(runtime.bind_plan(device, selection.plan), selection.leaves_unordered)
    return None


@functools.lru_cache(maxsize=256)
def prepare_picks(device: int, shape: Shape, *request: Any) -> Prepared:
    """For statistics of contiguous rows that are sorted."""
    job = plan.job_of(Request(*request), shape, None, len(shape) - 1, runtime.device_facts(device))
    return Prepared(runtime.bind_plan(device, plan.plan_picks(job)))
