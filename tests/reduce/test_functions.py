"""What each function returns."""

import cupy
import numpy as np
import pytest

import cupyprims
from tests import samples
from tests.oracle import assert_equal, assert_same, check_extremes, extremes, ordered
from tests.samples import COMPLEX, DTYPES, FLOATS, on_device, over

NAN, INF = float("nan"), float("inf")


@pytest.mark.parametrize(
    ("dtype", "shape", "axis"),
    [
        *((dtype, (300_001 // dtype.itemsize,), None) for dtype in DTYPES + COMPLEX),
        *((np.dtype("f4"), shape, axis) for shape in ((9, 999), (999, 9)) for axis in (0, 1)),
    ],
    ids=str,
)
@pytest.mark.sanitize
def test_every_function(dtype, shape, axis):
    host = samples.tied(dtype, shape, seed=1)
    array = cupy.asarray(host)
    low, at_low, high, at_high = extremes(host, False, axis)
    assert_same(cupyprims.argmin(array, axis), at_low)
    assert_same(cupyprims.argmax(array, axis), at_high)
    assert_equal(cupyprims.amin(array, axis), low)
    assert_equal(cupyprims.amax(array, axis), high)

    low, at_low, high, at_high = extremes(host, True, axis)
    assert_same(cupyprims.nanargmin(array, axis), at_low)
    assert_same(cupyprims.nanargmax(array, axis), at_high)
    assert_equal(cupyprims.nanmin(array, axis), low)
    assert_equal(cupyprims.nanmax(array, axis), high)
    for function, expected in {
        cupyprims.minmax: {"min": low, "max": high},
        cupyprims.min_with_indices: {"values": low, "indices": at_low},
        cupyprims.max_with_indices: {"values": high, "indices": at_high},
    }.items():
        found = function(array, axis, ignore_nan=True)
        assert found._fields == tuple(expected)
        for result, value in zip(found, expected.values(), strict=True):
            assert_equal(result, value)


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
        ([1 + 5j, 1 - 5j, 9j, 1 + 5j], "c8", 2, 0),
        ([complex(-0.0, 2), complex(0.0, 1)], "c16", 1, 0),
        ([1, complex(5, NAN), complex(NAN, 0)], "c8", 1, 1),
    ],
)
def test_pinned_values(values, dtype, argmin, argmax):
    array = cupy.asarray(np.array(values, dtype))
    assert (int(cupyprims.argmin(array)), int(cupyprims.argmax(array))) == (argmin, argmax)
    rows = cupy.broadcast_to(array, (2, array.size))
    assert cupyprims.argmin(rows, 1).tolist() == [argmin] * 2
    assert cupyprims.argmax(rows, 1).tolist() == [argmax] * 2


def test_ties_go_by_logical_order():
    assert int(cupyprims.argmax(on_device(np.array([[1, 5, 5], [5, 0, 0]], order="F")))) == 1


def edge_pairs(dtype):
    if dtype.kind == "c":
        parts = np.array([-INF, -1, -0.0, 0, 1e-40, INF, NAN], f"f{dtype.itemsize // 2}")
        edges = np.stack(np.meshgrid(parts, parts), -1).view(dtype).reshape(-1)
    else:
        edges = samples.from_bits(samples.edge_bits(dtype), dtype)
    return np.stack(np.meshgrid(edges, edges), -1).reshape(-1, 2)


@over(DTYPES + COMPLEX)
@pytest.mark.parametrize("ignore_nan", [False, True])
def test_every_pair_of_edge_values_along_an_axis(small_tiles, dtype, ignore_nan):
    """Across, elements are keyed one by one or by the word; down, by the pack."""
    pairs = np.tile(edge_pairs(dtype), (20 if dtype.itemsize == 1 else 1, 1))
    for host, axis in ((pairs, 1), (pairs.repeat(2, 1), 1), (np.tile(pairs, (8, 1)).T.copy(), 0)):
        check_extremes(cupy.asarray(host), host, ignore_nan, axis)


@over(FLOATS)
def test_a_lone_zero_keeps_its_sign(dtype):
    host = np.array([[-0.0, -1], [-1, 0.0]]).astype(dtype)
    assert_same(cupyprims.max(cupy.asarray(host), 1), host.diagonal())


@over(FLOATS + COMPLEX)
def test_nans_are_really_skipped(dtype):
    rows = [[NAN, INF, NAN], [-NAN, -INF, 2], [NAN, -NAN, NAN]]
    array = cupy.asarray(np.array(rows).astype(dtype))
    assert cupyprims.nanargmin(array, 1).tolist() == [1, 1, -1]
    assert cupyprims.nanargmax(array, 1).tolist() == [1, 2, -1]
    assert_equal(cupyprims.nanmin(array, 1), np.array([INF, -INF, NAN]).astype(dtype))
    assert [int(cupyprims.nanargmin(array[row])) for row in range(3)] == [1, 1, -1]
    assert np.isnan(ordered(cupyprims.nanmax(array[2]).get()))


@over([dtype for dtype in DTYPES + COMPLEX if dtype.kind != "b"])
@pytest.mark.sanitize
def test_ptp_rounds_and_wraps_as_numpy_does(dtype):
    host = np.concatenate([edge_pairs(dtype), samples.hard(dtype, 4000).reshape(-1, 2)])
    low, _, high, _ = extremes(host, axis=1)
    with np.errstate(all="ignore"):
        assert_equal(cupyprims.ptp(cupy.asarray(host), 1), high - low)


def test_ptp_keeps_subnormals():
    host = np.array([0, 1e-40], np.float32)
    assert host[1] != 0
    assert_same(cupyprims.ptp(cupy.asarray(host)), host[1])


@pytest.mark.parametrize(("dtype", "expected"), [("i1", -1), ("i2", 255), ("f4", 255)])
def test_ptp_into_a_wider_out_does_not_wrap(dtype, expected):
    out = cupy.empty(1, dtype)
    assert cupyprims.ptp(cupy.asarray(np.array([[-128, 127]], "i1")), 1, out) is out
    assert out.tolist() == [expected]
