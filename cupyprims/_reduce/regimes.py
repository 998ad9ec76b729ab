"""How each kernel for extremes would tile a problem. None means that the problem does not suit it."""

from math import gcd, prod
from typing import NamedTuple

from cupyprims._core import layout
from cupyprims._core.dtypes import unsigned
from cupyprims._core.layout import Axis, divisor_words
from cupyprims._core.specs import DeviceFacts, Launch, ceil_div
from cupyprims._reduce.problem import Problem
from cupyprims._reduce.tuning import Tuning

_LANES = 32
_PACK = 16
# `Scratch` in flat.cu: a counter to clear, then at most two candidates for each block.
COUNTER_BYTES = 16
_FLAT_BYTES_PER_BLOCK = 32


class Step(NamedTuple):
    launch: Launch
    tiling: tuple[int, ...]  # `Tiling` in the kernel
    splits: int = 1
    scratch_bytes: int = 0


class Means(NamedTuple):
    """What a plan may use."""

    device: DeviceFacts
    tuning: Tuning
    scratch_bytes: int


def _bits_within(count: int) -> int:
    """The exponent of the greatest power of two that is not above ``count``, or 0."""
    return max(count, 1).bit_length() - 1


def _bits_to_cover(count: int) -> int:
    return (count - 1).bit_length()


