"""NumPy's answers to each selection."""

import math
import warnings
from fractions import Fraction

import cupy
import numpy as np

import cupyprims
from tests import oracle
from tests.oracle import assert_equal, assert_same, stable_order, taken
from tests.samples import on_device


def device_copy(host):
    return on_device(host) if host.size else cupy.asarray(host)


def check_top(host, k, mode="largest", axis=-1, array=None):
    array = device_copy(host) if array is None else array
    order = np.take(stable_order(host, mode == "largest", axis), range(k), axis)
    values, indices = cupyprims.top_k(array, k, axis=axis, mode=mode)
    assert_same(indices, order)
    assert_same(values, taken(host, order, axis))

    values, indices = cupyprims.top_k(array, k, axis=axis, mode=mode, sorted=False)
    np.testing.assert_array_equal(np.sort(indices.get(), axis), np.sort(order, axis))
    assert_same(values, taken(host, indices.get(), axis))


def assert_partitioned(found, host, kth, descending=False, axis=-1):
    """Sorting each side on its own gives the sorted input, bit patterns and all."""
    length = host.shape[axis]
    cuts = sorted({k % length + after for k in np.atleast_1d(kth) for after in (0, 1)})
    sides = [taken(x, stable_order(x, descending, axis), axis) for x in np.split(found, cuts, axis)]
    joined = cupy.asarray(np.concatenate(sides, axis))
    if host.dtype.kind == "c":
        return assert_equal(joined, taken(host, stable_order(host, descending, axis), axis))
    oracle.assert_sorted(joined, host, descending, axis)


def check_partitions(host, kth, descending=False, axis=-1, array=None):
    array = device_copy(host) if array is None else array
    found = cupyprims.partition(array, kth, axis, descending=descending)
    assert found.flags.c_contiguous
    assert_partitioned(found.get(), host, kth, descending, axis)

    indices = cupyprims.argpartition(array, kth, axis, descending=descending).get()
    assert indices.dtype == np.int64
    np.testing.assert_array_equal(np.sort(indices, axis), np.indices(host.shape)[axis])
    assert_partitioned(taken(host, indices, axis), host, kth, descending, axis)


def by_slices(function, host, axis):
    """``function(sorted slice)`` for each. NumPy's own cannot sort bfloat16's NaNs."""
    slices = oracle.slices(host, axis)
    rows = taken(slices, stable_order(slices)).reshape(-1, slices.shape[-1])
    with warnings.catch_warnings(action="ignore"):
        results = np.array([function(row) for row in rows])
    return np.moveaxis(results, 0, -1).reshape(results.shape[1:] + slices.shape[:-1])


def is_nan(host):
    return np.isnan(oracle.ordered(host))


def number(element):
    """As Python's int or float."""
    return oracle.ordered(np.asarray(element)).item()


def between(low, high, share):
    """In exact arithmetic, and then as a float. An infinity draws the result to itself."""
    if math.isinf(low) or math.isinf(high):
        return low + high
    return float(Fraction(low) + Fraction(share) * (Fraction(high) - Fraction(low)))


def median_of(row):
    """The mean of the middle two, rounded once. So is NumPy's, unless a step of it overflows."""
    if is_nan(row[-1:])[0]:
        return row[-1]
    dtype = row.dtype if row.dtype.kind in "fcV" else np.dtype("f8")
    low, high = number(row[(len(row) - 1) // 2]), number(row[len(row) // 2])
    if dtype.kind == "c":
        return dtype.type(
            complex(between(low.real, high.real, 0.5), between(low.imag, high.imag, 0.5))
        )
    return dtype.type(between(low, high, 0.5))


def nanmedian_of(row):
    numbers = row[~is_nan(row)]
    return median_of(numbers if numbers.size else row)


def quantile_at(row, position, numpys):
    """NumPy's answer, unless the position is an element's or one of NumPy's steps goes wrong."""
    share = position % 1
    if not share:
        return row[int(position)]
    pair = row[int(position) :][:2]
    low, high = map(number, pair)
    if row.dtype.kind not in "iu":
        return numpys if math.isfinite(number(np.diff(pair)[0])) else between(low, high, share)
    if any(float(x) != x for x in (high if share >= 0.5 else low, high - low)):
        return between(low, high, share)
    gap = float(high - low)  # NumPy's may wrap
    return high - gap * (1 - share) if share >= 0.5 else low + gap * share


def quantiles_of(row, q, method="linear"):
    found = np.asarray(np.quantile(np.where(is_nan(row), row[0], row), q, method=method))
    if is_nan(row[-1:])[0]:
        return np.full_like(found, np.nan)
    if found.dtype.kind not in "fV":
        return found
    positions = np.quantile(np.arange(len(row), dtype="f8"), q, method=method)
    for index, position in np.ndenumerate(positions):
        found[index] = quantile_at(row, float(position), found[index])
    return found


def check_medians(host, axis=None, array=None):
    array = device_copy(host) if array is None else array
    assert_equal(cupyprims.median(array, axis), by_slices(median_of, host, axis))
    assert_equal(cupyprims.nanmedian(array, axis), by_slices(nanmedian_of, host, axis))


def check_quantiles(host, q, axis=None, method="linear", array=None):
    array = device_copy(host) if array is None else array
    expected = by_slices(lambda row: quantiles_of(row, q, method), host, axis)
    assert_equal(cupyprims.quantile(array, q, axis, method=method), expected)


def check_nanquantiles(host, q, axis=None, method="linear", array=None):
    def of_numbers(row):
        numbers = row[~is_nan(row)]
        return quantiles_of(numbers if numbers.size else row, q, method)

    array = device_copy(host) if array is None else array
    found = cupyprims.nanquantile(array, q, axis, method=method)
    assert_equal(found, by_slices(of_numbers, host, axis))


def check_everything(host, axis=-1, k=None, array=None):
    """Each function once, in both directions where it has them."""
    array, length = device_copy(host) if array is None else array, host.shape[axis]
    k = min(3, length) if k is None else k
    check_top(host, k, "largest", axis, array)
    check_top(host, (length + 4) // 5, "smallest", axis, array)
    check_partitions(host, length // 2, False, axis, array)
    check_partitions(host, k - 1, True, axis, array)
    check_medians(host, axis, array)
    if host.dtype.kind != "c":
        method = "nearest" if host.dtype.kind == "b" else "linear"
        check_quantiles(host, [0, 0.3, 1], axis, method, array)
        check_nanquantiles(host, 0.6, axis, method, array)
    assert_same(array, host)
