"""`buffer` and `minmax_buffer_size`."""

import contextlib

import cupy
import numpy as np
import pytest
from numpy.exceptions import AxisError

import cupyprims
from tests.oracle import assert_equal, assert_same, extremes
from tests.samples import at_byte_offset, on_device, tied


@contextlib.contextmanager
def no_allocations():
    if hasattr(cupy, "emulated"):
        before = cupy.emulated.allocations
        yield
        assert cupy.emulated.allocations == before
    else:
        with cupy.cuda.using_allocator(lambda size: pytest.fail(f"allocated {size} bytes")):
            yield


def dirty_buffer(host, axis, offset=0):
    size = cupyprims.minmax_buffer_size(host.shape, host.dtype, axis)
    return at_byte_offset(np.full(size, 0x5A, np.uint8), offset)


@pytest.mark.parametrize("axis", [None, 0, 1])
@pytest.mark.parametrize("offset", [0, 1])
@pytest.mark.parametrize("view", [np.asarray, np.asfortranarray, lambda a: a.repeat(2, 1)[:, ::2]])
@pytest.mark.sanitize
def test_with_out_and_buffer_nothing_is_allocated(small_tiles, axis, offset, view):
    host = view(tied("f4", (1500, 9), seed=2))
    array, buffer = on_device(host, offset), dirty_buffer(host, axis, offset)
    expected = extremes(host, axis=axis)
    for function, chosen in (
        (cupyprims.minmax_with_indices, (0, 1, 2, 3)),
        (cupyprims.minmax, (0, 2)),
        (cupyprims.min_with_indices, (0, 1)),
        (cupyprims.max_with_indices, (2, 3)),
    ):
        answers = [expected[i] for i in chosen]
        out = tuple(on_device(np.zeros((*a.shape, 2), a.dtype)[..., 0], offset) for a in answers)
        with no_allocations():
            function(array, axis, out=out, buffer=buffer)
        for result, answer in zip(out, answers, strict=True):
            assert_equal(result, answer)


def test_the_count_of_allocations_sees_scratch_memory(small_tiles):
    array, out = cupy.asarray(tied("f4", (9999,))), (cupy.empty((), "f4"), cupy.empty((), "f4"))
    # The default stream has scratch memory that is kept.
    with (
        cupy.cuda.Stream(),
        pytest.raises((AssertionError, pytest.fail.Exception)),
        no_allocations(),
    ):
        cupyprims.minmax(array, out=out)


def test_out_between_the_inputs_rows_is_no_overlap():
    host = tied("i4", (500, 7))
    table, buffer = cupy.asarray(host), dirty_buffer(host[:, :5], 1)
    with no_allocations():
        cupyprims.minmax(table[:, :5], 1, out=(table[:, 5], table[:, 6]), buffer=buffer)
    host[:, 5], host[:, 6] = host[:, :5].min(1), host[:, :5].max(1)
    assert_same(table, host)


def test_a_buffer_without_out(small_tiles):
    host = tied("i2", (9999, 3))
    found = cupyprims.max_with_indices(cupy.asarray(host), 0, buffer=dirty_buffer(host, 0))
    assert_same(found.indices, host.argmax(0))


def test_sizes():
    size = cupyprims.minmax_buffer_size
    assert size((10**8, 3), "f4", axis=1) == size((), bool) == size((0, 3), "c8", 1) == 0
    assert size(10**6, "f4") == size([1000, np.int64(1000)], np.float32, (1, 0)) > 0


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        (((3, -1), "f4"), ValueError, "negative"),
        (((3, 1.5), "f4"), TypeError, "shape must be"),
        ((None, "f4"), TypeError, "shape must be"),
        (((3,), "U2"), TypeError, "unsupported dtype"),
        (((3,), "f4", 1), AxisError, "axis 1"),
        (((3,), "f4", "0"), TypeError, "axis must be"),
        (((0, 3), "f4", 0), ValueError, "empty along a reduced axis"),
    ],
)
def test_bad_arguments_for_the_size(arguments, error, message):
    with pytest.raises(error, match=message):
        cupyprims.minmax_buffer_size(*arguments)


@pytest.mark.parametrize(
    ("make", "error", "message"),
    [
        (lambda a, size: np.empty(size, "u1"), TypeError, "cupy.ndarray of uint8"),
        (lambda a, size: cupy.empty(size, "f4"), TypeError, "cupy.ndarray of uint8"),
        (lambda a, size: cupy.empty(size - 1, "u1"), ValueError, "holds only"),
        (lambda a, size: cupy.empty(2 * size, "u1")[::2], ValueError, "contiguous"),
        (lambda a, size: a[-size:], ValueError, "share no memory"),
    ],
)
def test_a_bad_buffer_is_refused(forbid_launches, make, error, message):
    array = cupy.empty(10**6, "u1")
    buffer = make(array, cupyprims.minmax_buffer_size(array.shape, array.dtype))
    with pytest.raises(error, match=message):
        cupyprims.minmax(array, buffer=buffer)
