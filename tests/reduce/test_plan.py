"""Plans for sizes and devices that the tests do not have."""

import functools
import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import cupyprims
from cupyprims._core import layout
from cupyprims._core.layout import Placement
from cupyprims._reduce import plan, tuning
from cupyprims._reduce.problem import ARGMAX, ARGMIN, MAX, MIN, Search
from tests.samples import DEVICES

OUTPUTS = st.sampled_from([(ARGMIN,), (MAX,), (MIN, ARGMIN, MAX, ARGMAX)])
DTYPES = st.sampled_from(["u1", "f2", "f4", "f8", "c8", "c16"]).map(np.dtype)
EXTENTS = st.integers(0, 33).flatmap(lambda bits: st.integers(2**bits, 2 ** (bits + 1)))


@st.composite
def shapes(draw, most_elements):
    shape = draw(st.lists(EXTENTS, min_size=1, max_size=3))
    while math.prod(shape) > most_elements:
        shape[shape.index(max(shape))] //= 2
    return tuple(shape)


def steps_for(dtype, shape, placement, search, device):
    targets = (Placement(),) * len(search.outputs)
    return plan.plan_search(dtype, shape, placement, search, targets, device, tuning.TUNING).steps


@pytest.mark.parametrize("device", DEVICES.values(), ids=DEVICES)
@settings(max_examples=400)
@given(dtype=DTYPES, shape=shapes(2**35), outputs=OUTPUTS, data=st.data())
def test_every_layout_keeps_to_the_limits(device, dtype, shape, outputs, data):
    order = data.draw(st.permutations(range(len(shape))))
    steps = [data.draw(st.sampled_from([1, 1, 1, -1, 2, 7])) for _ in shape]
    dense = layout.c_strides([shape[i] * abs(steps[i]) for i in order], dtype.itemsize)
    strides = tuple(dense[order.index(i)] * steps[i] for i in range(len(shape)))
    axis = tuple(data.draw(st.sets(st.sampled_from(order))))
    placement = Placement(strides, data.draw(st.sampled_from([0, 8])))

    buffer_size = cupyprims.minmax_buffer_size(shape, dtype, axis)
    assert buffer_size <= min(0.02 * math.prod(shape) * dtype.itemsize, 4 << 20) + 15
    for step in steps_for(dtype, shape, placement, Search(outputs, axis), device):
        assert step.scratch_bytes <= max(buffer_size - 15, 0)
        assert 0 < step.launch.blocks < 2**31
        assert step.launch.threads in range(32, 1025, 32)
        assert step.launch.kernel.shared_bytes <= device.shared_per_block


@functools.cache
def precompiled(dtype):
    return set(plan.kernels(dtype, DEVICES["sm_90"]))


@settings(max_examples=600)
@given(dtype=DTYPES, shape=shapes(2**30 - 1), outputs=OUTPUTS, data=st.data())
def test_precompile_covers_any_one_axis_of_a_contiguous_array(dtype, shape, outputs, data):
    search = Search(outputs, data.draw(st.none() | st.integers(0, len(shape) - 1)))
    for step in steps_for(dtype, shape, Placement(), search, DEVICES["sm_90"]):
        assert step.launch.kernel in precompiled(dtype)


@pytest.mark.parametrize("bits", [32, 64])
@settings(max_examples=300)
@given(data=st.data())
def test_division_by_multiplication(bits, data):
    counts = st.integers(1, 2 ** (bits - 1) - 1)
    divisor, multiplier, shift = layout.divisor_words(data.draw(counts), bits)
    multiple = data.draw(counts) // divisor * divisor
    assert multiplier < 2**bits
    for number in (multiple, max(multiple - 1, 0), 2 ** (bits - 1) - 1):
        assert ((number * multiplier >> bits) + number) % 2**bits >> shift == number // divisor
