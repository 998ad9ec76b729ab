"""A block's tile of outputs, and its region of inputs; see cuda/filter/tile.cuh."""

import math
from collections.abc import Callable, Iterable
from typing import NamedTuple

from cupyprims._core import layout
from cupyprims._core.layout import Shape
from cupyprims._core.specs import LANES, WORD_BYTES
from cupyprims._core.tracing import choose
from cupyprims._filter import tuning
from cupyprims._filter.problem import Pass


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
    def pitch(self) -> int:
        return math.prod(self.region[self.row_axes :]) + self.padding

    @property
    def pitches(self) -> Shape:
        rows, columns = self.region[: self.row_axes], self.region[self.row_axes :]
        return layout.c_strides(rows, self.pitch) + layout.c_strides(columns, 1)

    @property
    def slots(self) -> int:
        return self.rows * self.pitch

    @property
    def extents(self) -> Shape:
        """What a block covers: two tiles, if a word has two keys."""
        paired = self.tile[self.row_axes] * self.keys_per_word
        return layout.with_extent(self.tile, self.row_axes, paired)

    @property
    def storage_bytes(self) -> int:
        """At least the size of ``Tile::Storage``, whose tables are up to twice as long as needed."""
        rows = self.rows, math.prod(self.tile[: self.row_axes])
        return 8 * sum(n + min(n, tuning.MOST_THREADS) for n in rows) + 64

    @property
    def loads(self) -> float:
        """What an output costs, in loads of one element. It allows for tiles that overhang."""
        loads = self.rows * (self.pitch + tuning.LOADS_FOR_A_ROW) + tuning.LOADS_FOR_A_BLOCK
        overhang = math.prod(1 + extent / 2 / tuning.USUAL_LENGTH for extent in self.extents)
        return loads * overhang / self.outputs


def with_aligned_rows(tiling: Tiling, launch: Pass, vector: int = 1) -> Tiling:
    """Moves bytes a word at a time where it can, and pads the rows for that and for vectors."""
    takes_words = tiling.row_axes == len(tiling.tile) - 1 and tiling.tile[-1] % WORD_BYTES == 0
    width = WORD_BYTES if takes_words and launch.has_rows_of_words else 1
    return tiling._replace(column_width=width, padding=-tiling.pitch % max(width, vector))


def with_spread_runs(tiling: Tiling) -> Tiling:
    """Pads the rows so that a warp's runs go on through the banks from one row to the next."""
    halo = math.prod(tiling.region[tiling.row_axes :]) - math.prod(tiling.tile[tiling.row_axes :])
    return tiling._replace(padding=-halo % LANES) if tiling.rows > 1 else tiling


def row_axes_of(lengths: Shape) -> int:
    """The columns are the fewest last axes that fill a warp, such as a row's pixels and channels."""
    return next(
        (i for i in reversed(range(len(lengths))) if math.prod(lengths[i:]) >= LANES),
        len(lengths) - 1,
    )


def grown(
    tiling: Tiling,
    launch: Pass,
    fits: Callable[[Tiling], bool],
    cost: Callable[[Tiling], float] = Tiling.loads.fget,  # type: ignore[attr-defined]
) -> Tiling:
    """Doubles the tile along one axis at a time, while it fits and its outputs get cheaper.

    The image's lengths only stop it from growing far past a short axis. In a small image even that
    does not matter, so there every shape gets the kernel of a large one.
    """
    lengths, inner_axes = launch.lengths, range(tiling.row_axes + 1, len(tiling.tile))
    is_small = math.prod(lengths) <= tuning.SMALL_IMAGE

    def larger(axes: Iterable[int]) -> list[Tiling]:
        options = []
        for axis in axes:
            extent = 2 * tiling.tile[axis]
            if axis in inner_axes and extent == 4 and tiling.piece[axis] == 1:
                extent = 3 if lengths[axis] == 3 else 4  # the channels of a colour image
            option = tiling._replace(tile=layout.with_extent(tiling.tile, axis, extent))
            is_open = tiling.extents[axis] < lengths[axis]
            if fits(option) and choose(is_small & (axis not in inner_axes), True, is_open):
                options.append(option)
        return options

    while options := larger(reversed(inner_axes)):
        tiling = options[0]
    while (best := min([tiling, *larger(range(tiling.row_axes, -1, -1))], key=cost)) is not tiling:
        tiling = best
    return tiling
