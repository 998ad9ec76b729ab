"""Rows that a block holds, alone or beside their neighbours."""

from cupyprims._core.specs import LANES, ceil_div, registers_for
from cupyprims._core.stages import Step
from cupyprims._sort.problem import Request, Rows
from cupyprims._sort.regimes.common import DIGITS, Means
from cupyprims._sort.regimes.on_chip import capacity_for, resident_threads, threads_for, tiling_of


def step(request: Request, rows: Rows, means: Means) -> Step | None:
    device, tuning = means
    registers = registers_for(request.key.size) + (not request.is_bare)
    capacity = capacity_for(ceil_div(rows.length, LANES))  # for each lane
    warps = threads_for(capacity, tuning.block_items[registers])
    threads, items = warps * LANES, ceil_div(capacity, warps)
    threads_per_sm = resident_threads(items * registers + tuning.spare_block_registers, device)
    threads_per_sm -= threads_per_sm % 256
    most_threads = min(threads_per_sm, tuning.most_block_threads)

    # So few rows stay in the cache, and are sorted soonest by a block each.
    tiling = tiling_of(request, rows, lambda _: rows.total > device.multiprocessors)

    def shared_bytes(groups: int) -> int:
        """``Shared`` in cuda/sort/block_rows.cu, which asserts that it fits."""
        counters = warps * DIGITS * 2 + 16
        return groups * (counters + threads * items * tiling.slot_bytes) + LANES * 18 + 16

    def fit(groups: int) -> bool:
        has_even_patches = not tiling.walks_along or items % groups == 0 or groups % items == 0
        has_room = (
            groups * threads <= most_threads and shared_bytes(groups) <= device.shared_per_block
        )
        return has_even_patches and has_room  # see `Patch` in cuda/sort/tile.cuh

    groups = min(tiling.rows_in_a_sector, tuning.most_groups)
    while groups and not fit(groups):
        groups //= 2
    # A lone row's narrow keys use little of each sector. Transposing first is nearly twice as fast.
    if not groups or (groups == 1 and tiling.across and request.key.size < 8):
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
        kBlocksPerSm=min(threads_per_sm // (groups * threads), device.blocks_per_sm),
    )
