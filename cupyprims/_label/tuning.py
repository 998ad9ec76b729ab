"""The tuned numbers of the statistics by label, measured on an H100 at 4096 x 4096."""

# The fold runs near the speed of memory with half or twice the items, too.
FOLD_THREADS = 512
FOLD_ITEMS = 8
FOLD_BLOCKS_PER_SM = 3
LINES = 2048  # the most that leave room for two 64-bit extremes in static shared memory

# Half or twice the threads cost up to 12%.
GROUP_THREADS = 512
GROUP_ITEMS = 8

# These are not tuned, because their kernels read only the tables.
INDEX_THREADS = 256
PLACE_THREADS = 1024
PLACE_ITEMS = 4
MOST_PLACING_BLOCKS = 32
