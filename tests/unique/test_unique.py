"""The distinct elements and slices, with everything that NumPy returns."""

import itertools

import cupy
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import cupyprims
from tests import samples
from tests.oracle import assert_equal, assert_same, ordered
from tests.samples import COMPLEX, DTYPES, over

NAN = float("nan")
TILE = 8192


def check(host, axis=None, array=None, **options):
    if array is None:
        array = samples.on_device(host) if host.size else cupy.asarray(host)
    with np.errstate(invalid="ignore"):  # signalling NaNs
        # Between rows of float16 alone, NumPy puts NaNs first.
        comparable = host.astype("f4") if host.dtype == "f2" else ordered(host)
        _, *expected = np.unique(comparable, True, True, True, axis, **options)
    values = np.take(host, expected[0], axis)
    found = cupyprims.unique(array, True, True, True, axis, **options)
    assert type(found) is tuple
    for result, answer in zip(found, (values, *expected), strict=True):
        assert result.flags.c_contiguous
        assert_same(result, answer)
    assert_equal(cupyprims.unique(array, axis=axis, **options), values)


@over(DTYPES + COMPLEX)
def test_every_dtype(dtype):
    for equal_nan in (True, False):
        check(samples.hard(dtype, 200), equal_nan=equal_nan)


@given(host=samples.arrays(np.dtype("f4"), 256, min_length=193), equal_nan=st.booleans())
def test_any_array(host, equal_nan):
    check(host, equal_nan=equal_nan)


@pytest.mark.sanitize
@pytest.mark.parametrize("length", [TILE, 2 * TILE + 1])
@pytest.mark.parametrize("distinct", [1, 300, 30_000])
def test_runs_across_tiles(length, distinct):
    check(np.random.default_rng(0).integers(0, distinct, length, "i2"))


@pytest.mark.parametrize("flags", list(itertools.product([False, True], repeat=3))[1:], ids=str)
def test_each_choice_of_results(flags):
    host = samples.tied("i4", (20, 10))
    for axis in (None, 0):
        found = cupyprims.unique(cupy.asarray(host), *flags, axis)
        for result, answer in zip(found, np.unique(host, *flags, axis), strict=True):
            assert_same(result, answer)


@pytest.mark.sanitize
@over(["?", "i1", "u2", "i4", "u8", "i8"])
@pytest.mark.parametrize("span", [1, 70, 2048, 5000])
def test_integers_in_a_narrow_range_are_counted(small_runs, sort_plans, dtype, span):
    """The range ends at the dtype's greatest value, or else lies around zero."""
    offsets = np.random.default_rng(0).integers(0, span, (3, 2000)) // 3 * 3
    offsets[1] = np.sort(offsets[1])
    host = ~offsets.astype(dtype) if dtype.kind == "u" else (offsets - span // 2).astype(dtype)
    array = samples.on_device(host.T)
    found, expected = (
        cupyprims.unique(array, False, True, True),
        np.unique(host.T, False, True, True),
    )
    for result, answer in zip(found, expected, strict=True):
        assert_same(result, answer)
    assert not sort_plans


@pytest.mark.sanitize
@over(["i8", "f4"])
def test_the_inverse_of_a_long_array_is_written_by_stretches(small_runs, dtype):
    for equal_nan in (True, False):
        check(samples.hard(dtype, 5001), equal_nan=equal_nan)


@pytest.mark.parametrize("host", [[[2, NAN], [NAN, 2]], [], 3], ids=str)
def test_the_functions_of_the_array_api(host):
    array, expected = cupy.asarray(host), np.unique_all(host)
    assert_equal(cupyprims.unique_values(array), expected.values)
    assert_equal(cupyprims.unique(array, equal_nan=False, sorted=False), expected.values)
    for name in ("unique_counts", "unique_inverse", "unique_all"):
        found = getattr(cupyprims, name)(array)
        assert found._fields == getattr(np, name)(host)._fields
        for field, result in found._asdict().items():
            assert_equal(result, np.asarray(getattr(expected, field)))


def test_views_and_wide_indices(retune_sort):
    retune_sort(narrow_count_limit=0)
    host = samples.tied("f4", (100, 2))
    for axis in (None, 0):
        check(host[::-1], axis)
        check(host, axis, samples.at_byte_offset(host, 1))
    check(host.T)


@pytest.mark.parametrize("shape", [(), (0,), (0, 3), (3, 0), (2, 0, 2)], ids=str)
def test_scalars_and_empty_arrays(shape):
    for axis in (None, *range(len(shape))):
        check(np.ones(shape, "f4"), axis)


@pytest.mark.sanitize
@over(["?", "i1", "i4", "u8", "f2", "f4", "f8", "c8", "c16"])
@pytest.mark.parametrize("width", [1, 3])
def test_rows(dtype, width):
    rng, length = np.random.default_rng(0), 200 // width
    palette = np.concatenate([samples.hard(dtype, 3), np.array([0, -0.0]).astype(dtype)])
    check(rng.choice(palette, (length, width)), 0)
    if dtype.kind in "fc":
        nans = [NAN, -NAN, *([complex(1, NAN), complex(NAN, 1)] if dtype.kind == "c" else [])]
        check(rng.choice(np.array([*nans, 1, -0.0, 0], dtype), (length, width)), 0)


@pytest.mark.parametrize("axis", [0, 1, -1])
def test_slices_along_any_axis(axis):
    repeated = np.random.default_rng(0).integers(-1, 1, (3, 3, 3), "i4")
    check(np.tile(repeated, (2, 2, 2)), axis)


def test_wide_rows_take_few_sorts(sort_plans):
    host = np.tile(np.random.default_rng(0).integers(0, 256, 3000, "u1"), (6, 1))
    host[[0, 2, 4], [0, 1500, 2999]] += 1
    check(host, 0)
    assert len(sort_plans) <= 6


def test_one_axis_merges_nans_as_numpy_does():
    assert_equal(cupyprims.unique(cupy.asarray([NAN, 1, NAN]), axis=0), np.array([1, NAN]))


@pytest.mark.usefixtures("forbid_launches")
@pytest.mark.parametrize(
    ("argument", "axis", "error", "message"),
    [
        (np.ones, None, TypeError, r"cupy.asarray\(ar\)"),
        (cupy.empty, 1, np.exceptions.AxisError, "axis"),
        (cupy.empty, (0,), TypeError, "axis must be an integer or None"),
    ],
)
def test_errors(argument, axis, error, message):
    with pytest.raises(error, match=message):
        cupyprims.unique(argument(3), axis=axis)
