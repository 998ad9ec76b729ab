"""How rows are divided into buckets, and the blocks that fit a device; see cuda/sort/buckets."""

import math
from typing import NamedTuple

from cupyprims._core.plans import Struct
from cupyprims._core.specs import (
    LANES,
    PACK_BYTES,
    RESERVED_SHARED_BYTES,
    DeviceFacts,
    bits_to_cover,
    bits_within,
    ceil_div,
)
from cupyprims._core.tracing import call, ceil_of, choose, greater, lesser
from cupyprims._rows.layout import Rows
from cupyprims._sort import tuning
from cupyprims._sort.problem import Record, Request, record_of
from cupyprims._sort.regimes.counting import Windows, windows_for
from cupyprims._sort.tuning import BucketTuning, TileShape

# These follow cuda/sort/buckets/job.cuh.
STATE_BYTES = 6400
BUCKET_BYTES = 16
_ROW_STATE_BYTES, _FIT_BYTES = 64, 48
_MOST_GROUPS = 512
_DIGITS = 256
_LONGEST = 3 << 30  # positions are 32-bit, and run a little past the end


def _in_packs(size: int) -> int:
    return ceil_div(size, PACK_BYTES) * PACK_BYTES


class Curve(NamedTuple):
    """The sizes of a row's curve; see cuda/sort/buckets/curve.cuh."""

    key_size: int
    first_cell_bits: int
    cell_bits: int
    most_levels: int
    most_pivots: int

    @property
    def offsets(self) -> Struct:
        pivots_before = _FIT_BYTES + _in_packs(self.key_size * self.most_pivots)
        lines = pivots_before + (2 + 4 * (self.most_levels - 1) << self.cell_bits)
        end = lines + (4 << self.first_cell_bits)
        return dict(pivots_before_offset=pivots_before, lines_offset=lines, bytes=end)

    @property
    def bytes(self) -> int:
        return self.offsets["bytes"]  # type: ignore[no-any-return]

    @property
    def sample_bytes(self) -> int:
        """With the counters that cuda/sort/buckets/sample.cu keeps after it."""
        return self.bytes + (self.key_size + 4 << self.cell_bits) + (4 << self.first_cell_bits)


