import cupy
import numpy as np
import pytest
from numpy.exceptions import AxisError

import cupyprims
from tests.oracle import assert_same, slices
from tests.samples import at_byte_offset, on_device, tied

HOST = np.array([[4, 9, 2], [9, 2, 7]], np.float32)


@pytest.mark.parametrize("keepdims", [False, True])
@pytest.mark.parametrize(
    ("shape", "axis"),
    [((6,), 0), ((6,), -1), ((2, 3), None), ((2, 3), (1, 0)), ((1, 6, 1), 1), ((), None), ((), 0)],
)
def test_axes_that_span_the_array(shape, axis, keepdims):
    host = np.resize(HOST, shape)
    found = cupyprims.max_with_indices(cupy.asarray(host), axis, keepdims=keepdims)
    expected = np.max(host, axis, keepdims=keepdims)
    assert_same(found.values, expected)
    assert_same(found.indices, np.full(expected.shape, host.argmax()))


@pytest.mark.parametrize("keepdims", [False, True])
@pytest.mark.parametrize("axis", [0, -1, np.int8(1), (), (2,), (0, 2), (-1, 0), (2, 0, 1)], ids=str)
def test_axes(axis, keepdims):
    host = tied("i4", (4, 5, 6))
    found = cupyprims.max_with_indices(cupy.asarray(host), axis, keepdims=keepdims)
    expected = np.max(host, axis, keepdims=keepdims)
    assert_same(found.values, expected)
    assert_same(found.indices, slices(host, axis).argmax(-1).reshape(expected.shape))


def test_an_empty_array(forbid_launches):
    array = cupy.empty((0, 3), "f4")
    assert_same(cupyprims.argmin(array, 1), np.empty(0, np.int64))
    assert_same(cupyprims.ptp(array, 1, keepdims=True), np.empty((0, 1), "f4"))
    assert_same(cupyprims.max(array, 1, out=cupy.empty(0, "f8")), np.empty(0, "f8"))
    with pytest.raises(ValueError, match="empty along a reduced axis"):
        cupyprims.argmin(array, 0)


def test_an_index_dtype_needs_to_hold_only_the_reduced_length():
    host = tied("i4", (300, 127))
    assert_same(cupyprims.argmin(cupy.asarray(host), 1, "i1"), host.argmin(1).astype("i1"))


@pytest.mark.parametrize("dtype", ["i1", "i2", np.int32, np.dtype("i8"), int])
def test_index_dtype(dtype):
    host = np.arange(127, dtype=np.float32)
    assert_same(cupyprims.argmax(cupy.asarray(host), dtype=dtype), np.array(126, dtype))


@pytest.mark.parametrize("dtype", ["i8", "i2", "f4", "f8", "c8"])
@pytest.mark.parametrize("offset", [0, 1])
def test_out_casts_on_cupys_functions(dtype, offset):
    for function, expected in ((cupyprims.argmax, 1), (cupyprims.max, 9)):
        out = at_byte_offset(np.zeros((), dtype), offset)
        assert function(cupy.asarray(HOST), out=out) is out
        assert_same(out, np.array(expected, dtype))


def test_out_tuple_of_views():
    values, indices = cupy.asarray(np.zeros(4, "f4")), cupy.asarray(np.zeros(4, "i8"))
    out = (values[0], indices[3], values[2], indices[1])
    found = cupyprims.minmax_with_indices(cupy.asarray(HOST), out=out)
    assert all(result is array for result, array in zip(found, out, strict=True))
    assert (values.tolist(), indices.tolist()) == ([2, 0, 9, 0], [0, 1, 0, 2])


def test_out_inside_the_input():
    array = cupy.asarray(np.array([9, 1, 5], np.float32))
    cupyprims.minmax(array, out=(array[0], array[1]))
    assert array.tolist() == [1, 9, 5]


