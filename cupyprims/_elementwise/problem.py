"""Broadcasts a call's arguments, and reduces their layouts to the fewest axes."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from cupyprims._core import arrays, layout, outputs
from cupyprims._core.layout import Axis, Shape
from cupyprims._elementwise.function import Argument, Element, Function, Overload


class Access(NamedTuple):
    """Where the elements of the result, or of an operand, lie along the problem's axes."""

    element: Element
    strides: Shape | None  # None for a number on the host
    misalignment: int
    component_stride: int | None  # None if an element's bytes are contiguous

    @property
    def itemsize(self) -> int:
        return self.element.itemsize

    @property
    def alignment(self) -> int:
        """The alignment that every contiguous piece of every element has."""
        piece = self.itemsize if self.component_stride is None else self.element.dtype.itemsize
        return layout.alignment(
            piece, self.misalignment, self.component_stride or 0, *self.strides or ()
        )

    @property
    def is_whole(self) -> bool:
        """Whether one access moves an element."""
        return self.alignment == self.itemsize

    def offsets_inside(self, target: "Access") -> int:
        """At how many addresses, from the target's on, each element lies inside its own result."""
        is_parallel = (self.strides, self.component_stride) == (
            target.strides,
            target.component_stride,
        )
        return target.itemsize - self.itemsize + 1 if is_parallel else 0


class Problem(NamedTuple):
    overload: Overload
    shape: Shape  # the result's, as the caller sees it
    extents: Shape  # of the merged axes, in the result's memory order; at least one
    target: Access
    operands: tuple[Access, ...]
    is_reordered: bool  # whether that order differs from the shape's


def problem_of(function: Function, operands: Sequence[Argument], out: Argument | None) -> Problem:
    """Raises the error for any argument that is wrong."""
    overload = function.resolve(function, operands)
    result = overload.result
    common = _broadcast(function, operands, overload.operands)
    shape = common + result.shape
    arrays.check_addressable(shape, result.dtype.itemsize)
    if out is None:
        out = Argument.contiguous(result.dtype, shape)
    else:
        outputs.check_fit(out, shape, result.dtype)
        outputs.check_elements_apart(None, "out", result.dtype.itemsize, shape, out.strides or ())

    arguments = list(zip((out, *operands), (result, *overload.operands), strict=True))
    maps = [_strides_along(common, *argument) for argument in arguments]
    given = [axis for axis in map(Axis, common, zip(*maps, strict=True)) if axis.extent != 1]
    ordered = layout.in_memory_order(given)
    axes = layout.merged(ordered) or [Axis(1, tuple(element.itemsize for _, element in arguments))]
    target, *accesses = (
        _access(*argument, tuple(axis.strides[i] for axis in axes))
        for i, argument in enumerate(arguments)
    )
    extents = tuple(axis.extent for axis in axes)
    return Problem(overload, shape, extents, target, tuple(accesses), ordered != given)


def _leading(per_axis: Shape, element: Element) -> Shape:
    return per_axis[: len(per_axis) - len(element.shape)]


def _broadcast(
    function: Function, operands: Sequence[Argument], elements: Sequence[Element]
) -> Shape:
    shapes = (_leading(x.shape, e) for x, e in zip(operands, elements, strict=True))
    if (common := layout.broadcast_shapes(shapes)) is None:
        listed = zip(function.operand_names, operands, strict=True)
        raise ValueError(
            f"the shapes {', '.join(f'{x.shape} of {name}' for name, x in listed)} do not "
            "broadcast together; lined up from the last axis, lengths must be equal or 1"
        )
    return common


def _strides_along(common: Shape, argument: Argument, element: Element) -> Shape:
    own = zip(_leading(argument.shape, element), argument.strides or (), strict=False)
    strides = tuple(stride if extent != 1 else 0 for extent, stride in own)
    return (0,) * (len(common) - len(strides)) + strides


def _access(argument: Argument, element: Element, strides: Shape) -> Access:
    if argument.strides is None:
        return Access(element, None, 0, None)
    is_spaced = math.prod(element.shape) > 1 and argument.strides[-1] != element.dtype.itemsize
    return Access(
        element, strides, argument.misalignment, argument.strides[-1] if is_spaced else None
    )
