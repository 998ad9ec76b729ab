"""One short reduced axis."""

from math import gcd, prod

from cupyprims._core import layout
from cupyprims._core.layout import Axis, divisor_words
from cupyprims._core.specs import LANES, PACK_BYTES, Launch, ceil_div
from cupyprims._reduce.problem import Problem
from cupyprims._reduce.regimes.common import Means, Step, bits_within

_ALL_BANKS = 4 * LANES  # bytes


def step(problem: Problem, means: Means) -> Step | None:
    tuning, size = means.tuning, problem.element.size
    along, *more = problem.reduced
    kept = [Axis(1, (0,)), *problem.kept]
    inner = kept.pop() if 0 < kept[-1].stride < abs(along.stride) else Axis(1, (0,))
    stack = kept.pop()
    low, high = layout.reach([along, inner], size)
    slab_bytes = along.extent * inner.extent * size
    packs = tuning.packs
    tiles_per_slab = (slab_bytes + PACK_BYTES - 1) / (tuning.threads * packs * PACK_BYTES)
    if inner.extent > 1 and 1 < tiles_per_slab <= 1.5:
        packs *= tuning.large_tile_factor
    tile_bytes = tuning.threads * packs * PACK_BYTES
    # A tile starts at a boundary before its slabs.
    room = tile_bytes - (PACK_BYTES - 1) - (high - low)
    if more or room < 0 or slab_bytes > tile_bytes:
        return None

    height = min(stack.extent, tile_bytes // slab_bytes, room // max(stack.stride, 1) + 1)
    if 2 * LANES <= height < stack.extent:
        height -= height % LANES  # whole warps, and whole sectors of each result
    stacks, tiles = prod(axis.extent for axis in kept), ceil_div(stack.extent, height)
    if stacks * tiles > 1 and height * slab_bytes < tile_bytes // 8:
        return None  # mostly gaps

    # Rows that start an even number of words apart queue on a few banks, unless teams spread out.
    bank_period = gcd(stack.stride, _ALL_BANKS) if inner.extent == 1 and stack.stride else 1
    suits_rows = abs(along.stride) == size and slab_bytes >= tuning.least_run_bytes
    if suits_rows and (bank_period == _ALL_BANKS or stack.stride >= 2 * slab_bytes):
        return None  # rows.cu has no banks to mind, and skips gaps
    reads_words = inner.extent == 1 and along.stride == size and 1 < 4 // size <= along.extent
    reads = ceil_div(slab_bytes, 4) if reads_words else along.extent
    to_spread = bank_period // max(4, size) // tuning.bank_queue
    least_reads = tuning.slab_reads // (problem.sides if size == 8 else 1)  # twice the work a read
    to_fill_the_block = min(tuning.threads // (height * inner.extent), reads // least_reads)
    team_bits = bits_within(min(max(to_spread, to_fill_the_block), reads, LANES))

    threads_per_sm = tuning.slab_threads_per_sm[problem.sides - 1]
    if packs > tuning.packs:
        threads_per_sm = tuning.threads_per_sm
    kernel = problem.kernel(
        "slabs",
        shared_bytes=tile_bytes,
        kIsWide=inner.extent > 1,
        kReadsWords=reads_words,
        kPacks=packs,
        kThreads=tuning.threads,
        kBlocksPerSm=means.blocks_per_sm(threads_per_sm, tuning.threads),
    )
    end = problem.origin + layout.reach(problem.kept + problem.reduced, size)[1]
    tiling = (
        *(stack.extent, height, *divisor_words(tiles), *divisor_words(inner.extent)),
        *(stack.stride, inner.stride, -low, high - low, end, team_bits),
    )
    return Step(Launch(kernel, stacks * tiles, tuning.threads), tiling)