@pytest.mark.parametrize("axis", [0, 1, 2])
@pytest.mark.parametrize("offset", [0, 1])
@pytest.mark.parametrize("keepdims", [False, True])
@pytest.mark.sanitize
def test_each_out_has_a_layout_of_its_own(small_tiles, axis, offset, keepdims):
    host = tied("i4", (3, 7, 200))[:, ::-1]
    functions = (np.min, np.argmin, np.max, np.argmax)
    expected = [function(host, axis, keepdims=keepdims) for function in functions]
    layouts = (
        np.ascontiguousarray,
        np.asfortranarray,
        np.flip,
        lambda a: a.repeat(2, -1)[..., ::2],
    )
    out = tuple(
        on_device(layout(np.zeros_like(answer)), offset)
        for layout, answer in zip(layouts, expected, strict=True)
    )
    cupyprims.minmax_with_indices(on_device(host), axis, keepdims=keepdims, out=out)
    for array, answer in zip(out, expected, strict=True):
        assert_same(array, answer)


@pytest.mark.parametrize("axis", [0, 1])
def test_out_across_the_input(small_tiles, axis):
    host = tied("i4", (90, 90))
    array = cupy.asarray(host)
    out = (array[::-1, 5], array[::-1, 7]) if axis else (array[5, ::-1], array[7, ::-1])
    cupyprims.minmax(array, axis, out=out)
    assert_same(out[0], host.min(axis))
    assert_same(out[1], host.max(axis))


def scalar(dtype="f4"):
    return cupy.empty((), dtype)


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda a: cupyprims.argmin(a[:0]), ValueError, "empty along a reduced axis"),
        (lambda a: cupyprims.minmax(a[:0], 0), ValueError, "empty along a reduced axis"),
        (lambda a: cupyprims.argmin(a, 2), AxisError, "axis 2"),
        (lambda a: cupyprims.min(a, (0, 0)), ValueError, "repeated axis"),
        (lambda a: cupyprims.min(a, 0.0), TypeError, "axis must be an integer"),
        (lambda a: cupyprims.min(a, [0, 1.0]), TypeError, "axis must be an integer"),
        (lambda a: cupyprims.argmin(a, dtype="u8"), ValueError, "dtype must be a signed"),
        (lambda a: cupyprims.argmin(a, dtype="f8"), ValueError, "dtype must be a signed"),
        (lambda a: cupyprims.argmin(cupy.empty(128), dtype="i1"), ValueError, "length 128"),
        (lambda a: cupyprims.min(a, out=np.empty(())), TypeError, "out must be a cupy.ndarray"),
        (lambda a: cupyprims.min(a, out=cupy.empty(1)), ValueError, r"shape \(\)"),
        (lambda a: cupyprims.minmax(a, out=scalar()), TypeError, "tuple of 2"),
        (lambda a: cupyprims.minmax(a, out=(scalar(),)), ValueError, "hold 2"),
        (lambda a: cupyprims.minmax(a, out=(scalar(), scalar("f8"))), ValueError, r"out\[1\]"),
        (lambda a: cupyprims.argmin(cupy.empty((128, 2)), 0, "i1"), ValueError, "length 128"),
        (lambda a: cupyprims.nanmax(a, (0, -3)), AxisError, "axis -3"),
        (lambda a: cupyprims.min(a, 1, out=cupy.empty(3)), ValueError, r"shape \(2,\)"),
        (
            lambda a: cupyprims.min(a, 0, out=cupy.broadcast_to(scalar(), 3)),
            ValueError,
            "broadcast",
        ),
        (lambda a: cupyprims.ptp(a.astype("?")), TypeError, "bool"),
        (lambda a: cupyprims.ptp(a.astype("?"), out=scalar()), TypeError, "bool"),
        (lambda a: cupyprims.ptp(a, out=scalar("i8")), TypeError, "out has dtype int64"),
        (lambda a: cupyprims.ptp(a, 0, out=scalar("f8")), ValueError, r"shape \(3,\)"),
    ],
)
def test_errors_come_before_any_launch(forbid_launches, call, error, message):
    with pytest.raises(error, match=message):
        call(cupy.asarray(HOST))
