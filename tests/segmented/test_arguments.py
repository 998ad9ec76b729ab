import functools

import cupy
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cupyprims import segmented
from tests import samples
from tests.oracle import assert_same
from tests.samples import INTEGERS, over
from tests.segmented import checks

pytestmark = pytest.mark.usefixtures("small_selection")

F4 = np.dtype("f4")
CALLS = {
    "max": segmented.max,
    "sort": segmented.sort,
    "argsort": segmented.argsort,
    "top_k": functools.partial(segmented.top_k, k=2),
    "top_k by sorting": functools.partial(segmented.top_k, k=300),
    "no top_k": functools.partial(segmented.top_k, k=0),
    "median": segmented.median,
    "many quantiles": functools.partial(segmented.quantile, q=np.linspace(0, 1, 9)),
}
every_call = pytest.mark.parametrize("call", CALLS.values(), ids=CALLS)

BAD_OFFSETS = [
    ([0, 700, 600, 500], "i8", r"must not fall, but offsets\[2\] is 600 after 700"),
    ([0, 5, 2001, 1], "i4", r"offsets\[2\] is 2001, but must lie from 0 to the length, 2000"),
    ([-1, 5], "i4", r"offsets\[0\] is -1"),
    ([0, -(2**63), 9], "i8", r"offsets\[1\] is -9223372036854775808"),
    ([0, 2**64 - 1], "u8", r"offsets\[1\] is 18446744073709551615"),
    ([2001], "i8", r"offsets\[0\] is 2001"),
    ([0, 2000] * 200, "u2", r"offsets\[2\] is 0 after 2000"),  # more than the lists have room for
    ([0, 40] * 200, "i1", r"offsets\[2\] is 0 after 40"),
]


@pytest.mark.sanitize
@every_call
def test_bad_offsets_are_named_and_touch_nothing(call):
    array = cupy.asarray(samples.tied(F4, 2000))
    for listed, dtype, message in BAD_OFFSETS:
        offsets = cupy.asarray(np.array(listed, dtype))
        with pytest.raises(ValueError, match=message):
            call(array, offsets)
        call(array, offsets, validate=False)
    call(array, [0, 2000])  # the last verdict is forgotten


@pytest.mark.sanitize
@given(
    offsets=st.lists(
        st.integers(-3, 1600) | st.integers(-(2**63), 2**63 - 1), min_size=1, max_size=300
    )
)
def test_any_offsets_stay_within_the_arrays(offsets):
    """The emulator and memcheck fail this at any access outside."""
    host, offsets = samples.hard(F4, 1501), np.array(offsets)
    for size in (1501, 0):
        array = cupy.asarray(host)[1 : 1 + size]
        found = segmented.minmax(array, cupy.asarray(offsets), ignore_nan=True, validate=False)
        assert found.min.shape == (len(offsets) - 1,)


def test_bad_offsets_leave_out_alone():
    host = samples.tied(F4, 50)
    array, other = cupy.asarray(host), cupy.asarray(-host)
    for out in (array, other):
        with pytest.raises(ValueError, match="must not fall"):
            segmented.sort(array, [0, 30, 20], out=out)
    assert_same(array, host)
    assert_same(other, -host)


@every_call
@pytest.mark.parametrize(
    ("shape", "dtype", "offsets", "error", "message"),
    [
        ((2, 3), "f4", [0, 1], ValueError, "a must have one dimension"),
        ((), "f4", [0, 1], ValueError, "a must have one dimension"),
        ((6,), "c8", [0, 1], TypeError, "a must be real"),
        ((6,), "f4", [0.0, 1.0], TypeError, "offsets must hold integers"),
        ((6,), "f4", [False, True], TypeError, "offsets must hold integers"),
        ((6,), "f4", None, TypeError, "offsets must hold integers"),
        ((6,), "f4", [], ValueError, "one element more than there are segments"),
        ((6,), "f4", [[0, 1]], ValueError, "offsets must have one dimension"),
    ],
)
def test_errors_come_before_any_launch(
    forbid_launches, call, shape, dtype, offsets, error, message
):
    with pytest.raises(error, match=message):
        call(cupy.empty(shape, dtype), offsets)


