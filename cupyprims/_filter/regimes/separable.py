"""The extremes of a box, along one axis or several."""

import math

from cupyprims._core.specs import LANES, DeviceFacts, bits_to_cover, ceil_div
from cupyprims._filter import tuning
from cupyprims._filter.problem import Axis, Problem
from cupyprims._filter.regimes.regime import Regime, ints
from cupyprims._filter.tiling import Tiling, grown, row_axes_of, with_aligned_rows, with_spread_runs


def regime(device: DeviceFacts, problem: Problem) -> Regime:
    """A window along one axis always fits, in pieces. For several, ask `pays_to_fuse` first."""
    (word_bytes, keys_per_word), sizes = problem.words, problem.sizes
    row_axes = row_axes_of(problem.lengths)
    runs = tuple(_run_along(axis, i < row_axes) for i, axis in enumerate(problem.axes))

    def shared_bytes(tiling: Tiling) -> int:
        return tiling.slots * word_bytes + tiling.storage_bytes

    def fits(tiling: Tiling) -> bool:
        has_room = shared_bytes(tiling) <= _most_shared(device)
        return has_room and tiling.outputs * word_bytes <= tuning.SEPARABLE_TILE_BYTES

    def in_pieces(count: int) -> tuple[float, Tiling]:
        piece = tuple(ceil_div(size, count) for size in sizes)
        tiling = grown(Tiling(runs, piece, row_axes, keys_per_word), problem, fits)
        tiling = with_aligned_rows(tiling, problem)
        return count * tiling.loads() if fits(tiling) else math.inf, tiling

    counts = {ceil_div(max(sizes), length) for length in tuning.PIECE_LENGTHS}
    _, tiling = min(map(in_pieces, counts if sum(size > 1 for size in sizes) == 1 else [1]))
    spread = with_spread_runs(tiling)
    if fits(spread) and spread.slots <= tuning.MOST_PADDED * tiling.slots:
        tiling = spread
    threads, registers = tuning.separable_block(word_bytes, tiling.column_width)
    parameters: dict[str, int | str] = dict(kRuns=ints(runs))
    return Regime(
        "separable", problem, tiling, threads, registers, shared_bytes(tiling), parameters
    )


def pays_to_fuse(device: DeviceFacts, *problems: Problem) -> bool:
    """Whether the first of these passes is quicker than the others together."""
    fused, *apart = (regime(device, problem) for problem in problems)
    has_room = fused.shared_bytes <= _most_shared(device)
    return has_room and fused.tiling.loads() <= sum(x.tiling.loads() for x in apart)


def _most_shared(device: DeviceFacts) -> int:
    return min(tuning.SEPARABLE_SHARED, device.shared_per_block)


def _run_along(axis: Axis, numbers_rows: bool) -> int:
    if (size := axis.span.size) == 1:
        return 1
    if numbers_rows:
        return min(max(1 << bits_to_cover(size), tuning.SHORTEST_RUN), tuning.LONGEST_RUN)
    return tuning.RUN_IN_A_ROW if axis.length >= LANES else tuning.SHORTEST_RUN
