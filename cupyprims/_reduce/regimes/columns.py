"""A kept axis that is contiguous, or nearly."""

from math import gcd
from typing import NamedTuple

from cupyprims._core import layout
from cupyprims._core.dtypes import unsigned
from cupyprims._core.layout import Axis, divisor_words
from cupyprims._core.specs import Launch, ceil_div
from cupyprims._reduce.problem import Problem
from cupyprims._reduce.regimes.common import (
    LANES,
    PACK,
    Means,
    Step,
    best_splits,
    bits_within,
    split_step,
)
from cupyprims._reduce.tuning import Tuning


class _Tile(NamedTuple):
    columns: int
    rows: int
    pitch: int  # in bytes


def step(problem: Problem, means: Means) -> Step | None:
    tuning, size = means.tuning, problem.element.size
    if not problem.kept or not 0 < problem.kept[-1].stride <= PACK:
        return None
    *stacked, across = problem.kept
    if across.extent * problem.length * size < tuning.least_matrix_bytes:
        return None

    flat_tile = _flat_tile(problem, tuning)
    tile = flat_tile or _wide_tile(problem, means)
    tiles_across = ceil_div(across.extent, tile.columns)
    starts = stacked if flat_tile else [*stacked, *problem.reduced]
    if tiles_across > 1:
        starts = [*starts, Axis(tiles_across, (tile.columns * across.stride,))]
    aligned_packs = problem.is_aligned(PACK, starts)

    steps = ceil_div(problem.length, tile.rows)
    blocks = problem.outputs // across.extent * tiles_across
    per_sm = _blocks_per_sm(problem, means, aligned_packs)
    splits = best_splits(problem, means, blocks, per_sm, steps // tuning.packs)
    is_short = size <= 2 and ceil_div(steps, splits) <= tuning.short_place_limit
    step_size = 2 if is_short else problem.count_size
    positions = tuning.threads * PACK // size
    kernel = problem.kernel(
        "columns",
        {"Step": unsigned(step_size)},
        shared_bytes=(positions + positions // LANES) * problem.found_bytes(step_size),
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
    return split_step(problem, Launch(kernel, blocks, tuning.threads), tiling, splits)


def _flat_tile(problem: Problem, tuning: Tuning) -> _Tile | None:
    """Whole rows as they lie in memory, as many as end with a pack."""
    across, (along, *more) = problem.kept[-1], problem.reduced
    pitch, used = along.stride, layout.reach([across], problem.element.size)[1]
    if more or not used <= pitch <= min(tuning.column_lanes * PACK, max(2 * used, 2 * PACK)):
        return None
    period, capacity = PACK // gcd(pitch, PACK), tuning.threads * PACK
    rows = capacity // pitch // period * period
    return _Tile(across.extent, rows, pitch) if 3 * rows * pitch >= 2 * capacity else None


def _wide_tile(problem: Problem, means: Means) -> _Tile:
    """A band of each row. Short columns get a wide one, so that a thread takes several steps."""
    device, tuning, _ = means
    across = problem.kept[-1]
    matrices, packs = problem.outputs // across.extent, ceil_div(across.extent * across.stride, PACK)
    lanes = tuning.threads >> bits_within(problem.length // tuning.column_steps)
    lanes = max(lanes, tuning.column_lanes)
    if problem.bytes <= tuning.launch_cost_bytes:
        while lanes > 4 and matrices * packs < lanes * device.multiprocessors:
            lanes //= 2  # more blocks, without a second launch
    balanced = ceil_div(packs, ceil_div(packs, lanes))
    lanes = min(lanes, packs, balanced + balanced % 2)  # two packs make a sector
    columns = min(across.extent, lanes * PACK // across.stride)
    return _Tile(columns, min(tuning.threads // lanes, problem.length), lanes * PACK)


def _blocks_per_sm(problem: Problem, means: Means, aligned_packs: bool) -> int:
    """Fewer where a thread needs more registers: bytes have the most candidates to a pack."""
    size = problem.element.size
    load = problem.sides - 1 + (size == 1 and (problem.sides == 2 or not aligned_packs))
    return means.blocks_per_sm(means.tuning.column_threads_per_sm[load], means.tuning.threads)
