"""What `cupyprims.accel` replaces: NumPy's routines, with CuPy 14.3's signatures and refusals.

As in CuPy, the methods are inherited, and most functions call them.
"""

import collections
import functools
import operator
import warnings
from types import SimpleNamespace

import cupy
import numpy


def _reduced(function, a, axis, out, keepdims, dtype=None):
    if not a.ndim and axis is not None:
        raise numpy.exceptions.AxisError(axis, 0)
    axis = tuple(axis) if isinstance(axis, list) else axis
    result = cupy.asarray(function(a.get(), axis=axis, keepdims=keepdims), dtype)
    if out is None:
        return result
    if not isinstance(out, cupy.ndarray):
        raise TypeError("Output arguments type must be cupy.ndarray")
    if out.shape != result.shape:
        raise ValueError("Out shape is mismatched")
    out[...] = result
    return out


def _check_kind(kind):
    if kind not in (None, "stable"):
        raise ValueError("kind can only be None or 'stable'")


def _order(host, axis, descending):
    if descending:  # negating keeps the NaNs, and the ties, where they are
        host = -host if host.dtype.kind in "fc" else ~host
    return host.argsort(axis, stable=True)


class Methods:
    def argmin(self, axis=None, out=None, dtype=None, keepdims=False):
        return _reduced(numpy.argmin, self, axis, out, keepdims, dtype)

    def argmax(self, axis=None, out=None, dtype=None, keepdims=False):
        return _reduced(numpy.argmax, self, axis, out, keepdims, dtype)

    def min(self, axis=None, out=None, keepdims=False):
        return _reduced(numpy.min, self, axis, out, keepdims)

    def max(self, axis=None, out=None, keepdims=False):
        return _reduced(numpy.max, self, axis, out, keepdims)

    def ptp(self, axis=None, out=None, keepdims=False):
        return _reduced(numpy.ptp, self, axis, out, keepdims)

    def sort(self, axis=-1, kind=None, *, descending=False):
        _check_kind(kind)
        if not self._c_contiguous:
            raise NotImplementedError("Sorting non-contiguous array is not supported.")
        order = _order(self._host, operator.index(axis), descending)
        self._host[...] = numpy.take_along_axis(self._host, order, axis)

    def argsort(self, axis=-1, kind=None, *, descending=False):
        _check_kind(kind)
        return cupy.asarray(_order(self.get(), axis, descending))

    def partition(self, kth, axis=-1):
        if not self._c_contiguous:
            raise NotImplementedError("Sorting non-contiguous array is not supported.")
        self._host.partition(kth, axis)

    def argpartition(self, kth, axis=-1):
        return cupy.asarray(self.get().argpartition(kth, axis))

    def searchsorted(self, v, side="left", sorter=None):
        return cupy.searchsorted(self, v, side, sorter)

    def __array_function__(self, function, types, args, kwargs):
        return getattr(cupy, function.__name__)(*args, **kwargs)


def _arg_function(name):
    return lambda a, axis=None, dtype=None, out=None, keepdims=False: getattr(a, name)(
        axis=axis, dtype=dtype, out=out, keepdims=keepdims
    )


def _value_function(name):
    return lambda a, axis=None, out=None, keepdims=False: getattr(a, name)(
        axis=axis, out=out, keepdims=keepdims
    )


def nanargmin(a, axis=None, dtype=None, out=None, keepdims=False):
    return _reduced(numpy.nanargmin, a, axis, out, keepdims, dtype)


def nanargmax(a, axis=None, dtype=None, out=None, keepdims=False):
    return _reduced(numpy.nanargmax, a, axis, out, keepdims, dtype)


def _nan_extreme(ufunc, a, axis, out, keepdims):
    result = _reduced(ufunc.reduce, a, axis, out, keepdims)
    if numpy.isnan(result.get()).any():
        warnings.warn("All-NaN slice encountered", RuntimeWarning, stacklevel=1)
    return result


def nanmin(a, axis=None, out=None, keepdims=False):
    return _nan_extreme(numpy.fmin, a, axis, out, keepdims)


def nanmax(a, axis=None, out=None, keepdims=False):
    return _nan_extreme(numpy.fmax, a, axis, out, keepdims)


def sort(a, axis=-1, kind=None, *, descending=False):
    result = a.copy().ravel() if axis is None else a.copy()
    result.sort(axis=-1 if axis is None else axis, kind=kind, descending=descending)
    return result


def argsort(a, axis=-1, kind=None, *, descending=False):
    return a.argsort(axis=axis, kind=kind, descending=descending)


