"""Each of NumPy's methods, with its dtypes and roundings."""

from typing import get_args

import cupy
import numpy as np
import pytest

import cupyprims
from cupyprims._select import ranks
from cupyprims._select.problem import PICK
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


Q_FORMS = [0, 1, 0.3, 0.7, np.float64(0.7), [0, 1], [0.3, 0.7]]


@every_method
@over(["i1", "i8", "f2", "f4"])
def test_the_form_of_q_sets_the_dtype_and_the_rounding(dtype, method):
    host = np.random.default_rng(0).normal(0, 20, (20, 11)).astype(dtype)
    for q in Q_FORMS:
        check(host, q, 1, method=method)
    for q in (30, 72.5, [10, 90]):
        check(host, q, 1, "percentile", method=method)


@every_method
@over(["i1", "i8", "f2", "f4"])
def test_a_narrow_q_sets_the_dtype_and_counts_at_its_exact_value(dtype, method):
    host = np.random.default_rng(0).normal(0, 20, (20, 11)).astype(dtype)
    for name, q in [
        ("quantile", np.float32(0.3)),
        ("quantile", np.array([0.3, 0.7], "f2")),
        ("percentile", np.float32(33)),
    ]:
        found = getattr(cupyprims, name)(cupy.asarray(host), q, 1, method=method).get()
        assert found.dtype == getattr(np, name)(host, q, 1, method=method).dtype
        expected = getattr(np, name)(host, q.astype("f8"), 1, method=method)
        if found.dtype == expected.dtype:
            np.testing.assert_array_equal(found, expected)
        else:  # three roundings to that dtype, of numbers below 64
            np.testing.assert_allclose(found, expected, atol=64 * np.finfo(found.dtype).eps)


@over(["f2", "f4"])
def test_a_narrow_q_keeps_numpys_bits_where_the_rank_is_exact(dtype):
    host = np.random.default_rng(0).normal(0, 20, (200, 12)).astype(dtype)
    check(host, np.array([0.25, 0.625], dtype), 1)


@over([dtype for dtype in DTYPES if dtype.kind != "b"])
@pytest.mark.parametrize("q", [0.3, 0.8, [0.5, 0.9]], ids=str)
def test_between_any_two_elements(dtype, q):
    """Subnormals are kept, and no gap overflows or wraps."""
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


@every_method
@pytest.mark.parametrize("length", [1000, 4100, 70_001])
def test_the_ranks_of_a_float16_q_are_not_rounded(length, method):
    host, q = np.arange(float(length)), np.array([0, 0.5, 0.75, 1], "f2")
    for name, scale in (("quantile", 1), ("percentile", 100)):
        found = getattr(cupyprims, name)(cupy.asarray(host), q * scale, method=method)
        assert_equal(found, np.quantile(host, q.astype("f8"), method=method))


def test_the_ranks_of_a_float32_q_are_not_rounded():
    q = np.array([0.5, 1], "f4")
    picks = ranks.picks_of(2**25 + 3, q.astype("f8").tobytes(), 1, "lower", np.dtype("f4"))
    assert [rank for rank, *_ in PICK.iter_unpack(picks)] == [2**24 + 1, 2**25 + 2]


MOST = {code: float(np.finfo(code).max) for code in ("f2", "f4", "f8")}


@pytest.mark.sanitize
@pytest.mark.parametrize("padding", [0, 100, 1200], ids=["network", "block", "sieve"])
@pytest.mark.parametrize(
    ("dtype", "low", "high", "middle"),
    [
        ("i1", -128, 127, -0.5),
        ("i2", -32768, 100, -16334),
        ("i4", -(2**31), 2**31 - 1, -0.5),
        ("i8", -(2**63) + 2, 2**63 - 1, 0.5),
        ("i8", 2**53 + 1, 2**53 + 3, 2**53 + 2),
        ("u8", 2**64 - 3, 2**64 - 1, 2**64),
        ("f2", -65504, 64, -32720),
        *((code, -most, most, 0) for code, most in MOST.items()),
        *((code, most, most, most) for code, most in MOST.items()),
        *((code, 1, INF, INF) for code in MOST),
        ("f4", INF, INF, INF),
        ("f4", -INF, 1, -INF),
        ("f4", -INF, INF, np.nan),
    ],
)
def test_no_step_overflows(dtype, low, high, middle, padding):
    a = cupy.asarray(np.array([high, low] * (padding + 1), dtype))
    for found in (
        cupyprims.median(a),
        cupyprims.nanmedian(a),
        cupyprims.quantile(a, 0.5),
        cupyprims.percentile(a, [50], method="midpoint")[0],
        cupyprims.quantile(a, [0.5] * 9)[0],  # through the sort
    ):
        np.testing.assert_equal(float(found), float(middle))


def test_a_weight_does_not_underflow():
    assert float(cupyprims.quantile(cupy.asarray([1, INF], "f2"), 1e-10)) == INF
    assert_same(cupyprims.quantile(cupy.asarray([0, 60_000], "f2"), 1e-8), np.float16(6e-4))


def test_each_part_of_a_complex_median_is_a_mean_of_its_own():
    a = cupy.asarray([complex(3e38, 1), complex(3e38, INF)], "c8")
    assert_same(cupyprims.median(a), np.complex64(complex(3e38, INF)))
