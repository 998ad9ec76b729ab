"""The sort's tuned numbers, measured on an H100, mostly on 2**26 keys."""

from typing import NamedTuple

# The rest stays L1 cache, which holds the next tile's loads in flight.
MAX_SHARED_PER_SM = 196 << 10


class TileShape(NamedTuple):
    threads: int
    items: int  # for each thread
    blocks_per_sm: int

    @property
    def size(self) -> int:
        return self.threads * self.items


class BucketTuning(NamedTuple):
    """No tile may spill, which costs a partition up to 25%. Half the tile costs under 10%."""

    # With fewer keys in all rows, digits are faster, or a failed trial of buckets loses to CUB.
    least_size: int
    partition: TileShape
    # The second is up to 9% slower, but may save a partition or a window. A third fits small GPUs.
    finishes: tuple[TileShape, ...]
    bins_per_thread: int  # 8 cost bare float32 7% of the finish

    # The curve. Floats of 64 bits have so many exponents that they need two levels.
    usual_levels: int
    most_levels: int
    first_cell_bits: int
    sample_spacing: int  # one key in so many is sampled; a smaller sample makes more overflows
    step_cost: int  # of each step beyond those of a plain curve, in the unit of PARTITION_COST
    cell_bits: int = 11
    most_pivots: int = 512

    # With more buckets, runs are so short that one partition takes as long as two.
    most_direct_buckets: int = 2304
    direct_partition: TileShape | None = None
    # Wide records take more than this, and gain 3% from the longer tile.
    most_partition_shared: int = MAX_SHARED_PER_SM
    counters: int = 8192  # in a partition; half as many cost up to 4%
    # With more windows, which each read the keys, buckets no longer save time.
    most_windows: int = 6
    # How full the average bucket is. From 0.66 to 0.72 the time is within 2%; then overflows grow.
    fill: float = 0.71

    # A row must repay its sample and its tables.
    least_length: int = 0
    most_passes_over_rows: int = 1
    # The largest bucket may fill sqrt(buckets / this) blocks. A larger one could lose to CUB.
    oversize_cost: int = 16
    repeat_cost: int = 0  # what the finish adds if keys repeat, in the same unit


# The most items for a lane and the longest row, by the key's size and whether it is bare. A
# network's time grows with the row, so each ends where the block's radix sort overtakes it.
NETWORKS = {
    (1, True): (32, 256),
    (2, True): (32, 256),
    (4, True): (64, 2048),
    (8, True): (32, 1024),
    (1, False): (32, 256),
    (2, False): (32, 1024),
    (4, False): (32, 256),
    (8, False): (32, 512),
    (16, False): (8, 256),
}

# What a thread needs beside its records. A few spills cost less than a block fewer.
SPARE_BLOCK_REGISTERS = 28

# The most items for a thread, by the 32-bit registers that one takes. A warp clears and scans its
# counters however few keys it has, so half as many items cost about 10%.
BLOCK_ITEMS = {1: 32, 2: 32, 3: 16, 5: 8}
MOST_BLOCK_THREADS = 1024
# The threads and the items for longer rows of narrow keys with a payload. They spill a little, but
# for float32 are 1.6 to 1.9 times as fast as passes through global memory, unless the rows are few.
CROWDED_BLOCKS = ((640, 32), (768, 32))
MOST_SMS_PER_CROWDED_ROW = 2
# The threads and the items of the blocks that sort few rows. Longer rows take the usual blocks.
FEW_ROWS_TILES = ((32, 4), (256, 4), (512, 8))
# The longest segment for a network, by the key's size. A block is 16% faster on longer bytes.
LONGEST_BATCHED = {1: 256, 2: 512, 4: 1024, 8: 1024}
# The items for each thread of the blocks that sort segments, by their capacity. The steps of
# a half save 4% on lengths up to 4,000. Beyond 4,096 they cost a power law what they save others.
SEGMENT_BLOCKS = {1024: 16, 1536: 24, 2048: 32, 3072: 24, 4096: 32, 8192: 32, 16384: 32, 32768: 32}
# 16 columns of float16 fill their sectors, but in step they are up to 7% slower than 8.
MOST_GROUPS = 8

