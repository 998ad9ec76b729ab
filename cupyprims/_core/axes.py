"""Axis arguments."""

import operator
from typing import Any


def as_axis(axis: Any, expected: str = "an integer or None") -> int:
    try:
        return operator.index(axis)
    except TypeError:
        raise TypeError(f"axis must be {expected}, not {axis!r}") from None


def as_axes(axes: Any) -> tuple[int, ...] | None:
    """An integer or a tuple of them as plain integers, fit for a cache key. None stays None."""
    if axes is None:
        return None
    listed = axes if isinstance(axes, tuple) else (axes,)
    return tuple(as_axis(axis, "an integer, a tuple of integers or None") for axis in listed)
