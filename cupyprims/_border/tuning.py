"""The borders' tuned numbers, measured on an H100."""

from dataclasses import dataclass, field

# By the element's size. Half as many bytes cost 10 to 50% in short rows, and twice as many of the
# wider elements cost 8% in long ones.
_STRAND_ITEMS = {1: 16, 2: 8, 4: 4, 8: 4, 16: 2}


@dataclass(frozen=True)
class Tuning:
    # A thread has one pack: two, four and eight are each a little slower than the one before.
    pack_threads: int = 128
    # With more of a row in mixed packs, strands are faster. The two meet near 224 bytes.
    most_mixed_share: float = 1 / 12

    # Blocks share the sectors at their ends, so 128 threads cost up to 40% on bytes.
    strand_threads: int = 512
    strand_items: dict[int, int] = field(default_factory=_STRAND_ITEMS.copy)
    # Adjacent elements of the result that adjacent threads take. 32 cost 30% on rows of 5 bytes.
    least_run: int = 256
    # On an axis this many strands long, few of them meet an edge or the end.
    enough_strands: int = 16

    # Two items cost 6 to 20%, and eight about 10%.
    gather_threads: int = 128
    gather_items: int = 4

    # Not tuned, but here for tests to lower: from here, less a block, 32 bits no longer do.
    narrow_limit: int = (1 << 31) - (1 << 16)


TUNING = Tuning()
