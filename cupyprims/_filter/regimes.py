"""For each kernel: when it fits a pass, and how it tiles that."""

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy

from cupyprims._core import layout
from cupyprims._core.dtypes import FORMATS
from cupyprims._core.layout import Shape
from cupyprims._core.specs import LANES, PACK_BYTES, DeviceFacts, bits_to_cover, ceil_div
from cupyprims._filter import networks, tuning
from cupyprims._filter.problem import Pass
from cupyprims._filter.tiling import Tiling, grown, row_axes_of, with_aligned_rows, with_spread_runs

_WIDEST_PIECE = 64  # a line of a piece is one u64


class Regime(NamedTuple):
    kernel: str
    launch: Pass  # with its axes in the kernel's order
    tiling: Tiling
    threads: int
    registers: int  # that a thread should get
    shared_bytes: int
    parameters: dict[str, int | str]


def ints(values: Iterable[int]) -> str:
    return f"Ints<{', '.join(map(str, values))}>()"


def _table(word: str, values: Iterable[int]) -> str:
    listed = list(map(hex, values))
    return f"Table<{word}, {len(listed)}>{{{{{','.join(listed)}}}}}"


def _words_of(launch: Pass) -> tuple[int, int]:
    """The size of a word, and how many keys it holds, in the kernels that only compare."""
    size = launch.request.dtype.itemsize
    return (4, 2) if size <= 2 else (size, 1)


def separable(device: DeviceFacts, launch: Pass) -> Regime:
    """A window along one axis may come in pieces. Along several, ask `pays_to_fuse` first."""
    word_bytes, keys_per_word = _words_of(launch)
    row_axes, sizes = row_axes_of(launch.lengths), launch.sizes

    def run_along(axis: int) -> int:
        if sizes[axis] == 1:
            return 1
        if axis == row_axes:
            return tuning.RUN_IN_A_ROW
        longest = tuning.LONGEST_RUN if axis < row_axes else tuning.SHORTEST_RUN
        return min(max(1 << bits_to_cover(sizes[axis]), tuning.SHORTEST_RUN), longest)

    def shared_bytes(tiling: Tiling) -> int:
        return tiling.slots * word_bytes + tiling.storage_bytes

    def fits(tiling: Tiling) -> bool:
        has_room = shared_bytes(tiling) <= min(tuning.SEPARABLE_SHARED, device.shared_per_block)
        return has_room and tiling.outputs * word_bytes <= tuning.SEPARABLE_TILE_BYTES

    def tiling_in(pieces: int) -> tuple[float, Tiling]:
        piece = tuple(ceil_div(size, pieces) for size in sizes)
        tiling = grown(Tiling(runs, piece, row_axes, keys_per_word), launch, fits)
        return pieces * tiling.loads if fits(tiling) else math.inf, tiling

    runs = tuple(map(run_along, range(len(sizes))))
    counts = {ceil_div(max(sizes), length) for length in tuning.PIECE_LENGTHS}
    _, tiling = min(map(tiling_in, counts if sum(size > 1 for size in sizes) == 1 else [1]))
    tiling = with_aligned_rows(tiling, launch)
    if tuning.PAD and fits(spread := with_spread_runs(tiling)):
        tiling = spread
    threads, registers = tuning.SEPARABLE_THREADS, tuning.SEPARABLE_REGISTERS
    parameters: dict[str, int | str] = dict(kRuns=ints(runs))
    return Regime("separable", launch, tiling, threads, registers, shared_bytes(tiling), parameters)


def pays_to_fuse(device: DeviceFacts, launch: Pass) -> bool:
    """Whether one `separable` pass along these axes is quicker than two."""
    regime = separable(device, launch)
    has_room = regime.shared_bytes <= min(tuning.SEPARABLE_SHARED, device.shared_per_block)
    return has_room and regime.tiling.loads <= tuning.MOST_FUSED_LOADS


