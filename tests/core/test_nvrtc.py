"""The kernels compile with the real compilers, for old and new GPUs, and the hot ones fit."""

import itertools
import os
import re

import numpy as np
import pytest

import cupyprims
from benchmarks.distributions import ball
from cupyprims import _setup
from cupyprims._core.dtypes import FORMATS
from cupyprims._core.layout import Placement
from cupyprims._elementwise import plan as elementwise_plan
from cupyprims._filter.problem import MAXIMUM, MEDIAN
from cupyprims._reduce import plan as reduce_plan
from cupyprims._reduce.problem import ARGMAX, ARGMIN, MAX, MIN, Request
from cupyprims._select import plan as select_plan
from cupyprims._select.chunks import plan_sieve
from cupyprims._select.problem import Goal
from cupyprims._sort import plan as sort_plan
from tests import nvrtc
from tests.border import test_header as test_border_wrap
from tests.border.test_plan import launch_of, padded
from tests.elementwise import test_header as test_float4
from tests.filter.test_plan import plan_of
from tests.samples import DEVICES, DTYPES, every_border, over
from tests.segmented.test_plan import plans as segment_plans
from tests.sort import test_block_radix_sort

pytestmark = pytest.mark.slow

EVERYTHING = (MIN, ARGMIN, MAX, ARGMAX)
ARGSORT = {"stable": True, "index_size": 8, "returns_keys": False}
# These two kernels are at their limit of 64 registers, and were tuned with a few words spilled.
MOST_SPILLED_BYTES = {"sample": 16, "finish": 16}


def library_of(major):
    library = nvrtc.find(major)
    if library is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"NVRTC {major} is not installed")
    return library


def compile_log(kernel, major, architecture):
    log = nvrtc.compile_kernel(library_of(major), kernel, architecture)[1]
    assert "warning" not in log, log
    return log


def kernels_in(plans):
    return [kernel for plan in plans for kernel in plan.kernels]


def sort_kernels(dtype, architecture, shape=(1 << 27,), axis=0, **request):
    request = sort_plan.plain_sort(FORMATS[dtype], **request)
    return sort_plan.plan_sort(DEVICES[architecture], request, axis, shape).kernels


def assert_no_spills(kernels, major, most_bytes=0):
    kernels = set(kernels)
    assert kernels
    for kernel in kernels:
        log = compile_log(kernel, major, "sm_90")
        spilled = int(re.search(r"(\d+) bytes stack frame", log)[1])
        assert spilled <= MOST_SPILLED_BYTES.get(kernel.entry_point, most_bytes), kernel


@over(DTYPES)
@pytest.mark.parametrize("major", [12, 13])
def test_hot_sorts_do_not_spill_on_sm_90(dtype, major):
    assert_no_spills(sort_kernels(dtype, "sm_90") + sort_kernels(dtype, "sm_90", **ARGSORT), major)


@over(["f4", "f8"])
@pytest.mark.parametrize("length", [1 << 24, 1 << 30], ids=["direct", "most groups"])
def test_buckets_of_other_lengths_do_not_spill_on_sm_90(dtype, length):
    kernels = sort_kernels(dtype, "sm_90", (length,)) + sort_kernels(
        dtype, "sm_90", (length,), **ARGSORT
    )
    assert_no_spills(
        (k for k in kernels if k.entry_point in ("partition", "stable_partition", "finish")), 13
    )


@over(["f2", "f4", "f8"])
def test_long_stable_sorts_do_not_spill_on_sm_90(dtype):
    assert_no_spills(sort_kernels(dtype, "sm_90", stable=True), 13)


@over(["f2", "f4", "f8"])
@pytest.mark.parametrize("request_", [{}, ARGSORT], ids=["sort", "argsort"])
def test_sorts_on_chip_keep_their_keys_in_registers(dtype, request_):
    """They may spill a few addresses, which is cheaper than having a block fewer."""
    for length, axis in itertools.product((9, 256, 3000), (0, 1)):
        shape = (1 << 12, length) if axis else (length, 1 << 12)
        (kernel,) = sort_kernels(dtype, "sm_90", shape, axis, **request_)
        log = compile_log(kernel, 13, "sm_90")
        assert int(re.search(r"(\d+) bytes stack frame", log)[1]) <= 32, kernel


@over(["u1", "f4", "f8", "c16"])
def test_the_sieve_of_a_chunk_does_not_spill_on_sm_90(dtype):
    strides = dtype.itemsize, dtype.itemsize
    plan = plan_sieve(DEVICES["sm_90"], FORMATS[dtype], (1, 1 << 28), strides, 1, 1)
    assert_no_spills(plan.kernels, 13)


