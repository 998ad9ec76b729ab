"""Rows that a block holds, alone or beside their neighbours."""

from cupyprims._core.specs import ceil_div
from cupyprims._sort.problem import Request, Rows
from cupyprims._sort.regimes.common import DIGITS, LANES, SECTOR, Means, Step
from cupyprims._sort.regimes.on_chip import tiling_of
from cupyprims._sort.regimes.short_rows import capacity_for


def step(request: Request, rows: Rows, means: Means) -> Step | None:
    device, tuning = means
    registers = ceil_div(request.key.size, 4) + (not request.is_bare)
    items, most_threads = tuning.block_shapes[registers]
    most_threads = min(most_threads, device.threads_per_sm)
    warps = capacity_for(ceil_div(rows.length, items * LANES))
    threads = warps * LANES

    # So few rows stay in the cache, and are sorted soonest by a block each.
    tiling = tiling_of(request, rows, lambda _: rows.total > device.multiprocessors)

    def shared_bytes(groups: int) -> int:
        """``Shared`` in cuda/sort/block_rows.cu, which asserts that it fits."""
        counters = warps * DIGITS * 4 + 48
        return groups * (counters + threads * items * tiling.slot_bytes) + LANES * 18 + 16

    groups = min(SECTOR // tiling.narrowest, tuning.most_groups) or 1
    groups = 1 << groups.bit_length() - 1
    while groups and (
        groups * threads > min(most_threads, 1024) or shared_bytes(groups) > device.shared_per_block
    ):
        groups //= 2
    if groups * tiling.narrowest < tuning.least_walk_bytes:
        return None
    return tiling.step(
        "block_rows",
        tuning,
        groups,
        groups * threads,
        shared_bytes(groups),
        kGroups=groups,
        kGroupThreads=threads,
        kItems=items,
        kBlocksPerSm=most_threads // (groups * threads),
    )
