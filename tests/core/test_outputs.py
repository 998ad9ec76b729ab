"""An `out` gets the result, or is refused and left as it was."""

import itertools

import cupy
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import cupyprims
from cupyprims._core import casts, layout
from cupyprims._core.dtypes import FORMATS
from tests import samples
from tests.oracle import assert_equal, assert_same


def peak_at_the_end(length):
    return cupy.asarray(np.arange(length, dtype="f4"))


@pytest.mark.parametrize(
    ("dtype", "most"), [("?", 1), ("i1", 127), ("u1", 255), ("f2", 2048), ("i2", 32767)]
)
def test_an_out_must_hold_every_index(dtype, most):
    out = cupy.empty((), dtype)
    assert int(cupyprims.argmax(peak_at_the_end(most + 1), out=out)) == most
    for function in (cupyprims.argmin, cupyprims.argmax, cupyprims.nanargmax):
        with pytest.raises(
            ValueError, match=f"out must .* holds every index from .* to {most + 1}"
        ):
            function(peak_at_the_end(most + 2), out=out)
    assert int(out) == most


def test_an_out_must_hold_the_index_of_a_slice_of_nans(forbid_launches):
    with pytest.raises(ValueError, match="every index from -1"):
        cupyprims.nanargmin(peak_at_the_end(3), out=cupy.empty((), "u8"))


def quantile(a, out):
    return cupyprims.quantile(a, 1.0, out=out)


@pytest.mark.parametrize("function", [cupyprims.max, cupyprims.median, quantile])
@pytest.mark.parametrize(
    ("dtype", "out_dtype", "fits", "does_not"),
    [
        ("i4", "i1", 127, 128),
        ("i4", "u8", 0, -1),
        ("u8", "i8", 2**62, 2**63),
        ("f4", "i2", -32768.5, -32769),
        ("f8", "i8", 5, np.nan),
        ("f2", "u4", 5, np.inf),
    ],
)
def test_a_value_does_not_wrap_in_out(function, dtype, out_dtype, fits, does_not):
    out = cupy.empty((), out_dtype)
    assert int(function(cupy.asarray([fits], dtype), out=out)) == int(fits)
    with pytest.raises(ValueError, match=f"out has dtype {out.dtype}, which cannot hold"):
        function(cupy.asarray([does_not], dtype), out=out)
    assert int(out) == int(fits)


def test_a_range_does_not_wrap_in_a_narrower_out():
    out = cupy.empty((), "i1")
    assert int(cupyprims.ptp(cupy.asarray([1000, 1100]), out=out)) == 100
    with pytest.raises(ValueError, match="cannot hold the result 200"):
        cupyprims.ptp(cupy.asarray([1000, 1200]), out=out)


@pytest.mark.parametrize("function", [cupyprims.max, cupyprims.median, cupyprims.ptp])
def test_an_imaginary_part_is_not_dropped(forbid_launches, function):
    with pytest.raises(TypeError, match="cannot hold a complex result"):
        function(cupy.asarray([1j]), out=cupy.empty((), "f8"))


@pytest.mark.parametrize(
    ("dtype", "out_dtype"),
    [("f4", "f8"), ("f8", "f4"), ("f4", "c8"), ("c8", "c16"), ("c16", "c8"), ("f4", "?")],
)
@pytest.mark.parametrize("offset", [0, 1])
def test_a_cast_keeps_subnormals(dtype, out_dtype, offset):
    host = np.array([[1e-40, 3e-45]], dtype) * (1 + 1j if "c" in dtype else 1)
    for function in (cupyprims.max, cupyprims.median):
        out = samples.at_byte_offset(np.zeros(2, out_dtype), offset)
        assert_same(function(cupy.asarray(host), 0, out), host[0].astype(out_dtype))
    if out_dtype != "?":
        out = cupy.empty(2, out_dtype)
        cupyprims.ptp(cupy.asarray(np.vstack([host, 0 * host])), 0, out)
        assert_same(out, host[0].astype(out_dtype))


@pytest.mark.parametrize(
    ("dtype", "out_dtype"), list(itertools.permutations(samples.FLOATS, 2)), ids=str
)
def test_casts_between_floats_round_once(dtype, out_dtype):
    host = samples.hard(dtype, 500)
    with np.errstate(all="ignore"):
        expected = host.astype("f8").astype(out_dtype)
    assert_equal(casts.cast(cupy.asarray(host), out_dtype), expected)


SAFE_CASTS = [pair for pair in itertools.permutations(FORMATS, 2) if not casts.may_not_fit(*pair)]


