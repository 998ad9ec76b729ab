"""The selection's tuned numbers, measured on an H100, mostly on 2**25 or 2**27 keys."""

from dataclasses import dataclass, field
from typing import NamedTuple


class Limits(NamedTuple):
    """Where one way overtakes another, for keys of one size."""

    # For one statistic by a network. Longer rows are faster in a block, but columns must be
    # transposed for that.
    longest_row: int
    longest_column: int
    # Beyond these the sort is faster. It takes a pass for each byte, and a selection does not.
    least_partition_length: int
    most_picks: int


_LIMITS = {
    1: Limits(256, 512, 1 << 16, 2),
    2: Limits(192, 512, 513, 3),
    4: Limits(192, 512, 385, 5),
    8: Limits(96, 256, 193, 10),
}


@dataclass(frozen=True)
class Tuning:
    limits: dict[int, Limits] = field(default_factory=_LIMITS.copy)
    # A shorter row leaves too few keys to each lane of a block's one warp.
    least_block_length: int = 97
    least_partition_column_length: int = 2049  # these are transposed there and back

    network_items: int = 32  # 16 cost 17% on columns of 25
    top_network_registers: int = 32  # of keys, for each lane; 16 cost 18%
    spare_network_registers: int = 32
    most_kept: int = 16
    # Of its row. More than this, and the top k of a network are written too far apart, and those of
    # a block sorted too slowly, to beat one sort of the row.
    most_top_share: float = 1 / 4

    block_thread_registers: int = 48  # the most keys for each thread; 24 or 96 cost up to 25%
    most_block_threads: int = 1024
    # If two rows fit a multiprocessor, one loads while the other is searched: up to 25% faster.
    most_paired_threads: int = 512
    block_items: int = 16  # loads in flight; 32 cost a partition 10%
    block_registers: int = 48
    bins_per_thread: int = 4  # 8 cost up to 10%

    # Up to here the top k are put in order by comparing all pairs, and beyond by two sorts.
    most_sorted: int = 256
    most_pairs_per_key: int = 16

    # A sample costs a sector for each key, and a smaller one leaves more candidates. With half or
    # twice the most, a median takes up to 7% longer.
    sample_spacing: int = 128
    least_samples: int = 1 << 10
    most_samples: int = 1 << 13
    most_bracket_threads: int = 1024
    bracket_items: int = 8
    deviations: int = 4  # a random sample then misleads about once in 16,000 times

    sieve_threads: int = 256
    sieve_registers: int = 16  # of keys; 32 cost up to 6%
    sieve_blocks_per_sm: int = 5  # with 6, float64 spills

    settle_threads: int = 512
    settle_bytes: int = 64
    settle_blocks_per_sm: int = 2
    least_part_size: int = 1 << 13  # 8 times as many cost up to 7%

    pick_threads: int = 128

    # Not tuned, but here for tests to lower.
    most_block_bytes: int = 1 << 20  # beyond what shared memory holds
    picks_in_launch: int = 64  # they travel as a kernel's argument
    narrow_position_limit: int = (1 << 32) - 1


TUNING = Tuning()
