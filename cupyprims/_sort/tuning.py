"""The sort's tuned numbers, measured on an H100, mostly on 2**26 keys."""

from dataclasses import dataclass, field
from typing import NamedTuple


class NetworkShape(NamedTuple):
    most_items: int  # for each lane
    longest: int  # row


class TileShape(NamedTuple):
    threads: int
    items: int  # for each thread
    blocks_per_sm: int

    @property
    def size(self) -> int:
        return self.threads * self.items


# By the key's size, and whether it is bare. A network's time grows with the row and a radix sort's
# with the key, so each ends where the block's sort overtakes it.
_NETWORKS = {
    (1, True): NetworkShape(32, 256),
    (2, True): NetworkShape(32, 256),
    (4, True): NetworkShape(64, 2048),
    (8, True): NetworkShape(32, 1024),
    (1, False): NetworkShape(32, 256),
    (2, False): NetworkShape(32, 1024),
    (4, False): NetworkShape(32, 256),
    (8, False): NetworkShape(32, 512),
    (16, False): NetworkShape(8, 256),
}

# The next three tables go by the 32-bit registers that a record takes.

# A warp clears and scans its counters however few keys it has: half as many cost about 10%.
_BLOCK_ITEMS = {1: 32, 2: 32, 3: 16, 5: 8}

# A long tile scatters long runs and looks back seldom: one block of 144 KB beats two of 64 KB by
# about 10%. Longer ones gain nothing.
_LONG_TILES = {
    1: TileShape(768, 48, 1),
    2: TileShape(768, 24, 1),
    3: TileShape(512, 28, 1),
    4: TileShape(512, 20, 1),
    5: TileShape(512, 12, 1),
    6: TileShape(512, 12, 1),
}
_SHORT_TILES = {
    1: TileShape(512, 16, 2),
    2: TileShape(512, 16, 2),
    3: TileShape(512, 8, 2),
    4: TileShape(512, 8, 2),
    5: TileShape(512, 8, 1),
    6: TileShape(512, 8, 1),
}
_LONG_WIDE_ORIGIN_TILE = TileShape(512, 28, 1)


class BucketTuning(NamedTuple):
    """For one kind of record. No shape may spill: that costs a partition up to a quarter of its
    time, while one with half the tile is within 10%.
    """

    # Keys that turn out not to suit buckets pay 20 to 65 microseconds for the trial.
    least_length: int
    least_varying_digits: int
    # Of the average key. With more, so many buckets overflow that the count would be in vain.
    most_equal_keys: int
    levels: int  # of the curve
    partition: TileShape
    direct_partition: TileShape
    # The second is up to 9% slower, but may save a partition or a window.
    finishes: tuple[TileShape, ...]
    bins_per_thread: int = 12  # 8 cost float32 3% of the finish
    most_sample_spacing: int = 1024
    # Beyond these, merging, or reading the keys for each window, costs about what buckets save.
    most_searches_per_key: float = 1
    most_windows: int = 6

    # Of a bucket, on average. From 0.6 to 0.72 the time is within 1%, and then overflows grow.
    fill: float = 2 / 3
    # Beyond, runs are so short that one partition takes as long as two.
    most_direct_buckets: int = 2304
    counters: int = 8192  # in a partition; half as many cost up to 2%
    cell_bits: int = 12
    # A quarter as many save 7 microseconds, and lose them to overflows.
    least_samples: int = 1 << 16
    most_ties: int = 1024  # restoring them takes the square of their number
    merge: TileShape = TileShape(512, 8, 2)


# By the sizes of the key and of its index.
_BUCKETS = {
    (4, 0): BucketTuning(
        least_length=3 << 22,
        least_varying_digits=4,
        most_equal_keys=2048,
        levels=1,
        partition=TileShape(768, 36, 1),
        direct_partition=TileShape(768, 32, 1),
        finishes=(TileShape(512, 21, 2), TileShape(1024, 21, 1)),
        most_sample_spacing=2048,
        most_searches_per_key=0.25,
        most_windows=4,
    ),
    (8, 0): BucketTuning(
        least_length=1 << 22,
        least_varying_digits=4,
        most_equal_keys=8192,
        levels=2,
        partition=TileShape(768, 14, 1),
        direct_partition=TileShape(768, 16, 1),
        finishes=(TileShape(512, 13, 2), TileShape(1024, 13, 1)),
        bins_per_thread=8,
    ),
    (8, 4): BucketTuning(
        least_length=1 << 21,
        least_varying_digits=5,  # keys that repeat hundreds of times are slow to finish
        most_equal_keys=512,
        levels=2,
        partition=TileShape(768, 12, 1),
        direct_partition=TileShape(768, 10, 1),
        finishes=(TileShape(384, 11, 2), TileShape(768, 11, 1)),
        most_searches_per_key=0.25,
    ),
}


