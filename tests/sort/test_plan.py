"""Limits that hold at sizes too large to run here."""

import math

import pytest

from cupyprims._core.dtypes import FORMATS
from cupyprims._sort.plan import plan_sort
from cupyprims._sort.problem import Request
from tests.samples import DEVICES, over

LENGTHS = [1, 1000, 2**23, 2**23 + 1, 2**28 + 5, 2**30 - 1, 2**30, 2**32, 2**32 + 1, 2**35]
LENGTHS += [base << shift for base in (2, 3) for shift in (20, 21, 22, 23, 25, 30)]
STATIC_SHARED = ("fill", "presorted", "ties")  # they ask for none at launch
ROW_LENGTHS = sorted(
    {base << shift | odd for base in (2, 3) for shift in range(18) for odd in (0, 1)}
)
SMALL_CONSTANT = 256 << 10
EVERY_WIDTH = over(["u1", "f2", "f4", "i8", "c16"])


def planned(request, shape, axis=0, device=DEVICES["sm_90"]):
    return plan_sort(device, request, axis, shape)


def requests(dtype):
    keys = Request(FORMATS[dtype], 0, 8 * dtype.itemsize)
    for in_place in (False, True):
        sort = keys._replace(overlaps=in_place, in_place=in_place)
        yield sort
        yield sort._replace(stable=False)
        if dtype.kind in "iu":
            yield sort._replace(begin_bit=1)
    for size in (4, 8):
        yield keys._replace(index_size=size)
        yield keys._replace(index_size=size, returns_keys=False)
    for size in (1, 2, 3, 4, 8, 16):
        yield keys._replace(value_size=size)


def allowed_for_each_element(request, length):
    if request.index_size or request.value_size:
        return 1.1 * 2 * (request.key.size + (4 if length <= 2**32 else 8))
    return 1.1 * request.key.size


@EVERY_WIDTH
@pytest.mark.parametrize("length", LENGTHS)
def test_scratch_memory_of_one_row(dtype, length):
    for request in requests(dtype):
        allowed = allowed_for_each_element(request, length) * length + SMALL_CONSTANT
        assert planned(request, (length,)).scratch.bytes <= allowed, request


@EVERY_WIDTH
@pytest.mark.parametrize("axis", [0, 1])
def test_scratch_memory_of_many_rows(dtype, axis):
    """None on chip. Otherwise that of one long row, and one copy if the rows are transposed."""
    for request in requests(dtype):
        one_copy = request.key.size + request.value_size + request.index_size
        for length in ROW_LENGTHS:
            shape = (1000, length) if axis else (length, 1000)
            plan = planned(request, shape, axis)
            allowed = allowed_for_each_element(request, length) + one_copy * (axis == 0)
            if dtype.itemsize in (1, 16):  # the shortest long rows of these outgrow their tenth
                allowed += 1024 * dtype.itemsize / length
            assert plan.scratch.bytes <= allowed * math.prod(shape) + SMALL_CONSTANT, request
            if length <= 4096:
                assert (len(plan.kernels), plan.scratch.bytes) == (1, 0), request


@EVERY_WIDTH
def test_launches_do_not_grow_with_the_rows(dtype):
    for request in requests(dtype):
        counts = [len(planned(request, (n, 100_000), 1).kernels) for n in (1, 2, 7, 500, 50_000)]
        assert counts[:3] == [2, 2, 2]
        assert counts[3] == counts[4] <= 8


@EVERY_WIDTH
@pytest.mark.parametrize("device", DEVICES.values(), ids=DEVICES)
def test_launches_fit_the_device(dtype, device):
    shapes = [((length,), 0) for length in LENGTHS]
    for length in ROW_LENGTHS:
        shapes += [((1000, length), 1), ((length, 1000), 0)]
    for request in requests(dtype):
        for shape, axis in shapes:
            launches = planned(request, shape, axis, device).launches
            assert launches
            for kernel, blocks, threads, *_ in launches:
                assert 0 <= kernel.shared_bytes <= device.shared_per_block
                assert (kernel.shared_bytes == 0) == (kernel.entry_point in STATIC_SHARED)
                assert threads in range(32, 1025, 32)
                assert 0 < blocks < 2**31


@over(["f4"])
@pytest.mark.parametrize(
    ("shape", "offset", "index"),
    [
        ((2**30 - 1,), 32, 32),
        ((2**30,), 64, 32),
        ((2**32,), 64, 32),
        ((2**32 + 1,), 64, 64),
        ((2**13, 2**20), 64, 32),
    ],
)
def test_counters_widen_before_they_overflow(dtype, shape, offset, index):
    request = Request(FORMATS[dtype], 0, 32, index_size=8)
    parameters = planned(request, shape, -1).kernels[-1].parameters
    assert f"using Offset = u{offset};" in parameters
    assert f"using Payload = u{index};" in parameters


@over(["f4"])
def test_stable_sorts_of_every_length_up_to_a_million_take_few_kernels(dtype):
    lengths = {*range(1, 70), *(int(1.02**n) for n in range(698)), 10**6}
    request = Request(FORMATS[dtype], 0, 32)
    assert len({k for length in lengths for k in planned(request, (length,)).kernels}) <= 10