# A long tile scatters long runs and looks back seldom: one block of 144 KB beats two of 64 KB by
# about 10%. Longer ones gain nothing. Both tables go by the registers that a record takes.
LONG_TILES = {
    1: TileShape(768, 48, 1),
    2: TileShape(768, 24, 1),
    3: TileShape(512, 28, 1),
    4: TileShape(512, 20, 1),
    5: TileShape(512, 12, 1),
    6: TileShape(512, 12, 1),
}
SHORT_TILES = {
    1: TileShape(512, 16, 2),
    2: TileShape(512, 16, 2),
    3: TileShape(512, 8, 2),
    4: TileShape(512, 8, 2),
    5: TileShape(512, 8, 1),
    6: TileShape(512, 8, 1),
}
# Eight-byte keys with origins have their own. In the tiles above stable float64 spills, and takes
# up to 3% longer in the long one and 22% in the short.
LONG_WIDE_ORIGIN_TILE = TileShape(512, 28, 1)
MOST_WIDE_ORIGIN_ITEMS = 10
MOST_ORIGIN_ITEMS = 46  # with more, stable float16 spills
# Up to here long tiles are too few to spread evenly over the multiprocessors.
SHORT_LENGTH = 1 << 23
SHORT_WIDE_LENGTH = 3 << 20  # for records of more than two registers
# With up to so many keys, short tiles leave most multiprocessors idle. Half the items save 12%.
TINY_LENGTH = 1 << 19
TINY_ITEMS = 8
# Rows that leave their long tiles emptier are up to 17% faster in short ones.
LEAST_LONG_TILE_FILL = 0.7
# Wider windows spend more on L2 traffic than they save in round trips: 16 costs up to 7%.
LOOKBACK_WINDOW = 3
SHORT_LOOKBACK_WINDOW = 6  # short tiles of narrow records start at once, and gain 2% from it
# A digit that holds one key in this many is ranked by ballot. That saves 8% of the pass over
# normal floats' exponents, and 14% where a third of the keys share a digit.
COMMON_SHARE = 8
# How many slots one unrolled loop ranks, and writes out. Both matter by about 1%.
RANK_BATCH = 8
SCATTER_BATCH = 8
# The histogram streams equally fast from 2 to 8 packs; few spread short arrays best.
HISTOGRAM_THREADS = 1024
HISTOGRAM_PACKS = 2
# With many rows or few keys, one block streams while the other clears or scans: up to 4% faster.
HISTOGRAM_BLOCKS_PER_SM = 2
SEGMENT_HISTOGRAM_COPIES = 16  # they are cleared for each segment; 4 cost the kernel 13%
# Prefetching a tile saves 2 to 5% with records up to this size, and costs 5% with 8 bytes.
MOST_PREFETCHED_RECORD = 4

_NARROW_KEYS = BucketTuning(
    least_size=1 << 23,
    partition=TileShape(768, 34, 1),  # 512 x 54 gains 1%, and takes twice as long to compile
    finishes=(TileShape(512, 21, 2), TileShape(1024, 21, 1)),
    bins_per_thread=12,
    usual_levels=1,
    most_levels=3,
    first_cell_bits=12,
    sample_spacing=4096,
    step_cost=45,
    direct_partition=TileShape(768, 24, 1),
    most_windows=4,
)
_WIDE_KEYS = BucketTuning(
    least_size=1 << 22,
    partition=TileShape(512, 24, 1),
    finishes=(TileShape(512, 13, 2), TileShape(1024, 13, 1)),
    bins_per_thread=8,
    usual_levels=2,
    most_levels=4,
    first_cell_bits=11,
    sample_spacing=2048,
    step_cost=25,
    direct_partition=TileShape(768, 16, 1),
)


