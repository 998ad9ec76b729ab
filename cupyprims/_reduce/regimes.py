"""For each kernel in cuda/reduce: whether it fits a problem, and how it tiles the input."""

from math import prod
from typing import Any, NamedTuple

from cupyprims._core import layout
from cupyprims._core.dtypes import unsigned
from cupyprims._core.layout import Axis, axes_struct, divisor
from cupyprims._core.plans import Struct
from cupyprims._core.specs import (
    LANES,
    PACK_BYTES,
    SECTOR_BYTES,
    bits_to_cover,
    bits_within,
    ceil_div,
)
from cupyprims._core.tracing import choose, fixed, greater, lesser
from cupyprims._reduce import tuning
from cupyprims._reduce.problem import COUNTER_BYTES, Problem

_LANE_BITS = bits_to_cover(LANES)
_ALL_BANKS = 4 * LANES  # bytes
FLAT_PART_BYTES = 32  # a block of flat.cu leaves at most two candidates


class Tiling(NamedTuple):
    kernel: str
    parameters: dict[str, Any]  # beside those that every kernel has
    blocks: int  # before splitting
    threads: int
    struct: Struct | None
    splits: int = 1  # how many blocks share each output
    shared_bytes: int = 0


def splits_for(problem: Problem, blocks: int, threads: int, per_sm: int, pieces: int) -> int:
    """Chooses how many blocks share the work of each of ``blocks``, which comes in ``pieces``."""
    if problem.bytes <= tuning.SMALL_INPUT_BYTES:
        unsplit_bytes = blocks * (threads * tuning.MOST_UNSPLIT_THREAD_BYTES)
        if problem.bytes <= unsplit_bytes:
            return 1
        affordable = problem.bytes // tuning.INPUT_BYTES_PER_SCRATCH_BYTE - COUNTER_BYTES
        parts = lesser(
            affordable // problem.found_bytes(problem.count_size), tuning.LAST_BLOCK_PARTS
        )
        to_fill_the_device = problem.device.multiprocessors * per_sm // blocks
        splits = lesser(lesser(parts // problem.outputs, to_fill_the_device), pieces)
        if problem.bytes <= 2 * unsplit_bytes * splits:
            return splits
    return _cheapest_split(problem, blocks, threads, per_sm, pieces)[1]


def _cheapest_split(
    problem: Problem, blocks: int, threads: int, per_sm: int, pieces: int
) -> tuple[float, int]:
    """Returns the least time, as bytes at full bandwidth, and the splits that give it."""
    resident = problem.device.multiprocessors * per_sm
    saturating = lesser(tuning.SATURATING_THREADS_PER_SM / threads, per_sm * 1.0)
    saturating *= problem.device.multiprocessors

    def cost_of(all_blocks: int) -> float:
        last_wave = all_blocks % resident
        slots = all_blocks + choose(last_wave, greater(saturating - last_wave, 0.0), 0.0)
        return slots * (problem.bytes / all_blocks + tuning.BLOCK_COST_BYTES)

    part_bytes = problem.outputs * problem.found_bytes(problem.count_size)
    affordable = (problem.scratch_limit - COUNTER_BYTES) // part_bytes
    most = lesser(lesser(pieces, affordable), tuning.MOST_SPLITS)
    if problem.bytes <= tuning.LAST_BLOCK_INPUT_BYTES:
        choices = [tuning.LAST_BLOCK_PARTS // problem.outputs, resident // blocks]
    else:
        choices = [waves * resident // blocks for waves in range(1, 9)]
    least_cost, best = cost_of(blocks), 1
    for choice in choices:
        splits = greater(lesser(choice, most), 1)
        launches = choose(suits_last_block(problem, splits), 0.5, 1.0)
        cost = cost_of(blocks * splits) + launches * tuning.LAUNCH_COST_BYTES
        least_cost, best = lesser(cost, least_cost), choose(cost < least_cost, splits, best)
    return least_cost, best


def suits_last_block(problem: Problem, splits: int) -> bool:
    """Whether the last block should combine the parts, which spares the host a second launch."""
    is_small = problem.bytes <= tuning.LAST_BLOCK_INPUT_BYTES
    return is_small and splits * problem.outputs <= tuning.LAST_BLOCK_PARTS


def combine(problem: Problem, splits: int) -> Tiling:
    """Only latency counts in this second launch, so each thread takes few parts."""
    high = bits_within(tuning.THREADS)
    low = greater(high - bits_within(splits // tuning.PARTS_PER_THREAD), 0)
    blocks, struct = ceil_div(problem.outputs, 1 << low), dict(team_low=low, team_high=high)
    return Tiling("combine", dict(kThreads=tuning.THREADS), blocks, tuning.THREADS, struct)


def flat(problem: Problem) -> Tiling | None:
    """Fits a whole contiguous array."""
    along, *more = problem.reduced
    if problem.kept or more or (along.stride != problem.element.size and along.extent > 1):
        return None
    threads, blocks = tuning.FLAT_THREADS, 1
    per_sm = problem.blocks_per_sm(tuning.THREADS_PER_SM, threads)
    if problem.bytes > tuning.FLAT_ONE_BLOCK_BYTES:
        tiles = ceil_div(problem.bytes, threads * tuning.PACKS * PACK_BYTES)
        affordable = (problem.scratch_limit - COUNTER_BYTES) // FLAT_PART_BYTES
        blocks = greater(
            lesser(lesser(tiles, affordable), problem.device.multiprocessors * per_sm), 1
        )
    parameters = dict(kThreads=threads, kPacks=tuning.PACKS, kBlocksPerSm=per_sm)
    return Tiling("flat", parameters, 1, threads, None, blocks)


def rows(problem: Problem, least_run_bytes: int) -> Tiling | None:
    """Fits a contiguous reduced axis, whose whole extent is called a run."""
    size, (*others, run) = problem.element.size, problem.walk()
    if abs(run.stride) != size or run.extent * size < least_run_bytes:
        return None

    runs, team_bits = prod(axis.extent for axis in others), _team_bits(problem)
    group_bits = team_bits
    if others:
        wanted = greater(_thread_bits(problem, run.extent), team_bits - bits_within(runs))
        group_bits = lesser(wanted, team_bits)
    groups = 1 << team_bits - group_bits if others else 1
    threads = greater(1 << team_bits, tuning.LEAST_ROW_THREADS)
    blocks = ceil_div(problem.outputs, threads >> team_bits)

    round_length = tuning.PACKS * PACK_BYTES // size << group_bits
    rounds = ceil_div(run.extent, round_length)
    per_sm = greater(min(tuning.THREADS_PER_SM, problem.device.threads_per_sm) // threads, 1)
    splits = splits_for(problem, blocks, threads, per_sm, runs * rounds // groups)

    # Cut runs only as needed to give every group an equal share, and to keep positions short.
    segment_length, segments_in_run, limit = run.extent, 1, tuning.SHORT_POSITION_LIMIT
    if splits * groups > runs or run.extent > limit:
        sharers = ceil_div(splits * groups, runs)
        cuts = sharers * ceil_div(rounds, sharers * greater(limit // round_length, 1))
        segment_length = lesser(ceil_div(rounds, cuts) * round_length, limit)
        segments_in_run = ceil_div(run.extent, segment_length)
    segments = [Axis(axis.extent, (*axis.strides, 0)) for axis in others]
    segments.append(Axis(segments_in_run, tuple(segment_length * x for x in (*run.strides, 1))))

    struct = dict(
        team_bits=team_bits,
        group_bits=group_bits,
        run_length=run.extent,
        run_step=run.strides[1],
        segment_length=segment_length,
        segment_count=runs * segments_in_run,
        segments=axes_struct(segments, len(segments), 3, 8 * problem.count_size),
    )
    parameters = dict(kPacks=tuning.PACKS, kMostThreads=tuning.SMALL_ROW_THREADS)
    return Tiling(
        "rows", dict(parameters, kBackward=run.stride < 0), blocks, threads, struct, splits
    )


def _thread_bits(problem: Problem, length: int) -> int:
    """The exponent of the threads that share ``length`` elements. Two read whole sectors."""
    packs = length * problem.element.size // PACK_BYTES
    load = (problem.sides - 1) * (1 + problem.tracks_positions)
    lanes = lesser(packs // tuning.PACKS_ACROSS_LANES[load], LANES)
    return greater(greater(lanes, packs // tuning.PACKS_ACROSS_WARPS), 2).bit_length() - 1


def _team_bits(problem: Problem) -> int:
    rounds = problem.length * problem.element.size // (PACK_BYTES * tuning.PACKS)
    all_threads = problem.device.multiprocessors * tuning.THREADS_PER_SM
    bits = lesser(bits_to_cover(ceil_div(all_threads, problem.outputs)), bits_within(rounds))
    is_small = problem.bytes <= 4 * tuning.LAUNCH_COST_BYTES
    most = choose(is_small, *map(bits_within, (tuning.SMALL_ROW_THREADS, tuning.MOST_ROW_THREADS)))
    return lesser(greater(bits, _thread_bits(problem, problem.length)), most)


def slabs(problem: Problem) -> Tiling | None:
    """Fits one short reduced axis."""
    size, (along, *more) = problem.element.size, problem.reduced
    if more:
        return None
    kept = [Axis(1, (0,)), *problem.kept]
    is_wide = len(kept) > 1 and bool(0 < kept[-1].stride < abs(along.stride))
    inner = kept.pop() if is_wide else Axis(1, (0,))
    stack = kept.pop()
    low, high = layout.reach([along, inner], size)
    slab_bytes = along.extent * inner.extent * size
    tile_bytes = tuning.THREADS * tuning.PACKS * PACK_BYTES
    is_heavy = is_wide and size == 8 and problem.tracks_positions
    threads_per_sm = tuning.SLAB_THREADS_PER_SM[(problem.sides - 1) * (1 + is_heavy)]
    if is_wide and tile_bytes < slab_bytes + (PACK_BYTES - 1) <= tile_bytes * 3 // 2:
        tile_bytes, threads_per_sm = tile_bytes * tuning.LARGE_TILE_FACTOR, tuning.THREADS_PER_SM
    # A tile starts at a boundary before its slabs.
    room = tile_bytes - (PACK_BYTES - 1) - (high - low)
    if room < 0 or slab_bytes > tile_bytes:
        return None

    height = lesser(
        lesser(stack.extent, tile_bytes // slab_bytes), room // greater(stack.stride, 1) + 1
    )
    # Whole warps write whole sectors of each result.
    height -= choose((height >= 2 * LANES) & (height < stack.extent), height % LANES, 0)
    tiles = ceil_div(stack.extent, height)
    blocks = prod(axis.extent for axis in kept) * tiles
    if (blocks > 1) & (height * slab_bytes < tile_bytes // 8):
        return None  # mostly gaps

    # Rows that start an even number of words apart queue on a few banks, unless teams spread out.
    bank_period = layout.alignment(stack.stride, _ALL_BANKS) if not is_wide and stack.stride else 1
    suits_rows = (abs(along.stride) == size) & (slab_bytes >= tuning.LEAST_RUN_BYTES)
    if suits_rows & ((bank_period == _ALL_BANKS) | (stack.stride >= 2 * slab_bytes)):
        return None  # rows.cu has no banks to mind, and skips gaps
    reads_words = size < 4 and not is_wide and along.stride == size and along.extent >= 4 // size
    reads = ceil_div(slab_bytes, 4) if reads_words else along.extent
    to_spread = bank_period // (max(4, size) * tuning.BANK_QUEUE)
    least_reads = tuning.SLAB_READS // (problem.sides if size == 8 else 1)  # twice the work a read
    to_fill_the_block = lesser(tuning.THREADS // (height * inner.extent), reads // least_reads)

    struct = dict(
        stack_height=stack.extent,
        tile_height=height,
        tiles_in_stack=divisor(tiles),
        width=divisor(inner.extent),
        slab_stride=stack.stride,
        column_stride=inner.stride,
        behind=-low,
        span=high - low,
        end=problem.offset + layout.reach(problem.kept + problem.reduced, size)[1],
        team_bits=bits_within(lesser(greater(to_spread, to_fill_the_block), lesser(reads, LANES))),
    )
    parameters = dict(
        kIsWide=is_wide,
        kReadsWords=reads_words,
        kPacks=tile_bytes // (tuning.THREADS * PACK_BYTES),
        kThreads=tuning.THREADS,
        kBlocksPerSm=problem.blocks_per_sm(threads_per_sm, tuning.THREADS),
    )
    return Tiling("slabs", parameters, blocks, tuning.THREADS, struct, shared_bytes=tile_bytes)


class _Band(NamedTuple):
    """The tile that a block of columns.cu steps down a matrix."""

    columns: int
    rows: int
    pitch: int  # in bytes
    starts: list[Axis]  # the axes along which the tile's rows start, within one band of columns


def columns(problem: Problem) -> Tiling | None:
    """Fits a kept axis that is contiguous, or nearly."""
    size, threads = problem.element.size, tuning.THREADS
    if not problem.kept or not 0 < problem.kept[-1].stride <= PACK_BYTES:
        return None
    across = problem.kept[-1]
    if across.stride > size and any(abs(axis.stride) < across.stride for axis in problem.reduced):
        return None  # the gaps between columns hold other rows, so each would be read several times
    if across.extent * problem.length * size < tuning.LEAST_MATRIX_BYTES:
        return None

    band = _whole_rows(problem) or _band_of(problem, _band_lanes(problem))
    tiles_across, is_aligned, grid = _grid(problem, band)
    (blocks, _, per_sm, _), splits = grid, splits_for(problem, *grid)
    is_short = size <= 2 and (
        ceil_div(ceil_div(problem.length, band.rows), splits) <= tuning.SHORT_POSITION_LIMIT
    )
    step_size, cells = 2 if is_short else problem.count_size, threads * PACK_BYTES // size
    shared_bytes = (cells + cells // LANES) * problem.found_bytes(step_size)
    if shared_bytes > problem.device.shared_per_block:
        return None
    struct = dict(
        width=across.extent,
        spacing=across.stride // size,
        reach=layout.reach([across, *problem.reduced], size)[1],
        tiles_across=divisor(tiles_across),
        columns=band.columns,
        rows=band.rows,
        pitch=divisor(band.pitch // size),
        team_bits=bits_within(lesser(lesser(threads // band.columns, band.rows), LANES)),
    )
    parameters: dict[str, Any] = dict(Step=unsigned(step_size), kAlignedPacks=is_aligned)
    parameters |= dict(kPacks=tuning.PACKS, kThreads=threads, kBlocksPerSm=fixed(per_sm))
    return Tiling("columns", parameters, blocks, threads, struct, splits, shared_bytes)


def _grid(problem: Problem, band: _Band) -> tuple[int, bool, tuple[int, int, int, int]]:
    """Returns the bands in a matrix, whether packs are aligned, and what `splits_for` needs."""
    *stacked, across = problem.kept
    tiles_across = ceil_div(across.extent, band.columns)
    between_bands = choose(tiles_across > 1, band.columns * across.stride, 0)
    is_aligned = problem.is_aligned(
        PACK_BYTES, [*band.starts, Axis(tiles_across, (between_bands,))]
    )

    # Variants that need more registers get fewer blocks. Bytes have the most candidates to a pack.
    def blocks_per_sm(is_heavy: bool) -> int:
        load = problem.sides - 1 + (is_heavy and problem.element.size == 1)
        threads_per_sm = tuning.COLUMN_THREADS_PER_SM[load * problem.tracks_positions]
        return problem.blocks_per_sm(threads_per_sm, tuning.THREADS)

    per_sm = choose(is_aligned, blocks_per_sm(problem.sides == 2), blocks_per_sm(True))
    blocks = prod(axis.extent for axis in stacked) * tiles_across
    rounds = ceil_div(problem.length, band.rows) // tuning.PACKS
    return tiles_across, is_aligned, (blocks, tuning.THREADS, per_sm, rounds)


def _whole_rows(problem: Problem) -> _Band | None:
    """Narrow rows are read as they lie in memory, as many at a time as end with a pack."""
    (*stacked, across), (along, *more) = problem.kept, problem.reduced
    pitch, used = along.stride, layout.reach([across], problem.element.size)[1]
    if more or pitch > tuning.COLUMN_LANES * PACK_BYTES:
        return None
    if not used <= pitch <= 2 * greater(used, PACK_BYTES):
        return None
    period, capacity = (
        PACK_BYTES // layout.alignment(pitch, PACK_BYTES),
        tuning.THREADS * PACK_BYTES,
    )
    rows = capacity // pitch // period * period
    return _Band(across.extent, rows, pitch, stacked) if 3 * rows * pitch >= 2 * capacity else None


def _band_of(problem: Problem, most_lanes: int) -> _Band:
    *stacked, across = problem.kept
    packs = ceil_div(across.extent * across.stride, PACK_BYTES)
    balanced = ceil_div(packs, ceil_div(packs, most_lanes))
    lanes = lesser(lesser(most_lanes, packs), balanced + balanced % 2)  # two packs make a sector
    columns = lesser(across.extent, lanes * PACK_BYTES // across.stride)
    rows = lesser(tuning.THREADS // lanes, problem.length)
    return _Band(columns, rows, lanes * PACK_BYTES, stacked + problem.reduced)


def _band_lanes(problem: Problem) -> int:
    """The most threads that lie side by side in a band."""
    *stacked, across = problem.kept
    packs = prod(axis.extent for axis in stacked) * ceil_div(
        across.extent * across.stride, PACK_BYTES
    )
    packs_per_sm = packs // problem.device.multiprocessors
    # Short columns get a wide band, so that a thread still takes several steps.
    lanes = tuning.THREADS >> bits_within(problem.length // tuning.COLUMN_STEPS)
    lanes = greater(lanes, tuning.COLUMN_LANES)
    if problem.bytes <= tuning.LAUNCH_COST_BYTES:  # narrower bands make more blocks, with no split
        return lesser(lanes, 1 << greater(packs_per_sm, 4).bit_length() - 1)
    if lanes != tuning.COLUMN_LANES or packs_per_sm < lanes:
        return lanes

    # The blocks of an unusual width may come in fuller waves.
    def cost_of(lanes: int) -> float:
        return _cheapest_split(problem, *_grid(problem, _band_of(problem, lanes))[2])[0]

    rows = tuning.THREADS // tuning.COLUMN_LANES
    least_cost = cost_of(lanes) / tuning.UNUSUAL_BAND_COST
    for height in range(max(rows // 2, 1), 2 * rows + 1):
        cost = cost_of(unusual := tuning.THREADS // height // 2 * 2)
        least_cost, lanes = lesser(cost, least_cost), choose(cost < least_cost, unusual, lanes)
    return lanes


def strided(problem: Problem) -> Tiling:
    """Fits any layout."""
    walk, threads, loads = problem.walk(), tuning.THREADS, tuning.STRIDED_LOADS
    thread_bits = bits_within(threads)
    low, team_bits = 0, lesser(bits_within(problem.length // loads), thread_bits)
    if problem.kept and 0 < problem.kept[-1].stride <= greater(abs(walk[-1].stride), SECTOR_BYTES):
        # Neighbouring outputs lie closest, so a warp reads across them.
        low = greater(
            lesser(bits_to_cover(problem.kept[-1].extent), _LANE_BITS), thread_bits - team_bits
        )
        team_bits = thread_bits - low

    blocks = ceil_div(problem.outputs, threads >> team_bits)
    per_sm = problem.blocks_per_sm(tuning.THREADS_PER_SM, threads)
    splits = splits_for(problem, blocks, threads, per_sm, problem.length // (loads << team_bits))
    axes = axes_struct(walk, len(walk), 2, 8 * problem.count_size)
    struct = dict(team_low=low, team_high=low + team_bits, walk=axes)
    loads //= 2 if problem.element.size > 8 else 1
    parameters = dict(kLoads=loads, kThreads=threads, kBlocksPerSm=per_sm)
    return Tiling("strided", parameters, blocks, threads, struct, splits)