@dataclass(frozen=True)
class Tuning:
    networks: dict[tuple[int, bool], NetworkShape] = field(default_factory=_NETWORKS.copy)
    # Short rows are limited by memory, and need resident warps more than they need few shuffles:
    # 256 keys take 220 microseconds as 8 x 32, and 258 as 4 x 64.
    lean_team: int = 8
    lean_items: int = 32
    # 256 threads cost up to 7% along rows. Columns take more as needed to fill their sectors.
    network_threads: int = 128
    most_network_threads: int = 512
    # The shortest rows come several to a thread. Anything from 8 to 32 streams equally fast.
    least_network_registers: int = 16
    # What a thread needs beside its records. A few spills cost less than a block fewer.
    spare_network_registers: int = 32
    spare_block_registers: int = 28

    block_items: dict[int, int] = field(default_factory=_BLOCK_ITEMS.copy)
    most_block_threads: int = 1024
    # 16 columns of float16 fill their sectors, but in step they are up to 7% slower than 8.
    most_groups: int = 8

    # A copy runs near the speed of memory with half as many rows, or twice the bytes, too.
    copy_threads: int = 256
    copy_bytes_per_thread: int = 64
    most_copy_rows: int = 64

    long_tiles: dict[int, TileShape] = field(default_factory=_LONG_TILES.copy)
    short_tiles: dict[int, TileShape] = field(default_factory=_SHORT_TILES.copy)
    # For eight-byte keys that keep origins. In the tiles above stable float64 spills, and takes up
    # to 3% longer in the long one and 22% in the short.
    long_wide_origin_tile: TileShape = _LONG_WIDE_ORIGIN_TILE
    most_wide_origin_items: int = 10
    # Up to here long tiles are too few to spread evenly over the multiprocessors.
    short_length: int = 1 << 23
    # Rows that leave their long tiles emptier are up to 17% faster in short ones.
    least_long_tile_fill: float = 0.7
    # The rest stays L1 cache, which holds the next tile's loads in flight.
    max_shared_per_sm: int = 196 << 10
    # Wider windows spend more on L2 traffic than they save in round trips: 16 costs up to 7%.
    lookback_window: int = 3
    # A digit that holds one key in this many is ranked by ballot. That saves 8% of the pass over
    # normal floats' exponents, and 14% where a third of the keys share a digit.
    common_share: int = 8
    # Slots ranked, and written out, in one unrolled run. Both matter by about 1%.
    rank_batch: int = 8
    scatter_batch: int = 8
    # The histogram streams equally fast from 2 to 8 packs; few spread short arrays best.
    histogram_threads: int = 1024
    histogram_packs: int = 2
    # With many rows, one block streams while the other clears or scans: up to 4% of the sort.
    histogram_blocks_per_sm: int = 2
    # Prefetching a tile saves 2 to 5% with records up to this size, and costs 5% with 8 bytes.
    most_prefetched_record: int = 4

    buckets: dict[tuple[int, int], BucketTuning] = field(default_factory=_BUCKETS.copy)
    # By the key's size. 65,536 counters take about 60 microseconds however few the keys are.
    least_counted_lengths: dict[int, int] = field(default_factory={1: 0, 2: 1 << 23}.copy)
    tally_threads: int = 1024
    tally_packs: int = 4  # 2 cost 7%, and 22% with two windows
    fill_threads: int = 256
    fill_packs: int = 8  # 4 or 16 cost 4 to 8%
    # The check is one more launch, which shorter sorts would feel.
    least_presorted_length: int = 1 << 22
    presorted_threads: int = 256
    presorted_registers: int = 8  # of records; 16 cost 15%

    # Not tuned: a gather is limited by its random reads.
    take_threads: int = 256
    take_items: int = 4

    # Not tuned, but here for tests to lower: sizes from which 32 bits no longer do.
    narrow_offset_limit: int = 1 << 30  # a look-back word gives two bits to its state
    narrow_count_limit: int = (1 << 31) - (1 << 16)  # of rows, less a tile
    narrow_index_limit: int = (1 << 32) + 1
    most_window_bins: int = 1 << 16  # beyond what shared memory holds


TUNING = Tuning()
