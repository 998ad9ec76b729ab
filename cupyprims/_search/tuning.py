"""The searches' tuned numbers, measured on an H100, mostly on 2**26 queries."""

PLAIN_THREADS = 256  # of the kernels that have a thread for each element

# A tree must repay its top, which each block loads, and the levels that are built for it.
LEAST_TREE_QUERIES = 1 << 18
LEAST_TREE_QUERIES_IN_ROW = 1 << 12
MOST_KEYS_PER_QUERY = 16

NODE_BYTES = 32
MOST_TOP_BYTES = 128 << 10
TREE_THREADS = 1024
# The queries of each thread, and the blocks of a multiprocessor, by whether the top is all.
TREE_ITEMS = {True: 8, False: 2}
TREE_BLOCKS_PER_SM = {True: 1, False: 1}
MOST_WAVES = 8
QUERIES_PER_TOP_KEY = 64

LEAST_SET_QUERIES = 1 << 18
LEAST_QUERIES_PER_MEMBER = 4
HASHED_BITS_PER_MEMBER = 16
SLOTS_PER_MEMBER = 2
LEAST_BITMAP_WORDS = 1 << 11  # every value of two bytes has its own bit
MOST_EXACT_WORDS = 1 << 21
PROBE_THREADS = 1024
PROBE_ITEMS = 8
