"""The sort's tuned numbers, measured on an H100."""

from dataclasses import dataclass, field
from typing import NamedTuple


class TileShape(NamedTuple):
    threads: int
    items: int  # for each thread
    blocks_per_sm: int


class NetworkShape(NamedTuple):
    most_items: int  # for each lane
    longest: int  # row


# By the key's size, and whether it is bare.
_NETWORKS = {
    (1, True): NetworkShape(32, 512),
    (2, True): NetworkShape(32, 512),
    (4, True): NetworkShape(64, 2048),
    (8, True): NetworkShape(32, 1024),
    (1, False): NetworkShape(32, 512),
    (2, False): NetworkShape(32, 1024),
    (4, False): NetworkShape(32, 512),
    (8, False): NetworkShape(16, 512),
    (16, False): NetworkShape(8, 256),
}
_BLOCK_ITEMS = {1: 32, 2: 32, 3: 16, 5: 8}

# Both tables go by the 32-bit registers that a record takes. A long tile scatters long runs and
# looks back seldom: one block of 144 KB beats two of 64 KB by about 10%. Longer ones gain nothing.
_LONG_TILES = {
    1: TileShape(768, 48, 1),
    2: TileShape(768, 24, 1),
    3: TileShape(512, 28, 1),
    4: TileShape(512, 20, 1),
    5: TileShape(512, 12, 1),
    6: TileShape(512, 12, 1),
}
_SHORT_TILES = {
    1: TileShape(512, 16, 2),
    2: TileShape(512, 16, 2),
    3: TileShape(512, 8, 2),
    4: TileShape(512, 8, 2),
    5: TileShape(512, 8, 1),
    6: TileShape(512, 8, 1),
}


@dataclass(frozen=True)
class Tuning:
    networks: dict[tuple[int, bool], NetworkShape] = field(default_factory=_NETWORKS.copy)
    lean_items: int = 32
    lean_team: int = 8
    network_threads: int = 128
    most_network_threads: int = 512
    least_network_registers: int = 16
    spare_network_registers: int = 32

    block_items: dict[int, int] = field(default_factory=_BLOCK_ITEMS.copy)
    spare_block_registers: int = 28
    most_block_threads: int = 1024
    most_groups: int = 8

    copy_threads: int = 256
    copy_bytes_per_thread: int = 64
    most_copy_rows: int = 64

    long_tiles: dict[int, TileShape] = field(default_factory=_LONG_TILES.copy)
    short_tiles: dict[int, TileShape] = field(default_factory=_SHORT_TILES.copy)
    # Up to here long tiles are too few to spread evenly over the multiprocessors.
    short_length: int = 1 << 23
    # A row's last tile takes a third of the time of a full one even if it has one key.
    least_long_tile_fill: float = 0.7
    # The rest stays L1 cache, which holds the next tile's loads in flight.
    max_shared_per_sm: int = 196 << 10
    # Wider windows spend more on L2 traffic than they save in round trips: 16 costs up to 7%.
    lookback_window: int = 3
    # A digit that holds one key in this many is ranked by ballot. That saves 8% of the pass over
    # normal floats' exponents, and 14% where a third of the keys share a digit.
    common_share: int = 8
    # Slots ranked, and written out, in one unrolled run. Both matter by about 1%.
    rank_batch: int = 8
    scatter_batch: int = 8
    # The histogram streams equally fast from 2 to 8 packs; few spread short arrays best.
    histogram_threads: int = 1024
    histogram_packs: int = 2
    histogram_blocks_per_sm: int = 2

    # Not tuned, but here for tests to lower: lengths from which 32 bits no longer do.
    narrow_offset_limit: int = 1 << 30  # a look-back word gives two bits to its state
    narrow_count_limit: int = (1 << 31) - (1 << 16)  # of rows, less a tile
    narrow_index_limit: int = (1 << 32) + 1


TUNING = Tuning()
