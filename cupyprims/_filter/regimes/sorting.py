"""Any rank in a large window: by sorting a tile's whole region, or slabs of its values."""

import math

import numpy

from cupyprims._core.specs import LANES, DeviceFacts, bits_to_cover, ceil_div
from cupyprims._filter import tuning
from cupyprims._filter.problem import Problem
from cupyprims._filter.regimes.regime import Regime, table
from cupyprims._filter.tiling import Tiling, grown

_BATCH_ENTRIES = 128  # as in cuda/filter/batches.cuh
_COUNTER_BYTES = 16  # what the block's radix sort needs for each thread
_POSITION_LIMIT = 1 << 30  # the kernels take their differences as ints


def regime(device: DeviceFacts, problem: Problem) -> Regime:
    problem = problem.along_widest_axis()
    may_share = problem.request.window.footprint is None and len(problem.axes) > 1
    cost, tiling, shares_masks = min(_cheapest(device, problem, x) for x in {False, may_share})
    if cost == math.inf:
        return _in_slabs(device, problem)
    key_bytes = problem.request.dtype.itemsize
    threads, items = _block_for(tiling, key_bytes)
    parameters = _window_of(problem, tiling) | dict(kItems=items, kSharesMasks=shares_masks)
    registers = tuning.sort_registers(key_bytes, items)
    shared = _shared_bytes(tiling, key_bytes, shares_masks)
    return Regime("sorted_region", problem, tiling, threads, registers, shared, parameters)


def _one_line(problem: Problem) -> Tiling:
    last = len(problem.axes) - 1
    return Tiling((1,) * last + (LANES,), problem.sizes, last)


def _cheapest(
    device: DeviceFacts, problem: Problem, shares_masks: bool
) -> tuple[float, Tiling, bool]:
    """A larger tile shares the sort among more outputs, but gives each a longer list to search."""
    key_bytes = problem.request.dtype.itemsize

    def fits(tiling: Tiling) -> bool:
        suits_masks = tiling.tile[-1] == LANES and tiling.outputs <= LANES * LANES
        has_registers = _block_for(tiling, key_bytes)[1] <= tuning.MOST_ITEMS[max(key_bytes, 4)]
        has_room = _shared_bytes(tiling, key_bytes, shares_masks) <= device.shared_per_block
        return has_room and has_registers and (suits_masks or not shares_masks)

    def cost(tiling: Tiling) -> float:
        sort = tuning.SORT_CYCLES[key_bytes] * (tiling.slots + tuning.ENTRIES_FOR_A_BLOCK)
        return sort / tiling.outputs + tuning.SEARCH_CYCLES[shares_masks] * tiling.slots

    tiling = grown(_one_line(problem), problem, fits, cost)
    pays = fits(tiling) and cost(tiling) <= tuning.slab_cycles(tiling.slots)
    return cost(tiling) if pays else math.inf, tiling, shares_masks


def _block_for(tiling: Tiling, key_bytes: int) -> tuple[int, int]:
    """The threads, and the entries of each."""
    threads = 1 << bits_to_cover(ceil_div(tiling.slots, tuning.USUAL_ITEMS[max(key_bytes, 4)]))
    threads = min(max(threads, tuning.FEWEST_SORT_THREADS), tuning.MOST_THREADS)
    return threads, ceil_div(tiling.slots, threads)


def _shared_bytes(tiling: Tiling, key_bytes: int, shares_masks: bool) -> int:
    threads, items = _block_for(tiling, key_bytes)
    bits_for_an_entry = LANES + tiling.outputs // LANES if shares_masks else 2
    members = ceil_div(tiling.slots, _BATCH_ENTRIES) * _BATCH_ENTRIES * bits_for_an_entry // 8
    entries = threads * items * (key_bytes + 2) + tiling.outputs * key_bytes
    return max(members, threads * _COUNTER_BYTES) + 16 + entries + tiling.storage_bytes


def _in_slabs(device: DeviceFacts, problem: Problem) -> Regime:
    threads, key_bytes = tuning.SLAB_THREADS, problem.request.dtype.itemsize

    def fits(tiling: Tiling) -> bool:
        return tiling.outputs <= threads and tiling.slots < _POSITION_LIMIT

    tiling = grown(_one_line(problem), problem, fits, lambda x: x.slots / x.outputs)
    if not fits(tiling):
        sizes = tuple(span.size for span in problem.request.window.spans)
        raise ValueError(f"a window of {sizes} is too large to rank; use a smaller one")
    other_bytes, item_bytes = threads * (_COUNTER_BYTES + 2) + 64, threads * (key_bytes + 6)
    items = min((device.shared_per_block - other_bytes) // item_bytes, tuning.MOST_SLAB_ITEMS)
    parameters = _window_of(problem, tiling) | dict(kItems=items)
    registers, shared = (1 << 16) // tuning.MOST_THREADS, other_bytes + items * item_bytes
    return Regime("sorted_slabs", problem, tiling, threads, registers, shared, parameters)


def _window_of(problem: Problem, tiling: Tiling) -> dict[str, int | str]:
    """The parameters of cuda/filter/footprint.cuh, and the area."""
    window, words = problem.request.window, [0]
    farthest = int(numpy.subtract(tiling.tile, 1) @ tiling.pitches)  # the last output's position
    if window.footprint is not None:
        bits = numpy.zeros(32 * ((farthest + tiling.slots) // 32 + 2), bool)
        bits[farthest + numpy.argwhere(problem.footprint()) @ tiling.pitches] = True
        words = numpy.packbits(bits, bitorder="little").view("<u4").tolist()
    return dict(
        kIsBox=window.footprint is None,
        kFootprint=table("u32", words),
        kFarthest=farthest,
        kArea=window.area,
    )