@pytest.mark.parametrize(("major", "dtype"), [(12, "f2"), (13, "f4"), (13, "f8")])
@pytest.mark.parametrize("goal", [Goal.TOP, Goal.PARTITION, Goal.MEDIAN])
def test_selections_do_not_spill_on_sm_90(goal, major, dtype):
    request = select_plan.request_for(goal, np.dtype(dtype))
    # No network partitions, so the shortest rows that the sort does not take are longer there.
    for length in (1000 if goal.is_partition else 64, 8192, 1 << 27):
        plans = select_plan.plans_along_last_axis(DEVICES["sm_90"], request, (200, length), k=8)
        assert_no_spills(kernels_in(plans), major)


@over(["?", "u1", "f2", "f4", "f8"])
@pytest.mark.parametrize(
    ("major", "outputs"), [(12, (ARGMIN,)), (13, (ARGMAX,)), (13, (MIN, MAX)), (13, EVERYTHING)]
)
def test_extremes_do_not_spill_on_sm_90(dtype, major, outputs):
    plans = reduce_plan.sample_plans(DEVICES["sm_90"], Request(dtype, outputs))
    assert_no_spills(kernels_in(plans), major)


@pytest.mark.parametrize(
    ("major", "architecture", "dtype"),
    [
        *((12, "sm_75", dtype) for dtype in ("i1", "f4")),
        (13, "sm_75", "f2"),
        (12, "sm_120", "f2"),
        *((13, "sm_120", dtype) for dtype in ("u4", "f8")),
    ],
)
def test_each_kernel_compiles_for_other_gpus(major, architecture, dtype):
    kernels = _setup.common_kernels(DEVICES[architecture], [np.dtype(dtype)])
    by_file = {kernel.path: kernel for kernel in kernels[:: 1 if major == 12 else -1]}
    assert len(by_file) >= 24
    for kernel in by_file.values():
        assert f"'{kernel.entry_point}' for '{architecture}'" in compile_log(
            kernel, major, architecture
        )


@pytest.mark.parametrize(("major", "architecture"), [(12, "sm_75"), (13, "sm_120")])
@pytest.mark.parametrize(
    ("dtype", "strides", "misalignment", "axis"),
    [
        ("c16", None, 0, 0),
        ("f4", None, 1, 1),
        ("u1", None, 0, 0),
        ("i2", (-4000, -2), 0, None),
    ],
)
def test_unusual_extremes_compile(
    retune_reduce, major, architecture, dtype, strides, misalignment, axis
):
    """Complex, unaligned and reversed arrays, with the 64-bit counts of the largest."""
    retune_reduce(count_limit=0, short_position_limit=64)
    request, targets = Request(np.dtype(dtype), EVERYTHING, axis), ((None, misalignment),) * 4
    device, shape = DEVICES[architecture], (1 << 16, 1000)
    kernels = reduce_plan.plan_search(
        device, request, shape, strides, misalignment, targets
    ).kernels
    assert kernels
    for kernel in kernels:
        assert f"for '{architecture}'" in compile_log(kernel, major, architecture)


@pytest.mark.parametrize(("major", "architecture"), [(12, "sm_75"), (13, "sm_90"), (13, "sm_120")])
@pytest.mark.parametrize(
    ("dtype", "request_"),
    [
        ("i2", {"begin_bit": 3}),
        ("u1", {"value_size": 1}),
        ("f4", {"value_size": 4}),
        ("f8", {"value_size": 8}),
        ("i4", {"value_size": 16}),
        ("i8", {"index_size": 2}),
        ("f8", {"index_size": 8, "shape": (1 << 33,)}),
        ("c16", {"index_size": 8}),
        ("c16", {"value_size": 8, "shape": (5, 1 << 32)}),
        ("c8", {"value_size": 16, "shape": (1000, 1000)}),
        ("i1", {"begin_bit": 3, "shape": (9, 200, 3), "axis": 1}),
    ],
)
def test_the_other_sorts_compile(major, architecture, dtype, request_):
    *others, last = sort_kernels(np.dtype(dtype), architecture, stable=True, **request_)
    for kernel in (last, *(k for k in others if k.entry_point == "presorted")):
        assert f"for '{architecture}'" in compile_log(kernel, major, architecture)


@pytest.mark.parametrize(("major", "architecture"), [(12, "sm_75"), (13, "sm_90"), (13, "sm_120")])
@pytest.mark.parametrize(("key", "value", "threads"), [("f4", None, 256), ("i8", "c16", 100)])
def test_block_radix_sort_compiles_as_users_would(major, architecture, key, value, threads):
    """Without our own options, and beside the other header."""
    source = cupyprims.device_source("block_minmax") + test_block_radix_sort.source(
        np.dtype(key), value and np.dtype(value), (threads,), items=4
    )
    log = nvrtc.compile_source(library_of(major), source, architecture, ("--std=c++17",))[1]
    assert f"for '{architecture}'" in log
    assert "warning" not in log, log


