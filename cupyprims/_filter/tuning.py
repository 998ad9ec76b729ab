"""The filters' tuned numbers, measured on an H100."""

MOST_THREADS = 1024

# ---- Tiles

# What else a tile costs, counted as so many loads. A row starts and ends within a sector, and a
# block first works out its offsets.
LOADS_FOR_A_ROW = 16
LOADS_FOR_A_BLOCK = 1000
# The last tile along an axis is half empty on average. Tiles are chosen for images of this length.
USUAL_LENGTH = 2048
# Up to about this many elements, the launch should take longer than even a wasteful tiling.
SMALL_IMAGE = 1 << 16

# ---- separable.cu

# Half the tile costs up to a third, and twice the tile 8%. Two blocks must fit a multiprocessor.
SEPARABLE_TILE_BYTES = 36 << 10
SEPARABLE_SHARED = 112 << 10
# Padding the rows gains up to 8%, unless it takes the room of a block.
MOST_PADDED = 1.25
# A run in a row is odd, so that adjacent threads use different banks.
SHORTEST_RUN, LONGEST_RUN, RUN_IN_A_ROW = 4, 16, 17
# Down a column, a window of 1,001 is three times as fast in two pieces as in one.
PIECE_LENGTHS = (32, 128, 256, 384, 512)


def separable_block(word_bytes: int, column_width: int) -> tuple[int, int]:
    """The threads, and their registers.

    Many threads hide the loads best: 15 x 15 takes 199 microseconds, and 227 with half as many.
    Four bytes at a time, a thread's offsets cost more than that gains.
    """
    if column_width > 1:
        return 256, 48
    return 512, 40 if word_bytes == 4 else 64


# ---- network.cu

NETWORK_THREADS = 128  # 256 are no faster, with tiles of this size
NETWORK_SHARED = 64 << 10
# With these many nodes, a first call takes a little over 2 s.
MOST_NODES = {4: 3700, 8: 900}
# With fewer outputs for a thread, or more loads for an output, a sorted region should be
# quicker. These two are estimates.
FEWEST_THREAD_OUTPUTS = 4
MOST_NETWORK_LOADS = 32


def largest_network(word_bytes: int, is_simple: bool) -> int:
    """The area at which registers end. Ranks near an end need fewer, as do windows on one axis."""
    return (184 if is_simple else 128) * 4 // word_bytes


def thread_outputs(word_bytes: int, area: int) -> int:
    """A 7 x 7 median takes 131 microseconds with 8 outputs, and 140 with 16.

    In larger windows, 16 are as fast or faster.
    """
    return (8 if area <= 49 else 16) * 4 // word_bytes


def network_tile_bytes(itemsize: int, dimensions: int) -> int:
    """Small tiles keep more blocks resident, which gains up to 14%. Volumes have too much halo."""
    return (16 if itemsize == 1 or dimensions > 2 else 8) << 10


def loads_for_a_network_row(area: int) -> int:
    """Up to 3 x 3 memory is the limit, and longer rows gain 8%. In larger windows they lose 6%."""
    return 64 if area <= 9 else LOADS_FOR_A_ROW


def network_registers(word_bytes: int, area: int) -> int:
    return min(max(64, (32 + 2 * area) * word_bytes // 4), 255)


def arithmetic_share(itemsize: int, dimensions: int) -> float:
    """The share of maxima that `other_of` finds. Two thirds balance the pipes, and gain 10%.

    Comparing 8 bytes costs more. A volume of narrow keys needs more multiplies for its addresses.
    """
    return 1.0 if itemsize == 8 else 0.5 if itemsize <= 2 and dimensions > 2 else 0.67


# ---- sorted_region.cu

# Eight entries for a thread cost 10 to 20%, and 32 up to 15% in the larger windows.
USUAL_ITEMS = {4: 20, 8: 16}
MOST_ITEMS = {4: 32, 8: 16}  # in a block that has all the threads it can
FEWEST_SORT_THREADS = 128

# A multiprocessor's cycles, roughly: to sort an entry of each width, and for one output to search
# one entry, without and with the masks that a box's outputs share.
SORT_CYCLES = {1: 1.4, 2: 2.0, 4: 3.2, 8: 7.2}
SEARCH_CYCLES = {False: 0.0065, True: 0.0012}
ENTRIES_FOR_A_BLOCK = 300


def sort_registers(key_bytes: int, items: int) -> int:
    return max(items * (3 if key_bytes == 8 else 2) + 28, 48)


# ---- sorted_slabs.cu

SLAB_THREADS = 1024
# On an H200, a square of 201 is 7% quicker with 8, and a cube of 31 a third quicker with 16.
MOST_SLAB_ITEMS = 12


def slab_cycles(positions: int) -> float:
    """What one output costs in slabs, fitted to timings on an H200."""
    return 200 + 0.017 * positions


# ---- chord_minima.cu

CHORD_THREADS = 256
CHORD_REGISTERS = 64
CHORD_TILE_BYTES = 16 << 10
CHORD_SHARED = 56 << 10  # every card has this much
# A disc of 31 takes 77 microseconds with runs of 15, 101 with 9 and 135 with 25.
CHORD_RUN = 15
RUNS_IN_A_LINE = 8
