"""Plans for sizes and devices that the tests do not have."""

import functools
import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import cupyprims
from cupyprims._core import layout
from cupyprims._reduce import plan
from cupyprims._reduce.problem import ARGMAX, ARGMIN, MAX, MIN, PTP, Request
from tests.samples import DEVICES

OUTPUTS = st.sampled_from([(ARGMIN,), (MAX,), (PTP,), (MAX, ARGMAX), (MIN, ARGMIN, MAX, ARGMAX)])
DTYPES = st.sampled_from(["u1", "f2", "f4", "f8", "c8", "c16"]).map(np.dtype)
EXTENTS = st.integers(0, 33).flatmap(lambda bits: st.integers(2**bits, 2 ** (bits + 1)))


@st.composite
def shapes(draw, most_elements):
    shape = draw(st.lists(EXTENTS, min_size=1, max_size=3))
    while math.prod(shape) > most_elements:
        shape[shape.index(max(shape))] //= 2
    return tuple(shape)


@pytest.mark.parametrize("device", DEVICES.values(), ids=DEVICES)
@settings(max_examples=400)
@given(dtype=DTYPES, shape=shapes(2**35), outputs=OUTPUTS, data=st.data())
def test_every_layout_keeps_to_the_limits(device, dtype, shape, outputs, data):
    order = data.draw(st.permutations(range(len(shape))))
    steps = [data.draw(st.sampled_from([1, 1, 1, -1, 2, 7])) for _ in shape]
    dense = layout.c_strides([shape[i] * abs(steps[i]) for i in order], dtype.itemsize)
    strides = tuple(dense[order.index(i)] * steps[i] for i in range(len(shape)))
    axis = tuple(data.draw(st.sets(st.sampled_from(order))))
    misalignment = data.draw(st.sampled_from([0, 8]))

    buffer_size = cupyprims.minmax_buffer_size(shape, dtype, axis)
    assert buffer_size <= min(0.02 * math.prod(shape) * dtype.itemsize, 4 << 20) + 15
    made = plan.plan_search(device, Request(dtype, outputs, axis), shape, strides, misalignment)
    assert made.scratch.bytes <= max(buffer_size - 15, 0)
    assert made.launches
    for launch in made.launches:
        assert 0 < launch.blocks < 2**31
        assert launch.threads in range(32, 1025, 32)
        assert launch.kernel.shared_bytes <= device.shared_per_block


@functools.cache
def precompiled(dtype):
    return {k for made in plan.common_plans(DEVICES["sm_90"], dtype) for k in made.kernels}


@settings(max_examples=600)
@given(dtype=DTYPES, shape=shapes(2**30 - 1), outputs=OUTPUTS, data=st.data())
def test_precompile_covers_any_one_axis_of_a_contiguous_array(dtype, shape, outputs, data):
    request = Request(dtype, outputs, data.draw(st.none() | st.integers(0, len(shape) - 1)))
    assert (
        set()
        < set(plan.plan_search(DEVICES["sm_90"], request, shape).kernels)
        <= precompiled(dtype)
    )


@pytest.mark.parametrize("bits", [32, 64])
@settings(max_examples=300)
@given(data=st.data())
def test_division_by_multiplication(bits, data):
    counts = st.integers(1, 2 ** (bits - 1) - 1)
    divisor, multiplier, shift = layout.divisor(data.draw(counts), bits).values()
    multiple = data.draw(counts) // divisor * divisor
    assert -(2**63) <= multiplier < min(2**bits, 2**63)
    multiplier %= 2**bits
    for number in (multiple, max(multiple - 1, 0), 2 ** (bits - 1) - 1):
        assert ((number * multiplier >> bits) + number) % 2**bits >> shift == number // divisor
