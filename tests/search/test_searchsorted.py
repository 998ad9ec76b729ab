"""`searchsorted` and `digitize`, by bisection and in trees."""

import cupy
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import cupyprims
from tests import samples
from tests.oracle import assert_same, ordered, stable_order
from tests.samples import COMPLEX, DTYPES, over
from tests.select.checks import device_copy

NAN, INF = float("nan"), float("inf")
in_each_regime = pytest.mark.usefixtures("search_regime")


def in_order(host):
    return host[stable_order(host)]


def check(a, v, sorter=None):
    for side in ("left", "right"):
        with np.errstate(invalid="ignore"):  # signalling NaNs
            expected = np.searchsorted(ordered(a), ordered(v), side, sorter)
        found = cupyprims.searchsorted(device_copy(a), device_copy(v), side, sorter)
        assert_same(found, expected)


@in_each_regime
@over(DTYPES + COMPLEX)
def test_every_dtype(dtype):
    check(in_order(samples.hard(dtype, 300)), samples.hard(dtype, 200, seed=1))


@in_each_regime
@pytest.mark.sanitize
@over(["f4", "i8"])
@pytest.mark.parametrize("length", [1, 2, 8, 16, 17, 127, 128, 129, 1024, 1025])
def test_every_place_in_a_row(dtype, length):
    check(np.arange(0, 2 * length, 2, dtype), np.arange(-1, 2 * length + 1).astype(dtype))


@in_each_regime
@given(a=samples.arrays(np.dtype("f4"), 300), seed=st.integers(0, 9))
def test_any_array(a, seed):
    check(in_order(a), np.concatenate([a, samples.hard(a.dtype, 30, seed)]))


@in_each_regime
def test_nans_infinities_and_zeros():
    a, v = [-INF, -0.0, 0.0, 1e-45, INF, NAN, -NAN], [-NAN, INF, 0.0, -0.0, -INF, 1e-45]
    a, v = (cupy.asarray(np.array(x, "f4")) for x in (a, v))
    assert cupyprims.searchsorted(a, v).tolist() == [5, 4, 1, 1, 0, 3]
    assert cupyprims.searchsorted(a, v, "right").tolist() == [7, 5, 3, 3, 1, 4]


@in_each_regime
@pytest.mark.parametrize(
    "names", ["i8 u8", "u8 i8", "i8 f4", "f8 i8", "f4 f8", "u1 i1", "? i2", "f2 i4", "f4 c8"]
)
def test_mixed_dtypes_are_promoted_as_in_numpy(names):
    small = np.arange(-3, 4)
    a, v = (np.append(samples.hard(np.dtype(x), 99), small.astype(x)) for x in names.split())
    check(in_order(a), v)


@over(samples.FLOATS[3:])
def test_bfloat16_against_a_dtype_that_numpy_cannot_promote_with_it(dtype):
    check(in_order(samples.hard(dtype, 99)), samples.hard(np.dtype("f2"), 99))


@in_each_regime
@pytest.mark.parametrize("sorter_dtype", ["i8", "u1"])
def test_a_sorter(sorter_dtype):
    a = samples.tied("f4", 200)
    check(a, samples.tied("f4", (5, 9), seed=1), a.argsort().astype(sorter_dtype))


@in_each_regime
@pytest.mark.sanitize
@pytest.mark.parametrize("length", [13, 150])
def test_several_rows(length):
    a, v = samples.tied("f4", (2, length, 3)).transpose(0, 2, 1), samples.tied("f4", (2, 3, 4, 5))
    expected = [
        np.sort(row).searchsorted(x)
        for row, x in zip(a.reshape(6, -1), v.reshape(6, -1), strict=True)
    ]
    expected = np.reshape(expected, v.shape)
    assert_same(cupyprims.searchsorted(cupy.asarray(np.sort(a)), v), expected)
    assert_same(cupyprims.searchsorted(device_copy(a), v, sorter=a.argsort()), expected)


