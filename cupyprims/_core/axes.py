"""Axis arguments, and other integers."""

import operator
from typing import Any, TypeAlias

Axes: TypeAlias = int | tuple[int, ...] | None


def as_integer(value: Any, name: str, expected: str = "an integer") -> int:
    try:
        return operator.index(value)
    except TypeError:
        raise TypeError(f"{name} must be {expected}, not {value!r}") from None


def as_axis(axis: Any, expected: str = "an integer or None") -> int:
    return as_integer(axis, "axis", expected)


def as_axes(axes: Any) -> tuple[int, ...] | None:
    """An integer or a tuple of them as plain integers, fit for a cache key. None stays None."""
    if axes is None:
        return None
    listed = axes if isinstance(axes, tuple) else (axes,)
    return tuple(as_axis(axis, "an integer, a tuple of integers or None") for axis in listed)
