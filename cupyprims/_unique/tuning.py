"""The tuned numbers of `unique` and `rankdata`, measured on an H100, mostly on 2**26 elements."""

THREADS = 256  # of the kernels for runs; it is not tuned, as they are limited by memory

MOST_SCATTERED_LENGTH = 1 << 21
MOST_STRETCH_BITS = 20
SCATTER_THREADS = 256
SCATTER_ITEMS = 4

LEAST_TABLE_ELEMENTS = 1 << 18
MOST_SLOTS = 1 << 23
COUNT_THREADS = 1024
COUNT_PACKS = 2
COUNT_BLOCKS_PER_SM = 2
LINES = 4096
NUMBER_THREADS = 1024
NUMBER_ITEMS = 8
MOST_STAGED_BYTES = 195 << 10
