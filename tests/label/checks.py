"""The answers of a NumPy loop over the regions' masks."""

import numpy as np

from cupyprims import ndimage
from tests import oracle
from tests.oracle import assert_equal, assert_same
from tests.select import checks as selections


def masks(labels, index):
    if index is None:
        return [labels > 0]
    return [
        labels.astype("u1" if labels.dtype == bool else labels.dtype) == int(i)
        for i in np.array(index, object).ravel()
    ]


def answers(host, labels, index):
    """The minima, the maxima, their positions, and the medians."""
    host, labels = np.broadcast_arrays(host, labels)
    shape, median_dtype = np.shape(index), host.dtype if host.dtype.kind in "fV" else "f8"
    values, positions = np.zeros((2, *shape), host.dtype), ([], [])
    medians = np.zeros(shape, median_dtype)
    for i, mask in zip(np.ndindex(shape), masks(labels, index), strict=True):
        region, coordinates = host[mask], np.argwhere(mask)
        if region.size:
            medians[i] = selections.by_slices(selections.median_of, region, None)
        for side, listed in enumerate(positions):
            listed.append((0,) * host.ndim)
            if region.size:
                first = oracle.extreme_indices(region)[side]
                values[side, *i], listed[-1] = region[first], tuple(coordinates[first])
    return values[0, ...], values[1, ...], *(x if shape else x[0] for x in positions), medians


def check(host, labels, index, given=None):
    """``given`` is the index in the form that the library gets, if that is another."""
    least, greatest, at_least, at_greatest, medians = answers(host, labels, index)
    arguments = *map(selections.device_copy, (host, labels)), index if given is None else given
    found = ndimage.extrema(*arguments)
    assert_same(found[0], least)
    assert_same(found[1], greatest)
    assert found[2:] == (at_least, at_greatest)
    assert_equal(ndimage.minimum(*arguments), least)
    assert_equal(ndimage.maximum(*arguments), greatest)
    assert_equal(ndimage.median(*arguments), medians)