def _with_payloads(keys: BucketTuning, partition_items: int, finish_items: int) -> BucketTuning:
    """A stable partition has the 256 parts of a digit."""
    return keys._replace(
        partition=TileShape(512, partition_items, 1),
        finishes=tuple(TileShape(n, finish_items, 1024 // n) for n in (512, 1024, 256)),
        bins_per_thread=8,
        most_pivots=256,
        most_direct_buckets=256,
        direct_partition=None,
    )


# Narrow keys with payloads gain only a tenth from buckets, so they take digits more readily.
_NARROW_RECORDS = _NARROW_KEYS._replace(
    least_size=1 << 24, least_length=50_000, oversize_cost=64, repeat_cost=100
)
_WIDE_RECORDS = _WIDE_KEYS._replace(
    least_size=1 << 21, most_passes_over_rows=2, oversize_cost=24, most_partition_shared=228 << 10
)
# By the sizes of the key and of its payload.
BUCKETS = {
    (4, 0): _NARROW_KEYS,
    (8, 0): _WIDE_KEYS,
    (4, 4): _with_payloads(_NARROW_RECORDS, 27, 13),
    (4, 8): _with_payloads(_NARROW_RECORDS, 19, 11),
    (8, 4): _with_payloads(_WIDE_RECORDS, 22, 11),
    (8, 8): _with_payloads(_WIDE_RECORDS, 17, 9),
}
# What a key costs, in hundredths of a pass over a digit. The sample adds these up to choose.
PARTITION_COST = 105
FINISH_COST = 105
OVERSIZE_LIMITS = (3, 48)  # the largest bucket's limit is between so many times what a block holds
GIANT_SHARE = 4  # a cell of the sample is giant beyond that limit over this
# One block fits a row's curve, and each round over 2**14 keys takes it 2.5 to 3.5 microseconds.
SAMPLES_PER_BUCKET = 64
LEAST_SAMPLES = 1 << 10
USUAL_SAMPLES = 1 << 13  # twice as many take 5 to 13 microseconds more, and win none back
MOST_SAMPLES = 1 << 17
MOST_CHECKED_SAMPLES = 1 << 15
SAMPLES_PER_CELL = 4
SIZES_FOR_MORE_LEVELS = (1 << 23, 1 << 25)
SAMPLES_AT_RANDOM = True  # tests turn this off
SAMPLE_THREADS = 1024
# With many rows, small blocks hide each other's waits: 2.3 times as fast on rows of 33,000.
ROW_THREADS = 256
ROW_BLOCKS_PER_SM = 8

# By the key's size. 65,536 counters take about 60 microseconds however few the keys are.
LEAST_COUNTED_LENGTHS = {1: 0, 2: 1 << 23}
COUNT_THREADS = 1024
COUNT_PACKS = 4  # 2 cost 7%, and 22% with two windows
FILL_THREADS = 256
FILL_PACKS = 8  # 4 or 16 cost 4 to 8%
# The check is one more launch, which shorter sorts would feel.
LEAST_PRESORTED_LENGTH = 1 << 22
PRESORTED_THREADS = 256
PRESORTED_REGISTERS = 8  # of records; 16 cost 15%

# A `lexsort` merges keys of up to this length for each key after the first. At the limit, three
# random keys merge 2.4 to 3.3 times as fast, and three of 16 values each take 23% longer.
MERGED_LENGTH_PER_KEY = 1 << 16
MOST_MERGED_LENGTH = 1 << 22
# Runs of 1,024 save short arrays a launch, and cost a third more if keys tie. Eight ways save a
# launch too, and cost long arrays up to twice the time.
FIRST_RUN_LENGTH = 512
MERGE_WAYS = 4
MERGE_THREADS = 256

# From these sizes on, 32 bits are too few. They are here for tests to lower.
NARROW_OFFSET_LIMIT = 1 << 30  # a look-back word gives two bits to its state
NARROW_INDEX_LIMIT = (1 << 32) + 1
MOST_WINDOW_BINS = 1 << 16  # beyond what shared memory holds
