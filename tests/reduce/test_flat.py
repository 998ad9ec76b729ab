"""Whole contiguous arrays."""

import cupy
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cupyprims._core import runtime
from tests import samples
from tests.oracle import check_extremes
from tests.samples import DTYPES, at_byte_offset, over

WIDTHS = ["u1", "f2", "f4", "i8"]


@over(DTYPES)
@given(data=st.data())
def test_any_values_length_and_alignment(small_tiles, dtype, data):
    host = data.draw(samples.arrays(dtype, 20_000 // dtype.itemsize))
    array = at_byte_offset(host, data.draw(st.integers(0, 15)) * dtype.itemsize)
    check_extremes(array, host, ignore_nan=data.draw(st.booleans()))


@over(DTYPES)
def test_every_pair_of_edge_values(small_tiles, dtype):
    edges = samples.edge_bits(dtype)
    for first in edges:
        for second in edges:
            host = samples.from_bits([first, second], dtype)
            check_extremes(cupy.asarray(host), host)


@over(WIDTHS)
@pytest.mark.parametrize("size", [16, 2048, 4096, 3 * 2048, 4 * 2048])
@pytest.mark.sanitize
def test_extremes_at_both_ends_around_each_boundary(small_tiles, dtype, size):
    """A pack, a tile, the most for one block, and a round of the emulator's grid."""
    for length in range(size // dtype.itemsize - 1, size // dtype.itemsize + 2):
        for offset in (0, dtype.itemsize, 16 - dtype.itemsize):
            host = np.full(length, 5, dtype)
            host[0], host[-1] = 9, 1
            check_extremes(at_byte_offset(host, offset), host)


@over(WIDTHS)
def test_each_lane_of_a_pack_can_win(small_tiles, dtype):
    for index in range(3000, 3017):
        host = np.full(5000, 5, dtype)
        host[index::7], host[index - 100 :: 1000] = 1, 9
        check_extremes(cupy.asarray(host), host)


@over(["u1", "i2", "f4", "u8"])
def test_more_blocks_than_threads_in_the_last_one(small_tiles, monkeypatch, dtype):
    monkeypatch.setattr(runtime, "device_facts", lambda device: samples.DEVICES["sm_90"])
    host = np.ones(300_000 // dtype.itemsize, dtype)
    host[host.size * 3 // 4 :: 999], host[host.size // 2 :: 777] = 0, 2
    check_extremes(cupy.asarray(host), host)


@over(["f4", "i8"])
def test_elements_that_straddle_their_alignment(dtype):
    host = samples.hard(dtype, 100)
    check_extremes(at_byte_offset(host, 3), host)
