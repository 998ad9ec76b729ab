"""The tuned sizes of the kernels for extremes, measured on an H100, mostly at 256 MB."""

# Any shape with 64 KB in flight on each multiprocessor streams at the same speed. 2048 threads
# have 32 registers each, which serialises their loads.
THREADS = 256
PACKS = 4
THREADS_PER_SM = 1024

FLAT_THREADS = 512
# One block streams about 80 KB a microsecond, and saves the host an allocation and a memset.
FLAT_ONE_BLOCK_BYTES = 256 << 10

# Shorter rows are up to 10% faster through shared memory, and below 64 bytes far more.
SHORT_ROW_LENGTH = 128
LEAST_RUN_BYTES = 64
# A team's shuffles pay off once each thread has this many packs. The three numbers are for one
# extreme, for both, and for both with indices.
PACKS_ACROSS_LANES = (4, 8, 16)
# A team of several warps meets at a barrier, which costs 20% with 4 packs for each thread.
PACKS_ACROSS_WARPS = 16
LEAST_ROW_THREADS = 128
# A multiprocessor idles between blocks of 1024 threads, but they spare a small input a launch.
MOST_ROW_THREADS = 512
SMALL_ROW_THREADS = 1024

# A block waits for its whole tile, and more blocks hide that. These are the most threads at which
# nothing spills: for one extreme, for both, and for both with indices in wide slabs of 8 bytes.
SLAB_THREADS_PER_SM = (2048, 1536, 1280)
# Teams are used only if more threads than this would queue on a bank, or read more than this each.
BANK_QUEUE = 8
SLAB_READS = 32
# A slab that just misses the tile gets a larger one: columns.cu is up to 40% slower there.
LARGE_TILE_FACTOR = 3

# A band is 512 bytes wide. Bands of 128 lose 10% where rows are not aligned.
COLUMN_LANES = 32
COLUMN_STEPS = 8
# Other widths split cache lines between blocks, and must make up for that with fuller waves.
UNUSUAL_BAND_COST = 1.07
# The most threads at which light, heavier and the heaviest variants do not spill.
COLUMN_THREADS_PER_SM = (1024, 768, 512)
LEAST_MATRIX_BYTES = 2048

STRIDED_LOADS = 8

# For a small input the last block folds up to this many parts, which spares the host a launch.
LAST_BLOCK_PARTS = 4096
LAST_BLOCK_INPUT_BYTES = 32 << 20
PARTS_PER_THREAD = 2  # in combine.cu

# A small input takes less time than the cost model below would. If a thread would read more than
# this many bytes, it is split as far as the last block can combine, provided that that is enough.
SMALL_INPUT_BYTES = 4 << 20
MOST_UNSPLIT_THREAD_BYTES = 128

# The cost model for splitting outputs among blocks. A last, part-full wave of blocks can still
# use all of the bandwidth with this many threads, and a second launch takes about 5 microseconds.
SATURATING_THREADS_PER_SM = 615
BLOCK_COST_BYTES = 16 << 10
LAUNCH_COST_BYTES = 16 << 20

# These bound scratch memory, and so make `minmax_buffer_size`.
MOST_SPLITS = 2048
INPUT_BYTES_PER_SCRATCH_BYTE = 64
MOST_SCRATCH_BYTES = 4 << 20

# The limits of the kernels' integer types, which tests lower.
COUNT_LIMIT = 1 << 31
SHORT_POSITION_LIMIT = 1 << 16

# The tiles of segments. With half the threads and twice the packs, short segments take 10% longer.
SEGMENT_THREADS = 256
SEGMENT_PACKS = 4  # for each thread; 2 or 8 cost float64 up to 20%
LANE_SHARE = 16  # 8 or 32 are within 4%
# The other two kernels wait for memory, and other sizes change them by about a microsecond.
CUT_THREADS = 256
CHECKED_OFFSETS = 8
JOIN_THREADS = 256
JOIN_TEAM_BITS = 3
