"""Takes in an array and the axis that its rows lie along."""

from cupy import ndarray
from numpy.lib.array_utils import normalize_axis_index

from cupyprims._core import arrays, dtypes
from cupyprims._core.arrays import Array, ArrayLike
from cupyprims._core.axes import as_axis
from cupyprims._core.runtime import current_device
from cupyprims._core.specs import PACK_BYTES


class Keys:
    """A checked array and axis. ``shape`` is the array's, or flat if the axis was None."""

    __slots__ = ("array", "axis", "device", "dtype", "format", "shape")

    def __init__(self, a: ArrayLike, name: str, axis: int | None) -> None:
        if type(a) is not ndarray or (device := current_device()) != a.data.device_id:
            a, device = arrays.take_in(a, name)
        self.array, self.device, self.dtype = a, device, a.dtype
        self.format = dtypes.format_of(self.dtype, name)
        if axis is None:
            self.shape, self.axis = (a.size,), 0
        else:
            self.shape, axis = a.shape, axis if type(axis) is int else as_axis(axis)
            self.axis = normalize_axis_index(axis, len(self.shape), "axis")

    def readable(self, a: Array) -> Array:
        """Returns an array of the keys' size aligned, and either contiguous or of ``shape``."""
        if a._c_contiguous and not a.data.ptr % PACK_BYTES:  # it can be read in any shape
            return a
        return arrays.aligned(a if a.shape == self.shape else arrays.flattened(a))
