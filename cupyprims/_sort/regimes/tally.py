"""A histogram with more bins than shared memory may hold; see cuda/sort/tally.cuh."""

from typing import NamedTuple

from cupyprims._core.layout import divisor_words
from cupyprims._core.specs import PACK_BYTES, ceil_div
from cupyprims._core.stages import Words
from cupyprims._sort.regimes.common import Means

_STATIC_BYTES = 1024  # covers the scan's sums


class Windows(NamedTuple):
    total: int
    bins: int  # in each
    parts: int  # of the keys
    most_shared_bytes: int  # with which one kernel serves any number of bins

    @property
    def blocks(self) -> int:
        return self.total * self.parts

    @property
    def words(self) -> Words:
        return *divisor_words(self.total), self.bins, self.parts


def shared_bytes_for(bins: int) -> int:
    return 4 * (bins + 1)


def windows_for(bins: int, row_bytes: int, means: Means, other_bytes: int = 0) -> Windows:
    """For blocks that keep ``other_bytes`` in shared memory before the counters."""
    device, tuning = means
    room = device.shared_per_block - _STATIC_BYTES - other_bytes
    most_bins = min((room - shared_bytes_for(0)) // 4, tuning.most_window_bins)
    total = ceil_div(bins, most_bins)
    to_fill_the_device = max(device.multiprocessors // total, 1)
    parts = min(ceil_div(row_bytes, tuning.tally_threads * PACK_BYTES), to_fill_the_device)
    return Windows(total, ceil_div(bins, total), parts, other_bytes + shared_bytes_for(most_bins))
