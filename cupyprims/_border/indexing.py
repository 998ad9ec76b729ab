"""What an index into a `BorderWrap` selects."""

import operator
from typing import Any, TypeAlias

import cupy
import numpy

from cupyprims._border.borders import Border, period_of
from cupyprims._core import arrays, casts, layout
from cupyprims._core.arrays import Array
from cupyprims._core.dtypes import INT64, check_byte_order
from cupyprims._core.layout import Shape
from cupyprims._core.messages import brief

#: The fields of a `Span`, as a plain tuple, which is what a template can take apart.
Span: TypeAlias = tuple[int | None, int, int, int]
#: The result's shape, its spans, and the axis and the strides of each array of coordinates.
Selection: TypeAlias = tuple[Shape, tuple[Span, ...], tuple[tuple[int, Shape], ...]]


def select(key: Any, shape: Shape, active: Shape, border: Border) -> tuple[Selection, list[Array]]:
    """Returns the selection, and its arrays of coordinates, which share a dtype."""
    shown: list[Span] = []
    dropped: list[Span] = []  # by an integer
    gathered: dict[int, Any] = {}
    # For each integer and array: from its position in the key to its position in the result.
    advanced: dict[int, int] = {}
    for position, axis, item in _with_axes(key if isinstance(key, tuple) else (key,), len(shape)):
        if axis is None:
            shown.append((None, 0, 1, 1))
        elif isinstance(item, slice):
            shown.append(_slice(item, axis, shape[axis], axis in active))
        else:
            advanced[position] = len(shown)
            if (index := _as_integer(item)) is None:
                gathered[axis] = _within_int64(_as_coordinates(item), shape[axis], border)
            else:
                dropped.append(_point(index, axis, shape[axis], axis in active))
    if not gathered:
        return (tuple([span[2] for span in shown]), (*dropped, *shown), ()), []

    common, coordinates = _broadcast(gathered, active)
    # As in NumPy, the gathered axes come first if a slice parts the arrays from an integer.
    at = min(advanced.values()) if _are_adjacent(list(advanced)) else 0
    before, after = len(dropped) + at, len(shown) - at
    shown[at:at] = [(None, 0, extent, 1) for extent in common]
    lookups = tuple(
        (axis, (0,) * before + array.strides + (0,) * after)
        for axis, array in zip(gathered, coordinates, strict=True)
    )
    return (tuple(span[2] for span in shown), (*dropped, *shown), lookups), coordinates


def _with_axes(items: tuple[Any, ...], ndim: int) -> list[tuple[int, int | None, Any]]:
    """Each item's position in the key and its axis, with whole slices for the axes left out."""
    ellipses = sum([item is ... for item in items])
    named = len(items) - ellipses - sum([item is None for item in items])
    if ellipses > 1:
        raise IndexError("an index can have only one ellipsis")
    if named > ndim:
        raise IndexError(f"too many indices: {named}, for an array with {ndim} axes")
    listed: list[tuple[int, int | None, Any]] = []
    axes = iter(range(ndim))
    for position, item in enumerate(items if ellipses else (*items, ...)):
        if item is ...:
            listed += [(position, next(axes), slice(None)) for _ in range(ndim - named)]
        else:
            listed.append((position, None if item is None else next(axes), item))
    return listed


def _slice(item: slice, axis: int, length: int, is_active: bool) -> Span:
    start, stop, step = item.indices(length)
    if is_active:  # a bound that is given is a coordinate
        start = start if item.start is None else operator.index(item.start)
        stop = stop if item.stop is None else operator.index(item.stop)
    return axis, start, max(-((start - stop) // step), 0), step


def _point(index: int, axis: int, length: int, is_active: bool) -> Span:
    if is_active:
        return axis, index, 1, 1
    if not -length <= index < length:
        raise IndexError(
            f"index {index} is out of bounds for axis {axis}, which has length {length} and no "
            "border; name it in `axes` to give it one"
        )
    return axis, index % length, 1, 1


def _as_integer(item: Any) -> int | None:
    """A scalar on the device counts as an array, because reading it would mean waiting."""
    is_scalar = isinstance(item, int | numpy.integer) and not isinstance(item, bool)
    if is_scalar or (isinstance(item, numpy.ndarray) and not item.ndim and item.dtype.kind in "iu"):
        return int(item)
    return None


def _as_coordinates(item: Any) -> Any:
    """An integer array, on the device or on the host."""
    if isinstance(item, numpy.ndarray):
        array = item
    elif isinstance(item, list | tuple | range):
        array = arrays.on_host(item, "index")
        if array.dtype.kind in "fO":  # an empty list, or integers that fit no dtype
            exact = numpy.asarray(item, object)
            if all(type(x) is int for x in exact.ravel()):
                return exact
    elif arrays.is_on_gpu(item):
        array = arrays.take_in(item, "index")[0]
        check_byte_order(array.dtype, "index")
    else:
        raise IndexError(
            "an index must be an integer, a slice, an ellipsis, None or an integer array, "
            f"not {brief(item)}"
        )
    if array.dtype.kind not in "iu":
        raise IndexError(f"an array of coordinates must hold integers, not {array.dtype}")
    return array


def _within_int64(coordinates: Any, length: int, border: Border) -> Any:
    """Coordinates that read the same elements, and that the kernel can take as signed."""
    if coordinates.dtype.kind == "i" or coordinates.itemsize < 8:
        return coordinates
    period = period_of(border, length)
    if isinstance(coordinates, cupy.ndarray):
        coordinates = arrays.aligned(coordinates)
        near = coordinates % period if period else cupy.minimum(coordinates, length)
        return near.view(INT64)
    if period:
        return (coordinates % period).astype(INT64)
    return coordinates.clip(-1 if coordinates.dtype.kind == "O" else 0, length).astype(INT64)


def _are_adjacent(numbers: list[int]) -> bool:
    return numbers[-1] - numbers[0] == len(numbers) - 1


def _broadcast(gathered: dict[int, Any], active: Shape) -> tuple[Shape, list[Array]]:
    axes = list(gathered)
    if not (set(axes) <= set(active) and _are_adjacent(axes)):
        raise IndexError(
            f"arrays may index only adjacent axes that have a border, not {tuple(axes)}; "
            f"the border is on {active}"
        )
    shapes = [array.shape for array in gathered.values()]
    if (common := layout.broadcast_shapes(shapes)) is None:
        raise IndexError(f"the arrays of coordinates do not broadcast together: {shapes}")

    dtypes = {array.dtype.newbyteorder("=") for array in gathered.values()}
    dtype = dtypes.pop() if len(dtypes) == 1 else INT64
    on_device = (
        cupy.asarray(array.astype(dtype))
        if isinstance(array, numpy.ndarray)
        else casts.cast(array, dtype)
        for array in gathered.values()
    )
    return common, [cupy.broadcast_to(array, common) for array in on_device]
