import cupy
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import cupyprims
from cupyprims._core import runtime
from tests import samples
from tests.oracle import assert_same, check_extremes, extreme_indices, ordered
from tests.samples import DTYPES, FLOATS, at_byte_offset, over

NAN, INF = float("nan"), float("inf")
WIDTHS = ["u1", "f2", "f4", "i8"]


@over(DTYPES)
@given(data=st.data())
def test_any_values_length_and_alignment(small_tiles, dtype, data):
    host = data.draw(samples.arrays(dtype, 20_000 // dtype.itemsize))
    array = at_byte_offset(host, data.draw(st.integers(0, 15)) * dtype.itemsize)
    check_extremes(array, host, ignore_nan=data.draw(st.booleans()))


@over(DTYPES)
@pytest.mark.sanitize
def test_every_function(dtype):
    host = samples.random_bits(dtype, 300_001 // dtype.itemsize)
    host[np.isnan(ordered(host))] = 0
    array, (low, high) = cupy.asarray(host), extreme_indices(host)
    for function, expected in {
        cupyprims.argmin: low,
        cupyprims.argmax: high,
        cupyprims.min: host[low],
        cupyprims.max: host[high],
    }.items():
        assert_same(function(array), expected)
    for function, expected in {
        cupyprims.minmax: {"min": host[low], "max": host[high]},
        cupyprims.min_with_indices: {"values": host[low], "indices": low},
        cupyprims.max_with_indices: {"values": host[high], "indices": high},
    }.items():
        found = function(array)
        assert found._fields == tuple(expected)
        for result, value in zip(found, expected.values(), strict=True):
            assert_same(result, value)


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


@pytest.mark.parametrize(
    ("values", "dtype", "argmin", "argmax"),
    [
        ([1, NAN, -INF, NAN], "f4", 1, 1),
        ([1, -NAN, NAN], "f8", 1, 1),
        ([0, 1e-40], "f4", 0, 1),
        ([0.0, -0.0], "f4", 0, 0),
        ([-0.0, 0.0], "f2", 0, 0),
        ([INF, INF], "f4", 0, 0),
        ([2**63 - 1, 2**63], "u8", 0, 1),
        ([0, -128, 127], "i1", 1, 2),
        ([True, False, True], "?", 1, 0),
    ],
)
def test_pinned_values(values, dtype, argmin, argmax):
    array = cupy.asarray(np.array(values, dtype))
    assert (int(cupyprims.argmin(array)), int(cupyprims.argmax(array))) == (argmin, argmax)


@over(FLOATS)
def test_ignore_nan(dtype):
    def indices(values):
        array = cupy.asarray(np.array(values).astype(dtype))
        low = cupyprims.min_with_indices(array, ignore_nan=True)
        high = cupyprims.max_with_indices(array, ignore_nan=True)
        return int(low.indices), int(high.indices)

    assert indices([NAN, INF]) == (1, 1)
    assert indices([-NAN, -INF, NAN, 2]) == (1, 3)
    assert indices([NAN, -NAN]) == (-1, -1)
