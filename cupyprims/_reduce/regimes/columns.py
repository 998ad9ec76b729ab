"""A kept axis that is contiguous, or nearly."""

from math import gcd
from typing import NamedTuple

from cupyprims._core import layout
from cupyprims._core.dtypes import unsigned
from cupyprims._core.layout import Axis, divisor_words
from cupyprims._core.specs import LANES, PACK_BYTES, Launch, ceil_div
from cupyprims._reduce.problem import Problem
from cupyprims._reduce.regimes.common import (
    Means,
    Split,
    Step,
    best_split,
    bits_within,
    split_step,
)
from cupyprims._reduce.tuning import Tuning


class _Tile(NamedTuple):
    columns: int
    rows: int
    pitch: int  # in bytes
    is_flat: bool = False


class _Grid(NamedTuple):
    tile: _Tile
    tiles_across: int
    aligned_packs: bool
    blocks: int  # before splitting
    blocks_per_sm: int
    split: Split


def step(problem: Problem, means: Means) -> Step | None:
    tuning, size = means.tuning, problem.element.size
    if not problem.kept or not 0 < problem.kept[-1].stride <= PACK_BYTES:
        return None
    across = problem.kept[-1]
    if any(abs(axis.stride) < across.stride for axis in problem.reduced) and across.stride > size:
        return None  # the gaps between columns hold other rows, so each would be read several times
    if across.extent * problem.length * size < tuning.least_matrix_bytes:
        return None

    tiles = [flat] if (flat := _flat_tile(problem, tuning)) else _wide_tiles(problem, means)
    grid, *unusual = (_grid(problem, means, tile) for tile in tiles)
    rival = min(unusual, key=lambda grid: grid.split.cost, default=grid)
    if rival.split.cost * tuning.unusual_band_cost < grid.split.cost:
        grid = rival
    tile, tiles_across, aligned_packs, blocks, per_sm, (_, splits) = grid

    steps = ceil_div(problem.length, tile.rows)
    is_short = size <= 2 and ceil_div(steps, splits) <= tuning.short_place_limit
    step_size = 2 if is_short else problem.count_size
    positions = tuning.threads * PACK_BYTES // size
    shared_bytes = (positions + positions // LANES) * problem.found_bytes(step_size)
    if shared_bytes > means.device.shared_per_block:
        return None
    kernel = problem.kernel(
        "columns",
        {"Step": unsigned(step_size)},
        shared_bytes=shared_bytes,
        kAlignedPacks=aligned_packs,
        kPacks=tuning.packs,
        kThreads=tuning.threads,
        kBlocksPerSm=per_sm,
    )
    reach = layout.reach([across, *problem.reduced], size)[1]
    team_bits = bits_within(min(tuning.threads // tile.columns, tile.rows, LANES))
    tiling = (
        *(across.extent, across.stride // size, reach, *divisor_words(tiles_across)),
        *(tile.columns, tile.rows, *divisor_words(tile.pitch // size), team_bits),
    )
    return split_step(problem, tuning, Launch(kernel, blocks, tuning.threads), tiling, splits)


def _grid(problem: Problem, means: Means, tile: _Tile) -> _Grid:
    *stacked, across = problem.kept
    tiles_across = ceil_div(across.extent, tile.columns)
    starts = stacked if tile.is_flat else [*stacked, *problem.reduced]
    if tiles_across > 1:
        starts = [*starts, Axis(tiles_across, (tile.columns * across.stride,))]
    aligned_packs = problem.is_aligned(PACK_BYTES, starts)
    per_sm = _blocks_per_sm(problem, means, aligned_packs)
    blocks = problem.outputs // across.extent * tiles_across
    rounds = ceil_div(problem.length, tile.rows) // means.tuning.packs
    split = best_split(problem, means, blocks, means.tuning.threads, per_sm, rounds)
    return _Grid(tile, tiles_across, aligned_packs, blocks, per_sm, split)


def _flat_tile(problem: Problem, tuning: Tuning) -> _Tile | None:
    """Whole rows as they lie in memory, as many as end with a pack."""
    across, (along, *more) = problem.kept[-1], problem.reduced
    pitch, used = along.stride, layout.reach([across], problem.element.size)[1]
    widest = min(tuning.column_lanes * PACK_BYTES, max(2 * used, 2 * PACK_BYTES))
    if more or not used <= pitch <= widest:
        return None
    period, capacity = PACK_BYTES // gcd(pitch, PACK_BYTES), tuning.threads * PACK_BYTES
    rows = capacity // pitch // period * period
    return _Tile(across.extent, rows, pitch, True) if 3 * rows * pitch >= 2 * capacity else None


def _wide_tiles(problem: Problem, means: Means) -> list[_Tile]:
    """Bands of each row: the usual width, then others, whose blocks may come in fuller waves."""
    device, tuning, _ = means
    across = problem.kept[-1]
    matrices, packs = (
        problem.outputs // across.extent,
        ceil_div(across.extent * across.stride, PACK_BYTES),
    )
    # Short columns get a wide band, so that a thread still takes several steps.
    usual = tuning.threads >> bits_within(problem.length // tuning.column_steps)
    usual = max(usual, tuning.column_lanes)
    if problem.bytes <= tuning.launch_cost_bytes:
        while usual > 4 and matrices * packs < usual * device.multiprocessors:
            usual //= 2  # more blocks, without splitting

    def tile(most_lanes: int) -> _Tile:
        balanced = ceil_div(packs, ceil_div(packs, most_lanes))
        lanes = min(most_lanes, packs, balanced + balanced % 2)  # two packs make a sector
        columns = min(across.extent, lanes * PACK_BYTES // across.stride)
        return _Tile(columns, min(tuning.threads // lanes, problem.length), lanes * PACK_BYTES)

    if usual != tuning.column_lanes or matrices * packs < usual * device.multiprocessors:
        return [tile(usual)]
    rows = tuning.threads // usual
    heights = range(max(rows // 2, 1), 2 * rows + 1)
    return [tile(usual), *(tile(tuning.threads // height // 2 * 2) for height in heights)]


def _blocks_per_sm(problem: Problem, means: Means, aligned_packs: bool) -> int:
    """Fewer where a thread needs more registers: bytes have the most candidates to a pack."""
    heavy_bytes = problem.element.size == 1 and (problem.sides == 2 or not aligned_packs)
    load = problem.sides - 1 + heavy_bytes if problem.tracks_places else 0
    return means.blocks_per_sm(means.tuning.column_threads_per_sm[load], means.tuning.threads)
