"""CUDA does not promise the lane order that atomic ranking needs. These tests take it away."""

import cupy
import numpy as np
import pytest

import cupyprims
from cupyprims._sort.tuning import LONG_TILES
from tests import samples
from tests.oracle import assert_same, check_sorts, stable_order
from tests.samples import over

pytestmark = pytest.mark.usefixtures("small_tiles")
UINT32 = np.dtype("u4")


@pytest.mark.emulator("it shuffles the lanes")
def test_shuffled_lanes_drive_the_repair():
    host = samples.random_bits(UINT32, 2048)
    array = cupy.asarray(host)
    assert_same(cupyprims.sort(array), np.sort(host))
    assert cupy.emulated.ballots == 4  # the histogram's own: in lane order nothing is repaired

    cupy.emulated.shuffles_lanes = True
    assert_same(cupyprims.sort(array), np.sort(host))
    assert cupy.emulated.ballots >= host.size // 32  # at least a pass's worth of matches


@pytest.mark.emulator("it shuffles the lanes")
@over(["u1", "f2", "f4", "i8"])
@pytest.mark.parametrize("zeros", [0, 0.7])
@pytest.mark.parametrize("length", [200, 1800], ids=["block", "long"])
def test_shuffled_lanes(dtype, zeros, length):
    cupy.emulated.shuffles_lanes = True
    host = samples.hard(dtype, length)
    host[np.random.default_rng(0).random(host.size) < zeros] = 0
    check_sorts(host)


@pytest.mark.emulator("it shuffles the lanes")
@pytest.mark.parametrize("seed", range(0, 800, 100))
def test_a_bare_key_that_ties_with_the_filler_so_far(seed):
    cupy.emulated.shuffles_lanes, cupy.emulated.seed = True, seed
    host = np.append(np.arange(509, dtype=UINT32) % 200 * 0x01010101, np.uint32(0xFF))
    assert_same(cupyprims.sort(cupy.asarray(host)), np.sort(host))


@over(["u1", "f4", "i8"])
@pytest.mark.sanitize
@pytest.mark.parametrize("shape", [(3, 200), (2, 900)], ids=["block", "long"])
def test_reversed_lanes(reversed_lanes, dtype, shape):
    check_sorts(samples.hard(dtype, shape[0] * shape[1]).reshape(shape))


@pytest.mark.sanitize
def test_reversed_lanes_in_some_of_a_blocks_rows(reversed_lanes):
    host = samples.tied("i4", (60, 140))
    host[:, ::3] = np.arange(60)[:, None] * 0x01010101  # no two lanes meet at a counter
    check_sorts(host, axis=0)


@pytest.mark.sanitize
def test_reversed_lanes_in_a_bit_range(reversed_lanes):
    host = samples.random_bits(UINT32, 1800)
    found = cupyprims.sort(cupy.asarray(host), begin_bit=3, end_bit=7)
    assert_same(found, host[stable_order(host >> 3 & 15)])


@pytest.mark.sanitize
def test_reversed_lanes_in_the_tuned_tile(reversed_lanes, retune_sort):
    retune_sort(short_length=0, least_long_tile_fill=0, long_tiles=LONG_TILES)
    host = samples.random_bits(UINT32, 40_000)
    assert_same(cupyprims.sort(cupy.asarray(host)), np.sort(host))


@pytest.mark.parametrize(
    ("length", "path", "old", "new"),
    [
        (2048, "sort/onesweep.cu", " repair(tile);", " {}"),
        (256, "block/tile_sort.cuh", "|| repairs) return;", "|| true) return;"),
    ],
)
def test_reversed_lanes_are_wrong_without_the_repair(
    reversed_lanes, mutate, length, path, old, new
):
    mutate(path, old, new)
    host = samples.random_bits(UINT32, length)
    assert not np.array_equal(cupyprims.sort(cupy.asarray(host)).get(), np.sort(host))


@pytest.mark.sanitize
def test_misplaced_filler_gathers_no_value_out_of_bounds(reversed_lanes):
    keys, values = np.arange(500).astype(np.uint8), np.arange(500, dtype=np.complex128)
    keys[490:] = 255  # in one row with the filler, and too few to be ranked by ballot
    found = cupyprims.sort_by_key(cupy.asarray(keys), cupy.asarray(values))
    assert_same(found.values, values[stable_order(keys)])


@over(["f2", "f4", "c8"])
@pytest.mark.parametrize("descending", [False, True])
@pytest.mark.sanitize
def test_reversed_lanes_where_only_some_tiles_hold_ties_that_show(
    reversed_lanes, dtype, descending
):
    host = np.random.default_rng(0).integers(-3, 4, 3000).astype(dtype)
    host[700:900:3], host[2500:2504] = -0.0, [np.nan, -np.nan, -np.nan, np.nan]
    found = cupyprims.sort(cupy.asarray(host), stable=True, descending=descending)
    assert_same(found, host[stable_order(host, descending)])
