"""The slices that a statistic reduces, as the rows of one view or copy."""

import functools
import math
from typing import NamedTuple

from numpy.lib.array_utils import normalize_axis_tuple

from cupyprims._core import arrays, layout
from cupyprims._core.arrays import Array
from cupyprims._core.layout import Shape


class Slices(NamedTuple):
    shape: Shape  # the kept axes, and then one for all the reduced ones
    result_shape: Shape
    # Of the view with the kept axes first. If it has several reduced axes, it must be copied.
    view_shape: Shape
    view_strides: Shape

    def rows_in(self, a: Array) -> Array:
        """Aligned. Its strides are those of ``shape``, unless it is contiguous."""
        view = arrays.view_of(a, self.view_shape, a.dtype, self.view_strides)
        return arrays.aligned(view) if self.view_shape == self.shape else arrays.copy_of(view)


@functools.lru_cache(maxsize=1024)
def slices_of(shape: Shape, strides: Shape, axis: int | Shape | None, keepdims: bool) -> Slices:
    """A statistic does not depend on the order within a slice, so that is the memory's."""
    numbers = range(len(shape))
    reduced = normalize_axis_tuple(tuple(numbers) if axis is None else axis, len(shape), "axis")
    axes = layout.axes_of(shape, strides)
    kept = [axes[i] for i in numbers if i not in reduced]
    kept_shape = tuple(axis.extent for axis in kept)
    kept = [axis for axis in kept if axis.extent != 1]  # which leaves room for one more axis
    along = layout.merged(layout.in_memory_order(axes[i] for i in reduced))
    viewed = kept + (along or [layout.Axis(1, (0,))])
    return Slices(
        (*(axis.extent for axis in kept), math.prod(shape[i] for i in reduced)),
        tuple(1 if i in reduced else shape[i] for i in numbers) if keepdims else kept_shape,
        tuple(axis.extent for axis in viewed),
        tuple(axis.stride for axis in viewed),
    )
