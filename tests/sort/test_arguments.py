import cupy
import numpy as np
import pytest
from numpy.exceptions import AxisError

import cupyprims
from tests import samples
from tests.oracle import assert_same, check_sorts
from tests.samples import at_byte_offset

pytestmark = pytest.mark.usefixtures("small_tiles")
HOST = np.array([[4, 9, 2], [9, 2, 7]], np.int32)


@pytest.mark.parametrize(
    ("shape", "axis"),
    [
        ((6,), 0),
        ((2, 3), None),
        ((1, 6), -1),
        ((6, 1), 0),
        ((), None),
        ((6, 1), 1),
        ((3, 0), -1),
        ((3, 0), 0),
        ((0, 3), 1),
        ((3, 0), None),
    ],
)
def test_trivial_axes(shape, axis):
    host = np.resize(HOST, shape)
    assert_same(cupyprims.sort(cupy.asarray(host), axis), np.sort(host, axis))
    assert_same(cupyprims.argsort(cupy.asarray(host), axis), np.argsort(host, axis, stable=True))


def test_argsort_takes_a_scalar_as_numpys_does():
    assert_same(cupyprims.argsort(cupy.asarray(np.int32(5))), np.argsort(np.int32(5)))


@pytest.mark.parametrize("options", [{"kind": "stable"}, {"kind": "mergesort"}, {"stable": True}])
def test_a_stable_sort_keeps_the_order_of_zeros(options):
    host = np.array([0.0, -0.0, 0.0, -0.0], np.float32)
    assert_same(cupyprims.sort(cupy.asarray(host), **options), host)


@pytest.mark.parametrize("kind", ["quicksort", "heapsort"])
def test_numpys_other_kinds(kind):
    assert_same(cupyprims.sort(cupy.asarray(HOST), None, kind), np.sort(HOST, None))


@pytest.mark.parametrize("index_dtype", ["i1", "i2", "i4", "i8"])
def test_index_dtype(index_dtype):
    host = samples.random_bits(HOST.dtype, 127)
    expected = np.argsort(host).astype(index_dtype)
    array = cupy.asarray(host)
    assert_same(cupyprims.argsort(array, index_dtype=index_dtype), expected)
    assert_same(cupyprims.sort_with_indices(array, index_dtype=index_dtype).indices, expected)


def test_an_index_dtype_need_hold_only_the_length_of_the_axis():
    host = samples.random_bits(HOST.dtype, 127 * 200).reshape(127, 200)
    found = cupyprims.argsort(cupy.asarray(host), 0, index_dtype="i1")
    assert_same(found, np.argsort(host, 0).astype("i1"))
    with pytest.raises(ValueError, match="200"):
        cupyprims.argsort(cupy.asarray(host), 1, index_dtype="i1")


@pytest.mark.parametrize("view", [np.s_[6:12], np.s_[::2], np.s_[8:2:-1]])
def test_out_may_be_any_view(view):
    host = np.arange(12, 0, -1, dtype=np.int32)
    array = cupy.asarray(host)
    out = array[view]
    assert cupyprims.sort(array[:6], out=out) is out
    host[view] = np.sort(host[:6])
    assert_same(array, host)


def test_elements_that_straddle_their_alignment():
    host = samples.hard(HOST.dtype, 700)
    array = at_byte_offset(host, 1)
    check_sorts(host, array=array)
    assert_same(cupyprims.sort(array, out=array), np.sort(host))


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda a: cupyprims.sort(a, 1), AxisError, "axis 1"),
        (lambda a: cupyprims.sort(a[0]), AxisError, "dimension 0"),
        (lambda a: cupyprims.sort(a, (0,)), TypeError, "axis must be an integer"),
        (lambda a: cupyprims.sort(a, kind="bogo"), ValueError, "kind must be one of"),
        (lambda a: cupyprims.argsort(a, kind="stable", stable=True), ValueError, "only one"),
        (lambda a: cupyprims.sort(a, begin_bit=-1), ValueError, "begin_bit"),
        (lambda a: cupyprims.sort(a, begin_bit=9, end_bit=8), ValueError, "begin_bit"),
        (lambda a: cupyprims.sort(a, end_bit=33), ValueError, "<= 32"),
        (lambda a: cupyprims.sort(a, end_bit=8.0), TypeError, "must be integers"),
        (lambda a: cupyprims.sort(a.view("f4"), end_bit=8), TypeError, "integer keys"),
        (lambda a: cupyprims.argsort(a, index_dtype="u4"), ValueError, "index_dtype"),
        (lambda a: cupyprims.argsort(cupy.empty(128), index_dtype="i1"), ValueError, "128"),
        (lambda a: cupyprims.sort(a, out=a.get()), TypeError, "out must be a cupy.ndarray"),
        (lambda a: cupyprims.sort(a, out=a[1:]), ValueError, "shape"),
        (lambda a: cupyprims.sort(a, out=a.view("f4")), ValueError, "dtype int32"),
        (lambda a: cupyprims.sort(a, out=cupy.broadcast_to(a[0], 6)), ValueError, "broadcast"),
        (lambda a: cupyprims.sort_by_key(a, a[1:]), ValueError, "shape of keys"),
        (lambda a: cupyprims.sort_by_key(a, a.get()), TypeError, r"cupy.asarray\(values\)"),
        (lambda a: cupyprims.sort(a.reshape(2, 3), -3), AxisError, "axis -3"),
        (lambda a: cupyprims.sort(a.view("c8"), end_bit=8), TypeError, "integer keys"),
        (lambda a: cupyprims.sort(a.reshape(2, 3), None, out=a.reshape(2, 3)), ValueError, "shape"),
    ],
)
def test_errors_come_before_any_launch(forbid_launches, call, error, message):
    array = cupy.asarray(HOST.reshape(-1))
    with pytest.raises(error, match=message):
        call(array)
    assert_same(array, HOST.reshape(-1))
