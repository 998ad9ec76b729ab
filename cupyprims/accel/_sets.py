"""Servers for CuPy's searches and sets."""

from collections.abc import Callable
from typing import Any

import cupy

import cupyprims
from cupyprims._core.arrays import Array
from cupyprims._core.graphs import capturable
from cupyprims._search.api import checked_bins
from cupyprims._search.run import bin_numbers
from cupyprims.accel._reasons import Reason, Server


def searchsorted(a: Array, v: Any, side: Any = "left", sorter: Any = None) -> Array | Reason:
    takes_v = type(v) is cupy.ndarray or isinstance(v, int | float)
    if a.ndim > 1 or not takes_v or not (sorter is None or type(sorter) is cupy.ndarray):
        return Reason.CUPY_REFUSES
    return Reason.COMPLEX if _is_complex(v) else cupyprims.searchsorted(a, v, side, sorter)


@capturable
def digitize(x: Array, bins: Any, right: Any = False) -> Array | Reason:
    """CuPy does not check the order of the bins, and so does not wait."""
    if type(bins) is not cupy.ndarray:
        return Reason.CUPY_REFUSES
    return bin_numbers(*checked_bins(x, bins), bool(right), checks_order=False)


def isin(
    element: Array, test_elements: Any, assume_unique: Any = False, invert: Any = False
) -> Array | Reason:
    if type(test_elements) is not cupy.ndarray:
        return Reason.CUPY_REFUSES
    if _is_complex(test_elements):
        return Reason.COMPLEX
    return cupyprims.isin(element, test_elements, assume_unique, invert)


def in1d(ar1: Array, ar2: Any, assume_unique: Any = False, invert: Any = False) -> Array | Reason:
    found = isin(ar1, ar2, assume_unique, invert)
    return found if isinstance(found, Reason) else found.reshape(-1)


def unique(
    ar: Array,
    return_index: Any = False,
    return_inverse: Any = False,
    return_counts: Any = False,
    axis: Any = None,
    *,
    equal_nan: Any = True,
) -> Any:
    """CuPy's has no ``sorted``."""
    return cupyprims.unique(
        ar, return_index, return_inverse, return_counts, axis, equal_nan=equal_nan
    )


def unique_values(x: Array) -> Array:
    return cupyprims.unique_values(x)


def in_cupys_tuple(function: Callable[[Array], Any], name: str) -> Server:
    def server(x: Array) -> Any:
        return getattr(cupy._manipulation.add_remove, name)(*function(x))

    return server


def _is_complex(x: Any) -> bool:
    return type(x) is cupy.ndarray and x.dtype.kind == "c"
