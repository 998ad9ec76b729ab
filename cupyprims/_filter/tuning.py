"""The filters' tuned numbers, measured on an H100."""

MOST_THREADS = 1024

# What a tile costs beyond its loads, in loads. A row starts and ends within a sector, and a block
# first works out its offsets.
LOADS_FOR_A_ROW = 16
LOADS_FOR_A_BLOCK = 1000
# The last tile along an axis is half empty on average. Tiles are chosen for axes of this length.
USUAL_LENGTH = 2048
# Up to this many elements, a launch takes longer than even a wasteful tiling.
SMALL_IMAGE = 1 << 16

SEPARABLE_THREADS = 512
SEPARABLE_REGISTERS = 40
SEPARABLE_TILE_BYTES = 36 << 10
SEPARABLE_SHARED = 112 << 10
MOST_FUSED_LOADS = 3.0
SHORTEST_RUN, LONGEST_RUN = 4, 16
RUN_IN_A_ROW = 17
PIECE_LENGTHS = (32, 128, 192, 256, 1024)

NETWORK_THREADS = 128
NETWORK_TILE_BYTES = 8 << 10
NETWORK_SHARED = 64 << 10
LARGEST_NETWORK = {4: 128, 8: 64}
LARGEST_EXTREME_NETWORK = {4: 200, 8: 100}
MOST_NETWORK_BYTES = 4 * 4000
MOST_NETWORK_LOADS = 32
ARITHMETIC_SHARE = {4: 0.67, 8: 1.0}


def thread_outputs(area: int, word_bytes: int) -> int:
    return (8 if area <= 49 else 16) * 4 // word_bytes


def network_registers(area: int, word_bytes: int) -> int:
    return min(max(64, (32 + 2 * area) * word_bytes // 4), 255)


USUAL_ITEMS = 20
FEWEST_SORT_THREADS = 128
MOST_ITEMS = {4: 32, 8: 16}
ENTRIES_FOR_A_BLOCK = 300
SEARCH_COST = {False: 0.0065, True: 0.0012}


def sort_cost(key_bytes: int) -> float:
    return 0.8 + 0.6 * key_bytes * (1 + key_bytes // 8 / 3)


def sort_registers(items: int, key_bytes: int) -> int:
    return max(items * (2 + key_bytes // 8) + 28, 48)


CHORD_THREADS = 256
CHORD_REGISTERS = 64
CHORD_SHARED = 56 << 10
PAD = False
CHORD_RUN = 15
CHORD_LANES = {1: 32, 9: 8, 15: 8, 25: 4}
