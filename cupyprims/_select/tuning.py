"""The selection's tuned numbers, measured on an H100, mostly on 2**26 keys."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Tuning:
    # By the key's size, at least 4. Longer rows go to a block. On an outer axis that would take a
    # transposition, so there the networks go on as far as they can.
    longest_sorted_rows: dict[int, int] = field(default_factory={4: 512, 8: 256}.copy)
    longest_sorted_columns: dict[int, int] = field(default_factory={4: 1024, 8: 512}.copy)
    network_items: int = 32
    top_network_registers: int = 32  # of keys, for each lane
    most_kept: int = 16
    spare_network_registers: int = 32

    # Shorter rows are sorted, if no network suits.
    least_block_length: int = 129
    least_partition_length: int = 1025
    least_partition_column_length: int = 8193
    most_block_bytes: int = 128 << 10
    block_thread_items: int = 48  # the most keys for each thread
    most_block_threads: int = 1024
    block_items: int = 16
    block_registers: int = 48
    bins_per_thread: int = 4

    # The top k are put in order by comparing all pairs, or else by two sorts.
    most_sorted: int = 256
    most_pairs_per_key: int = 16
    most_resorted_share: float = 1 / 4
    most_picks: int = 6

    sample_spacing: int = 64
    least_samples: int = 1 << 10
    most_samples: int = 1 << 13
    most_bracket_threads: int = 1024
    bracket_items: int = 8
    deviations: int = 4

    sieve_threads: int = 256
    sieve_registers: int = 32  # of keys
    sieve_blocks_per_sm: int = 4

    settle_threads: int = 512
    settle_bytes: int = 64
    settle_blocks_per_sm: int = 2
    least_part_size: int = 1 << 14

    pick_threads: int = 128

    # Not tuned, but here for tests to lower.
    picks_in_launch: int = 64  # they travel as a kernel's argument
    narrow_position_limit: int = (1 << 32) - 1


TUNING = Tuning()