@pytest.mark.parametrize(("major", "dtype"), [(12, "u2"), (13, "u1"), (13, "f4"), (13, "f8")])
def test_filters_keep_their_keys_in_registers(major, dtype):
    """They may spill a few addresses, which is cheaper than having a block fewer."""
    plans = [plan_of(MEDIAN, dtype, size=size) for size in (3, 5, 9, 15, 51)]
    plans += [plan_of(MAXIMUM, dtype, size=size) for size in (3, 15, 101)]
    plans += [plan_of(MAXIMUM, dtype, footprint=ball(width)) for width in (7, 31)]
    assert_no_spills(kernels_in(plans), major, most_bytes=16)


@pytest.mark.parametrize(("major", "architecture"), [(12, "sm_75"), (13, "sm_120")])
@over(["?", "f2", "i8"])
def test_filters_compile_for_other_gpus(major, architecture, dtype):
    windows = [dict(size=3), dict(size=15), dict(size=201), dict(footprint=ball(21))]
    for statistic, window in itertools.product((MEDIAN, MAXIMUM), windows):
        for kernel in plan_of(statistic, dtype, card=architecture, **window).kernels:
            assert f"for '{architecture}'" in compile_log(kernel, major, architecture)


@every_border
@pytest.mark.parametrize(("major", "dtype"), [(12, "u1"), (13, "f4")])
def test_pads_do_not_spill_on_sm_90(border, major, dtype):
    windows = [
        padded(dtype, shape, (0, 5, 5, 0), border)
        for shape in ((64, 1080, 1920, 3), (1 << 16, 32, 32, 3), (9, 1 << 16, 1 << 16, 1))
    ]
    if border is cupyprims.Border.CONSTANT:
        colour = Placement((0, 0, 0, windows[0].itemsize))
        windows += [w._replace(has_sides=True) for w in windows[:2]]
        windows += [w._replace(values=colour) for w in windows[:2]]
    assert_no_spills((launch_of(window).checked_kernel for window in windows), major)


@pytest.mark.parametrize(("major", "architecture"), [(12, "sm_75"), (13, "sm_90"), (13, "sm_120")])
@pytest.mark.parametrize("border", [cupyprims.Border.CONSTANT, cupyprims.Border.WRAP])
def test_border_wrap_compiles_as_users_would(major, architecture, border):
    source = test_border_wrap.source(test_border_wrap.PIXELS, border, "float")
    log = nvrtc.compile_source(library_of(major), source, architecture, ("--std=c++17",))[1]
    assert re.findall(r"(\d+) bytes stack frame", log) == ["0"]
    assert "warning" not in log, log


@pytest.mark.parametrize(("major", "architecture"), [(12, "sm_75"), (13, "sm_90"), (13, "sm_120")])
@over(["i1", "u4", "i8", "f4"])
def test_elementwise_kernels_compile_without_a_stack(major, architecture, dtype):
    kernels = kernels_in(elementwise_plan.common_plans(DEVICES[architecture], dtype))
    assert kernels
    for kernel in kernels[:: 4 if dtype.kind == "f" else 1]:
        log = compile_log(kernel, major, architecture)
        assert set(re.findall(r"(\d+) bytes stack frame", log)) == {"0"}, kernel


@pytest.mark.parametrize(("major", "architecture"), [(12, "sm_75"), (13, "sm_120")])
def test_float4_compiles_as_users_would(major, architecture):
    """After all the other headers, and twice."""
    headers = cupyprims.device_source("block_minmax", "block_radix_sort", "border_wrap", "float4")
    source = headers + test_float4.source(8)
    log = nvrtc.compile_source(library_of(major), source, architecture, ("--std=c++17",))[1]
    assert f"for '{architecture}'" in log
    assert "warning" not in log, log


@pytest.mark.parametrize(
    ("major", "architecture", "dtype"),
    [(12, "sm_75", "u1"), (13, "sm_90", "f4"), (13, "sm_120", "f8")],
)
def test_segments_compile_and_keep_their_keys_in_registers(major, architecture, dtype):
    """The blocks that stride over a list may spill a few addresses."""
    plans = segment_plans(DEVICES[architecture], np.dtype(dtype), 1 << 26, 1 << 20)
    for kernel in {kernel.path: kernel for kernel in kernels_in(plans)}.values():
        log = compile_log(kernel, major, architecture)
        assert (
            architecture != "sm_90" or int(re.search(r"(\d+) bytes stack frame", log)[1]) <= 48
        ), kernel
