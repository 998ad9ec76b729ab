"""How a row is divided into buckets, and the blocks that fit a device; see cuda/sort/buckets."""

import math
from typing import NamedTuple

from cupyprims._core.specs import (
    LANES,
    PACK_BYTES,
    RESERVED_SHARED_BYTES,
    DeviceFacts,
    bits_to_cover,
    ceil_div,
)
from cupyprims._core.tracing import call, ceil_of, greater, lesser
from cupyprims._sort import tuning
from cupyprims._sort.problem import Record, Request, record_of
from cupyprims._sort.regimes.counting import Windows, windows_for
from cupyprims._sort.tuning import BucketTuning, TileShape

_MOST_PARTS = 512  # `kMostGroups` in cuda/sort/buckets/job.cuh
_LONGEST = 3 << 30  # positions are 32-bit, and run a little past the end


def sample_spacing(length: int, tuned: BucketTuning) -> int:
    return lesser(greater(length // tuned.least_samples, 1), tuned.most_sample_spacing)


class Layout(NamedTuple):
    request: Request
    record: Record
    length: int
    device: DeviceFacts
    tuned: BucketTuning
    finish: TileShape

    @property
    def wanted_buckets(self) -> int:
        return ceil_of(self.length / (self.tuned.fill * self.finish.size))

    @property
    def is_direct(self) -> bool:
        """Whether one partition makes the buckets."""
        return self.wanted_buckets <= self.tuned.most_direct_buckets

    @property
    def group_bits(self) -> int:
        """The bits of a bucket's number within its group."""
        bits = bits_to_cover(self.wanted_buckets)
        return bits if self.is_direct else bits // 2

    @property
    def groups(self) -> int:
        return ceil_div(self.wanted_buckets, 1 << self.group_bits)

    @property
    def buckets(self) -> int:
        return self.wanted_buckets if self.is_direct else self.groups << self.group_bits

    @property
    def samples(self) -> int:
        return self.length // sample_spacing(self.length, self.tuned)

    @property
    def most_parts(self) -> int:
        """A partition has counters for this many groups or buckets."""
        if self.is_direct:
            return self.tuned.most_direct_buckets
        return _MOST_PARTS // 2 if 4 * self.buckets <= _MOST_PARTS**2 else _MOST_PARTS

    @property
    def copies(self) -> int:
        """Each part has this many counters. A small device has fewer, to leave the tile room."""
        affordable = 1 << bits_to_cover(self.device.shared_per_block // 32)
        return max(min(self.tuned.counters, affordable) // self.most_parts // 4 * 4, 4)

    @property
    def most_ties(self) -> int:
        """``kMostTies`` in cuda/sort/buckets/ties.cuh."""
        return self.tuned.most_ties if self.request.merges_ties and not self.is_indexed else 0

    @property
    def is_indexed(self) -> bool:
        return self.record.payload_size > 0

    @property
    def table_bytes(self) -> int:
        """The size of ``Curve::Tables``."""
        return 4 * self.tuned.levels << self.tuned.cell_bits

    @property
    def state_bytes(self) -> int:
        """The size of ``BucketState``, which asserts that it fits."""
        sample_counts = 4 * (self.tuned.levels + 1) << self.tuned.cell_bits
        ties = 2 * self.record.key_size * (self.most_ties + 1)
        return sample_counts + self.table_bytes + 4 * _MOST_PARTS + ties + 128

    @property
    def windows(self) -> Windows:
        row_bytes = self.length * self.record.key_size
        return windows_for(self.device, self.buckets, row_bytes, other_bytes=self.table_bytes)

    @property
    def most_merge_cost(self) -> int:
        return call(int, self.tuned.most_searches_per_key * self.length)

    @property
    def give_up_count(self) -> int:
        """If each part of the keys had this many in one bucket, it could not be merged."""
        largest = call(math.isqrt, self.most_merge_cost * self.finish.size) + self.finish.size
        # Keys that are in order may fill a whole tile with one bucket, and that is no bad sign.
        tile_bytes = tuning.COUNT_THREADS * tuning.COUNT_PACKS * PACK_BYTES
        return greater(largest // self.windows.parts, tile_bytes // self.record.key_size)

    def partition_bytes(self, tile: TileShape) -> int:
        """The size of ``Shared`` in cuda/sort/buckets/partition.cu, which asserts that it fits."""
        sources = LANES if self.is_direct else self.most_parts
        fixed = self.table_bytes + 4 * self.most_parts * (self.copies + 1) + 16 * sources + 256
        return fixed + (tile.size - LANES) * self.record.size

    @property
    def partition(self) -> TileShape:
        """The tuned tile, cut down to what the device holds."""
        tile = self.tuned.direct_partition if self.is_direct else self.tuned.partition
        room = min(self.device.shared_per_block, tuning.MAX_SHARED_PER_SM - RESERVED_SHARED_BYTES)
        room -= self.partition_bytes(tile._replace(items=0))
        return tile._replace(items=min(tile.items, room // (tile.threads * self.record.size)))

    @property
    def finish_bytes(self) -> int:
        """The size of ``Shared`` in cuda/sort/buckets/finish.cu, which asserts that it fits."""
        threads, items, _ = self.finish
        warps = threads // LANES
        radix = warps * 512 + 256 + 2 * threads * items * self.is_indexed
        bins = 4 * (threads + LANES) * self.tuned.bins_per_thread
        return max(bins, radix) + 20 * warps + (threads + 1) * items * self.record.size + 96

    @property
    def fits(self) -> bool:
        return (
            self.buckets <= _MOST_PARTS**2
            and self.finish_bytes <= self.device.shared_per_block
            and 3 * self.partition.items >= self.tuned.partition.items  # or its runs are too short
            and self.windows.total <= self.tuned.most_windows
        )


def layout_for(device: DeviceFacts, request: Request, length: int) -> Layout | None:
    """Returns None unless buckets may be the faster way."""
    record = record_of(request, length)
    tuned = tuning.BUCKETS.get((record.key_size, record.payload_size))
    if not tuned or not tuned.least_length <= length <= _LONGEST:
        return None
    # Beside an index zeros and NaNs are merged, and their own bits are read again from the input.
    needs_lost_input = request.index_size and request.key.is_float and request.overlaps
    is_plain = request.uses_all_bits and not (request.value_size or request.key.is_complex)
    if needs_lost_input or not is_plain:
        return None
    layouts = (Layout(request, record, length, device, tuned, tile) for tile in tuned.finishes)
    fitting = (layout for layout in layouts if layout.fits)
    return min(fitting, key=lambda x: (x.windows.total, not x.is_direct), default=None)
