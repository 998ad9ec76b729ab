"""Copies between an array of any layout and contiguous rows."""

from collections.abc import Sequence
from typing import NamedTuple

from cupyprims._core.dtypes import unsigned
from cupyprims._core.layout import Axis, divisor_words
from cupyprims._core.specs import LANES, KernelSpec, Launch, bits_to_cover, ceil_div, parameters
from cupyprims._core.stages import Pointer, Stage, Step
from cupyprims._sort.problem import Rows
from cupyprims._sort.regimes.common import piece_size, rows_argument, walk
from cupyprims._sort.tuning import Tuning

_SOURCE, _TARGET = range(2)


class Packing(NamedTuple):
    """The caller's rows, and the same rows packed into other places."""

    rows: Rows
    packed: Rows
    places: Sequence[Pointer]
    sizes: Sequence[int]  # of each array's elements
    tuning: Tuning

    def pack(self, array: int) -> Stage:
        step = _step(self.rows, self.packed, array, self.sizes[array], self.tuning)
        return Stage((Pointer(array), self.places[array]), (step,))

    def unpack(self, array: int) -> Stage:
        step = _step(self.packed, self.rows, array, self.sizes[array], self.tuning)
        return Stage((self.places[array], Pointer(array)), (step,))


def _step(source: Rows, target: Rows, array: int, size: int, tuning: Tuning) -> Step:
    """Copies one array, of elements of that size, between two layouts of the same rows."""
    along, across = source.with_strides((source.strides(array), target.strides(array)))
    piece = piece_size(size, most=16)
    rows = Rows(along, (*across, Axis(size // piece, (piece, piece))))
    rows = rows.numbered_as_in(_SOURCE if along.stride != size else _TARGET)

    is_across = rows.lie_across(_SOURCE), rows.lie_across(_TARGET)
    adjacent_rows = rows.across[-1].extent if any(is_across) else 1
    tile_rows = min(1 << bits_to_cover(adjacent_rows), tuning.most_copy_rows)
    threads = tuning.copy_threads
    length = threads * tuning.copy_bytes_per_thread // max(piece, 4) // tile_rows
    shared_bytes = tile_rows * (length + max(LANES // tile_rows, 1)) * piece

    argument = rows_argument(rows, tuning)
    declared = parameters(
        {"Piece": unsigned(piece), "Count": argument.count_type},
        kRank=argument.rank,
        kSourceWalk=walk(is_across[_SOURCE], along.strides[_SOURCE] == piece),
        kTargetWalk=walk(is_across[_TARGET], along.strides[_TARGET] == piece),
        kRows=tile_rows,
        kLength=length,
        kThreads=threads,
        kSharedBytes=shared_bytes,
    )
    tiles_across = ceil_div(rows.total, tile_rows)
    blocks = tiles_across * ceil_div(rows.length, length)
    launch = Launch(KernelSpec("sort/copy_rows.cu", declared, shared_bytes), blocks, threads)
    return Step(launch, ((*argument.words, *divisor_words(tiles_across)),))
