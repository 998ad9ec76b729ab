"""The tuned numbers of `unique` and `rankdata`, measured on an H100, mostly on 2**26 elements."""

THREADS = 256  # of the kernels for runs; it is not tuned, as they are limited by memory

MOST_STRETCH_BYTES = 96 << 10
MOST_UNGROUPED_STRETCHES = 4
MOST_GROUPED_STRETCHES = 4
PLACE_THREADS = 1024
PLACE_ITEMS = 8
PLACE_BLOCKS_PER_SM = 2

LEAST_TABLE_ELEMENTS = 1 << 18
MOST_SLOTS = 1 << 26
MOST_SLOTS_PER_ELEMENT = 32
MOST_COUNTED_SLOTS = 1 << 22
TABLE_THREADS = 1024
MARK_PACKS = 4
MOST_STAGED_BYTES = 195 << 10
NUMBER_ITEMS = 8
LINES_PER_THREAD = 2
