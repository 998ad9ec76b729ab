"""`rankdata`, on chip and in long rows, against SciPy."""

import cupy
import numpy as np
import pytest
import scipy.stats
from hypothesis import given
from hypothesis import strategies as st

import cupyprims
from tests import samples
from tests.oracle import assert_equal, assert_same, ordered
from tests.samples import COMPLEX, DTYPES, over
from tests.select.checks import device_copy

pytestmark = pytest.mark.usefixtures("small_runs")

NAN = float("nan")
METHODS = ("average", "min", "max", "dense", "ordinal")


def check(host, axis=None, methods=METHODS, nan_policy="omit", array=None):
    array = device_copy(host) if array is None else array
    for method in methods:
        with np.errstate(invalid="ignore"):  # signalling NaNs
            # From 1.18, SciPy rounds the ranks to the dtype of narrow floats.
            wide = ordered(host).astype(
                {"f": "f8", "V": "f8", "c": "c16"}.get(host.dtype.kind, host.dtype)
            )
            expected = scipy.stats.rankdata(wide, method, axis=axis, nan_policy=nan_policy)
        found = cupyprims.rankdata(array, method, axis=axis, nan_policy=nan_policy)
        assert found.flags.c_contiguous
        assert_equal(found, expected.real.astype("f8"))


@over(DTYPES + COMPLEX)
def test_every_dtype(dtype):
    host = samples.hard(dtype, 600)
    for length in (12, 200, 600):
        check(host.reshape(-1, length), 1, ("average", "ordinal"))


@pytest.mark.sanitize
@pytest.mark.parametrize("nan_policy", ["omit", "propagate"])
@pytest.mark.parametrize("axis", [0, 1])
@pytest.mark.parametrize(
    "shape", [(70, 1), (40, 3), (9, 16), (5, 100), (3, 256), (3, 2300), (2, 5001)], ids=str
)
def test_each_regime(shape, axis, nan_policy):
    host = samples.tied("f4", shape)
    host[1, ::3] = NAN
    check(host if axis else host.T.copy(), axis, nan_policy=nan_policy)


@pytest.mark.parametrize("shape", [(1, 2300, 1), (2, 2300, 3), (1, 2300, 70)], ids=str)
def test_long_rows_on_a_middle_axis(shape):
    check(samples.tied("f8", shape), 1, ["average"])


@pytest.mark.sanitize
@pytest.mark.parametrize(
    "runs",
    [[9000], [1, 7000, 1], [2048] * 3, [2047, 2, 2047, 1], [5, 4091, 1, 4095], [1] * 4100],
    ids=len,
)
def test_runs_across_tiles(runs):
    host = np.random.default_rng(0).permutation(np.repeat(np.arange(len(runs), dtype="i2"), runs))
    check(np.stack([host, -host]), 1, ("average", "dense"))


@given(host=samples.arrays(np.dtype("f4"), 700), method=st.sampled_from(METHODS))
def test_any_array(host, method):
    check(host, methods=[method])


def test_the_limits_of_int64():
    host = np.array([-(2**63), 2**63 - 1, -(2**63) + 1, -(2**63), 2**63 - 2, 2**63 - 1])
    assert cupyprims.rankdata(cupy.asarray(host)).tolist() == [1.5, 5.5, 3, 1.5, 4, 5.5]
    for repeats in (1, 30, 100):
        check(np.tile(host, repeats))


@pytest.mark.parametrize("length", [5, 100, 300])
def test_rows_of_nothing_but_nans(length):
    host = np.ones((3, length))
    host[1] = NAN
    for nan_policy in ("omit", "propagate"):
        check(host, 1, nan_policy=nan_policy)


@pytest.mark.parametrize("axis", [None, 0, 1, -1])
def test_views_and_wide_indices(retune_sort, axis):
    retune_sort(narrow_count_limit=0)
    host = samples.tied("i4", (3, 900, 2))
    for view in (host[::-1], np.asfortranarray(host), np.broadcast_to(host[:1], host.shape)):
        check(view, axis, ["max"])
    check(host, axis, ["max"], array=samples.at_byte_offset(host, 1))


@pytest.mark.parametrize(("shape", "axis"), [((), None), ((0,), None), ((0, 3), 1), ((3, 0), 1)])
def test_scalars_and_empty_arrays(shape, axis):
    check(np.ones(shape, "f4"), axis)


def test_raise_refuses_only_a_nan():
    assert_same(cupyprims.rankdata(cupy.asarray([2.0, 1]), nan_policy="raise"), np.array([2.0, 1]))
    with pytest.raises(ValueError, match="a has a NaN"):
        cupyprims.rankdata(cupy.asarray([2, NAN]), nan_policy="raise")


@pytest.mark.usefixtures("forbid_launches")
@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        (dict(method="mean"), ValueError, "method must be one of"),
        (dict(nan_policy=None), ValueError, "nan_policy must be one of"),
        (dict(axis=1), np.exceptions.AxisError, "axis"),
        (dict(axis=(0,)), TypeError, "axis must be an integer or None"),
    ],
)
def test_errors(options, error, message):
    with pytest.raises(error, match=message):
        cupyprims.rankdata(cupy.empty(3), **options)