def _splits(problem: Problem, means: Means, blocks: int, threads: int, pieces: int) -> int:
    """Among how many blocks to share each output, whose elements come in so many ``pieces``."""
    device, tuning, scratch_bytes = means
    block_bytes = problem.outputs * problem.length * problem.element.size // blocks
    block_bytes = block_bytes * tuning.threads // threads
    if block_bytes <= tuning.unsplit_bytes:
        return 1
    wanted = device.multiprocessors * tuning.split_blocks_per_sm * tuning.threads // threads // blocks
    affordable = scratch_bytes // (problem.outputs * problem.found_bytes(problem.count_size))
    return max(1, min(wanted, block_bytes // tuning.split_bytes, pieces, affordable, tuning.most_splits))


def _split_step(problem: Problem, launch: Launch, tiling: tuple[int, ...], splits: int) -> Step:
    partials = splits * problem.outputs if splits > 1 else 0
    launch = launch._replace(blocks=launch.blocks * splits)
    return Step(launch, tiling, splits, partials * problem.found_bytes(problem.count_size))


def flat(problem: Problem, means: Means) -> Step | None:
    device, tuning, scratch_bytes = means
    size, threads = problem.length * problem.element.size, tuning.flat_threads
    if problem.kept or layout.reach(problem.reduced[-1:], problem.element.size) != (0, size):
        return None
    if len(problem.reduced) > 1:
        return None
    blocks_per_sm = min(tuning.flat_threads_per_sm, device.threads_per_sm) // threads
    blocks = min(
        ceil_div(size, threads * tuning.packs * _PACK),
        device.multiprocessors * blocks_per_sm,
        (scratch_bytes - COUNTER_BYTES) // _FLAT_BYTES_PER_BLOCK,
    )
    kernel = problem.kernel("flat", kThreads=threads, kPacks=tuning.packs, kBlocksPerSm=blocks_per_sm)
    if size <= tuning.flat_one_block_bytes or blocks <= 1:
        return Step(Launch(kernel, 1, threads), (0,))
    return Step(Launch(kernel, blocks, threads), (0,), 1, COUNTER_BYTES + blocks * _FLAT_BYTES_PER_BLOCK)


def _walk(problem: Problem) -> list[Axis]:
    """The reduced axes in memory order, with strides in bytes and in places."""
    steps = layout.c_strides([axis.extent for axis in problem.reduced], 1)
    pairs = zip(problem.reduced, steps, strict=True)
    return layout.in_memory_order(Axis(axis.extent, (axis.stride, step)) for axis, step in pairs)


def rows(problem: Problem, means: Means, least_run_bytes: int) -> Step | None:
    device, tuning, _ = means
    size = problem.element.size
    *others, run = _walk(problem)
    if abs(run.stride) != size or run.extent * size < least_run_bytes:
        return None

    runs, share = prod(axis.extent for axis in others), tuning.row_packs * _PACK
    threads = tuning.threads
    if problem.outputs < device.multiprocessors * 2 and problem.length * size > tuning.unsplit_bytes:
        threads = tuning.most_row_threads
    team_bits = min(_bits_within(problem.length * size // share), _bits_within(threads))
    team_bits = max(team_bits, 1)
    group_bits = min(max(_bits_within(run.extent * size // share), 1), team_bits)
    threads = max(tuning.threads, 1 << team_bits)

    round_length = (tuning.packs * _PACK << group_bits) // size
    segment_length = min(round_length * tuning.segment_rounds, tuning.short_place_limit)
    segments = [
        *(Axis(axis.extent, (*axis.strides, 0)) for axis in others),
        Axis(
            ceil_div(run.extent, segment_length),
            (*(segment_length * stride for stride in run.strides), segment_length),
        ),
    ]
    segment_count = runs * segments[-1].extent
    blocks = ceil_div(problem.outputs, threads >> team_bits)
    splits = _splits(problem, means, blocks, threads, segment_count >> team_bits - group_bits)
    kernel = problem.kernel(
        "rows", kBackward=run.stride < 0, kPacks=tuning.packs, kMostThreads=tuning.most_row_threads
    )
    tiling = (
        *(team_bits, group_bits, run.extent, run.strides[1], segment_length, segment_count),
        *problem.axes_words(segments, len(segments), 3),
    )
    return _split_step(problem, Launch(kernel, blocks, threads), tiling, splits)


def slabs(problem: Problem, means: Means) -> Step | None:
    tuning, size = means.tuning, problem.element.size
    along, *more = problem.reduced
    kept = [Axis(1, (0,)), *problem.kept]
    inner = kept.pop() if 0 < kept[-1].stride < abs(along.stride) else Axis(1, (0,))
    stack = kept.pop()
    low, high = layout.reach([along, inner], size)
    tile_bytes = tuning.threads * tuning.slab_packs * _PACK
    room = tile_bytes - (_PACK - 1) - (high - low)  # a tile starts at a boundary before its slabs
    slab_bytes = along.extent * inner.extent * size
    if more or room < 0 or slab_bytes > tile_bytes:
        return None

    height = min(stack.extent, tile_bytes // slab_bytes, room // max(stack.stride, 1) + 1)
    if 2 * _LANES <= height < stack.extent:
        height -= height % _LANES  # whole warps, and whole sectors of each result
    stacks = prod(axis.extent for axis in kept)
    tiles = ceil_div(stack.extent, height)
    if stacks * tiles > 1 and height * slab_bytes < tile_bytes // 8:
        return None  # mostly gaps

    per_word = 4 // size
    reads_words = inner.extent == 1 and along.stride == size and 1 < per_word <= along.extent
    reads = ceil_div(along.extent, per_word if reads_words else 1)
    # Threads that start a multiple of 32 bytes apart would queue on a few banks.
    sharing_a_bank = gcd(stack.stride, 4 * _LANES) // 4 if inner.extent == 1 and stack.stride else 1
    team_bits = max(
        _bits_within(sharing_a_bank // 4),
        min(_bits_within(tuning.threads // (height * inner.extent)), _bits_within(reads // tuning.slab_reads * 2)),
    )
    team_bits = min(team_bits, _bits_within(min(reads, _LANES)))
    kernel = problem.kernel(
        "slabs",
        shared_bytes=tile_bytes,
        kReadsWords=reads_words,
        kPacks=tuning.slab_packs,
        kThreads=tuning.threads,
        kUnroll=tuning.unroll,
    )
    end = problem.origin + layout.reach(problem.kept + problem.reduced, size)[1]
    tiling = (
        *(stack.extent, height, *divisor_words(tiles), *divisor_words(inner.extent)),
        *(stack.stride if height > 1 else 0, inner.stride, -low, high - low, end, team_bits),
    )
    return Step(Launch(kernel, stacks * tiles, tuning.threads), tiling)


class _Tile(NamedTuple):
    """Of columns.cu. Its pitch is in elements."""

    columns: int
    rows: int
    pitch: int


def _flat_tile(problem: Problem, tuning: Tuning) -> _Tile | None:
    """Whole rows as they lie in memory, as many as end with a pack."""
    across, (along, *more) = problem.kept[-1], problem.reduced
    pitch, used = along.stride, layout.reach([across], problem.element.size)[1]
    if more or not used <= pitch <= min(tuning.flat_pitch_bytes, max(2 * used, 2 * _PACK)):
        return None
    period = _PACK // gcd(pitch, _PACK)
    rows = tuning.threads * _PACK // pitch // period * period
    if rows * pitch < tuning.threads * _PACK * 2 // 3:
        return None
    return _Tile(across.extent, rows, pitch // problem.element.size)


def _wide_tile(problem: Problem, means: Means) -> _Tile:
    """A band of each row. Short columns get a wide one, so that a thread takes several steps."""
    device, tuning, _ = means
    across, size = problem.kept[-1], problem.element.size
    matrices = problem.outputs // across.extent
    packs = ceil_div(across.extent * across.stride, _PACK)
    lanes = max(tuning.threads >> _bits_within(problem.length // tuning.column_steps), tuning.column_lanes)
    if problem.outputs * problem.length * size <= device.multiprocessors * tuning.unsplit_bytes:
        while lanes > 4 and matrices * packs < lanes * device.multiprocessors:
            lanes //= 2  # more blocks, and no second launch
    lanes = min(lanes, packs)
    if lanes < packs:
        even = ceil_div(packs, ceil_div(packs, lanes))
        lanes = min(lanes, even + -even % 2)
    columns = min(across.extent, lanes * _PACK // across.stride)
    return _Tile(columns, min(tuning.threads // lanes, problem.length), lanes * _PACK // size)


def columns(problem: Problem, means: Means) -> Step | None:
    tuning, size = means.tuning, problem.element.size
    if not problem.kept or not 0 < problem.kept[-1].stride <= _PACK:
        return None
    *stacked, across = problem.kept
    low, high = layout.reach([across, *problem.reduced], size)
    if min(across.extent * problem.length * size, high - low) < tuning.least_matrix_bytes:
        return None

    flat_tile = _flat_tile(problem, tuning)
    tile = flat_tile or _wide_tile(problem, means)
    tiles_across = ceil_div(across.extent, tile.columns)
    starts = stacked if flat_tile else [*stacked, *problem.reduced]
    if tiles_across > 1:
        starts = [*starts, Axis(tiles_across, (tile.columns * across.stride,))]
    blocks, steps = problem.outputs // across.extent * tiles_across, ceil_div(problem.length, tile.rows)
    splits = _splits(problem, means, blocks, tuning.threads, steps // tuning.packs)
    is_short = size <= 2 and ceil_div(steps, splits) <= tuning.short_place_limit
    step_size = 2 if is_short else problem.count_size
    positions = tuning.threads * _PACK // size
    kernel = problem.kernel(
        "columns",
        {"Step": unsigned(step_size)},
        shared_bytes=(positions + positions // _LANES) * problem.found_bytes(step_size),
        kAlignedPacks=problem.is_aligned(_PACK, starts),
        kPacks=tuning.packs,
        kThreads=tuning.threads,
        kBlocksPerSm=tuning.column_blocks_per_sm,
        kPiece=tuning.piece,
    )
    team_bits = _bits_within(min(tuning.threads // tile.columns, tile.rows, _LANES))
    tiling = (
        *(across.extent, across.stride // size, high, *divisor_words(tiles_across)),
        *(tile.columns, tile.rows, *divisor_words(tile.pitch), team_bits),
    )
    return _split_step(problem, Launch(kernel, blocks, tuning.threads), tiling, splits)


def strided(problem: Problem, means: Means) -> Step:
    tuning, walk = means.tuning, _walk(problem)
    thread_bits = _bits_within(tuning.threads)
    team_bits = min(_bits_within(problem.length // tuning.strided_loads), thread_bits)
    low = 0
    if problem.kept and 0 < problem.kept[-1].stride <= max(abs(walk[-1].stride), 2 * _PACK):
        # Neighbouring outputs lie closest, so a warp reads across them.
        low = max(min(_bits_to_cover(problem.kept[-1].extent), _bits_within(_LANES)), thread_bits - team_bits)
        team_bits = thread_bits - low
    blocks = ceil_div(problem.outputs, tuning.threads >> team_bits)
    batches = problem.length // (tuning.strided_loads << team_bits)
    splits = _splits(problem, means, blocks, tuning.threads, batches)
    kernel = problem.kernel("strided", kLoads=tuning.strided_loads, kThreads=tuning.threads)
    tiling = (low, low + team_bits, *problem.axes_words(walk, len(walk), 2))
    return _split_step(problem, Launch(kernel, blocks, tuning.threads), tiling, splits)


def combine(problem: Problem, splits: int, tuning: Tuning) -> Step:
    thread_bits = _bits_within(tuning.threads)
    low = max(min(_bits_to_cover(problem.outputs), 2), thread_bits - _bits_within(splits // 4))
    kernel = problem.kernel("combine", kThreads=tuning.threads)
    return Step(Launch(kernel, ceil_div(problem.outputs, 1 << low), tuning.threads), (low, thread_bits))
