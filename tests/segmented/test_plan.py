import numpy as np
import pytest

from cupyprims._core.dtypes import FORMATS, INT64
from cupyprims._reduce.segments import plan_extremes
from cupyprims._select.plan import request_for
from cupyprims._select.problem import Goal
from cupyprims._select.segments import plan_selection
from cupyprims._sort.plan import plain_sort
from cupyprims._sort.segments import plan_sort
from tests.samples import DEVICES, over


def by_length(planner, device, request, *numbers):
    first = planner(device, FORMATS[INT64], request, None, *numbers)
    lists = [i for i, beyond in enumerate(first.notes[1]) if numbers[0] > beyond]
    return [first, *(planner(device, FORMATS[INT64], request, i, *numbers) for i in lists)]


def calls(device, dtype, size, total):
    """The plans of each call, with all the lists that it may have."""
    key = FORMATS[dtype]
    yield [plan_extremes(device, FORMATS[INT64], key, 8, True, True, False, True, size, total)]
    for options in (dict(), dict(stable=True, index_size=8), dict(stable=True, value_size=8)):
        yield by_length(plan_sort, device, plain_sort(key, **options), size, total)
    for goal in (Goal.TOP, Goal.MEDIAN):
        yield by_length(plan_selection, device, request_for(goal, dtype), size, total, 1)


def plans(device, dtype, size, total):
    return [plan for call in calls(device, dtype, size, total) for plan in call]


@pytest.mark.parametrize("device", DEVICES.values(), ids=DEVICES)
@over(("f4", "u1", "f2", "i8"))
def test_plans_keep_within_the_card(device, dtype):
    for size, total in (
        (0, 0),
        (0, 9),
        (9, 0),
        (60_000, 1),
        (2**26, 2**26),
        (2**34, 3),
        (2**34, 2**33),
    ):
        for launch in (x for plan in plans(device, dtype, size, total) for x in plan.launches):
            assert 0 < launch.blocks < 2**31
            assert 0 < launch.threads <= 1024
            assert launch.kernel.shared_bytes <= device.shared_per_block


@pytest.mark.parametrize("total", [1, 2**12, 2**26])
def test_scratch_memory_follows_the_elements(total):
    extremes, sort, _, _, top, median = (
        sum(plan.scratch.bytes for plan in call) / 2**28
        for call in calls(DEVICES["sm_90"], np.dtype("f4"), 2**26, total)
    )
    assert extremes < 0.02
    assert sort < 1.25
    assert max(top, median) < 1
