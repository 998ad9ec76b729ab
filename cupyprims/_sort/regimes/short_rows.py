"""Rows that a sorting network holds in the registers of one thread, or of one warp."""

from cupyprims._core.specs import ceil_div
from cupyprims._sort.problem import Request, Rows
from cupyprims._sort.regimes.common import SECTOR, Means, Step
from cupyprims._sort.regimes.on_chip import capacity_for, resident_threads, threads_for, tiling_of

_CACHE_LINE = 128


def step(request: Request, rows: Rows, means: Means) -> Step | None:
    device, tuning = means
    registers = ceil_div(request.key.size + 2 * (not request.is_bare), 4)
    most_items, longest = tuning.networks[request.key.size, request.is_bare]
    if rows.length > longest:
        return None

    capacity = capacity_for(rows.length)
    lean_team = min(threads_for(capacity, tuning.lean_items), tuning.lean_team)
    team = max(threads_for(capacity, most_items), lean_team)
    items = capacity // team
    rounds = max(tuning.least_network_registers // (items * registers), 1)

    # A walk along the rows already touches few sectors if they are short, or nearly contiguous.
    tiling = tiling_of(
        request, rows, lambda stride: 2 * stride >= SECTOR and stride * rows.length > _CACHE_LINE
    )
    to_fill_sectors = team * tiling.rows_in_a_sector
    threads = min(max(tuning.network_threads, to_fill_sectors), tuning.most_network_threads)
    if tiling.walks_along and capacity % 3 == 0:
        threads = threads * 3 // 4  # a multiple or a divisor of the capacity, as `Patch` needs

    def shared_bytes(threads: int) -> int:
        """``Staging<Shape>`` in cuda/sort/short_rows.cu, which asserts that it fits."""
        return threads // team * rounds * (team * (items | 1) | 1) * tiling.slot_bytes + 16

    while shared_bytes(threads) > device.shared_per_block:
        threads //= 2
    thread_registers = rounds * items * registers + tuning.spare_network_registers
    threads_per_sm = resident_threads(thread_registers, device)
    return tiling.step(
        "short_rows",
        tuning,
        threads // team * rounds,
        threads,
        shared_bytes(threads),
        kTeam=team,
        kItems=items,
        kRounds=rounds,
        kThreads=threads,
        kBlocksPerSm=max(threads_per_sm // threads, 1),
    )
