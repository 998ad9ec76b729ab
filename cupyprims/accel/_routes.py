"""Which of CuPy's functions and methods are replaced, and what serves each.

A server has the signature of what it replaces. It returns CuPy's result, or a `Reason` to leave the
call to CuPy. It may also raise one of the library's errors, which leave every array as it was: CuPy
then gets the call too, and so has the last word on what is an error, and of which type.
"""

import math
import warnings
from collections.abc import Callable
from typing import Any, NamedTuple

import cupy

import cupyprims
from cupyprims import ndimage
from cupyprims._core import arrays
from cupyprims._core.arrays import Array
from cupyprims._core.graphs import capturable
from cupyprims._reduce.problem import MAX, MIN, PTP
from cupyprims._reduce.run import find
from cupyprims.accel import _filters, _sets, _sparse
from cupyprims.accel._reasons import Reason, Server

#: The releases that tests/releases checks the routes against, and that the extras install.
CUPY_RELEASES = ((14, 2), (14, 3))


def release_of(version: str) -> tuple[int, ...]:
    return tuple(map(int, version.split(".")[:2]))


#: CuPy imports these on request, and each is patched then.
NDIMAGE, CUSPARSE = LATE_MODULES = "cupyx.scipy.ndimage", "cupyx.cusparse"

_HAS_14_3_FEATURES = release_of(cupy.__version__) >= (14, 3)


class Route(NamedTuple):
    owner: Any  # the module or the class, or the name of a module that CuPy imports on request
    name: str
    server: Server
    takes_complex: bool = True
    array_in: Callable[[Any], Any] | None = None  # if the first argument is not itself the array


def _arg_method(function: Callable[..., Array]) -> Server:
    def method(
        self: Array, axis: Any = None, out: Any = None, dtype: Any = None, keepdims: Any = False
    ) -> Array:
        return function(self, axis, dtype, out, keepdims)

    return method


def _extreme(output: int, ignore_nan: bool = False) -> Server:
    """CuPy lets a value wrap in ``out``, so a wait to check that it fits would gain nothing."""
    wanted = (output,)

    def extreme(a: Array, axis: Any = None, out: Any = None, keepdims: Any = False) -> Array:
        (result,) = find(a, wanted, axis, keepdims, ignore_nan, None, out, may_wrap=True)
        if ignore_nan and a.dtype.kind not in "biu":
            value = (result if result.size == 1 else cupyprims.max(result)).get().item()
            if value != value:
                # From one place, as CuPy's is, so that it shows once by default.
                warnings.warn("All-NaN slice encountered", RuntimeWarning, stacklevel=1)
        return result

    return extreme


_KINDS = (None, "stable")


def _sort(a: Array, axis: Any = -1, kind: Any = None, *, descending: Any = False) -> Array | Reason:
    if kind not in _KINDS:
        return Reason.CUPY_REFUSES
    if axis is None:
        return _sort_flattened(a, descending)
    return cupyprims.sort(a, axis, stable=True, descending=descending)


@capturable
def _sort_flattened(a: Array, descending: Any) -> Array:
    """CuPy flattens a small view sooner than we do."""
    return cupyprims.sort(a.ravel(), stable=True, descending=descending)


def _argsort(
    self: Array, axis: Any = -1, kind: Any = None, *, descending: Any = False
) -> Array | Reason:
    if kind not in _KINDS:
        return Reason.CUPY_REFUSES
    return cupyprims.argsort(self, axis, descending=descending)


def _sort_in_place(
    self: Array, axis: Any = -1, kind: Any = None, *, descending: Any = False
) -> Reason | None:
    if kind not in _KINDS or axis is None or not self._c_contiguous:
        return Reason.CUPY_REFUSES
    if self.shape[axis] == 1:
        return Reason.NO_WORK
    cupyprims.sort(self, axis, stable=True, descending=descending, out=self)
    return None


