"""What the regimes share: their inputs, and how rows reach a kernel."""

from typing import NamedTuple

from cupyprims._core import layout
from cupyprims._core.dtypes import unsigned
from cupyprims._core.specs import DeviceFacts
from cupyprims._core.stages import Pointer, Words
from cupyprims._sort.problem import ARRAYS, Rows
from cupyprims._sort.tuning import Tuning

DIGIT_BITS = 8
DIGITS = 1 << DIGIT_BITS
RESERVED_SHARED_BYTES = 1024  # what the driver keeps for each block


class Means(NamedTuple):
    """What a plan may use."""

    device: DeviceFacts
    tuning: Tuning


CALLERS_ARRAYS = tuple(map(Pointer, ARRAYS))


class RowsArgument(NamedTuple):
    """``Rows`` in cuda/sort/tile.cuh, and its template arguments."""

    count_type: str
    rank: int
    words: Words


def rows_argument(rows: Rows, tuning: Tuning) -> RowsArgument:
    count_size = 4 if rows.total < tuning.narrow_count_limit else 8
    rank, steps = max(len(rows.across), 1), rows.along.strides
    starts = layout.axes_words(rows.across, rank, len(steps), 8 * count_size)
    return RowsArgument(unsigned(count_size), rank, (rows.total, rows.length, *steps, *starts))


def walk(is_across: bool, is_contiguous: bool) -> str:
    """``Walk`` in cuda/sort/tile.cuh."""
    return f"Walk::k{'Across' if is_across else 'Contiguous' if is_contiguous else 'Along'}"


def piece_size(size: int, most: int) -> int:
    """The widest unit, up to ``most`` bytes, in which an aligned element can move."""
    return min(size & -size, most)