class Layout(NamedTuple):
    request: Request
    record: Record
    rows: int
    length: int
    device: DeviceFacts
    tuned: BucketTuning
    finish: TileShape

    @property
    def is_stable(self) -> bool:
        """Whether the partitions must keep the order of the input, as a payload would show it."""
        return self.record.payload_size > 0

    @property
    def orders_ties(self) -> bool:
        """Whether it needs cuda/sort/buckets/ties.cu."""
        return self.request.merges_ties and not self.is_stable

    @property
    def wanted_buckets(self) -> int:
        return ceil_of(self.length / (self.tuned.fill * self.finish.size))

    @property
    def passes(self) -> int:
        """How many partitions bring a bucket together. One needs a little room for pivots."""
        if self.wanted_buckets <= self.tuned.most_direct_buckets * 15 // 16:
            return 1
        most = self.tuned.most_direct_buckets
        return 3 if self.is_stable and self.wanted_buckets > most * most * 7 // 8 else 2

    @property
    def least_radix(self) -> int:
        """The fewest values that the first digit of several stable passes can have."""
        most = self.tuned.most_direct_buckets
        return greater(ceil_div(self.wanted_buckets + most, most ** (self.passes - 1)), most // 4)

    @property
    def most_pivots(self) -> int:
        """Each adds a bucket, and in a stable partition also takes a value of the first digit."""
        most = lesser(self.wanted_buckets + 2, self.tuned.most_pivots)
        if self.passes == 1:
            room = self.tuned.most_direct_buckets - self.wanted_buckets
            return lesser(most, room // (1 + self.is_stable))
        return lesser(most, _DIGITS - self.least_radix) if self.is_stable else most

    @property
    def first_radix(self) -> int:
        return self.buckets if self.passes == 1 else self.least_radix

    @property
    def group_bits(self) -> int:
        """The bits of a bucket's number within its group, if there are groups."""
        return bits_to_cover(self.buckets) // 2 if self.passes > 1 else 0

    @property
    def buckets(self) -> int:
        return self.wanted_buckets + self.most_pivots

    @property
    def most_parts(self) -> int:
        """A partition of bare keys has counters for this many groups or buckets."""
        few = _MOST_GROUPS // 2
        if self.passes == 1:
            return few if self.buckets <= few else self.tuned.most_direct_buckets
        return few if self.buckets <= few**2 else _MOST_GROUPS

    @property
    def copies(self) -> int:
        """Each part has this many counters. A small device has fewer, to leave the tile room."""
        affordable = 1 << bits_to_cover(self.device.shared_per_block // 32)
        return max(min(self.tuned.counters, affordable) // self.most_parts // 4 * 4, 4)

    @property
    def samples(self) -> int:
        """Of each row, in sixteen equal parts."""
        tuned = self.tuned
        wanted = greater(tuning.SAMPLES_PER_BUCKET * self.wanted_buckets, tuning.LEAST_SAMPLES)
        most = greater(self.length // tuned.sample_spacing, tuning.USUAL_SAMPLES)
        return lesser(lesser(wanted, most), lesser(tuning.MOST_SAMPLES, self.length)) // 16 * 16

    @property
    def largest_curve(self) -> Curve:
        tuned = self.tuned
        sizes = tuned.first_cell_bits, tuned.cell_bits, tuned.most_levels, tuned.most_pivots
        return Curve(self.record.key_size, *sizes)

    @property
    def curve(self) -> Curve:
        """A small sample gets fewer cells."""
        largest = self.largest_curve
        bits = lesser(bits_within(self.samples // tuning.SAMPLES_PER_CELL), largest.cell_bits)
        bits = greater(bits, 4)
        first_bits = choose(bits == largest.cell_bits, largest.first_cell_bits, bits)
        # A short sort has no time to fit many levels.
        levels = 2 + sum(self.rows * self.length >= size for size in tuning.SIZES_FOR_MORE_LEVELS)
        levels = lesser(levels, largest.most_levels)
        return Curve(largest.key_size, first_bits, bits, levels, self.most_pivots)

    @property
    def count_tile(self) -> TileShape:
        threads = tuning.COUNT_THREADS if self.rows == 1 else tuning.ROW_THREADS
        return TileShape(threads, tuning.COUNT_PACKS * PACK_BYTES // self.record.key_size, 1)

    @property
    def row_offsets(self) -> Struct:
        """Where a row's tables lie; see ``RowTables``."""
        cursors = _ROW_STATE_BYTES + self.curve.bytes
        runs = cursors + _in_packs(4 * (self.buckets + self.most_pivots))
        extra = runs + _in_packs(BUCKET_BYTES * self.most_pivots)
        words = self.passes * _DIGITS * self.is_stable
        words += ceil_div(self.length, self.count_tile.size) * self.orders_ties
        offsets = dict(fit_offset=_ROW_STATE_BYTES, cursors_offset=cursors, pivot_runs_offset=runs)
        return offsets | dict(extra_offset=extra, row_bytes=extra + _in_packs(4 * words))

    @property
    def list_offset(self) -> int:
        """The list of buckets follows the rows' tables, and the list of oversized ones."""
        oversized = self.length // self.finish.size * BUCKET_BYTES
        return self.rows * (self.row_offsets["row_bytes"] + oversized)  # type: ignore[no-any-return]

    @property
    def table_bytes(self) -> int:
        return self.list_offset + self.rows * self.buckets * BUCKET_BYTES

    @property
    def windows(self) -> Windows:
        row_bytes, curve_bytes = self.length * self.record.key_size, self.largest_curve.bytes
        return windows_for(self.device, self.buckets + self.most_pivots, row_bytes, curve_bytes)

    @property
    def largest_bucket(self) -> int:
        """The time to sort one bucket grows with the square of its size, if its keys differ."""
        least, most = tuning.OVERSIZE_LIMITS
        blocks = call(math.isqrt, self.rows * self.wanted_buckets // self.tuned.oversize_cost)
        return self.finish.size * lesser(greater(blocks, least), most)

    def partition_bytes(self, tile: TileShape) -> int:
        """The size of the partition's ``Shared`` without the curve. It asserts that it fits."""
        runs = (tile.threads // 4 + 4) * tile.items + 300
        if self.is_stable:
            counters = (tile.threads // LANES * (_DIGITS + LANES) + _DIGITS) * 4
            return counters + runs + 128 + tile.size * (self.record.size + 2)
        sources = LANES if self.most_parts > _MOST_GROUPS else self.most_parts
        fixed = 4 * (self.most_parts + 1) * (self.copies + 1) + 16 * sources + runs + 256
        return fixed + (tile.size - LANES) * self.record.size

    @property
    def partition(self) -> TileShape:
        """The tuned tile, cut down to what the device holds."""
        tile = self.tuned.partition
        if not self.is_stable and self.most_parts == self.tuned.most_direct_buckets:
            tile = self.tuned.direct_partition or tile
        elif not self.is_stable and self.most_parts == _MOST_GROUPS:  # a part takes 16 bits
            tile = tile._replace(items=tile.items * 9 // 10)
        room = min(
            self.device.shared_per_block, self.tuned.most_partition_shared - RESERVED_SHARED_BYTES
        )
        empty, with_one = (self.partition_bytes(tile._replace(items=n)) for n in (0, 1))
        items = (room - self.largest_curve.bytes - empty) // (with_one - empty)
        return tile._replace(items=min(tile.items, items))

    @property
    def tiles_in_row(self) -> int:
        return ceil_div(self.length, self.partition.size - LANES * (not self.is_stable))

    @property
    def finish_bytes(self) -> int:
        """The size of ``Shared`` in cuda/sort/buckets/finish.cu, which asserts that it fits."""
        threads, items, _ = self.finish
        warps, key_size = threads // LANES, self.record.key_size
        fixed = 256 * key_size + 32 * warps + 160
        bins = max(4 * (threads + LANES) * self.tuned.bins_per_thread, warps * 512 + 256)
        slot_bytes = self.record.size + 4 * self.is_stable
        return fixed + bins + (threads + 1) * items * slot_bytes

    @property
    def fits(self) -> bool:
        return (
            (self.rows == 1 or self.passes <= self.tuned.most_passes_over_rows)
            and (self.is_stable or self.buckets <= _MOST_GROUPS**2)
            and max(self.finish_bytes, self.largest_curve.sample_bytes + 1024)
            <= self.device.shared_per_block
            # Short runs are slow, though for wide keys less so than twice as many passes.
            and 3 * self.partition.items * self.record.key_size >= 4 * self.tuned.partition.items
            and self.windows.total <= self.tuned.most_windows
        )


def layout_for(device: DeviceFacts, request: Request, rows: Rows) -> Layout | None:
    """Returns None unless buckets may be the faster way."""
    record = record_of(request, rows.length)
    tuned = tuning.BUCKETS.get((record.key_size, ceil_div(record.payload_size, 4) * 4))
    if not tuned or not request.uses_all_bits or request.key.is_complex:
        return None
    if rows.size < tuned.least_size or not tuned.least_length <= rows.length <= _LONGEST:
        return None
    sizes = rows.total, rows.length
    layouts = (Layout(request, record, *sizes, device, tuned, tile) for tile in tuned.finishes)
    fitting = (layout for layout in layouts if layout.fits)
    return min(fitting, key=lambda x: (x.windows.total, x.passes), default=None)