def network(device: DeviceFacts, launch: Pass) -> Regime | None:
    request, sizes = launch.request, launch.sizes
    word_bytes, keys_per_word = _words_of(launch)
    largest = tuning.LARGEST_EXTREME_NETWORK if request.is_extreme else tuning.LARGEST_NETWORK
    if request.window.area > largest[word_bytes]:
        return None
    footprint = frozenset(map(tuple, numpy.argwhere(launch.footprint()).tolist()))
    rank = 0 if request.is_extreme else request.rank
    outputs = tuning.thread_outputs(request.window.area, word_bytes)
    while True:
        thread_tile = _thread_tile(sizes, outputs)
        found = networks.network_for(footprint, rank, thread_tile)
        if len(found.nodes) * word_bytes <= tuning.MOST_NETWORK_BYTES or outputs == 1:
            break
        outputs //= 2

    def shared_bytes(tiling: Tiling) -> int:
        return (tiling.slots + tiling.outputs) * word_bytes + tiling.storage_bytes

    def fits(tiling: Tiling) -> bool:
        has_room = shared_bytes(tiling) <= min(tuning.NETWORK_SHARED, device.shared_per_block)
        return has_room and tiling.outputs * word_bytes <= tuning.NETWORK_TILE_BYTES

    row_axes = row_axes_of(launch.lengths)
    vector = min(thread_tile[-1], PACK_BYTES // word_bytes) if row_axes == len(sizes) - 1 else 1
    tiling = grown(Tiling(thread_tile, sizes, row_axes, keys_per_word), launch, fits)
    tiling = with_aligned_rows(tiling, launch, vector)
    is_sparse = tiling.slots > tuning.MOST_NETWORK_LOADS * tiling.outputs
    if is_sparse or shared_bytes(tiling) > device.shared_per_block:
        return None

    strides = layout.c_strides(tiling.tile, 1)
    parameters: dict[str, int | str] = dict(
        kThreadTile=ints(thread_tile),
        kVector=vector,
        kMembers=_table("u32", (numpy.argwhere(launch.footprint()) @ tiling.pitches).tolist()),
        kArea=request.window.area,
        kSkipsNans=FORMATS[request.dtype].is_float and not request.is_extreme,
        KEY_BITS=8 * word_bytes // keys_per_word,
        NETWORK=networks.listing(
            found, tiling.pitches, strides, vector, tuning.ARITHMETIC_SHARE[word_bytes]
        ),
    )
    registers = tuning.network_registers(min(request.window.area, 40) if request.is_extreme else request.window.area, word_bytes)
    threads = tuning.NETWORK_THREADS
    return Regime("network", launch, tiling, threads, registers, shared_bytes(tiling), parameters)


def _thread_tile(sizes: Shape, outputs: int) -> Shape:
    """Its shape follows the window's, so that the core is as large as it can be."""
    tile = [1] * len(sizes)
    filtered = [axis for axis in reversed(range(len(sizes))) if sizes[axis] > 1]
    while math.prod(tile) < outputs:
        tile[max(filtered, key=lambda axis: sizes[axis] / tile[axis])] *= 2
    return tuple(tile)


def sorted_region(device: DeviceFacts, launch: Pass) -> Regime | None:
    launch = launch.along_widest_axis()
    request, sizes, key_bytes = launch.request, launch.sizes, launch.request.dtype.itemsize

    def block_for(tiling: Tiling) -> tuple[int, int]:
        threads = 1 << bits_to_cover(ceil_div(tiling.slots, tuning.USUAL_ITEMS))
        threads = min(max(threads, tuning.FEWEST_SORT_THREADS), tuning.MOST_THREADS)
        return threads, ceil_div(tiling.slots, threads)

    def shared_bytes(tiling: Tiling, is_box: bool) -> int:
        threads, items = block_for(tiling)
        masks = LANES + tiling.outputs // LANES if is_box else 2  # bits for each entry
        members = ceil_div(tiling.slots, 128) * 16 * masks + 16
        counters = threads // LANES * 512 + 16
        entries = threads * items * (key_bytes + 2) + tiling.outputs * key_bytes
        return max(members, counters) + entries + tiling.storage_bytes

    def option(is_box: bool) -> tuple[float, Tiling, bool]:
        def fits(tiling: Tiling) -> bool:
            has_masks = tiling.tile[-1] == LANES and tiling.outputs <= LANES * LANES
            has_registers = block_for(tiling)[1] <= tuning.MOST_ITEMS[max(key_bytes, 4)]
            has_room = shared_bytes(tiling, is_box) <= device.shared_per_block
            return has_room and has_registers and (has_masks or not is_box)

        def cost(tiling: Tiling) -> float:
            sort = tuning.sort_cost(key_bytes) * (tiling.slots + tuning.ENTRIES_FOR_A_BLOCK)
            return sort / tiling.outputs + tuning.SEARCH_COST[is_box] * tiling.slots

        line = Tiling((1,) * (len(sizes) - 1) + (LANES,), sizes, len(sizes) - 1)
        tiling = grown(line, launch, fits, cost)
        return cost(tiling) if fits(tiling) else math.inf, tiling, is_box

    may_be_box = request.window.footprint is None and len(sizes) > 1
    cost, tiling, is_box = min(map(option, {False, may_be_box}))
    if cost == math.inf:
        return None
    threads, items = block_for(tiling)
    parameters: dict[str, int | str] = dict(
        kItems=items,
        kIsBox=is_box,
        kArea=request.window.area,
        kFootprint=_table("u32", [0] if is_box else _bits_in_region(launch, tiling)),
    )
    registers = tuning.sort_registers(items, key_bytes)
    shared = shared_bytes(tiling, is_box)
    return Regime("sorted_region", launch, tiling, threads, registers, shared, parameters)


def _bits_in_region(launch: Pass, tiling: Tiling) -> list[int]:
    """The footprint at the region's pitches, after as many zeros as the region has slots."""
    bits = numpy.zeros(32 * (2 * tiling.slots // 32 + 2), bool)
    bits[tiling.slots + numpy.argwhere(launch.footprint()) @ tiling.pitches] = True
    return numpy.packbits(bits, bitorder="little").view("<u4").tolist()  # type: ignore[no-any-return]


def chord_minima(device: DeviceFacts, launch: Pass) -> Regime:
    word_bytes, keys_per_word = _words_of(launch)
    run = tuning.CHORD_RUN
    regime = _by_chords("chord_minima", device, launch, run, word_bytes, keys_per_word, 0)
    return regime._replace(parameters=regime.parameters | dict(kRun=run))


def radix_select(device: DeviceFacts, launch: Pass) -> Regime:
    counters = 16 * 4 * tuning.CHORD_THREADS
    return _by_chords("radix_select", device, launch, 1, launch.request.dtype.itemsize, 1, counters)


def _by_chords(
    kernel: str,
    device: DeviceFacts,
    launch: Pass,
    run: int,
    word_bytes: int,
    keys_per_word: int,
    other_bytes: int,
) -> Regime:
    """These fit any window, because they take it in pieces. A thread has one ``run`` of outputs."""
    launch = launch.along_widest_axis()
    sizes, threads = launch.sizes, tuning.CHORD_THREADS
    last = len(sizes) - 1

    def shared_bytes(tiling: Tiling) -> int:
        return (tiling.slots + tiling.outputs) * word_bytes + other_bytes + tiling.storage_bytes

    def is_within_block(tiling: Tiling) -> bool:
        return tiling.outputs <= threads * run

    piece = (*sizes[:last], ceil_div(sizes[last], ceil_div(sizes[last], _WIDEST_PIECE)))
    while True:
        tiling = Tiling((1,) * last + (run * tuning.CHORD_LANES[run],), piece, last, keys_per_word)
        tiling = with_spread_runs(grown(tiling, launch, is_within_block))
        if shared_bytes(tiling) <= min(tuning.CHORD_SHARED, device.shared_per_block):
            break
        axis = max(range(last), key=lambda axis: piece[axis])
        piece = layout.with_extent(piece, axis, ceil_div(piece[axis], 2))

    is_box = launch.request.window.footprint is None
    lines = _table("u64", [0] if is_box else _lines_of_pieces(launch, piece))
    parameters: dict[str, int | str] = dict(kIsBox=is_box, kLines=lines)
    registers = tuning.CHORD_REGISTERS
    return Regime(kernel, launch, tiling, threads, registers, shared_bytes(tiling), parameters)


def _lines_of_pieces(launch: Pass, piece: Shape) -> list[int]:
    """A mask for each line of each piece. Where pieces overlap, the first has the members."""
    left, lines = launch.footprint().copy(), []
    weights = 1 << numpy.arange(piece[-1], dtype="u8")
    for numbers in numpy.ndindex(*map(ceil_div, left.shape, piece)):
        starts = numpy.minimum(numpy.multiply(numbers, piece), numpy.subtract(left.shape, piece))
        members = left[tuple(map(slice, starts, starts + piece))]
        lines += (members.reshape(-1, piece[-1]) @ weights).tolist()
        members[...] = False
    return lines
