"""The tuned numbers of what the sort and the selection share, measured on an H100."""

# Short rows are limited by memory, and need resident warps more than they need few shuffles:
# 256 keys take 220 microseconds as 8 lanes of 32, and 258 as 4 of 64.
LEAN_TEAM = 8
LEAN_ITEMS = 32
# 256 threads cost up to 7% along rows. Columns take more as needed to fill their sectors.
NETWORK_THREADS = 128
MOST_NETWORK_THREADS = 512
# The shortest rows come several to a thread. Anything from 8 to 32 streams equally fast.
LEAST_NETWORK_REGISTERS = 16
# What a thread needs beside its keys. A few spills cost less than a block fewer.
SPARE_NETWORK_REGISTERS = 32

# With up to this many rows for each multiprocessor, only latency counts. Each row then gets a
# block, and one kernel serves a wide range of lengths.
FEW_ROWS_PER_SM = 1

# A copy runs near the speed of memory with half as many rows, or twice the bytes, too.
COPY_THREADS = 256
COPY_BYTES_PER_THREAD = 64
MOST_COPY_ROWS = 64

# These two are not tuned, because a gather is limited by its random reads.
TAKE_THREADS = 256
TAKE_ITEMS = 4

# The survey reads offsets at the speed of memory, so it is not tuned.
SURVEY_THREADS = 256
SURVEY_ITEMS = 4
BATCH_THREADS = 128  # 64 are as fast
# The most items for a lane, by the registers that one takes. With 16, bare keys take up to 45%
# longer. With 32, wider items gain at most 13%, and take several times as long to compile.
BATCH_ITEMS = {1: 32, 2: 16, 3: 16}
SPARE_BATCH_REGISTERS = 64  # 48 or 96 cost up to 16%

# From this many rows on, less a tile, their numbers need 64 bits. Tests lower it.
NARROW_COUNT_LIMIT = (1 << 31) - (1 << 16)
