"""The borders' tuned numbers, measured on an H100."""

from dataclasses import dataclass, field
from typing import NamedTuple


class StrandShape(NamedTuple):
    threads: int
    strands: int  # for each thread: as many as fill a word
    items: int  # in each


# By the element's size. A lone strand of bytes costs about 20%, and twice as many items of the
# wider elements 2 to 5%.
_STRAND_SHAPES = {
    1: StrandShape(256, 4, 12),
    2: StrandShape(256, 2, 8),
    4: StrandShape(512, 1, 4),
    8: StrandShape(512, 1, 4),
    16: StrandShape(512, 1, 1),
}


@dataclass(frozen=True)
class Tuning:
    # A thread has one pack: two, four and eight are each a little slower than the one before.
    pack_threads: int = 128
    # With more of a row in mixed packs, strands are faster. The two meet near 224 bytes.
    most_mixed_share: float = 1 / 6

    strand_shapes: dict[int, StrandShape] = field(default_factory=_STRAND_SHAPES.copy)
    run: int = 1
    # On an axis this many strands long, few of them meet an edge or the end.
    enough_strand_lengths: int = 16

    # Two items cost 6 to 20%, and eight about 10%.
    gather_threads: int = 128
    gather_items: int = 4

    # Not tuned, but here for tests to lower: from here, less a block, 32 bits no longer do.
    narrow_limit: int = (1 << 31) - (1 << 16)


TUNING = Tuning()
