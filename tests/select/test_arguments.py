"""Errors come before any launch; empty arrays, scalars and `out` work."""

import cupy
import numpy as np
import pytest

import cupyprims
from tests import samples
from tests.oracle import assert_equal, assert_same

pytestmark = pytest.mark.usefixtures("small_selection")

HOST = np.random.default_rng(0).standard_normal((3, 4), "f4")
AxisError = np.exceptions.AxisError


@pytest.mark.usefixtures("forbid_launches")
@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        ("top_k(a, 5)", ValueError, "k must lie from 0 to the length of the axis, 4, not 5"),
        ("top_k(a, -1)", ValueError, "k must lie"),
        ("top_k(a, 1.0)", TypeError, "k must be an integer"),
        ("top_k(a, 1, mode='max')", ValueError, "mode must be one of .*'largest'"),
        ("top_k(a, 1, mode=[])", ValueError, "mode must be one of"),
        ("top_k(a, 1, axis=2)", AxisError, "axis"),
        ("top_k(a[0, 0], 1)", AxisError, "axis"),
        ("top_k(host, 1)", TypeError, r"cupy.asarray\(a\)"),
        ("partition(a, 4)", ValueError, "kth must lie from -4 to 3 on this axis, not 4"),
        ("partition(a, [0, -4], 0)", ValueError, "kth must lie from -3 to 2"),
        ("partition(a, 2**70)", ValueError, "kth must lie"),
        ("partition(a, 1.0)", TypeError, "kth must be an integer"),
        ("partition(a, True)", TypeError, "kth must be an integer"),
        ("partition(a, [[1]])", ValueError, "kth must have at most one dimension"),
        ("partition(a[0, 0], 0)", AxisError, "axis"),
        ("argpartition(a, 12, None)", ValueError, "kth must lie from -12 to 11"),
        ("argpartition(a, None)", TypeError, "kth must be an integer"),
        ("median(a, 2)", AxisError, "axis"),
        ("median(a, (0, 0))", ValueError, "repeated"),
        ("median(a, 1.0)", TypeError, "axis must be"),
        ("median(a, 0, a[1:, 0])", ValueError, r"out must have the result's shape \(4,\)"),
        ("nanmedian(a, 0, host[0])", TypeError, "out must be a cupy.ndarray"),
        ("nanmedian(host)", TypeError, r"cupy.asarray\(a\)"),
        ("quantile(a, 1.01)", ValueError, "q must lie from 0 to 1, not 1.01"),
        ("quantile(a, [0.5, -1e-9])", ValueError, "q must lie from 0 to 1"),
        ("quantile(a, float('nan'))", ValueError, "q must lie from 0 to 1, not nan"),
        ("percentile(a, 101)", ValueError, "q must lie from 0 to 100, not 101"),
        ("quantile(a, '0.5')", TypeError, "q must be a real number"),
        ("quantile(a, 0.5j)", TypeError, "q must be a real number"),
        ("quantile(a, [[[0.5]]])", ValueError, "q must have at most two dimensions"),
        ("quantile(a, [0.5, [0.5]])", ValueError, "q must not be ragged"),
        ("quantile(a, 0.5, method='cubic')", ValueError, "method must be one of .*'hazen'"),
        ("quantile(a.view('c8'), 0.5)", TypeError, "a must be real"),
        ("quantile(a.view('?'), 0.5)", TypeError, "cannot interpolate between bools.*'lower'"),
        ("quantile(a[:0], 0.5, 0)", ValueError, "empty along a reduced axis"),
        ("quantile(a, [0.5], 0, a[0])", ValueError, r"out must have the result's shape \(1, 4\)"),
    ],
)
def test_errors(call, error, message):
    with pytest.raises(error, match=message):
        eval(call, {**vars(cupyprims), "a": cupy.asarray(HOST), "host": HOST})


@pytest.mark.usefixtures("forbid_launches")
def test_empty_results():
    a, empty = cupy.asarray(HOST), cupy.empty((0, 4), "f4")
    values, indices = cupyprims.top_k(a, 0)
    assert_same(values, HOST[:, :0])
    assert_same(indices, np.empty((3, 0), "i8"))
    assert_same(cupyprims.top_k(empty, 2).values, HOST[:0, :2])
    assert_same(cupyprims.partition(empty, 7, 0), HOST[:0])
    assert_same(cupyprims.argpartition(empty, 1), np.empty((0, 4), "i8"))
    assert_same(cupyprims.median(empty, 1), HOST[:0, 0])
    assert_same(cupyprims.quantile(empty, [0.5], 1), np.empty((1, 0)))


@samples.over(["i1", "c8", *samples.FLOATS])
def test_the_median_of_nothing_is_nan(dtype):
    expected = np.full(4, np.nan, "f8" if dtype.kind == "i" else dtype)
    for function in (cupyprims.median, cupyprims.nanmedian):
        assert_equal(function(cupy.empty((0, 4), dtype), 0), expected)


def test_scalars():
    a = cupy.asarray(np.float32(2.5))
    assert_same(cupyprims.median(a), np.float32(2.5))
    assert_same(cupyprims.quantile(a, [0.2, 1]), np.array([2.5, 2.5]))
    assert_same(cupyprims.argpartition(a, 0), np.array([0]))
    assert_same(cupyprims.partition(a, 0, None), np.array([2.5], "f4"))


def test_k_may_be_any_integer_and_the_result_is_named():
    top = cupyprims.top_k(cupy.asarray(HOST), np.int8(2), mode="smallest")
    assert isinstance(top, cupyprims.ValuesIndices)
    assert_same(top.values, np.sort(HOST)[:, :2])


@pytest.mark.parametrize(
    "make_out",
    [
        lambda a: cupy.empty(4, "f4"),
        lambda a: cupy.empty(4, "f8"),
        lambda a: cupy.empty(4, "i2"),
        lambda a: cupy.empty(8, "f4")[::-2],
        lambda a: samples.at_byte_offset(HOST[0], 1),
        lambda a: a[1],
    ],
    ids=["plain", "wider", "integer", "strided", "unaligned", "overlapping"],
)
@pytest.mark.parametrize(("name", "q"), [("median", ()), ("percentile", (30,))])
def test_out(make_out, name, q):
    a = cupy.asarray(10 * HOST)
    out = make_out(a)
    assert getattr(cupyprims, name)(a, *q, 0, out) is out
    assert_same(out, getattr(np, name)(10 * HOST, *q, 0).astype(out.dtype))


def test_overwrite_input_leaves_the_input_alone():
    host = samples.tied("f4", (2, 250))
    a = cupy.asarray(host)
    cupyprims.median(a, overwrite_input=True)
    cupyprims.quantile(a, np.linspace(0, 1, 9), overwrite_input=True)
    assert_same(a, host)
