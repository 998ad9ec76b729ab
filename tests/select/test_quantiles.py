"""Each of NumPy's methods, with its dtypes and roundings."""

from typing import get_args

import cupy
import numpy as np
import pytest

import cupyprims
from cupyprims._select.ranks import Method
from tests import samples
from tests.oracle import assert_equal, assert_same
from tests.samples import DTYPES, over
from tests.select import checks

pytestmark = pytest.mark.usefixtures("small_selection")

INF = float("inf")
every_method = pytest.mark.parametrize("method", get_args(Method))


def check(host, q, axis=None, name="quantile", **options):
    found = getattr(cupyprims, name)(cupy.asarray(host), q, axis, **options)
    with np.errstate(all="ignore"):
        assert_equal(found, np.asarray(getattr(np, name)(host, q, axis, **options)))


@every_method
def test_every_rank_and_what_lies_between(method):
    q = np.concatenate([np.arange(49) / 48, np.arange(11) / 10, [1 / 3, 1e-300, 1 - 1e-16]])
    for length in (1, 2, 3, 4, 10, 11, 12):
        host = np.random.default_rng(length).standard_normal((2, length))
        check(host, q, 1, method=method)


@every_method
@pytest.mark.parametrize("length", [250, 1200])
def test_longer_rows(method, length):
    check(np.random.default_rng(0).standard_normal(length), [0, 0.1, 0.5, 0.999], method=method)


Q_FORMS = [0, 1, 0.3, 0.7, np.float32(0.3), np.float64(0.7), [0, 1], np.array([0.3, 0.7], "f2")]


@every_method
@over(["i1", "i8", "f2", "f4"])
def test_the_form_of_q_sets_the_dtype_and_the_rounding(dtype, method):
    host = np.random.default_rng(0).normal(0, 20, (20, 11)).astype(dtype)
    for q in Q_FORMS:
        check(host, q, 1, method=method)
    for q in (30, 72.5, [10, 90], np.float32(33)):
        check(host, q, 1, "percentile", method=method)


@over([dtype for dtype in DTYPES if dtype.kind != "b"])
@pytest.mark.parametrize("q", [0.3, 0.8, [0.5, 0.9]], ids=str)
def test_between_any_two_elements(dtype, q):
    """Subnormals are kept, and a gap overflows or wraps as NumPy's does."""
    checks.check_quantiles(samples.hard(dtype, 400).reshape(-1, 2), q, 1)


@pytest.mark.parametrize("padding", [0, 100, 600])
def test_a_quantile_on_an_element_is_that_element_beside_an_infinity(padding):
    host = np.array([-INF] * (padding + 1) + [3] + [INF] * (padding + 1))
    assert_same(cupyprims.quantile(cupy.asarray(host), [0, 0.5, 1]), np.array([-INF, 3, INF]))


@every_method
def test_a_nan_makes_every_quantile_nan(method):
    check(np.array([[1, np.nan, 2], [4, 6, 5]]), [0, 0.4], 1, method=method)


@pytest.mark.parametrize("q", [[], [[0.1, 0.2, 0.3]] * 2, (0.5,), np.array(0.5)], ids=str)
@pytest.mark.parametrize("keepdims", [False, True])
def test_the_axes_of_q_come_first(q, keepdims):
    host = np.arange(24.0).reshape(2, 3, 4)
    expected = np.stack([np.quantile(host, x, 1, keepdims=keepdims) for x in [*np.ravel(q), 0]])
    expected = expected[:-1].reshape(np.shape(q) + expected.shape[1:])
    assert_same(cupyprims.quantile(cupy.asarray(host), q, 1, keepdims=keepdims), expected)


def test_q_on_the_device():
    host, q = np.arange(12, dtype="f4"), np.array([0.2, 0.9], "f4")
    assert_same(cupyprims.quantile(cupy.asarray(host), cupy.asarray(q)), np.quantile(host, q))


def test_a_float16_q_does_not_overflow_in_a_long_row():
    array = cupy.asarray(np.arange(70_001.0))
    assert cupyprims.quantile(array, np.array([0, 0.5], "f2")).tolist() == [0, 35_000]