def partition(a, kth, axis=-1):
    result = a.copy().ravel() if axis is None else a.copy()
    result.partition(kth, axis=-1 if axis is None else axis)
    return result


def argpartition(a, kth, axis=-1):
    return a.argpartition(kth, axis=axis)


def lexsort(keys):
    if keys.ndim > 2:
        raise NotImplementedError("Keys with the rank of three or more is not supported")
    return cupy.asarray(numpy.lexsort(keys.get()))


def unique(ar, *arguments, **options):
    if "sorted" in options:
        raise TypeError("unique() got an unexpected keyword argument 'sorted'")
    found = numpy.unique(ar.get(), *arguments, **options)
    return tuple(map(cupy.asarray, found)) if isinstance(found, tuple) else cupy.asarray(found)


def unique_values(x):
    return unique(x, equal_nan=False)


def _unique_function(name, *others):
    """Returns it, and puts the class of its result where CuPy has it."""
    result = collections.namedtuple(name, ("values", *others))
    setattr(_manipulation.add_remove, name, result)
    flags = [field in others for field in ("indices", "inverse_indices", "counts")]
    return lambda x: result(*unique(x, *flags, equal_nan=False))


def searchsorted(a, v, side="left", sorter=None):
    if not isinstance(v, cupy.ndarray | int | float | complex):
        raise NotImplementedError("Only python scalars or ndarrays are supported for v")
    sorter = None if sorter is None else sorter.get()
    return cupy.asarray(numpy.searchsorted(a.get(), cupy._host_of(v), side, sorter))


def digitize(x, bins, right=False):
    return cupy.asarray(numpy.digitize(x.get(), bins.get(), right))


def isin(element, test_elements, assume_unique=False, invert=False):
    return cupy.asarray(numpy.isin(element.get(), test_elements.get(), invert=invert))


def in1d(ar1, ar2, assume_unique=False, invert=False):
    return isin(ar1, ar2, assume_unique, invert).reshape(-1)


def _median_function(function):
    return lambda a, axis=None, out=None, overwrite_input=False, keepdims=False: _reduced(
        function, a, axis, out, keepdims
    )


def _quantile_function(function):
    def quantiles(
        a,
        q,
        axis=None,
        out=None,
        overwrite_input=False,
        method="linear",
        keepdims=False,
        *,
        interpolation=None,
    ):
        if interpolation is not None:
            warnings.warn("interpolation= was renamed to method=", DeprecationWarning, stacklevel=2)
            method = interpolation
        q = q.get() if isinstance(q, cupy.ndarray) else q
        lacking = ("averaged_inverted_cdf", "closest_observation", "interpolated_inverted_cdf")
        if method in lacking or numpy.ndim(q) > 1:
            raise ValueError("not supported")
        return _reduced(functools.partial(function, q=q, method=method), a, axis, out, keepdims)

    return quantiles


def pad(array, pad_width, mode="constant", **kwargs):
    if isinstance(pad_width, dict):
        raise TypeError("`pad_width` must be of integral type.")
    if mode == "median":
        raise ValueError("mode 'median' is not supported")
    host = array.get() if isinstance(array, cupy.ndarray) else array
    return cupy.asarray(numpy.pad(host, pad_width, mode, **kwargs))


_manipulation = SimpleNamespace(add_remove=SimpleNamespace())
unique_counts = _unique_function("UniqueCountsResult", "counts")
unique_inverse = _unique_function("UniqueInverseResult", "inverse_indices")
unique_all = _unique_function("UniqueAllResult", "indices", "inverse_indices", "counts")
argmin, argmax = map(_arg_function, ("argmin", "argmax"))
min, max, ptp = map(_value_function, ("min", "max", "ptp"))
amin, amax = min, max
median, nanmedian = map(_median_function, (numpy.median, numpy.nanmedian))
quantile, percentile = map(_quantile_function, (numpy.quantile, numpy.percentile))

__all__ = ["amax", "amin", "argmax", "argmin", "argsort", "max", "min", "pad", "ptp", "sort"]
__all__ += ["nanargmax", "nanargmin", "nanmax", "nanmin"]
__all__ += ["argpartition", "lexsort", "partition", "unique"]
__all__ += ["_manipulation", "unique_all", "unique_counts", "unique_inverse", "unique_values"]
__all__ += ["digitize", "in1d", "isin", "searchsorted"]
__all__ += ["median", "nanmedian", "percentile", "quantile"]
