"""Checks the arguments of a sort, allocates and launches."""

import functools
import operator
from typing import NamedTuple

import cupy
from numpy.lib.array_utils import normalize_axis_index

from cupyprims._core import arrays, dtypes, runtime
from cupyprims._core.arrays import Array, ArrayLike
from cupyprims._core.axes import as_axis
from cupyprims._sort import plan, tuning

_ALL_ONES = (1 << 64) - 1


class _Prepared(NamedTuple):
    """A plan, with its kernels loaded and its constants packed."""

    steps: plan.Plan
    histogram: runtime.Launcher
    onesweep: runtime.Launcher
    passes: tuple[runtime.Struct, ...]


@functools.lru_cache(maxsize=1024)
def prepare(device: int, request: plan.Request) -> _Prepared:
    steps = plan.plan_sort(request, runtime.device_facts(device), tuning.TUNING)
    return _Prepared(
        steps,
        runtime.bind(device, steps.histogram),
        runtime.bind(device, steps.onesweep),
        tuple(map(runtime.Struct, steps.passes)),
    )


class Sorting:
    """Checked keys and the order to put them in, and the shape of the results."""

    __slots__ = ("bit_range", "descending", "device", "format", "keys", "shape")

    def __init__(
        self,
        keys: ArrayLike,
        name: str,
        axis: int | None,
        descending: bool,
        begin_bit: int = 0,
        end_bit: int | None = None,
    ) -> None:
        self.keys, self.device = keys, _ = arrays.take_in(keys, name)
        self.format = dtypes.format_of(keys.dtype, name)
        if self.format.is_complex:
            raise NotImplementedError(
                f"{name}: sorting {keys.dtype} is not supported yet; use CuPy's function"
            )
        self.shape = _sorted_shape(keys, axis)
        self.descending = bool(descending)
        self.bit_range = _bit_range(keys.dtype, begin_bit, end_bit)
        arrays.require_contiguous(keys, name)

    def empty(self, dtype: dtypes.DType) -> Array:
        return arrays.allocate(self.shape, dtype)

    def run(
        self,
        sorted_keys: Array | None,
        sorted_payloads: Array | None = None,
        values: Array | None = None,
        *,
        stable: bool = True,
    ) -> None:
        """Sorts into contiguous arrays. The payloads are ``values`` if given, else indices."""
        if not self.keys.size:
            return
        keys = arrays.aligned(self.keys)
        values = None if values is None else arrays.aligned(values)
        payload_size = 0 if sorted_payloads is None else sorted_payloads.itemsize
        request = plan.Request(
            self.format,
            keys.size,
            *self.bit_range,
            stable=stable,
            returns_keys=sorted_keys is not None,
            index_size=payload_size if values is None else 0,
            value_size=0 if values is None else payload_size,
            overlaps=sorted_keys is not None and arrays.overlap(sorted_keys, keys),
        )
        steps, histogram, onesweep, passes = prepare(self.device, request)

        # Scratch kept between calls would race between streams, threads and graph replays.
        scratch = cupy.cuda.alloc(steps.scratch_bytes)
        base = scratch.ptr
        outputs = (_address(sorted_keys), _address(sorted_payloads))
        words = (  # `Job` in cuda/sort/job.cuh
            _address(keys),
            _address(values),
            *outputs,
            *[outputs[column] if column < 0 else base + column for column in steps.columns],
            base,
            base + steps.status_offset,
            request.length,
            _ALL_ONES if self.descending else 0,
            steps.range_mask,
            request.begin_bit,
            request.overlaps,
        )
        job = runtime.Struct(words)

        scratch.memset_async(0, steps.cleared_bytes)
        histogram((job,))
        for digit_pass in passes:
            onesweep((job, digit_pass))


def _address(a: Array | None) -> int:
    return 0 if a is None else int(a.data.ptr)


def _sorted_shape(keys: Array, axis: int | None) -> tuple[int, ...]:
    if axis is None:
        return (keys.size,)
    shape: tuple[int, ...] = keys.shape
    if shape[normalize_axis_index(as_axis(axis), len(shape), "axis")] < keys.size:
        raise NotImplementedError(
            f"axis={axis}: sorting several rows is not supported yet; "
            "use axis=None to sort the flattened array, or CuPy's function"
        )
    return shape


def _bit_range(dtype: dtypes.DType, begin_bit: int, end_bit: int | None) -> tuple[int, int]:
    width = 8 * dtype.itemsize
    try:
        begin = operator.index(begin_bit)
        end = width if end_bit is None else operator.index(end_bit)
    except TypeError:
        raise TypeError(
            f"begin_bit and end_bit must be integers, not {begin_bit!r} and {end_bit!r}"
        ) from None
    if (begin, end) != (0, width) and dtype.kind not in "iu":
        raise TypeError(f"begin_bit and end_bit need integer keys; view the {dtype} as integers")
    if not 0 <= begin <= end <= width:
        raise ValueError(
            f"0 <= begin_bit <= end_bit <= {width} must hold for {dtype}, not {begin} and {end}"
        )
    return (begin, end) if begin < end else (0, 0)  # a shift by the full width is undefined