def _as_in_this_release(sort: Server) -> Server:
    """Before 14.3, CuPy's sorts have no ``descending``."""
    return sort if _HAS_14_3_FEATURES else lambda a, axis=-1, kind=None: sort(a, axis, kind)


def _partition(a: Array, kth: Any, axis: Any = -1) -> Array:
    return cupyprims.partition(a, kth, axis)


def _argpartition(self: Array, kth: Any, axis: Any = -1) -> Array:
    return cupyprims.argpartition(self, kth, axis)


# Up to here a sort in place is quicker than a partition and the copy back.
_SORTED_IN_PLACE_LENGTH, _SORTED_IN_PLACE_SIZE = 1024, 4096


def _partition_in_place(self: Array, kth: Any, axis: Any = -1) -> Reason | None:
    if axis is None or not self._c_contiguous:
        return Reason.CUPY_REFUSES
    length = self.shape[axis]
    is_short = length <= _SORTED_IN_PLACE_LENGTH or self.size <= _SORTED_IN_PLACE_SIZE
    if is_short and type(kth) is int and -length <= kth < length:
        cupyprims.sort(self, axis, out=self)
    else:
        arrays.copy_bits(self, cupyprims.partition(self, kth, axis))
    return None


def _lexsort(keys: Array) -> Array | Reason:
    if keys.ndim != 2:
        return Reason.CUPY_REFUSES if keys.ndim > 2 else Reason.NO_WORK
    return cupyprims.lexsort(keys)


_METHODS: tuple[str, ...] = ("linear", "lower", "higher", "midpoint", "nearest")
if _HAS_14_3_FEATURES:
    _METHODS += ("inverted_cdf", "hazen", "weibull", "median_unbiased", "normal_unbiased")


def _quantiles(function: Callable[..., Array]) -> Server:
    def quantiles(
        a: Array,
        q: Any,
        axis: Any = None,
        out: Any = None,
        overwrite_input: Any = False,
        method: Any = "linear",
        keepdims: Any = False,
        *,
        interpolation: Any = None,
    ) -> Array | Reason:
        if interpolation is not None:
            return Reason.DEPRECATED
        given = arrays.on_host(q, "q")
        if method not in _METHODS or given.ndim > 1:
            return Reason.CUPY_REFUSES
        loses_its_axis = keepdims and given.shape == (1,)
        sets_the_dtype = function is cupyprims.quantile and given.dtype.kind != "f"
        if loses_its_axis or sets_the_dtype:
            return Reason.OWN_QUANTILE
        q = q if type(q) in (int, float) else given
        return function(a, q, axis, out, overwrite_input, method, keepdims)

    return quantiles


_COPYING_MODES = frozenset(("constant", "edge", "reflect", "symmetric", "wrap", "empty"))


def _pad(array: Array, pad_width: Any, mode: Any = "constant", **kwargs: Any) -> Array | Reason:
    if mode not in _COPYING_MODES or (kwargs and kwargs.get("reflect_type") == "odd"):
        return Reason.COMPUTED_PAD
    constant = kwargs.get("constant_values", 0)
    if type(pad_width) is dict or (type(constant) is not int and _is_mangled(constant, array)):
        return Reason.CUPY_REFUSES
    return cupyprims.pad(array, pad_width, mode, **kwargs)


def _is_mangled(constant: Any, array: Array) -> bool:
    """Whether NumPy would cast it with a warning at most, where CuPy raises."""
    if isinstance(constant, float):
        return array.dtype.kind in "iu" and not math.isfinite(constant)
    return isinstance(constant, complex) and array.dtype.kind != "c"


