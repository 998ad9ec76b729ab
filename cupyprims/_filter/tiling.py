"""A block's tile of outputs, and its region of inputs; see cuda/filter/tile.cuh."""

import math
from collections.abc import Callable, Iterable
from typing import NamedTuple

from cupyprims._core import layout
from cupyprims._core.layout import Shape
from cupyprims._core.specs import LANES, WORD_BYTES
from cupyprims._filter import tuning
from cupyprims._filter.problem import Problem


class Tiling(NamedTuple):
    tile: Shape
    piece: Shape  # of the window
    row_axes: int  # the first axes number the rows, and the others the columns
    keys_per_word: int = 1
    column_width: int = 1  # elements that a thread reads at once
    padding: int = 0  # words after each row in shared memory

    @property
    def region(self) -> Shape:
        return tuple(a + b - 1 for a, b in zip(self.tile, self.piece, strict=True))

    @property
    def outputs(self) -> int:
        return math.prod(self.tile)

    @property
    def rows(self) -> int:
        return math.prod(self.region[: self.row_axes])

    @property
    def columns(self) -> int:
        return math.prod(self.region[self.row_axes :])

    @property
    def pitches(self) -> Shape:
        rows, columns = self.region[: self.row_axes], self.region[self.row_axes :]
        return layout.c_strides(rows, self.columns + self.padding) + layout.c_strides(columns, 1)

    @property
    def slots(self) -> int:
        return self.rows * (self.columns + self.padding)

    @property
    def extents(self) -> Shape:
        """What a block covers: two tiles, if a word has two keys."""
        paired = self.tile[self.row_axes] * self.keys_per_word
        return layout.with_extent(self.tile, self.row_axes, paired)

    @property
    def storage_bytes(self) -> int:
        """At least the size of ``Tile::Storage``, whose tables cover a step beyond the last row."""
        rows = self.rows, math.prod(self.tile[: self.row_axes])
        return 8 * sum(n + min(n, tuning.MOST_THREADS) for n in rows) + 64

    def loads(self, for_a_row: int = tuning.LOADS_FOR_A_ROW) -> float:
        """What an output costs, in loads of one element."""
        loads = self.rows * (self.columns + for_a_row) + tuning.LOADS_FOR_A_BLOCK
        overhangs = (1 + extent / 2 / tuning.USUAL_LENGTH for extent in self.extents)
        return loads * (math.prod(overhangs) if self.row_axes else 1) / self.outputs


def row_axes_of(lengths: Shape) -> int:
    """The columns are the fewest last axes that fill a warp, such as pixels and channels.

    The first axis is left to number the rows, because without rows no offset would serve twice.
    """
    last = len(lengths) - 1
    filling = (axis for axis in range(last, 1, -1) if math.prod(lengths[axis:]) >= LANES)
    return next(filling, min(last, 1))


def grown(
    tiling: Tiling,
    problem: Problem,
    fits: Callable[[Tiling], bool],
    cost: Callable[[Tiling], float] = Tiling.loads,
) -> Tiling:
    """Doubles the tile along one axis at a time, while it fits and its outputs get cheaper.

    The image's lengths only stop the tile from growing far past a short axis. In a small image even
    that does not matter, so it gets the kernel of a large one and compiles nothing new.
    """
    lengths, first_column = problem.lengths, tiling.row_axes
    has_short_rows = first_column > 0 and math.prod(lengths[first_column:]) < LANES
    inner_axes = range(first_column + (not has_short_rows), len(lengths))  # a tile spans these
    is_small = math.prod(lengths) <= tuning.SMALL_IMAGE

    def larger(axes: Iterable[int]) -> list[Tiling]:
        options = []
        for axis in axes:
            extent, is_inner = 2 * tiling.tile[axis], axis in inner_axes
            if is_inner and extent == 4 and tiling.piece[axis] == 1 and lengths[axis] == 3:
                extent = 3  # the channels of a colour image
            option = tiling._replace(tile=layout.with_extent(tiling.tile, axis, extent))
            if fits(option) and (
                (not is_inner and is_small) or tiling.extents[axis] < lengths[axis]
            ):
                options.append(option)
        return options

    while options := larger(reversed(inner_axes)):  # so that a row is contiguous in memory
        tiling = options[0]
    while (best := min([tiling, *larger(range(first_column, -1, -1))], key=cost)) is not tiling:
        tiling = best
    return tiling


def with_aligned_rows(tiling: Tiling, problem: Problem, vector: int = 1) -> Tiling:
    """Moves bytes a word at a time where it can, and pads the rows for that and for vectors."""
    takes_words = tiling.row_axes == len(tiling.tile) - 1 and tiling.tile[-1] % WORD_BYTES == 0
    width = WORD_BYTES if takes_words and problem.has_rows_of_words else 1
    return tiling._replace(column_width=width, padding=-tiling.columns % max(width, vector))


def with_spread_runs(tiling: Tiling) -> Tiling:
    """Pads the rows so that a warp's runs go on through the banks from one row to the next."""
    halo = tiling.columns - math.prod(tiling.tile[tiling.row_axes :])
    return tiling._replace(padding=-halo % LANES) if tiling.rows > 1 else tiling
