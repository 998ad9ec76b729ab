"""The kernels compile with the real compilers, for old and new GPUs, and the hot ones fit."""

import os
import re

import numpy as np
import pytest

from cupyprims._core.dtypes import FORMATS
from cupyprims._reduce import plan as reduce_plan
from cupyprims._setup import kernels_for
from cupyprims._sort.plan import Request, plan_sort
from cupyprims._sort.tuning import TUNING
from tests import nvrtc
from tests.samples import DEVICES, DTYPES, over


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


@over([dtype for dtype in DTYPES if dtype.kind != "b"])  # bool shares uint8's kernels
@pytest.mark.parametrize("major", [12, 13])
def test_hot_kernels_do_not_spill_on_sm_90(dtype, major):
    for kernel in {
        *reduce_plan.kernels(FORMATS[dtype], DEVICES["sm_90"]),
        *sort_kernels(dtype, "sm_90", stable=False),
        *sort_kernels(dtype, "sm_90", index_size=8, returns_keys=False),
    }:
        spills = re.findall(
            r"(\d+) bytes (?:stack frame|spill)", compile_log(kernel, major, "sm_90")
        )
        assert spills == ["0", "0", "0"], kernel.parameters


@pytest.mark.parametrize(
    ("major", "architecture", "dtype"),
    [
        *((12, "sm_75", dtype) for dtype in ("i1", "f4")),
        (13, "sm_75", "f2"),
        (12, "sm_120", "f2"),
        *((13, "sm_120", dtype) for dtype in ("u4", "f8")),
    ],
)
def test_the_precompiled_kernels_compile(major, architecture, dtype):
    for kernel in kernels_for([FORMATS[np.dtype(dtype)]], DEVICES[architecture]):
        assert f"'{kernel.entry_point}' for '{architecture}'" in compile_log(
            kernel, major, architecture
        )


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
