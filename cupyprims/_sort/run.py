"""Checks the arguments of a sort, allocates and launches."""

import functools
import operator
from typing import Any

from cupy import ndarray
from numpy.lib.array_utils import normalize_axis_index

from cupyprims._core import arrays, dtypes, runtime
from cupyprims._core.arrays import Array, ArrayLike
from cupyprims._core.axes import as_axis
from cupyprims._core.layout import Shape
from cupyprims._core.messages import brief
from cupyprims._core.runtime import current_device
from cupyprims._core.specs import PACK_BYTES
from cupyprims._sort import plan, tuning
from cupyprims._sort.problem import KEYS, SORTED_KEYS, Request, rows_of


@functools.lru_cache(maxsize=1024)
def prepare(
    device: int, shape: Shape, axis: int, strides: tuple[Shape | None, ...], *arguments: Any
) -> runtime.BoundPlan:
    request = Request(*arguments)
    rows = rows_of(shape, axis, strides, request.sizes)
    facts = runtime.device_facts(device)
    return runtime.bind_plan(device, plan.plan_sort(request, rows, facts, tuning.TUNING))


class Sorting:
    """Checked keys and the order to put them in, and the shape of the results."""

    __slots__ = ("axis", "bit_range", "descending", "device", "format", "keys", "shape")

    def __init__(
        self,
        keys: ArrayLike,
        name: str,
        axis: int | None,
        descending: bool,
        begin_bit: int = 0,
        end_bit: int | None = None,
    ) -> None:
        if type(keys) is not ndarray or (device := current_device()) != keys.data.device_id:
            keys, device = arrays.take_in(keys, name)
        self.keys, self.device = keys, device
        self.format = dtypes.format_of(keys.dtype, name)
        if axis is None:
            self.shape, self.axis = (keys.size,), 0
        else:
            self.shape = keys.shape
            axis = axis if type(axis) is int else as_axis(axis)
            self.axis = normalize_axis_index(axis, keys.ndim, "axis")
        self.descending = bool(descending)
        if end_bit is None and type(begin_bit) is int and not begin_bit:
            self.bit_range = (0, 8 * keys.itemsize)
        else:
            self.bit_range = _bit_range(keys.dtype, begin_bit, end_bit)

    def empty(self, dtype: dtypes.DType) -> Array:
        return arrays.allocate(self.shape, dtype)

    def empty_indices(self, index_dtype: Any) -> Array:
        length = self.shape[self.axis]
        return self.empty(dtypes.index_dtype_for(index_dtype, length, "index_dtype"))

    def empty_narrow_indices(self) -> Array:
        """For an order that only other kernels read."""
        is_narrow = self.shape[self.axis] < tuning.TUNING.narrow_count_limit
        return self.empty(dtypes.INT32 if is_narrow else dtypes.INT64)

    def run(
        self,
        sorted_keys: Array | None,
        payloads: Array | None = None,
        values: Array | None = None,
        *,
        stable: bool = True,
        may_overlap: bool = False,
    ) -> None:
        """Sorts into aligned arrays. The payloads are ``values`` if given, and else indices."""
        if 0 in self.shape:
            return
        keys = self.readable(self.keys)
        values = None if values is None else self.readable(values)
        operands = (keys, values, sorted_keys, payloads)
        bases = [0 if a is None else a.data.ptr for a in operands]
        strides = tuple([None if a is None or a._c_contiguous else a.strides for a in operands])
        payload_size = 0 if payloads is None else payloads.itemsize
        overlaps = may_overlap and arrays.overlap(sorted_keys, keys)
        begin_bit, end_bit = self.bit_range
        bound = prepare(
            self.device,
            self.shape,
            self.axis,
            strides,
            self.format,
            begin_bit,
            end_bit,
            self.descending,
            stable,
            sorted_keys is not None,
            payload_size if values is None else 0,
            0 if values is None else payload_size,
            overlaps,
            overlaps
            and bases[KEYS] == bases[SORTED_KEYS]
            and strides[KEYS] == strides[SORTED_KEYS],
        )
        runtime.run_plan(bound, bases)

    def readable(self, a: Array) -> Array:
        """Aligned, and either contiguous or of the sort's shape."""
        if a._c_contiguous and not a.data.ptr % PACK_BYTES:  # it can be read in any shape
            return a
        return arrays.aligned(a if a.shape == self.shape else arrays.flattened(a))


def _bit_range(dtype: dtypes.DType, begin_bit: int, end_bit: int | None) -> tuple[int, int]:
    width = 8 * dtype.itemsize
    try:
        begin = operator.index(begin_bit)
        end = width if end_bit is None else operator.index(end_bit)
    except TypeError:
        raise TypeError(
            f"begin_bit and end_bit must be integers, not {brief(begin_bit)} and {brief(end_bit)}"
        ) from None
    if (begin, end) != (0, width) and dtype.kind not in "iu":
        raise TypeError(f"begin_bit and end_bit need integer keys; view the {dtype} as integers")
    if not 0 <= begin <= end <= width:
        raise ValueError(
            f"0 <= begin_bit <= end_bit <= {width} must hold for {dtype}, not {begin} and {end}"
        )
    return (begin, end) if begin < end else (0, 0)  # a shift by the full width is undefined
