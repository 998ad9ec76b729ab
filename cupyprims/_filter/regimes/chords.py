"""The extremes of a large footprint."""

import numpy

from cupyprims._core import layout
from cupyprims._core.layout import Shape
from cupyprims._core.specs import ceil_div
from cupyprims._filter import tuning
from cupyprims._filter.problem import Problem
from cupyprims._filter.regimes.regime import Regime, table
from cupyprims._filter.tiling import Tiling, grown, with_spread_runs

_WIDEST_PIECE = 64  # a line of a piece is one u64


def regime(problem: Problem) -> Regime:
    """This fits any footprint, because it takes that in pieces."""
    problem, threads, run = problem.along_widest_axis(), tuning.CHORD_THREADS, tuning.CHORD_RUN
    word_bytes, keys_per_word = problem.words

    def shared_bytes(tiling: Tiling) -> int:
        return (tiling.slots + tiling.outputs) * word_bytes + tiling.storage_bytes

    def fits(tiling: Tiling) -> bool:
        return tiling.outputs <= min(threads * run, tuning.CHORD_TILE_BYTES // word_bytes)

    *outer, widest = problem.sizes
    piece, last = (*outer, ceil_div(widest, ceil_div(widest, _WIDEST_PIECE))), len(outer)
    while True:
        line = Tiling((1,) * last + (run * tuning.RUNS_IN_A_LINE,), piece, last, keys_per_word)
        tiling = with_spread_runs(grown(line, problem, fits))
        if (shared := shared_bytes(tiling)) <= tuning.CHORD_SHARED:
            break
        axis = max(range(last), key=piece.__getitem__)
        piece = layout.with_extent(piece, axis, ceil_div(piece[axis], 2))

    lines = table("u64", _lines_of_pieces(problem, piece))
    parameters: dict[str, int | str] = dict(kLines=lines, kRun=run)
    return Regime(
        "chord_minima", problem, tiling, threads, tuning.CHORD_REGISTERS, shared, parameters
    )


def _lines_of_pieces(problem: Problem, piece: Shape) -> list[int]:
    """A mask for each line of each piece. Where pieces overlap, the first has the members."""
    left, lines = problem.footprint().copy(), []
    weights = 1 << numpy.arange(piece[-1], dtype="u8")
    for numbers in numpy.ndindex(*map(ceil_div, left.shape, piece)):
        starts = numpy.minimum(numpy.multiply(numbers, piece), numpy.subtract(left.shape, piece))
        members = left[tuple(map(slice, starts, starts + piece))]
        lines += (members.reshape(-1, piece[-1]) @ weights).tolist()
        members[...] = False
    return lines
