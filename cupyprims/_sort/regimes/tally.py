"""A histogram with more bins than shared memory may hold; see cuda/sort/tally.cuh."""

from typing import NamedTuple

from cupyprims._core.layout import divisor_words
from cupyprims._core.specs import PACK_BYTES, KernelSpec, Launch, ceil_div
from cupyprims._sort.regimes.common import Means, Words

_STATIC_BYTES = 1024  # covers the scans' sums


class Windows(NamedTuple):
    total: int
    bins: int  # in each
    parts: int  # of the keys
    shared_bytes: int  # the most that a block takes, so that one kernel serves any number of bins

    @property
    def words(self) -> Words:
        return *divisor_words(self.total), self.bins, self.parts

    def launch(self, path: str, declared: str, threads: int) -> Launch:
        kernel = KernelSpec(path, declared, self.shared_bytes)
        return Launch(kernel, self.total * self.parts, threads)


def windows_for(most_bins: int, row_bytes: int, other_bytes: int, means: Means, bins: int = 0) -> Windows:
    """For blocks that keep ``other_bytes`` in shared memory before the counters."""
    device, tuning = means
    room = min(device.shared_per_block, tuning.most_tally_bytes) - _STATIC_BYTES - other_bytes
    window = min(room // 4, most_bins, tuning.most_window_bins)
    bins = bins or most_bins
    total = ceil_div(bins, window)
    parts = min(
        ceil_div(row_bytes, tuning.tally_threads * PACK_BYTES),
        max(device.multiprocessors // total, 1),
    )
    return Windows(total, ceil_div(bins, total), parts, other_bytes + 4 * (window + 1))
