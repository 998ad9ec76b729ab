"""The tuned sizes of the kernels for extremes. Measured on an H100."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Tuning:
    # Any shape with 64 KB in flight on each multiprocessor streams at the same speed. With 2048
    # threads, narrow dtypes lose 13%.
    flat_threads: int = 512
    flat_threads_per_sm: int = 1024
    # One block streams about 80 KB a microsecond, and saves the host an allocation and a memset.
    flat_one_block_bytes: int = 256 << 10

    threads: int = 256
    packs: int = 4

    short_row_bytes: int = 128
    least_run_bytes: int = 64
    row_packs: int = 4
    most_row_threads: int = 1024
    segment_rounds: int = 4

    slab_packs: int = 4
    slab_reads: int = 32
    unroll: int = 4

    column_lanes: int = 32
    column_steps: int = 8
    column_blocks_per_sm: int = 4
    flat_pitch_bytes: int = 512
    least_matrix_bytes: int = 2048
    piece: int = 8

    strided_loads: int = 8

    unsplit_bytes: int = 128 << 10
    split_bytes: int = 32 << 10
    split_blocks_per_sm: int = 8
    most_splits: int = 2048
    input_bytes_per_scratch_byte: int = 64
    most_scratch_bytes: int = 4 << 20

    # Limits of the kernels' integer types, which tests lower.
    count_limit: int = 1 << 31
    short_place_limit: int = 1 << 16


TUNING = Tuning()
