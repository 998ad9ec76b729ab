"""Limits that hold at sizes too large to run here."""

import pytest

from cupyprims._core.dtypes import FORMATS
from cupyprims._sort.plan import Request, plan_sort
from cupyprims._sort.tuning import TUNING
from tests.samples import DEVICES, over

LENGTHS = [1, 1000, 2**23, 2**23 + 1, 2**28 + 5, 2**30 - 1, 2**30, 2**32, 2**32 + 1, 2**35]
SMALL_CONSTANT = 256 << 10


def requests(dtype, length):
    keys = Request(FORMATS[dtype], length, 0, 8 * dtype.itemsize)
    for overlaps in (False, True):
        yield keys._replace(overlaps=overlaps)
        yield keys._replace(overlaps=overlaps, stable=False)
        yield keys._replace(overlaps=overlaps, begin_bit=1)
    for size in (4, 8):
        yield keys._replace(index_size=size)
        yield keys._replace(index_size=size, returns_keys=False)
    for size in (1, 2, 3, 4, 8, 16):
        yield keys._replace(value_size=size)


@over(["u1", "f2", "f4", "i8"])
@pytest.mark.parametrize("length", LENGTHS)
def test_scratch_memory(dtype, length):
    record_size = dtype.itemsize + (4 if length <= 2**32 else 8)
    for request in requests(dtype, length):
        allowed = 2 * record_size if request.index_size or request.value_size else dtype.itemsize
        scratch = plan_sort(request, DEVICES["sm_90"], TUNING).scratch_bytes
        assert scratch <= 1.1 * allowed * length + SMALL_CONSTANT, request


@over(["u1", "f2", "f4", "i8"])
@pytest.mark.parametrize("device", DEVICES.values(), ids=DEVICES)
def test_launches_fit_the_device(dtype, device):
    for length in LENGTHS:
        for request in requests(dtype, length):
            plan = plan_sort(request, device, TUNING)
            for kernel, blocks, threads in (plan.histogram, plan.onesweep):
                assert 0 < kernel.shared_bytes <= device.shared_per_block
                assert 0 < blocks * threads <= device.multiprocessors * device.threads_per_sm


@over(["f4"])
@pytest.mark.parametrize(
    ("length", "offset", "index"),
    [(2**30 - 1, 32, 32), (2**30, 64, 32), (2**32, 64, 32), (2**32 + 1, 64, 64)],
)
def test_counters_widen_before_they_overflow(dtype, length, offset, index):
    request = Request(FORMATS[dtype], length, 0, 32, index_size=8)
    parameters = plan_sort(request, DEVICES["sm_90"], TUNING).onesweep.kernel.parameters
    assert f"using Offset = u{offset};" in parameters
    assert f"using Payload = u{index};" in parameters