@in_each_regime
def test_views_and_wide_positions(retune_sort):
    retune_sort(narrow_count_limit=0)
    a, v = np.sort(samples.tied("f4", 400))[::-1].copy(), samples.tied("f4", (9, 7), seed=1)
    check(a[::-3], v.T)
    unaligned = (samples.at_byte_offset(x, 1) for x in (np.sort(a), v))
    assert_same(cupyprims.searchsorted(*unaligned), np.sort(a).searchsorted(v))


@in_each_regime
@pytest.mark.sanitize
@pytest.mark.parametrize("length", [3, 200, 1025])
def test_disorder_and_a_bad_sorter_read_nothing_outside(length):
    a, v = (cupy.asarray(samples.random_bits(np.dtype("i4"), n)) for n in (length, 500))
    for sorter in (None, samples.hard(np.dtype("i8"), length), np.full(length, length)):
        found = cupyprims.searchsorted(a, v, sorter=sorter).get()
        assert 0 <= found.min() <= found.max() <= length


@pytest.mark.parametrize("v", [0.1, 2, True, np.float32(0.1), [], [[0.5], [3]]], ids=str)
def test_queries_on_the_host(v):
    a = np.array([0.1, 1, 2], "f4")
    assert_same(cupyprims.searchsorted(cupy.asarray(a), v, "right"), a.searchsorted(v, "right"))


@pytest.mark.usefixtures("forbid_launches")
def test_empty_inputs():
    check(np.ones(0), np.ones((2, 3)))
    check(np.ones(3), np.ones((0, 3)))
    assert_same(
        cupyprims.searchsorted(cupy.empty((0, 4)), cupy.empty((0, 2))), np.ones((0, 2), int)
    )
    assert_same(cupyprims.digitize(cupy.asarray([1.5]), []), np.digitize([1.5], []))


@in_each_regime
@pytest.mark.sanitize
@pytest.mark.parametrize("right", [False, True])
@pytest.mark.parametrize(
    "bins", [[0], [1, 1], [-INF, -0.0, 0, 2, 2, INF, NAN], range(-50, 50)], ids=str
)
def test_digitize(bins, right):
    x = np.append(samples.tied("f4", 97), np.array([NAN, INF, -INF], "f4")).reshape(4, 25)
    for edges in (list(bins), list(bins)[::-1]):
        assert_same(cupyprims.digitize(cupy.asarray(x), edges, right), np.digitize(x, edges, right))


@in_each_regime
@pytest.mark.parametrize("place", [1, 255, 256, 598])
def test_digitize_refuses_bins_out_of_order(place):
    bins = np.arange(600)
    bins[place] = -1
    for edges in (bins, bins[::-1]):
        with pytest.raises(ValueError, match="ascending or descending"):
            cupyprims.digitize(cupy.asarray([1]), cupy.asarray(edges))


def test_digitize_checks_the_bins_in_their_own_dtype_and_without_elements():
    for x, bins in (([0.5], [2**60, 2**60 - 1, 2**60 + 1]), ([], [1, 0, 2])):
        with pytest.raises(ValueError, match="ascending or descending"):
            cupyprims.digitize(cupy.asarray(x), bins)


@pytest.mark.usefixtures("forbid_launches")
@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        ("searchsorted(a.get(), 1)", TypeError, r"cupy.asarray\(a\)"),
        ("searchsorted(a, 'x')", TypeError, "v has the unsupported dtype"),
        ("searchsorted(a, 1, 'middle')", ValueError, "side must be one of"),
        ("searchsorted(a[0], 1)", ValueError, "at least one dimension"),
        ("searchsorted(a.reshape(2, 3), a)", ValueError, "leading axes of a"),
        ("searchsorted(a, 1, sorter=a)", TypeError, "sorter must hold integers"),
        ("searchsorted(a, 1, sorter=[0])", ValueError, "sorter must have the shape"),
        ("digitize(a, 1)", ValueError, "bins must have one dimension"),
        ("digitize(a, [1j])", TypeError, "bins must be real"),
        ("digitize(a.view('c16'), a)", TypeError, "x must be real"),
    ],
)
def test_errors(call, error, message):
    with pytest.raises(error, match=message):
        eval(call, {**vars(cupyprims), "a": cupy.asarray(np.ones(6))})