@pytest.mark.parametrize(("dtype", "out_dtype"), SAFE_CASTS, ids=str)
def test_an_extreme_is_cast_by_its_own_kernel(monkeypatch, dtype, out_dtype):
    monkeypatch.delattr(casts, "cast_into")
    host = samples.hard(dtype, 500)
    is_real = FORMATS[dtype].is_float and dtype.kind != "c"
    with np.errstate(all="ignore"):
        # ml_dtypes has no direct cast for some pairs.
        expected = (host.astype("f8") if is_real else host).astype(out_dtype)
    assert_equal(cupyprims.max(cupy.asarray(host), (), cupy.empty(500, out_dtype)), expected)


@pytest.mark.sanitize
@pytest.mark.parametrize("out_dtype", ["f2", "c16"])
@pytest.mark.parametrize(
    ("shape", "axis"), [((2048,), None), ((9, 300), 1), ((300, 5), 1), ((2000, 64), 0)]
)
def test_every_regime_casts_into_any_view(small_tiles, shape, axis, out_dtype):
    host = samples.tied("i2", shape)
    for name in ("min", "ptp", "argmax"):
        expected = np.asarray(getattr(np, name)(host, axis)).astype(out_dtype)
        out = samples.on_device(np.zeros((*expected.shape, 2), out_dtype)[..., 0], offset=1)
        assert_same(getattr(cupyprims, name)(cupy.asarray(host), axis, out=out), expected)


def test_a_wide_integer_rounds_once():
    just_over_a_tie = cupy.asarray([2**60 + 2**36 + 1])
    assert int(cupyprims.max(just_over_a_tie, out=cupy.empty((), "f4"))) == 2**60 + 2**37


@pytest.mark.parametrize(
    ("dtype", "out_dtype", "values", "expected"),
    [
        ("i1", "i2", [-128, 127], 255),
        ("u4", "i4", [2**32 - 1, 2**32 - 8], 7),
        ("i4", "f4", [2**30 + 1, 2**30], 1),
        ("f8", "f2", [1e9 + 3, 1e9], 3),
        ("f2", "f4", [-60000, 60000], 120000),
        ("f4", "c16", [5, 2], 3),
        ("c8", "c16", [5 + 1j, 2 - 3j], 3 + 4j),
    ],
)
def test_a_range_is_subtracted_before_it_is_narrowed(dtype, out_dtype, values, expected):
    out = cupy.empty((), out_dtype)
    assert cupyprims.ptp(cupy.asarray(values, dtype), out=out).get() == expected


def test_the_arrays_of_an_out_tuple_must_not_overlap(forbid_launches):
    a, values = cupy.asarray([[1, 2, 3]]), cupy.asarray([0, 0, 0, 0, 0])
    for out in ((values[:3],) * 2, (values[:3], values[2:]), (values[::2], values[3:0:-1])):
        for function in (cupyprims.minmax, cupyprims.max_with_indices):
            with pytest.raises(ValueError, match=r"out\[0\] and out\[1\] share memory"):
                function(a, 0, out=out)


def test_the_arrays_of_an_out_tuple_may_interleave():
    limits = cupy.empty((3, 2), "i8")
    cupyprims.minmax(cupy.asarray([[1, 5, 3], [4, 2, 6]]), 0, out=(limits[:, 0], limits[:, 1]))
    assert limits.tolist() == [[1, 4], [2, 5], [3, 6]]


@pytest.mark.parametrize(
    "call",
    [
        lambda a, out: cupyprims.sort(a, out=out),
        lambda a, out: cupyprims.max(a, (), out),
        lambda a, out: cupyprims.median(a, (), out),
        lambda a, out: cupyprims.intrinsics.brev(a, out=out),
    ],
)
def test_an_out_of_sliding_windows_is_refused(forbid_launches, call):
    windows = cupy.ndarray((3, 2), "u4", cupy.empty(4, "u4").data, (4, 4))
    with pytest.raises(ValueError, match="elements overlap"):
        call(cupy.empty((3, 2), "u4"), windows)


@settings(max_examples=500)
@given(st.lists(st.tuples(st.integers(0, 4), st.integers(-20, 20)), max_size=3), st.integers(1, 4))
def test_whether_a_view_overlaps_itself(axes, itemsize):
    shape, strides = tuple(n for n, _ in axes), tuple(x for _, x in axes)
    starts = np.sort([np.dot(index, strides) for index in np.ndindex(shape)])
    assert layout.overlaps_itself(shape, strides, itemsize) == (np.diff(starts) < itemsize).any()
