"""Plans fit every card, keep to one copy of scratch memory, and follow the window alone."""

import math
import random

import cupy
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.distributions import ball
from cupyprims import ndimage
from cupyprims._core import runtime
from cupyprims._filter.arguments import window_of
from cupyprims._filter.plan import plan_filter
from cupyprims._filter.problem import MAXIMUM, MEDIAN, Request
from tests.samples import DEVICES


def plan_of(
    statistic, dtype, shape=(4096, 4096), size=None, footprint=None, card="sm_90", overlaps=False
):
    window = window_of(len(shape), size, footprint, "reflect", 0, None, statistic is MAXIMUM)
    request = Request(np.dtype(dtype), np.dtype(dtype), window, statistic)
    return plan_filter(DEVICES[card], request, overlaps, shape)


@pytest.mark.parametrize("card", DEVICES)
@settings(max_examples=200)
@given(st.data(), st.integers(1, 5), st.sampled_from(["u1", "f2", "f4", "f8"]), st.booleans())
def test_any_plan_fits_the_card_and_one_copy(card, data, ndim, dtype, overlaps):
    def up_to(bits):
        return tuple(round(2 ** data.draw(st.floats(0, bits / ndim))) for _ in range(ndim))

    shape, statistic = up_to(33), data.draw(st.sampled_from([MEDIAN, MAXIMUM]))
    if data.draw(st.booleans()):
        window = dict(size=up_to(30))
    else:
        window = dict(footprint=np.random.default_rng(0).random(up_to(16)) < 0.7)
        window["footprint"].flat[0] = True
    plan = plan_of(statistic, dtype, shape, card=card, overlaps=overlaps, **window)
    assert plan.scratch.bytes < math.prod(shape) * np.dtype(dtype).itemsize + 256
    for kernel, blocks, threads, *_ in plan.launches:
        assert 0 < blocks < 2**31
        assert threads in range(32, 1025, 32)
        assert kernel.shared_bytes <= DEVICES[card].shared_per_block


@pytest.mark.parametrize("statistic", [MEDIAN, MAXIMUM], ids=["median", "maximum"])
@pytest.mark.parametrize(
    "window", [dict(size=3), dict(size=15), dict(footprint=ball(21))], ids=range(3)
)
def test_images_of_all_usual_shapes_share_a_kernel(statistic, window):
    shapes = (4096, 4096), (1080, 1920), (777, 333), (100, 100), (5, 40)
    plans = [plan_of(statistic, "f4", shape, **window) for shape in shapes]
    assert len({kernel for plan in plans for kernel in plan.kernels}) == 1
    assert not any(plan.scratch.bytes for plan in plans)


@pytest.mark.parametrize("dtype", ["u1", "f4", "f8"])
def test_a_sorted_region_is_shared_by_hundreds_of_outputs(dtype):
    for size in range(14, 102):
        (launch,) = plan_of(MEDIAN, dtype, size=size).launches
        assert (launch.name, launch.blocks <= 4096**2 // 512) == ("sorted_region", True), size


def test_new_shapes_origins_modes_and_fills_compile_nothing(traces):
    ndimage.median_filter(cupy.asarray(np.zeros((50, 50), "f4")), 3)
    ndimage.median_filter(cupy.asarray(np.zeros((50, 50), "f4")), 3, mode="constant")
    before, rng = runtime.loaded_count(), random.Random(0)
    for _ in range(10):
        image = cupy.asarray(np.zeros((rng.randint(2, 60), rng.randint(32, 90)), "f4"))
        ndimage.median_filter(image, 3, mode="constant", cval=rng.random())
    assert len(traces) == 2
    ndimage.median_filter(image, 3, mode="wrap", origin=(1, -1))
    assert runtime.loaded_count() == before
