"""The two kernels that fit any window, because they take it in pieces; see cuda/filter/chords.cuh."""

import numpy

from cupyprims._core import layout
from cupyprims._core.layout import Shape
from cupyprims._core.specs import LANES, ceil_div
from cupyprims._filter import tuning
from cupyprims._filter.problem import Problem
from cupyprims._filter.regimes.regime import Regime, table
from cupyprims._filter.tiling import Tiling, grown, with_spread_runs

_WIDEST_PIECE = 64  # a line of a piece is one u64
_COUNTERS_OF_A_THREAD = 16  # in radix_select.cu


def regime(problem: Problem) -> Regime:
    problem, threads = problem.along_widest_axis(), tuning.CHORD_THREADS
    if problem.request.is_extreme:
        kernel, (word_bytes, keys_per_word), counters = "chord_minima", problem.words, 0
        run, width = tuning.CHORD_RUN, tuning.CHORD_RUN * tuning.RUNS_IN_A_LINE
    else:
        kernel, word_bytes, keys_per_word = "radix_select", problem.request.dtype.itemsize, 1
        run, width, counters = 1, LANES, _COUNTERS_OF_A_THREAD * threads

    def shared_bytes(tiling: Tiling) -> int:
        return (tiling.slots + tiling.outputs) * word_bytes + 4 * counters + tiling.storage_bytes

    def fits(tiling: Tiling) -> bool:
        return tiling.outputs <= min(threads * run, tuning.CHORD_TILE_BYTES // word_bytes)

    *outer, widest = problem.sizes
    piece, last = (*outer, ceil_div(widest, ceil_div(widest, _WIDEST_PIECE))), len(outer)
    while True:
        line = Tiling((1,) * last + (width,), piece, last, keys_per_word)
        tiling = with_spread_runs(grown(line, problem, fits))
        if shared_bytes(tiling) <= tuning.CHORD_SHARED:
            break
        axis = max(range(last), key=piece.__getitem__)
        piece = layout.with_extent(piece, axis, ceil_div(piece[axis], 2))

    is_box = problem.request.window.footprint is None
    lines = table("u64", [0] if is_box else _lines_of_pieces(problem, piece))
    parameters: dict[str, int | str] = dict(kIsBox=is_box, kLines=lines, kRun=run)
    registers = tuning.CHORD_REGISTERS
    return Regime(kernel, problem, tiling, threads, registers, shared_bytes(tiling), parameters)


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
