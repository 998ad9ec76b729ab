"""Segments as plain values, and the survey that lists them by length; see cuda/rows/survey.cuh."""

from typing import NamedTuple

from cupyprims._core.dtypes import Format
from cupyprims._core.plans import Given, Launch, Plan, Scratch, Struct
from cupyprims._core.specs import (
    LANES,
    RESERVED_SHARED_BYTES,
    DeviceFacts,
    ceil_div,
    kernel,
)
from cupyprims._core.tracing import greater, lesser
from cupyprims._rows import tuning

# Every plan for segments takes four values of its own, and then these: the addresses of the offsets
# and of the host's verdict (or 0), the bits of the fill, and the address of the survey (or 0).
OFFSETS, VERDICT, FILL, SURVEY = Given(4), Given(5), Given(6, 8), Given(7)

#: The ``Listed`` of a kernel whose rows are not segments.
NOT_LISTED: Struct = dict(
    survey=0, first=0, end=0, offsets=dict(array=0, are_wide=0, segments=0, limit=0)
)

MOST_LISTS = 20
_SURVEY_BYTES = 1024
_PART_BYTES = 32
_BATCH_BYTES_PER_LANE = 80  # the queues and the slices of `BatchStorage`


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

    def listed(self, first: int = 0, end: int | None = None) -> Struct:
        """For a kernel that takes one list, or those up to ``end``."""
        end = first + 1 if end is None else end
        return dict(survey=SURVEY, first=first, end=end, offsets=self.offsets)


class Lists(NamedTuple):
    """How a family shares out its segments. List 0 has those that are too long for a block, the
    next have one kind of block each, and the rest go to batches, as do the unlisted segments.
    """

    batched: tuple[int, ...]  # the lengths that each size of team holds, ascending
    capacities: tuple[int, ...]  # of the blocks, ascending
    part_size: int

    @property
    def beyond(self) -> tuple[int, ...]:
        """For each list, the length that its segments exceed."""
        return (*self.batched, *self.capacities)[::-1]

    @property
    def of_batches(self) -> tuple[int, int]:
        return len(self.capacities) + 1, len(self.beyond)


def first_plan(segments: Segments, lists: Lists, in_batches: Launch) -> Plan:
    """The survey, and then the batches. Each of the other lists has a plan of its own, so that one
    which is known to be empty costs no launch, no memory and no compiling.

    The caller brings the scratch memory, which is the survey's address. The notes are its size, and
    `Lists.beyond` for those other lists.
    """
    scratch, described = Scratch(), []
    scratch.allot(_SURVEY_BYTES)
    scratch.clear_from(0)
    for beyond in lists.beyond:
        capacity = segments.most_beyond(beyond)
        described.append(
            dict(beyond=beyond, capacity=capacity, entries=scratch.allot(8 * capacity))
        )
    most_parts = segments.most_parts(lists.beyond[0], lists.part_size)
    tables = dict(
        lists=described + [dict(beyond=0, capacity=0, entries=0)] * (MOST_LISTS - len(described)),
        unlisted=lists.beyond[-1],
        parts=scratch.allot(most_parts * _PART_BYTES),
        part_size=lists.part_size,
        most_parts=most_parts,
    )
    job = dict(offsets=segments.offsets, tables=tables, survey=SURVEY, verdict=VERDICT)
    threads, items = tuning.SURVEY_THREADS, tuning.SURVEY_ITEMS
    spec = kernel("rows/survey.cu", kThreads=threads, kItems=items)
    survey = Launch(spec, ceil_div(segments.total + 1, threads * items), threads, (job,))
    notes = scratch.bytes, lists.beyond[: lists.of_batches[0]]
    return Plan((survey, in_batches), scratch, notes, pauses=True)


def _that_fit(device: DeviceFacts, per_sm: int, shared_bytes: int) -> int:
    return min(per_sm, device.shared_per_sm // (shared_bytes + RESERVED_SHARED_BYTES))


def striding_blocks(device: DeviceFacts, per_sm: int, shared_bytes: int, most: int) -> int:
    """How many blocks stride over a list of up to ``most`` entries: no more than run at once."""
    return greater(
        lesser(most, device.multiprocessors * _that_fit(device, per_sm, shared_bytes)), 1
    )


class Batches(NamedTuple):
    """How warps take short segments; see cuda/rows/batch.cuh."""

    registers: int  # in which an item is sorted
    longest: int  # a warp may hold less

    @property
    def most_items(self) -> int:
        return tuning.BATCH_ITEMS[self.registers]

    @property
    def lengths(self) -> tuple[int, ...]:
        """What teams of one lane hold, of two, and so on."""
        teams = min(self.longest // self.most_items, LANES).bit_length()
        return tuple(self.most_items << shift for shift in range(teams))

    def tiling(
        self, device: DeviceFacts, segments: Segments, item_size: int
    ) -> tuple[dict[str, int], int]:
        """Returns the kernel's parameters and its blocks."""
        threads = tuning.BATCH_THREADS
        shared_bytes = threads * (_BATCH_BYTES_PER_LANE + (self.most_items + 1) * max(item_size, 4))
        registers = self.most_items * self.registers + tuning.SPARE_BATCH_REGISTERS
        per_sm = _that_fit(device, device.resident_threads(registers) // threads, shared_bytes)
        shape = dict(kThreads=threads, kMostItems=self.most_items, kBlocksPerSm=per_sm)
        lanes = segments.total + segments.size // (self.most_items // 2)
        return shape, striding_blocks(device, per_sm, shared_bytes, ceil_div(lanes, threads))
