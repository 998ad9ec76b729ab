"""Rows that a network holds in the registers of one thread, or of one warp."""

from cupyprims._core.specs import (
    LANES,
    SECTOR_BYTES,
    Launch,
    bits_to_cover,
    ceil_div,
    registers_for,
)
from cupyprims._core.stages import Stage
from cupyprims._select.problem import KEYS, Goal
from cupyprims._select.regimes.common import Job
from cupyprims._sort.regimes.common import walk
from cupyprims._sort.regimes.short_rows import Network, network_for, repays_a_walk_across


def stages(job: Job) -> tuple[Stage, ...] | None:
    request, rows, (device, tuning, sort_tuning) = job
    size, stride = request.key.size, rows.along.strides[KEYS]
    registers = registers_for(size)
    if request.goal is Goal.TOP:
        most_items, kept = tuning.top_network_registers // registers, 1 << bits_to_cover(request.k)
        suits = kept <= tuning.most_kept and request.k <= max(
            tuning.most_top_share * rows.length, 2
        )
    else:
        most_items, kept, limits = tuning.network_items, 0, tuning.limits[size]
        longest = limits.longest_row if stride == size else limits.longest_column
        suits = request.goal.is_statistic and rows.length <= longest * len(request.picks)
    if not suits or rows.length > LANES * most_items:
        return None

    def shared_bytes(network: Network) -> int:
        """``Shared`` in cuda/select/select_short.cu, which asserts that it fits."""
        top_entries = network.rows * (kept + 1) if kept else 1
        return network.slots * size + (top_entries + 1) * job.entry_size

    is_across = rows.lie_across(KEYS) and repays_a_walk_across(abs(stride), rows.length)
    network = network_for(
        rows.length,
        most_items,
        registers,
        SECTOR_BYTES // size if is_across else 1,
        not is_across,
        lambda network: shared_bytes(network) <= device.shared_per_block,
        sort_tuning,
    )
    held = network.rounds * network.items + 2 * kept
    kernel = job.kernel(
        "select_short",
        shared_bytes(network),
        kWalk=walk(is_across, stride == size),
        kKept=max(kept, 1),
        kSharedBytes=shared_bytes(network),
        **network.constants(held * registers + tuning.spare_network_registers, device),
    )
    return job.stages(lambda _: Launch(kernel, ceil_div(rows.total, network.rows), network.threads))
