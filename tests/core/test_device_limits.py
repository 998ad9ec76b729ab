"""Every family's plans are legal on a T4, an A100, an RTX 4090, an H100 and an RTX 5090."""

import itertools
import math
import re

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cupyprims import Border, _setup
from cupyprims._border.plan import plan_pad
from cupyprims._core import layout, specs
from cupyprims._core.dtypes import FORMATS
from cupyprims._elementwise import integers
from cupyprims._elementwise.plan import plan_call
from cupyprims._reduce.plan import plan_search
from cupyprims._reduce.problem import ARGMAX, ARGMIN, MAX, MIN, Request
from cupyprims._rows.rank_rule import RankRule
from cupyprims._search import problem as search
from cupyprims._search.plan import plan_lookup
from cupyprims._select.plan import plan_selection, plan_statistic, request_for
from cupyprims._select.problem import Goal
from cupyprims._sort.plan import plan_ranks, plan_sort
from cupyprims._unique.plan import plan_marking, plan_placing, plan_unpacking, tiles_in
from tests.core.test_nvrtc import compile_log
from tests.reduce.test_plan import DTYPES, OUTPUTS, shapes
from tests.samples import DEVICES
from tests.sort.test_plan import requests

EVERYTHING = (MIN, ARGMIN, MAX, ARGMAX)

every_card = pytest.mark.parametrize("card", DEVICES)
thoroughly = settings(max_examples=300)


def assert_legal(plan, card):
    device = DEVICES[card]
    assert plan.launches
    for kernel, blocks, threads, _, shared_bytes in plan.launches:
        assert 0 < blocks < 2**31
        assert threads in range(32, 1025, 32)
        assert (shared_bytes or 0) <= kernel.shared_bytes <= device.shared_per_block
        bounds = re.findall(r"kBlocksPerSm = (\d+);", kernel.parameters)
        assert len(bounds) == ("kBlocksPerSm" in specs.read_source(kernel.path))
        for resident in map(int, bounds):
            assert 0 < resident <= min(device.blocks_per_sm, device.threads_per_sm // threads)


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
    assert_legal(plan_search(DEVICES[card], Request(dtype, outputs, axis), shape, strides), card)


@every_card
@pytest.mark.parametrize("shape", [(2**22, 16384), (2**31, 4096)])
def test_long_columns_of_bytes(card, shape):
    request = Request(np.dtype("u1"), EVERYTHING, 0)
    assert_legal(plan_search(DEVICES[card], request, shape, (16, 1)), card)


@every_card
@thoroughly
@given(view=views(), data=st.data())
def test_sorts(card, view, data):
    dtype, shape, strides = view
    request = data.draw(st.sampled_from(list(requests(dtype))))
    by_array = (strides, None, strides if request.in_place else None, None)
    axis = data.draw(st.integers(0, len(shape) - 1))
    assert_legal(plan_sort(DEVICES[card], request, axis, shape, by_array), card)


@every_card
@thoroughly
@given(view=views(), goal=st.sampled_from(Goal), data=st.data())
def test_selections(card, view, goal, data):
    dtype, shape, strides = view
    axis = len(shape) - 1 if goal.is_statistic else data.draw(st.integers(0, len(shape) - 1))
    rank = data.draw(st.integers(0, 300) | st.integers(0, shape[axis])) % shape[axis]
    device, request = DEVICES[card], request_for(goal, dtype)
    if goal.is_statistic:
        picks = data.draw(st.integers(1, 12)) if goal is Goal.QUANTILES else 1
        plan = plan_statistic(device, request, axis, False, True, shape, strides, picks)
    else:
        plan = plan_selection(device, request, axis, shape, strides, rank + 1)
    if plan.notes is not None:
        assert_legal(plan, card)


@every_card
@thoroughly
@given(view=views(2**32), queries=st.integers(1, 2**32))
def test_searches_and_ranks(card, view, queries):
    (dtype, shape, strides), device = view, DEVICES[card]
    key, rows, dtypes = FORMATS[dtype], math.prod(shape[:-1]), search.dtypes_of(dtype, dtype, False)
    plans = [
        plan_lookup(device, search.Request(dtypes), -(-queries // rows), shape, strides),
        plan_marking(device, key, 0, 1, tiles_in(math.prod(shape))),
        plan_unpacking(device, 4, RankRule(), 0, shape),
        plan_placing(device, 8, RankRule(), 1, math.prod(shape)),
    ]
    if (on_chip := plan_ranks(device, key, RankRule(), 0, shape, strides)).notes:
        plans.append(on_chip)
    for plan in plans:
        assert_legal(plan, card)


@thoroughly
@given(view=views(2**32), border=st.sampled_from(Border), width=st.integers(0, 9))
def test_the_families_whose_plans_are_the_same_on_every_card(view, border, width):
    dtype, shape, strides = view
    size, device = math.prod(shape), DEVICES["sm_90"]
    operand = np.dtype(f"u{min(dtype.itemsize, 8)}"), (size,), strides[-1:]
    plans = [
        plan_pad(device, dtype, border, None, shape, strides, 0, width),
        plan_call(device, integers.function("bitwise_count"), None, operand),
    ]
    for plan, card in itertools.product(plans, DEVICES):
        assert_legal(plan, card)


@every_card
@pytest.mark.slow
def test_static_shared_memory_fits_beside_the_most_dynamic(card):
    """Only the compiler knows the static part. It gets each file's kernel that asks for most."""
    device, largest = DEVICES[card], {}
    for dtype in map(np.dtype, ("u1", "i2", "f4", "f8", "c16")):
        for kernel in _setup.common_kernels(device, [dtype]):
            if kernel.shared_bytes > largest.get(kernel.path, (0, None))[0]:
                largest[kernel.path] = kernel.shared_bytes, kernel
    assert len(largest) >= 10
    for dynamic, kernel in largest.values():
        static = re.findall(r"(\d+) bytes smem", compile_log(kernel, 13, card))
        assert dynamic + sum(map(int, static)) <= device.shared_per_block, kernel
