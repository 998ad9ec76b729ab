"""Any rank in a small window."""

import math

import numpy

from cupyprims._core import layout
from cupyprims._core.dtypes import FORMATS
from cupyprims._core.layout import Shape
from cupyprims._core.specs import PACK_BYTES, DeviceFacts
from cupyprims._filter import tuning
from cupyprims._filter.networks import Network, Pixels, listing, network_for
from cupyprims._filter.problem import Problem
from cupyprims._filter.regimes.regime import Regime, ints, table
from cupyprims._filter.tiling import Tiling, grown, row_axes_of, with_aligned_rows


def regime(device: DeviceFacts, problem: Problem) -> Regime | None:
    """Returns None if the window has too many members, or a few in a large box."""
    (word_bytes, keys_per_word), request, sizes = problem.words, problem.request, problem.sizes
    area, dimensions = request.window.area, sum(size > 1 for size in sizes)
    is_near_an_end = 10 * min(request.rank, area - 1 - request.rank) < area
    if area > tuning.largest_network(word_bytes, is_simple=is_near_an_end or dimensions == 1):
        return None
    members = numpy.argwhere(problem.footprint())
    if not (found := _network_for(problem, frozenset(map(tuple, members.tolist())))):
        return None
    thread_tile, network = found

    def shared_bytes(tiling: Tiling) -> int:
        return (tiling.slots + tiling.outputs) * word_bytes + tiling.storage_bytes

    def fits(tiling: Tiling) -> bool:
        has_room = shared_bytes(tiling) <= min(tuning.NETWORK_SHARED, device.shared_per_block)
        most_bytes = tuning.network_tile_bytes(request.dtype.itemsize, dimensions)
        return has_room and tiling.outputs * word_bytes <= most_bytes

    row_axes = row_axes_of(problem.lengths)
    vector = min(thread_tile[-1], PACK_BYTES // word_bytes) if row_axes == len(sizes) - 1 else 1
    tiling = grown(
        Tiling(thread_tile, sizes, row_axes, keys_per_word),
        problem,
        fits,
        lambda x: x.loads(tuning.loads_for_a_network_row(area)),
    )
    tiling = with_aligned_rows(tiling, problem, vector)
    is_sparse = tiling.slots > tuning.MOST_NETWORK_LOADS * tiling.outputs
    if is_sparse or shared_bytes(tiling) > device.shared_per_block:
        return None

    strides = layout.c_strides(tiling.tile, 1)
    share = tuning.arithmetic_share(request.dtype.itemsize, dimensions)
    parameters: dict[str, int | str] = dict(
        kThreadTile=ints(thread_tile),
        kVector=vector,
        kMembers=table("u32", (members @ tiling.pitches).tolist()),
        kArea=area,
        kSkipsNans=FORMATS[request.dtype].is_float and not request.is_extreme,
        KEY_BITS=8 * word_bytes // keys_per_word,
        NETWORK=listing(network, tiling.pitches, strides, vector, share),
    )
    threads, registers = tuning.NETWORK_THREADS, tuning.network_registers(word_bytes, area)
    return Regime("network", problem, tiling, threads, registers, shared_bytes(tiling), parameters)


def _network_for(problem: Problem, footprint: Pixels) -> tuple[Shape, Network] | None:
    """More outputs share more of the work, until the network takes too long to compile."""
    word_bytes, _ = problem.words
    outputs = tuning.thread_outputs(word_bytes, len(footprint))
    while outputs >= tuning.FEWEST_THREAD_OUTPUTS:
        thread_tile = _thread_tile(problem.sizes, outputs)
        network = network_for(footprint, problem.request.kernel_rank, thread_tile)
        if len(network.nodes) <= tuning.MOST_NODES[word_bytes]:
            return thread_tile, network
        outputs //= 2
    return None


def _thread_tile(sizes: Shape, outputs: int) -> Shape:
    """Its shape follows the window's, so that the core is as large as it can be."""
    tile = [1] * len(sizes)
    filtered = [axis for axis in reversed(range(len(sizes))) if sizes[axis] > 1]
    while math.prod(tile) < outputs:
        tile[max(filtered, key=lambda axis: sizes[axis] / tile[axis])] *= 2
    return tuple(tile)
