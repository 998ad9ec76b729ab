"""The modes of `pad` that are composed from array operations."""

import cupy
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import cupyprims
from cupyprims._core import casts
from cupyprims._core.dtypes import FORMATS
from tests import samples
from tests.oracle import assert_equal, assert_same, to_host
from tests.samples import COMPLEX, DTYPES, FLOATS, on_device, over

NATIVE = [dtype for dtype in (*DTYPES, *COMPLEX) if dtype.name != "bfloat16"]
WIDTHS = ((3, 11), (9, 0), (1, 2))
SHAPE = (4, 3, 5)


def numpy_pad(*arguments, **keywords):
    with np.errstate(all="ignore"):
        return np.pad(*arguments, **keywords)


def check(host, widths, mode, **keywords):
    padded, expected = (
        pad(array, widths, mode, **keywords)
        for pad, array in ((cupyprims.pad, on_device(host)), (numpy_pad, host))
    )
    assert_equal(padded, expected)
    assert padded.flags.f_contiguous == expected.flags.f_contiguous


def numbers(dtype, shape=SHAPE, scale=30):
    parts = np.random.default_rng(0).standard_normal((2, *shape)) * scale
    if dtype.kind in "bu":
        return (parts[0] > 10 if dtype.kind == "b" else abs(parts[0])).astype(dtype)
    return (parts[0] + 1j * parts[1] if dtype.kind == "c" else parts[0]).astype(dtype)


def hard(dtype):
    """Complex infinities are left out: what their products give is not defined."""
    return numbers(dtype) if dtype.kind == "c" else samples.hard(dtype, 60).reshape(SHAPE)


@over(NATIVE)
@pytest.mark.parametrize("ends", [{}, {"end_values": (7, 2.5)}, {"end_values": [[1], [20], [3]]}])
def test_linear_ramp(dtype, ends):
    check(numbers(dtype), WIDTHS, "linear_ramp", **ends)


def test_a_ramp_must_end_within_an_integer_dtype():
    array = cupy.asarray([[2]], "u1")
    padded = cupyprims.pad(array[0], 2, "linear_ramp", end_values=(0, 255))
    assert padded.tolist() == [0, 1, 2, 128, 255]
    for ends in (256, (-1, 9), -0.5, np.nan, [[1], [300]]):
        with pytest.raises(OverflowError, match="end_values must fit uint8"):
            cupyprims.pad(array, 2, "linear_ramp", end_values=ends)


@over(["i4", "f2", "f4", "f8"])
def test_a_ramp_with_a_flat_line_rounds_as_numpy_does(dtype):
    host = np.arange(400).reshape(200, 2).astype(dtype)
    check(host, ((0, 0), (49, 98)), "linear_ramp", end_values=((0, 0), (0, 0)))


@over(NATIVE)
@pytest.mark.parametrize("mode", ["reflect", "symmetric"])
def test_odd_reflections(dtype, mode):
    check(numbers(dtype), WIDTHS, mode, reflect_type="odd")
    check(hard(dtype), WIDTHS, mode, reflect_type="odd")


@given(st.integers(1, 5), st.integers(0, 40), st.integers(0, 40), st.booleans())
def test_wide_odd_reflections_round_as_numpy_does(length, before, after, skips_edge):
    mode = "reflect" if skips_edge else "symmetric"
    check(numbers(np.dtype("f4"), (length, 2)), ((before, after), (0, 0)), mode, reflect_type="odd")


@over(NATIVE)
@pytest.mark.parametrize("mode", ["maximum", "minimum", "median"])
@pytest.mark.parametrize("length", [None, ((1, 2), (9, 2), (3, 4))])
def test_order_statistics(dtype, mode, length):
    check(numbers(dtype), WIDTHS, mode, stat_length=length)
    if mode != "median":
        check(hard(dtype), WIDTHS, mode, stat_length=length)
    elif FORMATS[dtype].is_float:  # the greatest integers overflow as floats
        with np.errstate(all="ignore"):
            check(hard(dtype) / 2, WIDTHS, mode, stat_length=length)  # or NumPy's sums would too


@over(["f2", "f4", "f8", "c8"])
@pytest.mark.parametrize("mode", ["mean", "median"])
def test_a_sum_does_not_overflow(dtype, mode):
    host = np.full(4, np.finfo(dtype).max, dtype)
    assert_same(cupyprims.pad(cupy.asarray(host), 1, mode), np.pad(host, 1, "edge"))


