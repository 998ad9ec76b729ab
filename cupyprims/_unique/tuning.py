"""The tuned numbers of `unique` and `rankdata`, measured on an H100, mostly on 2**26 elements."""

THREADS = 256  # of the kernels for runs; it is not tuned, as they are limited by memory
# In flight for each thread. Twice as many, in 4 blocks, cost a rank of long rows 3% on an H200.
MARK_BYTES = 32
MARK_BLOCKS_PER_SM = 6

# Writing each rank straight to its origin takes 2.5 times as long, unless the L2 cache holds them.
MOST_SCATTERED_RANKS = 1 << 21
MOST_STRETCH_BYTES = 200 << 10  # two blocks with half as much are up to 80% slower
MOST_STRETCHES = 8  # in a group; at 11, one more pass to group them costs the same
PLACE_THREADS = 1024
PLACE_ITEMS = 16  # 8 cost 2%

# The look at the range waits for the device, and may be in vain. A shorter sort would feel that.
LEAST_TABLE_ELEMENTS = 1 << 22
MOST_SLOTS_PER_ELEMENT = 32
# At these sizes a table still beats the sort. Twice as many counts miss the L2 cache, and lose.
MOST_SLOTS = 1 << 26
MOST_COUNTED_SLOTS = 1 << 22
TABLE_THREADS = 1024
SLOT_PACKS = 4
MOST_STAGED_BYTES = 195 << 10  # a bitmap in global memory takes 7 times as long to mark
NUMBER_ITEMS = 4  # 8 cost 1%
