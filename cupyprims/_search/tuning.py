"""The searches' tuned numbers, measured on an H100, mostly on 2**26 queries."""

PLAIN_THREADS = 256  # of the kernels that have a thread for each element

# A tree must repay its top, which each block loads, and the levels that are built for it. At these
# limits a bisection is about as fast.
LEAST_TREE_QUERIES = 1 << 18
MOST_KEYS_PER_QUERY = 16
LEAST_TREE_QUERIES_IN_ROW = 1 << 12  # not tuned

NODE_BYTES = 32  # half or twice a sector costs about 50%
MOST_TOP_BYTES = 128 << 10  # an eighth of it costs 18 to 39%
# The threads, the queries for each, and the blocks of a multiprocessor: for a small top, for a
# large one, and for a tree with more levels. One large block costs a small top 4%.
TREE_SHAPES = dict(small=(256, 8, 4), large=(1024, 8, 1), deep=(1024, 2, 1))
MOST_SMALL_TOP_BYTES = 2 << 10
# Many short blocks stream a little faster than a few long ones, if each repays its top.
MOST_WAVES = 64
QUERIES_PER_TOP_KEY = 32

# With fewer queries, or as many members as queries, sorting and searching the members is faster.
LEAST_SET_QUERIES = 1 << 18
LEAST_QUERIES_PER_MEMBER = 4
HASHED_BITS_PER_MEMBER = 16  # 32 cost 8%
SLOTS_PER_MEMBER = 2  # 4 cost 2%
LEAST_BITMAP_WORDS = 1 << 11  # every value of two bytes has its own bit
MOST_EXACT_WORDS = 1 << 21  # the L2 cache holds these, and they are cleared in a few microseconds
PROBE_THREADS = 1024
PROBE_ITEMS = 8  # 4 are as fast
