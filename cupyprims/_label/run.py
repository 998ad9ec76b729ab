"""Takes in a labelled array and an index, and finds the statistics of the regions."""

import math
from typing import Any, NamedTuple

import cupy
import numpy

from cupyprims._core import arrays, casts, dtypes, layout, uploads
from cupyprims._core.arrays import Array, ArrayLike, allocate
from cupyprims._core.dtypes import INT64, DType, mean_dtype
from cupyprims._core.launcher import load_together, prepare
from cupyprims._core.specs import PACK_BYTES
from cupyprims._label.plan import plan_extremes, plan_grouping, plan_medians
from cupyprims._label.problem import INDEX_LIMIT, Request
from cupyprims._segmented.offsets import Ragged
from cupyprims._segmented.run import medians

_UINT64 = numpy.dtype(numpy.uint64)


class _Index(NamedTuple):
    shape: tuple[int, ...]
    array: Array | None = None  # of 64 bits; without one, the labels count up from the first
    first: int = 0
    signs_differ: bool = False


class Regions:
    """A checked call. ``shape`` is the array's, once it is broadcast against its labels."""

    def __init__(self, a: Array, labels: ArrayLike, index: Any, device: int) -> None:
        labels, _ = arrays.take_in(labels, "labels")
        uploads.check_integers(labels.dtype, "labels", "biu")
        shape = common_shape(a.shape, labels.shape)
        arrays.check_addressable(shape, 8)
        self.device, self.shape, self.size = device, shape, math.prod(shape)
        self._index = wanted = _take_index(index, labels.dtype)  # held until the launches
        self.result_shape, self.count = wanted.shape, math.prod(wanted.shape)
        has_array = wanted.array is not None
        self._request = Request(
            a.dtype, labels.dtype, has_array, index is None, wanted.signs_differ
        )
        self._elements, self._labels = _packed(a, shape), _packed(labels, shape)
        first = (wanted.first % (1 << 64)).to_bytes(8, "little")
        self._given = self._labels.data.ptr, arrays.address_of(wanted.array), first

    def extremes(
        self,
        finds_min: bool,
        finds_max: bool,
        finds_positions: bool,
        is_present: Array | None = None,
    ) -> tuple[list[Array], Array | None]:
        """Returns the values of each extreme, and any flat positions of them, one row for each.

        ``is_present`` gets a bool for each label of the index.
        """
        sides = finds_min + finds_max
        values = [allocate(self.result_shape, self._request.dtype) for _ in range(sides)]
        positions = allocate((sides, self.count), INT64) if finds_positions else None
        if self.count:
            request = self._request, finds_min, finds_max, finds_positions
            _, launch = prepare(plan_extremes, self.device, request, self.size, self.count)
            results = map(arrays.address_of, (values[0], values[-1], positions, is_present))
            launch(self._elements.data.ptr, *self._given, *results)
        return values, positions

    def medians(self) -> Array:
        result = allocate(self.result_shape, dtype := mean_dtype(self._request.dtype))
        if not self.count:
            return result
        scratch_bytes, group = prepare(
            plan_grouping, self.device, (self._request,), self.size, self.count
        )
        _, write = prepare(
            plan_medians, self.device, (self._request._replace(dtype=dtype),), self.count
        )
        load_together(group, write)
        scratch = cupy.cuda.alloc(scratch_bytes)
        offsets = allocate((self.count + 1,), INT64)
        grouped = allocate((self.size,), self._request.dtype)
        offsets.data.memset_async(0, 8)
        group(
            self._elements.data.ptr,
            *self._given,
            offsets.data.ptr,
            grouped.data.ptr,
            scratch=scratch,
        )
        by_slot = medians(Ragged(grouped, "input", offsets, validate=False), dtype, fill=0)
        write(by_slot.data.ptr, *self._given, result.data.ptr, scratch=scratch)
        return result


def common_shape(of_input: tuple[int, ...], of_labels: tuple[int, ...]) -> tuple[int, ...]:
    shape = of_input if of_input == of_labels else layout.broadcast_shapes((of_input, of_labels))
    if shape is None:
        raise ValueError(
            f"labels of shape {of_labels} do not broadcast against input of shape {of_input}"
        )
    return shape


def _packed(a: Array, shape: tuple[int, ...]) -> Array:
    if a.shape != shape:
        a = cupy.broadcast_to(a, shape)
    return a if a._c_contiguous and not a.data.ptr % PACK_BYTES else arrays.copy_of(a)


def _take_index(index: Any, label_dtype: DType) -> _Index:
    if index is None:
        return _Index((), first=1)
    if isinstance(index, int | numpy.integer | numpy.bool_):
        if int(index) in dtypes.whole_numbers_in(label_dtype):
            return _Index((), first=int(index))
        return _Index((), first=-1, signs_differ=True)  # which no label matches
    if type(index) is range and index.step == 1 and 0 <= index.start <= index.stop <= INDEX_LIMIT:
        return _Index((len(index),), first=index.start)
    array = uploads.integers_on_device(index, "index", "biu")
    if array.size > INDEX_LIMIT:
        raise ValueError(f"index may name up to {INDEX_LIMIT} labels, not {array.size}")
    signs_differ = (array.dtype == _UINT64) != (label_dtype == _UINT64)
    wide = arrays.contiguous(array if array.itemsize == 8 else casts.cast(array, INT64))
    return _Index(array.shape, wide, signs_differ=signs_differ)