# CuPy's functions of these methods' names call them, as do its histogram and many others.
ROUTES = (
    Route(cupy.ndarray, "argmin", _arg_method(cupyprims.argmin)),
    Route(cupy.ndarray, "argmax", _arg_method(cupyprims.argmax)),
    Route(cupy.ndarray, "min", _extreme(MIN), takes_complex=False),
    Route(cupy.ndarray, "max", _extreme(MAX), takes_complex=False),
    Route(cupy.ndarray, "ptp", _extreme(PTP)),
    Route(cupy.ndarray, "sort", _as_in_this_release(_sort_in_place), takes_complex=False),
    Route(cupy.ndarray, "argsort", _as_in_this_release(_argsort), takes_complex=False),
    Route(cupy.ndarray, "partition", _partition_in_place, takes_complex=False),
    Route(cupy.ndarray, "argpartition", _argpartition, takes_complex=False),
    Route(cupy, "nanargmin", cupyprims.nanargmin),
    Route(cupy, "nanargmax", cupyprims.nanargmax),
    Route(cupy, "nanmin", _extreme(MIN, ignore_nan=True)),
    Route(cupy, "nanmax", _extreme(MAX, ignore_nan=True)),
    # CuPy's own would copy, and then call the method.
    Route(cupy, "sort", _as_in_this_release(_sort), takes_complex=False),
    Route(cupy, "partition", _partition, takes_complex=False),
    Route(cupy, "lexsort", _lexsort, takes_complex=False),
    Route(cupy, "unique", _sets.unique, takes_complex=False),
    Route(cupy, "unique_values", _sets.unique_values, takes_complex=False),
    *(
        Route(cupy, function.__name__, _sets.in_cupys_tuple(function, result), takes_complex=False)
        for function, result in (
            (cupyprims.unique_counts, "UniqueCountsResult"),
            (cupyprims.unique_inverse, "UniqueInverseResult"),
            (cupyprims.unique_all, "UniqueAllResult"),
        )
    ),
    Route(cupy, "searchsorted", _sets.searchsorted, takes_complex=False),
    Route(cupy, "digitize", _sets.digitize),
    Route(cupy, "isin", _sets.isin, takes_complex=False),
    Route(cupy, "in1d", _sets.in1d, takes_complex=False),
    Route(cupy, "median", cupyprims.median, takes_complex=False),
    Route(cupy, "nanmedian", cupyprims.nanmedian, takes_complex=False),
    Route(cupy, "quantile", _quantiles(cupyprims.quantile)),
    Route(cupy, "percentile", _quantiles(cupyprims.percentile)),
    Route(cupy, "pad", _pad),
    Route(NDIMAGE, "median_filter", _filters.server_for(ndimage.median_filter)),
    Route(NDIMAGE, "rank_filter", _filters.server_for(ndimage.rank_filter)),
    Route(NDIMAGE, "percentile_filter", _filters.server_for(ndimage.percentile_filter)),
    Route(NDIMAGE, "minimum_filter", _filters.server_for(ndimage.minimum_filter)),
    Route(NDIMAGE, "maximum_filter", _filters.server_for(ndimage.maximum_filter)),
    Route(NDIMAGE, "minimum_filter1d", _filters.server_for(ndimage.minimum_filter1d)),
    Route(NDIMAGE, "maximum_filter1d", _filters.server_for(ndimage.maximum_filter1d)),
    # CuPy's grey morphology, medfilt, medfilt2d and order_filter look these two up at each call.
    Route(f"{NDIMAGE}._filters", "rank_filter", _filters.server_for(ndimage.rank_filter)),
    Route(f"{NDIMAGE}._filters", "_min_or_max_filter", _filters.min_or_max_filter),
    Route(NDIMAGE, "minimum", ndimage.minimum),
    Route(NDIMAGE, "maximum", ndimage.maximum),
    Route(NDIMAGE, "median", ndimage.median),
    Route(NDIMAGE, "minimum_position", ndimage.minimum_position),
    Route(NDIMAGE, "maximum_position", ndimage.maximum_position),
    Route(NDIMAGE, "extrema", ndimage.extrema),
    # A matrix's `sort_indices` looks these up, once it has found that it needs them.
    Route(CUSPARSE, "csrsort", _sparse.sort_indices, array_in=_sparse.indices_of),
    Route(CUSPARSE, "cscsort", _sparse.sort_indices, array_in=_sparse.indices_of),
)
