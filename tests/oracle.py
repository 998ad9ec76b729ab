"""NumPy's answers, and comparison bit for bit."""

import cupy
import numpy as np

import cupyprims


def ordered(host):
    """NumPy does not know where bfloat16's NaNs go; widening the bits loses nothing."""
    if host.dtype.name == "bfloat16":
        return (host.view(np.uint16).astype(np.uint32) << 16).view(np.float32)
    return host


def stable_order(host, descending=False):
    host = ordered(host).reshape(-1)
    if not descending:
        return np.argsort(host, stable=True)
    order = host.size - 1 - np.argsort(host[::-1], stable=True)[::-1]  # ties stay in input order
    nans = np.isnan(host[order])
    return np.concatenate([order[~nans], order[nans]])


def extreme_indices(host, ignore_nan=False):
    host = ordered(host).reshape(-1)
    kept = np.flatnonzero(~np.isnan(host)) if ignore_nan else np.arange(host.size)
    return (kept[host[kept].argmin()], kept[host[kept].argmax()]) if kept.size else (-1, -1)


def assert_same(actual, expected):
    """The same shape, dtype and bits."""
    assert isinstance(actual, cupy.ndarray)
    actual, expected = actual.get(), np.asarray(expected)
    assert (actual.shape, actual.dtype) == (expected.shape, expected.dtype)
    np.testing.assert_array_equal(_bits(actual), _bits(expected))


def _bits(host):
    size = host.itemsize
    return np.frombuffer(host.tobytes(), f"u{min(size & -size, 8)}")


def assert_sorted(actual, host, descending=False):
    """The input's own bit patterns in order; zeros and NaNs in any order among themselves."""
    actual, expected = actual.get(), host[stable_order(host, descending)]
    assert (actual.shape, actual.dtype) == (expected.shape, expected.dtype)
    assert np.array_equal(ordered(actual), ordered(expected), equal_nan=True)
    np.testing.assert_array_equal(np.sort(_bits(actual)), np.sort(_bits(host)))


def check_extremes(array, host, ignore_nan=False):
    low, high = extreme_indices(host, ignore_nan)
    found = cupyprims.minmax_with_indices(array, ignore_nan=ignore_nan)
    assert_same(found.argmin, np.int64(low))
    assert_same(found.argmax, np.int64(high))
    for value, index in ((found.min, low), (found.max, high)):
        if index < 0:
            assert np.isnan(ordered(value.get()))
        else:
            assert_same(value, host.reshape(-1)[index : index + 1].reshape(()))


def check_sorts(host, descending=False, array=None):
    """Checks every sorting function on one input, and that the input is left alone."""
    array = cupy.asarray(host) if array is None else array
    order = stable_order(host, descending)
    assert_sorted(cupyprims.sort(array, descending=descending), host, descending)
    assert_same(cupyprims.sort(array, stable=True, descending=descending), host[order])
    assert_same(cupyprims.argsort(array, descending=descending), order)

    values, indices = cupyprims.sort_with_indices(array, descending=descending)
    assert_same(values, host[order])
    assert_same(indices, order)

    labels = np.arange(host.size, 0, -1, dtype=np.int32)  # falling, so they cannot break ties
    keys, values = cupyprims.sort_by_key(array, cupy.asarray(labels), descending=descending)
    assert_same(keys, host[order])
    assert_same(values, labels[order])
    assert_same(array, host)
