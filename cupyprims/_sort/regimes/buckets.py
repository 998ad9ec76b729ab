"""One long row of wide keys: two partitions into buckets that a block sorts; see cuda/buckets."""

import math
from typing import NamedTuple

from cupyprims._core.specs import LANES, KernelSpec, Launch, ceil_div, parameters
from cupyprims._sort.problem import Request
from cupyprims._sort.regimes.common import (
    RESERVED_SHARED_BYTES,
    Means,
    Pointer,
    Scratch,
    Stage,
    Step,
    Words,
)
from cupyprims._sort.regimes.records import Record, record_of, route_parameters
from cupyprims._sort.regimes.tally import Windows, windows_for
from cupyprims._sort.tuning import BucketTuning, TileShape

_MOST_PARTS = 512  # `kMostGroups` in cuda/buckets/job.cuh
_LONGEST = 3 << 30  # positions are 32-bit, and run a little past the end
_CHUNK_BYTES = 16


class Layout(NamedTuple):
    """How one row is divided, and the shapes of the blocks that work on it."""

    request: Request
    record: Record
    length: int
    means: Means
    tuned: BucketTuning
    finish: TileShape

    @property
    def wanted_buckets(self) -> int:
        return math.ceil(self.length / (self.tuned.fill * self.finish.size))

    @property
    def groups(self) -> int:
        is_direct = self.wanted_buckets <= self.tuned.most_direct_buckets
        return 1 if is_direct else math.isqrt(self.wanted_buckets)

    @property
    def buckets_in_group(self) -> int:
        return ceil_div(self.wanted_buckets, self.groups)

    @property
    def buckets(self) -> int:
        return self.groups * self.buckets_in_group

    @property
    def most_parts(self) -> int:
        if self.groups == 1:
            return self.tuned.most_direct_buckets
        return 256 if self.buckets_in_group <= 256 else _MOST_PARTS

    @property
    def copies(self) -> int:
        """Of each part's counter."""
        return max(self.tuned.counters // self.most_parts // 4 * 4, 4)

    @property
    def table_bytes(self) -> int:
        """Of ``Curve::Tables``."""
        return 4 * self.tuned.levels << self.tuned.cell_bits

    @property
    def most_ties(self) -> int:
        is_stable = self.request.merges_ties and not self.record.payload_size
        return self.tuned.most_ties * is_stable

    @property
    def ledger_bytes(self) -> int:
        """Of ``Ledger``, which asserts that it fits."""
        sample_counts = 4 * (self.tuned.levels + 1) << self.tuned.cell_bits
        ties = 2 * self.record.key_size * (self.most_ties + 1)
        return sample_counts + self.table_bytes + 4 * _MOST_PARTS + ties + 128

    @property
    def windows(self) -> Windows:
        row_bytes = self.length * self.record.key_size
        return windows_for(_MOST_PARTS**2, row_bytes, self.table_bytes, self.means, self.buckets)

    def partition_bytes(self, tile: TileShape) -> int:
        """``Shared`` in cuda/buckets/partition.cu, which asserts that it fits."""
        sources = LANES if self.groups == 1 else self.most_parts
        fixed = self.table_bytes + 4 * self.most_parts * (self.copies + 1) + 16 * sources + 256
        return fixed + (tile.size - LANES) * self.record.size

    @property
    def partition(self) -> TileShape:
        """The tuned tile, cut down to what the device holds."""
        (device, tuning), tile = self.means, self.tuned.partition
        room = min(device.shared_per_block, tuning.max_shared_per_sm - RESERVED_SHARED_BYTES)
        room -= self.partition_bytes(tile._replace(items=0))
        return tile._replace(items=min(tile.items, room // (tile.threads * self.record.size)))

    @property
    def finish_bytes(self) -> int:
        """``SpreadSort::Storage``, of which cuda/buckets/finish.cu asserts that it fits."""
        threads, items, _ = self.finish
        warps = threads // LANES
        radix = warps * 512 + 256 + 2 * threads * items * bool(self.record.payload_size)
        counters = max(4 * threads * self.tuned.bins_per_thread, radix)
        return counters + 20 * warps + (threads + 1) * items * self.record.size + 96

    @property
    def fits(self) -> bool:
        return (
            self.buckets_in_group <= self.most_parts
            and self.finish_bytes <= self.means.device.shared_per_block
            and 3 * self.partition.items >= self.tuned.partition.items  # or its runs are too short
            and self.windows.total <= self.tuned.most_windows
        )

    def allot_tables(self, scratch: Scratch) -> tuple[Pointer, ...]:
        """The fields that ``BucketMemory`` adds."""
        chunks = 2 * ceil_div(self.length, self.finish.size)
        sizes = self.ledger_bytes, 4 * self.buckets, chunks * _CHUNK_BYTES
        return tuple(map(scratch.allot, sizes))


def layout_for(request: Request, length: int, means: Means) -> Layout | None:
    """None unless buckets may be the faster way."""
    record = record_of(request, length, means.tuning)
    tuned = means.tuning.buckets.get((record.key_size, record.payload_size))
    if not tuned or not tuned.least_length <= length <= _LONGEST:
        return None
    # Beside an index zeros and NaNs are merged, and their own bits are read again from the input.
    needs_lost_input = request.index_size and request.key.is_float and request.overlaps
    if needs_lost_input or request.value_size or request.key.is_complex or not request.uses_all_bits:
        return None
    layouts = (Layout(request, record, length, means, tuned, tile) for tile in tuned.finishes)
    return min((x for x in layouts if x.fits), key=lambda x: (x.windows.total, x.groups > 1), default=None)


def stage(layout: Layout, digits: Stage, tables: tuple[Pointer, ...]) -> Stage:
    """Works in the memory of the sort by digits."""
    *places, even_keys, even_payloads, odd_keys, odd_payloads = digits.memory[:-3]
    # The results lend the even buffer, and may be the input. So the first partition must not write
    # their keys, and the second not their indices, which the finish widens.
    buffers = odd_keys, even_payloads, even_keys if layout.groups > 1 else odd_keys, odd_payloads
    job = (*digits.steps[0].constants[0], *_job(layout))

    sample, *others = _launches(layout)
    rounds = (Step(sample, (job, (number,))) for number in range(layout.tuned.levels + 2))
    steps = (*rounds, *(Step(launch, (job,)) for launch in others))
    return Stage((*places, *buffers, *digits.memory[-3:], *tables), steps)


def sample_spacing(length: int, tuned: BucketTuning) -> int:
    return min(max(length // tuned.least_samples, 1), tuned.most_sample_spacing)


def _job(layout: Layout) -> Words:
    """The fields that ``BucketJob`` adds."""
    tuned, length = layout.tuned, layout.length
    spacing = sample_spacing(length, tuned)
    return (
        *(layout.groups, layout.buckets_in_group, length // spacing, spacing),
        *(tuned.least_varying_digits, int(tuned.most_searches_per_key * length)),
        *layout.windows.words,
    )


def _launches(layout: Layout) -> list[Launch]:
    request, record, length, (device, tuning), tuned, finish = layout
    common = route_parameters(request, record) + parameters(
        {},
        kLevels=tuned.levels,
        kCellBits=tuned.cell_bits,
        kMostTies=layout.most_ties,
        kCapacity=finish.size,
        kLedgerBytes=layout.ledger_bytes,
    )

    def launch(name: str, tile: TileShape, tasks: int, shared: int = 0, **constants: int) -> Launch:
        declared = common + parameters({}, kThreads=tile.threads, kItems=tile.items, **constants)
        if shared:
            declared += parameters({}, kSharedBytes=shared)
        blocks = min(tasks, device.multiprocessors * resident(tile, shared))
        return Launch(KernelSpec(f"buckets/{name}.cu", declared, shared), blocks, tile.threads)

    def resident(tile: TileShape, shared: int) -> int:
        by_memory = device.shared_per_sm // (shared + RESERVED_SHARED_BYTES)
        return min(tile.blocks_per_sm, device.threads_per_sm // tile.threads, by_memory or 1)

    tile, threads = layout.partition, tuning.tally_threads
    count = parameters({}, kThreads=threads, kPacks=tuning.tally_packs)
    roles = [(True, True)] if layout.groups == 1 else [(True, False), (False, True)]
    partitions = (
        launch(
            "partition",
            tile,
            ceil_div(length, tile.size) + layout.groups,
            layout.partition_bytes(tile),
            kIsFirst=is_first,
            kIsLast=is_last,
            kMostParts=layout.most_parts,
            kCopies=layout.copies,
            kBatch=tuned.batch,
            kPrefetch=tuned.partition_prefetch,
        )
        for is_first, is_last in roles
    )
    samples = length // sample_spacing(length, tuned)
    return [
        launch("sample", TileShape(threads, 1, 1), ceil_div(samples, threads)),
        layout.windows.launch("buckets/count_buckets.cu", common + count, threads),
        *partitions,
        launch(
            "finish",
            finish,
            layout.buckets,
            layout.finish_bytes,
            kBinsPerThread=tuned.bins_per_thread,
            kBlocksPerSm=resident(finish, layout.finish_bytes),
        ),
        launch("merge", tuning.merge, ceil_div(length, tuning.merge.size)),
    ]
