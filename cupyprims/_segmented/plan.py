"""The plans for segments that `precompile` and the import know of."""

from collections.abc import Iterator

from cupyprims._core.dtypes import FORMATS, INT64, DType
from cupyprims._core.plans import Plan
from cupyprims._core.specs import DeviceFacts
from cupyprims._reduce.segments import plan_extremes
from cupyprims._select.plan import request_for
from cupyprims._select.problem import Goal
from cupyprims._select.segments import plan_selection, plan_top_of_sorted
from cupyprims._sort.plan import plain_sort
from cupyprims._sort.segments import plan_sort


def common_plans(device: DeviceFacts, dtype: DType) -> Iterator[Plan]:
    """A small sample for float32, which reaches the kernels that only segments use."""
    if dtype == "f4":
        key, offset, numbers = FORMATS[dtype], FORMATS[INT64], (100, 10)
        yield plan_extremes(device, offset, key, 8, False, True, False, True, *numbers)
        yield plan_sort(device, offset, plain_sort(key), None, *numbers)
        yield plan_selection(device, offset, request_for(Goal.MEDIAN, dtype), None, *numbers, 1)
        yield plan_top_of_sorted(device, offset, key.size, 4, 8, *numbers, 1)
