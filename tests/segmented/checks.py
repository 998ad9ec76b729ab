"""The answers of a NumPy loop over the segments."""

import itertools

import cupy
import numpy as np

from cupyprims import segmented
from cupyprims._core.dtypes import FORMATS
from tests import oracle
from tests.oracle import assert_equal, assert_same, stable_order
from tests.select import checks as selections


def offsets_of(lengths, first=0):
    return np.cumsum([first, *lengths], dtype="i8")


def slices(host, offsets):
    return [host[start:end] for start, end in itertools.pairwise(offsets)]


def default_fill(dtype):
    return np.array(np.nan if FORMATS[dtype].is_float else 0).astype(dtype)


def uploaded(host, offsets):
    return selections.device_copy(host), cupy.asarray(offsets)


def extremes(host, offsets, ignore_nan=False):
    """What `minmax_with_indices` returns."""
    missing = (default_fill(host.dtype), -1) * 2
    rows = [oracle.extremes(x, ignore_nan) if x.size else missing for x in slices(host, offsets)]
    dtypes = (host.dtype, "i8") * 2
    return [np.array([row[i] for row in rows], dtype) for i, dtype in enumerate(dtypes)]


def check_extremes(host, offsets, ignore_nan=False):
    """Both at once, and each alone, which is another kernel."""
    arguments, expected = uploaded(host, offsets), extremes(host, offsets, ignore_nan)
    found = (
        *segmented.minmax_with_indices(*arguments, ignore_nan=ignore_nan),
        *segmented.min_with_indices(*arguments, ignore_nan=ignore_nan),
        *segmented.max_with_indices(*arguments, ignore_nan=ignore_nan),
    )
    for result, answer in zip(found, expected * 2, strict=True):
        assert_same(result, answer)


def orders(host, offsets, descending=False):
    """The indices within the segments, and those into the whole array."""
    within, overall = np.full(host.size, -1), np.arange(host.size)
    for start, end in itertools.pairwise(map(int, offsets)):
        within[start:end] = stable_order(host[start:end], descending)
        overall[start:end] = start + within[start:end]
    return within, overall


def check_bare_sort(host, offsets, descending=False):
    found = segmented.sort(*uploaded(host, offsets), descending=descending)
    assert_equal(found, host[orders(host, offsets, descending)[1]])
    # The zeros and the NaNs may come in any order, but with their own bits.
    found, given = (x.view(f"u{host.itemsize}") for x in (found.get(), host))
    np.testing.assert_array_equal(*(x[orders(x, offsets)[1]] for x in (found, given)))


def check_sorts(host, offsets, descending=False):
    check_bare_sort(host, offsets, descending)
    array, on_device = uploaded(host, offsets)
    within, overall = orders(host, offsets, descending)
    values, indices = segmented.sort_with_indices(array, on_device, descending=descending)
    assert_same(indices, within)
    assert_same(values, host[overall])
    assert_same(array, host)


def check_sort_by_key(host, values, offsets, descending=False):
    array, on_device = uploaded(host, offsets)
    found = segmented.sort_by_key(array, cupy.asarray(values), on_device, descending=descending)
    overall = orders(host, offsets, descending)[1]
    assert_same(found.keys, host[overall])
    assert_same(found.values, values[overall])


def check_top(host, offsets, k, mode="largest"):
    shape = len(offsets) - 1, k
    values, indices = np.full(shape, default_fill(host.dtype)), np.full(shape, -1)
    for i, x in enumerate(slices(host, offsets)):
        order = stable_order(x, mode == "largest")[:k]
        values[i, : len(order)], indices[i, : len(order)] = x[order], order
    found = segmented.top_k(*uploaded(host, offsets), k, mode=mode)
    assert_same(found.indices, indices)
    assert_same(found.values, values)


def statistics(function, host, offsets, ignore_nan):
    """``function(sorted segment)`` for each, along the last axis."""
    sample = np.asarray(selections.by_slices(function, np.zeros(1, host.dtype), None))
    results = np.full((*sample.shape, len(offsets) - 1), default_fill(sample.dtype))
    for i, x in enumerate(slices(host, offsets)):
        if (x := x[~selections.is_nan(x)] if ignore_nan else x).size:
            results[..., i] = selections.by_slices(function, x, None)
    return results


def check_medians(host, offsets, ignore_nan=False):
    found = segmented.median(*uploaded(host, offsets), ignore_nan=ignore_nan)
    assert_equal(found, statistics(selections.median_of, host, offsets, ignore_nan))


def check_quantiles(host, offsets, q, method="linear", ignore_nan=False):
    found = segmented.quantile(*uploaded(host, offsets), q, method=method, ignore_nan=ignore_nan)
    expected = statistics(
        lambda x: selections.quantiles_of(x, q, method), host, offsets, ignore_nan
    )
    assert_equal(found, expected)


def check_everything(host, offsets):
    check_extremes(host, offsets)
    check_sorts(host, offsets)
    check_top(host, offsets, 3)
    check_medians(host, offsets, ignore_nan=True)
    check_quantiles(host, offsets, [0.3, 1], "nearest" if host.dtype.kind == "b" else "linear")
