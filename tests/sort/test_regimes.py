"""Rows at both sides of every regime's edge, at the tuned sizes."""

import math

import numpy as np
import pytest

from cupyprims._core import runtime
from cupyprims._core.dtypes import FORMATS
from cupyprims._sort import plan, tuning
from tests import samples
from tests.oracle import check_sort_and_argsort, check_sorts
from tests.samples import COMPLEX, DTYPES, both_directions, over

both_axes = pytest.mark.parametrize("axis", [1, 0], ids=["rows", "columns"])


def awkward_rows(dtype, count, length, axis=1):
    """Heavy ties, then in turn: one value, and the greatest key in each direction beside filler."""
    host = samples.hard(dtype, count * length, seed=length).reshape(count, length)
    if dtype.kind != "c":
        ones = 256**dtype.itemsize - 1
        greatest = samples.from_bits([ones, ones >> 1, 0, ones ^ ones >> 1], dtype)
        host[1::4] = host[1::4, :1]
        host[2::4] = np.resize(greatest, length)
    return host if axis else np.ascontiguousarray(host.T)


def kernel_names(plans):
    return {kernel.entry_point for made in plans for kernel in made.kernels}


@over(["f4"])
@both_axes
@pytest.mark.parametrize("capacity", [base << shift for shift in range(10) for base in (2, 3)][:-1])
@pytest.mark.sanitize
def test_each_network_when_full_and_when_just_needed(few_multiprocessors, dtype, axis, capacity):
    shortest = capacity * 3 // 4 + 1 if capacity % 3 else capacity * 2 // 3 + 1
    for length in {shortest, capacity}:
        count = 5000 // capacity + 9  # a whole tile of rows, and part of one
        check_sort_and_argsort(awkward_rows(dtype, count, length, axis), axis=axis)


@over(["u1", "f2", "f4", "f8", "c16"])
@both_axes
@pytest.mark.parametrize("kernel", ["short_rows", "block_rows"])
@pytest.mark.parametrize("bare", [True, False], ids=["sort", "argsort"])
def test_both_sides_of_each_kernels_last_length(few_multiprocessors, dtype, axis, kernel, bare):
    request = plan.plain_sort(FORMATS[dtype])
    request = request if bare else request._replace(stable=True, returns_keys=False, index_size=8)

    def takes(length):
        shape = (5, length) if axis else (length, 5)
        kernels = plan.plan_sort(few_multiprocessors, request, axis, shape).kernels
        return [k.entry_point for k in kernels] == [kernel]

    last = max(filter(takes, range(64, 1 << 16, 64)))
    assert not takes(last + 1)
    for length in (last, last + 1):
        check_sort_and_argsort(awkward_rows(dtype, 5, length, axis), axis=axis)


@over(["f4"])
@both_axes
@pytest.mark.parametrize("length", [1025, 1536, 1537, 2049, 3073, 4097, 6145, 8193])
@pytest.mark.sanitize
def test_each_block_size_when_just_needed(few_multiprocessors, dtype, axis, length):
    check_sort_and_argsort(awkward_rows(dtype, 9, length, axis), axis=axis)


@over(["f2", "f4", "c16"])
@pytest.mark.parametrize("length", [24, 190, 300, 700])
@pytest.mark.parametrize("axis", [0, 1])
def test_input_and_results_that_are_walked_in_different_ways(
    few_multiprocessors, dtype, length, axis
):
    """Capacities that are not powers of two have to suit both walks."""
    check_sorts(awkward_rows(dtype, 20, length, 1 - axis).T, axis=axis)


@over(DTYPES + COMPLEX)
@both_axes
@both_directions
def test_every_dtype_in_every_regime(
    small_tiles, few_multiprocessors, sort_plans, dtype, axis, descending
):
    for length in (3, 13, 30, 250, 700):
        check_sorts(awkward_rows(dtype, 6, length, axis), descending, axis=axis)
    expected = {"short_rows", "block_rows", "histogram", "onesweep"}
    assert kernel_names(sort_plans) == expected | ({"copy_rows"} if axis == 0 else set())


@over(["u1", "f4", "c16"])
@both_axes
@pytest.mark.parametrize("length", [16, 17, 64, 65, 256, 257, 512, 513, 1024, 1100])
@pytest.mark.sanitize
def test_the_edges_of_small_tiles(small_tiles, few_multiprocessors, dtype, axis, length):
    check_sorts(awkward_rows(dtype, 5, length, axis), axis=axis)


@over(["f4", "i8"])
@pytest.mark.parametrize("length", [1, 5, 1000, 5000])
def test_a_short_vector_takes_one_launch_and_no_scratch(sort_plans, dtype, length):
    check_sorts(samples.hard(dtype, length))
    assert {(len(made.kernels), made.scratch.bytes) for made in sort_plans} == {(1, 0)}


@over(["f4", "i8", "u1", "c16"])
@both_axes
@pytest.mark.parametrize(("threads", "items"), tuning.FEW_ROWS_TILES)
@pytest.mark.sanitize
def test_each_block_for_few_rows_when_full_and_when_just_needed(dtype, axis, threads, items):
    sizes = [0, *(math.prod(tile) for tile in tuning.FEW_ROWS_TILES)]
    for length in (sizes[sizes.index(threads * items) - 1] + 1, threads * items):
        check_sort_and_argsort(awkward_rows(dtype, 3, length, axis), axis=axis)


@pytest.mark.parametrize("length", [200, 1300], ids=["block", "long"])
def test_rows_that_vary_in_different_digits(small_tiles, length):
    masks = np.array([0, 0xFF, 0xFF0000, 0, 0xFF00FF00], np.uint32)[:, None]
    for rows in (slice(0, 2), slice(2, 4), slice(None)):
        host = samples.random_bits(masks.dtype, 5 * length).reshape(5, length) & masks
        check_sort_and_argsort((host | np.uint32(0x5A5A5A5A) & ~masks)[rows])


@both_axes
@pytest.mark.parametrize("length", [5, 100, 700])
@pytest.mark.sanitize
def test_wide_counts(small_tiles, retune_sort, axis, length):
    retune_sort(narrow_count_limit=0, narrow_offset_limit=0, narrow_index_limit=0)
    host = samples.tied("f4", (3, 4, length) if axis else (3, length, 4))
    check_sorts(host[:, :3] if axis else host, axis=1 + axis)


@over(["f4", "c16"])
@both_axes
def test_a_device_with_64_kb_of_shared_memory(monkeypatch, dtype, axis):
    facts = samples.DEVICES["sm_75"]._replace(multiprocessors=2)
    monkeypatch.setattr(runtime, "device_facts", lambda device: facts)
    for length in (250, 2000, 9000):
        check_sort_and_argsort(awkward_rows(dtype, 4, length, axis), axis=axis)