@pytest.mark.parametrize(
    ("name", "options", "error", "message"),
    [
        ("min", dict(fill=0.5), ValueError, "fill must be a number that int8 holds"),
        ("top_k", dict(k=1, fill=128), ValueError, "fill must be a number that int8 holds"),
        ("max", dict(fill="0"), TypeError, "fill must be a real number"),
        ("top_k", dict(k=-1), ValueError, "k must be at least 0"),
        ("top_k", dict(k=1.0), TypeError, "k must be an integer"),
        ("top_k", dict(k=2**62), ValueError, "too large to address"),
        ("top_k", dict(k=1, mode="best"), ValueError, "mode must be one of"),
        ("quantile", dict(q=2), ValueError, "q must lie from 0 to 1"),
        ("quantile", dict(q=0.5, method="best"), ValueError, "method must be one of"),
        ("argsort", dict(index_dtype="u4"), ValueError, "index_dtype must be a signed"),
        ("sort", dict(end_bit=9), ValueError, "end_bit <= 8"),
    ],
)
def test_bad_options(forbid_launches, name, options, error, message):
    with pytest.raises(error, match=message):
        getattr(segmented, name)(cupy.empty(6, "i1"), [0, 6], **options)


def test_values_have_the_shape_of_the_keys(forbid_launches):
    with pytest.raises(ValueError, match="values must have the shape of keys"):
        segmented.sort_by_key(cupy.empty(6), cupy.empty(5), [0, 5])


def test_fill():
    array, offsets = cupy.asarray([1.0, np.nan, 3.0]), [0, 0, 1, 2]
    values, indices = segmented.max_with_indices(array, offsets, ignore_nan=True, fill=-np.inf)
    np.testing.assert_array_equal(values.get(), [-np.inf, 1, np.nan])  # NaNs are not nothing
    assert indices.tolist() == [-1, 0, -1]
    for k in (2, 30):
        top = segmented.top_k(cupy.asarray([5, 6]), [0, 0, 1], k, fill=-(2**63))
        assert top.values.tolist() == [[-(2**63)] * k, [5] + [-(2**63)] * (k - 1)]


@over(INTEGERS)
def test_offsets_of_any_dtype_and_stride(dtype):
    host, offsets = samples.tied(F4, 127), np.array([127, 0, 90, 0, 3, 0, 3], dtype)[::-2]
    for on_device in (samples.on_device(offsets), samples.at_byte_offset(offsets.copy(), 1)):
        assert_same(
            segmented.argmax(cupy.asarray(host), on_device), checks.extremes(host, offsets)[3]
        )
        assert_same(
            segmented.argsort(cupy.asarray(host), on_device), checks.orders(host, offsets)[0]
        )


@pytest.mark.parametrize("view", [np.s_[1:], np.s_[3:-2], np.s_[::2], np.s_[::-1]], ids=str)
@over(("u1", "f4"))
def test_views(dtype, view):
    host = samples.tied(dtype, 2500)[view]
    checks.check_everything(host, [0, 3, 40, 1100, host.size])


def test_an_unaligned_array():
    host, offsets = samples.tied(F4, 99), [0, 30, 99]
    found = segmented.argsort(samples.at_byte_offset(host, 1), offsets)
    assert_same(found, checks.orders(host, offsets)[0])


def test_any_true_byte_is_true():
    raw, offsets = np.tile(np.array([255, 0, 2, 1], "u1"), 250), [2, 5, 60, 999]
    array, host = cupy.asarray(raw).view(bool), raw != 0
    for stable in (False, True):
        assert_same(
            segmented.sort(array, offsets, stable=stable), host[checks.orders(host, offsets)[1]]
        )
    assert_same(segmented.max(array, offsets), np.ones(3, bool))
    assert_same(segmented.top_k(array, offsets, 2).values, np.ones((3, 2), bool))


@pytest.mark.parametrize("view", [np.s_[:900], np.s_[5:905], np.s_[900:], np.s_[::2]], ids=str)
def test_out_may_be_any_view(view):
    host, offsets = samples.random_bits(np.dtype("i4"), 1800), [2, 9, 100, 890]
    memory = cupy.asarray(host)
    out = memory[view]
    assert segmented.sort(memory[:900], offsets, out=out) is out
    host[view] = host[:900][checks.orders(host[:900], offsets)[1]]
    assert_same(memory, host)
