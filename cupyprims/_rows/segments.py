"""Segments as plain values, and the survey that lists them by length; see cuda/rows/survey.cuh."""

from collections.abc import Sequence
from typing import NamedTuple

from cupyprims._core.dtypes import Format
from cupyprims._core.plans import Given, InScratch, Launch, Scratch, Struct
from cupyprims._core.specs import (
    LANES,
    RESERVED_SHARED_BYTES,
    DeviceFacts,
    bits_within,
    ceil_div,
    kernel,
)
from cupyprims._core.tracing import greater, lesser
from cupyprims._rows import tuning

# Every plan for segments takes four values of its own, and then these: the addresses of the offsets
# and of the host's verdict (or 0), and the bits of the fill.
OFFSETS, VERDICT, FILL = Given(4), Given(5), Given(6, 8)

#: The ``Listed`` of a kernel whose rows are not segments.
NOT_LISTED: Struct = dict(survey=0, first=0, end=0)

_MOST_LISTS = 12
_SURVEY_BYTES = 512
_PART_BYTES = 32


class Segments(NamedTuple):
    offset: Format
    size: int  # of the whole array
    total: int  # how many segments there are

    @property
    def offsets(self) -> Struct:
        limit = lesser(self.size, (1 << min(8 * self.offset.size - self.offset.signed, 63)) - 1)
        return dict(array=OFFSETS, are_wide=self.offset.size == 8, segments=self.total, limit=limit)

    def most_beyond(self, length: int) -> int:
        """How many segments can be longer than this."""
        return lesser(self.total, self.size // (length + 1))

    def most_parts(self, beyond: int, part_size: int) -> int:
        """Into how many parts those can be cut."""
        return ceil_div(self.size, part_size) + self.most_beyond(beyond)


class Survey(NamedTuple):
    """A planned survey. Segments up to each of the ``lengths`` make a list, as do all longer ones."""

    launch: Launch
    address: InScratch
    lengths: tuple[int, ...]

    def listed(self, longest: int, shortest: int | None = None) -> Struct:
        """The lists of segments up to ``longest``, that are longer than ``shortest`` if given."""
        first = len(self.lengths) - self.lengths.index(longest)
        end = first + 1 if shortest is None else len(self.lengths) - self.lengths.index(shortest)
        return dict(survey=self.address, first=first, end=end)

    @property
    def whole(self) -> Struct:
        """For a kernel that takes the parts, or no list at all."""
        return dict(survey=self.address, first=0, end=1)


def survey(
    segments: Segments, scratch: Scratch, lengths: Sequence[int] = (), part_size: int = 1 << 62
) -> Survey:
    """The ``lengths`` ascend, and segments up to the first are in no list.

    What it allots last must be cleared, and so a caller may extend that.
    """
    lists, longest = [], lengths[-1] if lengths else segments.size
    for beyond in reversed(lengths):
        capacity = segments.most_beyond(beyond)
        lists.append(dict(beyond=beyond, capacity=capacity, entries=scratch.allot(8 * capacity)))
    most_parts = segments.most_parts(longest, part_size)
    tables = dict(
        offsets=segments.offsets,
        lists=lists + [dict(beyond=0, capacity=0, entries=0)] * (_MOST_LISTS - len(lists)),
        unlisted=lengths[0] if lengths else segments.size,
        parts=scratch.allot(most_parts * _PART_BYTES),
        part_size=part_size,
        most_parts=most_parts,
    )
    address = scratch.allot(_SURVEY_BYTES)
    scratch.clear_from(address.offset)
    job = dict(tables=tables, survey=address, verdict=dict(for_kernels=address, for_host=VERDICT))
    threads, items = tuning.SURVEY_THREADS, tuning.SURVEY_ITEMS
    spec = kernel("rows/survey.cu", kThreads=threads, kItems=items)
    launch = Launch(spec, ceil_div(segments.total + 1, threads * items), threads, (job,))
    return Survey(launch, address, tuple(lengths))


def striding_blocks(device: DeviceFacts, per_sm: int, shared_bytes: int, most: int) -> int:
    """Blocks that stride over a list of at ``most`` so many are no more than run at once."""
    per_sm = min(per_sm, device.shared_per_sm // (shared_bytes + RESERVED_SHARED_BYTES))
    return greater(lesser(most, device.multiprocessors * per_sm), 1)


class Batches(NamedTuple):
    """How warps take short segments; see cuda/rows/batch.cuh."""

    most_items: int
    longest: int

    @property
    def lengths(self) -> tuple[int, ...]:
        """What teams of one lane hold, of two, and so on."""
        teams = (self.longest // self.most_items).bit_length()
        return tuple(self.most_items << shift for shift in range(teams))

    def tiling(
        self, device: DeviceFacts, segments: Segments, item_size: int, registers: int
    ) -> tuple[dict[str, int], int]:
        """Returns the kernel's parameters and its blocks. An item is sorted in ``registers``."""
        threads = tuning.BATCH_THREADS
        shared_bytes = threads * (64 + (self.most_items + 1) * max(item_size, 4))
        resident = device.resident_threads(
            self.most_items * registers + tuning.SPARE_BATCH_REGISTERS
        )
        per_sm = min(
            resident // threads, device.shared_per_sm // (shared_bytes + RESERVED_SHARED_BYTES)
        )
        shape = dict(
            kThreads=threads,
            kLeastItems=self.most_items
            >> 2 * (bits_within(self.most_items // tuning.LEAST_BATCH_ITEMS) // 2),
            kMostItems=self.most_items,
            kBlocksPerSm=per_sm,
            kPrefetch=tuning.PREFETCH,
        )
        lanes = segments.total + segments.size // (self.most_items // 2)
        return shape, striding_blocks(device, per_sm, shared_bytes, ceil_div(lanes, threads))


def batches_for(registers: int, longest: int) -> Batches:
    """For items that are sorted in so many registers. A warp may hold less than the ``longest``."""
    most_items = tuning.BATCH_ITEMS[registers]
    return Batches(most_items, min(longest, most_items * LANES))
