"""Every family's plans are legal on a T4, an A100, an RTX 4090, an H100 and an RTX 5090."""

import math
import re

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cupyprims import Border, _setup
from cupyprims._border import plan as border_plan
from cupyprims._border import tuning as border_tuning
from cupyprims._core import layout
from cupyprims._core.dtypes import FORMATS
from cupyprims._core.layout import Placement
from cupyprims._core.specs import Launch
from cupyprims._elementwise import integers
from cupyprims._elementwise import plan as elementwise_plan
from cupyprims._elementwise.function import Argument
from cupyprims._elementwise.problem import problem_of
from cupyprims._reduce.problem import ARGMAX, ARGMIN, MAX, MIN, Search
from cupyprims._select import plan as select_plan
from cupyprims._select.problem import Goal, Pick
from cupyprims._sort import plan as sort_plan
from cupyprims._sort import tuning as sort_tuning
from cupyprims._sort.problem import rows_of
from cupyprims._unique import plan as unique_plan
from tests.core.test_nvrtc import compile_log
from tests.reduce.test_plan import DTYPES, OUTPUTS, shapes, steps_for
from tests.samples import DEVICES
from tests.sort.test_plan import requests

EVERYTHING = (MIN, ARGMIN, MAX, ARGMAX)

every_card = pytest.mark.parametrize("card", DEVICES)
thoroughly = settings(max_examples=300)


def assert_legal(launches, card):
    device = DEVICES[card]
    for kernel, blocks, threads, shared_bytes in launches:
        assert 0 < blocks < 2**31
        assert threads in range(32, 1025, 32)
        assert shared_bytes <= kernel.shared_bytes <= device.shared_per_block
        for resident in map(int, re.findall(r"kBlocksPerSm = (\d+);", kernel.parameters)):
            assert 0 < resident <= min(device.blocks_per_sm, device.threads_per_sm // threads)


def launches_in(plan):
    return [step.launch for stage in plan.stages for step in stage.steps]


@st.composite
def views(draw, most_elements=2**35):
    """A dtype, a shape and strides: transposed, stepped, broadcast or overlapping."""
    dtype, shape = draw(DTYPES), draw(shapes(most_elements))
    order = draw(st.permutations(range(len(shape))))
    dense = layout.c_strides([shape[i] for i in order], dtype.itemsize)
    strides = [
        draw(st.sampled_from([step] * 6 + [-step, 2 * step, 0, dtype.itemsize, 16]))
        for step in (dense[order.index(i)] for i in range(len(shape)))
    ]
    return dtype, shape, tuple(strides)


@every_card
@thoroughly
@given(view=views(2**37), outputs=OUTPUTS, data=st.data())
def test_extremes(card, view, outputs, data):
    dtype, shape, strides = view
    axis = tuple(data.draw(st.sets(st.integers(0, len(shape) - 1), min_size=1)))
    steps = steps_for(dtype, shape, Placement(strides), Search(outputs, axis), DEVICES[card])
    assert_legal((step.launch for step in steps), card)


@every_card
@pytest.mark.parametrize("shape", [(2**22, 16384), (2**31, 4096)])
def test_long_columns_of_bytes(card, shape):
    search = Search(EVERYTHING, 0)
    steps = steps_for(np.dtype("u1"), shape, Placement((16, 1)), search, DEVICES[card])
    assert_legal((step.launch for step in steps), card)


@every_card
@thoroughly
@given(view=views(), data=st.data())
def test_sorts(card, view, data):
    dtype, shape, strides = view
    request = data.draw(st.sampled_from(list(requests(dtype))))
    by_array = (strides, None, strides if request.in_place else None, None)
    rows = rows_of(shape, data.draw(st.integers(0, len(shape) - 1)), by_array, request.sizes)
    plan = sort_plan.plan_sort(request, rows, DEVICES[card], sort_tuning.TUNING)
    assert_legal(launches_in(plan), card)


@every_card
@thoroughly
@given(view=views(), goal=st.sampled_from(Goal), data=st.data())
def test_selections(card, view, goal, data):
    dtype, shape, strides = view
    axis = len(shape) - 1 if goal.is_statistic else data.draw(st.integers(0, len(shape) - 1))
    rank = data.draw(st.integers(0, 300) | st.integers(0, shape[axis])) % shape[axis]
    request = select_plan.request_for(goal, dtype, rank)
    if goal is Goal.QUANTILES:
        request = request._replace(picks=(Pick(rank),) * data.draw(st.integers(1, 12)))
    job = select_plan.job_of(request, shape, strides, axis, DEVICES[card])
    if selection := select_plan.plan_selection(job):
        assert_legal(launches_in(selection.plan), card)
    elif goal.is_statistic:
        assert_legal(launches_in(select_plan.plan_picks(job)), card)


@thoroughly
@given(view=views(2**32), border=st.sampled_from(Border), width=st.integers(0, 9))
def test_the_families_whose_plans_are_the_same_on_every_card(view, border, width):
    dtype, shape, strides = view
    size, window = math.prod(shape), border_plan.padded(dtype, shape, (width,) * len(shape), border)
    operand = Argument(np.dtype(f"u{min(dtype.itemsize, 8)}"), (size,), strides[-1:])
    counts = problem_of(integers.function("bitwise_count"), [operand], None)
    tiles = -(-size // unique_plan.TILE)
    launches = [
        border_plan.plan_window(
            window._replace(array=Placement(strides)), border_tuning.TUNING
        ).launch,
        elementwise_plan.plan_chunks(counts).launch,
        Launch(unique_plan.mark_runs(FORMATS[dtype]), tiles, unique_plan.THREADS),
    ]
    for card in DEVICES:
        assert_legal(launches, card)


@every_card
def test_static_shared_memory_fits_beside_the_most_dynamic(card):
    """Only the compiler knows the static part. It gets each file's kernel that asks for most."""
    device, largest = DEVICES[card], {}
    for dtype in map(np.dtype, ("u1", "i2", "f4", "f8", "c16")):
        for kernel in (k for family in _setup._FAMILIES for k in family(dtype, device)):
            if kernel.shared_bytes > largest.get(kernel.path, (0, None))[0]:
                largest[kernel.path] = kernel.shared_bytes, kernel
    assert len(largest) >= 10
    for dynamic, kernel in largest.values():
        static = re.findall(r"(\d+) bytes smem", compile_log(kernel, 13, card))
        assert dynamic + sum(map(int, static)) <= device.shared_per_block, kernel
