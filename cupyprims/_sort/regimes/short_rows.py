"""Rows that a sorting network holds in the registers of one thread, or of one warp."""

from collections.abc import Callable
from typing import NamedTuple

from cupyprims._core.specs import SECTOR_BYTES, DeviceFacts, registers_for
from cupyprims._core.stages import Step
from cupyprims._sort.problem import Request, Rows
from cupyprims._sort.regimes.common import Means
from cupyprims._sort.regimes.on_chip import capacity_for, resident_threads, threads_for, tiling_of
from cupyprims._sort.tuning import Tuning

_CACHE_LINE = 128


class Network(NamedTuple):
    """``NetworkShape`` in cuda/sort/network_shape.cuh."""

    threads: int
    team: int
    items: int
    rounds: int

    @property
    def rows(self) -> int:
        return self.threads // self.team * self.rounds

    @property
    def slots(self) -> int:
        return self.rows * (self.team * (self.items | 1) | 1)

    def constants(self, thread_registers: int, device: DeviceFacts) -> dict[str, int]:
        return {
            "kTeam": self.team,
            "kItems": self.items,
            "kRounds": self.rounds,
            "kThreads": self.threads,
            "kBlocksPerSm": max(resident_threads(thread_registers, device) // self.threads, 1),
        }


def repays_a_walk_across(stride: int, length: int) -> bool:
    """A walk along the rows already touches few sectors if they are short, or nearly contiguous."""
    return 2 * stride >= SECTOR_BYTES and stride * length > _CACHE_LINE


def network_for(
    length: int,
    most_items: int,
    registers: int,
    rows_in_a_sector: int,
    walks_along: bool,
    fits: Callable[[Network], bool],
    tuning: Tuning,
) -> Network:
    """For items of so many registers, with as many threads as fill sectors and still fit."""
    capacity = capacity_for(length)
    lean_team = min(threads_for(capacity, tuning.lean_items), tuning.lean_team)
    team = max(threads_for(capacity, most_items), lean_team)
    items = capacity // team
    rounds = max(tuning.least_network_registers // (items * registers), 1)

    threads = min(max(tuning.network_threads, team * rows_in_a_sector), tuning.most_network_threads)
    if walks_along and capacity % 3 == 0:
        threads = threads * 3 // 4  # a multiple or a divisor of the capacity, as `Patch` needs
    while not fits(network := Network(threads, team, items, rounds)):
        threads //= 2
    return network


def step(request: Request, rows: Rows, means: Means) -> Step | None:
    device, tuning = means
    registers = registers_for(request.key.size + 2 * (not request.is_bare))
    most_items, longest = tuning.networks[request.key.size, request.is_bare]
    if rows.length > longest:
        return None
    tiling = tiling_of(request, rows, lambda stride: repays_a_walk_across(stride, rows.length))

    def shared_bytes(network: Network) -> int:
        """``Staging<Shape>`` in cuda/sort/short_rows.cu, which asserts that it fits."""
        return network.slots * tiling.slot_bytes + 16

    network = network_for(
        rows.length,
        most_items,
        registers,
        tiling.rows_in_a_sector,
        tiling.walks_along,
        lambda network: shared_bytes(network) <= device.shared_per_block,
        tuning,
    )
    thread_registers = network.rounds * network.items * registers + tuning.spare_network_registers
    return tiling.step(
        "short_rows",
        tuning,
        network.rows,
        network.threads,
        shared_bytes(network),
        **network.constants(thread_registers, device),
    )
