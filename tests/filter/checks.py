"""The filters' contract in NumPy, which also covers what SciPy leaves undefined."""

import numpy as np

from cupyprims import Border, ndimage
from cupyprims._border.borders import SCIPY_MODES
from tests import oracle, samples

#: For each function: its rank among n numbers, given its first argument if it has one.
RANKS = {
    "median": lambda n: n // 2,
    "minimum": lambda n: 0 * n,
    "maximum": lambda n: n - 1,
    "rank": lambda n, rank: rank + n * (rank < 0),
    "percentile": lambda n, percent: (n * (percent + 100 * (percent < 0)) / 100).astype(int),
}


def with_nans(host, share, seed=0):
    host = host.copy()
    host[np.random.default_rng(seed).random(host.shape) < share] = np.nan
    return host


def windows_of(host, footprint, mode="reflect", cval=0, origin=0):
    """Each element's window, along a new last axis."""
    modes = [mode] * host.ndim if isinstance(mode, str | Border) else mode
    for axis, shift in enumerate(np.broadcast_to(origin, host.ndim)):
        length, size = host.shape[axis], footprint.shape[axis]
        coordinates = np.arange(length + size - 1) - (size // 2 + shift)
        indices = oracle.source_indices(
            coordinates, length, SCIPY_MODES.get(modes[axis], modes[axis])
        )
        host = host.take(indices, axis)
        host[(slice(None),) * axis + (indices < 0,)] = cval
    return np.lib.stride_tricks.sliding_window_view(host, footprint.shape)[..., footprint]


def expected(name, host, *first, size=None, footprint=None, **borders):
    if footprint is None:
        footprint = np.ones(np.broadcast_to(size, host.ndim), bool)
    windows = windows_of(host, footprint, **borders)
    with np.errstate(invalid="ignore"):
        windows = np.sort(windows.astype("f4") if host.dtype.kind == "V" else windows)
        numbers = (windows == windows).sum(axis=-1, keepdims=True)
        ranks = np.minimum(RANKS[name](numbers, *first), numbers - 1).clip(0)
        return np.take_along_axis(windows, ranks, -1)[..., 0].astype(host.dtype)


def run(name, *arguments, **options):
    return getattr(ndimage, f"{name}_filter")(*arguments, **options)


def check(name, host, *first, offset=0, **options):
    """``host`` may be any view, and goes to the device with its strides."""
    found = run(name, samples.on_device(host, offset), *first, **options)
    assert found.flags.c_contiguous
    oracle.assert_equal(found, expected(name, host, *first, **options))
