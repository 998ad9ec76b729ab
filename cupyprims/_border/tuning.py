"""The borders' tuned numbers, measured on an H100."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Tuning:
    pack_threads: int = 256
    packs: int = 4
    batch: int = 1
    least_row_bytes: int = 32
    most_packed_size: int = 8

    element_threads: int = 256
    elements: int = 4

    # Not tuned, but here for tests to lower: from here, less a tile, 32 bits no longer do.
    narrow_limit: int = (1 << 31) - (1 << 16)


TUNING = Tuning()
