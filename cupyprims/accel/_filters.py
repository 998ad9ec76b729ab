"""The servers for the filters of `cupyx.scipy.ndimage`."""

import functools
import inspect
from collections.abc import Callable
from typing import Any

import cupy

from cupyprims import ndimage
from cupyprims._border.borders import SCIPY_MODES
from cupyprims._core.arrays import Array
from cupyprims.accel._reasons import Reason, Server

_MODES = SCIPY_MODES.keys() - {"grid-constant"}


def server_for(function: Callable[..., Array]) -> Server:
    """Our filters have CuPy's signatures already."""
    names = tuple(inspect.signature(function).parameters)

    @functools.wraps(function)
    def server(*args: Any, **kwargs: Any) -> Array | Reason:
        reason = _objection(**dict(zip(names, args, strict=False)), **kwargs)
        return reason or function(*args, **kwargs)

    return server


def min_or_max_filter(
    input: Array,
    size: Any,
    ftprnt: Any,
    structure: Any,
    output: Any,
    mode: Any,
    cval: Any,
    origin: Any,
    func: str,
    axes: Any,
) -> Array | Reason:
    if structure is not None:  # to see whether it is flat, we would have to wait for the device
        return Reason.STRUCTURE
    function = ndimage.minimum_filter if func == "min" else ndimage.maximum_filter
    reason = _objection(size, ftprnt, mode, cval)
    return reason or function(input, size, ftprnt, output, mode, cval, origin, axes)


def _objection(
    size: Any = None, footprint: Any = None, mode: Any = "reflect", cval: Any = 0, **_: Any
) -> Reason | None:
    if footprint is not None and size is not None:
        return Reason.DEPRECATED
    if isinstance(footprint, tuple):
        return Reason.TUPLE_FOOTPRINT
    modes = mode if isinstance(mode, list | tuple) else (mode,)
    return Reason.CUPY_REFUSES if cval is cupy.nan or not _MODES.issuperset(modes) else None
