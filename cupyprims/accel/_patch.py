"""Puts the routes in CuPy's place, and takes them out again."""

import contextlib
import functools
import inspect
import sys
import threading
import warnings
from collections.abc import Callable, Iterator
from typing import Any

import cupy
from cupy import ndarray

from cupyprims.accel._imports import after_import
from cupyprims.accel._reasons import Reason
from cupyprims.accel._routes import CUPY_RELEASES, LATE_MODULES, ROUTES, Route, release_of
from cupyprims.accel._stats import TALLIES

# What the library raises before it changes any array. CuPy may get by with less memory.
_REFUSALS = (TypeError, ValueError, IndexError, OverflowError, MemoryError)

_lock = threading.RLock()
_holders: set[object] = set()  # `install`, and a token for each open `enabled`
_restore = contextlib.ExitStack()
_has_warned = False


def install() -> None:
    """Send CuPy's functions and `cupy.ndarray`'s methods to our kernels, in every thread.

    A second call does nothing.

    Examples
    --------
    >>> cupyprims.accel.install()
    >>> int(cupy.asarray([1, 7, 3]).argmax())
    1
    >>> cupyprims.accel.uninstall()
    """
    _hold(install)


def uninstall() -> None:
    """Give CuPy everything back, even inside `enabled`.

    Examples
    --------
    >>> original = cupy.sort
    >>> cupyprims.accel.install()
    >>> cupyprims.accel.uninstall()
    >>> cupy.sort is original
    True
    """
    with _lock:
        _holders.clear()
        _restore.close()


@contextlib.contextmanager
def enabled() -> Iterator[None]:
    """`install` for a block. The patch stays while `install` or another such block wants it.

    Examples
    --------
    >>> with cupyprims.accel.enabled():
    ...     cupy.sort(cupy.asarray([3, 1, 2])).tolist()
    [1, 2, 3]
    """
    token = object()
    _hold(token)
    try:
        yield
    finally:
        with _lock:
            _holders.discard(token)
            if not _holders:
                uninstall()


def _hold(holder: object) -> None:
    with _lock:
        if _holders:
            _holders.add(holder)
            return
        _warn_if_untested()
        _holders.add(holder)
        for route in ROUTES:
            if not isinstance(route.owner, str):
                _replace(route)
        for name in LATE_MODULES:  # importing ndimage here would cost every program 0.2 to 0.4 s
            _restore.enter_context(after_import(name, functools.partial(_replace_in, name)))


def _replace_in(package: str) -> None:
    with _lock:
        for route in ROUTES if _holders else ():
            is_inside = isinstance(route.owner, str) and route.owner.startswith(package)
            if is_inside and (module := sys.modules.get(route.owner)):
                _replace(route._replace(owner=module))


def _warn_if_untested() -> None:
    global _has_warned
    if not _has_warned and release_of(cupy.__version__) not in CUPY_RELEASES:
        _has_warned = True
        checked = " and ".join("{}.{}".format(*release) for release in CUPY_RELEASES)
        warnings.warn(
            f"cupyprims.accel is tested with CuPy {checked}, and this is "
            f"{cupy.__version__}; compare your results with and without it",
            stacklevel=4,
        )


def _replace(route: Route) -> None:
    owner, name = route.owner, route.name
    if (original := getattr(owner, name, None)) is None:  # NumPy has dropped ndarray.ptp, for one
        return
    if name in vars(owner):
        _restore.callback(setattr, owner, name, vars(owner)[name])
    else:  # inherited
        _restore.callback(delattr, owner, name)
    setattr(owner, name, _replacement(route, original))


def _replacement(route: Route, original: Callable[..., Any]) -> Callable[..., Any]:
    owner, name, server, takes_complex, array_in = route
    is_method = owner is ndarray
    tally = TALLIES[f"{owner.__name__.rpartition('.')[2]}.{name}"]
    array_keyword = next(iter(inspect.signature(server).parameters))

    @functools.wraps(original)
    def replacement(*args: Any, **kwargs: Any) -> Any:
        if _holders:  # a name that was imported under the patch outlives it
            a: Any = args[0] if args else kwargs.get(array_keyword)
            if array_in:
                a = array_in(a)
            if type(a) is not ndarray and (reason := _objection_to(a, is_method)):
                tally.hand_back(reason)
            elif not (a.size and a.ndim):
                tally.hand_back(Reason.NO_WORK)
            elif not takes_complex and a.dtype.kind == "c":
                tally.hand_back(Reason.COMPLEX)
            else:
                try:
                    result = server(*args, **kwargs)
                except _REFUSALS as error:
                    tally.hand_back(f"{type(error).__name__}: {error}")
                else:
                    if type(result) is not Reason:
                        tally.taken += 1
                        return result
                    tally.hand_back(result)
        return original(*args, **kwargs)

    # Pickle finds a function by these. It finds the original too, unless that is replaced in the
    # module that defines it, as those in `ndimage._filters` and `cusparse` are.
    replacement.__module__ = "cupy" if is_method else owner.__name__
    replacement.__qualname__ = f"ndarray.{name}" if is_method else name
    return replacement


def _objection_to(a: Any, is_method: bool) -> Reason | None:
    if not isinstance(a, ndarray):  # the stand-ins that `cupy.fuse` traces with, among others
        return Reason.NOT_AN_ARRAY
    # A function may return the subclass, or call its overrides. A method sees only the memory,
    # unless the subclass keeps its elements elsewhere, as cupyx's distributed arrays do.
    if not is_method or hasattr(a, "__cupy_override_reduction_kernel__"):
        return Reason.SUBCLASS
    return None