@over(NATIVE)
def test_mean(dtype):
    host = numbers(dtype)
    check(host, WIDTHS, "mean", stat_length=2)
    actual, expected = cupyprims.pad(on_device(host), WIDTHS, "mean"), np.pad(host, WIDTHS, "mean")
    if dtype.kind in "fc":  # the order of a sum is not promised
        np.testing.assert_allclose(to_host(actual), expected, atol=100 * np.finfo(dtype).eps)
    else:
        assert_same(actual, expected)


@over(["f4", "c8"])
@pytest.mark.parametrize(
    ("mode", "keywords"),
    [
        ("linear_ramp", {}),
        ("linear_ramp", {"end_values": [[1e-41], [0], [0]]}),
        ("mean", {"stat_length": 2}),
        ("median", {}),
        ("reflect", {"reflect_type": "odd"}),
    ],
)
def test_subnormals_are_kept(dtype, mode, keywords):
    check(numbers(dtype, scale=1e-40), WIDTHS, mode, **keywords)


@pytest.mark.parametrize("mode", ["maximum", "minimum", "mean", "median", "reflect"])
def test_bfloat16(mode):
    bfloat16 = np.dtype(pytest.importorskip("ml_dtypes").bfloat16)
    keywords = {"mean": {"stat_length": 2}, "reflect": {"reflect_type": "odd"}}.get(mode, {})
    check(numbers(bfloat16), WIDTHS, mode, **keywords)


def test_a_bfloat16_ramp_is_the_float32_one_rounded():
    """Whether NumPy itself takes it depends on the version of ml_dtypes."""
    bfloat16 = pytest.importorskip("ml_dtypes").bfloat16
    host, widths = numbers(np.dtype(bfloat16)), ((3, 11), (0, 0), (0, 0))
    for ends in (0, 2.5, [[1], [20], [3]]):
        expected = np.pad(host.astype("f4"), widths, "linear_ramp", end_values=ends)
        actual = cupyprims.pad(cupy.asarray(host), widths, "linear_ramp", end_values=ends)
        assert_same(actual, expected.astype(bfloat16))
    actual = cupyprims.pad(cupy.asarray([1], bfloat16), 2, "linear_ramp", end_values=bfloat16(4))
    assert_same(actual, np.array([4, 2.5, 1, 2.5, 4], bfloat16))


@pytest.mark.parametrize("mode", ["linear_ramp", "maximum", "median"])
@pytest.mark.parametrize("view", [np.transpose, lambda a: a[::-2, :1], lambda a: a[0, 0, 0, ...]])
def test_layouts(mode, view):
    check(view(numbers(np.dtype("f4"))), (2, 1), mode)


@pytest.mark.parametrize("mode", ["mean", "median"])
@pytest.mark.filterwarnings("ignore:Mean of empty slice")
def test_a_statistic_of_nothing_is_nan(mode):
    check(np.array([1.0, 2.0]), (1, 2), mode, stat_length=(0, 1.6))


@pytest.mark.parametrize("mode", ["linear_ramp", "maximum", "mean", "median", "empty"])
def test_an_empty_array_grows_along_its_other_axes(mode):
    assert cupyprims.pad(cupy.empty((0, 2), "f4"), ((0, 0), (1, 2)), mode).shape == (0, 5)


def test_empty():
    host = numbers(np.dtype("i2"))
    assert_same(cupyprims.pad(on_device(host), (1, 2), "empty")[1:-2, 1:-2, 1:-2], host)
    assert cupyprims.pad(cupy.empty(0), 2, "empty").shape == (4,)


def test_a_callable():
    def fill(vector, widths, axis, options):
        assert widths[0] == axis + 1
        vector[: widths[0]] = vector[widths[0]] + options["offset"]

    host = numbers(np.dtype("i4"), (2, 3))
    check(host, ((1, 1), (2, 0)), fill, offset=100)
    check(host.T, ((1, 1), (2, 0)), fill, offset=100)


@over([dtype for dtype in FLOATS if dtype.itemsize < 8])
def test_conversions_are_exact(dtype):
    narrow = samples.hard(dtype, 3000)
    with np.errstate(all="ignore"):
        wide = narrow.astype("f8")
        assert_equal(casts.widened(cupy.asarray(narrow)), wide)
        bits = narrow.view(f"u{dtype.itemsize}")
        halfway = wide / 2 + (bits + 1).view(dtype).astype("f8") / 2
        values = np.concatenate([wide, halfway, halfway * 1.0001, halfway * 0.9999, wide * 1e200])
        assert_equal(casts.cast(cupy.asarray(values), dtype), values.astype(dtype))
