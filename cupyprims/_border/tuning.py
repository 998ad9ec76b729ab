"""The borders' tuned numbers, measured on an H100."""

from dataclasses import dataclass, field

# By the element's size. Fewer cost instructions, and more cost registers: up to 10% in short rows.
_STRAND_ITEMS = {1: 14, 2: 8, 4: 4, 8: 4, 16: 1}


@dataclass(frozen=True)
class Tuning:
    # A thread has one pack: in long rows two, four and eight are each a little slower.
    pack_threads: int = 128
    # With more of a row in mixed packs, strands are faster.
    most_mixed_share: float = 1 / 10

    # A smaller result has a thread for each element: it would wait on the few that have strands.
    least_stranded_size: int = 1 << 19
    strand_threads: int = 256
    strand_items: dict[int, int] = field(default_factory=_STRAND_ITEMS.copy)
    # Strands interleave until this many blocks take adjacent elements of the result. With one,
    # batches of tiny images cost up to 20% more.
    adjacent_blocks: int = 4
    # On an axis this many strands long, few of them meet an edge or the end.
    enough_strand_lengths: int = 16

    # Two items cost 5 to 20%, and eight about 10%.
    gather_threads: int = 128
    gather_items: int = 4

    # Not tuned, but here for tests to lower: from here, less a block, 32 bits no longer do.
    narrow_limit: int = (1 << 31) - (1 << 20)


TUNING = Tuning()
