"""How rows fit the registers of a thread, a warp or a block; see cuda/block."""

from collections.abc import Callable
from typing import NamedTuple

from cupyprims._core.specs import SECTOR_BYTES, DeviceFacts, bits_to_cover, ceil_div
from cupyprims._core.tracing import choose, fixed
from cupyprims._rows import tuning
from cupyprims._rows.layout import Rows

_CACHE_LINE = 128


def are_few(rows: Rows, device: DeviceFacts) -> bool:
    return bool(rows.total <= tuning.FEW_ROWS_PER_SM * device.multiprocessors)


def capacity_for(length: int) -> int:
    """The least of 2, 3, 4, 6, 8, 12 and so on that holds the length."""
    power = 1 << (length - 1 | 1).bit_length()
    return int(fixed(choose((length > 2) & (4 * length <= 3 * power), power * 3 // 4, power)))


def threads_for(capacity: int, most_items: int) -> int:
    """The fewest threads that can share ``capacity`` items, as a power of two."""
    return 1 << bits_to_cover(ceil_div(capacity, most_items))


def repays_a_walk_across(stride: int, length: int) -> bool:
    """A walk along the rows already touches few sectors if they are short, or nearly contiguous."""
    return bool((2 * stride >= SECTOR_BYTES) & (stride * length > _CACHE_LINE))


class Network(NamedTuple):
    """``NetworkShape`` in cuda/block/network_shape.cuh."""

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

    def parameters(self, held_registers: int, device: DeviceFacts) -> dict[str, int]:
        resident = device.resident_threads(held_registers + tuning.SPARE_NETWORK_REGISTERS)
        shape = dict(kTeam=self.team, kItems=self.items, kRounds=self.rounds, kThreads=self.threads)
        return dict(shape, kBlocksPerSm=resident // self.threads or 1)


def network_for(
    length: int,
    most_items: int,
    registers: int,
    rows_in_a_sector: int,
    walks_along: bool,
    fits: Callable[[Network], bool],
) -> Network:
    """Each item takes ``registers``. A block has enough threads to fill sectors, if it fits."""
    capacity = capacity_for(length)
    lean_team = min(threads_for(capacity, tuning.LEAN_ITEMS), tuning.LEAN_TEAM)
    team = max(threads_for(capacity, most_items), lean_team)
    items = capacity // team
    rounds = max(tuning.LEAST_NETWORK_REGISTERS // (items * registers), 1)

    threads = min(max(tuning.NETWORK_THREADS, team * rows_in_a_sector), tuning.MOST_NETWORK_THREADS)
    if walks_along and capacity % 3 == 0:
        threads = threads * 3 // 4  # a multiple or a divisor of the capacity, as `Patch` needs
    while not fits(network := Network(threads, team, items, rounds)):
        threads //= 2
    return network
