"""One long row of bare keys with few possible values: count each, and write it that many times."""

from collections.abc import Sequence
from typing import NamedTuple

from cupyprims._core.dtypes import unsigned
from cupyprims._core.layout import divisor
from cupyprims._core.plans import Launch, Pointer, Scratch, Struct
from cupyprims._core.specs import PACK_BYTES, DeviceFacts, ceil_div, kernel
from cupyprims._core.tracing import greater, lesser
from cupyprims._rows.layout import count_size_for
from cupyprims._sort import tuning
from cupyprims._sort.problem import KEYS, SORTED_KEYS, Request

_STATIC_BYTES = 1024  # covers the scan's sums


class Windows(NamedTuple):
    """How blocks share a histogram that may not fit one; see cuda/block/histogram.cuh."""

    total: int
    bins: int  # in each window
    parts: int  # into which the keys are divided
    most_shared_bytes: int  # with this much, one kernel serves any number of bins

    @property
    def struct(self) -> Struct:
        return dict(count=divisor(self.total), bins=self.bins, parts=self.parts)


def windows_for(device: DeviceFacts, bins: int, row_bytes: int, other_bytes: int = 0) -> Windows:
    """A block keeps ``other_bytes`` in shared memory before its counters, and a spare counter."""
    room = device.shared_per_block - _STATIC_BYTES - other_bytes
    most_bins = min(room // 4 - 1, tuning.MOST_WINDOW_BINS)
    total = ceil_div(bins, most_bins)
    to_fill_the_device = greater(device.multiprocessors // total, 1)
    parts = lesser(ceil_div(row_bytes, tuning.COUNT_THREADS * PACK_BYTES), to_fill_the_device)
    return Windows(total, ceil_div(bins, total), parts, other_bytes + 4 * (most_bins + 1))


def launches(
    device: DeviceFacts,
    request: Request,
    length: int,
    pointers: Sequence[Pointer],
    scratch: Scratch,
) -> list[Launch]:
    values, row_bytes = 256**request.key.size, length * request.key.size
    offset_size, (dtype, flip) = count_size_for(length), request.key.signless(request.descending)
    types, windows = (
        dict(Dtype=dtype, Offset=unsigned(offset_size)),
        windows_for(device, values, row_bytes),
    )

    start = scratch.bytes
    arrivals, starts = scratch.allot(4), scratch.allot(values * offset_size)
    scratch.clear_from(start)
    memory = dict(
        input=pointers[KEYS], output=pointers[SORTED_KEYS], arrivals=arrivals, starts=starts
    )
    arguments = memory, dict(length=length, flip=flip, windows=windows.struct)

    shape = dict(kThreads=tuning.COUNT_THREADS, kPacks=tuning.COUNT_PACKS)
    count = kernel("sort/count_values.cu", 4 * (windows.bins + 1), **types, **shape)
    threads, packs = tuning.FILL_THREADS, tuning.FILL_PACKS
    fill = kernel("sort/fill.cu", **types, kThreads=threads, kPacks=packs)
    return [
        Launch(count, windows.total * windows.parts, tuning.COUNT_THREADS, arguments),
        Launch(fill, ceil_div(row_bytes, threads * packs * PACK_BYTES), threads, arguments),
    ]
