"""How records travel: tiles, skipped passes, buffers, wide offsets and small devices."""

import cupy
import numpy as np
import pytest

import cupyprims
from cupyprims._core import runtime
from tests import samples
from tests.oracle import assert_same, check_sorts, stable_order
from tests.samples import both_directions, over

UINT32 = np.dtype("u4")


def varying_digits(digits, length=1300):
    mask = sum(0xFF << 8 * digit for digit in range(4) if digits >> digit & 1)
    return samples.random_bits(UINT32, length) & mask | 0x5A5A5A5A & ~mask


@over(["u1", "f4"])
@pytest.mark.parametrize("length", [257, 319, 320, 321, 511, 512, 513, 1024, 4095, 4096, 4097])
@pytest.mark.sanitize
def test_lengths_around_a_tile(small_tiles, dtype, length):
    check_sorts(samples.hard(dtype, length))


@over(["u2", "i4", "f4", "f8"])
@both_directions
def test_greatest_keys_beside_the_filler(small_tiles, dtype, descending):
    ones = 256**dtype.itemsize - 1
    patterns = np.array([ones, ones >> 1, ones >> 8, 0, ones ^ ones >> 1], np.uint64)
    check_sorts(samples.from_bits(np.resize(patterns, 600), dtype), descending)


@pytest.mark.parametrize("digits", range(16))
def test_any_digits_may_be_constant(small_tiles, digits):
    host = varying_digits(digits)
    check_sorts(host)
    array = cupy.asarray(host)
    assert_same(cupyprims.sort(array, out=array), np.sort(host))


@pytest.mark.emulator("it counts ballots")
def test_constant_digits_are_skipped(small_tiles):
    """A pass over a constant digit would rank it by a ballot for every 32 keys."""
    cupyprims.sort(cupy.asarray(varying_digits(0b0101, 1024)))
    assert cupy.emulated.ballots == 4  # the histogram's own, one for each digit


@pytest.mark.parametrize("digits", [0, 0b0010, 0b0111, 0b1111])
@pytest.mark.parametrize("shift", [-700, -1, 1, 700])
def test_out_overlaps_part_of_the_input(small_tiles, digits, shift):
    host = varying_digits(digits, 4000)
    array = cupy.asarray(host)
    cupyprims.sort(array[700:3300], out=array[700 + shift : 3300 + shift])
    host[700 + shift : 3300 + shift] = np.sort(host[700:3300])
    assert_same(array, host)


@over(["u1", "f2", "f8"])
@pytest.mark.sanitize
def test_in_place(small_tiles, dtype):
    host = samples.hard(dtype, 2100)
    array = cupy.asarray(host)
    assert cupyprims.sort(array, stable=True, out=array) is array
    assert_same(array, host[stable_order(host)])


@pytest.mark.parametrize("share", [0.1, 0.15, 0.99])
@pytest.mark.sanitize
def test_one_common_value(small_tiles, share):
    host = samples.random_bits(np.dtype("f4"), 2100)
    host[np.random.default_rng(0).random(host.size) < share] = 0
    check_sorts(host)


@over(["u1", "u2", "f4", "i8"])
@pytest.mark.parametrize("wide_indices", [False, True])
@pytest.mark.sanitize
def test_wide_offsets_and_indices(small_tiles, retune_sort, dtype, wide_indices):
    retune_sort(narrow_offset_limit=0, narrow_index_limit=0 if wide_indices else 1 << 32)
    host = samples.hard(dtype, 2100)
    check_sorts(host)
    narrow = cupyprims.argsort(cupy.asarray(host), index_dtype="i2")
    assert_same(narrow, stable_order(host).astype("i2"))


@over(["u1", "f2", "f4", "f8"])
@pytest.mark.parametrize("tiles", ["short", "long"])
@pytest.mark.sanitize
def test_the_tuned_tiles(retune_sort, dtype, tiles):
    if tiles == "long":
        retune_sort(short_length=0, least_long_tile_fill=0)
    check_sorts(samples.hard(dtype, 40_000 if dtype.itemsize < 8 else 20_000))


@over(["f4", "i8"])
def test_a_device_with_64_kb_of_shared_memory(monkeypatch, retune_sort, dtype):
    monkeypatch.setattr(runtime, "device_facts", lambda device: samples.DEVICES["sm_75"])
    retune_sort(short_length=0, least_long_tile_fill=0)
    check_sorts(samples.hard(dtype, 13_000))


@pytest.mark.emulator("it chooses the schedule")
@pytest.mark.parametrize("resident_blocks", [1, 2, 6])
@pytest.mark.parametrize("seed", [1, 1000])
def test_look_back_under_any_schedule(small_tiles, resident_blocks, seed):
    cupy.emulated.resident_blocks, cupy.emulated.seed = resident_blocks, seed
    host = samples.random_bits(UINT32, 12_000)
    assert_same(cupyprims.argsort(cupy.asarray(host)), stable_order(host))
