"""NumPy's answers, and comparison bit for bit."""

import math

import cupy
import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple

import cupyprims
from tests.samples import on_device


def ordered(host):
    """NumPy does not know where bfloat16's NaNs go; widening the bits loses nothing."""
    if host.dtype.name == "bfloat16":
        return (host.view(np.uint16).astype(np.uint32) << 16).view(np.float32)
    return host


def stable_order(host, descending=False, axis=-1):
    host = ordered(host)
    if descending:  # negating keeps the NaNs, and the ties, where they are
        host = -host if host.dtype.kind in "fc" else ~host
    return np.argsort(host, axis, stable=True)


def taken(host, order, axis=-1):
    return np.take_along_axis(host, order, axis)


def slices(host, axis=None):
    """The reduced axes moved to the end, and flattened."""
    axes = sorted(normalize_axis_tuple(range(host.ndim) if axis is None else axis, host.ndim))
    kept = [i for i in range(host.ndim) if i not in axes]
    length = math.prod(host.shape[i] for i in axes)
    return host.transpose(kept + axes).reshape(*(host.shape[i] for i in kept), length)


def extreme_indices(host, ignore_nan=False, axis=None):
    values = ordered(slices(host, axis))
    if not ignore_nan:
        return values.argmin(-1), values.argmax(-1)
    # NumPy's nanargmin takes a NaN for an infinity, so stand the first number in for it instead.
    numbers = ~np.isnan(values)
    first = numbers.argmax(-1)
    filled = np.where(numbers, values, np.take_along_axis(values, first[..., None], -1))
    return tuple(
        np.where(numbers.any(-1), np.maximum(index, first), -1)
        for index in (filled.argmin(-1), filled.argmax(-1))
    )


def to_host(array):
    """As bytes, because CuPy's own `get` faults on a strided array that is not aligned."""
    if array.flags.c_contiguous:
        return array.get()
    shape, strides = (*array.shape, array.itemsize), (*array.strides, 1)
    return cupy.ndarray(shape, np.uint8, array.data, strides).get().view(array.dtype)[..., 0]


def assert_same(actual, expected):
    """The same shape, dtype and bits."""
    assert isinstance(actual, cupy.ndarray)
    actual, expected = to_host(actual), np.asarray(expected)
    assert (actual.shape, actual.dtype) == (expected.shape, expected.dtype)
    np.testing.assert_array_equal(_bits(actual), _bits(expected))


def assert_same_but_nans(actual, expected):
    """The same shape, dtype and bits, except that any NaN will do for another."""
    actual = to_host(actual)
    assert (actual.shape, actual.dtype) == (expected.shape, expected.dtype)
    np.testing.assert_array_equal(*(_bits(np.where(x == x, x, np.nan)) for x in (actual, expected)))


def _bits(host):
    size = host.itemsize
    return np.frombuffer(host.tobytes(), f"u{min(size & -size, 8)}")


def assert_sorted(actual, host, descending=False, axis=-1):
    """The input's own bit patterns in order; zeros and NaNs in any order among themselves."""
    expected = taken(host, stable_order(host, descending, axis), axis)
    if host.dtype.kind == "c":  # always stable
        return assert_same(actual, expected)
    assert_equal(actual, expected)
    bits = f"u{host.itemsize}"
    actual, expected = to_host(actual).view(bits), expected.view(bits)
    np.testing.assert_array_equal(np.sort(actual, axis), np.sort(expected, axis))


def extremes(host, ignore_nan=False, axis=None):
    """What `minmax_with_indices` returns. A slice of nothing but NaNs gives its first."""
    values, expected = slices(host, axis), []
    for index in map(np.asarray, extreme_indices(host, ignore_nan, axis)):
        expected += [np.take_along_axis(values, np.maximum(index, 0)[..., None], -1)[..., 0], index]
    return expected


def assert_equal(actual, expected):
    """The same shape, dtype and numbers: either zero, and any NaN."""
    actual = to_host(actual)
    assert (actual.shape, actual.dtype) == (expected.shape, expected.dtype)
    with np.errstate(invalid="ignore"):  # signalling NaNs
        assert np.array_equal(ordered(actual), ordered(expected), equal_nan=True)


def check_extremes(array, host, ignore_nan=False, axis=None):
    """Both extremes with their indices, and without them, which takes other kernels."""
    expected = extremes(host, ignore_nan, axis)
    found = cupyprims.minmax_with_indices(array, axis, ignore_nan=ignore_nan)
    for result, answer in zip(found, expected, strict=True):
        assert_same(result, answer)
    found = cupyprims.minmax(array, axis, ignore_nan=ignore_nan)
    for result, answer in zip(found, expected[::2], strict=True):
        assert_equal(result, answer)


def check_sort_and_argsort(host, descending=False, array=None, axis=-1):
    """The two ways in which keys travel: bare, and with their positions."""
    if array is None:
        array = on_device(host) if host.size else cupy.asarray(host)
    assert_sorted(cupyprims.sort(array, axis, descending=descending), host, descending, axis)
    order = stable_order(host, descending, axis)
    assert_same(cupyprims.argsort(array, axis, descending=descending), order)
    return array, order


def check_sorts(host, descending=False, array=None, axis=-1):
    """Checks every sorting function on one input, and that the input is left alone."""
    array, order = check_sort_and_argsort(host, descending, array, axis)
    expected = taken(host, order, axis)
    assert_same(cupyprims.sort(array, axis, stable=True, descending=descending), expected)

    values, indices = cupyprims.sort_with_indices(array, axis, descending=descending)
    assert_same(values, expected)
    assert_same(indices, order)

    # They fall, so they cannot break ties.
    labels = np.arange(host.size, 0, -1, dtype=np.int32).reshape(host.shape)
    keys, values = cupyprims.sort_by_key(array, cupy.asarray(labels), axis, descending=descending)
    assert_same(keys, expected)
    assert_same(values, taken(labels, order, axis))
    assert_same(array, host)


def source_indices(coordinates, length, border, xp=np):
    """The table in docs/borders.md, with -1 outside a constant border. Python's integers do too."""
    if border == cupyprims.Border.CONSTANT:
        return xp.where((coordinates >= 0) & (coordinates < length), coordinates, -1)
    if border == cupyprims.Border.REPLICATE:
        return xp.clip(coordinates, 0, length - 1)
    if border == cupyprims.Border.WRAP:
        return coordinates % length
    if border == cupyprims.Border.REFLECT:
        phase = coordinates % (2 * length)
        return xp.minimum(phase, 2 * length - 1 - phase)
    period = max(2 * length - 2, 1)
    return xp.minimum(coordinates % period, period - coordinates % period)
