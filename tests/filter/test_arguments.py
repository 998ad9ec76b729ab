"""The forms that arguments take, and a clear error for the rest."""

import cupy
import numpy as np
import pytest

from cupyprims import ndimage
from tests import oracle, samples
from tests.filter import checks

HOST = samples.random_bits(np.dtype("i2"), 20).reshape(4, 5)
CROSS = np.array([[0, 1, 0], [1, 1, 1], [0, 1, 0]])


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        ("median_filter(a)", ValueError, "pass a size or a footprint"),
        ("median_filter(a, 0)", ValueError, "size must be at least 1"),
        ("maximum_filter(a, (3, -1))", ValueError, "size must be at least 1"),
        ("maximum_filter1d(a, 0)", ValueError, "size must be at least 1"),
        ("maximum_filter(a, 2**31)", ValueError, "size must be at least 1 and below"),
        ("median_filter(a, 2**16)", ValueError, "too large"),
        ("median_filter(a, 2.5)", TypeError, "size must be an integer"),
        ("minimum_filter1d(a, (3,))", TypeError, "size must be an integer"),
        (
            "median_filter(a, (3, 3, 3))",
            ValueError,
            "size must be one value, or one for each of the 2",
        ),
        ("median_filter(a, footprint=np.zeros((3, 3)))", ValueError, "footprint is empty"),
        ("minimum_filter(a, footprint=np.ones((0, 3)))", ValueError, "footprint is empty"),
        ("median_filter(a, footprint=[1, 1])", ValueError, "footprint must have one axis for each"),
        ("median_filter(a, footprint=[[1], [1, 1]])", ValueError, "footprint must not be ragged"),
        ("median_filter(a, footprint=[['a']])", TypeError, "footprint must hold bools"),
        ("median_filter(a, 3, origin=2)", ValueError, "origin 2 lies outside .* from -1 to 1"),
        ("median_filter(a, 4, origin=(0, -3))", ValueError, "origin -3 lies outside"),
        ("maximum_filter(a, (3, 1), origin=1)", ValueError, "origin 1 lies outside"),
        ("median_filter(a, 3, origin=0.5)", TypeError, "origin must be an integer"),
        ("rank_filter(a, 9, 3)", ValueError, "rank 9 is out of range"),
        ("rank_filter(a, -6, footprint=cross)", ValueError, "rank -6 is out of range"),
        ("rank_filter(a, 1.0, 3)", TypeError, "rank must be an integer"),
        ("percentile_filter(a, 100.5, 3)", ValueError, "percentile must be from"),
        ("percentile_filter(a, np.nan, 3)", ValueError, "percentile must be from"),
        ("percentile_filter(a, [5, 6], 3)", TypeError, "percentile must be a real number"),
        ("median_filter(a, 3, mode='symmetric')", ValueError, "mode 'symmetric' is not supported"),
        ("median_filter(a, 3, mode=2)", ValueError, "mode 2 is not supported"),
        ("median_filter(a, 3, mode=['wrap'])", ValueError, "mode must be one value"),
        ("median_filter(a, 3, mode='constant', cval='1')", TypeError, "cval must be a real number"),
        ("median_filter(a, 3, mode='constant', cval=1j)", TypeError, "cval must be a real number"),
        ("median_filter(a, 3, axes=2)", np.exceptions.AxisError, "axes"),
        ("median_filter(a, 3, axes=(1, -1))", ValueError, "repeated axis"),
        ("maximum_filter1d(a, 3, -3)", np.exceptions.AxisError, "axis -3"),
        ("median_filter(a.get(), 3)", TypeError, "input"),
        ("median_filter(a.astype('c8'), 3)", TypeError, "input is complex"),
        ("median_filter(a, 3, output=a[1:])", ValueError, "output must have the result's shape"),
        ("median_filter(a, 3, output=a.get())", TypeError, "output must be a cupy.ndarray"),
        ("median_filter(a, 3, output='U3')", TypeError, "output has the unsupported dtype"),
        ("median_filter(a, 3, output=cupy.broadcast_to(a[0], a.shape))", ValueError, "broadcast"),
    ],
)
@pytest.mark.usefixtures("forbid_launches")
def test_bad_arguments_are_refused_before_any_launch(call, error, message):
    names = vars(ndimage) | {"a": cupy.asarray(HOST), "cross": CROSS, "np": np, "cupy": cupy}
    with pytest.raises(error, match=message):
        eval(call, names)


@pytest.mark.parametrize(
    ("dtype", "cval"),
    [
        *(("u1", x) for x in (-1, 256, 0.5, np.nan, np.inf, np.int64(300))),
        *(("?", 2), ("i8", 2**63), ("i8", 2.0**63), ("u8", 2**64)),
        *(("f2", 1e5), ("f4", -1e39), ("f8", 10**400), ("f8", 2**1024 - 1)),
    ],
    ids=lambda x: str(x)[:9],
)
@pytest.mark.usefixtures("forbid_launches")
def test_a_cval_that_the_dtype_cannot_hold(dtype, cval):
    with pytest.raises(ValueError, match=r"cval must be a number that .* holds"):
        ndimage.maximum_filter(cupy.asarray([1, 0], dtype), 3, mode="constant", cval=cval)


@pytest.mark.parametrize(
    ("dtype", "cvals"),
    [
        ("f4", [0.0, -0.0, 0.1, 1e-45, -np.inf, 7, np.float16(2)]),
        ("u8", [2**64 - 1, 3.0, True, np.uint64(2**63 + 1)]),
    ],
)
def test_a_cval_keeps_its_bits(dtype, cvals):
    image = cupy.asarray([1], dtype)
    for cval, expected in (*zip(cvals, cvals, strict=True), (cupy.asarray(5, "i2"), 5)):
        found = ndimage.median_filter(image, 3, mode="constant", cval=cval)
        oracle.assert_same(found, np.array([expected], dtype))


def test_a_cval_is_not_looked_at_without_a_constant_border():
    assert ndimage.median_filter(cupy.asarray([1], "u1"), 3, cval=np.nan).tolist() == [1]


@pytest.mark.parametrize(
    "form",
    [
        np.ndarray.tolist,
        lambda x: x * 0.5,
        np.asfortranarray,
        cupy.asarray,
        lambda x: cupy.asarray(x.T).T,
    ],
)
def test_the_forms_of_a_footprint(form):
    footprint = CROSS[:2]
    found = ndimage.median_filter(cupy.asarray(HOST), footprint=form(footprint))
    oracle.assert_same(found, checks.expected("median", HOST, footprint=footprint != 0))


@pytest.mark.parametrize(
    "size", [np.int8(3), np.array(3), [3, 3], np.array([3, 3]), (np.uint8(3), 3)]
)
def test_the_forms_of_a_size(size):
    found = ndimage.median_filter(cupy.asarray(HOST), size)
    oracle.assert_same(found, checks.expected("median", HOST, size=3))


def test_a_footprint_overrides_a_size_with_a_warning_at_the_call():
    with pytest.warns(UserWarning, match="ignoring size") as caught:
        found = ndimage.median_filter(cupy.asarray(HOST), 5, CROSS)
    assert caught[0].filename == __file__
    oracle.assert_same(found, checks.expected("median", HOST, footprint=CROSS != 0))
