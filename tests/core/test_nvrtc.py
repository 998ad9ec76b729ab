"""The kernels compile with the real compilers, for old and new GPUs, and the hot ones fit."""

import dataclasses
import os
import re

import numpy as np
import pytest

from cupyprims._core.dtypes import FORMATS
from cupyprims._reduce import plan as reduce_plan
from cupyprims._reduce import tuning as reduce_tuning
from cupyprims._reduce.problem import ARGMAX, ARGMIN, MAX, MIN, PTP, Placement, Search
from cupyprims._sort import plan as sort_plan
from cupyprims._sort.plan import Request, plan_sort
from cupyprims._sort.tuning import TUNING
from tests import nvrtc
from tests.samples import DEVICES, DTYPES, over

EVERYTHING = (MIN, ARGMIN, MAX, ARGMAX)


def compile_log(kernel, major, architecture):
    library = nvrtc.find(major)
    if library is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"NVRTC {major} is not installed")
    log = nvrtc.compile_kernel(library, kernel, architecture)[1]
    assert "warning" not in log, log
    return log


def sort_kernels(dtype, architecture, length=1 << 27, **request):
    request = Request(FORMATS[dtype], length, 0, 8 * dtype.itemsize)._replace(**request)
    plan = plan_sort(request, DEVICES[architecture], TUNING)
    return [plan.histogram.kernel, plan.onesweep.kernel]


def assert_no_spills(kernels, major):
    for kernel in set(kernels):
        log = compile_log(kernel, major, "sm_90")
        assert re.findall(r"(\d+) bytes (?:stack frame|spill)", log) == ["0"] * 3, kernel


@over([dtype for dtype in DTYPES if dtype.kind != "b"])  # bool shares uint8's kernels
@pytest.mark.parametrize("major", [12, 13])
def test_hot_sorts_do_not_spill_on_sm_90(dtype, major):
    plain = sort_kernels(dtype, "sm_90", stable=False)
    assert_no_spills(plain + sort_kernels(dtype, "sm_90", index_size=8, returns_keys=False), major)


@over(["u1", "f2", "f4", "f8"])
@pytest.mark.parametrize(
    ("major", "outputs"), [(12, (ARGMIN,)), (13, (ARGMAX,)), (13, (MIN, MAX)), (13, EVERYTHING)]
)
def test_extremes_do_not_spill_on_sm_90(dtype, major, outputs):
    assert_no_spills(reduce_plan.kernels_of(dtype, Search(outputs), DEVICES["sm_90"]), major)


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
    dtype, device = np.dtype(dtype), DEVICES[architecture]
    search = Search((PTP,)) if major == 13 else Search(EVERYTHING, ignore_nan=True)
    for kernel in {
        *reduce_plan.kernels_of(dtype, search, device),
        *sort_plan.kernels(dtype, device),
    }:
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
def test_unusual_extremes_compile(major, architecture, dtype, strides, misalignment, axis):
    """Complex, unaligned and reversed arrays, with the 64-bit counts of the largest."""
    tuning = dataclasses.replace(reduce_tuning.TUNING, count_limit=0, short_place_limit=64)
    placement, targets = Placement(strides, misalignment), (Placement(None, misalignment),) * 4
    plan = reduce_plan.plan_search(
        np.dtype(dtype),
        (1 << 16, 1000),
        placement,
        Search(EVERYTHING, axis),
        targets,
        DEVICES[architecture],
        tuning,
    )
    for step in plan.steps:
        assert f"for '{architecture}'" in compile_log(step.launch.kernel, major, architecture)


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
        ("f8", {"index_size": 8, "length": 1 << 33}),
    ],
)
def test_the_other_sorts_compile(major, architecture, dtype, request_):
    kernel = sort_kernels(np.dtype(dtype), architecture, **request_)[1]
    assert f"'onesweep' for '{architecture}'" in compile_log(kernel, major, architecture)
