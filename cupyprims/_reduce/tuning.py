"""The tuned sizes of the kernels for extremes, measured on an H100, mostly at 256 MB."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Tuning:
    # Any shape with 64 KB in flight on each multiprocessor streams at the same speed. 2048 threads
    # have 32 registers each, which serialises their loads.
    threads: int = 256
    packs: int = 4
    threads_per_sm: int = 1024

    flat_threads: int = 512
    # One block streams about 80 KB a microsecond, and saves the host an allocation and a memset.
    flat_one_block_bytes: int = 256 << 10

    # Shorter rows are up to 10% faster through shared memory, and below 64 bytes far more.
    short_row_length: int = 128
    least_run_bytes: int = 64
    # Packs for each thread that repay a team's shuffles: for one extreme, both, both with indices.
    packs_across_lanes: tuple[int, int, int] = (4, 8, 16)
    # A team of several warps meets at a barrier, which costs 20% with 4 packs for each thread.
    packs_across_warps: int = 16
    least_row_threads: int = 128
    # A multiprocessor idles between blocks of 1024 threads, but they spare a small input a launch.
    most_row_threads: int = 512
    small_row_threads: int = 1024

    # For one extreme and for both. A block waits for its whole tile, so more blocks hide that.
    slab_threads_per_sm: tuple[int, int] = (2048, 1536)
    # Shuffles cost more than this many threads queueing on a bank, or than this many reads each.
    bank_queue: int = 8
    slab_reads: int = 32
    # A slab that just misses the tile gets a larger one: columns.cu is up to 40% slower there.
    large_tile_factor: int = 3

    # Bands of 512 bytes; 128 lose 10% where rows are not aligned.
    column_lanes: int = 32
    column_steps: int = 8
    # Other widths split cache lines between blocks, and must make up for that with fuller waves.
    unusual_band_cost: float = 1.07
    # The most threads at which light, heavier and the heaviest variants do not spill.
    column_threads_per_sm: tuple[int, int, int] = (1024, 768, 512)
    least_matrix_bytes: int = 2048

    strided_loads: int = 8

    # For a small input the last block folds up to this many parts, which spares the host a launch.
    last_block_parts: int = 4096
    last_block_input_bytes: int = 32 << 20
    parts_per_thread: int = 2  # in that launch

    # The cost model for splitting outputs among blocks. A last, part-full wave of blocks can still
    # use all of the bandwidth with so many threads, and a second launch takes about 5 microseconds.
    saturating_threads_per_sm: int = 615
    block_cost_bytes: int = 16 << 10
    launch_cost_bytes: int = 16 << 20

    # These bound scratch memory, and so make `minmax_buffer_size`.
    most_splits: int = 2048
    input_bytes_per_scratch_byte: int = 64
    most_scratch_bytes: int = 4 << 20

    # The limits of the kernels' integer types, which tests lower.
    count_limit: int = 1 << 31
    short_place_limit: int = 1 << 16


TUNING = Tuning()
