"""Any rank in a window whose region a block can sort."""

import math

import numpy

from cupyprims._core.specs import LANES, DeviceFacts, bits_to_cover, ceil_div
from cupyprims._filter import tuning
from cupyprims._filter.problem import Problem
from cupyprims._filter.regimes.regime import Regime, table
from cupyprims._filter.tiling import Tiling, grown

_BATCH_ENTRIES = 128  # as in cuda/filter/members.cuh


def regime(device: DeviceFacts, problem: Problem) -> Regime | None:
    """Returns None if even one line of outputs needs more than a block holds."""
    problem = problem.along_widest_axis()
    window, key_bytes = problem.request.window, problem.request.dtype.itemsize
    may_be_box = window.footprint is None and len(problem.axes) > 1
    cost, tiling, is_box = min(_cheapest(device, problem, is_box) for is_box in {False, may_be_box})
    if cost == math.inf:
        return None
    threads, items = _block_for(tiling)
    parameters: dict[str, int | str] = dict(
        kItems=items,
        kIsBox=is_box,
        kArea=window.area,
        kFootprint=table("u32", [0] if is_box else _bits_in_region(problem, tiling)),
    )
    registers = tuning.sort_registers(key_bytes, items)
    shared = _shared_bytes(tiling, key_bytes, is_box)
    return Regime("sorted_region", problem, tiling, threads, registers, shared, parameters)


def _cheapest(device: DeviceFacts, problem: Problem, is_box: bool) -> tuple[float, Tiling, bool]:
    """A larger tile shares the sort among more outputs, but gives each a longer list to search."""
    key_bytes, last = problem.request.dtype.itemsize, len(problem.axes) - 1

    def fits(tiling: Tiling) -> bool:
        suits_a_box = tiling.tile[last] == LANES and tiling.outputs <= LANES * LANES
        has_registers = _block_for(tiling)[1] <= tuning.MOST_ITEMS[max(key_bytes, 4)]
        has_room = _shared_bytes(tiling, key_bytes, is_box) <= device.shared_per_block
        return has_room and has_registers and (suits_a_box or not is_box)

    def cost(tiling: Tiling) -> float:
        sort = tuning.SORT_CYCLES[key_bytes] * (tiling.slots + tuning.ENTRIES_FOR_A_BLOCK)
        return sort / tiling.outputs + tuning.SEARCH_CYCLES[is_box] * tiling.slots

    tiling = grown(Tiling((1,) * last + (LANES,), problem.sizes, last), problem, fits, cost)
    return cost(tiling) if fits(tiling) else math.inf, tiling, is_box


def _block_for(tiling: Tiling) -> tuple[int, int]:
    """The threads, and the entries of each."""
    threads = 1 << bits_to_cover(ceil_div(tiling.slots, tuning.USUAL_ITEMS))
    threads = min(max(threads, tuning.FEWEST_SORT_THREADS), tuning.MOST_THREADS)
    return threads, ceil_div(tiling.slots, threads)


def _shared_bytes(tiling: Tiling, key_bytes: int, is_box: bool) -> int:
    threads, items = _block_for(tiling)
    bits_for_an_entry = LANES + tiling.outputs // LANES if is_box else 2
    members = ceil_div(tiling.slots, _BATCH_ENTRIES) * _BATCH_ENTRIES * bits_for_an_entry // 8
    counters = threads // LANES * 256 * 2
    entries = threads * items * (key_bytes + 2)
    return max(members, counters) + 16 + entries + tiling.outputs * key_bytes + tiling.storage_bytes


def _bits_in_region(problem: Problem, tiling: Tiling) -> list[int]:
    """The footprint at the region's pitches, after as many zeros as the region has slots."""
    bits = numpy.zeros(32 * (2 * tiling.slots // 32 + 2), bool)
    bits[tiling.slots + numpy.argwhere(problem.footprint()) @ tiling.pitches] = True
    return list(map(int, numpy.packbits(bits, bitorder="little").view("<u4")))
