"""Axis arguments, other integers, and choices among names."""

import operator
from collections.abc import Sequence
from typing import Any, TypeAlias

from numpy.lib.array_utils import normalize_axis_tuple

from cupyprims._core.layout import Shape
from cupyprims._core.messages import brief

Axes: TypeAlias = int | Sequence[int] | None


def as_integer(value: Any, name: str, expected: str = "an integer") -> int:
    try:
        return operator.index(value)
    except TypeError:
        raise TypeError(f"{name} must be {expected}, not {brief(value)}") from None


def check_choice(value: object, choices: tuple[str, ...], name: str) -> None:
    if not isinstance(value, str) or value not in choices:
        raise ValueError(f"{name} must be one of {choices}, not {brief(value)}")


def as_axis(axis: Any, expected: str = "an integer or None") -> int:
    return as_integer(axis, "axis", expected)


def as_axes(axes: Any) -> tuple[int, ...] | None:
    """An integer, or a sequence or array of them, as plain integers, fit for a cache key."""
    if axes is None:
        return None
    if hasattr(axes, "tolist"):
        axes = axes.tolist()
    listed = axes if isinstance(axes, tuple | list | range) else (axes,)
    return tuple(as_axis(axis, "an integer, a sequence of integers or None") for axis in listed)


def reduced_axes(shape: Shape, axis: Axes, allow_empty: bool = False) -> tuple[int, ...]:
    if axis is None or (not shape and axis in (0, -1, (0,), (-1,))):  # NumPy lets a scalar have one
        axis = tuple(range(len(shape)))
    axes = normalize_axis_tuple(axis, len(shape), "axis")
    if not allow_empty and any(shape[i] == 0 for i in axes):
        raise ValueError(f"a of shape {shape} is empty along a reduced axis, so it has no extreme")
    return tuple(sorted(axes))


def reduced_shape(shape: Shape, axes: Sequence[int], keepdims: bool) -> Shape:
    return tuple(1 if i in axes else n for i, n in enumerate(shape) if keepdims or i not in axes)
