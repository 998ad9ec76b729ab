"""The selection's tuned numbers, measured on an H100, mostly on 2**25 or 2**27 keys."""

from typing import NamedTuple


class Limits(NamedTuple):
    """Where one way overtakes another, for keys of one size."""

    # A network finds one statistic of rows up to these lengths. Longer ones are faster in a block,
    # but columns must be transposed for that.
    longest_row: int
    longest_column: int
    # The sort is faster for a shorter partition, or for more picks. It takes a pass for each byte.
    least_partition_length: int
    most_picks: int


LIMITS = {
    1: Limits(256, 512, 1 << 16, 2),
    2: Limits(192, 512, 513, 3),
    4: Limits(192, 512, 385, 5),
    8: Limits(96, 256, 193, 10),
}
# A shorter row leaves too few keys to each lane of a block's one warp.
LEAST_BLOCK_LENGTH = 97
# The sort counts a longer row of bytes, and that is faster than selecting a statistic in it.
MOST_UNCOUNTED_LENGTH = 1 << 14
LEAST_PARTITION_COLUMN_LENGTH = 2049  # these are transposed there and back

NETWORK_ITEMS = 32  # 16 cost 17% on columns of 25
TOP_NETWORK_REGISTERS = 32  # for the keys of each lane; 16 cost 18%
MOST_KEPT = 16
# If k is a larger share of the row, sorting the row is faster. A network would write its results
# too far apart, and a block would order them too slowly.
MOST_TOP_SHARE = 1 / 4

BLOCK_THREAD_REGISTERS = 48  # the most keys for each thread; 24 or 96 cost up to 25%
MOST_BLOCK_THREADS = 1024
# If two rows fit a multiprocessor, one loads while the other is searched: up to 25% faster.
MOST_PAIRED_THREADS = 512
BLOCK_ITEMS = 16  # loads in flight; 32 cost a partition 10%
# In a longer row of 1- or 2-byte keys, a top k reads a word at a time, and skips the packs that
# hold none of the top. That gains up to 28%, but would cost a shorter row up to 16%.
MOST_BYTES_READ_BY_KEY = 33 << 10
BLOCK_REGISTERS = 48
BINS_PER_THREAD = 4  # 8 cost up to 10%

# Up to here the top k are put in order by comparing all pairs, and beyond by two sorts.
MOST_SORTED = 256
MOST_PAIRS_PER_KEY = 16

# A sample costs a sector for each key, and a smaller one leaves more candidates. With half or
# twice the most, a median takes up to 7% longer.
SAMPLE_SPACING = 128
LEAST_SAMPLES = 1 << 10
MOST_SAMPLES = 1 << 13
MOST_BRACKET_THREADS = 1024
BRACKET_ITEMS = 8
DEVIATIONS = 4  # a random sample then misleads about once in 16,000 times

SIEVE_THREADS = 256
SIEVE_REGISTERS = 16  # for the keys of each thread; 32 cost up to 6%

SETTLE_THREADS = 512
SETTLE_BYTES = 64
LEAST_PART_SIZE = 1 << 13  # 8 times as many cost up to 7%


class ResidentBlocks(NamedTuple):
    """On each multiprocessor."""

    sieve: int
    settle: int


RESIDENT_BLOCKS = ResidentBlocks(5, 2)  # with 6, float64 spills
# Statistics of 1- and 2-byte keys need fewer registers, and have fewer bytes to settle.
NARROW_RESIDENT_BLOCKS = ResidentBlocks(6, 1)

PICK_THREADS = 256  # a grid then has a thread for each result that memory can hold

# Weights are summed in chunks of about the root of the length, and in rows of up to this size in
# NumPy's very order. These are not tuned.
LEAST_CHUNK_BITS = 10
ACCUMULATE_THREADS = 32
ACCUMULATE_ITEMS = 16

# The longest segment for a network, by whether the goal is the top k. Half or twice that costs up
# to 38%.
LONGEST_BATCHED = {False: 256, True: 128}
# The threads of each block for segments, by the registers' worth of keys that it holds. Twice the
# threads cost the first two 25%.
SEGMENT_BLOCKS = {1024: 32, 4096: 128, 16384: 512, 49152: 1024}
# These two are not tuned.
SEGMENT_BRACKET_THREADS = 512
TILES_IN_PART = 4

# These are not tuned. They are here for tests to lower.
MOST_BLOCK_BYTES = 1 << 20  # beyond what shared memory holds
PICKS_IN_LAUNCH = 64  # they travel as a kernel's argument; more are read off a sort
MOST_LISTED_Q = 256  # so do these, after a sort; more are uploaded
NARROW_POSITION_LIMIT = (1 << 32) - 1
