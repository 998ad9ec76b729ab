"""Quantiles that skip NaNs, that have weights, or that are very many."""

import warnings
from typing import get_args

import cupy
import numpy as np
import pytest

import cupyprims
from cupyprims._select.ranks import Method
from tests import samples
from tests.oracle import assert_equal, assert_same
from tests.samples import over
from tests.select.checks import check_nanquantiles, check_quantiles, device_copy

pytestmark = pytest.mark.usefixtures("small_selection")

NAN, INF = float("nan"), float("inf")
Q = [0, 0.1, 0.25, 0.5, 0.7, 1]


def with_nans(shape, dtype="f4"):
    """Each row has another share of NaNs, from none to all."""
    rng = np.random.default_rng(0)
    host = rng.standard_normal(shape).astype(dtype)
    host[rng.random(shape) < np.linspace(0, 1, shape[0])[:, None]] = NAN
    return host


@pytest.mark.sanitize
@over(samples.FLOATS)
@pytest.mark.parametrize("shape", [(12, 12), (4, 200), (4, 2500)], ids=str)
def test_each_regime(dtype, shape):
    host = with_nans(shape, dtype)
    for q in (0.3, [0, 0.8, 1], np.linspace(0, 1, 7)):
        check_nanquantiles(host, q, 1)
    check_nanquantiles(host.T.copy(), 0.3, 0)


@pytest.mark.parametrize("method", get_args(Method))
def test_each_method(method):
    host = with_nans((30, 13))
    with warnings.catch_warnings(action="ignore"):  # of a slice of NaNs
        for q in (30, [0, 10, 25, 50, 100]):
            expected = np.nanpercentile(host, q, 1, method=method, keepdims=True)
            found = cupyprims.nanpercentile(cupy.asarray(host), q, 1, method=method, keepdims=True)
            assert_equal(found, expected)


def test_integers_have_no_nans():
    host = samples.tied("i2", (5, 30))
    assert_same(cupyprims.nanquantile(cupy.asarray(host), Q, 1), np.quantile(host, Q, 1))


@over(["f4", "i4"])
def test_the_nanquantile_of_nothing_is_nan(dtype):
    found = cupyprims.nanquantile(cupy.empty((3, 0), dtype), [0.5], 1, method="lower")
    assert_equal(found, np.full((1, 3), NAN, "f4" if dtype == "f4" else "f8"))


@pytest.mark.sanitize
@pytest.mark.parametrize("shape", [(1, 700), (20, 9)], ids=str)
def test_many_q_take_one_sort_and_one_gather(watch_plans, shape):
    plans, q = watch_plans("plan_statistic", "plan_sort"), np.linspace(0, 1, 300).reshape(3, 100)
    check_quantiles(samples.tied("f4", shape), q, 1)
    assert [launch.name for launch in plans[0].launches] == ["pick"]
    assert len(plans) == 2
    check_nanquantiles(with_nans(shape), q, 1)
    host = np.arange(50.0)
    assert_same(cupyprims.percentile(cupy.asarray(host), 100 * q), np.percentile(host, 100 * q))


def check_weighted(host, weights, axis=None, q=Q, name="quantile", **options):
    options |= dict(method="inverted_cdf")
    expected = getattr(np, name)(host, q, axis, weights=weights, **options)
    found = getattr(cupyprims, name)(
        device_copy(host), q, axis, weights=device_copy(weights), **options
    )
    assert_equal(found, np.asarray(expected))


@pytest.mark.sanitize
@over(["f4", "i8", "u1"])
@pytest.mark.parametrize("length", [1, 7, 8, 15, 16, 17, 700])
def test_weights(dtype, length):
    weights = np.random.default_rng(0).integers(0, 4, (3, length))
    weights[:, 0] = 1
    host = samples.tied(dtype, (3, length))
    check_weighted(host, weights, 1, np.linspace(0, 1, 41))
    check_weighted(host.T, weights[0].astype("f4"), 0, 30, "percentile", keepdims=True)


@pytest.mark.parametrize("axis", [None, 1, (0, 2), (2, 0), (1, 2), ()], ids=str)
def test_weights_over_any_axes(axis):
    rng = np.random.default_rng(0)
    host = rng.standard_normal((3, 4, 5))
    check_weighted(np.asfortranarray(host), rng.random(host.shape), axis)
    if axis:
        weights = rng.random(np.take(host.shape, axis))
        in_order = np.transpose(weights, np.argsort(np.atleast_1d(axis)))
        spread = np.expand_dims(in_order, tuple({0, 1, 2} - {*np.atleast_1d(axis).tolist()}))
        options = dict(axis=axis, method="inverted_cdf")
        expected = np.quantile(host, Q, weights=np.broadcast_to(spread, host.shape), **options)
        assert_same(cupyprims.quantile(cupy.asarray(host), Q, weights=weights, **options), expected)


def test_a_weight_of_zero_is_never_chosen():
    weights = np.tile([0, 0.1, 0, 0], 200)
    check_weighted(np.arange(800), weights, q=[0, 1])
    q = np.linspace(0, 1, 201)
    found = cupyprims.quantile(cupy.arange(800), q, method="inverted_cdf", weights=weights)
    assert weights[found.get()].all()


def test_a_short_row_sums_its_weights_in_numpys_order(retune_select):
    retune_select(least_chunk_bits=10)
    check_weighted(np.arange(1000), np.full(1000, 0.1), q=np.linspace(0, 1, 101))


def test_weights_beside_nans():
    host, weights = with_nans((5, 30)), np.random.default_rng(0).random((5, 30))
    check_weighted(host, weights, 1)
    weights[np.isnan(host)] = NAN
    with warnings.catch_warnings(action="ignore"):  # of a slice of NaNs
        check_weighted(host, weights, 1, name="nanquantile")


@pytest.mark.parametrize(
    ("weights", "message"),
    [
        ([3, -1], "not be negative"),
        ([0, 0], "not all zero"),
        ([1, INF], "finite"),
        ([1, NAN], "finite"),
    ],
)
def test_bad_weights_leave_out_as_it_was(weights, message):
    a, out = cupy.asarray(np.ones((2, 2))), cupy.asarray([7.0, 7])
    with pytest.raises(ValueError, match=message):
        cupyprims.quantile(a, 0.5, 1, out, method="inverted_cdf", weights=[[1, 1], weights])
    assert out.tolist() == [7, 7]


@pytest.mark.usefixtures("forbid_launches")
@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        (dict(method="linear"), ValueError, "inverted_cdf"),
        (dict(axis=None), TypeError, "unless an axis is given"),
        (dict(axis=0), ValueError, "or of its reduced axes"),
        (dict(weights=[1j] * 3), TypeError, "weights must be real"),
        (dict(weights="x"), TypeError, "unsupported dtype"),
    ],
)
def test_errors_of_weights(options, error, message):
    usual = dict(axis=1, method="inverted_cdf", weights=[1, 1, 1])
    with pytest.raises(error, match=message):
        cupyprims.quantile(cupy.empty((2, 3)), 0.5, **usual | options)
